"""Parity cases for step_interact."""

from tests.recipes.parity import Case
from tidymod import *

UNTRAINED_TIDY_DIFFERENCE = {"tidy_untrained": "it shows the formula, where R has no rows"}

CASES = [
    Case(
        "step_interact(~ x1:gappy + pos:x2:x3)",
        lambda: step_interact("~ x1:gappy + pos:x2:x3"),
        differs=UNTRAINED_TIDY_DIFFERENCE,
    ),
    Case(
        'step_dummy(shop) |> step_interact(~ x1:starts_with("shop_"), sep = "_by_", id = "cross")',
        lambda: step_dummy("shop") >> step_interact("~ x1:starts_with('shop_')", sep="_by_", id="cross"),
        differs=UNTRAINED_TIDY_DIFFERENCE,
    ),
    Case(
        "step_interact(~ (x1 + x2 + x3)^2, keep_original_cols = FALSE)",
        lambda: step_interact("~ (x1 + x2 + x3)^2", keep_original_cols=False),
        differs=UNTRAINED_TIDY_DIFFERENCE,
    ),
]
