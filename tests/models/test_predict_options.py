"""`interval` and `type` in `predict` and `augment`. Expected values are from R's predict.lm."""

import pandas as pd
import pytest

import tidymod as tm


@pytest.fixture
def cars():
    return tm.load_data("mtcars")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"interval": "confidence"}, [23.2826106468086, 21.988668139861, 24.5765531537562]),
        ({"interval": "prediction", "level": 0.9}, [23.2826106468086, 18.0022955732154, 28.5629257204018]),
    ],
)
def test_interval_matches_predict_lm(cars, options, expected):
    for fitted in (tm.lm("mpg ~ wt", cars), tm.fit(tm.workflow("mpg ~ wt", tm.linear_reg()), cars)):
        predictions = tm.predict(fitted, cars[:1], **options)
        assert list(predictions) == ["fit", "lwr", "upr"]
        assert predictions.iloc[0].tolist() == pytest.approx(expected)


def test_raw_and_no_interval_are_the_numeric_predictions(cars):
    fitted = tm.lm("mpg ~ wt", cars)
    for options in ({"interval": "none"}, {"type": "raw"}):
        assert tm.predict(fitted, cars, **options).iloc[0].tolist() == pytest.approx([23.2826106468086])


@pytest.mark.parametrize("options", [{"interval": "wide"}, {"interval": "confidence", "type": "pred_int"}])
def test_invalid_interval_raises(cars, options):
    with pytest.raises(tm.TidymodError, match="interval"):
        tm.predict(tm.lm("mpg ~ wt", cars), cars, **options)


def test_augment_accepts_only_the_types_that_it_adds():
    data = tm.load_data("two_class_dat")
    fitted = tm.fit(tm.workflow("Class ~ .", tm.logistic_reg()), data)
    pd.testing.assert_frame_equal(tm.augment(fitted, data, type="prob"), tm.augment(fitted, data))
    with pytest.raises(tm.TidymodError, match=r"Use predict\(type='conf_int'\)"):
        tm.augment(fitted, data, type="conf_int")
