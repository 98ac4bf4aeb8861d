"""Bayesian comparison of resampled models: R's tidyposterior."""
