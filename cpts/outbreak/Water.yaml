source: Invented.
table: [0.4, 0.6]
