"""`perf_mod`: a Bayesian analysis of variance of resampled metrics."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.comparison.scores import (
    ResampleScores,
    read_candidate_scores,
    read_frame_scores,
    read_workflow_scores,
)
from tidymod.comparison.transforms import MetricTransform, check_transform, no_trans
from tidymod.core.errors import ArgumentError, DataError, FormulaError, format_list
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_bool, check_string
from tidymod.dsl.aliases import Expression
from tidymod.dsl.generics import summary
from tidymod.dsl.pipe import generic, implements
from tidymod.models.engines.bayesian import get_fit_posterior
from tidymod.models.fitting import fit_formula
from tidymod.models.model_fit import ModelFit
from tidymod.models.spec import ModelSpec
from tidymod.scoring.metric import Metric
from tidymod.solvers.posterior.draws import Posterior, register_posterior_methods
from tidymod.tuning.results import TuneResults
from tidymod.tuning.workflow_sets import WorkflowSet


class PerfMod(NotCallable, Frozen):
    fit: ModelFit  # Fitted to the transformed metric.
    formula: str
    names: tuple[str, ...]  # Model names.
    means: np.ndarray  # Shape (draw_count, model_count), on the untransformed scale.
    description: str | None  # Description of the resamples.
    metric: Metric | None
    is_from_workflow_set: bool
    noun: ClassVar[str] = "a result of perf_mod()"

    @property
    def posterior(self) -> Posterior:
        """The posterior of `fit`, with each model's mean metric added as "performance"."""
        fit_posterior = get_fit_posterior(self.fit)
        means = self.means.reshape(*fit_posterior.stats["diverging"].shape, -1)
        return fit_posterior._replace(
            draws={"performance": means, **fit_posterior.draws},
            labels={"performance": {"model": self.names}, **fit_posterior.labels},
        )

    def __repr__(self) -> str:
        lines = ["Bayesian Analysis of Resampling Results"]
        lines += [f"Original data: {self.description}"] if self.description else []
        return "\n".join([*lines, f"Formula: {self.formula}", self.posterior.diagnostics.message])


@generic
def perf_mod(object: pd.DataFrame, *args: Any, **options: Any) -> PerfMod:
    """Model resampled metrics, to estimate the probability that one model is better than another.

    A Bayesian analysis of variance separates the differences between models from the variation between
    resamples, which all models share. The default formula is `statistic ~ model + (1 | id)`, with
    `(1 | id2/id)` for repeats.

    Parameters
    ----------
    object : WorkflowSet, TuneResults or DataFrame
        A workflow set, of which each workflow's best candidate is compared; tuning results; or a frame with
        `id` and one numeric column for each model.
    *args, **options
        The arguments below, and those of the stan_glmer engine, such as `prior`, `prior_intercept`,
        `prior_aux`, `chains`, `iter` and `seed`.

    Other Parameters
    ----------------
    metric : str, optional
        The metric of a workflow set or of tuning results. The default is the first.
    transform : dict, default no_trans
        The scale of the model, such as `logit_trans`, or `{"func": f, "inv": g}`. Results are on the
        metric's own scale.
    hetero_var : bool, default False
        Whether each model has its own variance between resamples. It samples more slowly.
    formula : str, optional
        Another model of `statistic`, from `model` and the ids.
    filter : expression, optional
        For tuning results: a condition that selects candidates.

    Returns
    -------
    PerfMod
        The fit. `tidy` gives draws of each model's mean, `contrast_models` gives differences, and
        `autoplot` draws it.

    See Also
    --------
    contrast_models, mcmc_diagnostics

    Examples
    --------
    >>> scores = tibble(
    ...     id=["Fold1", "Fold2", "Fold3", "Fold4", "Fold5"],
    ...     forest=[0.84, 0.81, 0.86, 0.79, 0.83],
    ...     linear=[0.81, 0.79, 0.82, 0.77, 0.79],
    ... )
    >>> compared = perf_mod(scores, chains=1, seed=1)
    >>> compared.names
    ('forest', 'linear')

    """


def _build_formula(id_columns: list[str], hetero_var: Any, formula: Any) -> str:
    random_terms = "model + 0" if check_bool("hetero_var", hetero_var) else "1"
    if formula is None:
        return f"statistic ~ model + ({random_terms} | {'/'.join(reversed(id_columns))})"
    if hetero_var:
        raise ArgumentError(
            "Pass `formula` or hetero_var=True, not both. The formula can include (model + 0 | id)."
        )
    if check_string("formula", formula).partition("~")[0].strip() != "statistic":
        raise FormulaError(
            'The outcome of `formula` must be `statistic`, as in "statistic ~ model + (1 | id)".'
        )
    return formula


def _fit_perf_mod(
    scores: ResampleScores, transform: Any, hetero_var: Any, formula: Any, options: Mapping[str, Any]
) -> PerfMod:
    transform, scores = check_transform(transform), scores.drop_unusable_rows()
    formula = _build_formula(scores.id_columns, hetero_var, formula)
    spec = ModelSpec("linear_reg", "regression", "stan_glmer", {}, options).validate_arguments()
    raw_values = scores.long_frame["statistic"].to_numpy(dtype=float)
    with np.errstate(all="ignore"):
        values = np.asarray(transform["func"](raw_values), dtype=float)
    long_scores = scores.long_frame.assign(statistic=values)
    if (is_non_finite := ~np.isfinite(values)).any():
        names = format_list(long_scores["model"][is_non_finite].unique())
        raise DataError(
            f"The value {raw_values[is_non_finite][0]:g} of {names} is not finite after `transform`. "
            "Choose a `transform` that is defined for every value."
        )
    long_scores = long_scores.astype(dict.fromkeys([*scores.id_columns, "model"], str))
    fitted = fit_formula(spec, formula, long_scores, None)
    # Each model's mean over all resamples, which is its prediction without the random effects.
    model_rows = long_scores.drop_duplicates("model").assign(**long_scores[scores.id_columns].iloc[0])
    means = fitted.build_design(model_rows).compute_linear_predictor(fitted.model.state.coefficients).T
    return PerfMod(
        fitted,
        formula,
        tuple(scores.model_names),
        np.asarray(transform["inv"](means)),
        scores.description,
        scores.metric,
        scores.is_from_workflow_set,
    )


@implements(perf_mod, pd.DataFrame)
def _fit_perf_mod_from_frame(
    object: pd.DataFrame,
    transform: MetricTransform = no_trans,
    hetero_var: bool = False,
    formula: str | None = None,
    **options: Any,
) -> PerfMod:
    return _fit_perf_mod(read_frame_scores(object), transform, hetero_var, formula, options)


@implements(perf_mod, TuneResults)
def _fit_perf_mod_from_results(
    object: TuneResults,
    metric: str | None = None,
    transform: MetricTransform = no_trans,
    hetero_var: bool = False,
    formula: str | None = None,
    filter: Expression = None,
    **options: Any,
) -> PerfMod:
    return _fit_perf_mod(
        read_candidate_scores(object, metric, filter), transform, hetero_var, formula, options
    )


@implements(perf_mod, WorkflowSet)
def _fit_perf_mod_from_workflow_set(
    object: WorkflowSet,
    metric: str | None = None,
    transform: MetricTransform = no_trans,
    hetero_var: bool = False,
    formula: str | None = None,
    **options: Any,
) -> PerfMod:
    return _fit_perf_mod(read_workflow_scores(object, metric), transform, hetero_var, formula, options)


@implements(summary, PerfMod)
def _summarize_perf_mod(object: PerfMod, prob: float = 0.9) -> Any:
    return summary(object.fit, prob=prob)


register_posterior_methods(PerfMod, lambda x: x.posterior)
