"""Splits and resampling schemes, as in rsample."""
