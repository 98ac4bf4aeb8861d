"""Standalone calibrations and a custom adjustment for the stored files."""

import tidymod as tm
from tidymod import _

CARS = tm.load_data("mtcars")
SCORES = tm.load_data("two_class_example").iloc[:80].assign(half=["a", "b"] * 40)
CUSTOM_TAILOR = tm.tailor() >> tm.adjust_predictions_custom(**{".pred": _[".pred"] * 2})

MODELS = {
    "calibration-grouped": lambda: (
        tm.cal_estimate_isotonic(SCORES, "truth", ["Class1", "Class2"], _by="half"),
        SCORES,
        [],
    ),
    "calibration-custom_adjustment": lambda: (
        tm.fit(tm.workflow("mpg ~ wt", tm.linear_reg(), CUSTOM_TAILOR), CARS),
        CARS,
        ["numeric"],
    ),
}
