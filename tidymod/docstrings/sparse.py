"""Docstring fragments for sparse storage."""

FRAGMENTS = {
    "sparse": """
        sparse : {"auto", "yes", "no"}, default {default}
            How the new columns are stored, which changes no value. "auto" stores only the nonzero values if
            the columns are many and mostly zero. "yes" always does, and `bake` then returns pandas sparse
            columns. "no" stores every value.
    """,
    "intercept": """
        intercept : bool, default {default}
            Whether the predictors of `extract_mold` start with a column "(Intercept)" of ones. The model fits
            its own intercept in either case.
    """,
    "allow_novel_levels": """
        allow_novel_levels : bool, default {default}
            Whether a new level of a factor that the workflow turns into indicators gets 0 in all of them.
            Otherwise it becomes missing, with a warning.
    """,
    "composition": """
        composition : {"tibble", "data.frame", "matrix", "dgCMatrix"}, default {default}
            The type of the predictors of `extract_mold`, as in `bake`. It changes no fit.
    """,
    "returns_blueprint": """
        Returns
        -------
        Blueprint
            The options.
    """,
}
