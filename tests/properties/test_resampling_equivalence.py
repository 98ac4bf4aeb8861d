"""Resampling equals a loop of `fit` and `predict`, on any number of workers, for every step and engine."""

from functools import cache

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import tidymod as tm
from tests.models import test_contract as contract
from tests.recipes.parity import group_cases_by_step, load_step_data

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")]

STEP_NAMES = [name for name in group_cases_by_step() if name != "step_profile"]  # it replaces the rows
ENGINE_CASES = {"-".join(case): case for case in contract.ENGINE_CASES}
NAMES = [*STEP_NAMES, *ENGINE_CASES]
METRICS_BY_MODE = {
    "regression": tm.rmse,
    "classification": tm.accuracy,
    "censored regression": tm.concordance_survival,
    "quantile regression": tm.pinball_loss,
    "partition": tm.sse_ratio,
}


def make_step_workflow(name):
    """Follow the step with a ridge model, whose predictions depend on every column that the step writes."""
    topic, case = group_cases_by_step()[name][0]
    data, _ = load_step_data(case.data, topic)
    recipe = (
        case.make_recipe(data)
        >> tm.step_rm(tm.all_date_predictors(), tm.all_datetime_predictors())
        >> tm.step_texthash(tm.all_tokenized_predictors(), num_terms=8)
        >> tm.step_integer(tm.all_nominal_predictors(), tm.all_logical_predictors())
        >> tm.step_impute_mean(tm.all_numeric_predictors())
    )
    outcome = case.formula.split()[0]
    model_type = tm.logistic_reg if outcome == "class" else tm.linear_reg
    return tm.workflow(recipe, model_type(engine="glmnet", penalty=0.1, mixture=0)), data, outcome


def make_engine_workflow(name):
    model = contract.get_cached_fit(ENGINE_CASES[name])
    formula = contract.make_formula(ENGINE_CASES[name])
    return tm.workflow(formula, model.spec), contract.DATA, formula.split()[0]


@cache
def make_job(name):
    """Return the workflow, its resamples, the outcome's name and the metric."""
    workflow, data, outcome = (make_engine_workflow if name in ENGINE_CASES else make_step_workflow)(name)
    tm.set_seed(1)
    return workflow, tm.vfold_cv(data, v=2), outcome, METRICS_BY_MODE[workflow.model.mode]


def resample_workflow(name, worker_count=1):
    workflow, folds, _, metric = make_job(name)
    tm.set_seed(1)
    tm.set_workers(worker_count)
    try:
        control = tm.control_resamples(save_pred=True)
        return tm.fit_resamples(workflow, folds, metrics=tm.metric_set(metric), control=control)
    finally:
        tm.set_workers(None)


@pytest.mark.parametrize("name", NAMES)
def test_resampled_metrics_equal_a_fit_and_predict_loop(name, monkeypatch):
    if name == "step_umap":
        pytest.importorskip("umap")
    # Resampling derives a seed for each fit. A constant one lets the loop draw the same numbers.
    monkeypatch.setattr("tidymod.plan.executor.derive_seed", lambda *keys: 1)
    # Only `fit` makes this draw, which keeps its stream equal to R's.
    monkeypatch.setattr("tidymod.workflows.fitting._skip_recipe_sample", lambda workflow: None)
    workflow, folds, outcome, metric = make_job(name)
    expected = []
    for split in folds["splits"]:
        tm.set_seed(1)
        fitted = tm.fit(workflow, tm.analysis(split))
        assessment = tm.assessment(split)
        if metric is tm.sse_ratio:
            expected.append(tm.sse_ratio_vec(fitted, assessment))
            continue
        predicted = tm.predict(fitted, assessment)
        is_censored = metric is tm.concordance_survival
        truth = tm.Surv(assessment["time"], assessment["seen"]) if is_censored else assessment[outcome]
        scored = predicted.assign(truth=truth)
        expected.append(metric(scored, "truth", predicted.columns[0])[".estimate"].item())
    actual = tm.collect_metrics(resample_workflow(name), summarize=False)[".estimate"]
    np.testing.assert_allclose(actual, expected, rtol=1e-7, equal_nan=False)


# umap-learn would compile for a minute in each worker.
@pytest.mark.parametrize("name", [name for name in NAMES if name != "step_umap"])
def test_predictions_do_not_depend_on_worker_count(name):
    serial, parallel = (tm.collect_predictions(resample_workflow(name, count)) for count in (1, 2))
    assert_frame_equal(parallel, serial, check_exact=True)
