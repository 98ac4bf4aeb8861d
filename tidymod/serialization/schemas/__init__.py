"""The stored type name and stored field names of each class that can be saved, in the current format."""
