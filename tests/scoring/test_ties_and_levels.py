"""Tied probabilities, undefined levels, the default event and Unicode levels."""

import math

import numpy as np
import pandas as pd
import pytest

import tidymod as tm

RARE_EVENT = pd.Categorical(["event"] * 3 + ["other"] * 17)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("pr_auc", 0.15), ("average_precision", 0.15), ("gain_capture", 0), ("roc_auc", 0.5)],
)
def test_constant_prediction_scores_chance(name, expected):
    assert getattr(tm, f"{name}_vec")(RARE_EVENT, [0.4] * 20) == pytest.approx(expected)


def test_pr_curve_of_constant_prediction_is_flat():
    curve = tm.pr_curve(pd.DataFrame({"truth": RARE_EVENT, "score": 0.4}), "truth", "score")
    assert curve["precision"].tolist() == pytest.approx([0.15, 0.15])


def test_pr_auc_does_not_reward_a_tie_below_one_correct_row():
    # Across the tie, precision is (1 + 2t) / (1 + 19t) for t from 0 to 1.
    expected = 1 / 3 + 2 / 3 * (2 / 19 + 17 / 19**2 * math.log(20))
    assert tm.pr_auc_vec(RARE_EVENT, [0.9] + [0.4] * 19) == pytest.approx(expected)


@pytest.mark.parametrize("estimator", ["macro", "macro_weighted"])
@pytest.mark.parametrize(
    "name", ["bal_accuracy", "ppv", "npv", "roc_auc", "pr_auc", "average_precision", "gain_capture"]
)
@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
def test_macro_average_omits_unused_level(name, estimator):
    data, metric = tm.load_data("hpc_cv").head(347), getattr(tm, name)
    levels = ["VF", "F", "M", "L"]
    extended = data.assign(
        obs=data["obs"].cat.add_categories("unused"),
        pred=data["pred"].cat.add_categories("unused"),
        unused=0.0,
    )
    is_class = metric.kind == "class"
    expected = metric(data, "obs", "pred" if is_class else levels, estimator=estimator)
    actual = metric(extended, "obs", "pred" if is_class else [*levels, "unused"], estimator=estimator)
    pd.testing.assert_frame_equal(actual, expected)


def make_binary_data(dtype):
    data = pd.DataFrame({"truth": [0, 0, 1, 1], "predicted": [0, 1, 1, 1]}).astype(dtype).astype("category")
    return data.assign(score=[0.1, 0.2, 0.8, 0.9])


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int64", "bool"])
@pytest.mark.parametrize(
    "compute",
    [
        lambda data, **options: tm.roc_auc(data, "truth", "score", **options),
        lambda data, **options: tm.brier_class(data, "truth", "score", **options),
        lambda data, **options: tm.pr_curve(data, "truth", "score", **options),
        lambda data, **options: tm.sens(data, "truth", "predicted", **options),
        lambda data, **options: tm.metric_set(tm.f_meas)(data, "truth", estimate="predicted", **options),
        lambda data, **options: tm.summary(tm.conf_mat(data, "truth", "predicted"), **options),
    ],
)
def test_categorical_binary_truth_warns_unless_event_level_is_given(compute, dtype):
    data = make_binary_data(dtype)
    with pytest.warns(tm.TidymodWarning, match='event_level="second"'):
        default = compute(data)
    pd.testing.assert_frame_equal(default, compute(data, event_level="first"))


def test_event_is_not_ambiguous_where_it_cannot_change_the_result():
    data = make_binary_data("int64").rename(columns={"score": ".pred_1"})
    assert tm.accuracy_vec(data["truth"], data["predicted"]) == 0.75
    assert tm.roc_auc_vec(data["truth"], data[".pred_1"]) == 1
    assert tm.pr_auc_vec(data["truth"].cat.reorder_categories([1, 0]), data[".pred_1"]) == 1
    with pytest.warns(tm.TidymodWarning, match="event is its first level"):
        tm.pr_auc_vec(data["truth"], data[".pred_1"])


@pytest.mark.parametrize("truth_dtype", ["str", "category"])
@pytest.mark.parametrize("estimate_dtype", ["str", "category"])
def test_canonically_equal_levels_are_one_level(truth_dtype, estimate_dtype):
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    truth = pd.Series([composed, decomposed, "tea", "tea"], dtype=truth_dtype)
    estimate = pd.Series([decomposed, decomposed, decomposed, "tea"], dtype=estimate_dtype)
    assert tm.precision_vec(truth, estimate) == pytest.approx(2 / 3)
    scores = pd.Series(np.array([0.9, 0.8, 0.2, 0.1]), name=f".pred_{decomposed}")
    assert tm.roc_auc_vec(truth, scores, event_level="second") == 1
