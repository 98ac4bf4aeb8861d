"""Bayesian fits. All calls to PyMC go through `sampling.sample_posterior`."""
