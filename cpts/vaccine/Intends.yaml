source: Invented for the tutorial.
given: [Benefit, Worry]
states: [yes, no]
confidence: 20
table:
  yes:
    yes: [0.5, 0.5]
    no:  [0.95, 0.05]
  no:
    yes: [0.05, 0.95]
    no:  [0.3, 0.7]
