"""Steps that split text into tokens, merge token columns, and join tokens back into text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import (
    allow_none,
    check_choice,
    check_integer,
    check_string,
    describe_value,
    make_argument_error,
)
from tidymod.data.column import Column
from tidymod.data.factor_levels import factorize, normalize_text
from tidymod.data.table import Table
from tidymod.data.token_lists import MISSING_CODE, TokenLists, concatenate_rows
from tidymod.dsl.aliases import ColumnName, MaybeTune, Selection
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import AttributeSelector, Selector
from tidymod.grids import catalog
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.expression_binding import check_callable
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.text.distinct_texts import call_on_texts, get_distinct_texts
from tidymod.recipes.text.token_step import TokenStep
from tidymod.recipes.text.tokenizers import TOKENIZERS, check_tokenizer_options
from tidymod.recipes.training import juice, prep


def check_keyword_options(name: str, value: Any) -> dict[str, Any]:
    if value is not None and not (isinstance(value, Mapping) and all(isinstance(key, str) for key in value)):
        raise make_argument_error(name, "a dict of options", value)
    return dict(value or {})


def _tokenize_with_function(function: Callable[[pd.Series], Any], texts: Sequence[str]) -> TokenLists:
    rows = call_on_texts("custom_token", function, list(map(normalize_text, texts)))
    invalid_values = [row for row in rows if not isinstance(row, list | tuple | np.ndarray)]
    if not invalid_values:
        tokens = TokenLists.from_lists(rows)
        invalid_values = [token for token in tokens.vocabulary if not isinstance(token, str)]
    if invalid_values:
        raise ArgumentError(
            "`custom_token` must return a list of strings for each text, but its result holds "
            f"{describe_value(invalid_values[0])}."
        )
    return tokens.map_vocabulary(map(str, tokens.vocabulary)).append_missing_row()


class Tokenize(ColumnStep):
    options: Any = None
    token: str = "words"
    engine: str = "tokenizers"
    custom_token: Any = None
    action = "Tokenization for"
    accepts = ("nominal",)
    row_wise = True
    uses_levels = False
    consumes_text = True
    checks = {
        "options": check_keyword_options,
        "token": partial(check_choice, choices=catalog.values_token),
        "engine": partial(check_choice, choices=("tokenizers",)),
        "custom_token": allow_none(check_callable),
    }
    tidy_placeholders = {"value": None}

    def validate(self) -> None:
        # The default values of `token()` include "tweets", which fails only its own candidates, as in R.
        if self.custom_token is None and self.token in TOKENIZERS:
            check_tokenizer_options(self.token, self.options)

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        texts, rows = get_distinct_texts(column)
        if self.custom_token is None:
            options = check_tokenizer_options(self.token, self.options)
            tokens = TOKENIZERS[self.token](texts, **options)
        else:
            tokens = _tokenize_with_function(partial(self.custom_token, **self.options), texts)
        return column.holding(tokens.take(rows), "tokenlist")

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": self.token}


@step(Tokenize)
def step_tokenize(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    options: Mapping[str, Any] | None = None,
    token: MaybeTune[str] = "words",
    engine: str = "tokenizers",
    custom_token: Callable[..., Iterable[Sequence[str]]] | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Split text into tokens.

    Each selected column becomes a token column, which other text steps filter and convert to numbers. Words
    and sentences follow Unicode's boundary rules, with dictionaries for Chinese, Japanese and Thai. By
    default words are lowercased, and punctuation and emoji are dropped. The step learns nothing, so
    resampling runs it once for all folds.

    Parameters
    ----------
    {text.text_columns}
    {recipes.unused_role}
    options : dict or None, default None
        The options of the unit, which Notes lists, or keyword arguments for `custom_token`.
    token : str, default "words"
        The unit. Notes lists the choices.
    engine : {"tokenizers"}, default "tokenizers"
        The set of tokenizers. Use `custom_token` for another library.
    custom_token : callable or None, default None
        A function that replaces `token`. It receives a Series of strings and returns a list of tokens for
        each, which must depend on that string alone, as with `lambda texts: texts.str.split()`.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    show_tokens, step_tokenfilter, step_tfidf

    Notes
    -----
    These are the units, with their options and the defaults.

    - "words": `lowercase=True`, `stopwords=None`, `strip_punct=True`, `strip_numeric=False`.
    - "word_stems": `language="english"`, `stopwords=None`.
    - "ngrams": `lowercase=True`, `n=3`, `n_min=n`, `stopwords=None`, `ngram_delim=" "`.
    - "skip_ngrams": `lowercase=True`, `n_min=1`, `n=3`, `k=1` (the longest skip), `stopwords=None`.
    - "characters": `lowercase=True`, `strip_non_alphanum=True`.
    - "character_shingle" (n-grams of characters): the same, with `n=3` and `n_min=n`.
    - "sentences": `lowercase=False`, `strip_punct=False`.
    - "lines", and "paragraphs" with `paragraph_break`, which is two line feeds.
    - "regex": `pattern`, the separator, which is whitespace.
    - "ptb" (Penn Treebank): `lowercase=False`.

    The first four also take `locale="en_US_POSIX"`, which splits words at periods and colons as R does in the
    C locale. A text that is too short for one n-gram becomes missing.

    `token` is tunable. `tidy` returns the columns `terms`, `value` (the unit) and `id`.

    Examples
    --------
    >>> notes = tibble(text=["Don't panic!", "Café au lait, 2.50"])
    >>> recipe(notes) >> step_tokenize(_.text) >> show_tokens(_.text)
    [["don't", 'panic'], ['café', 'au', 'lait', '2.50']]

    """


class Untokenize(ColumnStep, TokenStep):
    sep: str = " "
    action = "Untokenization for"
    row_wise = True
    checks = {"sep": check_string}
    tidy_placeholders = {"value": None}

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        tokens = column.values
        texts = np.fromiter(map(self.sep.join, tokens.name_missing_token().to_lists()), object, len(tokens))
        missing_indices = np.flatnonzero(tokens.codes == MISSING_CODE)
        texts[np.searchsorted(tokens.offsets, missing_indices, side="right") - 1] = None
        codes, levels = factorize(texts)
        return Column(codes, "factor", column.roles, tuple(levels), inferred=True, origin=column.origin)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": self.sep}


@step(Untokenize)
def step_untokenize(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    sep: str = " ",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Join tokens back into text.

    Each token column becomes a factor whose values are the row's tokens, joined by `sep`. A row with a
    missing token becomes missing.

    Parameters
    ----------
    {text.token_columns}
    {recipes.unused_role}
    sep : str, default " "
        The text between two tokens.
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

    `tidy` returns the columns `terms`, `value` (the separator) and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(text=["Oil paint, on CANVAS"])) >> step_tokenize(_.text)
    >>> rec >> step_untokenize(_.text, sep="-") >> prep() >> juice()
                      text
    0  oil-paint-on-canvas

    """


class TokenMerge(TokenStep):
    role: str | None = "predictor"
    prefix: str = "tokenmerge"
    keep_original_cols: bool = False
    action = "Merging tokens for"
    row_wise = True
    checks = {"prefix": check_string}

    def apply(self, table: Table, columns: Sequence[str], learned: None) -> Table:
        tokens = concatenate_rows([table[name].values for name in columns]).merge_equal_tokens()
        table = table.drop(() if self.keep_original_cols else columns)
        return table.add({self.prefix: Column(tokens, "tokenlist", self.new_roles)})


@step(TokenMerge)
def step_tokenmerge(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    prefix: str = "tokenmerge",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Merge several token columns into one.

    Each row of the new column holds the row's tokens from each selected column in turn, so that later steps
    learn one vocabulary for all of them.

    Parameters
    ----------
    {text.token_columns}
    {recipes.role}
    prefix : str, default "tokenmerge"
        The name of the new column.
    {text.last_arguments}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_tokenize

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe(tibble(title=["Red Sky"], medium=["Oil paint"])) >> step_tokenize(_.title, _.medium)
    >>> rec >> step_tokenmerge(all_tokenized(), prefix="words") >> show_tokens(_.words)
    [['red', 'sky', 'oil', 'paint']]

    """


@verb(Recipe)
def show_tokens(rec: Recipe, var: ColumnName, n: int = 6) -> list[list[str] | None]:
    """Return the tokens of the first training rows.

    Use it to inspect the effect of the token steps while writing a recipe. An untrained recipe is trained
    first.

    Parameters
    ----------
    rec : Recipe
        A recipe whose output has a token column.
    var : str or selector
        The token column.
    n : int, default 6
        The maximum number of rows.

    Returns
    -------
    list
        A list of tokens for each row, or None for a missing text.

    See Also
    --------
    step_tokenize

    Examples
    --------
    >>> rec = recipe("year ~ medium", data=load_data("tate_text")) >> step_tokenize(_.medium)
    >>> show_tokens(rec, _.medium, n=2)
    [['video', 'monitor', 'or', 'projection', 'colour', 'and', 'sound', 'stereo'], ['etching', 'on', 'paper']]

    """
    row_count = check_integer("n", n, 0)
    trained = prep(rec) if rec.training is None else rec
    selected = juice(trained, var)
    assert trained.training is not None
    if [trained.training.output[name].kind for name in selected.columns] != ["tokenlist"]:
        raise ArgumentError(
            f"`var` must select one token column, but it selects {list(selected.columns)}. Call "
            "show_tokens() after step_tokenize(), and before a step that converts the tokens to numbers."
        )
    return selected.iloc[:row_count, 0].tolist()


def all_tokenized() -> Selector:
    """Select the token columns of a recipe.

    These are the columns that `step_tokenize` and `step_tokenmerge` create, whatever their role.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_tokenized_predictors

    Examples
    --------
    >>> rec = recipe(tibble(text=["b a"], x=1)) >> step_tokenize(_.text)
    >>> list(rec >> step_tf(all_tokenized()) >> prep() >> juice())
    ['x', 'tf_text_a', 'tf_text_b']

    """
    return AttributeSelector(("tokenlist",), None, "all_tokenized()")


def all_tokenized_predictors() -> Selector:
    """Select the predictors of a recipe that hold tokens.

    It is `all_tokenized() & all_predictors()`.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_tokenized

    Examples
    --------
    >>> rec = recipe("y ~ text", data=tibble(text=["b a"], y=1)) >> step_tokenize(_.text)
    >>> list(rec >> step_tf(all_tokenized_predictors()) >> prep() >> juice())
    ['y', 'tf_text_a', 'tf_text_b']

    """
    return AttributeSelector(("tokenlist",), ("predictor",), "all_tokenized_predictors()")
