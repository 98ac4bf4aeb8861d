import inspect

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
R = load_r_results("metrics")
PROBABILITIES = ["VF", "F", "M", "L"]
# Expected values where R raises: mase with too few rows for its lag, rpiq with all weight on one row.
VALUES_WHERE_R_RAISES = {"mase": np.nan, "rpiq": 0}


@pytest.mark.parametrize("family", R["families"])
def test_metric_values_match_r(family):
    calls = R["families"][family]["calls"]
    for sample in R["families"][family]["samples"]:
        data = sample["data"]
        truth, weights = data["truth"], data.get("w")
        estimates = {"prob": data.filter(regex="^p").to_numpy(), "other": data["estimate"]}
        for call, reference in zip(calls, sample["values"], strict=True):
            estimate = estimates.get(getattr(tm, call["name"]).kind, estimates["other"])
            function = getattr(tm, f"{call['name']}_vec")
            actual = function(truth, estimate, case_weights=weights, **(call["options"] or {}))
            expected_value = VALUES_WHERE_R_RAISES[call["name"]] if reference == "error" else float(reference)
            assert actual == pytest.approx(expected_value, rel=1e-9, abs=1e-9, nan_ok=True), (call, data)


@pytest.mark.parametrize("name", ["roc_curve", "pr_curve", "gain_curve", "lift_curve"])
def test_curves_match_r(name):
    for sample in R["curves"]:
        data, expected = sample["data"], sample["curves"][name]
        curve = getattr(tm, name)("truth", starts_with("p"), case_weights="w" if "w" in data else None)
        if expected is None:
            with pytest.raises(TidymodError, match="needs both events and other rows"):
                data >> curve
        else:
            assert_matches_r(data >> curve, expected, 1e-9)


@pytest.mark.parametrize("name", R["directions"])
def test_directions_and_arguments_match_r(name):
    expected = R["directions"][name]
    assert getattr(tm, name).direction == expected["direction"]
    actual = list(inspect.signature(getattr(tm, f"{name}_vec")).parameters)
    if name == "brier_class":
        actual.remove("event_level")
    assert actual == [argument for argument in expected["arguments"] if argument not in ("...", "options")]


def add_weights_and_sites(data):
    row_numbers = np.arange(1, len(data) + 1)
    return data.assign(w=row_numbers % 3 + 1, site=np.array(["x", "y", "z"])[row_numbers % 7 % 3])


HPC, TWO_CLASS = (
    add_weights_and_sites(load_data("hpc_cv")),
    add_weights_and_sites(load_data("two_class_example")),
)
FOLDS, TABLE = HPC.groupby("Resample"), conf_mat(HPC, "obs", "pred")
MIXED = metric_set(roc_auc, accuracy, brier_class, sens, kap, mcc, mn_log_loss, pr_auc, classification_cost)
FAIR = metric_set(
    sens, demographic_parity("site"), equal_opportunity(_.site), equalized_odds("site"), roc_auc
)
TWEAKED = metric_set(metric_tweak("f2", f_meas, beta=2), metric_tweak("micro", sens, estimator="micro"))
SPREAD = new_groupwise_metric(accuracy, "spread", lambda x: x[".estimate"].std())
FRAMES = {
    "grouped": lambda: MIXED(FOLDS, _.obs, _["VF":"L"], estimate=_.pred),
    "weighted": lambda: FOLDS >> MIXED("obs", PROBABILITIES, estimate="pred", case_weights="w"),
    "micro": lambda: MIXED(HPC, "obs", *PROBABILITIES, estimate="pred", estimator="micro"),
    "macro_weighted": lambda: MIXED(HPC, "obs", PROBABILITIES, estimate="pred", estimator="macro_weighted"),
    "binary": lambda: TWO_CLASS >> MIXED("Class1", truth="truth", estimate="predicted"),
    "two_keys": lambda: metric_set(rmse, rsq)(HPC.groupby(["site", "obs"], observed=False), "VF", "F"),
    "aunp": lambda: roc_aunp(HPC, truth="obs", estimate=PROBABILITIES),
    "aunu_two": lambda: roc_aunu(TWO_CLASS, "truth", "Class1", "Class2"),
    "hand_till_two": lambda: roc_auc(TWO_CLASS, "truth", "Class1", "Class2", estimator="hand_till"),
    "usual_classes": lambda: metrics(FOLDS, "obs", "pred", PROBABILITIES),
    "usual_numbers": lambda: HPC >> metrics(truth="VF", estimate="M"),
    "tweaked": lambda: TWEAKED(HPC, "obs", estimate="pred"),
    "fair": lambda: FAIR(TWO_CLASS, "truth", "Class1", estimate="predicted"),
    "fair_grouped": lambda: equal_opportunity("site")(FOLDS, "obs", "pred"),
    "fair_second": lambda: equal_opportunity("site")(TWO_CLASS, "truth", "predicted", event_level="second"),
    "spread": lambda: SPREAD("Resample")(HPC, "obs", "pred"),
    "table": lambda: tidy(TABLE),
    "table_weighted": lambda: HPC >> conf_mat("obs", "pred", case_weights="w") >> tidy(),
    "table_summary": lambda: summary(TABLE),
    "table_summary_micro": lambda: TABLE >> summary(estimator="micro", beta=2),
    "table_summary_second": lambda: summary(
        conf_mat(TWO_CLASS, "truth", "predicted"), 0.3, event_level="second"
    ),
    "grouped_curve": lambda: roc_curve(HPC.round(1).groupby("site"), "obs", PROBABILITIES),
    "second_curve": lambda: pr_curve(TWO_CLASS.head(30), "truth", "Class2", event_level="second"),
}


@pytest.mark.parametrize("name", R["frames"])
def test_result_frames_match_r(name):
    result = FRAMES[name]()
    assert result.index.equals(pd.RangeIndex(len(result)))
    assert_matches_r(result, R["frames"][name], 1e-9)


def test_repr_matches_r():
    assert repr(TABLE).splitlines() == R["printed"]["table"]
    assert repr(metric_set(rmse, huber_loss, msd)).splitlines() == R["printed"]["set"]
