"""The pipe, generics, selectors and column expressions."""
