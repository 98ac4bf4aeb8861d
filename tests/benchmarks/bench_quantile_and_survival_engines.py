"""Quantile regression, the penalised Cox model, survival trees and the survival forest."""

from functools import partial

import numpy as np
import pandas as pd

import tidymod as tm
from tests.benchmarks.workload import Workload

LEVELS, TIMES = [0.1, 0.5, 0.9], np.linspace(0.1, 1, 10)
NUMERIC_FORMULA, SURVIVAL_FORMULA = (
    "y ~ a + b + c + d + e + f + g + h",
    "surv ~ a + b + c + d + e + f + g + h",
)
R_SETUP = f"""library(censored); set.seed(1); n <- {{row_count}}
times <- seq(0.1, 1, 0.1); levels <- c(0.1, 0.5, 0.9)
data <- as_tibble(matrix(rnorm(8 * n), n, dimnames = list(NULL, letters[1:8])))
event <- rexp(n, exp(data$a / 2 - data$b / 2)); censoring <- rexp(n, 0.5)
data$y <- log(event); data$surv <- Surv(round(pmin(event, censoring), 3) + 0.001, event <= censoring)
numeric_form <- {NUMERIC_FORMULA}; survival_form <- {SURVIVAL_FORMULA}
folds <- vfold_cv(data, 3)
"""


def simulate_rows(row_count):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(row_count, 8)), columns=list("abcdefgh"))
    event, censoring = rng.exponential(np.exp(data["b"] / 2 - data["a"] / 2)), rng.exponential(2, row_count)
    times = np.minimum(event, censoring).round(3) + 0.001
    return data.assign(y=np.log(event), surv=tm.Surv(times, event <= censoring))


def run_quantile_model(spec, data):
    spec = tm.set_mode(spec, "quantile regression", quantile_levels=LEVELS)
    return tm.predict(tm.fit(spec, NUMERIC_FORMULA, data), data)


def run_survival_model(spec, data):
    return tm.predict(tm.fit(spec, SURVIVAL_FORMULA, data), data, "survival", eval_time=TIMES)


def tune_coxnet(data):
    tm.set_seed(1)
    spec = tm.proportional_hazards(engine="glmnet", penalty=tm.tune())
    grid = pd.DataFrame({"penalty": np.logspace(-3, -1, 5)})
    return tm.tune_grid(spec, SURVIVAL_FORMULA, tm.vfold_cv(data, 3), grid=grid, eval_time=TIMES)


def make_survival_job(spec, r_spec, row_counts):
    r_code = f'predict(fit({r_spec}, survival_form, data), data, type = "survival", eval_time = times)'
    return partial(run_survival_model, spec), r_code, row_counts


# The function of the data, R's code, and the two row counts.
JOBS = {
    "quantreg": (
        partial(run_quantile_model, tm.linear_reg(engine="quantreg")),
        'linear_reg(engine = "quantreg") |> set_mode("quantile regression", quantile_levels = levels) |> '
        "fit(numeric_form, data) |> predict(data)",
        (200, 30_000),
    ),
    "quantile forest": (
        partial(run_quantile_model, tm.rand_forest(trees=100)),
        "ranger::ranger(numeric_form, data, num.trees = 100, quantreg = TRUE, num.threads = 1) |> "
        'predict(data, type = "quantiles", quantiles = levels, num.threads = 1)',
        (200, 5000),
    ),
    "Cox glmnet": make_survival_job(
        tm.proportional_hazards(engine="glmnet", penalty=0.01),
        'set_engine(proportional_hazards(penalty = 0.01), "glmnet", cox.ties = "breslow")',
        (200, 2000),
    ),
    "survival tree": make_survival_job(
        tm.decision_tree("censored regression"), 'decision_tree("censored regression")', (200, 5000)
    ),
    "bagged survival trees": make_survival_job(
        tm.bag_tree("censored regression"), 'bag_tree("censored regression")', (200, 1000)
    ),
    "survival forest": make_survival_job(
        tm.rand_forest("censored regression", trees=50),
        'rand_forest("censored regression", trees = 50)',
        (200, 1500),
    ),
    "tune Cox glmnet at ten times": (
        tune_coxnet,
        'set_engine(proportional_hazards(penalty = tune()), "glmnet", cox.ties = "breslow") |> '
        "tune_grid(survival_form, folds, grid = tibble(penalty = 10^seq(-3, -1, 0.5)), eval_time = times)",
        (200, 1000),
    ),
}

WORKLOADS = [
    Workload(
        f"{name}, {row_count:,} rows",
        lambda run=run, row_count=row_count: partial(run, simulate_rows(row_count)),
        r_setup=R_SETUP.format(row_count=row_count),
        r=r_code,
        target=10 if run is tune_coxnet else 2,
        r_environment="latest",
    )
    for name, (run, r_code, row_counts) in JOBS.items()
    for row_count in row_counts
]
