format: 1
title: How inertia slows two people's agreement (Billiard et al., Test 1)
graphs:
  pair: {kind: gamma, matrix: [[0.5, 0.5], [0.5, 0.5]]}  # the diagonal, alpha, is each one's inertia
rule:
  kind: knowledge
  over: pair
  experiences: 5
  concepts: {min: -10, max: 10}
  initial: [2, 6]
  min_credibility: 0.1
policies:
  alpha_0.5: {}
  alpha_0: {graphs.pair.matrix: [[0, 1], [1, 0]]}
  alpha_0.1: {graphs.pair.matrix: [[0.1, 0.9], [0.9, 0.1]]}
  alpha_0.25: {graphs.pair.matrix: [[0.25, 0.75], [0.75, 0.25]]}
  alpha_0.75: {graphs.pair.matrix: [[0.75, 0.25], [0.25, 0.75]]}
  alpha_0.9: {graphs.pair.matrix: [[0.9, 0.1], [0.1, 0.9]]}
  alpha_1: {graphs.pair.matrix: [[1, 0], [0, 1]]}
plots: [distance, {measure: distance, scale: log}]
steps: 20
replicates: 100
seed: 1
