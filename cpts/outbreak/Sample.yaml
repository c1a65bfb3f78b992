source: Invented.
given: [Water]
states: [yes, no]
table:
  yes: [0.7, 0.3]
  no:  [0.15, 0.85]
