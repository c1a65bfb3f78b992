"""Bayesian networks and exact inference. This layer knows no agents."""
