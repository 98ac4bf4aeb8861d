"""The initial split of the data into training, test and optionally validation rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.core.validation import check_integer, check_number, make_argument_error
from tidymod.data.pandas_interop import snapshot_frame
from tidymod.dsl.aliases import ColumnName
from tidymod.dsl.pipe import verb
from tidymod.resampling.random_indices import sample_rows
from tidymod.resampling.resample_set import ResampleSet, ResamplingScheme, build_resample_set, scheme_verb
from tidymod.resampling.split import (
    INITIAL_PARTITION_NAMES,
    VALIDATION_PARTITION_NAMES,
    Split,
    SplitDependence,
    ThreeWaySplit,
    check_partition_not_empty,
    get_complement_rows,
    to_row_indices,
)
from tidymod.resampling.strata import (
    Strata,
    add_stratification_suffix,
    build_strata,
    format_pooling_note,
    get_strata_column,
)

type FractionPair = Sequence[float] | np.ndarray | pd.Series  # for training and validation
_EMPTY_PARTITION_HINT = "Raise `prop` or use more rows."


def check_prop(prop: Any) -> float:
    return check_number("prop", prop, 0, 1, inclusive=False)


def check_two_props(prop: Any) -> tuple[float, float]:
    if np.shape(prop) != (2,):
        raise make_argument_error(
            "prop", "two fractions, for training and validation, such as [0.6, 0.2]", prop
        )
    training_fraction, validation_fraction = map(check_prop, prop)
    if training_fraction + validation_fraction >= 1:
        raise ArgumentError(
            "`prop` must sum to less than 1, to leave test rows, not "
            f"{training_fraction + validation_fraction:g}."
        )
    return training_fraction, validation_fraction


def format_split_fractions(prop: float) -> str:
    return f"({prop:.2g}/{1 - prop:.2g})"


def build_validation_set(split: Split, name: str, description: str) -> ResampleSet:
    """Return a resample set whose only resample has the rows of `split`."""
    resample = Split(
        split.data, split.analysis_rows, split.assessment_rows, VALIDATION_PARTITION_NAMES, split.dependence
    )
    return build_resample_set([resample], ResamplingScheme(name, description), ["validation"])


@scheme_verb
def initial_split(
    data: pd.DataFrame,
    prop: float = 3 / 4,
    strata: ColumnName | None = None,
    breaks: int = 4,
    pool: float | None = None,
) -> Split:
    """Split the data at random into training and test rows.

    This is usually the first step of an analysis. Stratify by the outcome so that both sets have a similar
    distribution of it. After `set_seed`, the rows are those that R draws.

    Parameters
    ----------
    {resampling.data}
    {resampling.prop}
    {resampling.strata}

    {resampling.returns_split}

    See Also
    --------
    initial_time_split, group_initial_split, initial_validation_split, last_fit

    Examples
    --------
    >>> initial_split(load_data("iris"), prop=0.8, strata=_.Species)
    <Training/Testing/Total>
    <120/30/150>
    """
    data, prop = snapshot_frame(data), check_prop(prop)
    bins = build_strata(data, strata, breaks, pool)
    [rows] = sample_rows(len(data), bins, prop, 1, part="training")
    split = Split(data, rows, None, INITIAL_PARTITION_NAMES)
    split.pooling_note = format_pooling_note(bins)
    return split


@scheme_verb
def initial_time_split(data: pd.DataFrame, prop: float = 3 / 4, lag: int = 0) -> Split:
    """Split ordered data into earlier training rows and later test rows.

    The first `prop` of the rows are for training, so sort the data by time first. Nothing is random.

    Parameters
    ----------
    {resampling.data}
    {resampling.prop}
    {resampling.lag}

    {resampling.returns_split}

    Examples
    --------
    >>> testing(initial_time_split(tibble(day=range(8))))
       day
    6    6
    7    7
    """
    data = snapshot_frame(data)
    size = int(len(data) * check_prop(prop))
    check_partition_not_empty(size, "training", len(data), _EMPTY_PARTITION_HINT)
    return Split(
        data,
        range(size),
        range(size - check_integer("lag", lag, 0, size), len(data)),
        INITIAL_PARTITION_NAMES,
    )


@scheme_verb
def initial_validation_split(
    data: pd.DataFrame,
    prop: FractionPair = (0.6, 0.2),
    strata: ColumnName | None = None,
    breaks: int = 4,
    pool: float | None = None,
) -> ThreeWaySplit:
    """Split the data at random into training, validation and test rows.

    With enough data, one validation set can replace cross-validation. Pass the result to `validation_set`
    for tuning, and to `last_fit` for the final estimate.

    Parameters
    ----------
    {resampling.data}
    {resampling.two_props}
    {resampling.strata}

    {resampling.returns_three_way_split}

    Examples
    --------
    >>> initial_validation_split(load_data("iris"), prop=[0.6, 0.2])
    <Training/Validation/Testing/Total>
    <90/30/30/150>
    """
    data, (training_fraction, validation_fraction) = snapshot_frame(data), check_two_props(prop)
    column = get_strata_column(data, strata)
    bins = None if column is None else Strata(column, breaks, pool)
    pooling_note = format_pooling_note(bins)
    training_rows = to_row_indices(sample_rows(len(data), bins, training_fraction, 1, part="training")[0])
    remaining_rows = get_complement_rows(len(data), training_rows)
    if bins is not None and column is not None:
        bins = bins.stratify_remainder(column.take(remaining_rows), 1 - training_fraction)
    validation_rows = remaining_rows[
        to_row_indices(
            sample_rows(
                len(remaining_rows), bins, validation_fraction / (1 - training_fraction), 1, part="validation"
            )[0]
        )
    ]
    split = ThreeWaySplit(data, training_rows, validation_rows, SplitDependence())
    split.pooling_note = pooling_note
    return split


@scheme_verb
def initial_validation_time_split(data: pd.DataFrame, prop: FractionPair = (0.6, 0.2)) -> ThreeWaySplit:
    """Split ordered data into consecutive training, validation and test rows.

    The first rows are for training, the next for validation and the last for testing, so sort the data by
    time first.

    Parameters
    ----------
    {resampling.data}
    {resampling.two_props}

    {resampling.returns_three_way_split}

    See Also
    --------
    validation_set

    Examples
    --------
    >>> validation(initial_validation_time_split(tibble(day=range(10))))
       day
    6    6
    7    7
    """
    data = snapshot_frame(data)
    training_count, validation_count = (int(len(data) * fraction) for fraction in check_two_props(prop))
    check_partition_not_empty(training_count, "training", len(data), _EMPTY_PARTITION_HINT)
    check_partition_not_empty(validation_count, "validation", len(data), _EMPTY_PARTITION_HINT)
    return ThreeWaySplit(
        data,
        np.arange(training_count),
        np.arange(training_count, training_count + validation_count),
        SplitDependence(is_time_ordered=True),
    )


@verb(ThreeWaySplit, Split)
def validation_set(split: ThreeWaySplit) -> ResampleSet:
    """Convert a three-way split to a single resample for tuning.

    A model is fitted on the training rows and evaluated on the validation rows. As in R, the resample's
    data are the training rows followed by the validation rows, without the test rows.

    Parameters
    ----------
    split : ThreeWaySplit
        The split, as from `initial_validation_split`.

    {resampling.returns_validation_set}

    Examples
    --------
    >>> load_data("iris") >> initial_validation_split() >> validation_set()
    # Validation Set (0.75/0.25)
                splits          id
    0  <split [90/30]>  validation
    """
    if not isinstance(split, ThreeWaySplit):
        raise UsageError("validation_set() needs a split made by initial_validation_split().")
    data = split.data.take(np.concatenate([split.train_id, split.val_id]))
    training_count = len(split.train_id)
    resample = Split(
        data, range(training_count), range(training_count, len(data)), dependence=split.dependence
    )
    return build_validation_set(
        resample, "validation_set", f"Validation Set {format_split_fractions(training_count / len(data))}"
    )


@scheme_verb
def validation_split(
    data: pd.DataFrame,
    prop: float = 3 / 4,
    strata: ColumnName | None = None,
    breaks: int = 4,
    pool: float | None = None,
) -> ResampleSet:
    """Create a single resample from a random fraction of the rows.

    A model is fitted on `prop` of the rows and evaluated on the rest. Apply it to the training rows, or use
    `initial_validation_split` to make all three partitions at once.

    Parameters
    ----------
    {resampling.data}
    {resampling.prop}
    {resampling.strata}

    {resampling.returns_validation_set}

    Examples
    --------
    >>> validation_split(load_data("mtcars"))
    # Validation Set Split (0.75/0.25)
               splits          id
    0  <split [24/8]>  validation
    """
    split = initial_split(data, prop, strata, breaks, pool)
    description = add_stratification_suffix(f"Validation Set Split {format_split_fractions(prop)}", strata)
    return build_validation_set(split, "validation_split", description)


@scheme_verb
def validation_time_split(data: pd.DataFrame, prop: float = 3 / 4, lag: int = 0) -> ResampleSet:
    """Create a single resample from the first rows of ordered data.

    A model is fitted on the first `prop` of the rows and evaluated on the later ones.

    Parameters
    ----------
    {resampling.data}
    {resampling.prop}
    {resampling.lag}

    {resampling.returns_validation_set}

    See Also
    --------
    initial_validation_time_split

    Examples
    --------
    >>> validation_time_split(tibble(day=range(20)))
    # Validation Set Split (0.75/0.25)
               splits          id
    0  <split [15/5]>  validation
    """
    split = initial_time_split(data, prop, lag)
    return build_validation_set(
        split, "validation_time_split", f"Validation Set Split {format_split_fractions(prop)}"
    )
