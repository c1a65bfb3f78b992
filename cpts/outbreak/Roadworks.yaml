source: Invented.
given: [Leak]
states: [yes, no]
table:
  yes: [0.55, 0.45]
  no:  [0.25, 0.75]
