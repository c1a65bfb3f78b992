# Every number here is invented.
format: 1
title: Does it matter which clue people pass on? (evidence exchange, invented numbers)
description: >-
  Each of 50 neighbours starts with one of six clues about an outbreak. Error is the distance of a belief from the one
  that all six clues would give.
agents: 50
graphs:
  neighbours: {kind: small_world, degree: 4, rewire: 0.1}
rule:
  kind: exchange
  network: outbreak
  hypothesis: {Water: yes}
  evidence: [Sample, Cluster, Feast, Bottled, Smell, Roadworks]
  over: neighbours
  curiosity: 0.02
policies:
  any_clue: {}
  latest_clue: {rule.share: recent}
  strongest_clue: {rule.share: impact}
outcome: {measure: error, over: mean, goal: min}
plots: [error, spread]
steps: 30
replicates: 200
seed: 1
