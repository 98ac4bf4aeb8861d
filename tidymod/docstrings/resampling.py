"""Shared docstring text for splits and resampling schemes."""

FRAGMENTS = {
    "data": """
        data : DataFrame
            The rows to split. The groups of a grouped frame are ignored.
    """,
    "strata": """
        strata : column, optional
            A column, as a name or `_.name`, within whose classes or quantile bins the rows are sampled
            separately. See `make_strata`.
        breaks : int, default {default}
            The number of quantile bins of a numeric `strata` column.
        {resampling.pool}
    """,
    "pool": """
        pool : float, optional
            Classes with a smaller fraction of the rows join the other strata at random. The default is 0.1,
            unless that would leave a single stratum, in which case the classes are not pooled.
    """,
    "group": """
        group : column
            The column that identifies each row's group, as a name or `_.name`.
    """,
    "group_strata": """
        strata : column, optional
            A column that is constant within each group. Groups are sampled separately within each of its
            classes or quartiles.
        {resampling.pool}
    """,
    "prop": """
        prop : float, default {default}
            The fraction of the rows that a model is fitted on, above 0 and below 1.
    """,
    "two_props": """
        prop : pair of float, default {default}
            The fractions of the rows for training and for validation. Their sum must be below 1.
    """,
    "times": """
        times : int, default {default}
            The number of resamples.
    """,
    "apparent": """
        apparent : bool, default {default}
            Whether to add a last resample, "Apparent", with the original rows in both sets.
    """,
    "lag": """
        lag : int, default {default}
            The number of final fitting rows that also start the held-out set, for lagged predictors.
    """,
    "window_options": """
        complete : bool, default {default}
            Whether to drop the first resamples, whose `lookback` reaches before the start of the data.
        step : int, default {default}
            Keep every `step`-th resample.
        skip : int, default {default}
            The number of leading resamples to drop, before `step` applies.
    """,
    "returns_set": """
        Returns
        -------
        ResampleSet
            A frame with a row for each resample, and the columns `splits` and `id`.
    """,
    "returns_repeated_set": """
        Returns
        -------
        ResampleSet
            A frame with a row for each resample, and the columns `splits` and `id`. With several repeats,
            `id` names the repeat and `id2` the fold.
    """,
    "returns_validation_set": """
        Returns
        -------
        ResampleSet
            A frame with the columns `splits` and `id`, and one row, whose id is "validation".
    """,
    "returns_split": """
        Returns
        -------
        Split
            The data with the indices of both partitions. `training` and `testing` return the rows.
    """,
    "returns_three_way_split": """
        Returns
        -------
        ThreeWaySplit
            The data with its partitions. `training`, `validation` and `testing` return the rows.
    """,
    "returns_rows": """
        Returns
        -------
        DataFrame
            The rows, with all columns and their original index.
    """,
    "split": """
        x : Split
            One split, such as `folds["splits"][0]`.
    """,
}
