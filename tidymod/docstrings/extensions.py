"""Text shared by the docstrings of the steps from R's recipe extensions, and of desirability functions."""

FRAGMENTS: dict[str, str] = {
    "class_column": """
        {recipes.recipe}
        *columns : str, selector or list
            The one column of classes, which holds categories, text, True and False, or 0 and 1.
            {recipes.selectors}
        """,
    "nominal_columns": """
        {recipes.recipe}
        *columns : str, selector or list
            The nominal (text or factor) columns.
            {recipes.selectors}
        """,
    "numeric_columns": """
        {recipes.recipe}
        *columns : str, selector or list
            The numeric columns.
            {recipes.selectors}
        """,
    "candidate_columns": """
        {recipes.recipe}
        *columns : str, selector or list
            The candidate predictors, which are numeric, nominal or logical.
            {recipes.selectors}
        """,
    "closing": """
        {recipes.skip}
        {recipes.id}

        Returns
        -------
        {recipes.returns}
        """,
    "seeded_closing": """
        {recipes.skip}
        {recipes.seed}
        {recipes.id}

        Returns
        -------
        {recipes.returns}
        """,
    "over_ratio": """
        over_ratio : float or dict, default {default}
            Each class grows to this multiple of the size of the largest class, rounded to the nearest
            integer. A dict gives a ratio for each class, and leaves the classes that it omits unchanged.
        """,
    "neighbors": """
        neighbors : int, default {default}
            The number of nearest neighbours to choose from. A class that grows needs more rows than this.
        """,
    "distance": """
        distance : {"euclidean", "cosine", "mahalanobis", "manhattan", "chebyshev"}, default {default}
            The distance by which neighbours are found.
        """,
    "distance_with": """
        distance_with : str, selector or list, default all_predictors()
            The numeric, complete columns from which distances are computed, apart from the classes.
        """,
    "unused_seed": """
        seed : int or None, default {default}
            It has no effect, as in R, because the step is deterministic.
        """,
    "indicator_column": """
        indicator_column : str or None, default {default}
            The name of a new logical column, which is True in the added rows and is not a predictor.
        """,
    "smote_tuning": """
        The tunable arguments, with their default ranges, are `over_ratio` (0.8 to 1.2) and `neighbors` (1 to
        10).

        {recipes.tidy_terms}
        """,
    "tree_outcome": """
        outcome : str or selector
            The numeric or class column that the trees predict. New data may omit it.
        """,
    "prop_terms": """
        prop_terms : float, default {default}
            The fraction of the selected columns to keep, rounded down. Columns that tie with the last one
            are kept too.
        update_prop : bool, default {default}
            Whether to keep at least one column, however small `prop_terms` is.
        """,
    "score_rules": """
        Scores compare each column with the recipe's one outcome, on the training rows alone.
        `step_predictor_best` lists them.
        """,
    "event_columns": """
        {recipes.recipe}
        *columns : str, selector or list
            The date or datetime columns. A datetime counts as its day in its own time zone.
            {recipes.selectors}
        {recipes.role}
        rules : dict
            The days of each event, by its name: a holiday of `list_holidays`, a list of dates, or a
            `dateutil.rrule` rule, whose `dtstart` should precede the data. Holidays and rules are expanded
            from 1900 up to 2100.
        """,
    "transform": """
        transform : str or callable, default {default}
            A function of the array of day counts `x`, or one of "identity", "inverse" (`1 / (x + 0.5)`),
            "exp" and "log" (`log(x + 0.5)`).
        """,
    "event_notes": """
        {recipes.not_tunable}

        `tidy` returns the columns `terms`, `rules` (the name of each event) and `id`.
        """,
    "by": """
        by : str, selector or list, default None
            The columns that define groups. The step learns from each group's training rows, and uses the
            overall values for a new group, a missing group, or a group without values. `tidy` then has a
            row for each group, with its keys in the leading columns, which are missing for the overall row.
        """,
    "model_by": """
        by : str, selector or list, default None
            The columns that define groups, which are then not predictors. The step fits a model to each
            group's training rows, and uses the model of all rows for a new, missing or too small group.
            `tidy` then repeats its rows for each group, with the keys in the leading columns, which are
            missing for the overall model.
        """,
    "spread_by": """
        {extensions.by}
            A group whose training values are all equal uses the overall values too.
        """,
    "lag_by": """
        by : str, selector or list, default None
            The columns that define groups. A row then reads only the rows of its own group, which need not
            be adjacent. Rows with a missing key form a group of their own.
        """,
    "desirability_x": """
        x : array-like or expression
            The numbers to score.
        """,
    "goal_x": """
        x : str, metric or expression
            The quantity to score: a metric or its name, a tuning parameter, a predictor score, or an
            expression of them such as `_.sens + _.spec`.
        """,
    "rising": """
        low, high : float or None, default None
            The values at which the desirability reaches 0 and 1.
        scale : float, default 1
            The exponent between the limits. Above 1 the goal is harder to satisfy.
        """,
    "falling": """
        low, high : float or None, default None
            The values at which the desirability reaches 1 and 0.
        scale : float, default 1
            The exponent between the limits. Above 1 the goal is harder to satisfy.
        """,
    "peaked": """
        low, target, high : float or None, default None
            The desirability is 1 at `target`, and falls to 0 at `low` and `high`.
        scale_low, scale_high : float, default 1
            The exponents below and above `target`. Above 1 the goal is harder to satisfy.
        """,
    "box": """
        low, high : float or None, default None
            The limits of the acceptable interval, which includes them.
        """,
    "missing": """
        missing : float or None, default None
            The desirability of a missing value, from 0 to 1. None leaves it missing.
        """,
    "desirability_result": """
        {extensions.missing}
        use_data : bool, default False
            Whether omitted limits come from the finite values of `x`: the minimum for `low`, the median for
            a target and the maximum for `high`. Otherwise they are required.

        Returns
        -------
        Series
            The desirabilities, from 0 to 1, or an expression if `x` is one.

        See Also
        --------
        d_overall, show_best_desirability
        """,
    "goal_result": """
        {extensions.missing}

        Returns
        -------
        Goal
            The goal. An omitted limit comes from the values that are scored: the minimum for `low`, the
            median for a target and the maximum for `high`.

        See Also
        --------
        show_best_desirability, desirability
        """,
}
