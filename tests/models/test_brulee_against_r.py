"""The brulee engines reach brulee's optima, and their test errors are within its seed-to-seed spread."""

import numpy as np
import pandas as pd
import pytest

import tidymod
from tests.reference.frozen import load_r_results
from tidymod import *

RESULTS = load_r_results("brulee")


def get_case_id(case):
    settings = dict(case["args"]) | dict(case["engine_args"])
    return "-".join([case["model"], case["data"], *(f"{name}={value}" for name, value in settings.items())])


def predict_case(case, seed):
    """Return the predictions for the test rows, and their outcome."""
    data, is_test = load_data(case["data"]).head(600), np.arange(1, 601) % 3 == 0
    mode = "regression" if case["data"] == "concrete" else "classification"
    spec = getattr(tidymod, case["model"])(mode, **dict(case["args"]))
    preprocessor = recipe(case["formula"], data) >> step_normalize(all_predictors())
    model = workflow(preprocessor, set_engine(spec, "brulee", **dict(case["engine_args"])))
    set_seed(seed)
    fitted = fit(model, data[~is_test])
    predictions = predict(fitted, data[is_test], "numeric" if mode == "regression" else "prob")
    return predictions.to_numpy(), data.loc[is_test, case["formula"].split()[0]]


def compute_test_error(case, seed):
    """Return the RMSE or the Brier score."""
    predictions, truth = predict_case(case, seed)
    if case["data"] == "concrete":
        return np.sqrt(np.mean((predictions[:, 0] - truth) ** 2))
    return np.square(predictions - pd.get_dummies(truth).to_numpy()).sum(axis=1).mean() / 2


@pytest.mark.parametrize("case", RESULTS["optima"], ids=get_case_id)
def test_linear_model_reaches_brulee_optimum(case):
    expected = case["predictions"].to_numpy()
    # brulee computes in single precision.
    np.testing.assert_allclose(predict_case(case, 1)[0][:20], expected, atol=1e-3 * expected.max())


@pytest.mark.parametrize("case", RESULTS["spreads"], ids=get_case_id)
def test_median_error_is_within_brulee_spread(case):
    median_error = np.median([compute_test_error(case, seed) for seed in range(1, 8)])
    args = dict(case["args"])
    if "dropout" in args or args.get("activation") == "sigmoid":  # brulee's LBFGS stalls: a listed departure
        assert median_error < np.median(case["errors"])
    else:
        assert min(case["errors"]) <= median_error <= max(case["errors"])
