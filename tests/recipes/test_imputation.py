import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recipes.parity import load_step_data
from tidymod import *

MODEL_IMPUTATION_STEPS = [step_impute_linear, step_impute_knn, step_impute_bag]


def prep_steps(data, steps, **options):
    return prep(recipe("y ~ .", data=data, **options) >> steps)


@pytest.mark.parametrize("impute", [step_impute_mean, step_impute_median, *MODEL_IMPUTATION_STEPS])
def test_missing_values_are_imputed_after_complete_training_data(impute):
    train, new = (part[["x1", "x2", "shop", "y"]] for part in load_step_data())
    new = new.assign(x2=new["x2"].mask(np.arange(16) % 4 == 0)).drop(columns="y")
    baked = bake(prep_steps(train, impute("x2")), new, "x2")["x2"]
    assert baked.notna().all()
    pd.testing.assert_series_equal(baked[new["x2"].notna()], new["x2"].dropna())


@pytest.mark.parametrize("impute", MODEL_IMPUTATION_STEPS)
def test_only_row_without_predictors_stays_missing(impute):
    train = load_step_data()[0][["x1", "x2", "y"]]
    with pytest.warns(TidymodWarning, match="'x2' stays missing in 1 row"):
        baked = bake(prep_steps(train, impute("x2")), pd.DataFrame({"x1": [None, 1.0], "x2": np.nan}))
    assert baked["x2"].isna().tolist() == [True, False]
    assert 11 < baked["x2"][1] < 15


def test_linear_imputation_does_not_treat_novel_level_as_baseline():
    prepped = prep_steps(load_step_data()[0][["x1", "x2", "shop", "y"]], step_impute_linear("x2"))
    with pytest.warns(TidymodWarning, match="hold new levels"):
        assert (
            bake(prepped, pd.DataFrame({"x1": [1.0], "x2": np.nan, "shop": "moon"}), "x2")["x2"].isna().all()
        )


def test_linear_imputation_is_exact_with_collinear_and_constant_columns():
    x = np.arange(20.0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(x**2, "D")
    data = pd.DataFrame({"a": x, "b": 2 * x, "c": 0.1, "day": days, "z": 3 * x + x**2, "y": 0.0})
    prepped = prep_steps(data.assign(z=data["z"].mask(x % 5 == 1)), step_impute_linear("z"))
    np.testing.assert_allclose(juice(prepped)["z"], data["z"], atol=1e-8)
    assert tidy(prepped, number=1)["model"][0]["day"] == pytest.approx(1)


@pytest.mark.parametrize("impute", [step_impute_mode, step_impute_knn, step_impute_bag])
def test_string_is_imputed_with_level_absent_from_new_data(impute):
    train = pd.DataFrame({"x": [1.0, 2, 3, 4, 9], "word": list("aaaab"), "y": 0.0})
    prepped = prep_steps(train, impute("word"), strings_as_factors=False)
    assert bake(prepped, pd.DataFrame({"x": [1.0, 2], "word": ["z", None]}))["word"].tolist() == ["z", "a"]


def test_imputed_nullable_integers_are_rounded():
    data = pd.DataFrame({"n": pd.array([1, 2, 2, None], "Int64"), "y": 0.0})
    assert juice(prep_steps(data, step_impute_mean("n")))["n"].tolist() == [1, 2, 2, 2]


def test_knn_result_is_independent_of_thread_count():
    train = load_step_data()[0]
    single_threaded, multi_threaded = (
        juice(prep_steps(train, step_impute_knn("gappy", options={"nthread": thread_count})))
        for thread_count in (1, 2)
    )
    pd.testing.assert_frame_equal(single_threaded, multi_threaded)


def test_knn_finds_nearest_neighbors_in_large_data():
    x = np.random.default_rng(0).permutation(3000).astype(float)
    prepped = prep_steps(pd.DataFrame({"x": x, "z": x, "y": 0.0}), step_impute_knn("z", neighbors=3))
    assert bake(prepped, pd.DataFrame({"x": [7.2, 2500.1, 1e6], "z": np.nan}))["z"].tolist() == [
        7,
        2500,
        2998,
    ]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.none() | st.floats(-9, 9), min_size=1, max_size=12), st.sampled_from([3, 5, 9]))
def test_vectorized_rolling_statistics_match_numpy_functions(values, window):
    data = pd.DataFrame({"x": pd.Series(values, dtype=float), "y": 0.0})
    for function in (np.median, np.mean, np.min, np.max):
        vectorized, reference = (
            juice(prep_steps(data, step_impute_roll("x", statistic=statistic, window=window)))
            for statistic in (function, lambda x, function=function: function(x))
        )
        pd.testing.assert_frame_equal(vectorized, reference)


@pytest.mark.parametrize(
    ("make_step", "message"),
    [
        (lambda: step_impute_mean("shop"), "'shop' holds categories"),
        (lambda: step_impute_mode("x1"), "'x1' holds numbers"),
        (lambda: step_impute_lower("x1"), "'x1' has the minimum"),
        (lambda: step_impute_roll("gappy", window=4), "`window` must be odd"),
        (lambda: step_impute_knn("gappy", impute_with="gappy"), "selects no other column"),
        (lambda: step_impute_knn("gappy", impute_with="x11"), "Did you mean 'x1'"),
        (lambda: step_impute_bag("gappy", options={"control": {"depth": 3}}), "`control` must be one of"),
    ],
)
def test_imputation_steps_raise_for_invalid_input(make_step, message):
    with pytest.raises(TidymodError, match=message):
        prep_steps(load_step_data()[0], make_step())
