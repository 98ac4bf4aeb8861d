"""Cross-validated lasso and elastic-net paths on wide and tall data, against `cv.glmnet`."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Workload
from tidymod import *
from tidymod.rng.stream import rnorm

PENALTY_COUNT = 30


class Case(NamedTuple):
    row_count: int
    column_count: int
    correlation: float  # of any two columns
    class_count: int  # 0 for regression
    mixture: float
    max_penalty: float
    min_penalty: float


CASES = {
    "wide_gaussian": Case(200, 5000, 0, 0, 1, 0.5, 0.005),
    "wide_gaussian_correlated": Case(500, 4000, 0.5, 0, 1, 0.5, 0.005),
    "wide_gaussian_elastic": Case(100, 10_000, 0.5, 0, 0.5, 1, 0.01),
    "wide_binomial": Case(200, 5000, 0, 2, 1, 0.3, 0.003),
    "wide_binomial_elastic": Case(200, 5000, 0.5, 2, 0.5, 0.3, 0.003),
    "wide_multinomial": Case(200, 5000, 0, 3, 1, 0.3, 0.003),
    "tall_binomial": Case(20_000, 50, 0.3, 2, 1, 0.1, 1e-4),
    "tall_binomial_200_columns": Case(3000, 200, 0.3, 2, 1, 0.1, 1e-4),
    "tall_multinomial": Case(5000, 40, 0.3, 4, 1, 0.1, 1e-4),
    "tall_multinomial_six_classes": Case(2000, 100, 0, 6, 1, 0.1, 1e-3),
}


def make_data(case):
    """Return the same data as `make_workload` generates in R."""
    set_seed(1)
    x = rnorm(case.row_count * case.column_count).reshape(case.column_count, -1).T
    x = x * np.sqrt(1 - case.correlation) + np.sqrt(case.correlation) * rnorm(case.row_count)[:, None]
    y = x[:, :10] @ np.resize([0.5, -0.5, 0.7], 10) + rnorm(case.row_count)
    if case.class_count:
        y = pd.qcut(y, case.class_count, list("abcdef"[: case.class_count]))
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def set_up_search(case):
    make_spec = {0: linear_reg, 2: logistic_reg}.get(case.class_count, multinom_reg)
    flow = workflow("y ~ .", make_spec(penalty=tune(), mixture=case.mixture) >> set_engine("glmnet"))
    folds = vfold_cv(make_data(case), v=5)
    grid = pd.DataFrame({"penalty": np.geomspace(case.max_penalty, case.min_penalty, PENALTY_COUNT)})
    metrics = metric_set(mn_log_loss if case.class_count else rmse)
    return lambda: tune_grid(flow, folds, grid=grid, metrics=metrics)


def make_workload(name, case):
    family = {0: "gaussian", 2: "binomial"}.get(case.class_count, "multinomial")
    return Workload(
        name,
        partial(set_up_search, case),
        r_setup=f"""set.seed(1); n <- {case.row_count}
x <- matrix(rnorm(n * {case.column_count}), n)
x <- x * sqrt(1 - {case.correlation}) + sqrt({case.correlation}) * rnorm(n)
y <- drop(x[, 1:10] %*% rep_len(c(0.5, -0.5, 0.7), 10)) + rnorm(n)
if ({case.class_count}) y <- cut(rank(y), {case.class_count})
penalties <- exp(seq(log({case.max_penalty}), log({case.min_penalty}), length.out = {PENALTY_COUNT}))""",
        r=f'glmnet::cv.glmnet(x, y, family = "{family}", alpha = {case.mixture}, nfolds = 5, '
        "lambda = penalties)",
        target=4 if name.startswith("tall") else 2,
    )


WORKLOADS = [make_workload(name, case) for name, case in CASES.items()]
