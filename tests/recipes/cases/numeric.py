"""Parity cases for numeric transformations, binning, ratios and checks."""

from tests.recipes.parity import Case
from tidymod import *

# Ties at either end, constants, exact combinations, and values far from zero.
EDGE_CASE_DATA = """lapply(mixed(), function(part) transmute(
  part, x1, x2, x3, gappy, shop, colour, y,
  low = pmax(x1, -0.2), high = pmin(x1, 0.9), few = count %% 3, rare = as.numeric(x1 > 2), zero = 0,
  blank = NA_real_, copy = x1, total = x1 + 2 * x2, year = round(1970 + 20 * x1),
  latitude = round(42 + pos / 100, 5), edge = round(unit), single = factor("a", c("a", "b"))
))"""
DATA = {"awkward": EDGE_CASE_DATA}
PACKAGES = ["bestNormalize"]
PRECISION_NOTE = (
    "On large values with low variance, such as years, a power below about -2 loses most precision. "
    "Rounding then affects the search in both languages, and the powers can differ"
)
ORDER_NORM_TIDY_DIFFERENCE = {"tidy": "`value` holds the scores and the curve, where R holds its own objects"}

CASES = [
    Case("step_center(all_numeric_predictors())", lambda: step_center(all_numeric_predictors())),
    Case("step_center(x1, gappy, na_rm = FALSE)", lambda: step_center("x1", "gappy", na_rm=False)),
    Case("step_center(x1, gappy)", lambda: step_center("x1", "gappy"), data="frequency"),
    Case("step_scale(all_numeric_predictors())", lambda: step_scale(all_numeric_predictors())),
    Case("step_scale(x1, zero, factor = 2)", lambda: step_scale("x1", "zero", factor=2), data="awkward"),
    Case("step_scale(x1, gappy)", lambda: step_scale("x1", "gappy"), data="frequency"),
    Case("step_normalize(all_numeric_predictors())", lambda: step_normalize(all_numeric_predictors())),
    Case("step_normalize(x1, gappy, na_rm = FALSE)", lambda: step_normalize("x1", "gappy", na_rm=False)),
    Case(
        "step_normalize(zero, year, blank)", lambda: step_normalize("zero", "year", "blank"), data="awkward"
    ),
    Case("step_normalize(x1, gappy)", lambda: step_normalize("x1", "gappy"), data="frequency"),
    Case("step_normalize(x1, gappy)", lambda: step_normalize("x1", "gappy"), data="importance"),
    Case("step_range(all_numeric_predictors())", lambda: step_range(all_numeric_predictors())),
    Case(
        "step_range(x1, gappy, min = -2, max = 3, clipping = FALSE)",
        lambda: step_range("x1", "gappy", min=-2, max=3, clipping=False),
    ),
    Case("step_log(pos, gappy, base = 3)", lambda: step_log("pos", "gappy", base=3)),
    Case("step_log(count, x1, offset = 1)", lambda: step_log("count", "x1", offset=1)),
    Case("step_log(x3, signed = TRUE, base = 2)", lambda: step_log("x3", signed=True, base=2)),
    Case("step_sqrt(pos, gappy, count)", lambda: step_sqrt("pos", "gappy", "count")),
    Case("step_logit(unit)", lambda: step_logit("unit")),
    Case("step_logit(edge, offset = 0.01)", lambda: step_logit("edge", offset=0.01), data="awkward"),
    Case("step_invlogit(x1, gappy, pos)", lambda: step_invlogit("x1", "gappy", "pos")),
    Case("step_inverse(pos, gappy)", lambda: step_inverse("pos", "gappy")),
    Case("step_inverse(count, offset = 0.5)", lambda: step_inverse("count", offset=0.5)),
    Case("step_hyperbolic(x1, gappy)", lambda: step_hyperbolic("x1", "gappy")),
    Case(
        'step_hyperbolic(x1, gappy, func = "cosh", inverse = FALSE)',
        lambda: step_hyperbolic("x1", "gappy", func="cosh", inverse=False),
    ),
    Case('step_hyperbolic(unit, func = "tanh")', lambda: step_hyperbolic("unit", func="tanh")),
    Case(
        "step_YeoJohnson(all_numeric_predictors())",
        lambda: step_YeoJohnson(all_numeric_predictors()),
        note=PRECISION_NOTE,
    ),
    Case(
        "step_YeoJohnson(x1, pos, count, limits = c(-0.5, 0.5), num_unique = 20)",
        lambda: step_YeoJohnson("x1", "pos", "count", limits=[-0.5, 0.5], num_unique=20),
    ),
    Case(
        "step_YeoJohnson(low, high, few, zero, total)",
        lambda: step_YeoJohnson("low", "high", "few", "zero", "total"),
        data="awkward",
    ),
    Case("step_BoxCox(pos, unit, x2)", lambda: step_BoxCox("pos", "unit", "x2"), note=PRECISION_NOTE),
    Case(
        "step_BoxCox(pos, x1, count, y, limits = c(0, 3))",
        lambda: step_BoxCox("pos", "x1", "count", "y", limits=[0, 3]),
    ),
    Case("step_BoxCox(y, few)", lambda: step_BoxCox("y", "few"), data="awkward"),
    Case("step_percentile(x1, count)", lambda: step_percentile("x1", "count")),
    Case(
        'step_percentile(x1, pos, outside = "upper", options = list(probs = c(0.9, 0.1, 0.5), type = 6))',
        lambda: step_percentile("x1", "pos", outside="upper", options={"probs": [0.9, 0.1, 0.5], "type": 6}),
    ),
    Case(
        'step_percentile(gappy, outside = "both", options = list(na.rm = TRUE))',
        lambda: step_percentile("gappy", outside="both", options={"na_rm": True}),
    ),
    Case(
        'step_percentile(x1, outside = "lower")',
        lambda: step_percentile("x1", outside="lower"),
        data="frequency",
    ),
    Case(
        "step_orderNorm(x1, pos, count)",
        lambda: step_orderNorm("x1", "pos", "count"),
        differs=ORDER_NORM_TIDY_DIFFERENCE,
    ),
    Case(
        "step_orderNorm(low, few, year, transform_options = list(n_logit_fit = 30))",
        lambda: step_orderNorm("low", "few", "year", transform_options={"n_logit_fit": 30}),
        data="awkward",
        differs=ORDER_NORM_TIDY_DIFFERENCE,
    ),
    Case("step_discretize(x1, pos)", lambda: step_discretize("x1", "pos")),
    Case(
        "step_discretize(gappy, count, num_breaks = 3, min_unique = 5)",
        lambda: step_discretize("gappy", "count", num_breaks=3, min_unique=5),
    ),
    Case(
        "step_discretize(low, num_breaks = 12, min_unique = 2)",
        lambda: step_discretize("low", num_breaks=12, min_unique=2),
        data="awkward",
    ),
    Case(
        "step_discretize(x1, gappy, options = list(prefix = NULL, infs = FALSE))",
        lambda: step_discretize("x1", "gappy", options={"prefix": None, "infs": False}),
    ),
    Case(
        'step_discretize(gappy, num_breaks = 2, options = list(labels = c("a", "b"), '
        "keep_na = FALSE, na.rm = TRUE))",
        lambda: step_discretize(
            "gappy", num_breaks=2, options={"labels": ["a", "b"], "keep_na": False, "na_rm": True}
        ),
    ),
    Case("step_cut(x1, gappy, breaks = c(1, 0.5))", lambda: step_cut("x1", "gappy", breaks=[1, 0.5])),
    Case(
        "step_cut(pos, count, breaks = c(0, 2), include_outside_range = TRUE)",
        lambda: step_cut("pos", "count", breaks=[0, 2], include_outside_range=True),
    ),
    Case("step_ratio(x1, gappy, pos, denom = unit)", lambda: step_ratio("x1", "gappy", "pos", denom="unit")),
    Case(
        "step_ratio(x1, gappy, pos, denom = denom_vars(pos, count))",
        lambda: step_ratio("x1", "gappy", "pos", denom=denom_vars("pos", "count")),
        differs={"tidy_untrained": "`denom` lists the names, where R shows the call"},
    ),
    Case(
        'step_ratio(starts_with("x"), denom = unit, keep_original_cols = FALSE)',
        lambda: step_ratio(starts_with("x"), denom="unit", keep_original_cols=False),
    ),
    Case("step_intercept()", lambda: step_intercept()),
    Case('step_intercept(name = "half", value = 0.5)', lambda: step_intercept(name="half", value=0.5)),
    Case(
        "check_class(x1, count, shop, size, flag, day, moment)",
        lambda: check_class("x1", "count", "shop", "size", "flag", "day", "moment"),
    ),
    Case(
        'check_class(size, class_nm = "factor", allow_additional = TRUE)',
        lambda: check_class("size", class_nm="factor", allow_additional=True),
    ),
    Case("check_cols(x1, shop)", lambda: check_cols("x1", "shop")),
    Case("check_missing(x1, shop)", lambda: check_missing("x1", "shop")),
    Case("check_new_values(shop, colour, flag)", lambda: check_new_values("shop", "colour", "flag")),
    Case("check_range(x2, unit, slack_prop = 0.5)", lambda: check_range("x2", "unit", slack_prop=0.5)),
]
