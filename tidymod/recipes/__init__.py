"""Preprocessing, as in recipes."""
