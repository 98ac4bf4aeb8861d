"""The verbs of dplyr, tidyr, forcats and purrr."""
