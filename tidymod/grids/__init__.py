"""Tuning parameters and grids, as in dials."""
