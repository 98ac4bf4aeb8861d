"""Steps that change the levels of factors."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, suggest_closest_match
from tidymod.core.validation import check_number, check_string, make_argument_error
from tidymod.data.column import Column
from tidymod.data.factor_levels import find_level, format_level
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.formulas.contrasts import encode_known_levels
from tidymod.grids import catalog
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term


def check_level(name: str, value: Any) -> str:
    """Return the level `value` as a string. Numbers and bools are accepted."""
    if not isinstance(value, str | int | float | np.number | np.bool_):
        raise make_argument_error(name, "a level", value)
    return format_level(value)


def make_factor_column(
    column: Column, codes: np.ndarray, levels: tuple[str, ...], ordered: bool = False
) -> Column:
    """Return a factor with the roles and the origin of `column`."""
    kind = "ordered" if ordered else "factor"
    return Column(codes.astype(np.int32, copy=False), kind, column.roles, levels, origin=column.origin)


def check_threshold(name: str, value: Any) -> float:
    threshold = check_number(name, value, low=0)
    if threshold > 1 and threshold % 1:
        raise make_argument_error(name, "a fraction below 1 or an integer count", value)
    return threshold


def select_frequent_levels(
    levels: Sequence[str], counts: np.ndarray, threshold: float, other: str
) -> tuple[tuple[str, ...], bool]:
    """Return the levels that reach `threshold` (at least one), and whether any others remain to pool."""
    is_frequent = (counts if threshold >= 1 else counts / counts.sum()) >= threshold
    if len(is_frequent) and not is_frequent.any():
        is_frequent[np.argmax(counts)] = True
    retained_levels = tuple(compress(levels, is_frequent))
    if find_level(other, retained_levels) >= 0 and not is_frequent.all():
        raise DataError(f"There is already a level {other!r}. Give `other` another name.")
    return retained_levels, not is_frequent.all()


class Other(ColumnStep):
    threshold: float = 0.05
    other: str = "other"
    action = "Collapsing factor levels for"
    accepts = ("nominal",)
    learns_categories = True
    checks = {"threshold": check_threshold, "other": check_string}
    tuning_parameters = {"threshold": catalog.threshold((0, 0.1)).replace(simpler="higher")}
    tidy_placeholders = {"retained": None}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[tuple[str, ...], bool]:
        counts = column.count_levels(table.get_case_weights(supervised=False))
        return select_frequent_levels(column.levels, counts, self.threshold, self.other)

    def apply_column(self, name: str, column: Column, learned: tuple[tuple[str, ...], bool]) -> Column:
        retained_levels, has_other_level = learned
        if not has_other_level:
            return column
        codes = column.recode(retained_levels, novel=len(retained_levels))
        return make_factor_column(column, codes, (*retained_levels, self.other))

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return tidy_by_term("retained", {name: learned[name][0] for name in columns})


@step(Other)
def step_other(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    threshold: MaybeTune[float] = 0.05,
    other: str = "other",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Pool the rare levels of factors into one level.

    Levels that are rarer than `threshold` in the training rows are replaced by `other`, which limits the
    number of columns that `step_dummy` makes. The most frequent level is always kept. If any level was
    pooled, new levels are pooled too. Missing values stay missing, and frequency weights count toward the
    frequencies.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    threshold : float, default 0.05
        The frequency that a level must reach. It is a fraction of the non-missing rows if below 1, and
        otherwise a count.
    other : str, default "other"
        The name of the pooled level, which must differ from every retained level.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_novel, step_dummy

    Notes
    -----
    The tunable argument, with its default range, is `threshold` (0 to 0.1).

    `tidy` returns the columns `terms` (the selected columns), `retained` (one row for each level that is
    kept) and `id`.

    Examples
    --------
    >>> rec = recipe("price ~ city", load_data("Sacramento")) >> step_other(_.city, threshold=0.1)
    >>> juice(prep(rec)) >> count(_.city)
             city    n
    0   ELK_GROVE  114
    1  SACRAMENTO  438
    2       other  380
    """


class _AddLevelStep(ColumnStep):
    """Base class of steps that append `new_level` to the training levels."""

    new_level: str = ""
    accepts = ("nominal",)
    checks = {"new_level": check_string}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[str, ...]:
        if find_level(self.new_level, column.levels) >= 0:
            raise DataError(
                f"Column {name!r} already has a level {self.new_level!r}. Give `new_level` another name."
            )
        if column.kind == "string":  # R uses the order of first appearance
            return tuple(column.levels[code] for code in pd.unique(column.values) if code >= 0)
        return column.levels

    def compute_codes(self, name: str, column: Column, levels: tuple[str, ...]) -> np.ndarray:
        raise NotImplementedError

    def apply_column(self, name: str, column: Column, learned: tuple[str, ...]) -> Column:
        codes = self.compute_codes(name, column, learned)
        return column.as_factor().replace(
            values=codes, levels=(*learned, self.new_level), has_inferred_levels=False
        )

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {"terms": terms, "value": self.new_level}


class Unknown(_AddLevelStep):
    action = "Unknown factor level assignment for"

    def compute_codes(self, name: str, column: Column, levels: tuple[str, ...]) -> np.ndarray:
        codes = encode_known_levels(name, column, (*levels, self.new_level), self.describe_location())
        return np.where(column.missing, np.int32(len(levels)), codes)


@step(Unknown)
def step_unknown(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    new_level: str = "unknown",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Assign missing values to a level of their own.

    After this step, `step_dummy` gives missing values an indicator instead of NaN. Levels not seen in
    training become missing, with a warning, so put `step_novel` before this step.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    new_level : str, default "unknown"
        The name of the added level, which must not be a training level.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_novel, step_impute_mode

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the added level) and `id`.

    Examples
    --------
    >>> rec = recipe("species ~ sex", load_data("penguins")) >> step_unknown(_.sex)
    >>> juice(prep(rec)) >> count(_.sex)
           sex    n
    0   female  165
    1     male  168
    2  unknown   11
    """


class Novel(_AddLevelStep):
    action = "Novel factor level assignment for"

    def compute_codes(self, name: str, column: Column, levels: tuple[str, ...]) -> np.ndarray:
        return column.recode(levels, novel=len(levels))


@step(Novel)
def step_novel(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    new_level: str = "new",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Assign every level not seen in training to one new level.

    Without this step, `step_dummy` gives NaN for a new level. No training row has the added level, so a model
    learns nothing about it; `step_other` instead pools new levels with rare ones. Missing values stay
    missing.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    new_level : str, default "new"
        The name of the added level, which must not be a training level.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_unknown, step_other

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the added level) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe("body_mass_g ~ island", load_data("penguins")) >> step_novel(_.island)
    >>> bake(prep(rec), pd.DataFrame({"island": ["Dream", "Anvers"]}))
      island
    0  Dream
    1    new
    """


class Relevel(ColumnStep):
    ref_level: str = ""
    action = "Re-order factor level to ref_level for"
    accepts = ("unordered",)
    checks = {"ref_level": check_level}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[str, ...]:
        if (index := find_level(self.ref_level, column.levels)) < 0:
            hint = suggest_closest_match(self.ref_level, column.levels)
            raise DataError(f"Column {name!r} has no level {self.ref_level!r}. {hint}")
        return (column.levels[index], *column.levels[:index], *column.levels[index + 1 :])

    def apply_column(self, name: str, column: Column, learned: tuple[str, ...]) -> Column:
        levels = (*learned, *column.find_novel_levels(learned))
        label_by_level = dict(zip(column.levels, column.labels or (), strict=False))
        labels = [label_by_level[level] for level in levels] if label_by_level.keys() >= set(levels) else None
        return column.replace(
            values=column.recode(levels),
            kind="factor",
            levels=levels,
            labels=labels,
            has_inferred_levels=False,
        )

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {"terms": terms, "value": self.ref_level}


@step(Relevel)
def step_relevel(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    ref_level: str | float,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Make one level the first level of a factor.

    The first level is the baseline of `step_dummy`, against which a linear model estimates the effects of the
    others. The other levels keep their order.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The unordered nominal columns.
        {recipes.selectors}
    {recipes.unused_role}
    ref_level : str, number or bool
        The level to put first, which must be a training level.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_dummy

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the reference level) and `id`.

    Examples
    --------
    >>> rec = recipe("body_mass_g ~ species", load_data("penguins"))
    >>> juice(prep(rec >> step_relevel(_.species, ref_level="Gentoo") >> step_dummy(_.species))).head(3)
       body_mass_g  species_Adelie  species_Chinstrap
    0       3750.0             1.0                0.0
    1       3800.0             1.0                0.0
    2       3250.0             1.0                0.0
    """


class Unorder(ColumnStep):
    action = "Unordered variables"
    accepts = ("nominal",)
    row_wise = True

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        return column if column.kind == "factor" else column.replace(kind="factor")


@step(Unorder)
def step_unorder(
    recipe: Recipe, *columns: Selection, role: str | None = None, skip: bool = False, id: str | None = None
) -> Recipe:
    """Make ordered factors unordered.

    The values and the levels stay the same, but `step_dummy` then gives indicators instead of polynomial
    contrasts.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_ordinalscore, step_dummy

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> import pandas as pd
    >>> shirts = pd.DataFrame({"fit": pd.Categorical(["S", "L", "M"], ["S", "M", "L"], ordered=True)})
    >>> juice(prep(recipe(shirts) >> step_unorder("fit") >> step_dummy("fit")))
       fit_M  fit_L
    0    0.0    0.0
    1    0.0    1.0
    2    1.0    0.0
    """
