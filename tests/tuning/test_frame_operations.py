"""pandas operations on the frame subclasses give printable results."""

from operator import methodcaller

import numpy as np
import pandas as pd
import pytest

import tidymod as tm

OPERATIONS = {
    "isna": methodcaller("isna"),
    "notna": methodcaller("notna"),
    "astype": methodcaller("astype", str),
    "map": methodcaller("map", type),
    "shift": methodcaller("shift"),
    "isin": methodcaller("isin", [1]),
    "reindex": methodcaller("reindex", [0, 99]),
    "set_index": lambda frame: frame.set_index(frame.columns[0]),
    "count": lambda frame: frame.groupby(np.zeros(len(frame))).count(),
}


@pytest.fixture(scope="module")
def frames():
    cars = tm.load_data("mtcars")
    folds = tm.vfold_cv(cars, 3)
    results = tm.fit_resamples(tm.linear_reg(), "mpg ~ wt", folds, control=tm.control_stack_resamples())
    parameters = tm.extract_parameter_set_dials(tm.linear_reg(penalty=tm.tune(), engine="glmnet"))
    stack = tm.add_candidates(tm.stacks(), results)
    return [
        folds,
        results,
        tm.as_workflow_set(lm=results),
        parameters,
        stack,
        tm.specify(cars, response="mpg"),
    ]


@pytest.mark.parametrize("name", OPERATIONS)
def test_operation_result_is_printable(frames, name):
    for frame in frames:
        result = OPERATIONS[name](frame)
        assert result.shape == OPERATIONS[name](pd.DataFrame(frame)).shape
        assert repr(result) and result._repr_html_()


def test_isna_returns_plain_frame(frames):
    assert {type(frame.isna()) for frame in frames} == {pd.DataFrame}


def test_row_selection_keeps_subclass(frames):
    for frame in frames:
        assert type(frame.head(1)) is type(frame)
