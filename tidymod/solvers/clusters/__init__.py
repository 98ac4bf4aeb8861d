"""K-means, hierarchical clustering, and the distances that they and their metrics use."""
