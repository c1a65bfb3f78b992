"""The rule protocol, populations, random streams, the step loop and recording. This layer knows no particular rule."""
