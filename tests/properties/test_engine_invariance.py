"""A prediction does not depend on its batch, its dtypes or its datetime unit, for every engine and mode."""

from functools import cache

import pandas as pd
import pytest

from tests.models import test_contract as contract
from tests.properties.variants import (
    NEW_DATA_VARIANTS,
    TRAINING_VARIANTS,
    append_missing_rows,
    assert_same_values,
    convert_dtypes,
    draw_batches,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning"),
    pytest.mark.parametrize("case", contract.ENGINE_CASES, ids="-".join),
]

# The contract's formula reads `a`, `b b`, `kind` and `group`. Each data set gives them other types.
INTEGER_DATA = contract.DATA.assign(a=(contract.DATA["a"] * 30).round().astype("int64"))
DATETIME_DATA = INTEGER_DATA.assign(
    **{"b b": pd.to_datetime((contract.DATA["b b"] * 1e7).round().astype("int64"), unit="s").dt.as_unit("us")}
)
PREDICTORS = ["a", "b b", "kind", "group"]
NEW_DATA = DATETIME_DATA[PREDICTORS].head(12)
RTOL = 1e-5  # some libraries compute in single precision


@cache
def get_model(case):
    return contract.fit_engine_case(case, DATETIME_DATA)


def assert_same_predictions(model, new_data, expected, label):
    assert_same_values(contract.predict_all_types(model, new_data), expected, label, RTOL)


def test_prediction_does_not_depend_on_batch(case):
    model, new_data = get_model(case), append_missing_rows(NEW_DATA)
    expected = contract.predict_all_types(model, new_data)
    assert_same_predictions(model, NEW_DATA, expected.head(len(NEW_DATA)), "complete rows")
    for rows in [*draw_batches(len(new_data)), [len(NEW_DATA)]]:
        assert_same_predictions(model, new_data.iloc[rows], expected.iloc[rows], rows)


def test_prediction_does_not_depend_on_new_data_dtypes(case):
    model = get_model(case)
    expected = contract.predict_all_types(model, NEW_DATA)
    assert expected.notna().all(axis=None)
    for variant in NEW_DATA_VARIANTS:
        assert_same_predictions(model, convert_dtypes(NEW_DATA, variant), expected, variant)


def test_prediction_does_not_depend_on_training_dtypes(case):
    expected = contract.predict_all_types(get_model(case), NEW_DATA)
    for variant in TRAINING_VARIANTS:
        model = contract.fit_engine_case(case, convert_dtypes(DATETIME_DATA, variant))
        assert_same_predictions(model, NEW_DATA, expected, variant)
