"""Text that the docstrings of the recipes area share."""

FRAGMENTS: dict[str, str] = {
    "recipe": """
        recipe : Recipe
            The recipe to which the step is added.
        """,
    "selectors": """
        Give names, `_.name` or selectors such as `all_predictors()`, which are resolved against the columns
        that reach this step.
        """,
    "role": """
        role : str or None, default {default}
            The role of the new columns.
        """,
    "unused_role": """
        role : str or None, default {default}
            It has no effect, as in R, because the step creates no columns.
        """,
    "skip": """
        skip : bool, default {default}
            Whether the step runs on the training rows only, so that `bake` and `predict` leave it out for
            new data.
        """,
    "id": """
        id : str or None, default {default}
            The name by which `tidy` finds the step. None draws one with `rand_id`.
        """,
    "keep_original_cols": """
        keep_original_cols : bool, default {default}
            Whether to keep the columns from which the new ones are computed.
        """,
    "na_rm": """
        na_rm : bool, default {default}
            Whether missing training values are ignored. If False, one of them makes its column's
            statistics missing, and so all its results.
        """,
    "seed": """
        seed : int or None, default {default}
            The seed of the step's random draws. None draws one from the stream that `set_seed` starts.
        """,
    "returns": """
        Recipe
            A copy of `recipe` with the step appended.
        """,
    "not_tunable": "No argument has a default tuning range.",
    "tidy_terms": "`tidy` returns the columns `terms` (the selected columns) and `id`.",
    "limits": """
        limits : pair of float, default {default}
            The interval in which to search for the power.
        """,
    "num_unique": """
        num_unique : int, default {default}
            The number of distinct training values that a column needs to be transformed.
        """,
    "deg_free": """
        deg_free : int, default {default}
            The number of new columns for each input, at most 1,000. More columns give a more flexible curve.
        """,
    "degree": """
        degree : int, default {default}
            The degree of the polynomial pieces of the underlying B-splines, from 0 to 20.
        """,
    "complete_set": """
        complete_set : bool, default {default}
            Whether the basis includes its first function, which then counts toward `deg_free`.
        """,
    "spline_knots": """
        The knots are quantiles of the training values. If some are tied, the knots are evenly spaced
        instead, with a warning. The new columns are numbered after the input's name, as in `x_01`.
        """,
    "spline_options": """
        `knots` gives the interior knots and overrides `deg_free`, `Boundary_knots` replaces the training
        range, and `derivs` is the order of a derivative to return instead of the basis.
        """,
    "num_comp": """
        num_comp : int, default {default}
            The number of components. A count above what the data allow is lowered, and 0 leaves the columns
            unchanged.
        """,
    "prefix": """
        prefix : str, default {default}
            The start of the names of the new columns.
        """,
    "component_rules": """
        The training rows must have no missing or infinite value in the selected columns. A new row that has
        one gets missing results.
        """,
    "kernel_rules": """
        Normalize the columns first. The trained step keeps the training rows, of which there can be at most
        20,000.
        {recipes.component_rules}
        """,
    "class_": """
        class_ : str or selector, default {default}
            The column of classes, which R's argument `class` selects. It is required, but new data may omit
            the column.
        """,
    "log": """
        log : bool, default {default}
            Whether to return the natural logarithm of each distance.
        """,
    "outcome": """
        outcome : str or selector
            The numeric or class column on which the effects are estimated. New data may omit it.
        """,
    "lencode_levels": """
        Case weights are used. New and missing levels get a trimmed mean of the level values, which `tidy`
        lists as "..new".
        """,
    "impute_with": """
        impute_with : str, selector or list, default all_predictors()
            The columns from which missing values are predicted, as they were before this step. A column
            never predicts itself.
        """,
    "pattern": """
        pattern : str, default {default}
            A Python regular expression, which may also use R's classes such as `[[:digit:]]`.
        """,
    "regex_options": """
        options : dict, default {default}
            `ignore_case=True` ignores case, and `fixed=True` reads `pattern` as literal text.
        """,
    "result": """
        result : str, default {default}
            The name of the new column. None derives one from `pattern`.
        """,
    "check_rules": """
        The check leaves the data unchanged, and runs in `prep`, `bake` and `predict`. New data may omit a
        selected outcome.
        """,
    "role_targets": """
        recipe : Recipe
            An untrained recipe.
        *columns : str, selector or list
            The columns to change, as names, `_.name` or selectors. They are chosen from the recipe's input
            columns, not from the results of its steps.
        """,
    "output_arguments": """
        *columns : str, selector or list
            The processed columns to return, as names, `_.name` or selectors. All are returned by default.
        composition : {"tibble", "data.frame", "matrix", "dgCMatrix"}, default {default}
            The type of the result. The first two give a frame, "matrix" a NumPy array, and "dgCMatrix" a
            SciPy sparse array. An array needs numeric or logical columns.
        """,
    "baked": """
        DataFrame, ndarray or csc_array
            The processed rows. A frame keeps their index labels, unless a step made up rows, in which case
            it is numbered from 0.
        """,
    "numeric_columns": """
        *columns : str, selector or list
            The numeric columns.
            {recipes.selectors}
        """,
    "any_columns": """
        *columns : str, selector or list
            The columns, of any type.
            {recipes.selectors}
        """,
    "nominal_columns": """
        *columns : str, selector or list
            The nominal (text or factor) columns.
            {recipes.selectors}
        """,
    "class_column": """
        *columns : str, selector or list
            The one column of classes, which holds categories, text, True and False, or 0 and 1.
            {recipes.selectors}
        """,
    "renamed_role": """
        role : str or None, default None
            A new role for the renamed columns. None keeps their roles.
        """,
    "tidy_removed": "`tidy` returns the columns `terms` (the removed columns) and `id`.",
    "tidy_level_values": "`tidy` returns the columns `level`, `value`, `terms` and `id`.",
    "returns_changed_roles": """
        Recipe
            A copy of `recipe` with the changed roles.
        """,
}
