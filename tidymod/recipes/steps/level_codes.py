"""Steps that encode a factor by its levels' frequencies or by the binary digits of their positions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.dsl.aliases import Selection
from tidymod.recipes.column_steps import ColumnStep, ExpandingStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term
from tidymod.recipes.steps.encodings import LevelEffects


class FrequencyEncoding(ColumnStep):
    action = "Frequency encoding on"
    accepts = ("nominal",)
    learns_categories = True
    tidy_placeholders = {"level": None, "frequency": np.nan}

    def learn_column(self, name: str, column: Column, table: Table) -> LevelEffects:
        return LevelEffects(column.levels, np.append(column.count_levels() / max(len(table), 1), 0))

    def apply_column(self, name: str, column: Column, learned: LevelEffects) -> Column:
        return column.holding(learned.values.take(column.recode(learned.levels)), "double")

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {
            **tidy_by_term("level", {name: learned[name].levels for name in columns}),
            "frequency": np.concatenate([learned[name].values[:-1] for name in columns]),
        }


@step(FrequencyEncoding)
def step_encoding_frequency(
    recipe: Recipe, *columns: Selection, role: str | None = None, skip: bool = False, id: str | None = None
) -> Recipe:
    """Replace each level by the fraction of training rows that have it.

    A factor with many levels becomes one numeric column, without use of the outcome. New levels and missing
    values get 0. Case weights are not used.

    Parameters
    ----------
    {extensions.nominal_columns}
    {recipes.unused_role}
    {extensions.closing}

    See Also
    --------
    step_encoding_binary, step_lencode

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `level`, `frequency` and `id`.

    Examples
    --------
    >>> rec = recipe("~ island", load_data("penguins")) >> step_encoding_frequency(_.island, id="frequency")
    >>> tidy(prep(rec), 1)
        terms      level  frequency         id
    0  island     Biscoe   0.488372  frequency
    1  island      Dream   0.360465  frequency
    2  island  Torgersen   0.151163  frequency

    """


def _count_digits(levels: Sequence[str]) -> int:
    return max(len(levels) - 1, 0).bit_length() + 1


class BinaryEncoding(ExpandingStep):
    action = "Binary encoding on"
    accepts = ("nominal",)
    learns_categories = True
    tidy_placeholders = {"value": np.nan}

    @property
    def new_roles(self) -> tuple[str, ...]:
        return (self.role or "predictor",)

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[str, ...]:
        return column.levels

    def output_names(self, name: str, learned: tuple[str, ...]) -> Sequence[str]:
        return [f"{name}_{1 << digit}" for digit in range(_count_digits(learned))]

    def apply_column(self, name: str, column: Column, learned: tuple[str, ...]) -> Iterator[Column]:
        positions = column.recode(learned).astype(np.int64) + 1
        return (Column(positions >> digit & 1, "integer") for digit in range(_count_digits(learned)))

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": [len(learned[name][0]) for name in columns]}


@step(BinaryEncoding)
def step_encoding_binary(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace each factor by the binary digits of its level's position.

    The first level is 1, and new levels and missing values are 0. A factor with `k` levels gives
    `ceil(log2(k)) + 1` columns, each named after its digit's value, as in `city_1`, `city_2` and `city_4`.

    Parameters
    ----------
    {extensions.nominal_columns}
    role : str or None, default None
        The role of the new columns. None makes them predictors.
    {recipes.keep_original_cols}
    {extensions.closing}

    See Also
    --------
    step_dummy, step_dummy_hash, step_encoding_frequency

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `value` (the number of levels) and `id`.

    Examples
    --------
    >>> rec = recipe("~ island", load_data("penguins")) >> step_encoding_binary(_.island)
    >>> juice(prep(rec)).drop_duplicates()
        island_1  island_2  island_4
    0          1         1         0
    20         1         0         0
    30         0         1         0

    """
