"""Engines on constant columns and on columns of very small scale."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tidymod import *

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
Y = X["a"] + X["b"] ** 2 + 0.3 * rng.normal(size=200)


@pytest.mark.parametrize("mode", ["regression", "classification"])
@pytest.mark.parametrize(
    "spec",
    [svm_rbf(), svm_poly(degree=2), svm_linear(engine="kernlab")],
    ids=lambda spec: spec.model,
)
def test_svm_ignores_constant_column_and_scales_the_others(spec, mode, tmp_path):
    x = X * [1, 1000]
    y, prediction_type = (Y, "numeric") if mode == "regression" else (Y > 1, "prob")

    def fit_seeded(predictors):
        set_seed(1)
        return fit_xy(spec >> set_mode(mode), predictors, y)

    save_model(fit_seeded(x.assign(constant=500.1)), tmp_path / "model")
    actual = predict(load_model(tmp_path / "model"), x.assign(constant=3), prediction_type)
    assert_allclose(actual, predict(fit_seeded(x), x, prediction_type), atol=1e-8)


@pytest.mark.parametrize("neighbors", [0, 3])
@pytest.mark.parametrize(("x_scale", "y_scale"), [(1, 1e-2), (1, 1e-9), (1e-5, 1), (1e-5, 1e-4)])
def test_cubist_is_equivariant_to_small_scales(x_scale, y_scale, neighbors, tmp_path):
    pytest.importorskip("cubist")
    x, spec = 2 * X, cubist_rules(neighbors=neighbors)
    expected = fit_xy(spec, x, Y)
    save_model(fit_xy(spec, x * x_scale, Y * y_scale), tmp_path / "model")
    actual = load_model(tmp_path / "model")
    assert_allclose(predict(actual, x * x_scale) / y_scale, predict(expected, x), atol=1e-5)
    actual_rule, expected_rule = (tidy(model).iloc[0] for model in (actual, expected))
    assert actual_rule["statistic"]["mean"].item() == pytest.approx(
        expected_rule["statistic"]["mean"].item() * y_scale, rel=1e-5
    )
    estimates = expected_rule["estimate"]["estimate"].to_numpy() * y_scale
    assert_allclose(actual_rule["estimate"]["estimate"], [estimates[0], *estimates[1:] / x_scale], rtol=1e-5)
    actual_cut, expected_cut = (float(rule["rule"].split()[3]) for rule in (actual_rule, expected_rule))
    assert actual_cut == pytest.approx(expected_cut * x_scale, rel=1e-6)
