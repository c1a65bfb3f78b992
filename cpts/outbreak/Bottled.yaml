source: Invented.
given: [Water]
states: [yes, no]
table:
  yes: [0.65, 0.35]
  no:  [0.3, 0.7]
