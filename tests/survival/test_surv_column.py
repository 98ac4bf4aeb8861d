"""The `Surv` column, and the column of nested curves."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import tidymod as tm
from tidymod import _
from tidymod.core.errors import TidymodError

LUNG = tm.load_data("lung") >> tm.transmute(_.age, _.sex, surv=tm.Surv(_.time, _.status))
COX = tm.proportional_hazards()


@pytest.mark.parametrize(
    ("arguments", "censoring", "texts", "statuses"),
    [
        (([5, 8.5],), "right", ["5", "8.5"], [1, 1]),
        (([5, 8], [True, False]), "right", ["5", "8+"], [1, 0]),
        (([5, 8, 9], [1, 2, None]), "right", ["5+", "8", "nan"], [0, 1, np.nan]),
        (([5, 8], [0, 1]), "left", ["5-", "8"], [0, 1]),
        (([1, 2, None, 4], [1, None, 3, 6]), "interval2", ["1", "2+", "3-", "[4, 6]"], [1, 0, 2, 3]),
        (([1, 4], [None, 6], [0, 3]), "interval", ["1+", "[4, 6]"], [0, 3]),
        ((pd.to_timedelta([36], "h"), [0]), "right", ["1.5+"], [0]),
    ],
)
def test_surv_encodes_each_kind_of_censoring(arguments, censoring, texts, statuses):
    surv = tm.Surv(*arguments, type=censoring)
    assert list(map(repr, surv)) == texts
    np.testing.assert_array_equal(tm.extract_surv_status(surv), statuses)


def test_extractors_work_in_expressions():
    lung = tm.load_data("lung")
    extracted = LUNG >> tm.mutate(time=tm.extract_surv_time(_.surv), died=tm.extract_surv_status(_.surv))
    np.testing.assert_array_equal(extracted[["time", "died"]], lung[["time", "status"]] - [0, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tm.Surv([1, 2], [0, 3]), "must be 0 and 1"),
        (lambda: tm.Surv([1, 2], ["dead", "alive"]), "needs numbers"),
        (lambda: tm.Surv([1, 2], [1]), "same length"),
        (lambda: tm.Surv([1, np.inf], [1, 0]), "must be finite"),
        (lambda: tm.Surv([0], [1], [1]), "does not take these arguments"),
        (lambda: tm.extract_surv_time([1, 2]), "a column from Surv"),
        (lambda: tm.vfold_cv(LUNG, strata="surv"), "extract_surv_status"),
        (lambda: tm.fit(COX, "age ~ sex", LUNG), "needs an outcome from Surv"),
        (lambda: tm.fit(tm.linear_reg(), "surv ~ sex", LUNG), r"holds Surv\(\) times"),
        (lambda: tm.fit(tm.linear_reg(), "age ~ .", LUNG), r"holds Surv\(\) times"),
    ],
)
def test_invalid_surv_input_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        call()


def test_surv_column_survives_data_verbs():
    data = tm.tibble(key=[1, 2, 3], surv=tm.Surv([9, 4, 4], [1, 0, 0]))
    assert (data >> tm.arrange(_.surv))["key"].tolist() == [2, 3, 1]
    assert len(data >> tm.distinct(_.surv)) == 2
    assert tm.bind_rows(data, data)["surv"].dtype == "Surv"
    joined = tm.left_join(tm.tibble(key=[2, 7]), data, by="key")
    assert list(map(repr, joined["surv"])) == ["4+", "nan"]
    assert len(tm.drop_na(joined)) == 1
    assert_frame_equal(pickle.loads(pickle.dumps(data)), data)
    grouped = data >> tm.group_by(_.key) >> tm.mutate(other=tm.Surv(_.key, _.key > 1)) >> tm.ungroup()
    assert list(map(repr, grouped["other"])) == ["1+", "2", "3"]


def test_surv_column_passes_through_a_recipe():
    recipe = (
        tm.recipe("surv ~ .", LUNG) >> tm.step_zv(tm.all_predictors()) >> tm.step_normalize(tm.all_numeric())
    )
    baked = recipe >> tm.prep() >> tm.bake(LUNG.tail(3))
    assert baked["surv"].array.equals(LUNG["surv"].array[-3:])


def test_column_and_formula_give_the_same_predictions():
    lung = tm.load_data("lung")
    by_formula = tm.augment(
        tm.fit(COX, "Surv(time, status == 2) ~ age + sex", lung), lung, eval_time=[90, 400]
    )
    by_column = tm.augment(tm.fit_xy(COX, LUNG[["age", "sex"]], LUNG["surv"]), LUNG, eval_time=[90, 400])
    assert by_formula[".pred"].array.equals(by_column[".pred"].array)
    assert ".weight_censored" in by_formula[".pred"].iloc[0]


def test_nested_curves_behave_as_a_column_of_frames():
    data = LUNG.head(4).assign(age=[70, None, 50, 60])
    predictions = tm.augment(tm.fit(COX, "surv ~ age", LUNG), data, eval_time=[90, 400])
    assert predictions[".pred"].isna().tolist() == [False, True, False, False]
    frames = predictions.astype({".pred": object})
    assert frames[".pred"].iloc[1] is None
    assert_frame_equal(tm.unnest(predictions.dropna(subset=".pred"), ".pred"), tm.unnest(frames, ".pred"))
    assert_frame_equal(
        tm.brier_survival(predictions, "surv", ".pred"), tm.brier_survival(frames, "surv", ".pred")
    )
    assert_frame_equal(predictions.iloc[2][".pred"], predictions[".pred"].tolist()[2])
    assert predictions[".pred"].dropna().map(len).tolist() == [2, 2, 2]
    assert "<frame [2 x 5]>" in repr(predictions[[".pred"]])


def test_augment_without_the_outcome_has_no_weights():
    predictions = tm.augment(tm.fit(COX, "surv ~ age", LUNG), LUNG[["age"]], eval_time=90)
    assert list(predictions[".pred"].iloc[0]) == [".eval_time", ".pred_survival"]
