"""Model specifications and fits, as in parsnip."""
