"""`adjust_predictions_custom`, on frames and in workflows."""

import numpy as np
import pytest

import tidymod as tm
from tidymod import _

CARS, POINTS = tm.load_data("mtcars"), tm.load_data("two_class_dat")
SCORES = tm.load_data("two_class_example")


def make_tailor(expressions):
    return tm.tailor() >> tm.adjust_predictions_custom(**expressions)


def test_expressions_on_a_frame_read_earlier_adjustments_and_add_columns():
    post = (
        tm.tailor()
        >> tm.adjust_equivocal_zone(0.2)
        >> tm.adjust_predictions_custom(odds=_.Class1 / _.Class2, is_correct=_.predicted == "Class1")
        >> tm.adjust_predictions_custom(doubled=_.odds * 2)
    )
    data = SCORES.set_axis(SCORES.index[::-1])
    actual = post >> tm.fit(data, "truth", "predicted", ["Class1", "Class2"]) >> tm.predict(data)
    assert list(actual.columns) == [*SCORES.columns, "odds", "is_correct", "doubled"]
    np.testing.assert_allclose(actual["doubled"], 2 * data["Class1"] / data["Class2"])
    assert actual["is_correct"].tolist() == (data["Class1"] > 0.7).tolist()
    assert tm.tidy(post)["input"].tolist() == ["probability", "everything", "everything"]


def test_numeric_adjustment_applies_in_order_and_is_saved(tmp_path):
    post = make_tailor({".pred": _[".pred"] * 2}) >> tm.adjust_numeric_range(upper_limit=45)
    fitted = tm.fit(tm.workflow("mpg ~ wt", tm.linear_reg(), post), CARS)
    loaded = tm.load_model(tm.save_model(fitted, tmp_path / "model.tidymod"))
    unadjusted = tm.predict(tm.extract_fit_parsnip(fitted), CARS)[".pred"]
    np.testing.assert_allclose(tm.predict(loaded, CARS)[".pred"], (unadjusted * 2).clip(upper=45))


def test_class_adjustment_equals_a_threshold_in_prediction_and_resampling():
    custom = make_tailor({".pred_class": tm.if_else(_[".pred_Class1"] >= 0.8, "Class1", "Class2")})
    threshold = tm.tailor() >> tm.adjust_probability_threshold(0.8)
    workflows = [tm.workflow("Class ~ .", tm.logistic_reg(), post) for post in (custom, threshold)]
    actual, expected = (tm.predict(tm.fit(flow, POINTS), POINTS) for flow in workflows)
    assert actual.equals(expected)
    folds = tm.vfold_cv(POINTS, v=2)
    actual, expected = (tm.collect_metrics(tm.fit_resamples(flow, folds)) for flow in workflows)
    assert actual.equals(expected)


@pytest.mark.parametrize(
    ("expressions", "message"),
    [
        ({}, "at least one"),
        ({".pred_Class1": _[".pred_Class1"] - _[".pred_Class1"].mean()}, "reads other rows"),
        ({"odds": _[".pred_Class1"]}, "but not 'odds'"),
        ({".pred_Class1": _.A}, "'A'"),
        ({".pred_class": "Class3"}, "but the classes are"),
    ],
)
def test_invalid_expressions_raise(expressions, message):
    with pytest.raises(tm.TidymodError, match=message):
        tm.predict(
            tm.fit(tm.workflow("Class ~ .", tm.logistic_reg(), make_tailor(expressions)), POINTS), POINTS
        )


def test_calibration_must_precede_a_custom_adjustment():
    with pytest.raises(tm.TidymodError, match="must come before"):
        make_tailor({".pred": 1}) >> tm.adjust_numeric_calibration()
