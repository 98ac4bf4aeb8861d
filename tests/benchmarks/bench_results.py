"""Calibration, accumulated profiles, exact Shapley values and the tools for results."""

from functools import partial

import numpy as np
import pandas as pd

import tidymod as tm
from tests.benchmarks.workload import Workload
from tidymod import _

R_SETUP = """library(probably); set.seed(1); n <- {row_count}
data <- as_tibble(matrix(rnorm(4 * n), n, dimnames = list(NULL, letters[1:4])))
data <- mutate(data, y = a * b + c + rnorm(n), .pred = c, .pred_no = plogis(c), .pred_yes = 1 - .pred_no,
  class = factor(ifelse(y > 0, "no", "yes")))
formula <- y ~ a + b + c + d
"""
FORMULA = "y ~ a + b + c + d"


def simulate_rows(row_count):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(row_count, 4)), columns=list("abcd"))
    y, probability = (
        data["a"] * data["b"] + data["c"] + rng.normal(size=row_count),
        1 / (1 + np.exp(-data["c"])),
    )
    columns = {".pred": data["c"], ".pred_no": probability, ".pred_yes": 1 - probability}
    return data.assign(y=y, **columns, **{"class": pd.Categorical(np.where(y > 0, "no", "yes"))})


def make_calibration_job(method, truth):
    estimate = getattr(tm, f"cal_estimate_{method}")
    r_estimate = ".pred" if truth == "y" else "c(.pred_no, .pred_yes)"
    columns = ".pred" if truth == "y" else [".pred_no", ".pred_yes"]
    return (
        lambda data: lambda: tm.cal_apply(data, estimate(data, truth, estimate=columns)),
        "",
        f"cal_apply(data, cal_estimate_{method}(data, {truth}, estimate = {r_estimate}))",
    )


def prepare_validation(data):
    folds = tm.vfold_cv(data, 5)
    return lambda: tm.collect_metrics(tm.cal_validate_beta(folds, "class"))


def prepare_profile(data):
    explainer = tm.explain_tidymodels(tm.fit(tm.linear_reg(), FORMULA, data), data[list("abcd")])
    return partial(tm.model_profile, explainer, N=len(data) // 20, type="accumulated")


def prepare_tree_shap(data):
    return partial(tm.tree_shap, tm.fit(tm.boost_tree("regression"), FORMULA, data), data)


def prepare_filter(data):
    spec, grid = tm.decision_tree("regression", tree_depth=tm.tune()), tm.tibble(tree_depth=[1, 2, 3])
    results = tm.tune_grid(
        spec, FORMULA, tm.vfold_cv(data, 3), grid=grid, control=tm.control_grid(save_pred=True)
    )
    return partial(tm.filter_parameters, results, _.tree_depth > 1)


def prepare_custom_adjustment(data):
    post = tm.tailor() >> tm.adjust_predictions_custom(doubled=_[".pred"] * 2)
    return lambda: tm.predict(tm.fit(post, data, "y", ".pred"), data)


# The function that prepares the timed call, R's further setup, and R's timed code.
JOBS = {
    "logistic spline calibration": make_calibration_job("logistic", "class"),
    "beta calibration": make_calibration_job("beta", "class"),
    "isotonic calibration": make_calibration_job("isotonic", "class"),
    "linear spline calibration": make_calibration_job("linear", "y"),
    "validate beta calibration": (
        prepare_validation,
        "folds <- vfold_cv(data, 5)",
        "collect_metrics(cal_validate_beta(folds, class))",
    ),
    "accumulated profiles": (
        prepare_profile,
        "explainer <- DALEX::explain(lm(formula, data), as.data.frame(data[1:4]), verbose = FALSE)",
        'DALEX::model_profile(explainer, N = n %/% 20, type = "accumulated")',
    ),
    "tree_shap": (
        prepare_tree_shap,
        'booster <- extract_fit_engine(fit(boost_tree("regression"), formula, data))',
        "predict(booster, as.matrix(data[1:4]), predcontrib = TRUE)",
    ),
    "filter_parameters": (
        prepare_filter,
        'results <- tune_grid(decision_tree("regression", tree_depth = tune()), formula, vfold_cv(data, 3), '
        "grid = tibble(tree_depth = 1:3), control = control_grid(save_pred = TRUE))",
        "filter_parameters(results, tree_depth > 1)",
    ),
    "custom adjustment": (
        prepare_custom_adjustment,
        "post <- adjust_predictions_custom(tailor(), doubled = .pred * 2)",
        "predict(fit(post, data, outcome = y, estimate = .pred), data)",
    ),
}

WORKLOADS = [
    Workload(
        f"{name}, {row_count:,} rows",
        lambda prepare=prepare, row_count=row_count: prepare(simulate_rows(row_count)),
        r_setup=R_SETUP.format(row_count=row_count) + r_setup,
        r=r_code,
        target=1 if name == "tree_shap" else 2,  # both call the same library
        r_environment="latest",
    )
    for name, (prepare, r_setup, r_code) in JOBS.items()
    for row_count in (500, 20_000)
]
