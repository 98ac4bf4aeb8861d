"""Workflow sets, and `workflow_map`, which runs one tuning function on each workflow."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import Any, ClassVar

import pandas as pd

from tidymod.core.errors import (
    ArgumentError,
    TidymodError,
    UsageError,
    format_count,
    format_list,
    redirect_warnings,
    suggest_closest_match,
    warn,
)
from tidymod.core.validation import check_bool, check_choice, make_argument_error
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.aliases import ColumnName
from tidymod.dsl.argument_types import Estimator
from tidymod.dsl.pipe import verb
from tidymod.models.engines.sklearn import to_model_spec
from tidymod.models.fitting import check_no_tunables
from tidymod.models.spec import ModelSpec
from tidymod.rng.stream import sample_int, using_seed
from tidymod.tuning.grid import create_grid_search, fit_resamples, tune_grid
from tidymod.tuning.results import TuneResults, build_tune_results
from tidymod.tuning.search import Search, evaluate_searches
from tidymod.tuning.selection import extract_workflow
from tidymod.workflows.workflow import PreprocessorInput, Workflow, add_case_weights, workflow

# The functions that `workflow_map` can call, by name. Each search module registers its own.
SEARCH_FUNCTIONS: dict[str, Callable[..., Any]] = {"tune_grid": tune_grid, "fit_resamples": fit_resamples}
MAX_WORKFLOWS = 100_000
_MAX_HEADING_WORKFLOWS = 5
_RESAMPLING_OPTIONS = ("resamples", "metrics", "eval_time", "control")
_GRID_OPTIONS = (*_RESAMPLING_OPTIONS, "param_info", "grid")
_ALL_OPTIONS = (*_GRID_OPTIONS, "iter", "objective", "initial")


class WorkflowOptions(dict[str, Any]):
    def format_cell(self) -> str:
        return f"<opts[{len(self)}]>"


class WorkflowSet(KeyedFrame):
    """A frame with a row per workflow. `result` is None before a run, and the exception after a failure."""

    noun: ClassVar[str] = "a workflow set"
    key_columns = ("wflow_id", "info", "option", "result")

    def format_heading(self) -> str:
        lines = [f"# A workflow set: {len(self)} x {self.shape[1]}"]
        for workflow_id, result in zip(self["wflow_id"], self["result"], strict=True):
            if isinstance(result, TuneResults) and (unscored := result.describe_unscored_rows()):
                lines.append(f"# {workflow_id}: {unscored}")
        if (other_count := len(lines) - 1 - _MAX_HEADING_WORKFLOWS) > 0:
            lines[-other_count:] = [f"# and {format_count(other_count, 'other workflow')} with unscored rows"]
        return "\n".join(lines)

    def _to_display_frame(self) -> pd.DataFrame:
        return (
            super()
            ._to_display_frame()
            .assign(result=[_format_result_cell(result) for result in self["result"]])
        )

    def get_row_index(self, id: Any) -> int:
        ids = self["wflow_id"].tolist()
        if not isinstance(id, str) or id not in ids:
            raise ArgumentError(f"No workflow has the id {id!r}. {suggest_closest_match(id, ids)}")
        return ids.index(id)

    def get_workflows(self) -> dict[str, Workflow]:
        ids = self["wflow_id"].tolist()
        if repeated := [id for id, count in Counter(ids).items() if count > 1]:
            raise ArgumentError(f"Each workflow needs a unique id, but {format_list(repeated)} is repeated.")
        return {id: info["workflow"].iloc[0] for id, info in zip(ids, self["info"], strict=True)}

    def get_results(self) -> dict[str, TuneResults]:
        """Return the results by workflow id. A workflow that failed is omitted, with a warning."""
        results = dict(zip(self.get_workflows(), self["result"], strict=True))
        if pending_ids := [id for id, result in results.items() if result is None]:
            raise UsageError(
                f"The workflows {format_list(pending_ids)} have no results. "
                "Call workflow_map(), and keep its result."
            )
        failed = {id: result for id, result in results.items() if isinstance(result, Exception)}
        if len(failed) == len(results):
            raise UsageError(f"No workflow has results. {next(iter(failed.values()), 'The set is empty.')}")
        if failed:
            warn(f"The workflows {format_list(failed)} failed, and are left out.")
        return {id: result for id, result in results.items() if id not in failed}


def _format_result_cell(result: Any) -> str:
    if not isinstance(result, TuneResults):
        return "<list [0]>" if result is None else "<error>"
    kind = {"resamples": "rsmp", "race": "race"}.get(result.metadata.kind, "tune")
    has_errors = any((notes["type"] == "error").any() for notes in result[".notes"] if len(notes))
    return f"<{kind}[{'x' if has_errors else '+'}]>"


def build_workflow_info(workflow: Workflow) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "workflow": make_object_array([workflow]),
            "preproc": workflow.preprocessor_kind.replace("variables", "workflow_variables"),
            "model": workflow.model.model,
            "comment": "",
        }
    )


def _build_workflow_set(workflows: Mapping[str, Workflow], results: Sequence[Any]) -> WorkflowSet:
    columns = {
        "wflow_id": list(workflows),
        "info": make_object_array([build_workflow_info(workflow) for workflow in workflows.values()]),
        "option": make_object_array([WorkflowOptions() for _ in workflows]),
        "result": make_object_array(results),
    }
    return WorkflowSet.build(columns, None)


def _name_items(argument: str, items: Any, get_name: Callable[[Any], str]) -> list[tuple[str, Any]]:
    if not isinstance(items, Mapping | list | tuple) or not items:
        raise make_argument_error(argument, "a dict or a list that is not empty", items)
    if isinstance(items, Mapping):
        return [(str(name), item) for name, item in items.items()]
    names = [get_name(item) for item in items]
    return [
        (name if names.count(name) == 1 else f"{name}_{number}", item)
        for number, (name, item) in enumerate(zip(names, items, strict=True), 1)
    ]


def workflow_set(
    preproc: Mapping[str, PreprocessorInput] | Sequence[PreprocessorInput],
    models: Mapping[str, ModelSpec | Estimator] | Sequence[ModelSpec | Estimator],
    cross: bool = True,
    case_weights: ColumnName | None = None,
) -> WorkflowSet:
    """Create a set of workflows from preprocessors and models.

    Use it to screen many combinations on the same resamples, with `workflow_map` and `rank_results`. Each
    workflow's id joins the names of its preprocessor and its model with an underscore.

    Parameters
    ----------
    preproc : dict or list
        Formulas, recipes or `workflow_variables`. The items of a list are named by their kind.
    models : dict or list
        Model specifications or scikit-learn estimators. The items of a list are named by their model type.
    cross : bool, default True
        Whether to combine every preprocessor with every model. Otherwise they are paired in order, and a
        single item is paired with all of the others.
    case_weights : column, optional
        The column of case weights for every workflow.

    {tuning.returns_set}

    Examples
    --------
    >>> workflow_set({"wt": "mpg ~ wt", "hp": "mpg ~ hp"}, {"lm": linear_reg()})
    # A workflow set: 2 x 4
      wflow_id             info     option      result
    0    wt_lm  <frame [1 x 4]>  <opts[0]>  <list [0]>
    1    hp_lm  <frame [1 x 4]>  <opts[0]>  <list [0]>
    """
    named_preprocessors = _name_items("preproc", preproc, lambda item: workflow(item).preprocessor_kind)
    named_models = _name_items("models", models, lambda item: to_model_spec(item).model)
    if check_bool("cross", cross) or 1 in (len(named_preprocessors), len(named_models)):
        if (count := len(named_preprocessors) * len(named_models)) > MAX_WORKFLOWS:
            raise ArgumentError(f"That makes {count:,} workflows; the limit is {MAX_WORKFLOWS:,}.")
        pairs = list(product(named_preprocessors, named_models))
    elif len(named_preprocessors) == len(named_models):
        pairs = list(zip(named_preprocessors, named_models, strict=True))
    else:
        raise ArgumentError(
            f"With cross=False, {len(named_preprocessors)} preprocessors cannot pair with "
            f"{len(named_models)} models."
        )
    workflows = {f"{name}_{model_name}": workflow(item, model) for (name, item), (model_name, model) in pairs}
    if len(workflows) < len(pairs):
        raise ArgumentError("Two pairings have the same id. Rename a preprocessor or a model.")
    if case_weights is not None:
        workflows = {id: add_case_weights(member, case_weights) for id, member in workflows.items()}
    return _build_workflow_set(workflows, [None] * len(workflows))


def as_workflow_set(**objects: Workflow | TuneResults) -> WorkflowSet:
    """Create a workflow set from existing workflows or results.

    Use it to compare models that were tuned separately. `bind_rows` joins it to another set.

    Parameters
    ----------
    **objects : Workflow or TuneResults
        Workflows, or results that were run with `save_workflow=True`. Each keyword becomes a `wflow_id`.

    {tuning.returns_set}

    Examples
    --------
    >>> as_workflow_set(wt=workflow("mpg ~ wt", linear_reg()), hp=workflow("mpg ~ hp", linear_reg()))
    # A workflow set: 2 x 4
      wflow_id             info     option      result
    0       wt  <frame [1 x 4]>  <opts[0]>  <list [0]>
    1       hp  <frame [1 x 4]>  <opts[0]>  <list [0]>
    """
    for name, item in objects.items():
        if not isinstance(item, Workflow | TuneResults):
            raise make_argument_error(name, "a workflow or tuning results", item)
    workflows = {
        name: item if isinstance(item, Workflow) else extract_workflow(item) for name, item in objects.items()
    }
    return _build_workflow_set(
        workflows, [None if isinstance(item, Workflow) else item for item in objects.values()]
    )


def _update_options(
    x: WorkflowSet,
    id: Any,
    names: Iterable[str],
    update_options: Callable[[WorkflowOptions], Mapping[str, Any]],
) -> WorkflowSet:
    for name in names:
        check_choice("an option", name, _ALL_OPTIONS)
    selected_indices = (
        range(len(x))
        if id is None
        else [x.get_row_index(workflow_id) for workflow_id in ([id] if isinstance(id, str) else id)]
    )
    options = [
        WorkflowOptions(update_options(current_options)) if index in selected_indices else current_options
        for index, current_options in enumerate(x["option"])
    ]
    return x.assign(option=make_object_array(options))


@verb(WorkflowSet)
def option_add(
    x: WorkflowSet, *, id: str | Sequence[str] | None = None, strict: bool = False, **options: Any
) -> WorkflowSet:
    """Set tuning arguments for some or all workflows of a set.

    `workflow_map` passes them to the tuning function. Use it to give one workflow its own grid or ranges.

    Parameters
    ----------
    x : WorkflowSet
        The workflow set.
    id : str or sequence of str, optional
        The workflows to change. The default is all.
    strict : bool, default False
        Whether replacing an existing option is an error.
    **options
        Any of `resamples`, `param_info`, `grid`, `metrics`, `eval_time`, `control`, `iter`, `objective` and
        `initial`.

    {tuning.returns_set}

    Examples
    --------
    >>> models = {"lm": linear_reg(), "tree": decision_tree("regression", min_n=tune())}
    >>> workflow_set({"all": "mpg ~ ."}, models) >> option_add(id="all_tree", grid=20)
    # A workflow set: 2 x 4
       wflow_id             info     option      result
    0    all_lm  <frame [1 x 4]>  <opts[0]>  <list [0]>
    1  all_tree  <frame [1 x 4]>  <opts[1]>  <list [0]>
    """

    def merge_options(current_options: WorkflowOptions) -> dict[str, Any]:
        if strict and (duplicate_names := current_options.keys() & options.keys()):
            raise ArgumentError(f"The options {format_list(sorted(duplicate_names))} are set already.")
        return current_options | options

    return _update_options(x, id, options, merge_options)


@verb(WorkflowSet)
def option_remove(x: WorkflowSet, *names: str) -> WorkflowSet:
    """Remove tuning arguments from every workflow of a set.

    It undoes `option_add`, or clears the arguments that an earlier `workflow_map` stored.

    Parameters
    ----------
    x : WorkflowSet
        The workflow set.
    *names : str
        The options to remove, such as "grid".

    {tuning.returns_set}

    Examples
    --------
    >>> screen = workflow_set({"all": "mpg ~ ."}, {"lm": linear_reg()}) >> option_add(grid=20)
    >>> option_remove(screen, "grid")
    # A workflow set: 1 x 4
      wflow_id             info     option      result
    0   all_lm  <frame [1 x 4]>  <opts[0]>  <list [0]>
    """
    return _update_options(
        x,
        None,
        names,
        lambda current_options: {
            name: current_options[name] for name in current_options if name not in names
        },
    )


@verb(WorkflowSet)
def workflow_map(
    object: WorkflowSet,
    fn: str | Callable[..., Any] = "tune_grid",
    verbose: bool = False,
    seed: int | None = None,
    **options: Any,
) -> WorkflowSet:
    """Run a tuning function on each workflow of a set.

    Workflows with nothing to tune are resampled. In a grid search, workflows with the same resamples and
    control fit their shared steps once. If a workflow fails, it gives a warning and the others run.

    Parameters
    ----------
    object : WorkflowSet
        The workflow set.
    fn : str or callable, default "tune_grid"
        `tune_grid`, `fit_resamples`, `tune_bayes`, `tune_sim_anneal`, `tune_race_anova` or
        `tune_race_win_loss`, or its name. Cluster models also take `tune_cluster`.
    verbose : bool, default False
        Whether to print the ids of the workflows as they start.
    seed : int, optional
        The seed that is set for each workflow. By default it is drawn from the stream of `set_seed`.
    **options
        Arguments for `fn`, as in `option_add`. They replace each workflow's options of the same name.
        Every workflow needs `resamples`.

    Returns
    -------
    WorkflowSet
        The set, whose `result` column holds each workflow's results, or the exception if it failed.

    See Also
    --------
    rank_results, extract_workflow_set_result, fit_best

    Examples
    --------
    >>> screen = workflow_set({"wt": "mpg ~ wt", "hp": "mpg ~ hp"}, {"lm": linear_reg()})
    >>> screen >> workflow_map(resamples=vfold_cv(load_data("mtcars"), v=3))
    # A workflow set: 2 x 4
      wflow_id             info     option     result
    0    wt_lm  <frame [1 x 4]>  <opts[1]>  <rsmp[+]>
    1    hp_lm  <frame [1 x 4]>  <opts[1]>  <rsmp[+]>
    """
    name = str(check_choice("fn", getattr(fn, "__name__", fn), SEARCH_FUNCTIONS))
    seed = int(sample_int(10_000, 1)[0]) + 1 if seed is None else seed
    x = option_add(object, **options)
    results: dict[str, Any] = {}
    searches: dict[str, Search] = {}
    separate_runs: dict[str, Callable[[], Any]] = {}
    for (id, member), workflow_options in zip(x.get_workflows().items(), x["option"], strict=True):
        if "resamples" not in workflow_options:
            raise ArgumentError(f"The workflow {id!r} has no `resamples`. Pass them to workflow_map().")
        has_tunables = bool(member.get_tunables())
        if has_tunables and name not in ("tune_grid", "fit_resamples"):
            separate_runs[id] = partial(SEARCH_FUNCTIONS[name], member, **workflow_options)
            continue
        with _isolate_workflow_run(id, seed, results):
            if name == "fit_resamples":
                check_no_tunables(member.get_tunables())
            if has_tunables and (unsupported_names := workflow_options.keys() - set(_GRID_OPTIONS)):
                raise ArgumentError(f"tune_grid() has no argument {format_list(sorted(unsupported_names))}.")
            supported_names = _GRID_OPTIONS if has_tunables else _RESAMPLING_OPTIONS
            searches[id] = create_grid_search(
                member, **{key: workflow_options[key] for key in supported_names if key in workflow_options}
            )
    if not _run_batched_searches(searches, seed, results, verbose):
        separate_runs = {}
    for id, run in separate_runs.items():
        if verbose:
            print(f"{name}: {id}")
        try:
            with _isolate_workflow_run(id, seed, results):
                results[id] = run()
        except KeyboardInterrupt:
            warn("The work was interrupted. This set holds the workflows that had finished.")
            break
        if isinstance(results[id], TuneResults) and results[id].metadata.is_stopped:
            break
    if results and all(isinstance(result, Exception) for result in results.values()):
        raise next(iter(results.values()))
    return x.assign(result=make_object_array([results.get(id) for id in x["wflow_id"]]))


def _run_batched_searches(
    searches: dict[str, Search], seed: int, results: dict[str, Any], verbose: bool
) -> bool:
    """Run searches with the same resamples and control in one plan. Return False after an interruption."""
    batches: dict[Any, dict[str, Search]] = {}
    for name, search in searches.items():
        batches.setdefault((id(search.resamples), search.control), {})[name] = search
    for batch in batches.values():
        if verbose:
            print(f"resampling together: {', '.join(batch)}")
        fits = [(search, index) for search in batch.values() for index in range(len(search.candidates))]
        evaluate_searches(list(batch.values()), fits)
        for name, search in batch.items():
            if search.evaluated or not results:
                with _isolate_workflow_run(name, seed, results):
                    results[name] = build_tune_results(
                        search, "grid" if search.parameter_ids else "resamples"
                    )
        if search.is_stopped:
            return False
    return True


@contextmanager
def _isolate_workflow_run(id: str, seed: int, results: dict[str, Any]) -> Iterator[None]:
    """Set `seed`, prefix warnings with the workflow's `id`, and store a TidymodError in `results`."""
    messages: list[str] = []
    try:
        with using_seed(seed), redirect_warnings(messages.append):
            yield
    except TidymodError as error:
        results[id] = error
        messages.append(f"It failed. {error}")
    for message in messages:
        warn(f"Workflow {id!r}: {message}")
