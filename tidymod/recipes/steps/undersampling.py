"""Steps that drop training rows according to their distances from other classes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tidymod.core.errors import DataError, format_count
from tidymod.core.validation import check_integer
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.dsl.selectors import all_predictors
from tidymod.recipes.argument_checks import check_columns, check_positive_integer
from tidymod.recipes.extraction import get_finite_matrix
from tidymod.recipes.nearest_rows import (
    check_distance,
    compute_farthest_distances,
    find_nearest_rows,
    find_other_rows,
)
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.balancing import BalancingState, BalancingStep, ClassRatio, check_ratio

_ALL_PREDICTORS = all_predictors()


class DistanceSampler(BalancingStep):
    """Base class of steps that keep a subset of the rows, in their order. Case weights do not affect them."""

    distance: str = "euclidean"
    distance_with: Any = None
    checks = {**BalancingStep.checks, "distance": check_distance, "distance_with": check_columns}

    def get_sampling_weights(self, table: Table) -> None:
        return None

    def learn(self, table: Table, columns: Sequence[str]) -> BalancingState:
        candidates = table.set({name: table[name].replace(kind="double") for name in columns})
        names = self.select_columns(candidates, self.distance_with, ("numeric",))
        predictors = tuple(name for name in names if name not in columns)
        if not predictors:
            raise DataError("`distance_with` selects no column from which to compute distances.")
        return super().learn(table, columns)._replace(predictors=predictors)


class NearMiss(DistanceSampler):
    under_ratio: Any = 1
    neighbors: int = 5
    version: int = 1
    n_neighbors_ver3: int = 3
    action = "NearMiss based on"
    checks = {
        **DistanceSampler.checks,
        "under_ratio": check_ratio,
        "version": partial(check_integer, low=1, high=3),
        **dict.fromkeys(("neighbors", "n_neighbors_ver3"), check_positive_integer),
    }

    def get_ratio(self) -> Any:
        return self.under_ratio

    def rank_rows(self, x: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the indices of the rows of one class `x` that may be kept, in order of preference."""
        if self.version == 2:
            distances = compute_farthest_distances(others, x, self.neighbors, self.distance)
            return np.argsort(distances.mean(axis=1), kind="stable")
        mean_distances = find_nearest_rows(others, x, self.neighbors, self.distance)[0].mean(axis=1)
        if self.version == 1:
            return np.argsort(mean_distances, kind="stable")
        pool = np.unique(find_nearest_rows(x, others, min(self.n_neighbors_ver3, len(x)), self.distance)[1])
        return pool[np.argsort(-mean_distances[pool], kind="stable")]

    def balance_classes(
        self, table: Table, name: str, class_rows: dict[str, np.ndarray], learned: BalancingState
    ) -> Table:
        x = get_finite_matrix(table, learned.predictors)
        kept_rows = []
        for level, rows in class_rows.items():
            target_size = learned.get_target_size(level, len(rows))
            if len(rows) > target_size:
                others = np.delete(x, rows, axis=0)
                if len(others) < self.neighbors:
                    raise DataError(
                        f"The classes other than {level!r} have {format_count(len(others), 'row')}, too few "
                        f"for {self.neighbors} neighbours. Lower `neighbors`, or use step_downsample()."
                    )
                rows = rows[self.rank_rows(x[rows], others)[:target_size]]
            kept_rows.append(rows)
        return table.take(np.sort(np.concatenate(kept_rows)))


@step(NearMiss)
def step_nearmiss(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    under_ratio: ClassRatio = 1,
    neighbors: MaybeTune[int] = 5,
    distance: str = "euclidean",
    version: int = 1,
    n_neighbors_ver3: int = 3,
    skip: bool = True,
    seed: int | None = None,
    distance_with: Selection = _ALL_PREDICTORS,
    id: str | None = None,
) -> Recipe:
    """Reduce the larger classes to the rows that are nearest to the other classes.

    Rows are ranked by their mean distance to `neighbors` rows of the other classes, so the columns should be
    on one scale. The kept rows stay in their order.

    Parameters
    ----------
    {extensions.class_column}
    {recipes.unused_role}
    under_ratio : float or dict, default 1
        The largest allowed ratio of a class's size to that of the smallest class. A dict gives a ratio for
        each class, and leaves the classes that it omits unchanged.
    neighbors : int, default 5
        The number of rows of other classes over which distances are averaged.
    {extensions.distance}
    version : {1, 2, 3}, default 1
        Version 1 keeps the rows that are closest to their nearest rows in other classes, and version 2 those
        closest to their farthest rows. Version 3 considers only the neighbours of other classes' rows, and
        keeps the most distant of them, which can be fewer than `under_ratio` allows.
    n_neighbors_ver3 : int, default 3
        The number of neighbours of each row that version 3 considers.
    {recipes.skip}
    {extensions.unused_seed}
    {extensions.distance_with}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_downsample, step_tomek

    Notes
    -----
    The tunable arguments, with their default ranges, are `under_ratio` (0.8 to 1.2) and `neighbors` (1 to
    10).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("Class ~ .", load_data("two_class_dat")) >> step_nearmiss(_.Class)
    >>> juice(prep(rec)) >> count(_.Class)
        Class    n
    0  Class1  354
    1  Class2  354

    """


class Tomek(DistanceSampler):
    action = "Tomek link removal based on"

    def balance_classes(
        self, table: Table, name: str, class_rows: dict[str, np.ndarray], learned: BalancingState
    ) -> Table:
        if len(class_rows) < 2:
            return table
        rows = np.arange(len(table))
        nearest = find_other_rows(get_finite_matrix(table, learned.predictors), rows, 1, self.distance)[:, 0]
        classes = table[name].as_factor()
        codes, class_sizes = classes.values, classes.count_levels()[classes.values]
        is_linked = (nearest[nearest] == rows) & (codes[nearest] != codes)
        is_dropped = is_linked & (class_sizes >= class_sizes[nearest])
        return table.take(np.flatnonzero(~is_dropped))


@step(Tomek)
def step_tomek(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    distance: str = "euclidean",
    skip: bool = True,
    seed: int | None = None,
    distance_with: Selection = _ALL_PREDICTORS,
    id: str | None = None,
) -> Recipe:
    """Drop the row of the larger class from each Tomek link in the training set.

    A Tomek link is a pair of rows in different classes, each of which is the other's nearest neighbour.
    Breaking the links widens the gap between classes, and usually drops few rows. If the two classes have the
    same size, both rows are dropped.

    Parameters
    ----------
    {extensions.class_column}
    {recipes.unused_role}
    {extensions.distance}
    {recipes.skip}
    {extensions.unused_seed}
    {extensions.distance_with}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_nearmiss, step_downsample

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("Class ~ .", load_data("two_class_dat")) >> step_tomek(_.Class)
    >>> juice(prep(rec)) >> count(_.Class)
        Class    n
    0  Class1  378
    1  Class2  354

    """
