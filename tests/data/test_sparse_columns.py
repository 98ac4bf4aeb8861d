"""Sparse input and output: SciPy matrices, pandas sparse columns and the steps' `sparse` argument."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tidymod import *
from tidymod.core.errors import ArgumentError, DataError

LASSO = linear_reg(penalty=0.01) >> set_engine("glmnet")


def make_matrix(row_count=80, column_count=12):
    rng = np.random.default_rng(1)
    matrix = sparse.random_array((row_count, column_count), density=0.3, rng=rng)
    return matrix, matrix @ rng.normal(size=column_count)


@pytest.mark.parametrize(
    "convert", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix]
)
def test_fit_xy_and_predict_take_scipy_matrix(convert):
    matrix, y = make_matrix()
    expected = predict(fit_xy(LASSO, matrix.toarray(), y), pd.DataFrame(matrix.toarray()))
    fitted = LASSO >> fit_xy(convert(matrix), y)
    pd.testing.assert_frame_equal(fitted >> predict(convert(matrix)), expected)
    assert len(multi_predict(fitted, convert(matrix), penalty=[0.1, 0.2])) == len(y)


def test_predict_matches_matrix_columns_by_position():
    matrix, y = make_matrix()
    frame = pd.DataFrame(matrix.toarray(), columns=list("lkjihgfedcba"))
    fitted = fit(workflow("y ~ .", LASSO), frame.assign(y=y))
    pd.testing.assert_frame_equal(predict(fitted, matrix), predict(fitted, frame))
    with pytest.raises(DataError, match="has 5 columns, but the model was fitted to 12"):
        predict(fitted, matrix.tocsc()[:, :5])


def test_fit_xy_raises_for_complex_matrix():
    matrix, y = make_matrix()
    with pytest.raises(DataError, match="real values"):
        fit_xy(LASSO, matrix * 1j, y)


def test_pandas_sparse_columns_keep_values_and_dtypes():
    frame = pd.DataFrame(
        {
            "count": pd.arrays.SparseArray([0, 3, 0, 0], dtype=pd.SparseDtype("int16", 0)),
            "flag": pd.arrays.SparseArray([False, True, False, True]),
            "gaps": pd.arrays.SparseArray([np.nan, 0.0, 1.5, np.nan]),
            "single": pd.arrays.SparseArray([2, 2, 0.5, 2], dtype=pd.SparseDtype("float32", 2.0)),
        }
    )
    trained = prep(recipe("~ .", frame))
    pd.testing.assert_frame_equal(bake(trained, frame), frame)
    np.testing.assert_array_equal(
        bake(trained, frame, composition="dgCMatrix").toarray(), frame.to_numpy(float)
    )


@pytest.mark.parametrize("spec", [linear_reg(), LASSO, decision_tree("regression")])
def test_sparse_logical_columns_fit_as_dense(spec):
    cars = load_data("mtcars")
    fits = [
        (
            frame := pd.get_dummies(cars["cyl"], "c", drop_first=True, sparse=is_sparse).assign(y=cars["mpg"])
        ).pipe(lambda rows: predict(fit(spec, "y ~ .", rows), rows))
        for is_sparse in (False, True)
    ]
    assert len(frame) == len(fits[0])
    pd.testing.assert_frame_equal(*fits)


@pytest.mark.parametrize(
    ("add_step", "columns", "options"),
    [
        (step_dummy, ["g"], {}),
        (step_dummy, ["g"], {"contrasts": "contr.sum"}),
        (step_count, ["text"], {"pattern": "a"}),
        (step_regex, ["text"], {"pattern": "b"}),
        (step_indicate_na, ["g"], {}),
        (step_holiday, ["day"], {}),
        (step_dummy_extract, ["text"], {"sep": " "}),
        (step_dummy_hash, ["text"], {"num_terms": 4}),
        (step_dummy_multi_choice, ["g", "text"], {}),
    ],
)
def test_sparse_argument_changes_only_storage(add_step, columns, options):
    frame = pd.DataFrame(
        {
            "g": ["u", "v", None, "w"],
            "text": ["a b", "a a", "c", None],
            "day": pd.to_datetime(["2020-01-01", "2020-03-04", None, "2020-12-25"]),
        }
    )
    results = {}
    for value in ("auto", "no", "yes"):
        baked = bake(prep(add_step(recipe("~ .", frame), *columns, sparse=value, **options)), frame)
        results[value] = baked.drop(columns=list(frame), errors="ignore")
    assert all(isinstance(dtype, pd.SparseDtype) for dtype in results["yes"].dtypes)
    pd.testing.assert_frame_equal(results["no"], results["auto"])
    np.testing.assert_array_equal(results["yes"].to_numpy(float), results["no"].to_numpy(float))
    with pytest.raises(ArgumentError, match="sparse"):
        add_step(recipe("~ .", frame), *columns, sparse=True, **options)


def test_bake_to_sparse_matrix_exceeds_dense_limit():
    frame = pd.DataFrame({"g": pd.Categorical(np.arange(300_000) % 10_000)})
    trained = recipe("~ g", frame) >> step_dummy("g", one_hot=True) >> step_scale(all_predictors()) >> prep()
    matrix = bake(trained, None, composition="dgCMatrix")
    assert (matrix.shape, matrix.nnz) == ((300_000, 10_000), 300_000)
    centred = recipe("~ g", frame) >> step_dummy("g") >> step_center(all_predictors()) >> prep()
    with pytest.raises(DataError, match="centred values"):
        bake(centred, None, composition="dgCMatrix")
