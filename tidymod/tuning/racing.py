"""Racing: a grid search that eliminates significantly worse candidates after each resample."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_count
from tidymod.core.validation import check_bool, check_integer, check_number
from tidymod.dsl.pipe import verb
from tidymod.grids.parameters import ParameterSet
from tidymod.models.spec import ModelSpec
from tidymod.resampling.resample_set import ResampleSet
from tidymod.rng.stream import runif
from tidymod.solvers.racing_tests import RaceTestResult, run_anova_test, run_win_loss_test
from tidymod.tuning.control import Control, DirectoryPath, Extractor
from tidymod.tuning.iterative_search import as_control
from tidymod.tuning.metric_validation import EvalTime, Metrics
from tidymod.tuning.rescoring import to_losses
from tidymod.tuning.results import TuneResults, build_tune_results
from tidymod.tuning.search import Grid, Search, SearchArgument, parse_search_arguments
from tidymod.tuning.workflow_sets import SEARCH_FUNCTIONS
from tidymod.workflows.workflow import PreprocessorInput, Workflow

RaceTest = Callable[[np.ndarray, float, np.ndarray, np.ndarray], RaceTestResult]
_MAX_WIN_LOSS_CANDIDATES = 2_000  # the win/loss model allocates several square matrices of this size


class RaceControl(Control):
    verbose_elim: bool = False
    burn_in: int = 3
    num_ties: int = 10
    alpha: float = 0.05
    randomize: bool = True


def control_race(
    verbose: bool = False,
    verbose_elim: bool = False,
    allow_par: bool = True,
    extract: Extractor | None = None,
    save_pred: bool = False,
    burn_in: int = 3,
    num_ties: int = 10,
    alpha: float = 0.05,
    randomize: bool = True,
    pkgs: Sequence[str] | None = None,
    save_workflow: bool = False,
    event_level: str | None = None,
    parallel_over: str | None = "everything",
    *,
    scale: str = "transformed",
    use_importance_weights: bool = False,
    checkpoint: DirectoryPath | None = None,
) -> RaceControl:
    """Create the options for `tune_race_anova` and `tune_race_win_loss`.

    They set when elimination starts, and how much evidence it needs.

    Parameters
    ----------
    {tuning.verbose}
    verbose_elim : bool, default False
        Whether to print the number of candidates that each stage eliminates.
    {tuning.allow_par}
    {tuning.saving}
    burn_in : int, default 3
        The number of resamples on which every candidate is scored, at least 2.
    num_ties : int, default 10
        The number of resamples on which the last two candidates are compared, before the better one
        continues alone.
    alpha : float, default 0.05
        The significance level of the test, below 0.5. A larger value eliminates candidates sooner.
    randomize : bool, default True
        Whether the resamples run in a random order, within each repeat.
    {tuning.pkgs}
    {tuning.event_level}
    {tuning.parallel_over}
    {tuning.scale}
    {tuning.use_importance_weights}
    {tuning.checkpoint}

    Returns
    -------
    RaceControl
        The options, for the `control` argument.

    Examples
    --------
    >>> control_race(burn_in=5, alpha=0.01).burn_in
    5
    """
    verbose_elim, randomize = check_bool("verbose_elim", verbose_elim), check_bool("randomize", randomize)
    burn_in, num_ties = check_integer("burn_in", burn_in, 2), check_integer("num_ties", num_ties, 0)
    alpha = check_number("alpha", alpha, 0, 0.5, inclusive=False)
    return RaceControl(**locals()).validate_arguments()


def _choose_split_order(search: Search, control: RaceControl) -> np.ndarray:
    """Return the split indices in evaluation order. `randomize` shuffles them within each repeat."""
    order = np.flatnonzero(search.resamples.find_scored_rows())
    if len(order) <= control.burn_in:
        raise ArgumentError(
            f"A race needs more resamples than its burn-in of {control.burn_in}, but there are {len(order)}. "
            "Use more resamples, a smaller `burn_in`, or tune_grid()."
        )
    if not control.randomize:
        return order
    repeats = [pd.factorize(search.resamples["id"])[0][order]] if "id2" in search.resamples else []
    return order[np.lexsort([runif(len(order)), *repeats])]


def _eliminate_candidates(
    search: Search, active_candidates: np.ndarray, split_indices: np.ndarray, test: RaceTest, alpha: float
) -> tuple[np.ndarray, int]:
    """Return the indices of the candidates that `test` retains, and the index of the best one."""
    comparison = search.build_score_table(active_candidates, split_indices).compare_on_common_rows()
    utilities = -to_losses(search.metrics[0], comparison.values)
    active_candidates = active_candidates[comparison.competitors]
    split_indices = split_indices[comparison.splits]
    best_candidate = active_candidates[utilities.mean(axis=1).argmax() if utilities.size else 0]
    if min(utilities.shape) < 2:
        return active_candidates, best_candidate
    labels = [pd.factorize(search.resamples[name])[0][split_indices] for name in search.resamples.id_columns]
    return active_candidates[test(utilities, alpha, labels[0], labels[-1]).is_retained], best_candidate


def _run_race(
    test: RaceTest,
    workflow: Workflow,
    resamples: Any,
    param_info: Any,
    grid: Any,
    metrics: Any,
    eval_time: Any,
    control: Any,
) -> TuneResults:
    control = as_control(control, RaceControl, control_race)
    search = Search(workflow, resamples, metrics, control, param_info, eval_time)
    order, metric = _choose_split_order(search, control), search.metrics[0]
    active_candidates = np.array(search.add_grid(search.resolve_grid(grid)))
    if test is run_win_loss_test and len(active_candidates) > _MAX_WIN_LOSS_CANDIDATES:
        raise ArgumentError(
            f"A win/loss race takes at most {_MAX_WIN_LOSS_CANDIDATES:,} candidates, not "
            f"{len(active_candidates):,}. Use tune_race_anova()."
        )
    if control.verbose_elim:
        print(
            f"Racing {format_count(len(active_candidates), 'candidate')} to {metric.direction} {metric.name}."
        )
    finished_count, tie_count = control.burn_in, 0
    search.evaluate_candidates(active_candidates, order[:finished_count])
    if all(result.value is None for result in search.evaluated.values()):
        return build_tune_results(search, "race")  # raises, since every fit failed
    while finished_count < len(order) and not search.is_stopped:
        previous_count = len(active_candidates)
        active_candidates, best_candidate = _eliminate_candidates(
            search, active_candidates, order[:finished_count], test, control.alpha
        )
        if len(active_candidates) == 2 and tie_count >= max(control.num_ties, 1):
            active_candidates = np.array([best_candidate])
        if control.verbose_elim:
            label = " ".join(search.resamples.get_split_labels()[order[finished_count - 1]])
            print(
                f"{label}: {previous_count - len(active_candidates)} eliminated, "
                f"{len(active_candidates)} left."
            )
        tie_count += len(active_candidates) == 2
        next_splits = order[finished_count : finished_count + 1 if len(active_candidates) > 1 else None]
        search.evaluate_candidates(active_candidates, next_splits)
        finished_count += len(next_splits)
    return _build_race_results(search, order)


def _build_race_results(search: Search, order: np.ndarray) -> TuneResults:
    evaluated_splits = sorted({split for split, _ in search.evaluated})
    stages = np.flatnonzero(np.isin(order, evaluated_splits))
    results = build_tune_results(search, "race").take(np.searchsorted(evaluated_splits, order[stages]))
    return results.reset_index(drop=True).assign(**{".order": stages + 1})


@verb(Workflow, ModelSpec)
def tune_race_anova(
    object: Workflow | ModelSpec,
    *arguments: SearchArgument,
    preprocessor: PreprocessorInput | None = None,
    resamples: ResampleSet | None = None,
    param_info: ParameterSet | None = None,
    grid: Grid = 10,
    metrics: Metrics | None = None,
    eval_time: EvalTime | None = None,
    control: Control | None = None,
) -> TuneResults:
    """Search a grid, eliminating poor candidates early by an analysis of variance.

    Every candidate is scored on a few resamples. From then on, a mixed model of the first metric, with a
    random intercept for each resample, eliminates the candidates that are significantly worse than the best.
    Use it with many candidates and many resamples.

    {tuning.race_sections}

    See Also
    --------
    tune_race_win_loss, tune_grid, plot_race

    Examples
    --------
    >>> set_seed(1)
    >>> flow = workflow("compressive_strength ~ .", nearest_neighbor("regression", neighbors=tune()))
    >>> folds = vfold_cv(load_data("concrete"), v=6)
    >>> race = tune_race_anova(flow, folds, grid={"neighbors": [1, 5, 100]})
    >>> collect_metrics(race, all_configs=True)[["neighbors", "n"]].drop_duplicates()
       neighbors  n
    0          1  3
    2          5  6
    4        100  3
    """
    workflow, resamples = parse_search_arguments(object, arguments, preprocessor, resamples)
    return _run_race(run_anova_test, workflow, resamples, param_info, grid, metrics, eval_time, control)


@verb(Workflow, ModelSpec)
def tune_race_win_loss(
    object: Workflow | ModelSpec,
    *arguments: SearchArgument,
    preprocessor: PreprocessorInput | None = None,
    resamples: ResampleSet | None = None,
    param_info: ParameterSet | None = None,
    grid: Grid = 10,
    metrics: Metrics | None = None,
    eval_time: EvalTime | None = None,
    control: Control | None = None,
) -> TuneResults:
    """Search a grid, eliminating poor candidates early by their pairwise wins.

    Every candidate is scored on a few resamples. From then on, a Bradley-Terry model of which candidate beat
    which on the first metric eliminates those whose ability is significantly below the best one's. Only the
    order of the scores counts, so outliers matter little. The grid may have at most 2,000 candidates.

    {tuning.race_sections}

    See Also
    --------
    tune_race_anova, tune_grid, plot_race

    Examples
    --------
    >>> set_seed(1)
    >>> flow = workflow("compressive_strength ~ .", nearest_neighbor("regression", neighbors=tune()))
    >>> folds = vfold_cv(load_data("concrete"), v=6)
    >>> race = tune_race_win_loss(flow, folds, grid={"neighbors": [1, 5, 100]})
    >>> select_best(race, metric="rmse")
       neighbors          .config
    0          5  pre0_mod2_post0
    """
    workflow, resamples = parse_search_arguments(object, arguments, preprocessor, resamples)
    return _run_race(run_win_loss_test, workflow, resamples, param_info, grid, metrics, eval_time, control)


SEARCH_FUNCTIONS.update(tune_race_anova=tune_race_anova, tune_race_win_loss=tune_race_win_loss)
