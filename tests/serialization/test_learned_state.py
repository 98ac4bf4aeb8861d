"""Lag history, exact integers, timedeltas and learned summaries survive saving and loading."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import tidymod as tm
from tests.serialization.trips import save_and_load
from tidymod import _

ROW_COUNT = 24
RNG = np.random.default_rng(1)
DATA = pd.DataFrame(
    {
        "x": RNG.normal(size=ROW_COUNT),
        "gaps": np.where(np.arange(ROW_COUNT) % 5, RNG.normal(size=ROW_COUNT), np.nan),
        "large": pd.array([None if row % 7 == 3 else 2**62 + row for row in range(ROW_COUNT)], "Int64"),
        "wait": pd.to_timedelta(RNG.integers(1, 900, ROW_COUNT), unit="s"),
        "when": pd.date_range("2021-03-27", periods=ROW_COUNT, freq="7h", tz="Europe/Paris", unit="s"),
        "kind": np.resize(["u", "v", "w"], ROW_COUNT),
        "y": RNG.normal(size=ROW_COUNT),
    }
)
TRAINING, NEW_DATA = DATA.head(20), DATA.tail(4)
STEPS = {
    "lag": tm.step_lag("x", "large", "wait", "when", "kind", lag=[1, 3]),
    "window": tm.step_window("x"),
    "impute_roll": tm.step_impute_roll("gaps", window=3),
    "large_integers": tm.step_mutate(next=_.large + 1) >> tm.step_impute_median("large"),
    "timedeltas": tm.step_mutate(end=_.when + _.wait) >> tm.step_normalize("wait"),
    "aggregate": tm.step_mutate(centered=_.x - _.x.agg("mean")),
    "recoded_levels": tm.step_mutate(kind=tm.fct_recode(_.kind, first="u")),
}


@pytest.mark.parametrize("name", STEPS)
def test_loaded_recipe_bakes_the_same(name, tmp_path):
    recipe = tm.prep(tm.recipe("y ~ .", TRAINING) >> STEPS[name])
    expected = tm.bake(recipe, NEW_DATA, follows_training=True)
    loaded = save_and_load(recipe, tmp_path, trust=name == "aggregate")  # .agg calls a method by name
    actual = tm.bake(loaded, NEW_DATA, follows_training=True)
    assert_frame_equal(actual, expected, check_exact=True)


def test_loaded_workflow_continues_the_training_rows(tmp_path):
    recipe = tm.recipe("y ~ x + wait + kind", TRAINING) >> tm.step_lag("y", "wait")
    with pytest.warns(tm.TidymodWarning, match="omitted 1 training row"):
        fitted = tm.fit(tm.workflow(recipe, tm.linear_reg()), TRAINING)
    loaded = save_and_load(fitted, tmp_path)
    expected = tm.predict(fitted, DATA).tail(4)
    assert_frame_equal(tm.predict(loaded, NEW_DATA, follows_training=True), expected)
    assert "omitted 1 training row" in repr(loaded)
