"""The catboost engine equals bonsai's after the same seed."""

import numpy as np
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *

pytest.importorskip("catboost")

CASES = load_r_results("catboost")


def get_case_id(case):
    names = [*case["args"], *case["engine_args"], *(["weighted"] if case["weighted"] else [])]
    return "-".join([case["data"], *names])


def fit_case(case, training):
    spec = boost_tree(case["mode"], **dict(case["args"])) >> set_engine(
        "catboost", **dict(case["engine_args"])
    )
    model = workflow(case["formula"], spec)
    if case["weighted"]:
        training = training.assign(weight=importance_weights(np.resize([1, 2, 3], len(training))))
        model = add_case_weights(model, "weight")
    set_seed(case["seed"])
    return fit(model, training)


@pytest.mark.parametrize("case", CASES, ids=get_case_id)
def test_predictions_and_random_stream_equal_bonsai(case):
    data = load_data(case["data"]).head(case["row_count"])
    is_test = np.arange(1, len(data) + 1) % 10 == 0
    fitted = fit_case(case, data[~is_test])
    assert runif(1)[0] == pytest.approx(case["next_draw"])
    expected = case["predictions"]
    if dict(case["engine_args"]).get("loss_function") == "Poisson":
        expected = np.exp(expected)  # bonsai predicts the log of the mean
    prediction_type = "numeric" if case["mode"] == "regression" else "prob"
    assert_matches_r(predict(fitted, data[is_test], prediction_type), expected, 1e-9)
