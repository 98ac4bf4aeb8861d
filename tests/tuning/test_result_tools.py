"""`filter_parameters`, `add_rowindex`, the workflow set helpers, and importance weights in metrics."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.reference.frozen import load_r_results
from tidymod import _

CARS = tm.load_data("mtcars")


def tune_neighbors(neighbors):
    tm.set_seed(1)
    spec = tm.nearest_neighbor("regression", neighbors=tm.tune())
    control = tm.control_grid(save_pred=True, extract=lambda fitted: 1)
    grid = tm.tibble(neighbors=neighbors)
    return tm.tune_grid(spec, "mpg ~ wt", tm.vfold_cv(CARS, v=3), grid=grid, control=control)


@pytest.mark.parametrize("collect", [tm.collect_metrics, tm.collect_predictions, tm.collect_extracts])
def test_filtered_results_equal_a_search_of_the_remaining_candidates(collect):
    results = tune_neighbors([1, 3, 5, 7])
    filtered = results >> tm.filter_parameters(_.neighbors > 1, parameters=tm.tibble(neighbors=[1, 3, 7]))
    actual, expected = (collect(x).drop(columns=".config") for x in (filtered, tune_neighbors([3, 7])))
    pd.testing.assert_frame_equal(actual, expected)
    assert collect(results)["neighbors"].nunique() == 4


def test_filter_parameters_raises_for_invalid_conditions():
    results = tune_neighbors([1, 3])
    for condition, message in [(_.neighbors > 9, "No candidate"), (_.penalty > 0, "penalty")]:
        with pytest.raises(tm.TidymodError, match=message):
            tm.filter_parameters(results, condition)


def test_add_rowindex_joins_saved_predictions_to_the_data():
    indexed = tm.add_rowindex(CARS.set_axis(CARS.index[::-1]))
    joined = tm.collect_predictions(tune_neighbors([3])).merge(indexed, on=".row")
    assert len(joined) == 32
    assert joined["mpg_x"].equals(joined["mpg_y"])
    assert (CARS >> tm.group_by("cyl") >> tm.add_rowindex() >> tm.pull(".row")).tolist() == list(range(32))


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("dot", "mpg ~ ."),
        ("interactions", "mpg ~ (wt + hp + cyl)^2"),
        ("functions", "mpg ~ wt + log(hp) + I(wt^2) + wt:cyl"),
    ],
)
def test_leave_var_out_formulas_matches_r(name, formula):
    expected = load_r_results("result_tools")["formulas"][name]
    actual = tm.leave_var_out_formulas(formula, CARS, full_model=name != "functions")
    assert list(actual) == list(expected)
    assert actual.pop("everything", formula) == formula
    assert actual == {label: f"mpg ~ {' + '.join(np.atleast_1d(expected[label]))}" for label in actual}


def test_leave_var_out_formulas_keeps_offsets_and_quoted_names():
    data = CARS.rename(columns={"wt": "car weight"})
    actual = tm.leave_var_out_formulas("log(mpg) ~ `car weight` + hp + offset(am) - 1", data)
    assert actual["hp"] == "log(mpg) ~ `car weight` + offset(am) + 0"
    with pytest.raises(tm.TidymodError, match="from 2 to"):
        tm.leave_var_out_formulas("mpg ~ hp", data)


def test_updating_a_workflow_removes_only_its_result():
    base = tm.recipe("mpg ~ wt", CARS)
    screen = tm.workflow_set({"a": base, "b": base}, {"lm": tm.linear_reg()})
    screen = tm.workflow_map(screen, resamples=tm.vfold_cv(CARS, v=2))
    updated = screen >> tm.update_workflow_recipe("a_lm", base >> tm.step_log("wt"))
    assert [result is None for result in updated["result"]] == [True, False]
    assert screen["result"][0] is not None
    updated = updated >> tm.update_workflow_model("a_lm", tm.linear_reg(), "mpg ~ I(wt^2)")
    actual = tm.tidy(tm.fit(tm.extract_workflow(updated, "a_lm"), CARS))["estimate"]
    np.testing.assert_allclose(
        actual, tm.tidy(tm.fit(tm.linear_reg(), "mpg ~ I(log(wt)^2)", CARS))["estimate"]
    )


@pytest.mark.parametrize("is_requested", [False, True])
def test_metrics_use_importance_weights_on_request(is_requested):
    data = CARS >> tm.mutate(weight=tm.importance_weights(_.carb))
    flow = tm.workflow("mpg ~ wt", tm.linear_reg()) >> tm.add_case_weights("weight")
    metrics = tm.metric_set(tm.rmse, tm.ccc)  # ccc distinguishes importance weights from counts
    control = tm.control_resamples(save_pred=True, use_importance_weights=is_requested)
    results = tm.fit_resamples(flow, tm.vfold_cv(data, v=3), metrics=metrics, control=control)
    predictions = tm.collect_predictions(results)
    predictions["weight"] = data["weight"].array.take(predictions[".row"].to_numpy())
    weights = "weight" if is_requested else None
    expected = predictions >> tm.group_by("id") >> metrics("mpg", ".pred", case_weights=weights)
    for actual in (tm.collect_metrics(results), tm.compute_metrics(results, metrics)):
        np.testing.assert_allclose(actual["mean"], expected.groupby(".metric")[".estimate"].mean())


def test_set_predictions_warn_of_metric_without_select_best():
    workflows = tm.workflow_set({"weight": "mpg ~ wt"}, {"lm": tm.linear_reg()})
    control = tm.control_resamples(save_pred=True)
    results = tm.workflow_map(workflows, "fit_resamples", resamples=tm.vfold_cv(CARS, v=2), control=control)
    with pytest.warns(tm.TidymodWarning, match="only with select_best=True"):
        assert len(tm.collect_predictions(results, metric="rmse")) == len(CARS)


def test_update_workflow_recipe_names_a_workflow_without_a_recipe():
    screen = tm.workflow_set({"wt": "mpg ~ wt"}, {"lm": tm.linear_reg()})
    with pytest.raises(tm.TidymodError, match=r"'wt_lm' has no recipe to update.*formula"):
        tm.update_workflow_recipe(screen, "wt_lm", tm.recipe("mpg ~ hp", tm.load_data("mtcars")))
