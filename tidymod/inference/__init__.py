"""Tests and intervals: infer's grammar, the classical tests, anova and bootstrap intervals."""
