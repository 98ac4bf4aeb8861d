"""The variants of SMOTE, and ROSE, which synthesize training rows to balance classes."""

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool, check_number
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.recipes.argument_checks import check_fraction, check_non_negative_number
from tidymod.recipes.nearest_rows import find_other_rows, remove_self_matches
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.balancing import (
    BalancingState,
    ClassRatio,
    Smote,
    SyntheticSampler,
    Upsample,
    check_ratio,
    read_predictors,
)
from tidymod.rng.stream import rnorm, runif, sample_int


def _count_other_class_neighbors(smote: Smote, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return how many nearest neighbours of each of `rows`, which form one class, are in other classes."""
    neighbors = find_other_rows(x, rows, smote.neighbors, smote.distance)
    return np.isin(neighbors, rows, invert=True).sum(axis=1)


class Adasyn(Smote):
    action = "ADASYN based on"

    def draw_parents(self, x: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
        weights = _count_other_class_neighbors(self, x, rows)
        return np.sort(sample_int(len(rows), count, True, weights if weights.any() else np.ones(len(rows))))


@step(Adasyn)
def step_adasyn(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    over_ratio: ClassRatio = 1,
    neighbors: MaybeTune[int] = 5,
    distance: str = "euclidean",
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> Recipe:
    """Add synthetic rows to the smaller classes, mostly where they are hard to learn.

    ADASYN interpolates as `step_smote` does, but it chooses a row in proportion to the number of its nearest
    neighbours that are in other classes. The predictors must be numeric and complete.

    Parameters
    ----------
    {extensions.class_column}
    {recipes.unused_role}
    {extensions.over_ratio}
    {extensions.neighbors}
    {extensions.distance}
    {extensions.indicator_column}
    {extensions.seeded_closing}

    See Also
    --------
    step_smote, step_bsmote

    Notes
    -----
    {extensions.smote_tuning}

    Examples
    --------
    >>> rec = recipe("Class ~ .", load_data("two_class_dat")) >> step_adasyn(_.Class)
    >>> juice(prep(rec)) >> count(_.Class)
        Class    n
    0  Class1  437
    1  Class2  437

    """


class BorderlineSmote(Smote):
    all_neighbors: bool = False
    action = "Borderline SMOTE based on"
    checks = {**Smote.checks, "all_neighbors": check_bool}

    def draw_parents(self, x: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
        other_counts = _count_other_class_neighbors(self, x, rows)
        borderline = np.flatnonzero((2 * other_counts >= self.neighbors) & (other_counts < self.neighbors))
        if not len(borderline):
            raise DataError(
                f"A class has no borderline row, for which at least half but not all of the {self.neighbors} "
                "nearest neighbours are in other classes. Change `neighbors`, or use step_smote()."
            )
        return borderline[super().draw_parents(x, borderline, count)]

    def find_neighbors(
        self, x: np.ndarray, rows: np.ndarray, parents: np.ndarray, is_numeric: np.ndarray
    ) -> np.ndarray:
        if self.all_neighbors:
            return find_other_rows(x, rows[parents], self.neighbors, self.distance)
        return super().find_neighbors(x, rows, parents, is_numeric)

    def draw_fractions(self, rows: np.ndarray, partners: np.ndarray) -> np.ndarray:
        return runif(len(partners)) * np.where(np.isin(partners, rows), 1, 0.5)


@step(BorderlineSmote)
def step_bsmote(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    over_ratio: ClassRatio = 1,
    neighbors: MaybeTune[int] = 5,
    all_neighbors: MaybeTune[bool] = False,
    distance: str = "euclidean",
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> Recipe:
    """Add synthetic rows to the smaller classes, along their borders.

    Borderline SMOTE interpolates as `step_smote` does, but only from rows for which at least half, and not
    all, of the nearest neighbours are in other classes. The predictors must be numeric and complete.

    Parameters
    ----------
    {extensions.class_column}
    {recipes.unused_role}
    {extensions.over_ratio}
    {extensions.neighbors}
    all_neighbors : bool, default False
        Whether a new row may also lie toward a neighbour in another class, at most halfway to it.
    {extensions.distance}
    {extensions.indicator_column}
    {extensions.seeded_closing}

    See Also
    --------
    step_smote, step_adasyn

    Notes
    -----
    `all_neighbors` is tunable.
    {extensions.smote_tuning}

    Examples
    --------
    >>> rec = recipe("Class ~ .", load_data("two_class_dat")) >> step_bsmote(_.Class)
    >>> juice(prep(rec)) >> count(_.Class)
        Class    n
    0  Class1  437
    1  Class2  437

    """


class SmoteNominal(Smote):
    action = "SMOTENC based on"
    accepts_nominal_predictors = True

    def find_neighbors(
        self, x: np.ndarray, rows: np.ndarray, parents: np.ndarray, is_numeric: np.ndarray
    ) -> np.ndarray:
        from tidymod.solvers.gower import GOWER_CATEGORICAL, GOWER_NUMERIC, find_gower_neighbors

        # The constant column keeps all rows comparable when no predictor varies, and changes no ranking.
        points = np.column_stack([x[rows], np.zeros(len(rows))])
        column_types = np.where(np.append(is_numeric, False), GOWER_NUMERIC, GOWER_CATEGORICAL)
        nearest = find_gower_neighbors(points, points[parents], column_types, self.neighbors + 1, 1e-8)
        return rows[remove_self_matches(nearest, parents)]


@step(SmoteNominal)
def step_smotenc(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    over_ratio: ClassRatio = 1,
    neighbors: MaybeTune[int] = 5,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> Recipe:
    """Add synthetic rows to the smaller classes, with numeric and nominal predictors.

    Neighbours are found by Gower's distance. Numbers are interpolated as in `step_smote`, and a nominal or
    logical predictor takes the most frequent value among the neighbours. No predictor may be missing.

    Parameters
    ----------
    {extensions.class_column}
    {recipes.unused_role}
    {extensions.over_ratio}
    {extensions.neighbors}
    {extensions.indicator_column}
    {extensions.seeded_closing}

    See Also
    --------
    step_smote, step_rose

    Notes
    -----
    {extensions.smote_tuning}

    Examples
    --------
    >>> rec = recipe("type ~ city + sqft", load_data("Sacramento")) >> step_smotenc(_.type)
    >>> juice(prep(rec)) >> count(_.type)
               type    n
    0         Condo  866
    1  Multi_Family  866
    2   Residential  866

    """


def _draw_smoothed_bootstrap(
    x: np.ndarray, parents: np.ndarray, rows: np.ndarray, is_numeric: np.ndarray, smoothness: float
) -> np.ndarray:
    """Return the `parents` rows of `x` plus normal noise, with Silverman's bandwidth for the class `rows`."""
    dimension = int(is_numeric.sum())
    bandwidth = smoothness * (4 / ((dimension + 2) * len(rows))) ** (1 / (dimension + 4))
    noise = rnorm(len(parents) * dimension).reshape(dimension, len(parents)).T
    points = x[parents]
    if len(rows) > 1:
        points[:, is_numeric] += noise * bandwidth * x[rows][:, is_numeric].std(axis=0, ddof=1)
    return points


class Rose(SyntheticSampler):
    minority_prop: float = 0.5
    minority_smoothness: float = 1
    majority_smoothness: float = 1
    action = "ROSE based on"
    accepts_nominal_predictors = True
    checks = {
        **Upsample.checks,
        "over_ratio": lambda name, value: check_ratio(name, check_number(name, value)),
        "minority_prop": check_fraction,
        **dict.fromkeys(("minority_smoothness", "majority_smoothness"), check_non_negative_number),
    }

    def compute_target_size(self, class_sizes: np.ndarray, ratio: float) -> int:
        """Return the total row count, which both classes share."""
        return int(2 * class_sizes.max() * ratio)

    def balance_classes(
        self, table: Table, name: str, class_rows: dict[str, np.ndarray], learned: BalancingState
    ) -> Table:
        if len(class_rows) != 2:
            raise DataError(f"Column {name!r} must have two classes, but it has {len(class_rows)}.")
        x, is_numeric = read_predictors(table, learned.predictors)
        majority, minority = sorted(class_rows.values(), key=len, reverse=True)
        uniforms, fraction = runif(learned.get_target_size(name, 0)), self.minority_prop
        is_minority = uniforms < fraction if fraction > 0.5 else uniforms >= 1 - fraction  # as R's `rbinom`
        majority_parents = majority[sample_int(len(majority), int((~is_minority).sum()), replace=True)]
        minority_parents = minority[sample_int(len(minority), int(is_minority.sum()), replace=True)]
        blocks = [
            x,
            _draw_smoothed_bootstrap(x, majority_parents, majority, is_numeric, self.majority_smoothness),
            _draw_smoothed_bootstrap(x, minority_parents, minority, is_numeric, self.minority_smoothness),
        ]
        values = dict(zip(learned.predictors, np.vstack(blocks).T, strict=True))
        extended = self.build_table(table, name, values, np.append(majority_parents, minority_parents))
        return extended.take(np.arange(len(table), len(extended)))


@step(Rose)
def step_rose(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    over_ratio: MaybeTune[float] = 1,
    minority_prop: MaybeTune[float] = 0.5,
    minority_smoothness: MaybeTune[float] = 1,
    majority_smoothness: MaybeTune[float] = 1,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> Recipe:
    """Replace the training rows of two classes by a balanced, smoothed bootstrap sample.

    Each new row is a random row of its class, with normal noise added to the numeric predictors. Nominal and
    logical predictors and case weights are copied, and other columns are missing. No original row is kept,
    and no predictor may be missing.

    Parameters
    ----------
    {extensions.class_column}
    {recipes.unused_role}
    over_ratio : float, default 1
        The number of new rows, as a multiple of twice the size of the larger class.
    minority_prop : float, default 0.5
        The probability that a new row is in the smaller class.
    minority_smoothness, majority_smoothness : float, default 1
        The factors by which the noise of the smaller and of the larger class is multiplied.
    {extensions.indicator_column}
    {extensions.seeded_closing}

    See Also
    --------
    step_smote, step_upsample

    Notes
    -----
    The tunable argument, with its default range, is `over_ratio` (0.8 to 1.2).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("Class ~ .", load_data("two_class_dat")) >> step_rose(_.Class, seed=1)
    >>> juice(prep(rec)) >> count(_.Class)
        Class    n
    0  Class1  450
    1  Class2  424

    """
