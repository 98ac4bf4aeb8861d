"""Errors, argument validation, immutable records and the `tune()` marker."""
