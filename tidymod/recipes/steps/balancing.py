"""Steps that balance classes by dropping, duplicating or synthesizing training rows."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count, format_list
from tidymod.core.validation import ArgumentCheck, allow_none, check_bool, check_number, check_string
from tidymod.data.column import Column, describe_column_type
from tidymod.data.factor_levels import find_level
from tidymod.data.table import MAX_CELLS, Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.recipes.argument_checks import check_positive_integer, check_seed, make_seed_default
from tidymod.recipes.expression_binding import is_absent_from_new_data
from tidymod.recipes.extraction import get_finite_matrix
from tidymod.recipes.nearest_rows import check_distance, find_other_rows
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState
from tidymod.rng.sampling import compute_popped_indices
from tidymod.rng.stream import runif, sample_int, using_seed

_MAX_BALANCED_ROWS = 100_000_000

type ClassRatio = MaybeTune[float | Mapping[Any, float]]


def check_ratio(name: str, value: Any) -> Any:
    """Validate one ratio for all classes, or a dict with a ratio for each class."""
    if isinstance(value, Mapping):
        return {level: check_ratio(name, check_number(name, ratio)) for level, ratio in value.items()}
    return check_number(name, value, 0, _MAX_BALANCED_ROWS, inclusive=False)


class BalancingState(NamedTuple):
    target_size: int | dict[str, int]  # target row count of every class, or of some classes by level
    is_class_optional: bool  # True if the class column is the outcome, which new data may omit
    predictors: tuple[str, ...] = ()

    def get_target_size(self, level: str, current_size: int) -> int:
        if isinstance(self.target_size, dict):
            return self.target_size.get(level, current_size)
        return self.target_size


def _read_classes(table: Table, name: str) -> Column:
    """Return the column as a factor. The table keeps the column in its own type."""
    column = table[name]
    if column.is_numeric and not column.is_binary():
        raise DataError(
            f"Column {name!r} holds numbers other than 0 and 1, but the step needs nominal, bool or 0/1 "
            "classes. Convert it with factor()."
        )
    return column.as_factor()


class BalancingStep(Step):
    """Base class of balancing steps. Sampling uses the step's `seed`, so results are reproducible."""

    seed: int | None = None
    accepts = ("nominal", "logical", "numeric")
    changes_rows = True
    adds_rows: ClassVar[bool] = False
    random_defaults = make_seed_default(10**5)
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {"seed": check_seed}

    def get_ratio(self) -> Any:
        return 1

    def compute_target_size(self, class_sizes: np.ndarray, ratio: float) -> int:
        return int((class_sizes.max() if self.adds_rows else class_sizes.min()) * ratio)

    def learn_target_sizes(self, classes: Column, weights: np.ndarray | None) -> int | dict[str, int]:
        class_sizes, ratio = classes.count_levels(weights), self.get_ratio()
        class_sizes = class_sizes[class_sizes > 0]
        if not len(class_sizes):
            return 0
        if not isinstance(ratio, Mapping):
            return self.compute_target_size(class_sizes, ratio)
        if unknown_levels := [level for level in ratio if find_level(level, classes.levels) < 0]:
            raise ArgumentError(
                f"The ratios name {format_list(unknown_levels)}, but the classes are "
                f"{format_list(classes.levels)}."
            )
        return {
            classes.levels[find_level(level, classes.levels)]: self.compute_target_size(class_sizes, value)
            for level, value in ratio.items()
        }

    def get_sampling_weights(self, table: Table) -> np.ndarray | None:
        return table.get_case_weights(supervised=False)

    def balance_classes(
        self, table: Table, name: str, class_rows: dict[str, np.ndarray], learned: BalancingState
    ) -> Table:
        """Return the balanced table. `class_rows` maps each non-empty class to its row indices."""
        weights = self.get_sampling_weights(table)
        samples = [
            self.sample_class(rows, weights, learned.get_target_size(level, len(rows)))
            for level, rows in class_rows.items()
        ]
        return self.take_samples(table, samples, list(map(len, class_rows.values())))

    def take_samples(self, table: Table, samples: list[np.ndarray], class_sizes: list[int]) -> Table:
        return table.take(np.concatenate(samples))

    def sample_class(self, rows: np.ndarray, weights: np.ndarray | None, target_size: int) -> np.ndarray:
        """Return the row indices that replace `rows`, which are those of one class."""
        raise NotImplementedError

    def learn(self, table: Table, columns: Sequence[str]) -> BalancingState:
        if len(columns) > 1:
            raise ArgumentError(f"Select the one column that holds the classes, not {format_list(columns)}.")
        target = self.learn_target_sizes(_read_classes(table, columns[0]), self.get_sampling_weights(table))
        return BalancingState(target, is_absent_from_new_data(table[columns[0]]))

    def apply(self, table: Table, columns: Sequence[str], learned: BalancingState) -> Table:
        name = columns[0]
        if not len(table) or (learned.is_class_optional and name not in table):
            return table
        column = _read_classes(table, name)
        if missing_count := int(column.missing.sum()):
            raise DataError(
                f"Column {name!r} is missing in {format_count(missing_count, 'row')}. Drop them with "
                "step_naomit()."
            )
        rows = np.split(np.argsort(column.values, kind="stable"), column.count_levels().cumsum()[:-1])
        class_rows = {
            level: row_indices
            for level, row_indices in zip(column.levels, rows, strict=True)
            if len(row_indices)
        }
        if self.adds_rows:
            largest_size = max(learned.get_target_size(level, 0) for level in class_rows)
            _check_upsampled_size(table, len(class_rows), largest_size)
        with using_seed(self.seed or 0):
            return self.balance_classes(table, name, class_rows, learned)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        if not state.columns:
            return required_columns
        class_columns = () if state.learned.is_class_optional else state.columns
        return {*required_columns, *class_columns, *state.learned.predictors}


def _check_upsampled_size(table: Table, class_count: int, target_size: int) -> None:
    if class_count * target_size > min(_MAX_BALANCED_ROWS, MAX_CELLS // len(table.columns)):
        raise DataError(
            f"{class_count:,} classes of {target_size:,} rows each are too many; the limits are "
            f"{_MAX_BALANCED_ROWS:,} rows and {MAX_CELLS:,} values. Lower `over_ratio`."
        )


def _sample_equal_weights(count: int, size: int) -> np.ndarray:
    """Return R's weighted sample without replacement for equal weights, without cumulative sums."""
    indices = np.ceil(runif(size) * np.arange(count, count - size, -1)).astype(np.intp) - 1
    return (compute_popped_indices(indices, count) + 1) % count  # R sorts the first of tied weights last


class Downsample(BalancingStep):
    under_ratio: Any = 1
    replacement: bool = False
    action = "Down-sampling based on"
    checks = {**BalancingStep.checks, "under_ratio": check_ratio, "replacement": check_bool}

    def get_ratio(self) -> Any:
        return self.under_ratio

    def sample_class(self, rows: np.ndarray, weights: np.ndarray | None, target_size: int) -> np.ndarray:
        if len(rows) == target_size:
            return rows
        size = min(target_size, len(rows) if weights is None else int(np.count_nonzero(weights[rows])))
        if self.replacement and size:
            probabilities = np.ones(len(rows)) if weights is None else weights[rows]
            return rows[sample_int(len(rows), min(target_size, len(rows)), True, probabilities)]
        if weights is None or not size:
            return rows[_sample_equal_weights(len(rows), size)]
        return rows[sample_int(len(rows), size, prob=weights[rows])]


@step(Downsample)
def step_downsample(
    recipe: Recipe,
    *columns: Selection,
    under_ratio: ClassRatio = 1,
    replacement: bool = False,
    role: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> Recipe:
    """Randomly drop training rows of the larger classes.

    Each class is reduced to at most `under_ratio` times the size of the smallest class, by random
    sampling. A fractional size is rounded down. Frequency weights count toward the class sizes and set the
    sampling probabilities. The result is ordered by class.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.class_column}
    under_ratio : float or dict, default 1
        The largest allowed ratio of a class's size to that of the smallest class. A dict gives a ratio for
        each class, and leaves the classes that it omits unchanged.
    replacement : bool, default False
        Whether to sample with replacement.
    {recipes.unused_role}
    {recipes.skip}
    {recipes.seed}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_upsample, step_smote

    Notes
    -----
    The tunable argument, with its default range, is `under_ratio` (0.8 to 1.2).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("species ~ island", load_data("penguins")) >> step_downsample(_.species)
    >>> juice(prep(rec)) >> count(_.species)
         species   n
    0     Adelie  68
    1  Chinstrap  68
    2     Gentoo  68
    """


class Upsample(BalancingStep):
    over_ratio: Any = 1
    indicator_column: str | None = None
    action = "Up-sampling based on"
    adds_rows = True
    checks = {**BalancingStep.checks, "over_ratio": check_ratio, "indicator_column": allow_none(check_string)}

    def get_ratio(self) -> Any:
        return self.over_ratio

    def add_indicator(self, table: Table, is_added: np.ndarray) -> Table:
        if self.indicator_column is None:
            return table
        return table.add({self.indicator_column: Column(is_added, "logical", roles=())})

    def take_samples(self, table: Table, samples: list[np.ndarray], class_sizes: list[int]) -> Table:
        is_added = [np.arange(len(rows)) >= size for rows, size in zip(samples, class_sizes, strict=True)]
        return self.add_indicator(super().take_samples(table, samples, class_sizes), np.concatenate(is_added))

    def sample_class(self, rows: np.ndarray, weights: np.ndarray | None, target_size: int) -> np.ndarray:
        probabilities = np.ones(len(rows)) if weights is None else weights[rows]
        if len(rows) >= target_size or not probabilities.any():
            return rows
        return np.append(rows, rows[sample_int(len(rows), target_size - len(rows), True, probabilities)])


@step(Upsample)
def step_upsample(
    recipe: Recipe,
    *columns: Selection,
    over_ratio: ClassRatio = 1,
    role: str | None = None,
    indicator_column: str | None = None,
    skip: bool = True,
    seed: int | None = None,
    id: str | None = None,
) -> Recipe:
    """Add copies of training rows to the smaller classes.

    Each class grows to at least `over_ratio` times the size of the largest class. Every original row is kept,
    and the copies are sampled with replacement. A fractional size is rounded down. Frequency weights count
    toward the class sizes and set the sampling probabilities. The result is ordered by class.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.class_column}
    over_ratio : float or dict, default 1
        The smallest allowed ratio of a class's size to that of the largest class. A dict gives a ratio for
        each class, and leaves the classes that it omits unchanged.
    {recipes.unused_role}
    {extensions.indicator_column}
    {recipes.skip}
    {recipes.seed}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_downsample, step_smote

    Notes
    -----
    The tunable argument, with its default range, is `over_ratio` (0.8 to 1.2).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("species ~ island", load_data("penguins")) >> step_upsample(_.species)
    >>> juice(prep(rec)) >> count(_.species)
         species    n
    0     Adelie  152
    1  Chinstrap  152
    2     Gentoo  152
    """


def _append_missing_values(column: Column, count: int) -> Column:
    """Return `column` with `count` missing values appended."""
    if column.is_opaque:
        return column.type.concat_columns(column, column.type.make_missing(column, count))
    rows = np.append(np.arange(len(column.values)), np.full(count, -1))
    if column.is_nominal:
        result = column.holding(np.append(column.values, np.full(count, -1, dtype=np.int32)))
    else:
        values = column.numbers if column.is_numeric_or_logical else column.values
        result = column.holding(pd.api.extensions.take(values, rows, allow_fill=True))
    if column.kind == "integer" and (column.exact is not None or column.values.dtype.kind in "iu"):
        # float64 rounds large integers. NaN in `values` marks the missing entries of `exact`.
        result.exact = (column.values if column.exact is None else column.exact).take(rows)
    elif column.exact is not None:
        result.exact = pd.api.extensions.take(column.exact, rows, allow_fill=True)
    return result


class SyntheticSampler(Upsample):
    """Base class of steps that compute new rows from the predictors. Case weights do not affect them."""

    accepts_nominal_predictors: ClassVar[bool] = False

    def get_sampling_weights(self, table: Table) -> None:
        return None

    def learn(self, table: Table, columns: Sequence[str]) -> BalancingState:
        predictors = tuple(name for name in table.get_names_with_role("predictor") if name not in columns)
        if not predictors:
            raise DataError("There are no predictors from which to synthesize rows.")
        expected = "numeric, nominal or logical" if self.accepts_nominal_predictors else "numeric"
        for name in predictors:
            column = table[name]
            if not (column.is_numeric or (self.accepts_nominal_predictors and column.is_nominal_or_logical)):
                raise DataError(
                    f"Column {name!r} holds {describe_column_type(column)}, but every predictor must "
                    f"be {expected}. Convert it first, as with step_dummy()."
                )
        return super().learn(table, columns)._replace(predictors=predictors)

    def build_table(
        self, table: Table, name: str, values: Mapping[str, np.ndarray], parents: np.ndarray
    ) -> Table:
        """Return `table` with a new row for each of `parents`. `values` holds the predictors of all rows."""
        source_rows = np.append(np.arange(len(table)), parents)
        result = dict(table.columns)
        for column_name, column in table.columns.items():
            if column_name in values and column.is_numeric:
                result[column_name] = column.holding(values[column_name], "double")
            elif column_name in values:
                result[column_name] = column.holding(values[column_name].astype(column.values.dtype))
            elif column_name == name or "case_weights" in column.roles:
                result[column_name] = column.take(source_rows, {})
            elif column.values is not None:
                result[column_name] = _append_missing_values(column, len(parents))
        extended = Table(result, np.append(table.row_indices, np.full(len(parents), -1)))
        return self.add_indicator(extended, np.arange(len(extended)) >= len(table))

    def may_read(self, name: str, column: Column) -> bool:
        return "predictor" in column.roles or super().may_read(name, column)


class Smote(SyntheticSampler):
    neighbors: int = 5
    distance: str = "euclidean"
    action = "SMOTE based on"
    checks = {**Upsample.checks, "neighbors": check_positive_integer, "distance": check_distance}

    def compute_target_size(self, class_sizes: np.ndarray, ratio: float) -> int:
        return round(class_sizes.max() * ratio)

    def draw_parents(self, x: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
        """Return `count` sorted indices into `rows`, which are the rows of one class in `x`."""
        return np.sort(np.resize(sample_int(len(rows)), count))

    def find_neighbors(
        self, x: np.ndarray, rows: np.ndarray, parents: np.ndarray, is_numeric: np.ndarray
    ) -> np.ndarray:
        """Return the row indices in `x` of the neighbours of `parents`, which are indices into `rows`."""
        return rows[find_other_rows(x[rows], parents, self.neighbors, self.distance)]

    def draw_fractions(self, rows: np.ndarray, partners: np.ndarray) -> np.ndarray:
        """Return how far each new row lies from its parent toward its entry in `partners`."""
        return runif(len(partners))

    def synthesize_rows(
        self, x: np.ndarray, rows: np.ndarray, count: int, is_numeric: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `count` new points for the class of `rows`, and the row index of each one's parent."""
        parents = self.draw_parents(x, rows, count)
        unique_parents, parent_indices = np.unique(parents, return_inverse=True)
        neighbors = self.find_neighbors(x, rows, unique_parents, is_numeric)
        partners = neighbors[parent_indices, sample_int(self.neighbors, count, replace=True)]
        points = x[rows[parents]]
        points += (x[partners] - points) * self.draw_fractions(rows, partners)[:, None]
        for index in np.flatnonzero(~is_numeric):
            points[:, index] = _compute_row_modes(x[neighbors, index])[parent_indices]
        return points, rows[parents]

    def balance_classes(
        self, table: Table, name: str, class_rows: dict[str, np.ndarray], learned: BalancingState
    ) -> Table:
        x, is_numeric = read_predictors(table, learned.predictors)
        blocks = [x.T]
        parents = [np.empty(0, dtype=np.intp)]
        for level, rows in class_rows.items():
            count = learned.get_target_size(level, 0) - len(rows)
            if count <= 0:
                continue
            if len(rows) <= self.neighbors:
                raise DataError(
                    f"Class {level!r} has {format_count(len(rows), 'row')}, too few for {self.neighbors} "
                    "neighbours. Lower `neighbors`, or use step_upsample()."
                )
            points, parent_rows = self.synthesize_rows(x, rows, count, is_numeric)
            blocks.append(points.T)
            parents.append(parent_rows)
        values = dict(zip(learned.predictors, np.hstack(blocks), strict=True))
        return self.build_table(table, name, values, np.concatenate(parents))


def read_predictors(table: Table, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the complete columns `names` as a matrix, with codes for levels, and which are numeric."""
    codes = {
        name: Column(np.where(table[name].missing, np.nan, table[name].values))
        for name in names
        if table[name].is_nominal
    }
    return get_finite_matrix(table.set(codes), names), np.array([table[name].is_numeric for name in names])


def _compute_row_modes(values: np.ndarray) -> np.ndarray:
    """Return the most frequent value in each row of `values`. The first of tied values is chosen."""
    counts = np.column_stack([(values == column[:, None]).sum(axis=1) for column in values.T])
    return values[np.arange(len(values)), counts.argmax(axis=1)]


@step(Smote)
def step_smote(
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
    """Add synthetic training rows to the smaller classes.

    Each new row lies at a random point between a row and one of its nearest neighbours in the same class. The
    predictors must be numeric and complete, and should be on one scale. A new row takes its first parent's
    case weight, and is missing in any other column that is not a predictor.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.class_column}
    {recipes.unused_role}
    {extensions.over_ratio}
    {extensions.neighbors}
    {extensions.distance}
    {extensions.indicator_column}
    {recipes.skip}
    {recipes.seed}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_upsample, step_downsample

    Notes
    -----
    The tunable arguments, with their default ranges, are `over_ratio` (0.8 to 1.2) and `neighbors` (1 to 10).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("Class ~ .", load_data("two_class_dat")) >> step_smote(_.Class)
    >>> juice(prep(rec)) >> count(_.Class)
        Class    n
    0  Class1  437
    1  Class2  437
    """
