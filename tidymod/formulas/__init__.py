"""Model formulas: parsing, contrasts and design matrices."""
