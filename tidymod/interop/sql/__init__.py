"""Lowers a fitted model to SQL, as R's orbital does."""
