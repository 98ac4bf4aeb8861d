"""Mistakes that are common in a first week with tidymod get a message that names their cause."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tidymod
from tidymod import *
from tidymod.core.missing_names import RENAMED_FUNCTIONS

DATA = pd.DataFrame({"y": np.arange(12.0) ** 1.3, "x": np.arange(12.0), "zip": ["01", "02", "10"] * 4})
RECIPE = recipe("y ~ x + zip", DATA)


@pytest.fixture(params=["formula", "recipe"])
def fitted(request):
    if request.param == "formula":
        return fit(linear_reg(), "y ~ x + zip", DATA)
    return fit(workflow(RECIPE >> step_dummy("zip"), linear_reg()), DATA)


@pytest.mark.parametrize(
    "join",
    [
        lambda: RECIPE + step_log("x"),
        lambda: RECIPE | step_log("x"),
        lambda: RECIPE >> step_log("x") + step_normalize("x"),
        lambda: linear_reg() + set_engine("lm"),
        lambda: DATA + mutate(a=1),
    ],
)
def test_plus_between_verbs_points_to_the_pipe(join):
    with pytest.raises(TidymodError, match="verbs are joined with `>>`"):
        join()


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: RECIPE >> step_normalize(all_numeric_predictors), "all_numeric_predictors"),
        (lambda: select(DATA, everything), "everything"),
        (lambda: RECIPE >> step_ns("x", deg_free=tune), "tune"),
        (lambda: linear_reg(penalty=tune), "tune"),
        (lambda: workflow(RECIPE, linear_reg), "linear_reg"),
    ],
)
def test_function_without_brackets_is_named(call, name):
    with pytest.raises(TidymodError, match=rf"add the brackets: `{name}\(\)`"):
        call()


def test_piping_into_a_function_asks_for_brackets():
    with pytest.raises(TidymodError, match=r"Write `>> prep\(\)`"):
        RECIPE >> prep


def test_newdata_points_to_new_data(fitted):
    with pytest.raises(TidymodError, match=r"no argument `newdata`. Did you mean 'new_data'"):
        predict(fitted, newdata=DATA)
    with pytest.raises(TidymodError, match=r"no argument `newdata`. Did you mean 'new_data'"):
        fitted >> predict(newdata=DATA)


def test_all_absent_columns_of_new_data_are_listed(fitted):
    with pytest.raises(TidymodError, match=r"new data lack 2 columns that training used: 'x', 'zip'. Add"):
        predict(fitted, DATA[["y"]])
    with pytest.raises(TidymodError, match=r"lack 1 column that training used: 'zip'. Did you mean 'ZIP'"):
        predict(fitted, DATA.rename(columns={"zip": "ZIP"}))


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int64"])
def test_codes_that_lost_their_leading_zeros_give_the_same_predictions(fitted, dtype):
    numeric_data = DATA.assign(zip=DATA["zip"].astype(int).astype(dtype))
    pd.testing.assert_frame_equal(predict(fitted, numeric_data), predict(fitted, DATA))


@pytest.mark.parametrize(("levels", "number"), [(["01", "001", "2"], 1), (["01", "02", "10"], 7)])
def test_ambiguous_or_novel_numeric_code_names_the_reader_option(levels, number):
    fitted = fit(linear_reg(), "y ~ zip", DATA.assign(zip=levels * 4))
    with pytest.raises(TidymodError, match=r"read them as text: pd.read_csv\(path, dtype=\{'zip': str\}\)"):
        predict(fitted, DATA.assign(zip=number))


def test_pandas_function_that_rejects_expressions_is_named():
    with pytest.raises(TidymodError, match=r"pandas' isna\(\) cannot take an expression"):
        pd.isna(_.x)


def test_old_names_point_to_exports():
    for old_name, new_name in RENAMED_FUNCTIONS.items():
        assert new_name in tidymod.__all__
        with pytest.raises(AttributeError, match=rf"Use {new_name}\(\)"):
            getattr(tidymod, old_name)


@pytest.mark.parametrize(
    "code", ["from tidymod import *; step_knnimpute('x')", "from tidymod import step_knnimpute"]
)
def test_uncaught_error_for_an_old_name_shows_the_advice(code):
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.stderr.endswith("Use step_impute_knn(), which replaced it.\n")
