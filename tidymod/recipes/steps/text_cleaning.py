"""Steps that normalize Unicode text, and that clean levels and column names."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tidymod.core.patterns import compile_icu_pattern
from tidymod.core.validation import check_choice
from tidymod.data.clean_names import make_clean_names
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.data.token_lists import encode_tokens
from tidymod.dsl.aliases import Selection
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term
from tidymod.recipes.steps.renaming import RenamingStep


def _normalize_and_fold_case(text: str) -> str:
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize(
        "NFKC", compile_icu_pattern(r"\p{Default_Ignorable_Code_Point}").sub("", folded)
    )


_NORMALIZERS: dict[str, Callable[[str], str]] = {
    "nfc": partial(unicodedata.normalize, "NFC"),
    "nfd": partial(unicodedata.normalize, "NFD"),
    "nfkd": partial(unicodedata.normalize, "NFKD"),
    "nfkc": partial(unicodedata.normalize, "NFKC"),
    "nfkc_casefold": _normalize_and_fold_case,
}


class TextNormalization(ColumnStep):
    normalization_form: str = "nfc"
    action = "Text Normalization for"
    accepts = ("nominal",)
    row_wise = True
    uses_levels = False
    checks = {"normalization_form": partial(check_choice, choices=_NORMALIZERS)}
    tidy_placeholders = {"normalization_form": None}

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        lookup, levels = encode_tokens([*map(_NORMALIZERS[self.normalization_form], column.levels), None])
        return column.as_factor().replace(values=lookup[column.values], levels=tuple(levels.tolist()))

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "normalization_form": self.normalization_form}


@step(TextNormalization)
def step_text_normalization(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    normalization_form: str = "nfc",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert text to a Unicode normalization form.

    Unicode can spell one text in several ways, as with a ligature or a full-width letter. This step gives
    them one spelling, and returns a factor. `step_tokenize` applies "nfc" itself.

    Parameters
    ----------
    {text.text_columns}
    {recipes.unused_role}
    normalization_form : {"nfc", "nfd", "nfkd", "nfkc", "nfkc_casefold"}, default "nfc"
        The forms that end in "c" compose letters with their accents, and those in "d" decompose them. Those
        with "k" also replace compatibility characters. "nfkc_casefold" also removes case and invisible
        characters.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_tokenize

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `normalization_form` and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(text=["Straße №5"]))
    >>> rec >> step_text_normalization(_.text, normalization_form="nfkc_casefold") >> prep() >> juice()
              text
    0  strasse no5

    """


class CleanLevels(ColumnStep):
    action = "Cleaning factor levels for"
    accepts = ("nominal",)

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[tuple[str, ...], ...]:
        return column.levels, tuple(make_clean_names(column.levels))

    def apply_column(self, name: str, column: Column, learned: tuple[tuple[str, ...], ...]) -> Column:
        levels, clean_levels = learned
        novel_levels = tuple(column.find_novel_levels(levels))  # step_novel() may follow
        lookup, new_levels = encode_tokens([*clean_levels, *novel_levels, None])
        codes = lookup[column.recode(levels + novel_levels)]
        return column.as_factor().replace(values=codes, levels=tuple(new_levels.tolist()), labels=None)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        originals = tidy_by_term("original", {name: learned[name][0] for name in columns})
        return originals | tidy_by_term("value", {name: learned[name][1] for name in columns})


@step(CleanLevels)
def step_clean_levels(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert the levels of factors to lowercase ASCII with underscores.

    The rules are those of `step_clean_names`. Levels stay distinct, since a repeated result gets a numeric
    suffix. The result is a factor. A level that is new after training is unchanged, so `step_novel` can
    follow.

    Parameters
    ----------
    {text.text_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_clean_names

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `original` and `value` (a level before and after), and `id`.

    Examples
    --------
    >>> recipe(tibble(city=["São Paulo", "New York"])) >> step_clean_levels(_.city) >> prep() >> juice()
            city
    0  sao_paulo
    1   new_york

    """


class CleanNames(RenamingStep):
    action = "Cleaning variable names for"
    row_wise = True

    def get_new_names(self, table: Table, columns: Sequence[str]) -> dict[str, str]:
        return dict(zip(columns, make_clean_names(columns), strict=True))

    def tidy(self, columns: Sequence[str], learned: Mapping[str, str]) -> Mapping[str, Any]:
        return {"terms": [learned.get(name, name) for name in columns], "value": columns}


@step(CleanNames)
def step_clean_names(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert column names to lowercase ASCII with underscores.

    Letters are transliterated, "%" becomes "percent", "#" becomes "number", and words are split at other
    symbols and at capitals. A leading digit gets the prefix "x", and a repeated name a numeric suffix.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The columns to rename.
        {recipes.selectors}
    role : str or None, default None
        The role of the renamed columns. None keeps their roles.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_clean_levels, step_rename_at

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the new name), `value` (the old name) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"Sale Price": [1], "% Growth": [2], "lotArea": [3]})
    >>> list(recipe(data) >> step_clean_names(everything()) >> prep() >> juice())
    ['sale_price', 'percent_growth', 'lot_area']

    """
