"""No fitted engine or trained step keeps a view of the caller's frame."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

from tests.models.test_contract import DATA, ENGINE_CASES, fit_engine_case
from tests.recipes.parity import group_cases_by_step, load_step_data
from tidymod import *
from tidymod.core.errors import MissingExtraError

STEP_CASES = {name: cases[0] for name, cases in group_cases_by_step().items()}
SLOW_ENGINES = ("stan", "stan_glmer", "pymc", "keras")


def find_arrays(value, visited):
    """Yield every NumPy array that `value` refers to."""
    if id(value) in visited or isinstance(value, type | str):
        return
    visited[id(value)] = value
    if isinstance(value, np.ndarray):
        yield value
        return
    if isinstance(value, pd.DataFrame | pd.Series):  # copy-on-write protects these
        return
    children = list(value.values()) if isinstance(value, dict) else []
    children += list(value) if isinstance(value, list | tuple) else []
    children += (
        list(getattr(value, "__dict__", {}).values())
        if not callable(value) or hasattr(value, "fields")
        else []
    )
    slots = (name for base in type(value).__mro__ for name in getattr(base, "__slots__", ()))
    children += [getattr(value, name, None) for name in slots]
    for child in children:
        yield from find_arrays(child, visited)


def get_aliased_columns(fitted, frame):
    arrays = list(find_arrays(fitted, {}))
    buffers = {
        name: column.array.codes if column.dtype == "category" else np.asarray(column.array)
        for name, column in frame.items()
    }
    return [
        name for name, buffer in buffers.items() if any(np.shares_memory(buffer, array) for array in arrays)
    ]


def test_aliased_column_is_detected():
    assert get_aliased_columns({"state": (DATA["y"].to_numpy(),)}, DATA) == ["y"]


@pytest.mark.parametrize("case", [case for case in ENGINE_CASES if case[1] not in SLOW_ENGINES], ids="-".join)
def test_engine_keeps_no_view(case):
    assert get_aliased_columns(fit_engine_case(case, DATA), DATA) == []


@pytest.mark.parametrize("name", [name for name in STEP_CASES if name != "step_umap"])
def test_step_keeps_no_view(name):
    topic, case = STEP_CASES[name]
    training = load_step_data(case.data, topic)[0].copy()
    try:
        with warnings.catch_warnings(action="ignore"):
            trained = prep(case.make_recipe(training), training)
    except MissingExtraError as error:
        pytest.skip(str(error))
    assert get_aliased_columns(trained, training) == []


def test_sklearn_predictions_ignore_later_edits():
    data = DATA[["a", "y"]].copy()
    model = fit(workflow("y ~ a", KNeighborsRegressor()), data)
    expected = KNeighborsRegressor().fit(DATA[["a"]], DATA["y"]).predict(DATA[["a"]])
    data.loc[data["y"] > 0, ["a", "y"]] = 0.0
    np.testing.assert_allclose(predict(model, DATA)[".pred"], expected)
