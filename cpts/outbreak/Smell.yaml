source: Invented.
given: [Leak]
states: [yes, no]
table:
  yes: [0.6, 0.4]
  no:  [0.2, 0.8]
