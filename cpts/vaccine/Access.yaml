# Stands in for a respondent who left the question blank.
source: Invented for the tutorial.
table: {easy: 70%, hard: 30%}
