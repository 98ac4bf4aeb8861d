"""Sparse storage changes no baked value and no prediction, and is never densified."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tidymod import *
from tidymod.data import row_sample
from tidymod.formulas import design


def make_counts(seed, row_count=500, column_count=60):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.7 / np.arange(1, column_count + 1), (row_count, column_count)).astype(float)
    counts[:, 1::2] *= rng.uniform(-0.5, 2, (row_count, column_count // 2))
    counts[:, -1] = 0
    frame = pd.DataFrame(counts + 0.0).add_prefix("x")
    score = counts[:, :12] @ rng.normal(size=12) + rng.normal(size=row_count) / 2
    return frame, {
        "number": score,
        "two": pd.qcut(score, 2, ["a", "b"]),
        "three": pd.qcut(score, 3, list("abc")),
    }


def to_sparse_frame(frame):
    return frame.astype(pd.SparseDtype(float, 0.0))


@pytest.fixture
def small_limits(monkeypatch):
    """Treat small designs as very large."""
    for name in ("_MIN_SPARSE_COLUMNS", "_MIN_SPARSE_CELLS", "_MAX_DENSE_CELLS"):
        monkeypatch.setattr(design, name, 1)
    monkeypatch.setattr(row_sample, "_MIN_SPARSE_CELLS", 1)


STEPS = [step_zv, step_nzv, step_center, step_scale, step_normalize, step_range, step_sqrt]


@pytest.mark.filterwarnings("ignore:.*outside its domain")
@pytest.mark.parametrize("case", ["plain", "missing", "weighted"])
@pytest.mark.parametrize("add_step", STEPS)
@pytest.mark.parametrize("is_large", [False, True])
def test_step_on_sparse_columns_equals_dense(add_step, case, is_large, request):
    frame, new_data = make_counts(1)[0], make_counts(2, 7)[0]
    if case == "missing":
        frame.loc[::9, "x2"] = frame["x4"] = new_data.loc[3, "x5"] = np.nan

    def bake_rows(convert):
        training = convert(frame).assign(dense=np.arange(len(frame)) % 7.0)
        if case == "weighted":
            training["w"] = frequency_weights(np.arange(len(frame)) % 3)
        trained = recipe("~ .", training) >> add_step(all_predictors()) >> prep()
        return bake(trained, convert(new_data).assign(dense=1.0), all_predictors())

    unblocked = bake_rows(pd.DataFrame)
    if is_large:
        request.getfixturevalue("small_limits")
    expected, actual = bake_rows(pd.DataFrame), bake_rows(to_sparse_frame)
    assert list(actual) == list(expected)
    assert isinstance(actual["x0"].dtype, pd.SparseDtype)
    np.testing.assert_array_equal(actual.to_numpy(float), expected.to_numpy())
    np.testing.assert_allclose(expected, unblocked, rtol=1e-12, atol=1e-14)


MODELS = {
    "glmnet": (linear_reg(penalty=0.01) >> set_engine("glmnet"), "number"),
    "glmnet_no_intercept": (linear_reg(penalty=0.01) >> set_engine("glmnet", intercept=False), "number"),
    "glmnet_two": (logistic_reg(penalty=0.01) >> set_engine("glmnet", intercept=False), "two"),
    "glmnet_three": (multinom_reg(penalty=0.02, mixture=0.5) >> set_engine("glmnet"), "three"),
    "liblinear": (svm_linear("regression") >> set_engine("LiblineaR", type=12, epsilon=1e-5), "number"),
    "liblinear_two": (svm_linear("classification") >> set_engine("LiblineaR", wi={"a": 2, "b": 1}), "two"),
    "liblinear_three": (
        svm_linear("classification") >> set_engine("LiblineaR", wi={"a": 1, "b": 3, "c": 2}),
        "three",
    ),
    "xgboost": (boost_tree("regression", trees=5, mtry=30), "number"),
    "lightgbm": (boost_tree("regression", "lightgbm", trees=5, min_n=3), "number"),
}


def fit_and_predict(name, add_step, convert, new_rows=slice(None)):
    spec, outcome = MODELS[name]
    frame, outcomes = make_counts(3)
    training = convert(frame).assign(y=outcomes[outcome])
    set_seed(1)
    fitted = fit(workflow(recipe("y ~ .", training) >> add_step(all_predictors()), spec), training)
    prediction_type = "prob" if name.startswith("glmnet") and outcome != "number" else None
    return fitted, predict(fitted, convert(make_counts(4)[0].iloc[new_rows]), prediction_type)


@pytest.mark.parametrize("add_step", [step_zv, step_normalize])
@pytest.mark.parametrize("name", MODELS)
def test_prediction_depends_on_neither_storage_nor_batch(name, add_step, small_limits, tmp_path):
    if name in ("xgboost", "lightgbm"):
        pytest.importorskip(name)
    fitted, expected = fit_and_predict(name, add_step, to_sparse_frame)
    assert expected.iloc[:, 0].nunique() > 1
    pd.testing.assert_frame_equal(fit_and_predict(name, add_step, pd.DataFrame)[1], expected, atol=1e-8)
    one_row = fit_and_predict(name, add_step, pd.DataFrame, slice(5, 6))[1]
    pd.testing.assert_frame_equal(one_row, expected.iloc[5:6], atol=1e-8)
    save_model(fitted, tmp_path / "model.tidymod")
    loaded, new_data = load_model(tmp_path / "model.tidymod"), make_counts(4)[0]
    pd.testing.assert_frame_equal(predict(loaded, new_data), predict(fitted, new_data))


@pytest.mark.parametrize("name", [name for name in MODELS if name.startswith(("glmnet", "liblinear"))])
def test_implicit_shift_equals_dense_matrix(name, request):
    expected = tidy(fit_and_predict(name, step_normalize, pd.DataFrame)[0])
    request.getfixturevalue("small_limits")
    actual = tidy(fit_and_predict(name, step_normalize, to_sparse_frame)[0])
    pd.testing.assert_frame_equal(actual, expected, atol=1e-6 if name.startswith("glmnet") else 1e-3)


@pytest.mark.parametrize("name", ["glmnet_two", "liblinear_two", "xgboost", "lightgbm"])
def test_normalized_counts_are_not_densified(name):
    if name in ("xgboost", "lightgbm"):
        pytest.importorskip(name)
    spec, outcome = MODELS[name]
    rng = np.random.default_rng(5)
    matrix = sparse.random_array((30_000, 1000), density=0.003, rng=rng)
    columns = {
        f"x{i}": pd.arrays.SparseArray.from_spmatrix(column.T)
        for i, column in enumerate(sparse.csr_matrix(matrix.T))
    }
    y = matrix @ rng.normal(size=1000) + rng.normal(size=30_000)
    frame = pd.DataFrame({**columns, "y": y if outcome == "number" else pd.qcut(y, 2, ["a", "b"])})
    steps = recipe("y ~ .", frame) >> step_zv(all_predictors()) >> step_normalize(all_predictors())
    fit_and_predict(name, step_zv, pd.DataFrame)  # imports the engine
    tracemalloc.start()
    predictions = predict(fit(workflow(steps, spec), frame), frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predictions.notna().all().all()
    assert peak < 8 * 30_000 * 1000 / 4


def make_documents(seed, row_count):
    rng = np.random.default_rng(seed)
    ranks = np.floor(300 ** rng.random((row_count, 8))).astype(int)
    texts = [" ".join(f"w{rank}" for rank in row) for row in ranks]
    return pd.DataFrame({"text": texts, "y": (ranks % 3).sum(axis=1) + rng.normal(size=row_count)})


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("add_step", [step_zv, step_normalize])
@pytest.mark.parametrize("name", ["glmnet", "liblinear", "xgboost", "lightgbm"])
def test_prediction_depends_on_neither_sparse_argument_nor_blueprint(name, add_step, is_large, request):
    if name in ("xgboost", "lightgbm"):
        pytest.importorskip(name)
    if is_large:
        request.getfixturevalue("small_limits")
    training, new_data = make_documents(1, 800), make_documents(2, 600)

    def predict_rows(storage, composition):
        steps = (
            recipe("y ~ text", training)
            >> step_tokenize("text")
            >> step_tokenfilter("text", max_tokens=130)
            >> step_tf("text", sparse=storage)
            >> add_step(all_predictors())
        )
        blueprint = default_recipe_blueprint(composition=composition)
        set_seed(1)
        fitted = fit(workflow(spec=MODELS[name][0]) >> add_recipe(steps, blueprint=blueprint), training)
        predictions = predict(fitted, new_data)
        pd.testing.assert_frame_equal(predict(fitted, new_data[5:8]), predictions[5:8], rtol=1e-12)
        return predictions

    expected = predict_rows("no", "tibble")
    assert expected[".pred"].nunique() > 1
    for storage, composition in [("yes", "tibble"), ("auto", "dgCMatrix")]:
        pd.testing.assert_frame_equal(predict_rows(storage, composition), expected, check_exact=True)


@pytest.mark.parametrize("name", ["glmnet", "liblinear", "xgboost", "lightgbm"])
def test_scipy_input_equals_dense_input(name, small_limits):
    if name in ("xgboost", "lightgbm"):
        pytest.importorskip(name)
    (frame, outcomes), new_data = make_counts(5), make_counts(6)[0]
    predictions = []
    for convert in (lambda x: pd.DataFrame(x).rename(columns=str), sparse.csr_array, sparse.coo_matrix):
        set_seed(1)
        fitted = fit_xy(MODELS[name][0], convert(frame.to_numpy()), outcomes["number"])
        predictions.append(predict(fitted, convert(new_data.to_numpy())))
        pd.testing.assert_frame_equal(predictions[-1], predictions[0], check_exact=True)
