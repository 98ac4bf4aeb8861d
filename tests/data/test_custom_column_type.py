"""Column types from outside the package, used through the public interface alone."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.data.custom_column_types import step_quarter_index, step_range_width
from tidymod.extend import ArgumentError, ColumnType, DataError, UsageError, register_column_type

ROW_COUNT = 40
RNG = np.random.default_rng(1)
NUMBERS = pd.DataFrame({"quarter": np.arange(1.0, ROW_COUNT + 1), "range": RNG.integers(1, 9, ROW_COUNT) / 2})
NUMBERS["y"] = NUMBERS["quarter"] - 3 * NUMBERS["range"] + RNG.normal(size=ROW_COUNT)
DATA = NUMBERS.assign(
    quarter=pd.period_range("2000Q1", periods=ROW_COUNT, freq="Q"),
    range=pd.arrays.IntervalArray.from_arrays(np.ones(ROW_COUNT), 1 + NUMBERS["range"], closed="both"),
)
CUSTOM_NAMES = ["quarter", "range"]


def make_recipe():
    return (
        tm.recipe("y ~ .", DATA)
        >> step_quarter_index(tm.has_type("quarter"))
        >> step_range_width(tm.has_type("range"))
    )


def fit_workflow(recipe, data):
    return tm.fit(tm.workflow(recipe, tm.linear_reg()), data)


def tune_neighbors(recipe, data):
    tm.set_seed(1)
    workflow = tm.workflow(recipe, tm.nearest_neighbor(mode="regression", neighbors=tm.tune()))
    grid = pd.DataFrame({"neighbors": [2, 5]})
    return tm.collect_metrics(tm.tune_grid(workflow, tm.vfold_cv(data, v=3), grid=grid))


@pytest.mark.parametrize("name", CUSTOM_NAMES)
def test_has_type_selects_the_column(name):
    assert list(tm.select(DATA, tm.has_type(name))) == [name]
    assert [name] in tm.summary(tm.recipe("y ~ .", DATA))["type"].tolist()


def test_glimpse_prints_the_label(capsys):
    tm.glimpse(DATA)
    assert "<qtr> 2000Q1, 2000Q2" in capsys.readouterr().out


def test_bake_returns_the_columns_unchanged():
    data = DATA.copy()
    data.loc[3, CUSTOM_NAMES] = None
    prepped = tm.prep(tm.recipe("y ~ .", data))
    pd.testing.assert_frame_equal(tm.bake(prepped, None), data)
    pd.testing.assert_frame_equal(tm.bake(prepped, data.head(5)), data.head(5))
    complete = tm.bake(tm.prep(tm.recipe("y ~ .", data) >> tm.step_naomit(*CUSTOM_NAMES)), None)
    assert complete["quarter"].tolist() == data["quarter"].dropna().tolist()
    assert complete["range"].tolist() == data["range"].dropna().tolist()


def test_bake_shares_no_memory_with_the_input():
    data = DATA.copy()
    prepped = tm.prep(tm.recipe("y ~ .", data))
    data.loc[0, CUSTOM_NAMES] = None
    pd.testing.assert_frame_equal(tm.bake(prepped, None), DATA)


@pytest.mark.parametrize("name", CUSTOM_NAMES)
def test_new_data_are_cast_to_the_training_type(name):
    prepped = tm.prep(tm.recipe("y ~ .", DATA))
    baked = tm.bake(prepped, DATA.assign(**{name: np.nan}))[name]
    assert baked.dtype == DATA[name].dtype and baked.isna().all()
    with pytest.raises(DataError, match=rf"'{name}' held \w+ {name}s in training, but now holds numbers"):
        tm.bake(prepped, DATA.assign(**{name: 1.5}))


@pytest.mark.parametrize("name", CUSTOM_NAMES)
def test_step_lag_keeps_the_type(name):
    baked = tm.bake(tm.prep(tm.recipe("y ~ .", DATA) >> tm.step_lag(name)), None)
    pd.testing.assert_series_equal(baked[f"lag_1_{name}"], DATA[name].shift(), check_names=False)


def test_step_lag_pads_with_default():
    recipe = tm.recipe("y ~ .", DATA) >> tm.step_lag("quarter", default=pd.Period("1999Q4"))
    assert tm.bake(tm.prep(recipe), None)["lag_1_quarter"].tolist() == (DATA["quarter"] - 1).tolist()


@pytest.mark.parametrize("make_step", [tm.step_zv, tm.step_nzv, tm.check_new_values, tm.check_class])
def test_steps_for_any_type_accept_the_columns(make_step):
    prepped = tm.prep(tm.recipe("y ~ .", DATA) >> make_step(*CUSTOM_NAMES))
    pd.testing.assert_frame_equal(tm.bake(prepped, DATA), DATA)


def test_step_mutate_returns_the_type():
    prepped = tm.prep(tm.recipe("y ~ .", DATA) >> tm.step_mutate(copy=tm._.range))
    pd.testing.assert_series_equal(tm.bake(prepped, DATA)["copy"], DATA["range"], check_names=False)


def test_step_smote_leaves_the_columns_missing_in_synthetic_rows():
    data = DATA.assign(label=["a"] * 30 + ["b"] * 10)
    recipe = tm.recipe("label ~ .", data) >> tm.update_role(*CUSTOM_NAMES, new_role="id")
    baked = tm.bake(tm.prep(recipe >> tm.step_smote("label")), None)
    assert baked[CUSTOM_NAMES].isna().sum().tolist() == [20, 20]


def test_explainer_permutes_the_columns():
    def compute_losses(recipe, data):
        explainer = tm.explain_tidymodels(fit_workflow(recipe, data), data[CUSTOM_NAMES], data["y"])
        tm.set_seed(1)
        return tm.model_parts(explainer)["dropout_loss"].tolist()

    assert compute_losses(make_recipe(), DATA) == compute_losses(tm.recipe("y ~ .", NUMBERS), NUMBERS)


def test_converted_columns_predict_as_numbers_do():
    fitted = fit_workflow(make_recipe(), DATA)
    expected = tm.predict(fit_workflow(tm.recipe("y ~ .", NUMBERS), NUMBERS), NUMBERS)
    pd.testing.assert_frame_equal(tm.predict(fitted, DATA), expected)
    augmented = tm.augment(fitted, DATA)
    pd.testing.assert_frame_equal(augmented[[".pred", *DATA]], expected.join(DATA))


@pytest.mark.parametrize("worker_count", [1, 2])
def test_converted_columns_tune_as_numbers_do(worker_count):
    expected = tune_neighbors(tm.recipe("y ~ .", NUMBERS), NUMBERS)
    tm.set_workers(worker_count)
    try:
        pd.testing.assert_frame_equal(tune_neighbors(make_recipe(), DATA), expected)
    finally:
        tm.set_workers()


def test_workers_receive_a_type_from_the_main_module():
    code = """
import pandas as pd, tidymod as tm, warnings
from tidymod.extend import ColumnType, register_column_type

@register_column_type
class MonthType(ColumnType):
    name, description, selector_types, template_dtype = "month", "months", ("month",), "period[M]"
    inferred_dtypes = ("period",)

warnings.simplefilter("error", tm.TidymodWarning)
data = pd.DataFrame({"month": pd.period_range("2000-01", periods=30, freq="M"), "x": range(30)})
data["y"] = data["x"] ** 2
recipe = tm.recipe("y ~ .", data) >> tm.step_naomit("month") >> tm.step_rm(tm.has_type("month"))
tm.set_workers(2)
tm.collect_metrics(tm.fit_resamples(tm.workflow(recipe, tm.linear_reg()), tm.vfold_cv(data, v=3)))
"""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr


def test_saved_workflow_predicts_as_before(tmp_path):
    fitted = fit_workflow(make_recipe(), DATA)
    loaded = tm.load_model(tm.save_model(fitted, tmp_path / "model"), trust=True)
    pd.testing.assert_frame_equal(tm.predict(loaded, DATA), tm.predict(fitted, DATA))


def test_load_model_raises_for_unregistered_type(tmp_path):
    path = tm.save_model(tm.prep(tm.recipe("y ~ quarter", DATA)), tmp_path / "recipe")
    assert ["quarter"] in tm.summary(tm.load_model(path), original=True)["type"].tolist()
    code = "import sys, tidymod; tidymod.load_model(sys.argv[1])"
    process = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=False)
    assert "column type 'quarter', which is not registered" in process.stderr.splitlines()[-1]


@pytest.mark.parametrize("name", CUSTOM_NAMES)
def test_model_raises_for_unconverted_column(name):
    for preprocessor in (f"y ~ {name}", tm.recipe(f"y ~ {name}", DATA)):
        with pytest.raises(DataError, match=rf"'{name}' holds \w+ {name}s. Convert or remove it"):
            fit_workflow(preprocessor, DATA)


def test_step_raises_for_a_type_that_it_does_not_accept():
    with pytest.raises(DataError, match="holds calendar quarters, but this step needs numeric"):
        tm.prep(tm.recipe("y ~ .", DATA) >> tm.step_center("quarter"))


def test_register_column_type_raises_for_invalid_class():
    class IncompleteType(ColumnType):
        name = "double"

    class ConflictingType(IncompleteType):
        description, selector_types, template_dtype = "numbers", ("numeric",), float

    with pytest.raises(ArgumentError, match="subclass of ColumnType"):
        register_column_type(ConflictingType())
    with pytest.raises(UsageError, match="must set the attributes 'description'"):
        register_column_type(IncompleteType)
    with pytest.raises(UsageError, match="'double' is a built-in column type"):
        register_column_type(ConflictingType)
