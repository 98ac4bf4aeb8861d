"""Fitting and prediction for several workflows, running their common step prefixes once."""

from collections.abc import Mapping

import pandas as pd

from tidymod.models.model_fit import ModelFit
from tidymod.plan.execution_state import PipelineOutput
from tidymod.plan.executor import fit_pipelines
from tidymod.plan.nodes import Scorer
from tidymod.plan.shared_prefixes import SharedPipelines
from tidymod.resampling.split import SplitDependence
from tidymod.workflows.fitting import fit_with_calibration_split, get_model_fit
from tidymod.workflows.workflow import Workflow


class _ModelFitScorer(Scorer):
    @property
    def returns_fitted_model(self) -> bool:
        return True

    def score(self, output: PipelineOutput) -> ModelFit:
        return ModelFit.from_pipeline_output(output)


def fit_workflows_together(
    workflows: Mapping[str, Workflow], frame: pd.DataFrame, dependence: SplitDependence
) -> dict[str, ModelFit]:
    without_postprocessor = {
        name: workflow for name, workflow in workflows.items() if workflow.postprocessor is None
    }
    pipelines = [
        workflow.to_pipeline(*workflow.build_source(frame)).replace(scorer=_ModelFitScorer())
        for workflow in without_postprocessor.values()
    ]
    fits = dict(zip(without_postprocessor, fit_pipelines(pipelines, frame), strict=True))
    # A postprocessor may hold out calibration rows, so its workflow is fitted separately.
    return {
        name: fits.get(name)
        or get_model_fit(fit_with_calibration_split(workflow, frame, dependence)).retain_training_data(None)
        for name, workflow in workflows.items()
    }


def get_following_inputs(fits: Mapping[str, ModelFit], frame: pd.DataFrame) -> list[str]:
    """Return the columns that `fits` read from a frame that directly follows the training rows."""
    required = (
        fit.prediction_pipeline.get_required_inputs(frame, fit.model.layout.required_columns)
        for fit in fits.values()
    )
    return sorted(set().union(*required))


def share_preprocessing(fits: Mapping[str, ModelFit]) -> SharedPipelines:
    """Return the `prediction_pipeline` of each of `fits`, with the stages that they share merged."""
    return SharedPipelines.from_pipelines(
        {name: fit.preprocessing for name, fit in fits.items()},
        {name: fit.model.layout.required_columns for name, fit in fits.items()},
    )
