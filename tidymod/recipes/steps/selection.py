"""Steps that keep the predictors that are most associated with the outcome."""

from collections.abc import Hashable, Mapping, Sequence, Set
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list
from tidymod.core.validation import ArgumentCheck, check_bool, make_argument_error
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.dsl.aliases import Expression, MaybeTune, Selection
from tidymod.dsl.evaluation import evaluate_expression
from tidymod.dsl.evaluation_operators import get_condition_masks
from tidymod.dsl.expressions import Expr
from tidymod.dsl.siuba_adapter import is_symbolic, to_expression
from tidymod.recipes.argument_checks import check_fraction
from tidymod.recipes.predictor_scores import FOREST_SCORE, SCORES, check_score_name, compute_scores
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState
from tidymod.recipes.steps.encodings import check_outcome_column
from tidymod.scoring.goals import Goal, check_goals, compute_desirabilities, get_goal_inputs

type Results = dict[str, np.ndarray]  # the learned columns of `tidy()`, with a value for each predictor


class SelectionStep(Step):
    """Base class of supervised filters. The learned `Results` hold the mask "removed"."""

    score: Any = None
    accepts = ("numeric", "nominal", "logical")
    is_read_only = True

    def get_score_names(self) -> Sequence[str]:
        raise NotImplementedError

    def build_results(self, scores: Results, strengths: pd.DataFrame) -> Results:
        """Return the state, given the raw `scores` and the `strengths`, for which larger is better."""
        raise NotImplementedError

    @property
    def uses_rng(self) -> bool:
        return FOREST_SCORE in self.get_score_names()

    def learn(self, table: Table, columns: Sequence[str]) -> Results:
        outcome_names = table.get_names_with_role("outcome")
        if len(outcome_names) != 1:
            raise DataError(
                f"It needs one outcome, but the recipe has {format_list(outcome_names) or 'none'}."
            )
        outcome = check_outcome_column(table, outcome_names[0], columns)
        scores = {name: compute_scores(name, table, columns, outcome) for name in self.get_score_names()}
        for name, values in scores.items():
            if np.isnan(values).all():
                self.emit_warning(
                    f"The score {name!r} applies to none of the selected columns with the outcome "
                    f"{outcome_names[0]!r}, so each gets the best possible value. Choose another score."
                )
        strengths = {name: SCORES[name].to_strengths(values) for name, values in scores.items()}
        return self.build_results(scores, pd.DataFrame(strengths))

    def apply(self, table: Table, columns: Sequence[str], learned: Results) -> Table:
        return table.drop(compress(columns, learned["removed"]))

    def may_read(self, name: str, column: Column) -> bool:
        return "outcome" in column.roles or super().may_read(name, column)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return required_columns - set(self.get_display_columns(state))

    def get_display_columns(self, state: StepState | None) -> Sequence[str]:
        if state is None:
            return self.format_terms()
        return list(compress(state.columns, state.learned["removed"])) if state.columns else []

    def tidy(self, columns: Sequence[str], learned: Results) -> Mapping[str, Any]:
        return {"terms": columns, **learned}


class RankingStep(SelectionStep):
    """Keeps a fraction of the predictors. All values of `prop_terms` share one scoring."""

    prop_terms: float = 0.5
    update_prop: bool = True
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {"prop_terms": check_fraction, "update_prop": check_bool}

    def get_ranking_values(self, results: Results) -> np.ndarray:
        raise NotImplementedError

    def mark_removals(self, results: Results) -> Results:
        values = np.nan_to_num(self.get_ranking_values(results), nan=-np.inf, posinf=np.inf)
        kept_count = max(int(len(values) * self.prop_terms), int(self.update_prop))
        removed = values < np.sort(values)[-kept_count] if kept_count else np.ones(len(values), dtype=bool)
        return {"removed": removed} | {name: values for name, values in results.items() if name != "removed"}

    def get_shared_fit_key(self) -> Hashable | None:
        return self.replace(prop_terms=1, update_prop=True)

    def merge_for_shared_fit(self, members: Sequence[Self]) -> Self:
        return members[0]

    def derive_submodel_state(self, shared_state: StepState) -> StepState:
        if not shared_state.columns:
            return shared_state
        return shared_state._replace(learned=self.mark_removals(shared_state.learned))


class PredictorBest(RankingStep):
    action = "Feature selection by the best scores, removing"
    checks = {**RankingStep.checks, "score": check_score_name}

    def get_score_names(self) -> Sequence[str]:
        return [self.score]

    def get_ranking_values(self, results: Results) -> np.ndarray:
        return SCORES[self.score].to_strengths(results["score"])

    def build_results(self, scores: Results, strengths: pd.DataFrame) -> Results:
        return self.mark_removals({"score": scores[self.score]})


@step(PredictorBest)
def step_predictor_best(
    recipe: Recipe,
    *columns: Selection,
    score: MaybeTune[str],
    role: str | None = None,
    prop_terms: MaybeTune[float] = 0.5,
    update_prop: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Keep the fraction of predictors with the best scores.

    Each column is compared with the recipe's one outcome, on the training rows that have both. Resampling
    repeats the selection in each fold, so it does not bias the metrics. A column to which the score does not
    apply gets the best possible score, so it is kept and counts toward `prop_terms`.

    Parameters
    ----------
    {extensions.candidate_columns}
    score : str
        For two numeric columns, "cor_pearson" or "cor_spearman", ranked by absolute value. For a numeric and
        a nominal column, "aov_fstat", "aov_pval" or "roc_auc", the last ranked by its distance from 0.5. For
        two nominal columns, "xtab_pval_chisq" or "xtab_pval_fisher". For any columns, "info_gain",
        "gain_ratio", "sym_uncert", or "imp_rf", a random forest's permutation importance on the complete
        rows. P-values are given as `-log10(p)`. The "cor" and "aov" scores use case weights.
    {recipes.unused_role}
    {extensions.prop_terms}
    {extensions.closing}

    See Also
    --------
    step_predictor_retain, step_predictor_desirability, step_corr

    Notes
    -----
    The tunable argument, with its default range, is `prop_terms` (0.05 to 1). One scoring serves all its
    values.

    `tidy` returns the columns `terms`, `removed`, `score` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt + qsec + gear", load_data("mtcars"))
    >>> tidy(prep(rec >> step_predictor_best(all_predictors(), score="cor_pearson", id="best")), 1)
      terms  removed     score    id
    0    hp    False -0.776168  best
    1    wt    False -0.867659  best
    2  qsec     True  0.418684  best
    3  gear     True  0.480285  best

    """


def _check_score_condition(name: str, value: Any) -> Expr:
    condition = to_expression(value) if is_symbolic(value) else value
    if not isinstance(condition, Expr) or not condition.get_column_names():
        raise make_argument_error(name, "a condition on scores, such as _.cor_pearson > 0.5", value)
    for score_name in condition.get_column_names():
        check_score_name(name, score_name)
    return condition


class PredictorRetain(SelectionStep):
    action = "Feature selection by a condition on scores, removing"
    checks = {"score": _check_score_condition}

    def get_score_names(self) -> Sequence[str]:
        return list(self.score.get_column_names())

    def build_results(self, scores: Results, strengths: pd.DataFrame) -> Results:
        condition = evaluate_expression(self.score, dict(strengths.items()), len(strengths))
        return {"removed": ~get_condition_masks(condition, len(strengths))[0], **scores}


@step(PredictorRetain)
def step_predictor_retain(
    recipe: Recipe,
    *columns: Selection,
    score: Expression,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Keep the predictors whose scores satisfy a condition.

    The condition sees absolute correlations, areas of at least 0.5, and the best possible value where a
    score does not apply to a column.
    {extensions.score_rules}

    Parameters
    ----------
    {extensions.candidate_columns}
    score : expression
        A condition on one or more scores, such as `(_.cor_pearson > 0.5) | (_.imp_rf > 1)`.
    {recipes.unused_role}
    {extensions.closing}

    See Also
    --------
    step_predictor_best, step_predictor_desirability

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `removed`, one for each score, and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt + qsec + gear", load_data("mtcars"))
    >>> juice(prep(rec >> step_predictor_retain(all_predictors(), score=_.cor_spearman > 0.8))).head(3)
          hp     wt   mpg
    0  110.0  2.620  21.0
    1  110.0  2.875  21.0
    2   93.0  2.320  22.8

    """


def _check_score_goals(name: str, value: Any) -> tuple[Goal, ...]:
    goals = check_goals(name, value)
    for score_name in get_goal_inputs(goals):
        check_score_name(name, score_name)
    return goals


class PredictorDesirability(RankingStep):
    action = "Feature selection by desirability, removing"
    checks = {**RankingStep.checks, "score": _check_score_goals}

    def get_score_names(self) -> Sequence[str]:
        return get_goal_inputs(self.score)

    def get_ranking_values(self, results: Results) -> np.ndarray:
        return results[".d_overall"]

    def build_results(self, scores: Results, strengths: pd.DataFrame) -> Results:
        desirabilities = compute_desirabilities(self.score, strengths)
        return self.mark_removals(
            scores | {str(name): values.to_numpy() for name, values in desirabilities.items()}
        )


@step(PredictorDesirability)
def step_predictor_desirability(
    recipe: Recipe,
    *columns: Selection,
    score: Sequence[Goal],
    role: str | None = None,
    prop_terms: MaybeTune[float] = 0.5,
    update_prop: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Keep the fraction of predictors that are best by several scores together.

    Each goal maps a score to a desirability from 0 to 1, and the columns are ranked by the geometric mean of
    those. Where a score does not apply to a column, it has its best possible value.
    {extensions.score_rules}

    Parameters
    ----------
    {extensions.candidate_columns}
    score : tuple of Goal
        The result of `desirability`, whose goals name scores.
    {recipes.unused_role}
    {extensions.prop_terms}
    {extensions.closing}

    See Also
    --------
    step_predictor_best, desirability, maximize

    Notes
    -----
    The tunable argument, with its default range, is `prop_terms` (0.05 to 1). One scoring serves all its
    values.

    `tidy` returns the columns `terms`, `removed`, one for each score, one for each goal (such as
    `.d_max_cor_pearson`), `.d_overall` and `id`.

    Examples
    --------
    >>> goals = desirability(maximize(_.cor_pearson), maximize(_.cor_spearman, low=0.5))
    >>> rec = recipe("mpg ~ hp + wt + qsec + gear", load_data("mtcars"))
    >>> juice(prep(rec >> step_predictor_desirability(all_predictors(), score=goals))).head(3)
          hp     wt   mpg
    0  110.0  2.620  21.0
    1  110.0  2.875  21.0
    2   93.0  2.320  22.8

    """
