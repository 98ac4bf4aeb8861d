"""Parity cases for row, lag and window steps. Freezing step_window requires R's RcppRoll."""

from dataclasses import replace

from tests.recipes.parity import Case
from tidymod import *

EXPRESSION_TIDY_DIFFERENCES = dict.fromkeys(("tidy", "tidy_untrained"), "expressions are shown as Python")
ROW_POSITION_EXEMPTIONS = dict.fromkeys(
    ("one_row", "row_order", "row_subset"), "the result depends on neighbouring rows"
)
EXEMPTIONS_BY_STEP = {
    "step_slice": ROW_POSITION_EXEMPTIONS,
    "step_lag": ROW_POSITION_EXEMPTIONS,
    "step_window": {check: ROW_POSITION_EXEMPTIONS[check] for check in ("one_row", "row_subset")},
    "step_shuffle": dict.fromkeys((*ROW_POSITION_EXEMPTIONS, "needs"), "it draws a new order each time"),
    "step_profile": dict.fromkeys(
        (*ROW_POSITION_EXEMPTIONS, "zero_rows", "any_index"), "it generates its own rows"
    ),
}

CASES = [
    Case(
        "step_filter(gappy > 1, shop != 'west')",
        lambda: step_filter(_.gappy > 1, _.shop != "west"),
        differs=EXPRESSION_TIDY_DIFFERENCES,
    ),
    Case(
        "step_filter(colour %in% c('red', 'blue') | flag, skip = FALSE)",
        lambda: step_filter(_.colour.isin(["red", "blue"]) | _.flag, skip=False),
        differs=EXPRESSION_TIDY_DIFFERENCES,
    ),
    Case("step_arrange(shop, gappy)", lambda: step_arrange("shop", _.gappy)),
    Case(
        "step_arrange(desc(size), desc(day), x1 * x2)",
        lambda: step_arrange(desc(_["size"]), desc(_.day), _.x1 * _.x2),
        differs=EXPRESSION_TIDY_DIFFERENCES,
    ),
    Case("step_slice(1:30)", lambda: step_slice(range(30)), differs=EXPRESSION_TIDY_DIFFERENCES),
    Case(
        "step_slice(c(5, 2, 2, 70), n(), skip = FALSE)",
        lambda: step_slice([4, 1, 1, 69], n() - 1, skip=False),
        differs=EXPRESSION_TIDY_DIFFERENCES,
    ),
    Case("step_sample(size = 0.5)", lambda: step_sample(size=0.5)),
    Case("step_sample(replace = TRUE)", lambda: step_sample(replace=True)),
    Case("step_sample(size = 20)", lambda: step_sample(size=20), "frequency"),
    Case("step_sample(size = 20)", lambda: step_sample(size=20), "importance"),
    Case("step_shuffle(x1, shop, day)", lambda: step_shuffle("x1", "shop", "day")),
    Case("step_naomit(all_predictors())", lambda: step_naomit(all_predictors())),
    Case("step_naomit(colour, y, skip = FALSE)", lambda: step_naomit("colour", "y", skip=False)),
    Case("step_lag(x1, gappy, lag = 1:3)", lambda: step_lag("x1", "gappy", lag=range(1, 4))),
    Case(
        "step_lag(count, colour, size, flag, day, lag = c(0, 2, 50), prefix = 'back')",
        lambda: step_lag("count", "colour", "size", "flag", "day", lag=[0, 2, 50], prefix="back"),
    ),
    Case(
        "step_lag(x1, count, default = 0, keep_original_cols = FALSE)",
        lambda: step_lag("x1", "count", default=0, keep_original_cols=False),
    ),
    *(
        Case(
            f"step_window(gappy, count, size = 5, statistic = '{statistic}')",
            lambda statistic=statistic: step_window("gappy", "count", size=5, statistic=statistic),
        )
        for statistic in ("mean", "median", "sd", "var", "sum", "prod", "min", "max")
    ),
    Case(
        "step_window(gappy, x1, na_rm = FALSE, names = c('a', 'b'), keep_original_cols = FALSE)",
        lambda: step_window("gappy", "x1", na_rm=False, names=["a", "b"], keep_original_cols=False),
    ),
    Case(
        "step_profile(x2, gappy, count, shop, size, word, profile = x1)",
        lambda: step_profile("x2", "gappy", "count", "shop", "size", "word", profile="x1"),
    ),
    Case(
        "step_profile(x2, shop, day, pct = 0.9, index = 2, profile = count, "
        "grid = list(pctl = FALSE, len = 5))",
        lambda: step_profile(
            "x2", "shop", "day", pct=0.9, index=2, profile="count", grid={"pctl": False, "len": 5}
        ),
    ),
    Case(
        "step_profile(x2, moment, profile = colour)", lambda: step_profile("x2", "moment", profile="colour")
    ),
]
CASES = [replace(case, exempt=EXEMPTIONS_BY_STEP.get(str(case.r).split("(")[0], {})) for case in CASES]
