"""Steps that encode high-cardinality factors by feature hashing or by their effect on the outcome."""

from collections.abc import Mapping, Sequence, Set
from functools import partial
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import ArgumentCheck, check_bool, check_integer, check_string, make_options_check
from tidymod.data.column import Column, describe_column_type
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.sparse_column import check_sparse, make_sparse_columns
from tidymod.data.table import MAX_NEW_COLUMNS, Table
from tidymod.dsl.aliases import ColumnName, MaybeTune, Selection
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.grids import catalog
from tidymod.plan.nodes import NonFiniteError
from tidymod.recipes.argument_checks import check_columns
from tidymod.recipes.column_steps import ColumnStep, TextStep
from tidymod.recipes.count_matrix import build_count_matrix
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import StepState
from tidymod.rng.stream import draw_seed
from tidymod.solvers.families import binomial
from tidymod.solvers.posterior.regression import (
    REGRESSION_CHECKS,
    RegressionProblem,
    sample_regression,
    split_options,
)
from tidymod.solvers.posterior.variance_components import RandomEffectTerm

# The MurmurHash3 seeds of R's text2vec, so that the hashed columns match R's.
_INDEX_SEED = 3120602769
_SIGN_SEED = 79193439


def _concatenate_strings(columns: Sequence[Column]) -> Column:
    """Return the row-wise string concatenation of `columns`, with "NA" for missing values."""
    codes = np.zeros(len(columns[0].values), dtype=np.int64)
    texts = np.array([""], dtype=object)
    for column in columns:
        level_texts = np.array(["NA", *column.levels], dtype=object)
        codes, pairs = pd.factorize(codes * len(level_texts) + column.values + 1)
        texts = texts[pairs // len(level_texts)] + level_texts[pairs % len(level_texts)]
    return Column(codes, "string", levels=tuple(texts))


class DummyHash(TextStep):
    signed: bool = True
    num_terms: int = 32
    collapse: bool = False
    prefix: str = "dummyhash"
    sparse: str = "auto"
    action = "Feature hashing with"
    checks = {
        "num_terms": partial(check_integer, low=1, high=MAX_NEW_COLUMNS),
        "prefix": check_string,
        "sparse": check_sparse,
        **dict.fromkeys(("signed", "collapse"), check_bool),
    }
    tuning_parameters = {"signed": catalog.signed_hash(), "num_terms": catalog.num_hash()}
    uses_levels = False
    tidy_placeholders = {"value": None, "num_terms": None, "collapse": None}

    def output_names(self, name: str, learned: bool | None) -> Sequence[str]:
        return make_numbered_labels(f"{self.prefix}_{name}_", self.num_terms)

    def count_dense_outputs(self, row_count: int, learned: Any, output_count: int) -> int:
        return output_count if self.sparse == "no" else 0

    def apply_column(self, name: str, column: Column, learned: bool | None) -> list[Column]:
        from sklearn.utils import murmurhash3_32

        column = column.drop_unused_levels()
        words_by_level = [text.split(" ") for text in (*self.get_texts(column.levels, learned), "NA")]
        words = list(chain.from_iterable(words_by_level))
        column_indices = [murmurhash3_32(word, _INDEX_SEED, positive=True) % self.num_terms for word in words]
        signs = [-1 if murmurhash3_32(word, _SIGN_SEED) < 0 else 1 for word in words] if self.signed else 1
        counts = build_count_matrix(
            column.values, list(map(len, words_by_level)), column_indices, self.num_terms, signs
        )
        return make_sparse_columns(counts, self.sparse, self.new_roles, "integer")

    def apply(self, table: Table, columns: Sequence[str], learned: Mapping[str, Any]) -> Table:
        if not self.collapse:
            return super().apply(table, columns, learned)
        name = "_".join(columns)
        joined = _concatenate_strings([table[column_name] for column_name in columns])
        hashed = self.apply_column(name, joined, learned[columns[0]][0])
        new_columns = dict(zip(self.output_names(name, None), hashed, strict=True))
        return table.add(new_columns).drop(() if self.keep_original_cols else columns)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return (
            {*required_columns, *state.columns}
            if self.collapse
            else super().get_required_columns(state, required_columns)
        )

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {
            "terms": columns,
            "value": self.signed,
            "num_terms": self.num_terms,
            "collapse": self.collapse,
        }


@step(DummyHash)
def step_dummy_hash(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    signed: MaybeTune[bool] = True,
    num_terms: MaybeTune[int] = 32,
    collapse: bool = False,
    prefix: str = "dummyhash",
    sparse: str = "auto",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Hash each factor into a fixed number of columns.

    A hash function assigns each space-separated word of a level to one of `num_terms` columns, and the word
    adds 1 to that column. No levels are learned, so new levels are encoded too, but different words can share
    a column. A missing value is hashed as "NA".

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.role}
    signed : bool, default True
        Whether a second hash makes each word add 1 or -1, which distinguishes some words that share a column.
    num_terms : int, default 32
        The number of new columns for each input.
    collapse : bool, default False
        Whether to concatenate the texts of the selected columns, and hash them into one set of columns.
    prefix : str, default "dummyhash"
        The start of the new names, which are like `dummyhash_city_01`.
    {sparse.sparse}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_dummy, step_lencode_mixed

    Notes
    -----
    The tunable arguments, with their default ranges, are `signed` (True or False) and `num_terms` (256 to
    4,096, on a log-2 scale).

    `tidy` returns the columns `terms` (the selected columns), `value` (the `signed` argument), `num_terms`,
    `collapse` and `id`.

    Examples
    --------
    >>> rec = recipe("price ~ city", load_data("Sacramento")) >> step_dummy_hash(_.city, num_terms=4)
    >>> juice(prep(rec)).tail(3)
          price  dummyhash_city_1  dummyhash_city_2  dummyhash_city_3  dummyhash_city_4
    929  235000                 0                 0                 0                -1
    930  235301                 0                 0                 0                 1
    931  235738                 0                -1                 0                 0
    """


class LevelEffects(NamedTuple):
    levels: tuple[str, ...]
    values: np.ndarray  # one per level, then one for new and missing levels


def _compute_level_log_odds(
    event_weights: np.ndarray,
    nonevent_weights: np.ndarray,
    codes: np.ndarray,
    y: np.ndarray,
    row_weights: Any,
) -> np.ndarray:
    """Return each level's log odds from its total weights of events and non-events.

    A level with one class has infinite log odds. It gets the finite value at which R's `glm` stops: each
    Newton step adds about 1, until the deviance converges.
    """
    has_both_classes = (event_weights > 0) & (nonevent_weights > 0)
    exact = np.log(event_weights / nonevent_weights)
    if has_both_classes.all():
        return exact
    initial_mu = (row_weights * y + 0.5) / (row_weights + 1)
    variance = initial_mu * (1 - initial_mu)
    working_response = np.log(initial_mu / (1 - initial_mu)) + (y - initial_mu) / variance
    eta = np.bincount(codes, row_weights * variance * working_response) / np.bincount(
        codes, row_weights * variance
    )
    previous_deviance = -2 * np.sum(row_weights * np.log(np.where(y, initial_mu, 1 - initial_mu)))
    for _ in range(24):
        deviance = 2 * (event_weights @ np.logaddexp(0, -eta) + nonevent_weights @ np.logaddexp(0, eta))
        if abs(deviance - previous_deviance) < 1e-8 * (deviance + 0.1):
            break
        eta += (event_weights * (1 + np.exp(-eta)) - nonevent_weights * (1 + np.exp(eta))) / (
            event_weights + nonevent_weights
        )
        previous_deviance = deviance
    return np.where(has_both_classes, exact, eta)


def check_outcome_column(table: Table, name: str, columns: Sequence[str]) -> Column:
    """Return the column `name`. Raise unless it holds finite numbers or classes and is not in `columns`."""
    outcome = table[name]
    if name in columns:
        raise DataError(
            f"Column {name!r} is the outcome, so the step cannot encode or select it. Deselect it."
        )
    if not (outcome.is_numeric or outcome.is_nominal_or_logical):
        raise DataError(
            f"The outcome {name!r} must hold numbers or classes, not {describe_column_type(outcome)}."
        )
    if np.isinf(outcome.values).any():
        raise NonFiniteError(f"The outcome {name!r} has infinite values.")
    return outcome


class LencodeGlm(ColumnStep):
    outcome: Any = None
    action = "Linear embedding for factors via GLM for"
    accepts = ("nominal",)
    learns_categories = True
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {"outcome": check_columns}
    tidy_placeholders = {"level": None, "value": np.nan}

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, LevelEffects]:
        name = select_single_name(table.columns, self.outcome, "outcome")
        outcome, weights = check_outcome_column(table, name, columns), table.get_case_weights()
        usable = ~outcome.missing if weights is None else ~outcome.missing & (weights > 0)
        return {
            column_name: self.learn_effects(column_name, table[column_name], outcome, weights, usable)
            for column_name in columns
        }

    def learn_effects(
        self, name: str, column: Column, outcome: Column, weights: Any, usable: np.ndarray
    ) -> LevelEffects:
        rows = usable & ~column.missing
        if not rows.any():
            raise DataError(f"No training row has both column {name!r} and the outcome.")
        column = column.holding(column.values[rows]).drop_unused_levels()
        row_weights = np.ones(len(column.values)) if weights is None else weights[rows]
        values = self.estimate_level_values(column, outcome.holding(outcome.values[rows]), row_weights)
        trim_count = len(values) // 10
        return LevelEffects(
            column.levels, np.append(values, np.sort(values)[trim_count : len(values) - trim_count].mean())
        )

    def estimate_level_values(self, column: Column, outcome: Column, row_weights: np.ndarray) -> np.ndarray:
        if not outcome.is_nominal:
            return column.count_levels(row_weights * outcome.values) / column.count_levels(row_weights)
        event = outcome.values == 0
        return _compute_level_log_odds(
            column.count_levels(row_weights * event),
            column.count_levels(row_weights * ~event),
            column.values,
            event,
            row_weights,
        )

    def apply_column(self, name: str, column: Column, learned: LevelEffects) -> Column:
        return column.holding(learned.values.take(column.recode(learned.levels)), "double")

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {
            "level": [level for name in columns for level in (*learned[name].levels, "..new")],
            "value": np.concatenate([learned[name].values for name in columns]),
            "terms": [name for name in columns for _ in learned[name].values],
        }


@step(LencodeGlm)
def step_lencode_glm(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    outcome: ColumnName,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace each level by its effect on the outcome.

    For a numeric outcome the effect is the level's mean, and for a class outcome it is the log odds of the
    first class. A factor with many levels thus becomes one numeric column. The levels are not pooled, so rare
    levels get noisy values.
    {recipes.lencode_levels}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    {recipes.outcome}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_lencode_mixed, step_lencode_bayes, step_dummy_hash

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_level_values}

    Examples
    --------
    >>> rec = recipe("price ~ type", load_data("Sacramento"))
    >>> tidy(prep(rec >> step_lencode_glm("type", outcome="price", id="effect")), 1).round()
              level     value terms      id
    0         Condo  148669.0  type  effect
    1  Multi_Family  224535.0  type  effect
    2   Residential  252991.0  type  effect
    3         ..new  208731.0  type  effect
    """


def _is_first_class(outcome: Column) -> np.ndarray:
    classes = outcome.drop_unused_levels()
    if len(classes.levels) != 2:
        raise DataError(f"The outcome must have two classes, but it has {len(classes.levels)}.")
    return classes.values == 0


class LencodeMixed(LencodeGlm):
    action = "Linear embedding for factors via mixed effects for"

    def estimate_level_values(self, column: Column, outcome: Column, row_weights: np.ndarray) -> np.ndarray:
        from tidymod.solvers.mixed import Grouping, estimate_pooled_log_odds, fit_mixed

        if outcome.is_nominal:
            return estimate_pooled_log_odds(
                column.count_levels(row_weights * _is_first_class(outcome)), column.count_levels(row_weights)
            )
        y = outcome.numbers
        ones = np.ones((len(row_weights), 1))
        # The between-level variance is not identifiable here, so every level gets the overall mean.
        if len(column.levels) in (1, len(y)) or not np.ptp(y):
            return np.full(len(column.levels), np.average(y, weights=row_weights))
        fit = fit_mixed(ones, y, [Grouping(column.values, [ones])], row_weights)
        return fit.coefficients[0] + fit.effects[0][:, 0]


@step(LencodeMixed)
def step_lencode_mixed(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    outcome: ColumnName,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace each level by its effect on the outcome, estimated by a mixed model.

    The model has a random intercept for each level, which shrinks levels with few rows toward the overall
    mean. The value is a mean for a numeric outcome, and the log odds of the first class for an outcome with
    two classes.
    {recipes.lencode_levels}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    {recipes.outcome}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_lencode_glm, step_lencode_bayes

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_level_values}

    Examples
    --------
    >>> rec = recipe("price ~ type", load_data("Sacramento"))
    >>> tidy(prep(rec >> step_lencode_mixed("type", outcome="price", id="effect")), 1).round(-2)
              level     value terms      id
    0         Condo  154500.0  type  effect
    1  Multi_Family  219800.0  type  effect
    2   Residential  252700.0  type  effect
    3         ..new  209000.0  type  effect
    """


class LencodeBayes(LencodeGlm):
    options: Any = None
    verbose: bool = False
    action = "Linear embedding for factors via Bayesian GLM for"
    checks = {**LencodeGlm.checks, "options": make_options_check(**REGRESSION_CHECKS), "verbose": check_bool}
    random_defaults = {"options": lambda: {"seed": draw_seed(10**5)}}

    def estimate_level_values(self, column: Column, outcome: Column, row_weights: np.ndarray) -> np.ndarray:
        level_count = len(column.levels)
        if outcome.is_nominal:  # aggregate each level into one binomial observation
            codes = np.arange(level_count)
            trials = column.count_levels(row_weights)
            event_fractions = np.minimum(
                column.count_levels(row_weights * _is_first_class(outcome)) / trials, 1
            )
            problem = RegressionProblem(
                np.empty((level_count, 0)), event_fractions, binomial(), weights=trials
            )
        elif np.ptp(outcome.numbers):
            codes = column.values
            problem = RegressionProblem(np.empty((len(row_weights), 0)), outcome.numbers, weights=row_weights)
        else:
            return np.full(level_count, outcome.numbers[0])
        problem = problem._replace(
            terms=[RandomEffectTerm("level", codes, level_count, np.ones((len(codes), 1)))]
        )
        # The seed defaults to 0, so the result does not depend on the worker.
        options = {"refresh": 500 * self.verbose, **self.options, "seed": self.options.get("seed") or 0}
        posterior = sample_regression(problem, *split_options(options))
        return (
            np.median(posterior.draws["coefficients"])
            + np.median(posterior.pool_chains("b[level]"), axis=0)[:, 0]
        )


@step(LencodeBayes)
def step_lencode_bayes(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    outcome: ColumnName,
    options: Mapping[str, Any] | None = None,
    verbose: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace each level by its effect on the outcome, estimated by a Bayesian model.

    The model is `outcome ~ (1 | column)`, and the values come from posterior medians. It shrinks rare levels
    as `step_lencode_mixed` does, but it accepts priors and takes longer, because it samples. A class outcome
    must have two classes.
    {recipes.lencode_levels}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    {recipes.outcome}
    options : dict, default None
        The stan_glmer engine's priors (`prior`, `prior_intercept`, `prior_aux`, `prior_covariance`) and
        sampling arguments (`chains`, `iter`, `warmup`, `thin`, `seed`, `adapt_delta`, `cores`, `refresh`).
        None draws a seed, and a dict without `seed` uses 0.
    verbose : bool, default False
        Whether to report the sampler's progress.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_lencode_mixed, step_lencode_glm

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_level_values}

    Examples
    --------
    >>> rec = recipe("price ~ city", load_data("Sacramento"))
    >>> rec = rec >> step_lencode_bayes(_.city, outcome=_.price, options={"chains": 2}, id="effect")
    >>> tidy(rec, 1)
      terms level  value      id
    0  city  None    NaN  effect
    """
