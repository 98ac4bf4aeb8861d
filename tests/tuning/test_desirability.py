import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *


@pytest.fixture(scope="module")
def results():
    set_seed(1)
    folds = vfold_cv(load_data("mtcars"), 3)
    flow = workflow("mpg ~ .", decision_tree("regression", min_n=tune()))
    return tune_grid(flow, folds, grid=pd.DataFrame({"min_n": [2, 5, 10, 20]}))


def test_desirability_functions_equal_r():
    expected = load_r_results("extension_packages")["functions"]
    actual = expected[["x"]] >> mutate(
        max=d_max(_.x, 3, 8, scale=2),
        max_data=d_max(_.x, use_data=True, missing=0.2),
        min=d_min(_.x, 3, 8, scale=0.5),
        min_data=d_min(_.x, low=2, use_data=True),
        target=d_target(_.x, 3, 5, 8, scale_low=2, scale_high=0.3),
        target_data=d_target(_.x, use_data=True),
        box=d_box(_.x, 3, 5),
        overall=d_overall(_.max_data, _["min"], _.target_data),
        overall_mean=d_overall(_.max_data, _["min"], _.box, geometric=False, tolerance=0.1),
    )
    assert_matches_r(actual, expected)


def test_show_best_desirability_equals_r(results):
    goals = (
        minimize(rmse),
        maximize("rsq", scale=2),
        target(_.min_n, 1, 5, 30),
        constrain(_.rsq + _.rmse, 0, 10),
    )
    assert_matches_r(
        results >> show_best_desirability(*goals, n=3), load_r_results("extension_packages")["shown"]
    )


def test_one_goal_selects_the_best_candidate(results):
    pd.testing.assert_frame_equal(
        select_best_desirability(results, minimize(rmse)), select_best(results, "rmse")
    )


def test_tied_candidates_are_all_shown(results):
    assert show_best_desirability(results, constrain("min_n", 1, 10), n=1)["min_n"].tolist() == [2, 5, 10]


def test_constant_and_infinite_values_are_scored():
    assert d_max([1, 1], use_data=True).tolist() == [0.5, 0.5]
    assert d_max([1, 3, np.inf], use_data=True).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda results: d_max([1], low=0), "`high` is required"),
        (lambda results: d_max(["a"], 0, 1), "numbers"),
        (lambda results: maximize("rsq", low=1, high=0), "increasing"),
        (lambda results: d_overall([2.0]), "from 0 to 1"),
        (lambda results: desirability(maximize("rsq"), use_data=False), "required"),
        (lambda results: show_best_desirability(results), "one or more goals"),
        (lambda results: show_best_desirability(results, maximize(mae)), "can use only"),
    ],
)
def test_invalid_arguments_raise(results, call, message):
    with pytest.raises(TidymodError, match=message):
        call(results)


def test_eval_time_applies_without_warning_beside_a_static_metric():
    set_seed(1)
    cars = load_data("mtcars") >> mutate(time=Surv(_.mpg, _.vs))
    flow = workflow(recipe("time ~ wt", cars) >> step_poly("wt", degree=tune()), proportional_hazards())
    metrics = metric_set(brier_survival, concordance_survival)
    results = tune_grid(flow, vfold_cv(cars, 2), grid={"degree": [1, 2]}, metrics=metrics, eval_time=[19, 22])
    expected = show_best(results, "brier_survival", eval_time=22).set_index("degree")["mean"].to_dict()
    for goals in ([], [maximize(concordance_survival)]):
        best = show_best_desirability(results, minimize(brier_survival), *goals, eval_time=22)
        assert best.set_index("degree")["brier_survival"].to_dict() == expected
