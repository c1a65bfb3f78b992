format: 1
name: sea_state
description: Sea state and visibility make the conditions at sea (Sutcliffe & Wang 2012, Table 1).
cpts: ../cpts/sea_state
nodes:
  SeaState: {label: Sea state, states: [high, medium, low]}
  Visibility: {states: [high, medium, low]}
  Environment: {label: External environment, states: [poor, medium, good], parents: [SeaState, Visibility]}
