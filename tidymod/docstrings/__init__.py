"""Text that several docstrings share, with one module for each area, and its expansion at import."""
