"""Steps that convert tokens to dense columns: integer sequences and word embeddings."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.frozen import Frozen
from tidymod.core.validation import (
    allow_none,
    check_choice,
    check_integer,
    check_number,
    check_string,
    make_argument_error,
)
from tidymod.data.column import Column
from tidymod.data.factor_levels import normalize_text
from tidymod.data.table import MAX_NEW_COLUMNS, Table, check_size
from tidymod.data.token_lists import TokenLists
from tidymod.dsl.aliases import Selection
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term
from tidymod.recipes.text.token_step import TokenStep, learn_vocabulary
from tidymod.recipes.text.word_lists import check_words

_check_side = partial(check_choice, choices=("pre", "post"))


class SequenceOnehot(ExpandingStep, TokenStep):
    sequence_length: int = 100
    padding: str = "pre"
    truncating: str = "pre"
    vocabulary: tuple[str, ...] | None = None
    prefix: str = "seq1hot"
    action = "Sequence 1 hot encoding for"
    checks = {
        "sequence_length": partial(check_integer, low=1, high=MAX_NEW_COLUMNS),
        "padding": _check_side,
        "truncating": _check_side,
        "vocabulary": allow_none(check_words),
        "prefix": check_string,
    }
    tidy_placeholders = {"vocabulary": None, "token": None}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[str, ...]:
        return learn_vocabulary(column.values, self.vocabulary)

    def output_names(self, name: str, learned: tuple[str, ...]) -> Sequence[str]:
        return [f"{self.prefix}_{name}_{number}" for number in range(1, self.sequence_length + 1)]

    def apply_column(self, name: str, column: Column, learned: tuple[str, ...]) -> list[Column]:
        tokens = column.values
        check_size(len(tokens), self.sequence_length, "The step")
        numbers = np.append(tokens.match_vocabulary(learned)[tokens.codes] + 1, np.int32(0))
        lengths = np.minimum(tokens.lengths, self.sequence_length)
        starts = tokens.offsets[1:] - lengths if self.truncating == "pre" else tokens.offsets[:-1]
        pad_lengths = self.sequence_length - lengths if self.padding == "pre" else 0
        new_columns = []
        for position in range(self.sequence_length):
            indices = position - pad_lengths
            is_token = (indices >= 0) & (indices < lengths)
            new_columns.append(Column(numbers[np.where(is_token, starts + indices, -1)], "integer"))
        return new_columns

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        vocabularies = {name: learned[name][0] for name in columns}
        numbers = {name: range(1, len(vocabulary) + 1) for name, vocabulary in vocabularies.items()}
        return tidy_by_term("vocabulary", numbers) | tidy_by_term("token", vocabularies)


@step(SequenceOnehot)
def step_sequence_onehot(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    sequence_length: int = 100,
    padding: str = "pre",
    truncating: str = "pre",
    vocabulary: Iterable[str] | None = None,
    prefix: str = "seq1hot",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert tokens to a sequence of integers of fixed length.

    Each token becomes its number in the vocabulary, counted from 1. Padding and unknown tokens are 0. There
    is one column for each position, named like `seq1hot_text_1`, which suits a network with an embedding
    layer.

    Parameters
    ----------
    {text.token_columns}
    {recipes.role}
    sequence_length : int, default 100
        The number of positions.
    padding : {"pre", "post"}, default "pre"
        Whether zeros go before or after a shorter sequence.
    truncating : {"pre", "post"}, default "pre"
        Whether a longer sequence loses its first or its last tokens.
    {text.vocabulary}
    {recipes.prefix}
    {text.last_arguments}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_word_embeddings

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `vocabulary` (the number), `token` and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(x=["oil on ink", "oil"])) >> step_tokenize(_.x)
    >>> rec >> step_sequence_onehot(_.x, sequence_length=3) >> prep() >> juice()
       seq1hot_x_1  seq1hot_x_2  seq1hot_x_3
    0            2            3            1
    1            0            0            2

    """


class Embeddings(Frozen):
    """A vector for each of the distinct `tokens`."""

    tokens: tuple[str, ...]
    dimension_names: tuple[str, ...]
    vectors: np.ndarray
    row_count: int  # of the user's frame, which may repeat a token


def _check_embeddings(name: str, value: Any) -> Embeddings:
    if isinstance(value, Embeddings):
        return value
    if not isinstance(value, pd.DataFrame) or value.shape[1] < 2:
        raise make_argument_error(name, "a frame with a column of tokens, then numeric columns", value)
    words, vectors = value.iloc[:, 0].astype(object), value.iloc[:, 1:]
    if pd.api.types.infer_dtype(words) != "string" or not all(
        map(pd.api.types.is_numeric_dtype, vectors.dtypes)
    ):
        raise ArgumentError(
            f"The first column of `{name}` must hold the tokens as text, and the others must be numeric. If "
            "the tokens are the index, call reset_index()."
        )
    words = words.map(normalize_text, na_action="ignore")
    is_used = (words.notna() & ~words.duplicated()).to_numpy()
    matrix = np.ascontiguousarray(vectors.to_numpy(np.float64, na_value=np.nan)[is_used])
    return Embeddings(tuple(words[is_used]), tuple(map(str, vectors.columns)), matrix, len(value))


def _aggregate_vectors(
    tokens: TokenLists, rows: np.ndarray, vectors: np.ndarray, aggregation: str
) -> np.ndarray:
    """Return the aggregate of `vectors[rows]` for each non-empty text. `rows` has an entry for each token."""
    from scipy.sparse import csr_array

    offsets = np.unique(tokens.offsets)
    if aggregation in ("min", "max"):
        reduction = np.minimum if aggregation == "min" else np.maximum
        # One dimension at a time, since all of them would take a vector's memory for each token.
        return np.array([reduction.reduceat(values[rows], offsets[:-1]) for values in vectors.T]).T
    sums = csr_array((np.ones(len(rows)), rows, offsets), shape=(len(offsets) - 1, len(vectors))) @ vectors
    return sums if aggregation == "sum" else sums / np.diff(offsets)[:, None]


class WordEmbeddings(ExpandingStep, TokenStep):
    embeddings: Any = None
    aggregation: str = "sum"
    aggregation_default: float = 0
    prefix: str = "wordembed"
    action = "Word embeddings aggregated from"
    row_wise = True
    checks = {
        "embeddings": _check_embeddings,
        "aggregation": partial(check_choice, choices=("sum", "mean", "min", "max")),
        "aggregation_default": check_number,
        "prefix": check_string,
    }

    def output_names(self, name: str, learned: None) -> Sequence[str]:
        return [f"{self.prefix}_{name}_{dimension}" for dimension in self.embeddings.dimension_names]

    def apply_column(self, name: str, column: Column, learned: None) -> np.ndarray:
        row_by_code = column.values.match_vocabulary(self.embeddings.tokens)
        tokens = column.values.filter_tokens(row_by_code >= 0)
        vectors = self.embeddings.vectors
        result = np.full((vectors.shape[1], len(tokens)), self.aggregation_default, np.float64)
        if len(tokens.codes):
            aggregates = _aggregate_vectors(tokens, row_by_code[tokens.codes], vectors, self.aggregation)
            result[:, tokens.lengths > 0] = aggregates.T
        return result

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {"terms": terms, "embeddings_rows": self.embeddings.row_count, "aggregation": self.aggregation}


@step(WordEmbeddings)
def step_word_embeddings(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    embeddings: pd.DataFrame,
    aggregation: str = "sum",
    aggregation_default: float = 0,
    prefix: str = "wordembed",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert tokens to an aggregate of their pretrained vectors.

    Each token is looked up in `embeddings`, and a row's vectors are combined dimension by dimension. Tokens
    without a vector are ignored. The new columns are named like `wordembed_text_d1`.

    Parameters
    ----------
    {text.token_columns}
    {recipes.role}
    embeddings : DataFrame
        The tokens in the first column, then a numeric column for each dimension. The first row of a repeated
        token is used. A saved model includes the vectors.
    aggregation : {"sum", "mean", "min", "max"}, default "sum"
        How a row's vectors are combined.
    aggregation_default : float, default 0
        The value for a row in which no token has a vector.
    {recipes.prefix}
    {text.last_arguments}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_tfidf

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `embeddings_rows`, `aggregation` and `id`.

    Examples
    --------
    >>> vectors = tibble(token=["ink", "oil"], d1=[1.0, 3.0], d2=[0.5, -1.0])
    >>> rec = recipe(tibble(x=["oil on ink", "wood"])) >> step_tokenize(_.x)
    >>> rec >> step_word_embeddings(_.x, embeddings=vectors) >> prep() >> juice()
       wordembed_x_d1  wordembed_x_d2
    0             4.0            -0.5
    1             0.0             0.0

    """
