"""Text that the docstrings of the analysis area share."""

FRAGMENTS: dict[str, str] = {
    "variables": """
        response : column, optional
            The response, instead of a formula.
        explanatory : column, optional
            The explanatory variable, if `response` is given.""",
    "success": """
        success : str or bool, optional
            The level of a binary response that proportions count. For booleans the default is True.""",
    "null_values": """
        p : float, list or dict, optional
            The probability of `success`, or of each level, under a point null.
        mu, med, sigma : float, optional
            The mean, the median or the standard deviation under a point null.""",
    "statistics": """
        For one number, "mean", "median", "sum", "sd" or "t". For two, "slope" or "correlation".
        For a number in two groups, "diff in means", "diff in medians", "ratio of means" or "t",
        and in two or more, "F". For one binary variable, "prop", "count" or "z". For two,
        "diff in props", "ratio of props", "odds ratio" or "z". For any factors, "Chisq".
        A function is called as `stat(frame, order, **options)`, and returns one number.""",
    "order": """
        order : list, optional
            The two groups in the order of comparison: `["a", "b"]` means a - b, or a / b for a ratio.
            The default is the order of the levels.""",
    "statistic_options": """
        **options
            `trim` for "mean", "diff in means" and "ratio of means"; `mu` and, with two groups, `var_equal`
            for "t"; `p` for "z" and "Chisq" of one variable; and `correct` for "Chisq".""",
    "alternative": """
        alternative : {"two-sided", "less", "greater"}, default {default}
            The direction of the alternative hypothesis.""",
    "conf_int": """
        conf_int : bool, default {default}
            Whether to include the confidence interval.""",
    "conf_level": """
        conf_level : float, default {default}
            The confidence level of the interval.""",
    "method": """
        method : {"classical", "bayes"}, default {default}
            "bayes" samples the posterior of the effect, instead of computing a p-value.""",
    "bayes": """
        **bayes
            With `method="bayes"`: `rope`, the half-width of the region of practical equivalence, and
            sampling options such as `chains`, `iter` and `seed`.""",
    "test_result": """
        Other input gives an object with the attributes `statistic`, `p_value`, `parameter`, `estimate` and
        `conf_int`, and "bayes" gives a posterior. `tidy` converts each to a row with broom's columns.""",
    "alpha": """
        alpha : float or list of float, default {default}
            One minus the confidence level.""",
    "interval_columns": """
        One row for each interval, with `term`, `.lower`, `.estimate` (the mean of the bootstrap estimates),
        `.upper`, `.alpha` and `.method`.""",
    "domain_input": """
        x : DataFrame, array, str or Recipe
            The training predictors, or a one-sided formula such as "~ ." or a recipe that selects them.
        data : DataFrame, optional
            The training rows, if `x` is a formula or a recipe.""",
    "event_level": """
        event_level : {"first", "second"}, optional
            The level of `truth` that is the event. The default is the first, or True or 1.""",
    "explainer": """
        explainer : Explainer
            The result of `explain_tidymodels`.""",
    "profile_grid": """
        variable_splits : dict, optional
            The values to try, by column. These columns are profiled as well as `variables`.
        grid_points : int, default {default}
            The number of values for each other column. Categories use every level, as do integers and
            dates with fewer than twice as many distinct values.
        variable_splits_type : {"uniform", "quantiles"}, default {default}
            Whether those values are evenly spaced, or quantiles of the reference rows.""",
    "numeric_loss": """
        observed : array-like
            The outcomes.
        predicted : array-like
            The predictions.""",
    "class_loss": """
        observed : array-like
            1 for the explained class and otherwise 0, or each row's level index for several classes.
        predicted : array-like
            The probability of the explained class, or one column of probabilities for each level.""",
    "shading": """
        color : str, default {default}
            The color of the vertical lines.
        fill : str or None, default {default}
            The color of the shaded area. None omits the area.
        **options
            Further settings of the lines, such as `size`.""",
    "calibration_input": """
        data : DataFrame or TuneResults
            The predictions, or results with `save_pred=True`.
        truth : column, optional
            The true classes. Results supply it.
        estimate : selection, optional
            The event's probability, or that of each class. The default is the `.pred_<level>` columns.""",
    "calibration_layers": """
        include_ribbon : bool, default {default}
            Whether to draw the confidence band.
        include_rug : bool, default {default}
            Whether to mark the probabilities of events along the top, and the others along the bottom.""",
    "by": """
        by : selection, optional
            Columns whose values each get a panel. Tuning results get one for each candidate by default.""",
    "rate_plot": """
        The plot. Its `data` has the columns `predicted_midpoint`, `event_rate`, `events`, `total`, `lower`,
        `upper` and `panel`.""",
}
