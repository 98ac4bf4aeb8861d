"""Steps that count or indicate pattern matches, list items, multiple choices and missing values."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.patterns import compile_base_pattern
from tidymod.core.validation import allow_none, check_bool, check_string, make_options_check
from tidymod.data.column import Column, describe_column_type
from tidymod.data.factor_levels import make_syntactic_name, match_levels, normalize_text, sort_levels
from tidymod.data.sparse_column import check_sparse, make_sparse_columns, store_columns
from tidymod.data.table import Table, check_size
from tidymod.dataframes.verb_context import check_unique_names
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.formulas.contrasts import encode_known_levels
from tidymod.grids import catalog
from tidymod.recipes.column_steps import ExpandingStep, TextStep
from tidymod.recipes.count_matrix import build_count_matrix
from tidymod.recipes.expression_binding import check_callable
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, tidy_by_term
from tidymod.recipes.steps.dummies import dummy_names
from tidymod.recipes.steps.levels import check_threshold, select_frequent_levels

NamingFunction = Callable[..., Sequence[str]]


class _RegexStep(TextStep):
    """Base class of steps that derive one column from one string column, matching once per distinct value."""

    pattern: str = "."
    options: Any = None
    result: str | None = None
    sparse: str = "auto"
    checks = {
        "sparse": check_sparse,
        "pattern": check_string,
        "options": make_options_check(ignore_case=check_bool, fixed=check_bool),
        "result": allow_none(check_string),
    }
    uses_levels = False
    tidy_placeholders = {"result": None}

    def validate(self) -> None:
        compile_base_pattern(self.pattern, **self.options)

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Any]:
        if len(columns) > 1:
            raise ArgumentError(f"Select one column, not {format_list(columns)}. Add a step for each.")
        return super().learn(table, columns)

    def compile_for_column(
        self, column: Column, learned: bool | None
    ) -> tuple[re.Pattern[str], Sequence[str]]:
        """Return the regular expression and the column's levels, in one Unicode form."""
        pattern, *texts = self.get_texts((self.pattern, *column.levels), learned)
        return compile_base_pattern(pattern, **self.options), texts

    def output_names(self, name: str, learned: bool | None) -> Sequence[str]:
        return [make_syntactic_name(self.pattern) if self.result is None else self.result]

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "result": learned[columns[0]][1]}


class Count(_RegexStep):
    normalize: bool = False
    action = "Regular expression counts using"
    checks = {**_RegexStep.checks, "normalize": check_bool}

    def apply_column(self, name: str, column: Column, learned: bool | None) -> list[Column]:
        column = column.drop_unused_levels()
        regex, texts = self.compile_for_column(column, learned)
        counts = np.fromiter(map(len, map(regex.findall, texts)), float)
        # R finds no match after the last character
        counts = np.maximum(counts - bool(regex.fullmatch("")), 0)
        if self.normalize:
            counts /= np.fromiter(map(len, texts), float)
        kind = "double" if self.normalize else "integer"
        return store_columns([Column(np.append(counts, np.nan).take(column.values), kind)], self.sparse)


@step(Count)
def step_count(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    pattern: str = ".",
    normalize: bool = False,
    options: Mapping[str, bool] | None = None,
    result: str | None = None,
    sparse: str = "auto",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Count the matches of a regular expression in one column.

    The new column holds the number of non-overlapping matches in each string. A missing string gives a
    missing count.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The one text or factor column to search.
        {recipes.selectors}
    {recipes.role}
    {recipes.pattern}
    normalize : bool, default False
        Whether to divide the count by the length of the string.
    {recipes.regex_options}
    {recipes.result}
    {sparse.sparse}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_regex, step_dummy_extract

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `result` (the name of the new column) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> notes = pd.DataFrame({"note": ["2 beds, 1 bath", "studio"]})
    >>> juice(prep(recipe(notes) >> step_count(_.note, pattern="[0-9]", result="digits")))
                 note  digits
    0  2 beds, 1 bath       2
    1          studio       0
    """


class Regex(_RegexStep):
    action = "Regular expression dummy variable using"

    def apply_column(self, name: str, column: Column, learned: bool | None) -> list[Column]:
        column = column.drop_unused_levels()
        regex, texts = self.compile_for_column(column, learned)
        is_match = np.fromiter(map(bool, map(regex.search, texts)), bool)
        return store_columns([Column(np.append(is_match, False).take(column.values), "integer")], self.sparse)


@step(Regex)
def step_regex(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    pattern: str = ".",
    options: Mapping[str, bool] | None = None,
    result: str | None = None,
    sparse: str = "auto",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add a column that indicates whether one column matches a regular expression.

    The new column is 1 where the expression matches anywhere in the string, and 0 elsewhere. A missing string
    gives 0.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The one text or factor column to search.
        {recipes.selectors}
    {recipes.role}
    {recipes.pattern}
    {recipes.regex_options}
    {recipes.result}
    {sparse.sparse}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_count

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `result` (the name of the new column) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> notes = pd.DataFrame({"note": ["2 beds, 1 bath", "studio"]})
    >>> juice(prep(recipe(notes) >> step_regex(_.note, pattern="bed|room", result="has_bedroom")))
                 note  has_bedroom
    0  2 beds, 1 bath            1
    1          studio            0
    """


class IndicateNA(ExpandingStep):
    prefix: str = "na_ind"
    sparse: str = "auto"
    action = "Creating missing data variable indicators for"
    row_wise = True
    checks = {"prefix": check_string, "sparse": check_sparse}
    uses_levels = False

    def output_names(self, name: str, learned: None) -> Sequence[str]:
        return [f"{self.prefix}_{name}"]

    def apply_column(self, name: str, column: Column, learned: None) -> list[Column]:
        return store_columns([Column(column.missing, "integer")], self.sparse)


@step(IndicateNA)
def step_indicate_na(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    prefix: str = "na_ind",
    sparse: str = "auto",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add columns that indicate missing values.

    Each new column is 1 where its input is missing and 0 elsewhere. Put the step before imputation, so that a
    model can still use the fact that a value was missing.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.role}
    prefix : str, default "na_ind"
        The start of the new names, which are like `na_ind_x`.
    {sparse.sparse}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_impute_median, step_unknown

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("species ~ body_mass_g", load_data("penguins")) >> step_indicate_na(_.body_mass_g)
    >>> juice(prep(rec)).head(4)
       body_mass_g species  na_ind_body_mass_g
    0       3750.0  Adelie                   0
    1       3800.0  Adelie                   0
    2       3250.0  Adelie                   0
    3          NaN  Adelie                   1
    """


def dummy_extract_names(var: str, lvl: Sequence[str], ordinal: bool = False, sep: str = "_") -> list[str]:
    """Return the names that `step_dummy_extract` and `step_dummy_multi_choice` give their columns.

    They are those of `dummy_names`, except that each duplicate gets a numeric suffix. Duplicates arise when
    levels differ only in characters that a syntactic name cannot hold.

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
    step_dummy_extract, dummy_names

    Examples
    --------
    >>> dummy_extract_names("tag", ["a b", "a-b"])
    ['tag_a.b', 'tag_a.b_2']
    """
    names = dummy_names(var, lvl, ordinal, sep)
    while len(set(names)) < len(names):
        occurrences: Counter[str] = Counter()
        for index, name in enumerate(names):
            occurrences[name] += 1
            names[index] += f"{sep}{occurrences[name]}" if occurrences[name] > 1 else ""
    return names


def _make_item_names(naming: NamingFunction | None, prefix: str, items: Sequence[str]) -> Sequence[str]:
    return (naming or dummy_extract_names)(prefix, [item.removeprefix(prefix) for item in items])


_ITEM_CHECKS = {
    "sparse": check_sparse,
    "threshold": check_threshold,
    "other": check_string,
    "naming": allow_none(check_callable),
}


class DummyExtract(ExpandingStep):
    sep: str | None = None
    pattern: str | None = None
    threshold: float = 0
    other: str = "other"
    naming: NamingFunction | None = None
    sparse: str = "auto"
    action = "Extract patterns from"
    accepts = ("nominal",)
    checks = {**_ITEM_CHECKS, "sep": allow_none(check_string), "pattern": allow_none(check_string)}
    uses_levels = False
    tidy_placeholders = {"columns": None}

    def validate(self) -> None:
        if (self.sep is None) == (self.pattern is None):
            raise ArgumentError("Give either `sep` or `pattern`.")
        compile_base_pattern(self.sep or self.pattern or "")

    def extract_items(self, texts: Sequence[str]) -> list[list[str]]:
        regex = compile_base_pattern(self.sep or self.pattern or ".")
        if not self.sep:
            if not regex.groups:
                return list(map(regex.findall, texts))
            return [[match[0] for match in regex.finditer(text)] for text in texts]
        # `split` also returns each captured group, and an empty item after a trailing separator.
        item_lists = (regex.split(text)[:: regex.groups + 1] for text in texts)
        return [items if items[-1] else items[:-1] for items in item_lists]

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[str, ...]:
        """Return the items whose frequency reaches `threshold`, in descending order of frequency."""
        column = column.drop_unused_levels()
        weights = table.get_case_weights(supervised=False)
        items_by_level = [set(map(normalize_text, items)) for items in self.extract_items(column.levels)]
        codes, distinct_items = pd.factorize(
            np.array(list(chain.from_iterable(items_by_level)), dtype=object)
        )
        row_counts = np.bincount(
            codes, column.count_levels(weights).repeat(list(map(len, items_by_level))), len(distinct_items)
        )
        total = 1 if self.threshold >= 1 else len(table) if weights is None else weights.sum()
        is_frequent = row_counts / total >= self.threshold
        check_size(0, int(is_frequent.sum()), f"Column {name!r}")
        frequencies = dict(zip(distinct_items[is_frequent], row_counts[is_frequent].tolist(), strict=True))
        return tuple(sorted(sort_levels(frequencies), key=frequencies.__getitem__, reverse=True))

    def output_names(self, name: str, learned: tuple[str, ...]) -> Sequence[str]:
        return _make_item_names(self.naming, name, [*sort_levels(learned), self.other])

    def count_dense_outputs(self, row_count: int, learned: Any, output_count: int) -> int:
        return output_count if self.sparse == "no" else 0

    def apply_column(self, name: str, column: Column, learned: tuple[str, ...]) -> list[Column]:
        column = column.drop_unused_levels()
        other_index = len(learned)
        items_by_level = self.extract_items(column.levels)
        item_indices = match_levels(
            list(chain.from_iterable(items_by_level)), sort_levels(learned), other_index
        )
        missing = [] if self.sep is None else [other_index]  # as in R
        counts = build_count_matrix(
            column.values, [*map(len, items_by_level), len(missing)], item_indices + missing, other_index + 1
        )
        return make_sparse_columns(counts, self.sparse, self.new_roles, "integer")

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return tidy_by_term("columns", {name: learned[name][0] for name in columns})


@step(DummyExtract)
def step_dummy_extract(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    sep: str | None = None,
    pattern: str | None = None,
    threshold: MaybeTune[float] = 0,
    other: str = "other",
    naming: NamingFunction | None = None,
    sparse: str = "auto",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Count the items in each string, with one column for each item.

    The items are the substrings between `sep`, or the matches of `pattern`; give exactly one of the two. Use
    it for a column that holds a list as text, such as "red, blue". Items that are rare or new are counted
    together.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.role}
    sep : str, default None
        A regular expression that matches the text between items.
    pattern : str, default None
        A regular expression that matches one item. Both expressions may use R's classes, such as
        `[[:digit:]]`.
    threshold : float, default 0
        Items in fewer training rows than this are counted as `other`. It is a fraction if below 1, and
        otherwise a count.
    other : str, default "other"
        The name of the item that pools the rare and new items.
    naming : callable, default None
        A function of the column's name and the items, which returns the new names. None uses
        `dummy_extract_names`.
    {sparse.sparse}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_dummy_multi_choice, step_count

    Notes
    -----
    The tunable argument, with its default range, is `threshold` (0 to 1).

    `tidy` returns the columns `terms` (the selected columns), `columns` (the retained items, most frequent
    first) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe(pd.DataFrame({"color": ["red, blue", "red"]})) >> step_dummy_extract(_.color, sep=", ")
    >>> juice(prep(rec))
       color_blue  color_red  color_other
    0           1          1            0
    1           0          1            0
    """


class DummyMultiChoice(Step):
    """`learned` is (retained levels, whether other levels are pooled, output column names)."""

    threshold: float = 0
    other: str = "other"
    naming: NamingFunction | None = None
    prefix: str | None = None
    keep_original_cols: bool = False
    sparse: str = "auto"
    action = "Multi-choice dummy variables from"
    checks = {**_ITEM_CHECKS, "prefix": allow_none(check_string)}
    tuning_parameters = {"threshold": catalog.threshold().replace(simpler="higher")}
    tidy_placeholders = {"columns": None}

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[tuple[str, ...], bool, tuple[str, ...]]:
        for name in columns:
            if not table[name].is_nominal and not table[name].missing.all():
                raise DataError(
                    f"Column {name!r} holds {describe_column_type(table[name])}, not text or categories."
                )
        column_counts = Counter(normalize_text(level) for name in columns for level in table[name].levels)
        levels = sort_levels(column_counts)
        counts = np.array([column_counts[level] for level in levels])
        retained_levels, has_other_level = select_frequent_levels(levels, counts, self.threshold, self.other)
        prefix = columns[0] if self.prefix is None else self.prefix
        names = _make_item_names(
            self.naming, prefix, (*retained_levels, self.other) if has_other_level else retained_levels
        )
        check_unique_names(list(names), self.step_name)
        return retained_levels, has_other_level, tuple(names)

    def apply(self, table: Table, columns: Sequence[str], learned: Any) -> Table:
        from scipy.sparse import csc_array

        retained_levels, has_other_level, names = learned
        check_size(0, len(names), f"The levels of {format_list(columns)}")
        indicators = csc_array((len(table), len(names)), dtype=bool)
        for name in columns:
            column = table[name].as_factor()
            codes = (
                column.recode(retained_levels, len(retained_levels))
                if has_other_level
                else encode_known_levels(name, column, retained_levels, self.describe_location())
            )
            rows = np.flatnonzero(codes >= 0)
            indicators += csc_array((np.ones(len(rows), dtype=bool), (rows, codes[rows])), indicators.shape)
        outputs = make_sparse_columns(indicators, self.sparse, self.new_roles, "integer")
        new_columns = dict(zip(names, outputs, strict=True))
        return table.add(new_columns).drop(() if self.keep_original_cols else columns)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        retained_levels, has_other_level, _ = learned
        return {
            "terms": columns[0],
            "columns": (*retained_levels, self.other) if has_other_level else retained_levels,
        }


@step(DummyMultiChoice)
def step_dummy_multi_choice(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    threshold: MaybeTune[float] = 0,
    other: str = "other",
    naming: NamingFunction | None = None,
    prefix: str | None = None,
    sparse: str = "auto",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Create one indicator for each level that several columns share.

    An indicator is 1 where any of the selected columns has its level. Use it when a list of choices is spread
    over columns, such as a first and a second language. Missing values set no indicator.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.role}
    threshold : float, default 0
        Levels that are rarer than this are pooled. It is a fraction if below 1, and otherwise a count. As in
        R, it applies to the number of columns that have a level, not to the number of rows.
    other : str, default "other"
        The name of the pooled level.
    naming : callable, default None
        A function of the prefix and the levels, which returns the new names. None uses `dummy_extract_names`.
    prefix : str, default None
        The start of the new names. None uses the name of the first selected column.
    {sparse.sparse}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_dummy, step_dummy_extract

    Notes
    -----
    The tunable argument, with its default range, is `threshold` (0 to 1).

    `tidy` returns the columns `terms` (the first selected column), `columns` (the levels) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> people = pd.DataFrame({"first": ["en", "fr", "en"], "second": ["de", "en", None]})
    >>> juice(prep(recipe(people) >> step_dummy_multi_choice(_["first"], _["second"], prefix="speaks")))
       speaks_de  speaks_en  speaks_fr
    0          1          1          0
    1          0          1          1
    2          0          1          0
    """
