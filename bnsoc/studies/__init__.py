"""Studies: their policies and sweeps, their execution, and their results."""
