# Stands in for a respondent who left the question blank.
source: Invented for the tutorial.
table: {high: 60%, low: 40%}
