"""Stacked ensembles, as in R's stacks."""
