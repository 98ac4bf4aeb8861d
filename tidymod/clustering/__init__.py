"""The extractors, metrics and tuning verbs of cluster models, and R's `kmeans` and `prcomp`."""
