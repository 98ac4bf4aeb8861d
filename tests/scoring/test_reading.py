"""Each supported input type gives the same result, and invalid input raises an error that names the cause."""

import numpy as np
import pandas as pd
import pytest

from tidymod import *

TWO_CLASS = load_data("two_class_example").rename(
    columns={"Class1": ".pred_Class1", "Class2": ".pred_Class2"}
)
HPC = load_data("hpc_cv")
METRICS = metric_set(sens, precision, roc_auc, pr_auc, brier_class, mn_log_loss, gain_capture)


def compute_scores(data, column=".pred_Class1", **options):
    return METRICS(data, "truth", column, estimate="predicted", **options)[".estimate"].tolist()


@pytest.mark.parametrize("dtype", [object, "str", "string", "string[pyarrow]"])
@pytest.mark.parametrize("columns", [["truth"], ["predicted"], ["truth", "predicted"]])
def test_text_columns_score_like_categoricals(dtype, columns):
    assert compute_scores(TWO_CLASS.astype(dict.fromkeys(columns, dtype))) == compute_scores(TWO_CLASS)


@pytest.mark.parametrize("dtype", [bool, int, float, object, "boolean", "Int64", "bool[pyarrow]"])
def test_true_or_one_is_the_event(dtype):
    data = TWO_CLASS.assign(
        **{name: (TWO_CLASS[name] == "Class1").astype(dtype) for name in ("truth", "predicted")}
    )
    assert compute_scores(data) == pytest.approx(compute_scores(TWO_CLASS))
    assert compute_scores(data, event_level="second") == pytest.approx(compute_scores(TWO_CLASS))
    flipped = compute_scores(TWO_CLASS, ".pred_Class2", event_level="second")
    assert compute_scores(data, ".pred_Class2", event_level="first") == pytest.approx(flipped)
    assert summary(conf_mat(data, "truth", "predicted"))[".estimate"][2] == compute_scores(TWO_CLASS)[0]
    assert metrics(data, "truth", "predicted")[".metric"].tolist() == ["accuracy", "kap"]


def test_a_categorical_of_zero_and_one_follows_r():
    truth, estimate = [0, 0, 1, 1], pd.Categorical([0, 1, 1, 1])
    assert sens_vec(truth, estimate) == 1
    with pytest.warns(TidymodWarning, match="event is its first level, 0"):
        assert sens_vec(pd.Categorical(truth), estimate) == 0.5


def test_the_other_levels_probability_is_not_inverted():
    assert compute_scores(TWO_CLASS, ".pred_Class2") == pytest.approx(compute_scores(TWO_CLASS))
    assert compute_scores(TWO_CLASS, event_level="second") == pytest.approx(
        compute_scores(TWO_CLASS, ".pred_Class2", event_level="second")
    )
    flags = pd.DataFrame({"y": [True, False], ".pred_FALSE": [0.1, 0.8]})
    assert roc_auc_vec(flags["y"], flags[".pred_FALSE"]) == 1


def test_probabilities_are_matched_by_name():
    expected = mn_log_loss_vec(HPC["obs"], HPC[["VF", "F", "M", "L"]])
    shuffled = HPC[["L", "VF", "M", "F"]]
    assert mn_log_loss_vec(HPC["obs"], shuffled.add_prefix(".pred_")) == expected
    assert mn_log_loss_vec(HPC["obs"].astype(str), shuffled) == expected
    with pytest.warns(TidymodWarning, match="read in the order of the levels"):
        mn_log_loss_vec(HPC["obs"], shuffled)


@pytest.mark.parametrize("dtype", [object, "float32", "Float64", "Int64", "double[pyarrow]"])
def test_missing_numeric_value_follows_na_rm(dtype):
    data = pd.DataFrame({0: [1, 2, None, 4], "a b": [2, 2, 3, 7]}, index=[3, 3, 1, 0]).astype(dtype)
    assert mae(data, 0, "a b")[".estimate"].item() == pytest.approx(4 / 3)
    assert np.isnan(mae_vec(data[0], data["a b"], na_rm=False))


def test_vectors_align_by_position_not_index():
    assert mae_vec(pd.Series([1, 2], index=[1, 0]), pd.Series([1, 2])) == 0


IDS = [f"id{number}" for number in range(6000)]
INVALID_CALLS = {
    r"rmse\(\): `truth` \(column 'obs'\) must hold numbers": lambda: rmse(HPC, "obs", "VF"),
    r"`estimate` \(column 'VF'\) must hold classes": lambda: accuracy(HPC, "obs", "VF"),
    "not the predicted class": lambda: roc_auc(TWO_CLASS, "truth", "predicted"),
    "Did you mean 'pred'": lambda: HPC >> accuracy("obs", "prd"),
    "same levels in the same order": lambda: sens_vec(HPC["obs"], HPC["obs"].cat.add_categories("XL")),
    "they have 'no', 'yes' and 'No', 'Yes'": lambda: accuracy_vec(["yes", "no"], ["Yes", "No"]),
    "holds 'c', but the levels": lambda: accuracy_vec(pd.Categorical(["a", "b"]), ["a", "c"]),
    "at least two levels": lambda: sens_vec(["a"], ["a"]),
    "has 4 levels": lambda: roc_auc(HPC, "obs", "VF"),
    "and not both": lambda: roc_auc(TWO_CLASS, "truth", starts_with(".pred_")),
    "same length": lambda: rmse_vec([1, 2], [1]),
    "1-D array": lambda: rmse_vec(np.ones((2, 1)), [1, 2]),
    "needs two levels": lambda: sens(HPC, "obs", "pred", estimator="binary"),
    "`estimator` must be one of": lambda: sens(HPC, "obs", "pred", estimator="hand_till"),
    "`event_level` must be one of": lambda: sens(TWO_CLASS, "truth", "predicted", event_level="Class2"),
    "Did you mean 'case_weights'": lambda: rmse_vec([1], [1], case_weight=[1]),
    "Did you mean 'delta'": lambda: huber_loss(HPC, "VF", "F", delt=2),
    "ends in _vec": lambda: rmse(HPC["VF"], HPC["F"]),
    "cannot mix": lambda: metric_set(rmse, accuracy),
    "no quotes": lambda: metric_set("rmse"),
    "need the predicted classes": lambda: METRICS(TWO_CLASS, "truth", ".pred_Class1"),
    "through missing values": lambda: roc_curve(TWO_CLASS.shift(), "truth", ".pred_Class1", na_rm=False),
    "do not group by it": lambda: demographic_parity("Resample")(HPC.groupby("Resample"), "obs", "pred"),
    "6,000 classes": lambda: kap_vec(IDS, IDS),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_metric_raises_for_invalid_input(message):
    with pytest.raises(TidymodError, match=message):
        INVALID_CALLS[message]()


def test_timedeltas_are_scored_in_days():
    truth = pd.Series(pd.to_timedelta(["1 days", "36 hours", None]))
    assert mae_vec(truth, [2, 2, 2]) == 0.75
