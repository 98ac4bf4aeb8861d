"""Recipe steps, with one module per group of related steps."""
