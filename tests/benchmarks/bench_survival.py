"""Cox fits, censoring weights, survival metrics and Kaplan-Meier curves."""

from functools import partial

import numpy as np
import pandas as pd

import tidymod as tm
from tests.benchmarks.workload import Workload

TIMES = np.linspace(0.1, 1, 10)
FORMULA = "surv ~ a + b + c + d + e"
R_SETUP = """library(censored); set.seed(1); n <- {row_count}; times <- seq(0.1, 1, 0.1)
data <- as_tibble(matrix(rnorm(5 * n), n, dimnames = list(NULL, letters[1:5])))
event <- rexp(n, exp(data$a / 2 - data$b / 2)); censoring <- rexp(n, 0.5)
data$surv <- Surv(round(pmin(event, censoring), 3) + 0.001, event <= censoring)
form <- surv ~ a + b + c + d + e
"""
R_FIT = "fitted <- fit(proportional_hazards(), form, data)\n"
# R's augment() would take far longer than the metrics, so this simulates its result.
R_SCORED = """scored <- mutate(data, .pred = lapply(a, function(value) vctrs::new_data_frame(
  list(.eval_time = times, .pred_survival = exp(-times * exp(value / 2)), .weight_censored = 1 + times))))"""


def simulate_times(row_count):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(row_count, 5)), columns=list("abcde"))
    event, censoring = rng.exponential(np.exp(data["b"] / 2 - data["a"] / 2)), rng.exponential(2, row_count)
    return data.assign(surv=tm.Surv(np.minimum(event, censoring).round(3) + 0.001, event <= censoring))


def set_up_fit(data):
    return lambda: tm.fit(tm.proportional_hazards(), FORMULA, data)


def set_up_augment(data):
    return partial(tm.augment, set_up_fit(data)(), data, eval_time=TIMES)


def set_up_curve_metric(metric, data):
    return partial(metric, set_up_augment(data)(), "surv", ".pred")


def set_up_resampling(data):
    tm.set_seed(1)
    return partial(
        tm.fit_resamples, tm.proportional_hazards(), FORMULA, tm.vfold_cv(data, 5), eval_time=TIMES
    )


# The setup, R's setup, R's timed code, and the two row counts.
JOBS = {
    "Cox fit": (set_up_fit, "", R_FIT, (200, 100_000)),
    "Cox augment": (set_up_augment, R_FIT, "augment(fitted, data, eval_time = times)", (200, 1000)),
    **{
        metric.__name__: (
            partial(set_up_curve_metric, metric),
            R_SCORED,
            f"{metric.__name__}(scored, surv, .pred)",
            (200, 5000),
        )
        for metric in (
            tm.brier_survival,
            tm.brier_survival_integrated,
            tm.roc_auc_survival,
            tm.roc_curve_survival,
        )
    },
    "concordance_survival": (
        lambda data: partial(tm.concordance_survival, data, "surv", "b"),
        "",
        "concordance_survival(data, surv, b)",
        (200, 100_000),
    ),
    "survfit": (
        lambda data: lambda: tm.tidy(tm.survfit("surv ~ I(a > 0)", data)),
        "",
        "tidy(survfit(surv ~ I(a > 0), data))",
        (200, 100_000),
    ),
    "Cox fit_resamples": (
        set_up_resampling,
        "folds <- vfold_cv(data, 5)",
        "fit_resamples(proportional_hazards(), form, folds, eval_time = times)",
        (200, 1000),
    ),
}

WORKLOADS = [
    Workload(
        f"{name}, {row_count:,} rows",
        lambda set_up=set_up, row_count=row_count: set_up(simulate_times(row_count)),
        r_setup=R_SETUP.format(row_count=row_count) + r_setup,
        r=r_code,
        r_environment="latest",
    )
    for name, (set_up, r_setup, r_code, row_counts) in JOBS.items()
    for row_count in row_counts
]
