format: 1
title: Which of waning, rate and seeds matters most for health advice? (Sutcliffe & Wang 2012, section 3.13)
agents: 90
traits:
  Loc: {balanced: [high, medium, low]}
  Ob: {balanced: [high, medium, low]}
  SocEco: {normal: {mean: 1, sd: 1}, states: [poor, medium, rich], cuts: [0.3, 1.7]}
graphs:
  broadcast: {kind: random}
rule:
  kind: diffusion
  network: gene_meme
  messages:
    HAdv: {over: broadcast, seeds: 3, energy: 1.0, rate: 0.03, waning: 0.9, wanes_from: launch}
    Ad: {over: broadcast, seeds: 15, energy: 0.5, rate: 0.05, waning: 0.9, wanes_from: launch}
sweep:
  rule.messages.HAdv.waning: [0.8, 0.95, 0.97]
  rule.messages.HAdv.rate: [0.01, 0.02, 0.03, 0.05]
  rule.messages.HAdv.seeds: [2, 3, 10, 15]
outcome: {measure: Act, over: mean, goal: max}
steps: 50
replicates: 100
seed: 1
