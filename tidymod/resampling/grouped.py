"""Resampling schemes that keep all rows of a group in the same partition of each split."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count, warn
from tidymod.core.validation import check_bool, check_choice, check_integer
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.pandas_interop import snapshot_frame
from tidymod.dsl.aliases import ColumnName
from tidymod.dsl.selector_nodes import pull_column
from tidymod.resampling.initial import (
    FractionPair,
    build_validation_set,
    check_prop,
    check_two_props,
    format_split_fractions,
)
from tidymod.resampling.random_indices import assign_random_folds
from tidymod.resampling.resample_set import (
    ResampleSet,
    ResamplingScheme,
    build_repeated_set,
    build_resample_set,
    check_resample_count,
    scheme_verb,
)
from tidymod.resampling.schemes import (
    build_set_with_apparent,
    check_times,
    make_fold_splits,
    warn_of_empty_assessments,
)
from tidymod.resampling.split import INITIAL_PARTITION_NAMES, Split, SplitDependence, ThreeWaySplit
from tidymod.resampling.strata import Strata, add_stratification_suffix, get_strata_column, group_rows_by_code
from tidymod.rng.stream import sample_int

# For one bootstrap, R draws group count * row count / smallest group size indices, and uses about one per
# group. Above this many unused draws, only the usable ones are generated, so results differ from R's.
_MAX_UNUSED_DRAWS = 2_000_000


class _GroupSampler:
    """A frame's groups, numbered in order of first appearance, with their sizes and strata."""

    def __init__(self, data: pd.DataFrame, group: Any, strata: Any, pool: float | None) -> None:
        if group is None:
            raise ArgumentError("`group` must name the column whose groups must not be split.")
        column = pull_column(data, group, "group")
        self.name = str(column.name)
        self.codes, unique_values = pd.factorize(column, use_na_sentinel=False)
        self.count, self.sizes = len(unique_values), np.bincount(self.codes)
        if self.count < 2:
            raise DataError(f"`group` needs at least 2 groups, but {self.name!r} has {self.count}.")
        values = get_strata_column(data, strata)
        self.strata = [np.arange(self.count)] if values is None else self._split_by_stratum(values, pool)

    def _split_by_stratum(self, values: pd.Series, pool: float | None) -> list[np.ndarray]:
        first_rows = np.empty(self.count, dtype=np.intp)
        first_rows[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        value_codes = pd.factorize(values)[0]
        if (is_inconsistent := value_codes != value_codes[first_rows][self.codes]).any():
            raise DataError(
                f"`strata` must be constant within each group of {self.name!r}, but {values.name!r} varies "
                f"in the group at row {is_inconsistent.argmax()}. Stratify by a column that is constant in "
                "each group."
            )
        strata = Strata(values, pool=pool)
        members = group_rows_by_code(strata.draw_codes()[first_rows], len(strata.names))
        return [groups for groups in members if len(groups)]

    def assign_folds_by_group_count(self, v: int, is_stratified: bool) -> np.ndarray:
        """Return each group's fold, balancing the number of groups of each stratum across folds."""
        if not is_stratified:
            return assign_random_folds(self.count, v)
        # Cycle through the fold labels across all strata, in random order, so that no fold is always the
        # largest.
        ordered_strata = sorted(self.strata, key=lambda groups: groups[0])
        folds = np.empty(self.count, dtype=np.intp)
        folds[np.concatenate([ordered_strata[index] for index in sample_int(len(ordered_strata))])] = (
            np.arange(self.count) % v
        )
        for groups in self.strata:
            folds[groups] = folds[groups[sample_int(len(groups))]]
        return folds

    def assign_folds_by_row_count(self, v: int) -> np.ndarray:
        """Return each group's fold, assigned greedily in random order to balance the folds' row counts."""
        if (max_group_count := max(map(len, self.strata))) < v:
            raise ArgumentError(
                f"`v` is {v}, but the largest stratum has {format_count(max_group_count, 'group')}."
            )
        folds = np.empty(self.count, dtype=np.intp)
        for groups in self.strata:
            order = groups[sample_int(len(groups))]
            folds[order] = _assign_balanced_folds(self.sizes[order].tolist(), v)
        # Renumber the folds at random.
        return sample_int(v)[pd.factorize(folds)[0]]

    def sample_splits(
        self, data: pd.DataFrame, prop: float, times: int, replace: bool = False
    ) -> list[Split]:
        """Return `times` splits whose groups cover as close as possible to `prop` of every stratum's rows."""
        samples_by_stratum = [
            [groups[indices] for indices in _sample_to_fraction(self.sizes[groups], prop, times, replace)]
            for groups in self.strata
        ]
        samples = [np.concatenate(parts).astype(np.int32) for parts in zip(*samples_by_stratum, strict=True)]
        if not replace and any(len(sample) == self.count for sample in samples):
            raise DataError(
                f"A sample took all {self.count} groups of {self.name!r}, leaving none to hold out. "
                "Lower `prop` or use smaller groups."
            )
        # R ranks the samples by their first rows and then shuffles them.
        samples.sort(key=np.min)
        return [
            Split(
                data,
                partial(_get_sampled_rows, self.codes, self.count, samples[index]),
                dependence=SplitDependence(self.name),
            )
            for index in np.argsort(sample_int(times))
        ]


def _get_sampled_rows(codes: np.ndarray, count: int, sample: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(codes)), np.bincount(sample, minlength=count)[codes])


def _assign_balanced_folds(sizes: list[int], v: int) -> list[int]:
    total, target = sum(sizes), 1 / v
    fold_sizes, folds = sizes[:v], list(range(min(v, len(sizes))))
    for size in sizes[v:]:
        imbalance_changes = [
            abs((fold_size + size) / total - target) - abs(fold_size / total - target)
            for fold_size in fold_sizes
        ]
        folds.append(imbalance_changes.index(min(imbalance_changes)))
        fold_sizes[folds[-1]] += size
    return folds


def _sample_to_fraction(sizes: np.ndarray, prop: float, times: int, replace: bool) -> list[np.ndarray]:
    count, total, smallest = len(sizes), int(sizes.sum()), int(sizes.min())
    max_usable_count = total // smallest + 1 if replace else count
    draw_count = math.ceil(count * prop * total / smallest) if replace else count
    if draw_count < max_usable_count or draw_count - max_usable_count > _MAX_UNUSED_DRAWS:
        draw_count = max_usable_count
    samples = []
    for _ in range(times):
        indices = sample_int(count, draw_count, replace)[:max_usable_count]
        cumulative_fractions = sizes[indices].cumsum() / total
        last = int(np.searchsorted(cumulative_fractions, prop, side="right"))
        if last and abs(cumulative_fractions[last - 1] - prop) < abs(cumulative_fractions[last] - prop):
            last -= 1
        samples.append(indices[: last + 1].copy())
    return samples


def _get_stratified_fold_count(groups: _GroupSampler) -> int:
    min_group_count = min(map(len, groups.strata))
    if min_group_count < 5:
        raise ArgumentError(
            f"The smallest stratum has only {format_count(min_group_count, 'group')}, so give `v` a value."
        )
    warn(
        f"`v` is set to {min_group_count}, the number of groups in the smallest stratum. Pass `v` to set it."
    )
    return min_group_count


@scheme_verb
def group_vfold_cv(
    data: pd.DataFrame,
    group: ColumnName | None = None,
    v: int | None = None,
    repeats: int = 1,
    balance: str = "groups",
    *,
    strata: ColumnName | None = None,
    pool: float | None = None,
) -> ResampleSet:
    """Create cross-validation folds that keep each group together.

    Use it where rows are not independent, as with repeated measures of a subject. A model is then always
    evaluated on groups that it has not seen.

    Parameters
    ----------
    {resampling.data}
    group : column, default None
        The column that identifies each row's group, as a name or `_.name`. It is required.
    v : int, optional
        The number of folds. By default each group is a fold; with `strata`, the default is the number of
        groups in the smallest stratum, which must be at least 5.
    repeats : int, default 1
        The number of independent assignments. It must be 1 if each group is a fold.
    balance : {"groups", "observations"}, default "groups"
        Whether the folds get similar numbers of groups or of rows.
    {resampling.group_strata}

    {resampling.returns_repeated_set}

    Examples
    --------
    >>> group_vfold_cv(load_data("Orthodont"), _.Subject, v=3)
    # Group 3-fold cross-validation
                splits         id
    0  <split [72/36]>  Resample1
    1  <split [72/36]>  Resample2
    2  <split [72/36]>  Resample3
    """
    arguments = dict(locals())
    data, repeats = snapshot_frame(data), check_integer("repeats", repeats, 1)
    check_choice("balance", balance, ("groups", "observations"))
    groups, is_stratified = _GroupSampler(data, group, strata, pool), strata is not None
    if v is None:
        v = _get_stratified_fold_count(groups) if is_stratified else groups.count
    v = check_integer("v", v, 2)
    if v > groups.count:
        raise ArgumentError(f"`v` is {v:,}, but {groups.name!r} has {groups.count:,} groups. Lower `v`.")
    if repeats > 1 and v == groups.count:
        raise ArgumentError("With one group in each fold, `repeats` would give the same folds. Lower `v`.")
    check_resample_count(v * repeats, len(data) * repeats)
    splits_by_repeat = []
    for _ in range(repeats):
        folds = (
            groups.assign_folds_by_group_count(v, is_stratified)
            if balance == "groups"
            else groups.assign_folds_by_row_count(v)
        )
        splits_by_repeat.append(make_fold_splits(data, folds[groups.codes], v, SplitDependence(groups.name)))
    scheme = ResamplingScheme.from_call(group_vfold_cv, f"Group {v}-fold cross-validation", arguments)
    return build_repeated_set(splits_by_repeat, scheme, "Resample")


@scheme_verb
def group_mc_cv(
    data: pd.DataFrame,
    group: ColumnName,
    prop: float = 3 / 4,
    times: int = 25,
    *,
    strata: ColumnName | None = None,
    pool: float | None = None,
) -> ResampleSet:
    """Create independent random splits that keep each group together.

    Each resample draws entire groups without replacement, until they hold as close as possible to `prop` of
    the rows. The other groups are assessed.

    Parameters
    ----------
    {resampling.data}
    {resampling.group}
    {resampling.prop}
    {resampling.times}
    {resampling.group_strata}

    {resampling.returns_set}

    See Also
    --------
    mc_cv, group_vfold_cv

    Examples
    --------
    >>> group_mc_cv(load_data("Orthodont"), _.Subject, times=2)
    # Group Monte Carlo cross-validation (0.75/0.25) with 2 resamples
                splits         id
    0  <split [80/28]>  Resample1
    1  <split [80/28]>  Resample2
    """
    arguments = dict(locals())
    data, prop, times = snapshot_frame(data), check_prop(prop), check_times(times)
    description = f"Group Monte Carlo cross-validation {format_split_fractions(prop)} with {times} resamples"
    splits = _GroupSampler(data, group, strata, pool).sample_splits(data, prop, times)
    scheme = ResamplingScheme.from_call(
        group_mc_cv, add_stratification_suffix(description, strata), arguments
    )
    return build_resample_set(splits, scheme, make_numbered_labels("Resample", times))


@scheme_verb
def group_bootstraps(
    data: pd.DataFrame,
    group: ColumnName,
    times: int = 25,
    apparent: bool = False,
    *,
    strata: ColumnName | None = None,
    pool: float | None = None,
) -> ResampleSet:
    """Create bootstrap samples of entire groups.

    Groups are drawn with replacement until a sample has about as many rows as `data`. The groups that were
    not drawn are assessed. Use it where the group, not the row, is the independent unit.

    Parameters
    ----------
    {resampling.data}
    {resampling.group}
    {resampling.times}
    {resampling.apparent}
    {resampling.group_strata}

    {resampling.returns_set}

    See Also
    --------
    bootstraps

    Examples
    --------
    >>> set_seed(1)
    >>> group_bootstraps(load_data("Orthodont"), _.Subject, times=2)
    # Group bootstrap sampling
                 splits          id
    0  <split [108/40]>  Bootstrap1
    1  <split [108/36]>  Bootstrap2
    """
    arguments = dict(locals())
    data, times, apparent = snapshot_frame(data), check_times(times), check_bool("apparent", apparent)
    groups = _GroupSampler(data, group, strata, pool)
    splits = groups.sample_splits(data, 1, times, replace=True)
    warn_of_empty_assessments(splits, groups.count)
    scheme = ResamplingScheme.from_call(
        group_bootstraps, add_stratification_suffix("Group bootstrap sampling", strata), arguments
    )
    return build_set_with_apparent(splits, scheme, "Bootstrap", apparent)


@scheme_verb
def group_initial_split(
    data: pd.DataFrame,
    group: ColumnName,
    prop: float = 3 / 4,
    *,
    strata: ColumnName | None = None,
    pool: float | None = None,
) -> Split:
    """Split the data into training and test rows, keeping each group together.

    Entire groups with about `prop` of the rows are sampled for training, so no group is in both sets.

    Parameters
    ----------
    {resampling.data}
    {resampling.group}
    {resampling.prop}
    {resampling.group_strata}

    {resampling.returns_split}

    See Also
    --------
    initial_split

    Examples
    --------
    >>> group_initial_split(load_data("Orthodont"), _.Subject)
    <Training/Testing/Total>
    <80/28/108>
    """
    split = group_mc_cv(data, group, prop, 1, strata=strata, pool=pool)["splits"].iloc[0]
    return Split(split.data, split.in_id, None, INITIAL_PARTITION_NAMES, split.dependence)


@scheme_verb
def group_initial_validation_split(
    data: pd.DataFrame,
    group: ColumnName,
    prop: FractionPair = (0.6, 0.2),
    *,
    strata: ColumnName | None = None,
    pool: float | None = None,
) -> ThreeWaySplit:
    """Split the data into training, validation and test rows, keeping each group together.

    Entire groups are sampled for training and then for validation, in about the fractions `prop`. The
    remaining groups are for testing.

    Parameters
    ----------
    {resampling.data}
    {resampling.group}
    {resampling.two_props}
    {resampling.group_strata}

    {resampling.returns_three_way_split}

    See Also
    --------
    initial_validation_split, validation_set

    Examples
    --------
    >>> group_initial_validation_split(load_data("Orthodont"), _.Subject)
    <Training/Validation/Testing/Total>
    <64/24/20/108>
    """
    training_fraction, validation_fraction = check_two_props(prop)
    first = group_initial_split(data, group, training_fraction, strata=strata, pool=pool)
    second = group_initial_split(
        first.get_assessment_frame(),
        group,
        validation_fraction / (1 - training_fraction),
        strata=strata,
        pool=pool,
    )
    return ThreeWaySplit(first.data, first.in_id, first.out_id[second.in_id], first.dependence)


@scheme_verb
def group_validation_split(
    data: pd.DataFrame,
    group: ColumnName,
    prop: float = 3 / 4,
    *,
    strata: ColumnName | None = None,
    pool: float | None = None,
) -> ResampleSet:
    """Create a single resample that keeps each group together.

    A model is fitted on entire groups with about `prop` of the rows, and validated on the other groups.

    Parameters
    ----------
    {resampling.data}
    {resampling.group}
    {resampling.prop}
    {resampling.group_strata}

    {resampling.returns_validation_set}

    See Also
    --------
    validation_split, group_initial_validation_split

    Examples
    --------
    >>> group_validation_split(load_data("Orthodont"), _.Subject)
    # Group Validation Set Split (0.75/0.25)
                splits          id
    0  <split [80/28]>  validation
    """
    split = group_initial_split(data, group, prop, strata=strata, pool=pool)
    description = add_stratification_suffix(
        f"Group Validation Set Split {format_split_fractions(prop)}", strata
    )
    return build_validation_set(split, "group_validation_split", description)
