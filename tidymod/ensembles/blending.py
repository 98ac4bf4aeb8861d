"""Estimation of member weights by a non-negative elastic net that is tuned on bootstrap samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_count, format_list, warn
from tidymod.core.validation import check_bool, check_numbers
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.dsl.aliases import Vector
from tidymod.dsl.pipe import verb
from tidymod.ensembles.candidates import DataStack
from tidymod.ensembles.model_stack import MemberFitInputs, ModelStack, Term, compute_blend
from tidymod.resampling.random_indices import sample_rows
from tidymod.resampling.schemes import check_times
from tidymod.resampling.split import to_row_indices
from tidymod.scoring.class_inputs import resolve_event_index
from tidymod.scoring.metric import Metric
from tidymod.scoring.metric_set import MetricSet
from tidymod.targets.modes import CLASSIFICATION_MODE, REGRESSION_MODE, Mode
from tidymod.targets.outcomes import Outcome
from tidymod.targets.requests import CLASS, NUMERIC, PROB
from tidymod.tuning.collecting import summarize_groups
from tidymod.tuning.control import Control, check_control
from tidymod.tuning.metric_validation import check_metrics
from tidymod.tuning.rescoring import to_losses
from tidymod.tuning.selection import get_resampled_data


class _BlendProblem:
    """The elastic net problem of predicting the outcome `y` from the candidates' predictions `x`."""

    def __init__(
        self, x: np.ndarray, y: np.ndarray, outcome: Outcome, non_negative: bool, event_level: str | None
    ) -> None:
        self.x, self.y, self.outcome = x, y, outcome
        self.lower_limit = 0.0 if non_negative else -np.inf
        self.observed_codes = np.array(outcome.observed_codes, dtype=np.intp)
        self.event_index = resolve_event_index(event_level, outcome.event)

    def solve_grid(
        self, counts: np.ndarray | None, penalties: Sequence[float], mixtures: Sequence[float]
    ) -> np.ndarray:
        """Return coefficients by grid point, class and term, with `counts` as the row weights."""
        from tidymod.solvers.elastic_net.losses import BinomialLoss, GaussianLoss, MultinomialLoss
        from tidymod.solvers.elastic_net.problem import ElasticNetProblem

        class_count, y = len(self.observed_codes), self.y
        family = MultinomialLoss if class_count > 2 else BinomialLoss if class_count else GaussianLoss
        sampled_classes = np.flatnonzero(np.bincount(y, counts)) if class_count else self.observed_codes
        if len(sampled_classes) < class_count:
            y = sampled_classes.searchsorted(y)
        problem = ElasticNetProblem(self.x, y, family, weights=counts, lower_limits=self.lower_limit)
        paths = [problem.with_mixture(mixture).solve(penalties).coefficients for mixture in mixtures]
        coefficients = np.concatenate(paths)
        if len(sampled_classes) == class_count:
            return coefficients
        padded = np.zeros((len(coefficients), class_count, coefficients.shape[2]))
        padded[:, :, 0] = -np.inf  # A class absent from the sample gets probability 0.
        padded[:, sampled_classes] = coefficients
        return padded

    def is_usable_sample(self, counts: np.ndarray) -> bool:
        has_single_class = len(self.observed_codes) and np.count_nonzero(np.bincount(self.y, counts)) < 2
        return not (has_single_class or counts.all())

    def score_grid(
        self, grid_coefficients: np.ndarray, rows: np.ndarray, metrics: Sequence[Metric]
    ) -> list[list[Any]]:
        """Return, per grid point, each metric's (estimator, value) on `rows`, then the term count."""
        levels, x, truth = self.outcome.levels, self.x[rows], self.y[rows]
        truth = self.observed_codes[truth] if levels else truth
        scores = []
        for coefficients in grid_coefficients:
            predicted = {NUMERIC: compute_blend(coefficients, x, bool(levels))}
            if levels:
                probabilities = np.zeros((len(rows), len(levels)))
                probabilities[:, self.observed_codes] = predicted[NUMERIC]
                predicted = {PROB: probabilities, CLASS: probabilities.argmax(axis=1)}
            metric_scores = [
                metric.score(
                    truth, predicted[metric.request], len(levels), None, self.event_index, levels=levels
                )
                for metric in metrics
            ]
            scores.append([*metric_scores, ("Poisson", np.count_nonzero(coefficients[:, 1:]))])
        return scores


def _check_grid_values(name: str, values: Any, maximum: float) -> list[float]:
    if not (numbers := check_numbers(name, values, 0, maximum)):
        raise ArgumentError(f"`{name}` needs at least one value.")
    return sorted(set(numbers))


def _get_stack_mode(stack: DataStack) -> Mode:
    return CLASSIFICATION_MODE if stack.metadata.levels else REGRESSION_MODE


def _read_blend_inputs(stack: DataStack) -> tuple[tuple[Term, ...], np.ndarray, Outcome, np.ndarray]:
    metadata = stack.metadata
    if len(metadata.candidates) < 2:
        raise UsageError(
            f"The stack has {format_count(len(metadata.candidates), 'candidate member')}, but blending needs "
            "two or more. Add them with add_candidates()."
        )
    truth = Column.from_array(stack[metadata.columns[0]])
    is_non_finite = ~np.isfinite(stack[list(metadata.columns[1:])].to_numpy(float))
    rows = np.flatnonzero(~(truth.missing | is_non_finite.any(axis=1)))
    if len(rows) < len(stack):
        invalid_names = [
            name
            for name, mask in zip(metadata.columns, [truth.missing, *is_non_finite.T], strict=True)
            if mask.any()
        ]
        dropped_count = len(stack) - len(rows)
        message = f"{dropped_count:,} of the {len(stack):,} rows lack a value of {format_list(invalid_names)}"
        if len(rows) < 2:
            raise DataError(f"{message}, so there is nothing to blend. Impute the predictors, and rerun.")
        warn(f"{message}, and are excluded from the blend.")
    name = metadata.columns[0]
    columns = {name: truth.holding(truth.values[rows])}
    outcome = _get_stack_mode(stack).outcome_type(name).learn(columns)
    y = outcome.encode_for_engine(columns)
    # The first level's probability is redundant, as the probabilities sum to 1.
    term_levels: Sequence[str | None] = [outcome.levels[code] for code in outcome.observed_codes[1:]] or [
        None
    ]
    terms = tuple(
        Term(candidate, level)
        for definition in metadata.results
        for level in term_levels
        for candidate in metadata.candidates
        if candidate.definition == definition
    )
    return terms, stack[[term.name for term in terms]].to_numpy(float)[rows], outcome, y


@verb(DataStack)
def blend_predictions(
    data_stack: DataStack,
    penalty: float | Vector = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1),
    mixture: float | Vector = 1,
    non_negative: bool = True,
    metric: Metric | MetricSet | None = None,
    control: Control | None = None,
    times: int = 25,
) -> ModelStack:
    """Learn the weight of each candidate in a stack.

    An elastic net predicts the outcome from the candidates' assessment predictions, and those with a
    nonzero weight become the members. Each combination of `penalty` and `mixture` is scored on bootstrap
    samples.

    Parameters
    ----------
    data_stack : DataStack
        A stack with two or more candidates.
    penalty : float or list of float, default (1e-06, 1e-05, 0.0001, 0.001, 0.01, 0.1)
        The penalties to try. Larger ones keep fewer members.
    mixture : float or list of float, default 1
        The mixtures to try, from 0 for ridge to 1 for the lasso.
    non_negative : bool, default True
        Whether weights must be at least 0.
    metric : Metric or MetricSet, optional
        The first metric selects the penalty and the mixture. The default is the mode's default metrics.
    control : Control, optional
        Only its `event_level` applies.
    times : int, default 25
        The number of bootstrap samples.

    Returns
    -------
    ModelStack
        The blend, for `fit_members`. `tidy` gives the weights, and `collect_metrics` the bootstrap metrics.

    See Also
    --------
    add_candidates, fit_members

    Examples
    --------
    >>> set_seed(1)
    >>> cars = load_data("mtcars")
    >>> tuned = workflow("mpg ~ wt + hp", nearest_neighbor("regression", neighbors=tune())) >> tune_grid(
    ...     vfold_cv(cars, v=4), grid=tibble(neighbors=[2, 8]), control=control_stack_grid()
    ... )
    >>> stacks() >> add_candidates(tuned, name="knn") >> blend_predictions(times=5) >> tidy()
        member              type   weight
    0  knn_1_2  nearest_neighbor  0.54452
    1  knn_1_1  nearest_neighbor  0.52421

    """
    penalties = _check_grid_values("penalty", penalty, np.inf)
    mixtures = _check_grid_values("mixture", mixture, 1)
    terms, x, outcome, y = _read_blend_inputs(data_stack)
    mode = _get_stack_mode(data_stack)
    metrics = check_metrics(metric, mode, mode.default_prediction_types)
    if grouped_names := [metric.name for metric in metrics if metric.by is not None]:
        raise ArgumentError(
            f"A data stack has no column of groups, which {format_list(grouped_names)} would need."
        )
    problem = _BlendProblem(
        x, y, outcome, check_bool("non_negative", non_negative), check_control(control).event_level
    )

    scores = []
    for sample in sample_rows(len(y), None, 1, check_times(times), replace=True):
        counts = np.bincount(to_row_indices(sample), minlength=len(y)).astype(float)
        if problem.is_usable_sample(counts):
            scores.append(
                problem.score_grid(
                    problem.solve_grid(counts, penalties, mixtures), np.flatnonzero(counts == 0), metrics
                )
            )
    if not scores:
        raise DataError(
            f"No bootstrap sample of the {format_count(len(y), 'row')} could be fitted and scored."
        )
    performance = _summarize_performance(scores, [metric.name for metric in metrics], penalties, mixtures)

    loss = to_losses(metrics[0], performance["mean"][:: len(metrics) + 1])
    if np.isnan(loss).all():
        raise DataError(f"No penalty has a value of {metrics[0].name!r}. Use another `metric`.")
    best_index = int(np.nanargmin(loss))
    penalty = penalties[best_index % len(penalties)]
    mixture = mixtures[best_index // len(penalties)]
    results = data_stack.metadata.results
    stack = ModelStack(
        outcome,
        terms,
        problem.solve_grid(None, [penalty], [mixture])[0],
        penalty,
        mixture,
        metrics[0].name,
        performance,
        tuple(name for name, result in results.items() if not result.metadata.scale),
    )
    if not stack.members:
        warn(f"At a penalty of {penalty:g} no candidate has a weight, so the stack predicts a constant.")
    definitions = {
        name: result.metadata.workflow for name, result in results.items() if result.metadata.workflow
    }
    workflows = {
        name: definitions[member.definition].substitute_parameters(member.parameters)
        for name, member in stack.members.items()
    }
    first_result = next(iter(results.values()))
    return stack.replace(
        member_fit_inputs=MemberFitInputs(
            workflows, get_resampled_data(first_result), first_result["splits"].iloc[0].dependence
        )
    )


def _summarize_performance(
    scores: list[list[list[Any]]], metric_names: list[str], penalties: list[float], mixtures: list[float]
) -> dict[str, np.ndarray]:
    """Return the columns of `collect_metrics` from `scores`, indexed by sample, grid point and metric."""
    values = np.array([[value for point in sample for _, value in point] for sample in scores], dtype=float)
    point_count, names = len(scores[0]), [*metric_names, "num_members"]
    return {
        "penalty": np.tile(penalties, len(mixtures)).repeat(len(names)),
        "mixture": np.repeat(mixtures, len(penalties) * len(names)),
        ".metric": np.tile(names, point_count),
        ".estimator": np.tile([estimator for estimator, _ in scores[0][0]], point_count),
        **summarize_groups(values.ravel(), np.tile(np.arange(values.shape[1]), len(values))),
        ".config": np.repeat(
            [f"pre0_{label}_post0" for label in make_numbered_labels("mod", point_count)], len(names)
        ),
    }
