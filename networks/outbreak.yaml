# Every number in this network is invented.
format: 1
name: outbreak
description: Is the water the source of an outbreak? Six clues that can mislead (invented numbers).
cpts: ../cpts/outbreak
nodes:
  Water: {label: The water is the source, states: [yes, no]}
  Leak: {label: A sewer leaks, states: [yes, no], parents: [Water]}
  Sample: {label: A sample is positive, states: [yes, no], parents: [Water]}
  Cluster: {label: Cases follow the mains, states: [yes, no], parents: [Water]}
  Feast: {label: Many cases shared a meal, states: [yes, no], parents: [Water]}
  Bottled: {label: Bottled water protects, states: [yes, no], parents: [Water]}
  Smell: {label: Taps smell, states: [yes, no], parents: [Leak]}
  Roadworks: {label: The road was dug up, states: [yes, no], parents: [Leak]}
inputs: [Sample, Cluster, Feast, Bottled, Smell, Roadworks]
outputs: [Water]
