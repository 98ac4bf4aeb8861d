"""Parity cases for column filter steps."""

from tests.recipes.cases.numeric import EDGE_CASE_DATA
from tests.recipes.parity import Case
from tidymod import *

DATA = {"awkward": EDGE_CASE_DATA}

CASES = [
    Case("step_rm(x1, all_nominal_predictors())", lambda: step_rm("x1", all_nominal_predictors())),
    Case(
        'step_select(y, starts_with("x"), shop)',
        lambda: step_select("y", starts_with("x"), "shop"),
        exempt={"empty_selection": "it would leave no columns"},
    ),
    Case("step_zv(all_predictors())", lambda: step_zv(all_predictors())),
    Case("step_zv(all_predictors())", lambda: step_zv(all_predictors()), data="awkward"),
    Case(
        'step_zv(all_numeric_predictors(), group = "shop")',
        lambda: step_zv(all_numeric_predictors(), group="shop"),
        data="awkward",
    ),
    Case("step_nzv(all_predictors())", lambda: step_nzv(all_predictors())),
    Case("step_nzv(all_predictors())", lambda: step_nzv(all_predictors()), data="awkward"),
    Case(
        "step_nzv(all_predictors(), freq_cut = 1.2, unique_cut = 70)",
        lambda: step_nzv(all_predictors(), freq_cut=1.2, unique_cut=70),
        data="awkward",
    ),
    Case(
        "step_nzv(count, shop, size, flag, freq_cut = 1.3)",
        lambda: step_nzv("count", "shop", "size", "flag", freq_cut=1.3),
        data="frequency",
    ),
    Case("step_filter_missing(all_predictors())", lambda: step_filter_missing(all_predictors())),
    Case(
        "step_filter_missing(all_predictors(), threshold = 0.09)",
        lambda: step_filter_missing(all_predictors(), threshold=0.09),
        data="frequency",
    ),
    Case(
        "step_filter_missing(all_predictors(), threshold = 0)",
        lambda: step_filter_missing(all_predictors(), threshold=0),
        data="awkward",
    ),
    Case(
        "step_corr(all_numeric_predictors(), threshold = 0.5)",
        lambda: step_corr(all_numeric_predictors(), threshold=0.5),
    ),
    Case("step_corr(all_numeric_predictors())", lambda: step_corr(all_numeric_predictors()), data="awkward"),
    Case("step_corr(x1, copy)", lambda: step_corr("x1", "copy"), data="awkward"),
    Case(
        'step_corr(all_numeric_predictors(), threshold = 0.1, use = "everything")',
        lambda: step_corr(all_numeric_predictors(), threshold=0.1, use="everything"),
    ),
    Case(
        'step_corr(all_numeric_predictors(), threshold = 0.1, use = "complete.obs", method = "spearman")',
        lambda: step_corr(all_numeric_predictors(), threshold=0.1, use="complete.obs", method="spearman"),
    ),
    Case(
        'step_corr(all_numeric_predictors(), threshold = 0.1, method = "spearman")',
        lambda: step_corr(all_numeric_predictors(), threshold=0.1, method="spearman"),
    ),
    Case(
        'step_corr(all_numeric_predictors(), threshold = 0.08, method = "kendall")',
        lambda: step_corr(all_numeric_predictors(), threshold=0.08, method="kendall"),
    ),
    Case(
        "step_corr(all_numeric_predictors(), threshold = 0.15)",
        lambda: step_corr(all_numeric_predictors(), threshold=0.15),
        data="frequency",
    ),
    Case("step_lincomb(x1, x2, x3, pos, count)", lambda: step_lincomb("x1", "x2", "x3", "pos", "count")),
    Case(
        "step_lincomb(total, zero, x1, copy, x2, x3)",
        lambda: step_lincomb("total", "zero", "x1", "copy", "x2", "x3"),
        data="awkward",
    ),
    Case(
        "step_lincomb(x1, copy, max_steps = 1)",
        lambda: step_lincomb("x1", "copy", max_steps=1),
        data="awkward",
    ),
]
