"""Simulated annealing: a local search whose probability of accepting a worse result falls with each
iteration.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.validation import check_bool, check_integer, check_number, make_argument_error
from tidymod.dsl.pipe import verb
from tidymod.grids.parameters import ParameterSet
from tidymod.models.spec import ModelSpec
from tidymod.resampling.resample_set import ResampleSet
from tidymod.rng.stream import make_numpy_generator
from tidymod.tuning.control import Control, DirectoryPath, Extractor
from tidymod.tuning.iterative_search import (
    IterativeControl,
    IterativeSearch,
    as_control,
    check_iteration_count,
    create_output_directory,
)
from tidymod.tuning.metric_validation import EvalTime, Metrics
from tidymod.tuning.results import TuneResults
from tidymod.tuning.search import SearchArgument, parse_search_arguments
from tidymod.tuning.space import Candidate
from tidymod.tuning.workflow_sets import SEARCH_FUNCTIONS
from tidymod.workflows.workflow import PreprocessorInput, Workflow

_NEIGHBOR_COUNT = 12  # sampled in each iteration; more would make the search greedier
_GRADIENT_POINT_COUNT = 50  # the nearest evaluated candidates, from which the gradient is estimated


class AnnealControl(IterativeControl):
    restart: float = 8
    radius: Sequence[float] = (0.05, 0.15)
    flip: float = 0.75
    cooling_coef: float = 0.02
    save_history: bool = False


def control_sim_anneal(
    verbose: bool = False,
    verbose_iter: bool = True,
    no_improve: float = math.inf,
    restart: float = 8,
    radius: float | Sequence[float] = (0.05, 0.15),
    flip: float = 3 / 4,
    cooling_coef: float = 0.02,
    extract: Extractor | None = None,
    save_pred: bool = False,
    time_limit: float | None = None,
    pkgs: Sequence[str] | None = None,
    save_workflow: bool = False,
    save_history: bool = False,
    event_level: str | None = None,
    parallel_over: str | None = None,
    allow_par: bool = True,
    *,
    scale: str = "transformed",
    use_importance_weights: bool = False,
    checkpoint: DirectoryPath | None = None,
) -> AnnealControl:
    """Create the options for `tune_sim_anneal`.

    They set the size of each step, how readily a worse result is accepted, and when the search restarts or
    stops.

    Parameters
    ----------
    {tuning.verbose}
    {tuning.verbose_iter}
    no_improve : int or float, default inf
        Stop after this many consecutive iterations that do not improve on the current candidate.
    restart : int or float, default 8
        Return to the best candidate after this many iterations without a new best. `math.inf` never does.
    radius : float or pair of float, default (0.05, 0.15)
        The minimum and maximum step length, with every parameter's range scaled to 1.
    flip : float, default 0.75
        The probability that a qualitative value, or an integer with few values, changes in a step.
    cooling_coef : float, default 0.02
        A result that is `d` percent worse is accepted with probability `exp(-d * cooling_coef * iteration)`.
    {tuning.saving}
    {tuning.time_limit}
    {tuning.pkgs}
    save_history : bool, default False
        Whether to write the iterations to a CSV file in a temporary directory, whose path is printed.
    {tuning.event_level}
    {tuning.parallel_over}
    {tuning.allow_par}
    {tuning.scale}
    {tuning.use_importance_weights}
    {tuning.checkpoint}

    Returns
    -------
    AnnealControl
        The options, for the `control` argument.

    Examples
    --------
    >>> control_sim_anneal(verbose_iter=False, radius=0.1).radius
    [0.1, 0.1]
    """
    if np.shape(radius) not in ((), (1,), (2,)):
        raise make_argument_error("radius", "one or two numbers between 0 and 1", radius)
    radius = sorted(check_number("radius", bound, 0, 1, inclusive=False) for bound in np.resize(radius, 2))
    restart, flip = check_iteration_count("restart", restart), check_number("flip", flip, 0, 1)
    cooling_coef = check_number("cooling_coef", cooling_coef, 0)
    save_history = check_bool("save_history", save_history)
    return AnnealControl(**locals()).validate_arguments()


def _propose_neighbor(
    search: IterativeSearch, current_index: int, control: AnnealControl, rng: np.random.Generator
) -> Candidate | None:
    """Return an unevaluated candidate near the current one, or else the nearest of a global sample."""
    center = search.evaluated_candidates[current_index]
    for sample_size in (_NEIGHBOR_COUNT, 50 * _NEIGHBOR_COUNT):
        if neighbors := search.filter_unevaluated(
            search.space.sample_neighbors(center, sample_size, control.radius, control.flip, rng)
        ):
            return _select_neighbor(search, current_index, neighbors[:_NEIGHBOR_COUNT])
    if not (remaining := search.filter_unevaluated(search.space.sample_uniform(2_000, rng))):
        return None
    return remaining[
        np.square(search.space.encode_candidates(remaining) - search.space.encode_candidates([center]))
        .sum(axis=1)
        .argmin()
    ]


def _select_neighbor(search: IterativeSearch, current_index: int, candidates: list[Candidate]) -> Candidate:
    """Return the candidate with the best sum of estimated improvement and distance from evaluated points."""
    points, utilities = search.get_observations()
    offsets = points - points[current_index]
    steps = search.space.encode_candidates(candidates) - points[current_index]
    nearest = np.argsort(np.square(offsets).sum(axis=1), kind="stable")[:_GRADIENT_POINT_COUNT]
    offsets, utility_changes = offsets[nearest], utilities[nearest] - utilities[current_index]
    weighted_offsets = offsets.T / (np.square(offsets).sum(axis=1) + 1e-4) ** 1.5
    gradient = np.linalg.solve(
        weighted_offsets @ offsets + np.eye(offsets.shape[1]), weighted_offsets @ utility_changes
    )
    min_distances = np.linalg.norm(steps[:, None] - offsets, axis=2).min(axis=1)
    return candidates[
        int(np.argmax(_standardize_values(steps @ gradient) + _standardize_values(min_distances)))
    ]


def _standardize_values(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def _compute_acceptance_probability(
    utility: float, current_utility: float, iteration: int, cooling_coef: float
) -> float:
    """Return the probability of accepting a result that is no better. It falls with the percentage loss."""
    if utility == current_utility:
        return 1.0
    return (
        math.exp(100 * (utility - current_utility) / abs(current_utility) * cooling_coef * iteration)
        if current_utility and utility < current_utility
        else 0.0
    )


def _run_annealing(
    search: IterativeSearch, iteration_count: int, control: AnnealControl, history: list[dict[str, Any]]
) -> None:
    rng, current_index = make_numpy_generator(), search.best_index
    iterations_since_best = iterations_since_improvement = 0
    for iteration in search.iterate_until_stopped(iteration_count):
        if (candidate := _propose_neighbor(search, current_index, control, rng)) is None:
            return search.print_progress("Every candidate has been evaluated.")
        utility = search.evaluate_next_candidate(candidate, f"Iter{iteration}", iteration)
        new_index = len(search.utilities) - 1
        is_best, current_utility = search.is_new_best(), search.utilities[current_index]
        iterations_since_best = 0 if is_best else iterations_since_best + 1
        iterations_since_improvement = 0 if utility > current_utility else iterations_since_improvement + 1
        if iterations_since_best >= control.restart:
            event, current_index, iterations_since_best = "restart from best", search.best_index, 0
        elif utility > current_utility:
            event, current_index = "new best" if is_best else "better suboptimal", new_index
        elif rng.random() < _compute_acceptance_probability(
            utility, current_utility, iteration, control.cooling_coef
        ):
            event, current_index = "accept suboptimal", new_index
        else:
            event = "discard suboptimal"
        history.append(
            {
                ".iter": iteration,
                **search.space.to_dict(candidate),
                "mean": search.to_metric_units(utility),
                "results": event,
            }
        )
        search.print_progress(f"{iteration:>3} {event:<18} {search.format_result(-1)}")
        if iterations_since_improvement >= control.no_improve:
            return search.print_progress(f"No improvement for {iterations_since_improvement} iterations.")
    return None


@verb(Workflow, ModelSpec)
def tune_sim_anneal(
    object: Workflow | ModelSpec,
    *arguments: SearchArgument,
    preprocessor: PreprocessorInput | None = None,
    resamples: ResampleSet | None = None,
    iter: int = 10,
    param_info: ParameterSet | None = None,
    metrics: Metrics | None = None,
    eval_time: EvalTime | None = None,
    initial: int | TuneResults = 1,
    control: Control | None = None,
) -> TuneResults:
    """Optimise tuning parameters by simulated annealing.

    The search starts at the best initial candidate and scores one nearby candidate in each iteration. It
    always moves to a better value of the first metric, and to a worse one with a probability that falls
    over time, which lets it leave a local optimum. No candidate is scored twice.

    Parameters
    ----------
    {tuning.inputs}
    {tuning.iter}
    {tuning.param_info}
    {tuning.metrics}
    {survival.eval_time}
    {tuning.initial}
    control : Control, optional
        The options, from `control_sim_anneal`.

    {tuning.returns_iterations}

    See Also
    --------
    tune_bayes, tune_grid, show_best

    Examples
    --------
    >>> folds = vfold_cv(load_data("concrete"), v=2)
    >>> flow = workflow("compressive_strength ~ .", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_sim_anneal(flow, folds, iter=2, control=control_sim_anneal(verbose_iter=False))
    >>> results[".iter"].tolist()
    [0, 0, 1, 1, 2, 2]
    """
    iteration_count = check_integer("iter", iter, 0)
    options = as_control(control, AnnealControl, control_sim_anneal)
    workflow, resamples = parse_search_arguments(object, arguments, preprocessor, resamples)
    search = IterativeSearch(workflow, resamples, param_info, metrics, initial, options, eval_time)
    history: list[dict[str, Any]] = []
    with search.catch_interrupt():
        _run_annealing(search, iteration_count, options, history)
    if options.save_history:
        pd.DataFrame(history).to_csv(
            create_output_directory("the search's steps") / "sa_history.csv", index=False
        )
    return search.build_results("anneal", initial_prefix="initial_")


SEARCH_FUNCTIONS.update(tune_sim_anneal=tune_sim_anneal)
