# A high sea and low visibility both make conditions worse.
source: Sutcliffe & Wang (2012), Table 1.
given: [SeaState, Visibility]
states: [poor, medium, good]
table:
  high:
    high:   [0.33, 0.34, 0.33]
    medium: [0.75, 0.25, 0.0]
    low:    [1.0, 0.0, 0.0]
  medium:
    high:   [0.2, 0.2, 0.6]
    medium: [0.5, 0.3, 0.2]
    low:    [0.75, 0.2, 0.05]
  low:
    high:   [0.0, 0.0, 1.0]
    medium: [0.25, 0.35, 0.4]
    low:    [0.6, 0.3, 0.1]
