"""Parity cases for steps that compute and rename columns."""

import numpy as np

from tests.recipes.parity import Case
from tidymod import *

EXPRESSION_TIDY_DIFFERENCES = dict.fromkeys(("tidy", "tidy_untrained"), "expressions are shown as Python")

CASES = [
    Case(
        "step_mutate(ratio = x1 / pos, x2 = log(pos) + ratio, big = gappy > 2)",
        lambda: step_mutate(ratio=_.x1 / _.pos, x2=np.log(_.pos) + _.ratio, big=_.gappy > 2),
        differs=EXPRESSION_TIDY_DIFFERENCES,
    ),
    Case(
        "step_mutate(count = factor(count), x3 = NULL, one = 1, south = as.integer(shop == 'south'))",
        lambda: step_mutate(count=factor(_["count"]), x3=None, one=1, south=(_.shop == "south").astype(int)),
        differs=EXPRESSION_TIDY_DIFFERENCES,
    ),
    Case(
        "step_mutate(across(c(x1, x3), abs), sum = x1 + x3)",
        lambda: step_mutate(across(["x1", "x3"], np.abs), sum=_.x1 + _.x3),
        differs=EXPRESSION_TIDY_DIFFERENCES,
    ),
    Case(
        "step_mutate(side = factor(ifelse(x1 > 0, 'up', 'down'))) |> step_dummy(side, id = 'a')",
        lambda: step_mutate(side=if_else(_.x1 > 0, "up", "down")) >> step_dummy("side", id="a"),
    ),
    Case("step_mutate_at(pos, gappy, fn = log)", lambda: step_mutate_at("pos", "gappy", fn=np.log)),
    Case(
        "step_mutate_at(pos, gappy, fn = list(root = sqrt, inverse = ~ 1 / .))",
        lambda: step_mutate_at("pos", "gappy", fn={"root": np.sqrt, "inverse": 1 / _}),
    ),
    Case("step_mutate_at(pos, fn = list(root = sqrt))", lambda: step_mutate_at("pos", fn={"root": np.sqrt})),
    Case("step_rename(store = shop, x1 = x2, x2 = x1)", lambda: step_rename(store=_.shop, x1="x2", x2="x1")),
    Case(
        "step_rename_at(starts_with('x'), shop, fn = toupper)",
        lambda: step_rename_at(starts_with("x"), "shop", fn=str.upper),
    ),
]
