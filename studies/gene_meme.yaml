format: 1
title: Can health advice beat advertising? (Sutcliffe & Wang 2012, Figure 5)
agents: 90
traits:
  Loc: {balanced: [high, medium, low]}
  Ob: {balanced: [high, medium, low]}
  SocEco: {normal: {mean: 1, sd: 1}, states: [poor, medium, rich], cuts: [0.3, 1.7]}
graphs:
  broadcast: {kind: random}
  neighbourhoods: {kind: concentric, rings: 5}
  friends: {kind: hub_and_spoke, spokes: 5}
rule:
  kind: diffusion
  network: gene_meme
  messages:
    HAdv: {over: broadcast, seeds: 3, energy: 1.0, rate: 0.03, waning: 0.9, wanes_from: launch}
    Ad: {over: broadcast, seeds: 15, energy: 0.5, rate: 0.05, waning: 0.9, wanes_from: launch}
policies:
  random: {}
  concentric:
    rule.messages.HAdv.over: neighbourhoods
    rule.messages.HAdv.seeds: [{agents: 3, target: innermost}]
  hub_and_spoke:
    rule.messages.HAdv.over: friends
outcome: {measure: Act, over: mean, goal: max}
steps: 50
replicates: 200
seed: 1
plots: [HAdv.energy, Ad.energy, React, Act, HAdv.reached, Ad.reached]
