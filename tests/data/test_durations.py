"""Timedeltas are numbers of days."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import TidymodError, _

DAYS = np.array([1, 2.5, 3, 4, 7, 9.25, 10, 12])
DATA = pd.DataFrame({"duration": pd.to_timedelta(DAYS, unit="D"), "y": 1 + 2 * DAYS})
LM = tm.linear_reg()
FIT_FUNCTIONS = {
    "formula": lambda data: tm.fit(LM, "y ~ duration", data),
    "computed": lambda data: tm.fit(LM, "y ~ I(duration * 24)", data),
    "xy": lambda data: tm.fit_xy(LM, data[["duration"]], data["y"]),
    "recipe": lambda data: tm.fit(
        tm.workflow(tm.recipe("y ~ .", data) >> tm.step_normalize(tm.all_numeric_predictors()), LM), data
    ),
}


@pytest.mark.parametrize("interface", FIT_FUNCTIONS)
@pytest.mark.parametrize("dtype", ["timedelta64[s]", "timedelta64[ns]", "duration[ms][pyarrow]", object])
def test_prediction_is_independent_of_resolution(interface, dtype):
    new_data = pd.DataFrame({"duration": pd.Series(pd.to_timedelta(["-12h", None, "20D"])).astype(dtype)})
    np.testing.assert_allclose(
        tm.predict(FIT_FUNCTIONS[interface](DATA), new_data)[".pred"], [0, np.nan, 41], atol=1e-9
    )


def test_coefficient_is_per_day():
    assert tm.tidy(FIT_FUNCTIONS["formula"](DATA))["estimate"].tolist() == pytest.approx([1, 2])


def test_outcome_is_predicted_and_scored_in_days():
    augmented = tm.augment(tm.fit(LM, "duration ~ y", DATA), DATA)
    np.testing.assert_allclose(augmented[".pred"], DAYS)
    pd.testing.assert_series_equal(augmented["duration"], DATA["duration"])
    assert tm.rmse(augmented, "duration", ".pred")[".estimate"].item() == pytest.approx(0, abs=1e-9)
    results = tm.fit_resamples(LM, "duration ~ y", tm.vfold_cv(DATA, v=2), metrics=tm.metric_set(tm.rmse))
    assert tm.collect_metrics(results)["mean"].item() == pytest.approx(0, abs=1e-9)


def test_expressions_receive_timedeltas():
    data = DATA.assign(start=pd.Timestamp("2024-01-01"), end=pd.Timestamp("2024-01-01") + DATA["duration"])
    steps = (
        tm.recipe("y ~ .", data)
        >> tm.step_mutate(span=_.end - _.start, whole_days=_.duration.dt.days)
        >> tm.step_log("span")
    )
    baked = tm.bake(tm.prep(steps), data)
    np.testing.assert_allclose(baked["span"], np.log(DAYS))
    assert baked["whole_days"].tolist() == [1, 2, 3, 4, 7, 9, 10, 12]
    with pytest.raises(TidymodError, match="'duration' counts days, but the datetime 'end' counts seconds"):
        tm.fit(LM, "y ~ I(end + duration)", data)


def test_imputed_column_stays_timedelta():
    trained = tm.prep(tm.recipe("y ~ .", DATA) >> tm.step_impute_median("duration"))
    baked = tm.bake(trained, pd.DataFrame({"duration": [np.nan]}))
    assert baked["duration"].item() == pd.Timedelta(days=5.5)


def test_predict_raises_when_numbers_and_timedeltas_are_swapped():
    with pytest.raises(TidymodError, match="held timedeltas in training, but now holds numbers"):
        tm.predict(FIT_FUNCTIONS["formula"](DATA), DATA.assign(duration=DAYS))
    with pytest.raises(TidymodError, match="held numbers in training, but now holds timedeltas"):
        tm.predict(FIT_FUNCTIONS["formula"](DATA.assign(duration=DAYS)), DATA)
