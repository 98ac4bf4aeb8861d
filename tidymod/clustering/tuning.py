"""tidyclust's verbs for tuning. They run the same searches as supervised models do."""

from tidymod.core.errors import UsageError
from tidymod.core.validation import check_choice
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.pipe import verb
from tidymod.grids.parameters import ParameterSet
from tidymod.models.spec import ModelSpec, ParameterValues
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import Split
from tidymod.tuning.control import Control
from tidymod.tuning.grid import tune_grid
from tidymod.tuning.metric_validation import Metrics
from tidymod.tuning.results import TuneResults
from tidymod.tuning.search import Grid, SearchArgument, parse_search_arguments
from tidymod.tuning.workflow_sets import SEARCH_FUNCTIONS
from tidymod.workflows.fitting import finalize_model, finalize_workflow
from tidymod.workflows.workflow import PreprocessorInput, Workflow


def _assess_analysis_rows(resamples: ResampleSet) -> ResampleSet:
    """Return `resamples` with each split's analysis rows as its assessment rows."""
    splits = []
    for split in resamples["splits"]:
        splits.append(Split(split.data, split.in_id, split.in_id))
        splits[-1].labels = split.labels
    return resamples.assign(splits=make_object_array(splits))


@verb(Workflow, ModelSpec)
def tune_cluster(
    object: Workflow | ModelSpec,
    *arguments: SearchArgument,
    preprocessor: PreprocessorInput | None = None,
    resamples: ResampleSet | None = None,
    param_info: ParameterSet | None = None,
    grid: Grid = 10,
    metrics: Metrics | None = None,
    control: Control | None = None,
    score_on: str = "assessment",
) -> TuneResults:
    """Score each candidate of a cluster model on each resample.

    It is `tune_grid` for cluster models, which every other search also accepts. The model is fitted to each
    split's analysis rows, and the assessment rows are assigned to its clusters and scored.

    Parameters
    ----------
    {tuning.inputs}
    {tuning.grid}
    metrics : ClusterMetricSet or cluster metric, optional
        The metrics. The default is `sse_within_total` and `sse_total`.
    {tuning.control}
    score_on : {"assessment", "analysis"}, default {default}
        The rows that are predicted and scored. "analysis" gives the metrics of tidyclust 0.2, which does not
        score the held-out rows.

    {tuning.returns_results}

    See Also
    --------
    cluster_metric_set, finalize_workflow_tidyclust

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=2)
    >>> spec = hier_clust(num_clusters=tune())
    >>> results = tune_cluster(spec, "~ mpg + hp", folds, grid={"num_clusters": [2, 3]}, metrics=sse_ratio)
    >>> collect_metrics(results)[["num_clusters", "mean"]].round(2)
       num_clusters  mean
    0             2  0.58
    1             3  0.22

    """
    workflow, resamples = parse_search_arguments(object, arguments, preprocessor, resamples)
    if not workflow.model.has_mode or workflow.model.mode_definition.outcome_type.is_supervised:
        raise UsageError(
            f"tune_cluster() takes a cluster model. For {workflow.model.model}(), use tune_grid()."
        )
    scores_analysis = check_choice("score_on", score_on, ("assessment", "analysis")) == "analysis"
    if scores_analysis and isinstance(resamples, ResampleSet):
        resamples = _assess_analysis_rows(resamples)
    return tune_grid(
        workflow, resamples=resamples, param_info=param_info, grid=grid, metrics=metrics, control=control
    )


SEARCH_FUNCTIONS["tune_cluster"] = tune_cluster


@verb(ModelSpec)
def finalize_model_tidyclust(x: ModelSpec, parameters: ParameterValues) -> ModelSpec:
    """Replace the `tune()` markers of a cluster model with values.

    This is tidyclust's name for `finalize_model`.

    Parameters
    ----------
    x : ModelSpec
        A model specification.
    parameters : DataFrame or dict
        The values by tuning id, as from `select_best`.

    Returns
    -------
    ModelSpec
        The specification with the values.

    Examples
    --------
    >>> finalize_model_tidyclust(k_means(num_clusters=tune()), {"num_clusters": 3}).args
    {'num_clusters': 3}

    """
    return finalize_model(x, parameters)


@verb(Workflow)
def finalize_workflow_tidyclust(x: Workflow, parameters: ParameterValues) -> Workflow:
    """Replace the `tune()` markers of a cluster workflow with values.

    This is tidyclust's name for `finalize_workflow`.

    Parameters
    ----------
    x : Workflow
        A workflow.
    parameters : DataFrame or dict
        The values by tuning id, as from `select_best`.

    Returns
    -------
    Workflow
        The unfitted workflow with the values.

    Examples
    --------
    >>> tunable = workflow("~ .", k_means(num_clusters=tune()))
    >>> extract_spec_parsnip(finalize_workflow_tidyclust(tunable, {"num_clusters": 3})).args
    {'num_clusters': 3}

    """
    return finalize_workflow(x, parameters)
