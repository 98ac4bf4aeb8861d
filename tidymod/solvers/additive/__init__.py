"""Generalised additive models, after Wood (2017), with the defaults of R's mgcv."""
