"""The verbs for a fixed set of candidates: `fit_resamples`, `tune_grid`, `last_fit` and `tune_nested`."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import warn
from tidymod.core.validation import check_bool, make_argument_error
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.pipe import verb
from tidymod.grids.parameters import ParameterSet
from tidymod.models.fitting import check_no_tunables
from tidymod.models.spec import ModelSpec
from tidymod.resampling.custom import manual_rset
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import INITIAL_PARTITION_NAMES, Split, ThreeWaySplit
from tidymod.rng.stream import RngSnapshot
from tidymod.targets.outcomes import merge_outcomes
from tidymod.tuning.control import Control, check_control
from tidymod.tuning.metric_validation import EvalTime, Metrics
from tidymod.tuning.results import TuneResults, build_tune_results
from tidymod.tuning.search import Grid, Search, SearchArgument, parse_search_arguments
from tidymod.tuning.selection import select_best
from tidymod.workflows.fitting import finalize_workflow
from tidymod.workflows.workflow import PreprocessorInput, Workflow


def create_grid_search(
    workflow: Workflow,
    resamples: Any,
    param_info: Any = None,
    grid: Any = 10,
    metrics: Any = None,
    control: Any = None,
    eval_time: Any = None,
) -> Search:
    """Return a search that has the candidates of `grid`, none of them evaluated yet."""
    search = Search(workflow, resamples, metrics, control, param_info, eval_time)
    search.add_grid(
        search.resolve_grid(grid) if search.parameter_ids or isinstance(grid, pd.DataFrame) else None
    )
    return search


def _evaluate_all_candidates(search: Search, kind: str) -> TuneResults:
    search.evaluate_candidates(range(len(search.candidates)))
    return build_tune_results(search, kind)


@verb(Workflow, ModelSpec)
def fit_resamples(
    object: Workflow | ModelSpec,
    *arguments: SearchArgument,
    preprocessor: PreprocessorInput | None = None,
    resamples: ResampleSet | None = None,
    metrics: Metrics | None = None,
    eval_time: EvalTime | None = None,
    control: Control | None = None,
) -> TuneResults:
    """Estimate the performance of a workflow by resampling.

    The whole workflow is fitted to each analysis set and scored on the matching assessment set. The fits are
    discarded, and the random stream does not advance. No argument may be marked with `tune()`.

    Parameters
    ----------
    {tuning.inputs}
    {tuning.metrics}
    {survival.eval_time}
    control : Control, optional
        The options, from `control_resamples`.

    {tuning.returns_results}

    See Also
    --------
    collect_metrics, tune_grid, last_fit

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> results = workflow("mpg ~ wt", linear_reg()) >> fit_resamples(folds)
    >>> collect_metrics(results).round(2)
      .metric .estimator  mean  n  std_err          .config
    0    rmse   standard  3.13  3     0.63  pre0_mod0_post0
    1     rsq   standard  0.78  3     0.05  pre0_mod0_post0
    """
    workflow, resamples = parse_search_arguments(object, arguments, preprocessor, resamples)
    check_no_tunables(workflow.get_tunables())
    return _evaluate_all_candidates(
        create_grid_search(workflow, resamples, metrics=metrics, eval_time=eval_time, control=control),
        "resamples",
    )


@verb(Workflow, ModelSpec)
def tune_grid(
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
    """Score each candidate of a grid on each resample.

    A candidate has one value for each argument that is marked with `tune()`. Candidates share the steps that
    they have in common, and one fit serves several values of a parameter where the engine allows it. A
    failed fit is recorded in the notes and reported in a warning, and the search continues.

    Parameters
    ----------
    {tuning.inputs}
    {tuning.grid}
    {tuning.metrics}
    {survival.eval_time}
    {tuning.control}

    {tuning.returns_results}

    See Also
    --------
    show_best, select_best, finalize_workflow, tune_race_anova, show_plan

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> flow = workflow("mpg ~ wt", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_grid(flow, folds, grid=tibble(neighbors=[2, 5, 10]))
    >>> collect_metrics(results, type="wide").round(2)
       neighbors          .config  rmse   rsq
    0          2  pre0_mod1_post0  3.90  0.68
    1          5  pre0_mod2_post0  3.22  0.78
    2         10  pre0_mod3_post0  3.53  0.75
    """
    workflow, resamples = parse_search_arguments(object, arguments, preprocessor, resamples)
    search = create_grid_search(workflow, resamples, param_info, grid, metrics, control, eval_time)
    if not search.parameter_ids:
        warn("Nothing is marked with tune(), so tune_grid() does what fit_resamples() does.")
    return _evaluate_all_candidates(search, "grid" if search.parameter_ids else "resamples")


@verb(Workflow, ModelSpec)
def last_fit(
    object: Workflow | ModelSpec,
    *arguments: SearchArgument,
    preprocessor: PreprocessorInput | None = None,
    split: Split | ThreeWaySplit | None = None,
    metrics: Metrics | None = None,
    eval_time: EvalTime | None = None,
    control: Control | None = None,
    add_validation_set: bool = False,
) -> TuneResults:
    """Fit a workflow on the training rows, and score it on the test rows.

    This is the last step, after a model has been chosen and finalized. `collect_metrics` and
    `collect_predictions` give the test results, and `extract_workflow` gives the fit.

    Parameters
    ----------
    {tuning.object}
    *arguments : preprocessor and Split
        `split` after a workflow, or `preprocessor` and `split` after a model.
    {tuning.preprocessor}
    split : Split or ThreeWaySplit, optional
        The split, as from `initial_split`. It is required, by position or by keyword.
    {tuning.metrics}
    {survival.eval_time}
    control : Control, optional
        The options, from `control_last_fit`.
    add_validation_set : bool, default False
        For a three-way split, whether to fit on the validation rows as well.

    Returns
    -------
    TuneResults
        One row, with the columns `splits`, `id`, `.metrics`, `.notes`, `.predictions` and `.workflow`.

    Examples
    --------
    >>> set_seed(1)
    >>> results = workflow("mpg ~ wt", linear_reg()) >> last_fit(initial_split(load_data("mtcars")))
    >>> collect_metrics(results).round(2)
      .metric .estimator  .estimate          .config
    0    rmse   standard       3.38  pre0_mod0_post0
    1     rsq   standard       0.74  pre0_mod0_post0
    """
    workflow, split = parse_search_arguments(object, arguments, preprocessor, split, "split")
    check_no_tunables(workflow.get_tunables())
    includes_validation = check_bool("add_validation_set", add_validation_set)
    if isinstance(split, ThreeWaySplit):
        rows = np.concatenate([split.train_id, split.val_id]) if includes_validation else split.train_id
        split = Split(split.data, rows, split.test_id, INITIAL_PARTITION_NAMES, split.dependence)
    elif not isinstance(split, Split) or includes_validation:
        function_name = "initial_validation_split" if includes_validation else "initial_split"
        raise make_argument_error("split", f"the result of {function_name}()", split)
    options = check_control(control).replace(
        allow_par=False, extract=lambda fitted: fitted, save_pred=True, save_workflow=False, checkpoint=None
    )
    search = create_grid_search(
        workflow,
        manual_rset([split], ["train/test split"]),
        metrics=metrics,
        eval_time=eval_time,
        control=options,
    )
    search.runner.seed = None  # use the same random numbers as `fit`
    with RngSnapshot().replay_draws():
        results = _evaluate_all_candidates(search, "last_fit")
    fitted = workflow.replace(fitted=results[".extracts"][0][".extracts"][0].fitted)
    return results.drop(columns=".extracts").assign(**{".workflow": make_object_array([fitted])})


@verb(Workflow, ModelSpec)
def tune_nested(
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
    """Estimate the performance of a whole tuning procedure.

    The best score of a grid search is optimistic, because the same resamples chose and scored the candidate.
    Here each outer split runs its own search on its inner resamples, and then scores the candidate that was
    best by the first metric.

    Parameters
    ----------
    {tuning.object}
    *arguments : preprocessor and ResampleSet
        `resamples` after a workflow, or `preprocessor` and `resamples` after a model.
    {tuning.preprocessor}
    resamples : ResampleSet, optional
        The result of `nested_cv`. It is required, by position or by keyword.
    {tuning.grid}
    {tuning.metrics}
    {survival.eval_time}
    control : Control, optional
        The options, from `control_grid`. `save_pred` and `extract` apply to the outer fits only.

    Returns
    -------
    TuneResults
        The columns of `fit_resamples` for each outer split. `.selected` holds its candidate, and `.inner`
        the results of its search.

    Examples
    --------
    >>> set_seed(1)
    >>> nested = nested_cv(load_data("concrete"), vfold_cv(v=2), vfold_cv(v=2))
    >>> flow = workflow("compressive_strength ~ .", nearest_neighbor("regression", neighbors=tune()))
    >>> collect_metrics(tune_nested(flow, nested, grid={"neighbors": [2, 4]})).round(1)
      .metric .estimator  mean  n  std_err          .config
    0    rmse   standard   9.0  2      0.0  pre0_mod0_post0
    1     rsq   standard   0.7  2      0.0  pre0_mod0_post0
    """
    workflow, nested = parse_search_arguments(object, arguments, preprocessor, resamples)
    if not isinstance(nested, ResampleSet) or "inner_resamples" not in nested.columns:
        raise make_argument_error("resamples", "the result of nested_cv()", nested)
    outer, rows = nested.drop(columns="inner_resamples"), []
    inner_control = check_control(control).replace(save_pred=False, extract=None)
    for split_index, inner in enumerate(nested["inner_resamples"]):
        search = create_grid_search(workflow, inner, param_info, grid, metrics, inner_control, eval_time)
        inner_results = _evaluate_all_candidates(search, "grid")
        if search.is_stopped:
            break
        best = select_best(inner_results, metric=search.metrics[0])
        outer_results = fit_resamples(
            finalize_workflow(workflow, best),
            outer.iloc[[split_index]],
            metrics=metrics,
            eval_time=eval_time,
            control=control,
        )
        rows.append(
            outer_results.assign(
                **{".selected": make_object_array([best]), ".inner": make_object_array([inner_results])}
            )
        )
    if not rows:
        raise KeyboardInterrupt
    metadata = rows[0].metadata._replace(
        kind="nested",
        workflow=None,
        unscored={key: unscored for row in rows for key, unscored in row.metadata.unscored.items()},
        outcome=merge_outcomes([row.metadata.outcome for row in rows]),
    )
    return TuneResults.build(pd.concat(map(pd.DataFrame, rows), ignore_index=True), metadata)
