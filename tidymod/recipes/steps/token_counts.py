"""Steps that convert tokens to sparse columns of counts: term frequencies, tf-idf and hashes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np

from tidymod.core.validation import (
    ArgumentCheck,
    allow_none,
    check_bool,
    check_choice,
    check_integer,
    check_number,
    check_string,
)
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.sparse_column import check_sparse, make_sparse_columns
from tidymod.data.table import MAX_TOTAL_COLUMNS, Table, check_size
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.grids import catalog
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term
from tidymod.recipes.text.matrices import count_hashes, count_vocabulary, normalize_rows
from tidymod.recipes.text.token_step import TokenStep, learn_vocabulary
from tidymod.recipes.text.word_lists import check_words


class _CountingStep(ExpandingStep, TokenStep):
    prefix: str = ""
    sparse: str = "auto"
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {"prefix": check_string, "sparse": check_sparse}

    def count_dense_outputs(self, row_count: int, learned: Any, output_count: int) -> int:
        return 0  # `make_sparse_columns` checks the size if it stores them densely

    def name_token_columns(self, name: str, vocabulary: Sequence[str]) -> list[str]:
        return list(map(f"{self.prefix}_{name}_".__add__, vocabulary))


class TermFrequency(_CountingStep):
    weight_scheme: str = "raw count"
    weight: float = 0.5
    vocabulary: tuple[str, ...] | None = None
    action = "Term frequency with"
    checks = {
        **_CountingStep.checks,
        "weight_scheme": partial(check_choice, choices=catalog.values_weight_scheme),
        "weight": check_number,
        "vocabulary": allow_none(check_words),
    }
    tidy_placeholders = {"value": None}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[str, ...]:
        return learn_vocabulary(column.values, self.vocabulary)

    def output_names(self, name: str, learned: tuple[str, ...]) -> Sequence[str]:
        return self.name_token_columns(name, learned)

    def apply_column(self, name: str, column: Column, learned: tuple[str, ...]) -> Iterable[Any]:
        counts = count_vocabulary(column.values, learned)
        match self.weight_scheme:
            case "binary":
                counts.data[:] = 1
            case "term frequency":
                normalize_rows(counts, "l1")
            case "log normalization":
                counts.data = np.log1p(counts.data)
            case "double normalization":  # no value is zero, so the result is dense
                check_size(len(column.values), len(learned), "Double normalization", MAX_TOTAL_COLUMNS)
                normalize_rows(counts, "max")
                return (self.weight + self.weight * counts.toarray(order="F")).T
        kind = "integer" if self.weight_scheme in ("raw count", "binary") else "double"
        return make_sparse_columns(counts, self.sparse, self.new_roles, kind)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": self.weight_scheme}


@step(TermFrequency)
def step_tf(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    weight_scheme: MaybeTune[str] = "raw count",
    weight: MaybeTune[float] = 0.5,
    vocabulary: Iterable[str] | None = None,
    prefix: str = "tf",
    sparse: str = "auto",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert tokens to a column of counts for each token.

    The new columns are named like `tf_text_word`. Tokens outside the vocabulary are ignored, also in a row's
    total, and an empty or missing text has counts of 0. Limit the vocabulary first with `step_tokenfilter`.

    Parameters
    ----------
    {text.token_columns}
    {recipes.role}
    weight_scheme : str, default "raw count"
        "raw count" gives the count, "binary" 0 or 1, "term frequency" the count over the row's total, and
        "log normalization" `log(1 + count)`. "double normalization" gives
        `weight + weight * count / largest count in the row`, which is always stored densely.
    weight : float, default 0.5
        The constant of "double normalization".
    {text.vocabulary}
    {recipes.prefix}
    {sparse.sparse}
    {text.last_arguments}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_tfidf, step_texthash

    Notes
    -----
    `weight_scheme` and `weight` are tunable.

    `tidy` returns the columns `terms`, `value` (the scheme) and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(x=["ink on ink", "oil"])) >> step_tokenize(_.x)
    >>> rec >> step_tf(_.x) >> prep() >> juice()
       tf_x_ink  tf_x_oil  tf_x_on
    0         2         0        1
    1         0         1        0

    """


class TfIdf(_CountingStep):
    vocabulary: tuple[str, ...] | None = None
    smooth_idf: bool = True
    norm: str = "l1"
    sublinear_tf: bool = False
    action = "Term frequency-inverse document frequency with"
    checks = {
        **_CountingStep.checks,
        "vocabulary": allow_none(check_words),
        "smooth_idf": check_bool,
        "norm": partial(check_choice, choices=("l1", "l2", "none")),
        "sublinear_tf": check_bool,
    }
    tidy_placeholders = {"token": None, "weight": np.nan}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[tuple[str, ...], np.ndarray]:
        vocabulary = learn_vocabulary(column.values, self.vocabulary)
        document_counts = np.diff(count_vocabulary(column.values, vocabulary).indptr)
        weights = np.log(self.smooth_idf + len(table) / np.maximum(document_counts, 1))
        return vocabulary, np.where(document_counts > 0, weights, 0.0)

    def output_names(self, name: str, learned: tuple[tuple[str, ...], np.ndarray]) -> Sequence[str]:
        return self.name_token_columns(name, learned[0])

    def apply_column(self, name: str, column: Column, learned: tuple[tuple[str, ...], np.ndarray]) -> Any:
        vocabulary, weights = learned
        counts = count_vocabulary(column.values, vocabulary)
        normalize_rows(counts, self.norm)
        if self.sublinear_tf:
            counts.data = 1 + np.log(counts.data)
        counts.data *= np.repeat(weights, np.diff(counts.indptr))
        counts.eliminate_zeros()
        return make_sparse_columns(counts, self.sparse, self.new_roles)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        states = {name: learned[name][0] for name in columns}
        return {
            **tidy_by_term("token", {name: vocabulary for name, (vocabulary, _) in states.items()}),
            "weight": np.concatenate([weights for _, weights in states.values()]),
        }


@step(TfIdf)
def step_tfidf(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    vocabulary: Iterable[str] | None = None,
    smooth_idf: bool = True,
    norm: str = "l1",
    sublinear_tf: bool = False,
    prefix: str = "tfidf",
    sparse: str = "auto",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert tokens to term frequencies, weighted by inverse document frequency.

    A token's frequency in a row is multiplied by `log(1 + training rows / training rows with the token)`, so
    that tokens which occur everywhere count for little. The new columns are named like `tfidf_text_word`.
    Tokens outside the vocabulary are ignored, and one that no training row has gets the weight 0.

    Parameters
    ----------
    {text.token_columns}
    {recipes.role}
    {text.vocabulary}
    smooth_idf : bool, default True
        Whether to add 1 inside the logarithm.
    norm : {"l1", "l2", "none"}, default "l1"
        The norm by which a row's counts are divided, before they are weighted.
    sublinear_tf : bool, default False
        Whether to replace each nonzero frequency by `1 + log(frequency)`. As in R, this follows `norm`, so
        use it with "none".
    {recipes.prefix}
    {sparse.sparse}
    {text.last_arguments}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_tf, step_tokenfilter

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `token`, `weight` (the inverse document frequency) and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(x=["ink on ink", "on oil"])) >> step_tokenize(_.x)
    >>> juice(prep(rec >> step_tfidf(_.x))).round(3)
       tfidf_x_ink  tfidf_x_oil  tfidf_x_on
    0        0.732        0.000       0.231
    1        0.000        0.549       0.347

    """


class TextHash(_CountingStep):
    signed: bool = True
    num_terms: int = 1024
    action = "Feature hashing with"
    row_wise = True
    checks = {
        **_CountingStep.checks,
        "signed": check_bool,
        "num_terms": partial(check_integer, low=1, high=MAX_TOTAL_COLUMNS),
    }
    tuning_parameters = {"signed": catalog.signed_hash(), "num_terms": catalog.num_hash()}
    tidy_placeholders = {"value": None, "length": np.nan}

    def output_names(self, name: str, learned: None) -> Sequence[str]:
        return make_numbered_labels(f"{self.prefix}_{name}_", self.num_terms)

    def apply_column(self, name: str, column: Column, learned: None) -> list[Column]:
        counts = count_hashes(column.values, self.num_terms, self.signed)
        return make_sparse_columns(counts, self.sparse, self.new_roles, "integer")

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": self.signed, "length": self.num_terms}


@step(TextHash)
def step_texthash(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    signed: MaybeTune[bool] = True,
    num_terms: MaybeTune[int] = 1024,
    prefix: str = "texthash",
    sparse: str = "auto",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Count tokens in a fixed number of columns, which a hash function assigns.

    MurmurHash3 maps each token to one of `num_terms` columns, named like `texthash_text_0001`. No vocabulary
    is learned, so new tokens are counted too, but different tokens may share a column. As in R, a missing
    text is read as the token "NA".

    Parameters
    ----------
    {text.token_columns}
    {recipes.role}
    signed : bool, default True
        Whether a second hash makes each token count as 1 or -1, so that collisions tend to cancel.
    num_terms : int, default 1024
        The number of new columns for each input, at most 1,000,000.
    {recipes.prefix}
    {sparse.sparse}
    {text.last_arguments}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_tf

    Notes
    -----
    `signed` and `num_terms` are tunable.

    `tidy` returns the columns `terms`, `value` (`signed`), `length` (`num_terms`) and `id`.

    Examples
    --------
    >>> rec = recipe(tibble(x=["ink on ink", "oil"])) >> step_tokenize(_.x)
    >>> rec >> step_texthash(_.x, num_terms=3) >> prep() >> juice()
       texthash_x_1  texthash_x_2  texthash_x_3
    0             0            -1             2
    1             0             0            -1

    """
