"""A fit reports the training rows that it omits."""

import warnings

import numpy as np
import pandas as pd
import pytest

import tidymod as tm

MESSAGE = "The fit omitted 4 training rows with missing values in 'x' (3), 'group' (2), 'y' (1)."


@pytest.fixture
def data():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(30, 2)), columns=["x", "y"])
    frame["group"] = list("abc") * 10
    frame.loc[[0, 1, 2], "x"], frame.loc[[2, 3], "group"], frame.loc[0, "y"] = np.nan, None, np.nan
    return frame


def test_fit_warns_and_prints_omitted_rows(data, tmp_path):
    with pytest.warns(tm.TidymodWarning) as caught:
        fitted = tm.fit(tm.workflow("y ~ .", tm.linear_reg()), data)
    assert [str(warning.message)[: len(MESSAGE)] for warning in caught] == [MESSAGE]
    tm.save_model(fitted, tmp_path / "model.tidymod")
    for model in (fitted, tm.extract_fit_parsnip(fitted), tm.load_model(tmp_path / "model.tidymod")):
        assert MESSAGE in repr(model)


def test_rows_dropped_by_a_step_are_not_reported(data):
    recipe = tm.recipe("y ~ .", data) >> tm.step_naomit(tm.everything())
    with warnings.catch_warnings(action="error"):
        assert "omitted" not in repr(tm.fit(tm.workflow(recipe, tm.linear_reg()), data))


def test_resampling_gives_one_warning_and_a_note_for_each_split(data):
    with pytest.warns(tm.TidymodWarning) as caught:
        results = tm.fit_resamples(tm.linear_reg(), "y ~ .", tm.rolling_origin(data, 15, 5, skip=4))
    assert sum(str(warning.message).count("The fit omitted") for warning in caught) == 1
    assert tm.collect_notes(results)["note"].str.startswith(MESSAGE).tolist() == [True] * 3
