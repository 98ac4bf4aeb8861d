"""Parity cases for imputation steps."""

import numpy as np

from tests.recipes.parity import Case
from tidymod import *

PREDICTOR_COLUMNS = ["x1", "x2", "count", "shop", "size"]
R_IMPUTE_WITH = f"impute_with = c({', '.join(PREDICTOR_COLUMNS)})"
MODEL_TIDY_DIFFERENCE = {"tidy": "the `model` column holds tidymod's fitted models"}
ROW_CHECKS = ("one_row", "row_order", "row_subset")
WINDOW_EXEMPTIONS = dict.fromkeys(ROW_CHECKS, "a window spans neighbouring rows")
RANDOM_EXEMPTIONS = dict.fromkeys(
    [*ROW_CHECKS, "needs", "inverse"], "each bake draws new values from the random stream, as in R"
)
DATA = {
    "holes": """local({
      # R's fitted models cannot be frozen.
      assign("tidy", function(...) mutate(generics::tidy(...), across(any_of("model"), ~NA)), globalenv())
      d <- lapply(mixed(), select, x1, x2, x3, unit, count, gappy, shop, size, colour, flag, class, y)
      d$new$count[c(1, 4)] <- NA
      d$new$class[c(3, 4, 8, 9)] <- NA
      d$new$x2[c(3, 7)] <- NA
      d$train$x2[c(1, 5, 30, 31, 80)] <- NA
      d
    })""",
}

CASES = [
    Case("step_impute_mean(x1, gappy)", lambda: step_impute_mean("x1", "gappy")),
    Case("step_impute_mean(count, x2)", lambda: step_impute_mean("count", "x2"), data="holes"),
    Case("step_impute_mean(gappy, trim = 0.1)", lambda: step_impute_mean("gappy", trim=0.1)),
    Case("step_impute_mean(gappy, trim = 0.5)", lambda: step_impute_mean("gappy", trim=0.5)),
    Case("step_impute_mean(gappy)", lambda: step_impute_mean("gappy"), data="frequency"),
    Case("step_impute_mean(gappy)", lambda: step_impute_mean("gappy"), data="importance"),
    Case("step_impute_median(x1, gappy)", lambda: step_impute_median("x1", "gappy")),
    Case("step_impute_median(count, x2)", lambda: step_impute_median("count", "x2"), data="holes"),
    Case("step_impute_median(gappy, x1)", lambda: step_impute_median("gappy", "x1"), data="frequency"),
    Case("step_impute_mode(colour, shop)", lambda: step_impute_mode("colour", "shop")),
    Case("step_impute_mode(colour, size)", lambda: step_impute_mode("colour", "size"), data="frequency"),
    Case("step_impute_mode(word)", lambda: step_impute_mode("word"), strings_as_factors=False),
    Case(
        "step_impute_lower(pos, gappy, count)",
        lambda: step_impute_lower("pos", "gappy", "count"),
        exempt=RANDOM_EXEMPTIONS,
    ),
    Case("step_impute_roll(gappy, x1)", lambda: step_impute_roll("gappy", "x1"), exempt=WINDOW_EXEMPTIONS),
    Case(
        "step_impute_roll(gappy, x2, statistic = mean, window = 3)",
        lambda: step_impute_roll("gappy", "x2", statistic=np.mean, window=3),
        data="holes",
    ),
    Case(
        "step_impute_roll(x2, statistic = sum, window = 7)",
        lambda: step_impute_roll("x2", statistic=np.sum, window=7),
        exempt=WINDOW_EXEMPTIONS,
        data="holes",
    ),
    *(
        Case(
            f"step_impute_linear(gappy, {R_IMPUTE_WITH})",
            lambda: step_impute_linear("gappy", impute_with=PREDICTOR_COLUMNS),
            data=data,
            differs=MODEL_TIDY_DIFFERENCE,
        )
        for data in ("mixed", "frequency")
    ),
    Case(
        "step_impute_linear(count, x2, impute_with = imp_vars(x1, flag, size))",
        lambda: step_impute_linear("count", "x2", impute_with=imp_vars("x1", "flag", "size")),
        data="holes",
        differs=MODEL_TIDY_DIFFERENCE,
    ),
    Case(
        f"step_impute_knn(gappy, {R_IMPUTE_WITH})",
        lambda: step_impute_knn("gappy", impute_with=PREDICTOR_COLUMNS),
    ),
    Case(
        "step_impute_knn(gappy, x2, count, class)",
        lambda: step_impute_knn("gappy", "x2", "count", "class"),
        "holes",
    ),
    Case(
        "step_impute_knn(gappy, colour, neighbors = 1, impute_with = c(count, word, flag))",
        lambda: step_impute_knn("gappy", "colour", neighbors=1, impute_with=["count", "word", "flag"]),
    ),
    Case(
        f"step_impute_bag(gappy, {R_IMPUTE_WITH}, seed_val = 4)",
        lambda: step_impute_bag("gappy", impute_with=PREDICTOR_COLUMNS, seed_val=4),
        differs=MODEL_TIDY_DIFFERENCE,
    ),
    Case(
        "step_impute_bag(gappy, x2, count, class, trees = 7, seed_val = 9)",
        lambda: step_impute_bag("gappy", "x2", "count", "class", trees=7, seed_val=9),
        data="holes",
        differs=MODEL_TIDY_DIFFERENCE,
    ),
    Case(
        "step_impute_bag(x2, seed_val = 2, options = list(ns = 50, "
        "control = rpart::rpart.control(minsplit = 6, xval = 0)))",
        lambda: step_impute_bag("x2", seed_val=2, options={"ns": 50, "control": {"minsplit": 6}}),
        data="holes",
        differs=MODEL_TIDY_DIFFERENCE,
    ),
]
