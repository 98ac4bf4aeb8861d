"""For every metric and curve, frequency weights give the result of repeated rows."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod.scoring.metric import Metric

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
METRICS = {name: metric for name in tm.__all__ if type(metric := getattr(tm, name)) is Metric}
METRICS |= {
    name: getattr(tm, name)("site") for name in ("demographic_parity", "equal_opportunity", "equalized_odds")
}
EXTRA_OPTIONS = {
    "ccc": [{"bias": True}],
    "kap": [{"weighting": "quadratic"}],
    "mase": [{"m": 2}, {"m": 7}],
    "mn_log_loss": [{"sum": True}],
}


def make_data(seed, level_count):
    """Return rows with ties, a missing value and weights from 0 to 4."""
    rng = np.random.default_rng(seed)
    row_count, levels = (3, 9, 30)[seed % 3], list("abcd")[:level_count]
    scores = rng.integers(1, 5, (row_count, level_count))
    data = pd.DataFrame(scores / scores.sum(axis=1, keepdims=True), columns=[f"p_{x}" for x in levels])
    data = data.assign(
        truth=pd.Categorical(rng.choice(levels, row_count), levels),
        predicted=pd.Categorical(rng.choice(levels, row_count), levels),
        y=rng.integers(1, 12, row_count).astype(float),
        y_estimate=rng.uniform(1, 12, row_count),
        site=rng.choice(["x", "y"], row_count),
        weight=tm.frequency_weights([2, *rng.integers(0, 5, row_count - 1)]),
    )
    data["quantiles"] = tm.quantile_pred(
        data[["y_estimate"]].to_numpy() + np.array([-1, 0, 2]), [0.1, 0.5, 0.9]
    )
    data.loc[1, ["truth", "y"]] = np.nan
    return data


def repeat_rows(data):
    return data.loc[data.index.repeat(data["weight"].astype(int))]


def get_probability_columns(level_count, name=""):
    return ["p_a"] if level_count == 2 and not name.startswith("roc_aun") else tm.starts_with("p_")


@pytest.mark.parametrize("name", METRICS)
def test_metric_equals_metric_of_repeated_rows(name):
    metric = METRICS[name]
    estimators = [{"estimator": x} for x in metric.estimators] if "estimator" in metric.defaults else []
    for seed in range(8):
        level_count = (2, 4)[seed % 2]
        data = make_data(seed, level_count)
        columns = {
            "numeric": ("y", "y_estimate"),
            "class": ("truth", "predicted"),
            "quantile": ("y", "quantiles"),
            "prob": ("truth", get_probability_columns(level_count, name)),
        }[metric.kind]
        for options in [
            {},
            {"na_rm": False},
            *EXTRA_OPTIONS.get(name, []),
            *(estimators if seed % 2 else []),
        ]:
            weighted = metric(data, *columns, case_weights="weight", **options)
            expected = metric(repeat_rows(data), *columns, **options)
            pd.testing.assert_frame_equal(weighted, expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("name", ["roc_curve", "pr_curve", "gain_curve", "lift_curve", "threshold_perf"])
@pytest.mark.parametrize("seed", [2, 5, 8])
def test_curve_equals_curve_of_repeated_rows(name, seed):
    level_count = 3 if seed == 5 and name != "threshold_perf" else 2
    data, columns = make_data(seed, level_count), get_probability_columns(level_count)
    weighted = getattr(tm, name)(data, "truth", columns, case_weights="weight")
    pd.testing.assert_frame_equal(weighted, getattr(tm, name)(repeat_rows(data), "truth", columns))


def test_confusion_matrix_counts_repeated_rows():
    data = make_data(2, 3)
    weighted = tm.conf_mat(data, "truth", "predicted", case_weights="weight")
    np.testing.assert_array_equal(weighted.table, tm.conf_mat(repeat_rows(data), "truth", "predicted").table)


def test_row_of_weight_zero_is_ignored_even_if_infinite_or_missing():
    assert tm.rmse_vec([1, 2, 3], [np.inf, np.nan, 5], case_weights=[0, 0, 2], na_rm=False) == 2


def test_importance_weights_do_not_depend_on_their_scale():
    truth, estimate, weights = [1, 2, 4, 8], [2, 2, 5, 6], np.array([1, 2, 3, 4])
    for metric in (tm.ccc_vec, tm.rpd_vec, tm.mase_vec):
        expected = metric(truth, estimate, case_weights=weights / 7)
        assert metric(truth, estimate, case_weights=tm.importance_weights(weights)) == pytest.approx(expected)


def test_hand_till_takes_fractional_weights():
    data = make_data(2, 4)
    truth, probabilities, weights = data["truth"], data.filter(like="p_"), data["weight"].astype(float)
    expected = tm.roc_auc_vec(truth, probabilities, case_weights=weights)
    scaled = tm.roc_auc_vec(truth, probabilities, estimator="hand_till", case_weights=weights / 7)
    assert scaled == pytest.approx(expected)
