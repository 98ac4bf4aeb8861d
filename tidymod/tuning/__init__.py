"""Resampled fits, parameter searches and their results, as in R's tune and finetune.

A verb (`grid`, `racing`, `bayes`, `annealing`) creates a `search.Search`, which converts each candidate to a
pipeline. `task_runner` runs the pipelines on each split, `scorer` computes the metrics, and `results` builds
the result frame, which `collecting` and `selection` read.
"""
