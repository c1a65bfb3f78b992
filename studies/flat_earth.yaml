# The paper gives these four people and their credibilities, but does not run them. The graph, the sample size and
# the steps are this study's own choices.
format: 1
title: Flat or round? Concepts as labels (Billiard et al., section 2.4)
agents: 4
graphs:
  group: {kind: random, inertia: 1}
rule:
  kind: knowledge
  over: group
  experiences: [f1, f2, f3, r1, r2]  # the earth looks flat in the first three, and round in the others
  concepts: [flat, round]
  landscape:
    kind: table
    likelihood:
      flat: [1, 1, 1, 0, 0]
      round: [1, 1, 1, 1, 1]
  initial:  # 0 is "not conceptualised"
    - [flat, 0, 0, 0, 0]
    - [flat, 0, 0, flat, 0]
    - [round, 0, 0, round, 0]
    - [flat, 0, 0, round, 0]
  sample_size: 10
policies:
  talk_only: {}
  talk_and_explore: {rule.individual_learning: 0.1}
plots: [knowledge=flat, knowledge=round, distance]
steps: 60
replicates: 200
seed: 1
