"""The scores by which the supervised selection steps rank predictors."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_choice
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.plan.nodes import NonFiniteError
from tidymod.rng.stream import draw_seed
from tidymod.solvers import associations
from tidymod.solvers.associations import Variable, compute_table_score
from tidymod.solvers.contingency import compute_chi_squared_log_p, compute_fisher_log_p

FOREST_SCORE = "imp_rf"


class Score(NamedTuple):
    compute: Callable[[Variable, Variable, np.ndarray], float] | None  # None for the forest's joint score
    nominal_counts: tuple[int, ...]  # how many of the predictor and the outcome may be nominal
    fallback: float  # the strength of a predictor that cannot be scored
    neutral: float = 0  # the score of a constant predictor
    is_signed: bool = False  # whether scores below `neutral` are associations too
    uses_weights: bool = False
    uses_ranks: bool = False  # as in R, numbers are ranked before incomplete rows are dropped

    def to_strengths(self, values: np.ndarray) -> np.ndarray:
        """Return `values` on the scale on which larger is always better."""
        strengths = self.neutral + np.abs(values - self.neutral) if self.is_signed else values
        return np.where(np.isnan(values), self.fallback, strengths)


_ANY_TYPES = (0, 1, 2)
SCORES = {
    "aov_fstat": Score(associations.compute_f_statistic, (1,), np.inf, uses_weights=True),
    "aov_pval": Score(associations.compute_anova_score, (1,), np.inf, uses_weights=True),
    "cor_pearson": Score(associations.compute_pearson, (0,), 1, is_signed=True, uses_weights=True),
    "cor_spearman": Score(
        associations.compute_pearson, (0,), 1, is_signed=True, uses_weights=True, uses_ranks=True
    ),
    "gain_ratio": Score(associations.compute_gain_ratio, _ANY_TYPES, 1),
    FOREST_SCORE: Score(None, _ANY_TYPES, np.inf),
    "info_gain": Score(associations.compute_information_gain, _ANY_TYPES, np.inf),
    "roc_auc": Score(associations.compute_auc, (1,), 1, neutral=0.5, is_signed=True),
    "sym_uncert": Score(associations.compute_symmetric_uncertainty, _ANY_TYPES, 1),
    "xtab_pval_chisq": Score(partial(compute_table_score, compute_chi_squared_log_p), (2,), np.inf),
    "xtab_pval_fisher": Score(partial(compute_table_score, compute_fisher_log_p), (2,), np.inf),
}


def check_score_name(name: str, value: Any) -> str:
    if isinstance(value, str) and value in ("imp_rf_conditional", "imp_rf_oblique"):
        raise ArgumentError(f"The score {value!r} is not available. Use {FOREST_SCORE!r}.")
    return check_choice(name, value, SCORES)


def _read_variable(column: Column, rows: np.ndarray) -> Variable:
    if column.is_numeric:
        return Variable(column.numbers[rows], False)
    codes = column.values[rows].astype(np.intp)
    return Variable((np.cumsum(np.bincount(codes) > 0) - 1)[codes], True)


def _score_column(score: Score, column: Column, outcome: Column, weights: np.ndarray) -> float:
    assert score.compute is not None
    rows = ~column.missing & ~outcome.missing & (weights > 0)
    if (not column.is_numeric) + (not outcome.is_numeric) not in score.nominal_counts or not rows.any():
        return np.nan
    x, y = _read_variable(column, rows), _read_variable(outcome, rows)
    if not (np.ptp(x.values) and np.ptp(y.values)):
        return score.neutral
    return score.compute(x, y, weights[rows])


def _compute_forest_importances(columns: Sequence[Column], outcome: Column) -> np.ndarray:
    from tidymod.solvers.trees.forest import ForestClassifier, ForestRegressor

    rows = ~np.logical_or.reduce([column.missing for column in (outcome, *columns)])
    if rows.sum() < 2:
        raise DataError(f"The score {FOREST_SCORE!r} needs two complete rows. Impute missing values first.")
    forest_class = ForestRegressor if outcome.is_numeric else partial(ForestClassifier, probability=False)
    forest = forest_class(importance="permutation", random_state=draw_seed())
    forest.fit(np.column_stack([column.numbers[rows] for column in columns]), outcome.numbers[rows])
    return forest.feature_importances_


def compute_scores(score_name: str, table: Table, names: Sequence[str], outcome: Column) -> np.ndarray:
    """Return the score of each of the columns `names`, with NaN where it does not apply."""
    score, columns = SCORES[score_name], [table[name] for name in names]
    for name, column in zip(names, columns, strict=True):
        if np.isinf(column.values).any():
            raise NonFiniteError(f"Column {name!r} has infinite values.")
    if score.compute is None:
        return _compute_forest_importances(columns, outcome)
    if score.uses_ranks:
        outcome, *columns = (
            Column(associations.compute_average_ranks(column.numbers)) if column.is_numeric else column
            for column in (outcome, *columns)
        )
    weights = table.get_case_weights() if score.uses_weights else None
    weights = np.ones(len(table)) if weights is None else weights
    return np.array([_score_column(score, column, outcome, weights) for column in columns], dtype=np.float64)
