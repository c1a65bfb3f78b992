format: 1
title: Ten newborns create knowledge together (Billiard et al., Test 3)
agents: 10
graphs:
  group: {kind: random, inertia: 1}
rule:
  kind: knowledge
  over: group
  experiences: 25
  initial: 0
  individual_learning: 0.02
  landscape: {kind: gaussian, centre: 1, width: 1}
  optimum: 1
record: {every: 250}
plots: [closeness, knowledge, functions]
steps: 25000
replicates: 4
seed: 1
