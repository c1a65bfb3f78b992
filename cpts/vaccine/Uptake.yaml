source: Invented for the tutorial.
given: [Intends, Access]
states: [yes, no]
confidence: 100
table:
  yes:
    easy: [0.9, 0.1]
    hard: [0.6, 0.4]
  no:
    easy: [0.05, 0.95]
    hard: no
