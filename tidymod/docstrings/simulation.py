"""Text that the docstrings of `tidymod.simulation` share."""

FRAGMENTS = {
    "stream": "After `set_seed(seed)`, the values are those that R draws after `set.seed(seed)`.",
    "n": """n : int
    The number of draws. Inside `mutate`, `n()` gives the number of rows.""",
    "num_samples": """num_samples : int, default {default}
    The number of rows.""",
    "correlation": """correlation : float, default {default}
    The correlation of the predictors `A` and `B`, from -1 to 1.""",
}
