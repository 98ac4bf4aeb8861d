"""Steps that encode factors as indicator or contrast columns."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool, check_choice
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_numbered_labels, make_syntactic_name, normalize_text
from tidymod.data.sparse_column import check_sparse, store_columns
from tidymod.data.table import Table, check_size
from tidymod.dsl.aliases import Selection
from tidymod.formulas.contrasts import (
    apply_contrasts,
    check_expandable,
    encode_known_levels,
    make_indicator_columns,
    uses_lazy_indicators,
)
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term
from tidymod.solvers.bases import compute_polynomial_contrasts

MAX_CONTRAST_LEVELS = 10_000  # bounds the size of the square contrast matrix


def dummy_names(var: str, lvl: Sequence[str], ordinal: bool = False, sep: str = "_") -> list[str]:
    """Return the names that `step_dummy` gives its columns.

    Each name is `var`, `sep` and a level that is made syntactic as by R's `make.names`. To change the names,
    pass `step_dummy` a `naming` function that wraps this one.

    Parameters
    ----------
    var : str
        The name of the original column.
    lvl : list of str
        The levels to name.
    ordinal : bool, default False
        Whether to number the columns from 1, as for the contrasts of an ordered factor, instead of using
        the levels.
    sep : str, default "_"
        The text between `var` and each level.

    Returns
    -------
    list of str
        One name for each level.

    See Also
    --------
    step_dummy, dummy_extract_names

    Examples
    --------
    >>> dummy_names("type", ["Condo", "Multi family"])
    ['type_Condo', 'type_Multi.family']
    """
    suffixes = (
        make_numbered_labels("", len(lvl))
        if ordinal
        else [make_syntactic_name(normalize_text(level)) for level in lvl]
    )
    return [f"{var}{sep}{suffix}" for suffix in suffixes]


def _make_helmert_contrasts(level_count: int) -> np.ndarray:
    return np.diag(np.arange(1.0, level_count), -1)[:, :-1] - np.triu(np.ones((level_count, level_count - 1)))


_CONTRASTS: dict[str, Callable[[int], np.ndarray]] = {
    "contr.poly": compute_polynomial_contrasts,
    "contr.sum": lambda level_count: np.vstack([np.eye(level_count - 1), -np.ones(level_count - 1)]),
    "contr.helmert": _make_helmert_contrasts,
    "contr.SAS": lambda level_count: np.eye(level_count)[:, :-1],
}


def _check_contrasts(name: str, value: Any) -> dict[str, str]:
    choices = ("contr.treatment", "contr.one_hot", *_CONTRASTS)
    contrasts = {"unordered": "contr.treatment", "ordered": "contr.poly"}
    overrides = (
        value if isinstance(value, Mapping) else dict.fromkeys(() if value is None else contrasts, value)
    )
    for factor_type, contrast in overrides.items():
        normalized = contrast.replace("contr_", "contr.") if isinstance(contrast, str) else contrast
        contrasts[check_choice(name, factor_type, list(contrasts))] = check_choice(name, normalized, choices)
    return contrasts


class DummyCoding(NamedTuple):
    levels: tuple[str, ...]
    ordered: bool
    labels: tuple[str, ...]  # name suffixes of the new columns
    contrasts: np.ndarray | None  # None for indicators of the last len(labels) levels


class Dummy(ExpandingStep):
    one_hot: bool = False
    contrasts: Any = None
    naming: Callable[..., Sequence[str]] | None = None
    sparse: str = "auto"
    action = "Dummy variables from"
    accepts = ("nominal",)
    learns_categories = True
    checks = {"one_hot": check_bool, "contrasts": _check_contrasts, "sparse": check_sparse}
    tidy_placeholders = {"columns": None}

    def learn_column(self, name: str, column: Column, table: Table) -> DummyCoding:
        check_expandable(name, column)
        levels = column.levels
        ordered = column.kind == "ordered"
        contrast = self.contrasts["ordered" if ordered else "unordered"]
        if self.one_hot or contrast == "contr.one_hot":
            return DummyCoding(levels, ordered, levels, None)
        if len(levels) < 2:
            raise DataError(f"Column {name!r} has fewer than two levels. Remove it first, with step_zv().")
        if contrast != "contr.treatment":
            check_size(len(levels), len(levels), f"The contrasts of {name!r}", MAX_CONTRAST_LEVELS)
        # For all contrasts, R names the columns after the levels that follow the first.
        matrix = None if contrast == "contr.treatment" else _CONTRASTS[contrast](len(levels))
        return DummyCoding(levels, ordered, levels[1:], matrix)

    def output_names(self, name: str, learned: DummyCoding) -> Sequence[str]:
        if self.naming is not None:
            return self.naming(name, list(learned.labels), learned.ordered)
        # Levels such as "a b" and "a-b" have the same syntactic name, so duplicates get a numeric suffix.
        duplicate_counts: dict[str, int] = {}
        names = dummy_names(name, learned.labels, learned.ordered)
        for index, output in enumerate(names):
            duplicate_counts[output] = duplicate_counts.get(output, -1) + 1
            names[index] += f".{duplicate_counts[output]}" if duplicate_counts[output] else ""
        return names

    def count_dense_outputs(self, row_count: int, learned: DummyCoding, width: int) -> int:
        return (
            0 if learned.contrasts is None and uses_lazy_indicators(row_count, width, self.sparse) else width
        )

    def apply_column(self, name: str, column: Column, learned: DummyCoding) -> Any:
        codes = encode_known_levels(name, column, learned.levels, self.describe_location())
        level_count = len(learned.levels)
        if learned.contrasts is None:
            return make_indicator_columns(codes, level_count - len(learned.labels), level_count, self.sparse)
        return store_columns(map(Column, apply_contrasts(codes, learned.contrasts)), self.sparse)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        first_index = 0 if self.one_hot else 1
        return tidy_by_term("columns", {name: learned[name][0].levels[first_index:] for name in columns})


@step(Dummy)
def step_dummy(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    one_hot: bool = False,
    contrasts: str | Mapping[str, str] | None = None,
    naming: Callable[..., Sequence[str]] | None = None,
    sparse: str = "auto",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace factors by numeric indicator or contrast columns.

    An unordered factor gives a 0/1 column for each level after the first, named like `species_Gentoo`, so the
    first level is the baseline. An ordered factor gives polynomial contrasts, which are numbered. A missing
    or new level gives NaN in each column; put `step_novel` and `step_unknown` first to encode them.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.role}
    one_hot : bool, default False
        Whether to make an indicator for every level, including the first. It overrides `contrasts`.
    contrasts : str or dict, default None
        One of "contr.treatment", "contr.poly", "contr.sum", "contr.helmert", "contr.SAS" and "contr.one_hot",
        or a dict of them with the keys "unordered" and "ordered". None uses the first for unordered factors
        and the second for ordered ones.
    naming : callable, default None
        A function of the column's name, the levels and whether they are ordered, which returns the new names.
        None uses `dummy_names`.
    {sparse.sparse}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_other, step_novel, step_unknown, step_relevel, step_dummy_hash

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `columns` (the encoded levels) and `id`.

    Examples
    --------
    >>> rec = recipe("body_mass_g ~ species", load_data("penguins")) >> step_dummy(all_nominal_predictors())
    >>> juice(prep(rec)).tail(3)
         body_mass_g  species_Chinstrap  species_Gentoo
    341       3775.0                1.0             0.0
    342       4100.0                1.0             0.0
    343       3775.0                1.0             0.0
    """
