format: 1
title: Two communities come to share a language (Cucker, Smale & Zhou's model; Billiard et al., Test 4)
graphs:
  communities:
    kind: gamma
    matrix:
      - [1, 1, 0.01, 0.01]
      - [1, 1, 0.01, 0.01]
      - [0.01, 0.01, 1, 1]
      - [0.01, 0.01, 1, 1]
rule:
  kind: knowledge
  over: communities
  experiences: 5
  concepts: {min: -10, max: 10}
  initial: [5, 5, 7, 7]
  credibility: false
policies:
  sampled: {}
  infinite: {rule.sample_size: infinite}
plots: [distance, {measure: distance, scale: log}]
steps: 400
replicates: 100
seed: 1
