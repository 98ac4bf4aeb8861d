"""Bayesian optimisation: a Gaussian process fitted to the evaluated candidates selects the next one."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_integer, check_number, make_argument_error
from tidymod.dsl.pipe import verb
from tidymod.grids.parameters import ParameterSet
from tidymod.models.spec import ModelSpec
from tidymod.resampling.resample_set import ResampleSet
from tidymod.rng.stream import MAX_SEED, draw_seed
from tidymod.tuning.acquisition import Acquisition, exp_improve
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

_GLOBAL_SAMPLE_SIZE, _LOCAL_SAMPLE_SIZE = 2_000, 500  # candidates sampled in each iteration
_MAX_TRAINING_POINTS = 500  # the Gaussian process is fitted to the best points only, since its cost is cubic


class BayesControl(IterativeControl):
    uncertain: float = math.inf
    seed: int = 1
    save_gp_scoring: bool = False


def control_bayes(
    verbose: bool = False,
    verbose_iter: bool = False,
    no_improve: float = 10,
    uncertain: float = math.inf,
    seed: int | None = None,
    extract: Extractor | None = None,
    save_pred: bool = False,
    time_limit: float | None = None,
    pkgs: Sequence[str] | None = None,
    save_workflow: bool = False,
    save_gp_scoring: bool = False,
    event_level: str | None = None,
    parallel_over: str | None = None,
    allow_par: bool = True,
    *,
    scale: str = "transformed",
    use_importance_weights: bool = False,
    checkpoint: DirectoryPath | None = None,
) -> BayesControl:
    """Create the options for `tune_bayes`.

    They set when the search stops, and when it samples an uncertain region instead of a promising one.

    Parameters
    ----------
    {tuning.verbose}
    {tuning.verbose_iter}
    no_improve : int or float, default 10
        Stop after this many consecutive iterations without a new best. `math.inf` never stops early.
    uncertain : int or float, default inf
        After every `uncertain` such iterations, score the candidate with the largest predicted standard
        deviation.
    seed : int, optional
        The seed for proposing candidates. By default it is drawn from the stream of `set_seed`.
    {tuning.saving}
    {tuning.time_limit}
    {tuning.pkgs}
    save_gp_scoring : bool, default False
        Whether to write each iteration's predictions to a CSV file in a temporary directory, whose path is
        printed.
    {tuning.event_level}
    {tuning.parallel_over}
    {tuning.allow_par}
    {tuning.scale}
    {tuning.use_importance_weights}
    {tuning.checkpoint}

    Returns
    -------
    BayesControl
        The options, for the `control` argument.

    Examples
    --------
    >>> control_bayes(no_improve=5, time_limit=30).no_improve
    5
    """
    uncertain = check_iteration_count("uncertain", uncertain)
    save_gp_scoring = check_bool("save_gp_scoring", save_gp_scoring)
    seed = draw_seed(10**5) if seed is None else check_integer("seed", seed, 0, MAX_SEED)
    return BayesControl(**locals()).validate_arguments()


def _parse_smoothness(corr: Any) -> float:
    """Return the Matern smoothness for `corr`, a correlation function in GPfit's format."""
    if corr is None:
        return 1.5
    if isinstance(corr, Mapping) and corr.get("type") == "matern" and corr.keys() <= {"type", "nu"}:
        return check_number("nu", corr.get("nu", 2.5), 0, 50, inclusive=False)
    for power, smoothness in ((1, 0.5), (2, math.inf)):
        if corr == {"type": "exponential", "power": power}:
            return smoothness
    raise ArgumentError(
        f'`corr` must be {{"type": "matern", "nu": a number}} or '
        f'{{"type": "exponential", "power": 1 or 2}}, not {corr!r}.'
    )


def _sample_candidates(search: IterativeSearch, rng: np.random.Generator) -> list[Candidate]:
    """Sample distinct unevaluated candidates, globally and near the best."""
    neighbors = search.space.sample_neighbors(
        search.evaluated_candidates[search.best_index], _LOCAL_SAMPLE_SIZE, (0.01, 0.15), 0.25, rng
    )
    return search.filter_unevaluated(
        list(dict.fromkeys(search.space.sample_uniform(_GLOBAL_SAMPLE_SIZE, rng) + neighbors))
    )


def _predict_utilities(
    search: IterativeSearch, candidates: list[Candidate], smoothness: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the predicted mean and SD of each candidate's utility."""
    from tidymod.solvers.gaussian_process import predict_scores

    points, utilities = search.get_observations()
    best_indices = np.argsort(utilities, kind="stable")[-_MAX_TRAINING_POINTS:]
    return predict_scores(
        points[best_indices], utilities[best_indices], search.space.encode_candidates(candidates), smoothness
    )


def _run_bayes_iterations(
    search: IterativeSearch,
    iteration_count: int,
    objective: Acquisition,
    smoothness: float,
    control: BayesControl,
) -> None:
    rng = np.random.default_rng([control.seed, search.last_iteration])
    output_directory = (
        create_output_directory("the Gaussian process's predictions") if control.save_gp_scoring else None
    )
    digit_count, iterations_since_best = len(str(search.last_iteration + iteration_count)), 0
    for iteration in search.iterate_until_stopped(iteration_count):
        if not (candidates := _sample_candidates(search, rng)):
            return search.print_progress("Every candidate has been evaluated.")
        mean, sd = _predict_utilities(search, candidates, smoothness)
        best_utility = search.utilities[search.best_index]
        is_exploring = iterations_since_best > 0 and iterations_since_best % control.uncertain == 0
        scores = sd if is_exploring else objective.compute_scores(mean, sd, best_utility, iteration)
        if output_directory is not None:
            score_columns = {".mean": search.to_metric_units(mean), ".sd": sd, "objective": scores}
            table = pd.DataFrame(candidates, columns=search.space.ids).assign(**score_columns)
            table.to_csv(output_directory / f"gp_candidates_{iteration}.csv", index=False)
        # If all scores underflow to zero, the largest SD breaks the tie.
        selected = candidates[np.lexsort([sd, scores])[-1]]
        search.evaluate_next_candidate(selected, f"iter{iteration:0{digit_count}}", iteration)
        iterations_since_best = 0 if search.is_new_best() else iterations_since_best + 1
        suffix = (" (uncertainty sample)" if is_exploring else "") + (
            "" if iterations_since_best else " (new best)"
        )
        search.print_progress(f"{iteration:>{digit_count}} {search.format_result(-1)}{suffix}")
        if iterations_since_best >= control.no_improve:
            return search.print_progress(f"No improvement for {iterations_since_best} iterations.")
    return None


@verb(Workflow, ModelSpec)
def tune_bayes(
    object: Workflow | ModelSpec,
    *arguments: SearchArgument,
    preprocessor: PreprocessorInput | None = None,
    resamples: ResampleSet | None = None,
    iter: int = 10,
    param_info: ParameterSet | None = None,
    metrics: Metrics | None = None,
    eval_time: EvalTime | None = None,
    objective: Acquisition | None = None,
    initial: int | TuneResults = 5,
    control: Control | None = None,
    corr: Mapping[str, Any] | None = None,
) -> TuneResults:
    """Optimise tuning parameters by Bayesian optimisation.

    In each iteration, a Gaussian process predicts the first metric from the candidates scored so far.
    `objective` rates about 2,500 random candidates from those predictions, and the best is scored. Use it
    where each fit is costly and the parameters are mostly numeric. No candidate is scored twice.

    Parameters
    ----------
    {tuning.inputs}
    {tuning.iter}
    {tuning.param_info}
    {tuning.metrics}
    {survival.eval_time}
    objective : Acquisition, optional
        `exp_improve()`, which is the default, `prob_improve()` or `conf_bound()`.
    {tuning.initial}
    control : Control, optional
        The options, from `control_bayes`.
    corr : dict, optional
        The kernel, as `{"type": "matern", "nu": 2.5}` or `{"type": "exponential", "power": 2}`, where the
        power is 1 or 2. The default is the Matern kernel with `nu` 1.5.

    {tuning.returns_iterations}

    See Also
    --------
    tune_sim_anneal, tune_grid, show_best

    Examples
    --------
    >>> folds = vfold_cv(load_data("concrete"), v=2)
    >>> flow = workflow("compressive_strength ~ .", nearest_neighbor("regression", neighbors=tune()))
    >>> tune_bayes(flow, folds, initial=3, iter=2)[".iter"].tolist()
    [0, 0, 1, 1, 2, 2]
    """
    if not isinstance(objective, Acquisition | None):
        raise make_argument_error("objective", "exp_improve(), prob_improve() or conf_bound()", objective)
    iteration_count, smoothness = check_integer("iter", iter, 0), _parse_smoothness(corr)
    workflow, resamples = parse_search_arguments(object, arguments, preprocessor, resamples)
    options = as_control(control, BayesControl, control_bayes)
    search = IterativeSearch(workflow, resamples, param_info, metrics, initial, options, eval_time)
    with search.catch_interrupt():
        _run_bayes_iterations(search, iteration_count, objective or exp_improve(), smoothness, options)
    return search.build_results("bayes")


SEARCH_FUNCTIONS.update(tune_bayes=tune_bayes)
