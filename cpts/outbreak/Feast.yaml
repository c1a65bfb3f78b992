source: Invented.
given: [Water]
states: [yes, no]
table:
  yes: [0.2, 0.8]
  no:  [0.6, 0.4]
