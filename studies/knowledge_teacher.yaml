format: 1
title: A professor and four students (Billiard et al., Test 2)
graphs:
  classroom:
    kind: gamma
    matrix:  # a row per learner, a column per source
      - [1, 0.01, 0.01, 0.01, 0.01]
      - [1, 0.1, 0.1, 0.1, 0.1]
      - [1, 0.1, 0.1, 0.1, 0.1]
      - [1, 0.1, 0.1, 0.1, 0.1]
      - [1, 0.1, 0.1, 0.1, 0.1]
rule:
  kind: knowledge
  over: classroom
  experiences: 5
  initial: [5, 1, 1, 1, 1]
  min_credibility: 0.1
  landscape: {kind: constant}
policies:
  constant: {}
  concave: {rule.landscape: {kind: gaussian, centre: 6, width: 10}}
steps: 30
replicates: 100
seed: 1
plots: [{measure: distance, scale: log}, shift, knowledge]
