"""Steps that change the tokens of a token column: stop words, stems, n-grams and frequency filters."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import (
    allow_none,
    check_bool,
    check_integer,
    check_options,
    check_string,
    describe_value,
)
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.data.token_lists import TokenLists
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.recipes.argument_checks import check_non_negative_integer, check_non_negative_number
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.expression_binding import check_callable
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import StepState
from tidymod.recipes.steps.tokenizing import check_keyword_options
from tidymod.recipes.text.distinct_texts import call_on_texts
from tidymod.recipes.text.ngrams import MAX_NGRAM_SIZE, build_ngrams_by_size, list_patterns
from tidymod.recipes.text.token_step import TokenStep
from tidymod.recipes.text.word_lists import (
    check_stemmer_language,
    check_stopword_source,
    check_words,
    keep_words,
    load_stopwords,
    remove_words,
    stem_tokens,
)


def _call_on_vocabulary(
    name: str, function: Any, tokens: TokenLists, result_type: Any, noun: str
) -> list[Any]:
    """Return the results of the user's `function` for the vocabulary. Each must be a `result_type`."""
    results = call_on_texts(name, function, tokens.vocabulary.tolist())
    for result in results:
        if not isinstance(result, result_type):
            raise ArgumentError(f"`{name}` must return {noun} for each token, not {describe_value(result)}.")
    return results


class Stopwords(ColumnStep, TokenStep):
    language: str = "en"
    keep: bool = False
    stopword_source: str = "snowball"
    custom_stopword_source: tuple[str, ...] | None = None
    action = "Stop word removal for"
    row_wise = True
    checks = {
        "language": check_string,
        "keep": check_bool,
        "stopword_source": check_stopword_source,
        "custom_stopword_source": allow_none(check_words),
    }
    tidy_placeholders = {"value": None, "keep": None}

    def get_words(self) -> tuple[str, ...]:
        if self.custom_stopword_source is not None:
            return self.custom_stopword_source
        return load_stopwords(self.stopword_source, self.language)

    def validate(self) -> None:
        self.get_words()

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        return column.holding((keep_words if self.keep else remove_words)(column.values, self.get_words()))

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": self.stopword_source, "keep": self.keep}


@step(Stopwords)
def step_stopwords(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    language: str = "en",
    keep: bool = False,
    stopword_source: str = "snowball",
    custom_stopword_source: Iterable[str] | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Remove stop words from tokens.

    Stop words are frequent words, such as "the", that say little about a text. Tokens are compared exactly,
    and the lists hold whole lowercase words, so put this step before `step_stem` and `step_ngram`.

    Parameters
    ----------
    {text.token_columns}
    {recipes.unused_role}
    language : str, default "en"
        The two-letter code of the list's language. A Snowball language can also be named, as "spanish".
    keep : bool, default False
        Whether to keep only the listed words instead of removing them.
    stopword_source : {"snowball", "stopwords-iso"}, default "snowball"
        The collection of lists. "snowball" has short lists for 15 languages, and "stopwords-iso" has long
        lists for 57. R's "smart" list has no open licence; pass your own copy as `custom_stopword_source`.
    custom_stopword_source : list of str or None, default None
        The words to use in place of a built-in list.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_tokenfilter

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `value` (the source), `keep` and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(text=["The cat is on the mat"])) >> step_tokenize(_.text)
    >>> rec >> step_stopwords(_.text) >> show_tokens(_.text)
    [['cat', 'mat']]

    """


class Stem(ColumnStep, TokenStep):
    options: Any = None
    custom_stemmer: Any = None
    action = "Stemming for"
    row_wise = True
    checks = {"options": check_keyword_options, "custom_stemmer": allow_none(check_callable)}

    def get_language(self) -> str:
        options = check_options("options", self.options, ["language"])
        return check_stemmer_language("language", options.get("language", "porter"))

    def validate(self) -> None:
        if self.custom_stemmer is None:
            self.get_language()

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        if self.custom_stemmer is None:
            return column.holding(stem_tokens(column.values, self.get_language()))
        stemmer = partial(self.custom_stemmer, **self.options)
        stems = _call_on_vocabulary("custom_stemmer", stemmer, column.values, str, "a string")
        return column.holding(column.values.map_vocabulary(stems))

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {"terms": terms, "is_custom_stemmer": self.custom_stemmer is not None}


@step(Stem)
def step_stem(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    options: Mapping[str, Any] | None = None,
    custom_stemmer: Callable[..., Iterable[str]] | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Reduce each token to its stem.

    A stemmer removes endings by rules, so that "paints" and "painting" become one token. The default is
    Porter's algorithm for English. Only the end of a token changes, so put this step before `step_ngram`.

    Parameters
    ----------
    {text.token_columns}
    {recipes.unused_role}
    options : dict or None, default None
        `language` names another Snowball stemmer, such as "english" or "french". With `custom_stemmer`, the
        options are its keyword arguments.
    custom_stemmer : callable or None, default None
        A function that receives a Series of distinct tokens, and returns the stem of each.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_stopwords

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `is_custom_stemmer` and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(text=["paints painted painting"])) >> step_tokenize(_.text)
    >>> rec >> step_stem(_.text) >> show_tokens(_.text)
    [['paint', 'paint', 'paint']]

    """


class Ngram(ColumnStep, TokenStep):
    num_tokens: int = 3
    min_num_tokens: int = 3
    delim: str = "_"
    action = "ngramming for"
    row_wise = True
    checks = {
        "num_tokens": partial(check_integer, low=1, high=MAX_NGRAM_SIZE),
        "min_num_tokens": partial(check_integer, low=1, high=MAX_NGRAM_SIZE),
        "delim": check_string,
    }

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        patterns = list_patterns(min(self.min_num_tokens, self.num_tokens), self.num_tokens)
        return column.holding(build_ngrams_by_size(column.values.name_missing_token(), patterns, self.delim))


@step(Ngram)
def step_ngram(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    num_tokens: MaybeTune[int] = 3,
    min_num_tokens: int = 3,
    delim: str = "_",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace tokens by n-grams, which are runs of consecutive tokens.

    N-grams let a model see phrases such as "not good". A row holds its shortest n-grams first. As in R, a
    missing text is read as the single token "NA".

    Parameters
    ----------
    {text.token_columns}
    {recipes.unused_role}
    num_tokens : int, default 3
        The length of the longest n-grams, at most 50.
    min_num_tokens : int, default 3
        The length of the shortest n-grams. A value above `num_tokens` is lowered to it.
    delim : str, default "_"
        The text between the tokens of an n-gram.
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
    `num_tokens` is tunable.

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe(tibble(text=["not very good"])) >> step_tokenize(_.text)
    >>> rec >> step_ngram(_.text, num_tokens=2, min_num_tokens=1) >> show_tokens(_.text)
    [['not', 'very', 'good', 'not_very', 'very_good']]

    """


def _allow_infinity(check: Callable[[str, Any], float]) -> Callable[[str, Any], float]:
    return lambda name, value: value if isinstance(value, float) and value == math.inf else check(name, value)


def _rank_tokens(tokens: TokenLists, counts: np.ndarray, max_count: float) -> tuple[str | None, ...]:
    """Return the `max_count` tokens with the largest positive `counts`. Ties are in code point order."""
    codes = np.flatnonzero(counts)
    if 0 < max_count < len(codes):  # only the tokens at or above the cutoff need sorting
        codes = codes[counts[codes] >= np.sort(counts[codes])[-int(max_count)]]
    words = tokens.vocabulary[codes[codes < len(tokens.vocabulary)]].to_numpy().tolist()
    words += [None] * (len(codes) - len(words))  # the last count is the missing token's
    ranked = sorted(zip((-counts[codes]).tolist(), (word is None for word in words), words, strict=True))
    return tuple(word for _, _, word in ranked[: int(min(max_count, len(ranked)))])


class TokenFilter(ColumnStep, TokenStep):
    """For each column, the state holds the kept tokens, most frequent first, and the distinct token count."""

    max_times: float = math.inf
    min_times: float = 0
    percentage: bool = False
    max_tokens: float = 100
    filter_fun: Any = None
    action = "Text filtering for"
    checks = {
        "max_times": _allow_infinity(check_non_negative_number),
        "min_times": check_non_negative_number,
        "percentage": check_bool,
        "max_tokens": _allow_infinity(check_non_negative_integer),
        "filter_fun": allow_none(check_callable),
    }
    tidy_placeholders = {"value": np.nan}

    def validate(self) -> None:
        if self.percentage and (self.min_times > 1 or 1 < self.max_times < math.inf):
            raise ArgumentError(
                "With percentage=True, `min_times` and `max_times` must be between 0 and 1, not "
                f"{self.min_times:g} and {self.max_times:g}."
            )

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[tuple[str | None, ...], int]:
        counts = column.values.count_tokens()
        distinct_count = int(np.count_nonzero(counts))
        if self.filter_fun is not None:
            return (), distinct_count
        frequencies = counts / max(counts.sum(), 1) if self.percentage else counts
        is_eligible = (frequencies >= self.min_times) & (frequencies <= self.max_times)
        return _rank_tokens(column.values, counts * is_eligible, self.max_tokens), distinct_count

    def apply_column(self, name: str, column: Column, learned: tuple[Sequence[str | None], int]) -> Column:
        tokens = column.values
        if self.filter_fun is None:
            return column.holding(keep_words(tokens, learned[0]))
        is_kept = _call_on_vocabulary("filter_fun", self.filter_fun, tokens, bool | np.bool_, "True or False")
        return column.holding(tokens.filter_tokens(np.array([*is_kept, True])))

    def apply_training(self, table: Table, columns: Sequence[str], learned: Mapping[str, Any]) -> Table:
        # The warning is not in `learn`, which candidates with different values of `max_tokens` share.
        for name, (kept_tokens, _) in learned.items():
            if self.filter_fun is None and len(kept_tokens) < self.max_tokens < math.inf:
                self.emit_warning(
                    f"`max_tokens` is {self.max_tokens}, but column {name!r} has only "
                    f"{len(kept_tokens):,} eligible tokens."
                )
        return self.apply(table, columns, learned)

    def get_shared_fit_key(self) -> Hashable:
        return self.replace(max_tokens=0)

    def merge_for_shared_fit(self, members: Sequence[Self]) -> Self:
        return max(members, key=lambda member: member.max_tokens)

    def derive_submodel_state(self, shared_state: StepState) -> StepState:
        if shared_state.learned is None or self.max_tokens == math.inf:
            return shared_state
        learned = {
            name: (kept_tokens[: int(self.max_tokens)], distinct_count)
            for name, (kept_tokens, distinct_count) in shared_state.learned.items()
        }
        return shared_state._replace(learned=learned)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": [learned[name][1] for name in columns]}


@step(TokenFilter)
def step_tokenfilter(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    max_times: MaybeTune[float] = math.inf,
    min_times: MaybeTune[float] = 0,
    percentage: bool = False,
    max_tokens: MaybeTune[float] = 100,
    filter_fun: Callable[[pd.Series], Iterable[bool]] | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Keep only the most frequent tokens.

    Tokens are counted in the training rows. Those outside `min_times` and `max_times` are dropped, and the
    `max_tokens` most frequent of the rest are kept, with ties in code point order. As in R, missing texts
    count as one more token, which creates no column. In a search, one count serves every value of
    `max_tokens`.

    Parameters
    ----------
    {text.token_columns}
    {recipes.unused_role}
    max_times : float, default inf
        The largest count of a kept token.
    min_times : float, default 0
        The smallest count of a kept token.
    percentage : bool, default False
        Whether `max_times` and `min_times` are fractions of all tokens, from 0 to 1.
    max_tokens : int or float, default 100
        The number of tokens to keep, or `math.inf` for all. The step warns if there are fewer.
    filter_fun : callable or None, default None
        A function that receives a Series of distinct tokens, and returns whether to keep each. It replaces
        the four arguments above.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_stopwords, step_tf, step_tfidf

    Notes
    -----
    `max_times`, `min_times` and `max_tokens` are tunable.

    `tidy` returns the columns `terms`, `value` (the number of distinct tokens before the filter) and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(text=["ink on paper", "oil on paper"])) >> step_tokenize(_.text)
    >>> rec >> step_tokenfilter(_.text, max_tokens=2) >> show_tokens(_.text)
    [['on', 'paper'], ['on', 'paper']]

    """
