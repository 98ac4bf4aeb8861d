"""The autoplot methods."""
