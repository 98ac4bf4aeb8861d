"""The translation rules. Each module covers one part of R, and registers its rules when it is imported."""
