"""Workflows: a preprocessor, a model and an optional postprocessor, fitted together."""
