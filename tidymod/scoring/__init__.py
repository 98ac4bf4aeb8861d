"""Metrics and curves, as in yardstick."""
