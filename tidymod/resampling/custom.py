"""Splits and resample sets that are built manually or derived from other sets."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list, warn
from tidymod.core.validation import check_bool, check_cell_count, check_integer, make_argument_error
from tidymod.data.pandas_interop import check_frame, get_column_indices, make_object_array, snapshot_frame
from tidymod.dsl.pipe import PendingCall, verb
from tidymod.resampling.copies import Resampler, resample_keeping_copies_together
from tidymod.resampling.resample_set import (
    ResampleSet,
    ResamplingScheme,
    build_resample_set,
    check_resample_count,
    scheme_verb,
)
from tidymod.resampling.split import PermutationSplit, Split, SplitDependence, check_partition_not_empty


def _check_row_indices(rows: Any, partition: str, row_count: int) -> np.ndarray:
    array = np.array(rows)
    if array.dtype == bool and array.shape == (row_count,):
        return np.flatnonzero(array)
    if array.ndim != 1 or (array.size and (array.dtype.kind not in "iuf" or (array % 1 != 0).any())):
        raise ArgumentError(
            f"The {partition} rows must be a list of positions, or one True or False for each row."
        )
    if (out_of_range := array[(array < 0) | (array >= row_count)]).size:
        raise ArgumentError(
            f"The {partition} rows must be positions from 0 to {row_count - 1:,}, "
            f"but include {format_list(out_of_range.tolist())}."
        )
    return array.astype(np.intp)


@verb(dict, pd.DataFrame, ready=lambda args, kwargs: len(args) + len(kwargs) > 1)
def make_splits(
    x: Mapping[str, Any] | pd.DataFrame,
    data: pd.DataFrame | None = None,
    assessment: pd.DataFrame | None = None,
) -> Split:
    """Create a split from explicit rows.

    Use it where the partition is already decided, as with a published test set.

    Parameters
    ----------
    x : dict or DataFrame
        Either `{"analysis": rows, "assessment": rows}`, where rows are zero-based indices or a boolean mask,
        or the frame of analysis rows.
    data : DataFrame, optional
        With a dict, the frame that the indices refer to. With a frame, the assessment rows, so that
        `make_splits(train, test)` works.
    assessment : DataFrame, optional
        With a frame `x`, the assessment rows. They must have the same columns.

    {resampling.returns_split}

    See Also
    --------
    manual_rset

    Examples
    --------
    >>> make_splits({"analysis": [0, 1, 2], "assessment": [3]}, tibble(x=range(5)))
    <Analysis/Assess/Total>
    <3/1/5>
    >>> make_splits(tibble(x=[1, 2, 3]), tibble(x=[4, 5]))
    <Analysis/Assess/Total>
    <3/2/5>
    """
    if isinstance(x, pd.DataFrame):
        return _make_split_from_frames(
            x, check_frame(data if assessment is None else assessment, "assessment")
        )
    if not isinstance(x, Mapping) or set(x) != {"analysis", "assessment"} or assessment is not None:
        raise ArgumentError(
            'make_splits() takes {"analysis": rows, "assessment": rows} and data, or two frames.'
        )
    data = snapshot_frame(data)
    analysis_rows, assessment_rows = (
        _check_row_indices(x[partition], partition, len(data)) for partition in ("analysis", "assessment")
    )
    check_partition_not_empty(len(analysis_rows), "analysis", len(data), "Give it at least one position.")
    return Split(data, analysis_rows, assessment_rows)


def _make_split_from_frames(analysis_frame: pd.DataFrame, assessment_frame: pd.DataFrame) -> Split:
    check_partition_not_empty(
        len(analysis_frame), "analysis", len(analysis_frame), "Give it at least one row."
    )
    data = snapshot_frame(analysis_frame)
    if len(assessment_frame):
        from tidymod.dsl.evaluation_operators import concatenate_series

        positions = get_column_indices(assessment_frame)
        if unmatched_names := sorted(get_column_indices(data).keys() ^ positions.keys()):
            raise ArgumentError(
                f"Both frames must have the same columns; only one has {format_list(unmatched_names)}."
            )
        # Concatenate column by column, because pd.concat drops the levels of categoricals that differ.
        columns = {
            name: concatenate_series([column, assessment_frame.iloc[:, positions[str(name)]]]).array
            for name, column in analysis_frame.items()
        }
        data = pd.DataFrame(columns).set_axis(analysis_frame.index.append(assessment_frame.index))
    return Split(
        data, range(len(analysis_frame)), range(len(analysis_frame), len(data)), dependence=SplitDependence()
    )


def manual_rset(splits: Iterable[Split], ids: Iterable[str]) -> ResampleSet:
    """Create a resample set from existing splits.

    Use it to tune on a scheme that no built-in function provides.

    Parameters
    ----------
    splits : iterable of Split
        One or more splits, as from `make_splits`.
    ids : iterable of str
        A distinct name for each split.

    {resampling.returns_set}

    Examples
    --------
    >>> split = make_splits({"analysis": [0, 1, 2], "assessment": [3, 4]}, tibble(x=range(5)))
    >>> manual_rset([split], ["Last rows"])
    # Manual resampling
              splits         id
    0  <split [3/2]>  Last rows
    """
    split_list = list(splits) if isinstance(splits, Iterable) else [splits]
    names = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    if not split_list or not all(isinstance(split, Split) for split in split_list):
        raise ArgumentError("`splits` must be a list of one or more splits, such as make_splits() gives.")
    if len(names) != len(split_list) or not all(isinstance(name, str) for name in names):
        raise ArgumentError(
            f"`ids` must be {len(split_list)} strings, one for each split, not {format_list(names)}."
        )
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise ArgumentError(f"`ids` must be distinct, but they repeat {format_list(duplicates)}.")
    return build_resample_set(
        [copy(split) for split in split_list], ResamplingScheme("manual_rset", "Manual resampling"), names
    )


def _apply_scheme(scheme: Any, data: pd.DataFrame, argument: str) -> ResampleSet:
    result = (
        data >> scheme if isinstance(scheme, PendingCall) else scheme(data) if callable(scheme) else scheme
    )
    if not isinstance(result, ResampleSet):
        raise make_argument_error(
            argument, "a resampling scheme without its data, such as vfold_cv(v=5)", result
        )
    return result


@scheme_verb
def nested_cv(
    data: pd.DataFrame, outside: ResampleSet | PendingCall | Resampler, inside: PendingCall | Resampler
) -> ResampleSet:
    """Resample each analysis set of a scheme again.

    The inner resamples select a candidate and the outer ones score it, so the estimate includes the optimism
    of tuning. Where an outer analysis set repeats rows, as a bootstrap does, `inside` divides the distinct
    rows, and all copies of a row stay on one side.

    Parameters
    ----------
    {resampling.data}
    outside : scheme, callable or ResampleSet
        A scheme without its data, such as `vfold_cv(v=5)`, a function of a frame, or existing resamples.
    inside : scheme or callable
        A scheme without its data, or a function from a frame to a resample set.

    Returns
    -------
    ResampleSet
        The outer resamples, with each one's inner set in the column `inner_resamples`.

    See Also
    --------
    tune_nested

    Examples
    --------
    >>> nested_cv(load_data("mtcars"), outside=vfold_cv(v=2), inside=bootstraps(times=5))
    # Nested resampling:
    #  outer: 2-fold cross-validation
    #  inner: Bootstrap sampling
                splits     id  inner_resamples
    0  <split [16/16]>  Fold1  <frame [5 x 2]>
    1  <split [16/16]>  Fold2  <frame [5 x 2]>
    """
    if isinstance(inside, ResampleSet):
        raise ArgumentError("`inside` must be a scheme without its data, such as bootstraps(times=25).")
    data = snapshot_frame(data)
    outer = outside if isinstance(outside, ResampleSet) else _apply_scheme(outside, data, "outside")
    resample = partial(_apply_scheme, inside, argument="inside")
    inner: list[ResampleSet] = []
    for split in outer["splits"]:
        rows = split.get_analysis_frame()
        check_cell_count(len(outer) * rows.size, "A copy of each outer analysis set")
        row_ids = split.in_id if split.source_rows is None else split.source_rows[split.in_id]
        inner.append(resample_keeping_copies_together(resample, row_ids, rows))
        check_resample_count(len(outer) * len(inner[0]))
    description = f"Nested resampling:\n outer: {outer.description}\n inner: {inner[0].description}"
    nested = pd.DataFrame(outer).assign(inner_resamples=make_object_array(inner))
    return ResampleSet.build(nested, ResamplingScheme("nested_cv", description))


@verb(ResampleSet)
def get_rsplit(x: ResampleSet, index: int) -> Split:
    """Return one split of a resample set.

    Unlike `x["splits"][index]`, it counts rows by position, so it also works after filtering.

    Parameters
    ----------
    x : ResampleSet
        The resamples.
    index : int
        The zero-based row index.

    Returns
    -------
    Split
        The split in that row.

    Examples
    --------
    >>> vfold_cv(load_data("mtcars"), v=4) >> get_rsplit(0)
    <Analysis/Assess/Total>
    <24/8/32>
    """
    return x["splits"].iloc[check_integer("index", index, 0, len(x) - 1)]


@verb(pd.DataFrame)
def add_resample_id(data: pd.DataFrame, split: Split, dots: bool = False) -> pd.DataFrame:
    """Add a resample's identifiers to a frame.

    Use it to label results that are computed for each split, before they are concatenated.

    Parameters
    ----------
    data : DataFrame
        The frame to label.
    split : Split
        A split from a resample set.
    dots : bool, default False
        Whether to name the columns `.id` and `.id2`.

    Returns
    -------
    DataFrame
        A copy of `data` with the column `id`, and `id2` for a repeated scheme.

    Examples
    --------
    >>> split = vfold_cv(load_data("mtcars"), v=4) >> get_rsplit(1)
    >>> add_resample_id(tibble(rmse=[2.5]), split)
       rmse     id
    0   2.5  Fold2
    """
    if not isinstance(split, Split):
        raise make_argument_error("split", "a split", split)
    prefix = "." if check_bool("dots", dots) else ""
    return data.assign(**{prefix + name: label for name, label in split.labels.items()})


def _update_splits(x: Any, update_split: Callable[[Split], None]) -> Any:
    """Return a copy of the split or resample set `x`, with `update_split` applied to a copy of each split."""
    if isinstance(x, Split):
        updated = copy(x)
        update_split(updated)
        return updated
    splits = make_object_array([_update_splits(split, update_split) for split in x["splits"]])
    return x.wrap_result(pd.DataFrame(x).assign(splits=splits))


def _store_assessment(split: Split) -> None:
    split.assessment_rows = split.out_id


def _swap_partitions(split: Split) -> None:
    if isinstance(split, PermutationSplit):
        raise UsageError("A permutation has no assessment set, so it cannot be reversed.")
    split.analysis_rows, split.assessment_rows = split.assessment_rows, split.analysis_rows


@verb(Split, ResampleSet)
def populate[S: Split | ResampleSet](x: S) -> S:
    """Store the assessment indices of splits.

    Most schemes store one side of a split and recompute the other on each use. This saves that computation
    at the cost of memory, and changes no rows.

    Parameters
    ----------
    x : Split or ResampleSet
        A split, or a set whose splits are all populated.

    Returns
    -------
    Split or ResampleSet
        A copy of `x`.

    Examples
    --------
    >>> set_seed(1)
    >>> populate(initial_split(tibble(x=range(8)))).assessment_rows
    array([4, 6])
    """
    return _update_splits(x, _store_assessment)


@verb(Split, ResampleSet)
def reverse_splits[S: Split | ResampleSet](x: S) -> S:
    """Swap the analysis and assessment rows of splits.

    A model is then fitted on the rows that were held out, and evaluated on the others. Permutations cannot
    be reversed.

    Parameters
    ----------
    x : Split or ResampleSet
        A split, or a set whose splits are all reversed.

    Returns
    -------
    Split or ResampleSet
        A copy of `x` with the sides swapped.

    Examples
    --------
    >>> reverse_splits(vfold_cv(load_data("iris"), v=3))
    # 3-fold cross-validation
                 splits     id
    0  <split [50/100]>  Fold1
    1  <split [50/100]>  Fold2
    2  <split [50/100]>  Fold3
    """
    result = _update_splits(x, _swap_partitions)
    if isinstance(x, ResampleSet) and x.metadata.resampler is not None:
        result.metadata = x.metadata.replace(resampler=partial(_resample_and_reverse, x.metadata.resampler))
    return result


def _resample_and_reverse(resample: Resampler, data: pd.DataFrame) -> ResampleSet:
    return reverse_splits(resample(data))


@verb(ResampleSet)
def reshuffle_rset(rset: ResampleSet) -> ResampleSet:
    """Draw a resample set again, with the same data and arguments.

    Use it to check how much a result depends on the random assignment of rows. A set that is ordered in
    time, manual, nested or a single validation set is returned unchanged, with a warning.

    Parameters
    ----------
    rset : ResampleSet
        The resamples, as from `vfold_cv` or `bootstraps`.

    {resampling.returns_set}

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(tibble(x=range(6)), v=2)
    >>> complement(get_rsplit(folds, 0)), complement(get_rsplit(reshuffle_rset(folds), 0))
    (array([0, 2, 5]), array([0, 4, 5]))
    """
    if rset.metadata.resampler is None:
        warn(f"A set made by {rset.metadata.name}() cannot be reshuffled, so it is returned unchanged.")
        return rset
    return rset.metadata.resampler(get_rsplit(rset, 0).data)
