"""Resampling schemes that sample individual rows: cross-validation, the bootstrap and permutations."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_count, warn
from tidymod.core.validation import check_bool, check_integer
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.pandas_interop import get_frame_schema, snapshot_frame
from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.dsl.selector_nodes import select_names
from tidymod.resampling.initial import check_prop, format_split_fractions
from tidymod.resampling.random_indices import assign_random_folds, sample_rows
from tidymod.resampling.resample_set import (
    MAX_RESAMPLES,
    ResampleSet,
    ResamplingScheme,
    build_repeated_set,
    build_resample_set,
    check_resample_count,
    scheme_verb,
)
from tidymod.resampling.split import PermutationSplit, Split, SplitDependence, check_partition_not_empty
from tidymod.resampling.strata import Strata, add_stratification_suffix, build_strata, group_rows_by_code


def check_times(times: Any) -> int:
    return check_integer("times", times, 1, MAX_RESAMPLES)


def make_fold_splits(
    data: pd.DataFrame, folds: np.ndarray, v: int, dependence: SplitDependence | None = None
) -> list[Split]:
    """Return one split per fold, with that fold's rows as the assessment set."""
    return [Split(data, None, rows, dependence=dependence) for rows in group_rows_by_code(folds, v)]


def build_set_with_apparent(
    splits: list[Split], scheme: ResamplingScheme, prefix: str, include_apparent: bool
) -> ResampleSet:
    """Build a resample set from `splits`, adding the apparent split if `include_apparent`."""
    ids = make_numbered_labels(prefix, len(splits))
    if not include_apparent:
        return build_resample_set(splits, scheme, ids)
    scheme = scheme.replace(description=f"{scheme.description} with apparent sample")
    return build_resample_set([*splits, _make_apparent_split(splits[0].data)], scheme, [*ids, "Apparent"])


def _make_apparent_split(data: pd.DataFrame) -> Split:
    return Split(data, range(len(data)), range(len(data)))


def warn_of_empty_assessments(splits: list[Split], unit_count: int) -> None:
    # With more than 30 rows or groups, the probability that a bootstrap sample has them all is below 1e-12.
    if unit_count <= 30 and (empty_count := sum(not len(split.out_id) for split in splits)):
        warn(
            f"The assessment set is empty in {format_count(empty_count, 'resample')}, because every row was "
            "drawn."
        )


def _draw_folds(n: int, v: int, strata: Strata | None) -> np.ndarray:
    if strata is None:
        return assign_random_folds(n, v)
    folds = np.empty(n, dtype=np.int32)
    groups = strata.draw_rows()
    if (max_stratum_size := max(map(len, groups))) < v:
        raise ArgumentError(
            f"`v` is {v}, but the largest stratum has {format_count(max_stratum_size, 'row')}, which would "
            "leave folds empty. Lower `v` or drop `strata`."
        )
    for rows in groups:
        folds[rows] = assign_random_folds(len(rows), v)
    return folds


@scheme_verb
def vfold_cv(
    data: pd.DataFrame,
    v: int = 10,
    repeats: int = 1,
    strata: ColumnName | None = None,
    breaks: int = 4,
    pool: float | None = None,
) -> ResampleSet:
    """Create the folds of V-fold cross-validation.

    The rows are assigned at random to `v` folds of similar size. Each resample assesses one fold and fits on
    the others, so every row is assessed once in each repeat. More repeats make the estimate less noisy.

    Parameters
    ----------
    {resampling.data}
    v : int, default 10
        The number of folds, at least 2 and below the number of rows.
    repeats : int, default 1
        The number of independent assignments to folds.
    {resampling.strata}

    {resampling.returns_repeated_set}

    See Also
    --------
    group_vfold_cv, fit_resamples, tune_grid

    Examples
    --------
    >>> vfold_cv(load_data("iris"), v=3)
    # 3-fold cross-validation
                 splits     id
    0  <split [100/50]>  Fold1
    1  <split [100/50]>  Fold2
    2  <split [100/50]>  Fold3
    """
    arguments = dict(locals())
    data, v, repeats = snapshot_frame(data), check_integer("v", v, 2), check_integer("repeats", repeats, 1)
    if v >= len(data):
        raise ArgumentError(
            f"`v` must be less than the number of rows, {len(data):,}, not {v:,}. Lower `v`, or use loo_cv() "
            "to hold out one row at a time."
        )
    check_resample_count(v * repeats, len(data) * repeats)
    bins = build_strata(data, strata, breaks, pool)
    splits_by_repeat = [make_fold_splits(data, _draw_folds(len(data), v, bins), v) for _ in range(repeats)]
    description = f"{v}-fold cross-validation"
    if repeats > 1:
        description += f" repeated {repeats} times"
    return build_repeated_set(
        splits_by_repeat,
        ResamplingScheme.from_call(vfold_cv, add_stratification_suffix(description, strata), arguments),
        "Fold",
    )


@scheme_verb
def loo_cv(data: pd.DataFrame) -> ResampleSet:
    """Create the resamples of leave-one-out cross-validation.

    Each resample assesses a single row and fits on all others. The resamples are in a random order. It needs
    one fit for each row, so it suits only small data.

    Parameters
    ----------
    {resampling.data}

    {resampling.returns_set}

    Examples
    --------
    >>> loo_cv(tibble(x=[1, 2, 3]))
    # Leave-one-out cross-validation
              splits         id
    0  <split [2/1]>  Resample1
    1  <split [2/1]>  Resample2
    2  <split [2/1]>  Resample3
    """
    data = snapshot_frame(data)
    n = len(data)
    check_partition_not_empty(n - 1, "analysis", n, "Use at least two rows.")
    check_resample_count(n)
    splits = [
        Split(data, None, range(row, row + 1)) for row in np.argsort(assign_random_folds(n, n)).tolist()
    ]
    ids = [f"Resample{number}" for number in range(1, n + 1)]
    return build_resample_set(
        splits, ResamplingScheme.from_call(loo_cv, "Leave-one-out cross-validation", {}), ids
    )


@scheme_verb
def mc_cv(
    data: pd.DataFrame,
    prop: float = 3 / 4,
    times: int = 25,
    strata: ColumnName | None = None,
    breaks: int = 4,
    pool: float | None = None,
) -> ResampleSet:
    """Create the resamples of Monte Carlo cross-validation.

    Each resample draws `prop` of the rows without replacement and assesses the rest. The draws are
    independent, so assessment sets may overlap, unlike those of `vfold_cv`.

    Parameters
    ----------
    {resampling.data}
    {resampling.prop}
    {resampling.times}
    {resampling.strata}

    {resampling.returns_set}

    Examples
    --------
    >>> mc_cv(load_data("mtcars"), times=2)
    # Monte Carlo cross-validation (0.75/0.25) with 2 resamples
               splits         id
    0  <split [24/8]>  Resample1
    1  <split [24/8]>  Resample2
    """
    arguments = dict(locals())
    data, prop, times = snapshot_frame(data), check_prop(prop), check_times(times)
    samples = sample_rows(len(data), build_strata(data, strata, breaks, pool), prop, times)
    description = add_stratification_suffix(
        f"Monte Carlo cross-validation {format_split_fractions(prop)} with {times} resamples", strata
    )
    splits = [Split(data, rows) for rows in samples]
    return build_resample_set(
        splits,
        ResamplingScheme.from_call(mc_cv, description, arguments),
        make_numbered_labels("Resample", times),
    )


@scheme_verb
def bootstraps(
    data: pd.DataFrame,
    times: int = 25,
    strata: ColumnName | None = None,
    breaks: int = 4,
    pool: float | None = None,
    apparent: bool = False,
) -> ResampleSet:
    """Create bootstrap samples of the rows.

    Each analysis set has as many rows as `data`, drawn with replacement. The rows that were not drawn, about
    37% of them, are assessed. `int_t` and `int_bca` need `apparent=True`.

    Parameters
    ----------
    {resampling.data}
    {resampling.times}
    {resampling.strata}
    {resampling.apparent}

    {resampling.returns_set}

    See Also
    --------
    group_bootstraps, int_pctl

    Examples
    --------
    >>> set_seed(1)
    >>> bootstraps(load_data("mtcars"), times=2, apparent=True)
    # Bootstrap sampling with apparent sample
                splits          id
    0  <split [32/13]>  Bootstrap1
    1  <split [32/17]>  Bootstrap2
    2  <split [32/32]>    Apparent
    """
    arguments = dict(locals())
    data, times, apparent = snapshot_frame(data), check_times(times), check_bool("apparent", apparent)
    samples = sample_rows(len(data), build_strata(data, strata, breaks, pool), 1, times, replace=True)
    splits = [Split(data, rows) for rows in samples]
    warn_of_empty_assessments(splits, len(data))
    scheme = ResamplingScheme.from_call(
        bootstraps, add_stratification_suffix("Bootstrap sampling", strata), arguments
    )
    return build_set_with_apparent(splits, scheme, "Bootstrap", apparent)


@scheme_verb
def permutations(
    data: pd.DataFrame, permute: Selection | None = None, times: int = 25, apparent: bool = False
) -> ResampleSet:
    """Create versions of the data in which some columns are shuffled.

    Shuffling removes any association between those columns and the others, so a statistic of each version is
    a draw from its null distribution. `analysis` returns a version. There is no assessment set, so
    permutations cannot be used for tuning.

    Parameters
    ----------
    {resampling.data}
    permute : selection, default None
        The columns to shuffle, all in the same order. It must select some columns but not all.
    {resampling.times}
    {resampling.apparent}

    {resampling.returns_set}

    Examples
    --------
    >>> set_seed(2)
    >>> shuffled = permutations(tibble(x=[1, 2, 3], y=["a", "b", "c"]), _.y, times=5)
    >>> analysis(get_rsplit(shuffled, 0))
       x  y
    0  1  a
    1  2  c
    2  3  b
    """
    arguments = dict(locals())
    data, times, apparent = snapshot_frame(data), check_times(times), check_bool("apparent", apparent)
    schema = get_frame_schema(data)
    names = [] if permute is None else select_names(schema, [permute])
    if not 0 < len(names) < len(schema):
        raise ArgumentError(
            f"`permute` must choose some columns but not all; it chose {len(names)} of {len(schema)}."
        )
    columns = tuple(schema[name].column_index for name in names)
    orders = sample_rows(len(data), None, 1, times)
    splits: list[Split] = [PermutationSplit(data, order, columns) for order in orders]
    scheme = ResamplingScheme.from_call(permutations, "Permutation sampling", arguments)
    return build_set_with_apparent(splits, scheme, "Permutations", apparent)


@scheme_verb
def apparent(data: pd.DataFrame) -> ResampleSet:
    """Create one resample that fits and evaluates on every row.

    Its metrics are optimistic, since the model has seen the rows. Compare them with resampled metrics to
    measure overfitting.

    Parameters
    ----------
    {resampling.data}

    {resampling.returns_set}

    Examples
    --------
    >>> apparent(load_data("mtcars"))
    # Apparent sampling
                splits        id
    0  <split [32/32]>  Apparent
    """
    data = snapshot_frame(data)
    check_partition_not_empty(len(data), "analysis", len(data), "Use more rows.")
    return build_resample_set(
        [_make_apparent_split(data)], ResamplingScheme("apparent", "Apparent sampling"), ["Apparent"]
    )
