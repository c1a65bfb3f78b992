source: Invented.
given: [Water]
states: [yes, no]
table:
  yes: [0.75, 0.25]
  no:  [0.3, 0.7]
