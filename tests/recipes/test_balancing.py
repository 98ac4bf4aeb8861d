import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results

R_RESULTS = load_r_results("balancing")


@pytest.mark.parametrize(
    "case", R_RESULTS["cases"], ids=lambda case: f"{case['name']}-{case['options']['seed']}"
)
def test_balanced_rows_match_themis(case):
    data, expected = R_RESULTS["data"], case["baked"]
    training = data[list(expected.columns)]
    if case["weighted"]:
        training = training.assign(w=tm.frequency_weights(data["w"]))
    step = getattr(tm, case["name"])("class", **case["options"])
    trained = tm.recipe("class ~ .", training) >> step >> tm.prep()
    assert_matches_r(tm.juice(trained)[list(expected.columns)], expected, 1e-12)
    assert tm.bake(trained, training).index.equals(training.index)


@pytest.mark.parametrize("dtype", ["int64", "int8", "Int64", "float64", "bool", "boolean"])
@pytest.mark.parametrize("name", ["step_downsample", "step_upsample", "step_smote"])
def test_binary_outcome_keeps_its_dtype_and_gives_the_rows_of_a_factor(name, dtype):
    outcome = pd.Series([0] * 22 + [1] * 8)

    def balance_rows(y):
        data = pd.DataFrame({"x": np.arange(30.0), "y": y})
        return tm.recipe("y ~ x", data) >> getattr(tm, name)("y", seed=3) >> tm.prep() >> tm.juice()

    expected = balance_rows(outcome.astype("category")).astype({"y": "int64"}).astype({"y": dtype})
    pd.testing.assert_frame_equal(balance_rows(outcome.astype(dtype)), expected)


def test_smote_keeps_exact_values_in_other_columns():
    data = pd.DataFrame({"x": np.arange(30.0), "y": [0] * 22 + [1] * 8, "key": 2**60 + np.arange(30)})
    data = data.assign(wait=pd.to_timedelta(np.arange(30) * 10**15 + 1), flag=data["y"] > 0)
    id_columns = ["key", "wait", "flag"]
    steps = tm.recipe("y ~ .", data) >> tm.update_role(*id_columns, new_role="id") >> tm.step_smote("y")
    baked = tm.juice(tm.prep(steps))
    assert baked[id_columns].iloc[30:].isna().all(axis=None)
    for name in id_columns:
        assert baked[name].head(30).tolist() == data[name].tolist()
