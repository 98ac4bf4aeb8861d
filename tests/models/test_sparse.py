"""A design with many indicators gives equal results in dense and sparse storage, and is not densified."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.formulas import contrasts, design
from tidymod.models.engines import xgboost_data
from tidymod.solvers import least_squares
from tidymod.solvers.elastic_net import descent, problem

pytestmark = pytest.mark.filterwarnings("ignore:.*(aliased|missing|not seen)")


def make_data(row_count=3000, level_count=60, seed=1):
    rng = np.random.default_rng(seed)
    codes, x = rng.permutation(row_count) % level_count, rng.normal(size=(row_count, 2))
    signal = (x.sum(axis=1) + rng.normal(size=level_count)[codes]) / 2
    y = signal + rng.normal(size=row_count)
    return pd.DataFrame(
        {
            "large_mean": x[:, 0] + 1e4,
            "g": pd.Categorical(codes.astype(str)),
            "part": np.maximum(x[:, 1], 0),
            "y": y,
            "count": rng.poisson(np.exp(signal / 2)),
            "two": pd.Categorical(np.where(y > 0, "a", "b")),
            "three": pd.qcut(y, 3, labels=["a", "b", "c"]),
            "w": importance_weights(rng.integers(0, 4, row_count) / 2),
        }
    )


@pytest.fixture
def run_dense_and_sparse(monkeypatch):
    """Return a function that calls its argument with dense designs and then with sparse designs."""

    def run_function(function):
        results = []
        monkeypatch.setattr(xgboost_data, "_MAX_BLOCK_VALUES", 20_000)
        monkeypatch.setattr(design, "_MIN_SPARSE_CELLS", 40_000)
        monkeypatch.setattr(design, "_MAX_NONZERO_FRACTION", 1)
        monkeypatch.setattr(contrasts, "_MIN_LAZY_CELLS", 1)
        monkeypatch.setattr(xgboost_data, "_CELLS_PER_TREE", 1)
        for column_threshold in (10**9, 1):
            monkeypatch.setattr(contrasts, "_MIN_LAZY_COLUMNS", column_threshold)
            monkeypatch.setattr(design, "_MIN_SPARSE_COLUMNS", column_threshold)
            set_seed(3)
            results.append(function())
        return results

    return run_function


def fit_dummy_workflow(model, outcome, data, weighted=False, one_hot=False):
    data = data[["large_mean", "g", "part", outcome, *(["w"] if weighted else [])]]
    model_workflow = workflow(recipe(f"{outcome} ~ .", data) >> step_dummy("g", one_hot=one_hot), model)
    return fit(model_workflow >> add_case_weights("w") if weighted else model_workflow, data)


def predict_outcome(model, outcome, data):
    return predict(model, data, type="prob" if outcome in ("two", "three") else "numeric")


def assert_close(dense, sparse, tolerance=1e-7):
    for left, right in zip(dense, sparse, strict=True):
        pd.testing.assert_frame_equal(left, right, rtol=tolerance, atol=tolerance / 10)


@pytest.mark.filterwarnings("ignore:.*are 0 in every training row")
@pytest.mark.parametrize("case", ["plain", "weighted", "one_hot", "unused_level"])
@pytest.mark.parametrize(
    ("model", "outcome"), [(linear_reg(), "y"), (logistic_reg(), "two"), (poisson_reg(), "count")]
)
def test_sparse_lm_and_glm_equal_dense(run_dense_and_sparse, model, outcome, case):
    data = make_data()
    training = data[data["g"] != "7"] if case == "unused_level" else data

    def compute_results():
        model_fit = fit_dummy_workflow(model, outcome, training, case == "weighted", case == "one_hot")
        intervals = [] if outcome == "count" else [predict(model_fit, data, type="conf_int")]
        return tidy(model_fit), glance(model_fit), predict_outcome(model_fit, outcome, data), *intervals

    assert_close(*run_dense_and_sparse(compute_results))


def test_sparse_anova_and_profile_intervals_equal_dense(run_dense_and_sparse):
    data = make_data(8000, 6)

    def compute_results():
        linear_fit = lm("y ~ 0 + g * part + offset(count)", data)
        poisson_fit = glm("count ~ g + part + offset(part)", "poisson", data)
        return (
            tidy(linear_fit),
            anova(linear_fit),
            anova(poisson_fit),
            glance(poisson_fit),
            tidy(poisson_fit, conf_int=True),
        )

    assert_close(*run_dense_and_sparse(compute_results))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ region + g + large_mean",
        "y ~ g + large_mean + region + h",
        "y ~ 0 + h + region + g + constant + large_mean",
        "y ~ constant + of_level + g + part + I(2 * part)",
        "y ~ 0 + g",
    ],
)
def test_sparse_solver_finds_same_aliased_terms(run_dense_and_sparse, formula, monkeypatch):
    data = make_data(seed=5)
    codes = data["g"].cat.codes
    data = data.assign(
        region=(codes % 7).astype(str), h=(data.index % 5).astype(str), of_level=codes / 7, constant=0.3
    )

    def compute_results():
        model_fit = lm(formula, data)
        if design._MIN_SPARSE_COLUMNS == 1:
            assert model_fit.model.state.solution.effects is None
        return (
            tidy(model_fit),
            glance(model_fit),
            predict(model_fit, data, type="pred_int"),
            vcov(model_fit),
            anova(model_fit),
        )

    assert_close(*run_dense_and_sparse(compute_results))


@pytest.mark.filterwarnings("ignore:.*(probabilities|separat)")
def test_single_class_reference_level_needs_no_dense_solve(run_dense_and_sparse, monkeypatch):
    data = make_data(seed=6)
    data.loc[data["g"] == data["g"].cat.categories[0], "two"] = "a"

    def compute_results():
        if design._MIN_SPARSE_COLUMNS == 1:
            monkeypatch.delattr(least_squares, "_compute_qr_factor")
        model_fit = fit_dummy_workflow(logistic_reg(), "two", data)
        return glance(model_fit), predict_outcome(model_fit, "two", data)

    assert_close(*run_dense_and_sparse(compute_results))


def test_steps_and_resampling_on_indicator_columns_equal_dense(run_dense_and_sparse):
    data = make_data(seed=7)[["large_mean", "g", "part", "y"]]
    data.loc[::50, "g"] = np.nan
    steps = (
        recipe("y ~ .", data)
        >> step_dummy("g")
        >> step_zv(all_predictors())
        >> step_naomit(all_predictors())
        >> step_interact("~ part:g_X1")
        >> step_normalize("g_X2")
    )

    def compute_results():
        scores = fit_resamples(workflow(steps, linear_reg()), vfold_cv(data, v=3))
        return bake(prep(steps), None), bake(prep(steps), data), collect_metrics(scores)

    assert_close(*run_dense_and_sparse(compute_results))


@pytest.mark.parametrize("uses_gram_matrix", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lower_limits": -0.1, "upper_limits": 0.3},
        {"mixture": 0},
        {"mixture": 0.5, "standardize": False},
        {"intercept": False},
    ],
)
@pytest.mark.parametrize(
    ("make_spec", "outcome"),
    [(linear_reg, "y"), (logistic_reg, "two"), (poisson_reg, "count"), (multinom_reg, "three")],
)
def test_sparse_glmnet_equals_dense(
    run_dense_and_sparse, make_spec, outcome, options, uses_gram_matrix, monkeypatch
):
    for module in (descent, problem):
        monkeypatch.setattr(module, "is_gram_small", lambda width, entries: uses_gram_matrix)
    data, options = make_data(seed=2).assign(large_mean=lambda rows: rows["large_mean"] - 9990), dict(options)
    model = make_spec(penalty=0.003, mixture=options.pop("mixture", 1)) >> set_engine("glmnet", **options)

    def compute_results():
        model_fit = fit_dummy_workflow(model, outcome, data[data["g"] != "7"], weighted=bool(options))
        return tidy(model_fit), tidy(model_fit, penalty=0.02), predict_outcome(model_fit, outcome, data)

    assert_close(*run_dense_and_sparse(compute_results), 1e-6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("outcome", ["y", "two", "three"])
@pytest.mark.parametrize(
    ("engine", "options"),
    [("xgboost", {}), ("xgboost", {"validation": 0.2, "max_bin": 16}), ("lightgbm", {})],
)
def test_sparse_boosting_with_missing_values_equals_dense(
    run_dense_and_sparse, engine, options, outcome, weighted
):
    pytest.importorskip(engine)
    data, new_data = make_data(9000, seed=3), make_data(seed=4)
    for rows in (data, new_data):
        rows.loc[::17, "part"] = rows.loc[::41, "g"] = np.nan
    mode = "regression" if outcome == "y" else "classification"
    model = boost_tree(mode, trees=6, mtry=30, sample_size=0.8, stop_iter=2 if options else None)
    model = model >> set_engine(engine, **options)
    dense, sparse = run_dense_and_sparse(
        lambda: predict_outcome(fit_dummy_workflow(model, outcome, data, weighted), outcome, new_data)
    )
    pd.testing.assert_frame_equal(dense, sparse, check_exact=True)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("outcome", ["y", "two", "three"])
@pytest.mark.parametrize(
    "options", [{}, {"validation": 0.2, "max_bin": 16}, {"rate_drop": 0.3, "colsample_bytree": 40}]
)
def test_xgboost_fit_without_zeros_equals_dense_booster(run_dense_and_sparse, options, outcome, weighted):
    import xgboost

    data, new_data = make_data(9000, seed=8), make_data(seed=9)
    data.loc[::17, "part"] = new_data.loc[::13, "part"] = new_data.loc[::41, "g"] = np.nan
    mode = "regression" if outcome == "y" else "classification"
    model = boost_tree(mode, trees=8, sample_size=0.8, stop_iter=2 if "validation" in options else None)
    x = xgboost.DMatrix(
        np.random.default_rng(1).choice([0, 1, 0.5, np.nan], (200, 61), p=[0.9, 0.04, 0.03, 0.03])
    )

    def compute_results():
        model_fit = fit_dummy_workflow(model >> set_engine("xgboost", **options), outcome, data, weighted)
        booster = extract_fit_engine(model_fit)
        contributions = booster.predict(x, pred_contribs=True).reshape(200, -1)
        return (
            predict_outcome(model_fit, outcome, new_data),
            pd.DataFrame(booster.predict(x)),
            pd.DataFrame(contributions),
            vi(model_fit),
        )

    dense, sparse = run_dense_and_sparse(compute_results)
    assert_close(dense[:2], sparse[:2], 0)
    assert_close(dense[2:], sparse[2:], 1e-5)


@pytest.mark.parametrize(
    ("model", "outcome"),
    [
        (linear_reg(), "y"),
        (poisson_reg(), "count"),
        (linear_reg(penalty=0.001, engine="glmnet"), "y"),
        (logistic_reg(penalty=0.001, engine="glmnet"), "two"),
        (boost_tree("regression", trees=2), "y"),
        (boost_tree("regression", "lightgbm", trees=2), "y"),
    ],
)
def test_peak_memory_is_below_fifth_of_dense_matrix(model, outcome, tmp_path):
    if model.engine == "lightgbm":
        pytest.importorskip("lightgbm")
    fit_dummy_workflow(model, outcome, make_data(20_000, 250))  # imports and compiles
    data = make_data(40_000, 500)
    tracemalloc.start()
    try:
        model_fit = fit_dummy_workflow(model, outcome, data)
        predictions = predict_outcome(model_fit, outcome, data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 40_000 * 500 * 8 / 5
    save_model(model_fit, tmp_path / "model")
    pd.testing.assert_frame_equal(predict_outcome(load_model(tmp_path / "model"), outcome, data), predictions)


def test_small_design_does_not_import_scipy():
    script = (
        "import sys; from tidymod import *; ames = load_data('ames');"
        "predict(lm('Sale_Price ~ Neighborhood + Latitude', ames), ames); assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("row_count", "options"), [(5000, {}), (3000, {"thresh": 1e-15})])
def test_glmnet_solves_large_collinear_sparse_design_exactly(row_count, options, monkeypatch):
    rng = np.random.default_rng(1)
    codes = rng.permutation(row_count) % 800
    data = pd.DataFrame({"g": pd.Categorical(codes), "region": pd.Categorical(codes // 20)})
    data["y"] = rng.normal(size=800)[codes] + rng.normal(size=40)[codes // 20] + rng.normal(size=row_count)
    model = linear_reg(penalty=1e-4) >> set_engine("glmnet", **options)
    monkeypatch.setattr(design, "_MIN_SPARSE_CELLS", 1)
    actual = predict(fit(model, "y ~ .", data), data)
    monkeypatch.setattr(design, "_MIN_SPARSE_COLUMNS", 10**9)
    pd.testing.assert_frame_equal(actual, predict(fit(model, "y ~ .", data), data), rtol=0, atol=1e-6)
