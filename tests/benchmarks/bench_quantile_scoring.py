"""Quantile boosting, the quantile metrics and conformalized quantile regression."""

from functools import partial

import numpy as np

import tidymod as tm
from tests.benchmarks.bench_quantile_and_survival_engines import (
    LEVELS,
    NUMERIC_FORMULA,
    R_SETUP,
    run_quantile_model,
    simulate_rows,
)
from tests.benchmarks.workload import Workload

PREDICTORS, TREE_COUNT = list("abcdefgh"), 30
# The steps of probably's int_conformal_quantile, with ranger's forest in place of quantregForest.
R_CONFORMAL_SETUP = """train <- data[seq_len(n / 2), 1:9]; cal <- data[-seq_len(n / 2), 1:9]
fitted <- fit(workflow(numeric_form, linear_reg()), train)"""
R_CONFORMAL = """
forest <- ranger::ranger(numeric_form, train, num.trees = 100, quantreg = TRUE, num.threads = 1)
bounds <- function() predict(forest, cal, type = "quantiles", quantiles = c(0.025, 0.975), num.threads = 1)[[
  "predictions"]]
q <- bounds(); margin <- quantile(pmax(q[, 1] - cal$y, cal$y - q[, 2]), 0.95)
list(predict(fitted, cal), sweep(bounds(), 2, c(-margin, margin), `+`))"""


def run_xgboost(data):
    import xgboost

    objective = {"objective": "reg:quantileerror", "quantile_alpha": np.array(LEVELS)}
    settings = {**objective, "max_depth": 6, "eta": 0.1, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(data[PREDICTORS], data["y"], nthread=1), TREE_COUNT)
    return booster.inplace_predict(data[PREDICTORS])


def run_lightgbm(data):
    import lightgbm

    settings = {"objective": "quantile", "max_depth": 6, "eta": 0.1, "num_threads": 1, "verbose": -1}
    x, y = data[PREDICTORS], data["y"]
    return [
        lightgbm.train(settings | {"alpha": level}, lightgbm.Dataset(x, y), TREE_COUNT).predict(x)
        for level in LEVELS
    ]


def make_boosting_workload(engine, run_library, row_count):
    """parsnip 1.4 has no quantile boosting, so the peer is the library itself."""
    spec = tm.boost_tree(engine=engine, trees=TREE_COUNT, tree_depth=6, learn_rate=0.1)
    return Workload(
        f"quantile {engine}, {row_count:,} rows",
        lambda: partial(run_quantile_model, spec, simulate_rows(row_count)),
        lambda: partial(run_library, simulate_rows(row_count)),
        bare_call_target=1 / 1.2,
    )


def make_metric_workload(metric, row_count):
    """yardstick 1.3 has no quantile metric, so the peer is scikit-learn."""

    def simulate_quantiles():
        data = simulate_rows(row_count)
        return data, data[["a"]].to_numpy() / -2 + [-2.2, 0, 2.2]

    def prepare_tidymod():
        data, quantiles = simulate_quantiles()
        return partial(metric.vec, data["y"], tm.quantile_pred(quantiles, LEVELS))

    def prepare_sklearn():
        from sklearn.metrics import mean_pinball_loss

        data, quantiles = simulate_quantiles()
        pairs = list(zip(quantiles.T.copy(), LEVELS, strict=True))
        return lambda: np.mean([mean_pinball_loss(data["y"], values, alpha=level) for values, level in pairs])

    return Workload(f"{metric.name}, {row_count:,} rows", prepare_tidymod, prepare_sklearn)


def prepare_conformal(row_count):
    data = simulate_rows(row_count).drop(columns="surv")
    train, calibration = data[: row_count // 2], data[row_count // 2 :]
    fitted = tm.fit(tm.workflow(NUMERIC_FORMULA, tm.linear_reg()), train)
    return lambda: tm.predict(tm.int_conformal_quantile(fitted, train, calibration, ntree=100), calibration)


def make_conformal_workload(row_count):
    return Workload(
        f"int_conformal_quantile, {row_count:,} rows",
        partial(prepare_conformal, row_count),
        r_setup=R_SETUP.format(row_count=row_count) + R_CONFORMAL_SETUP,
        r=R_CONFORMAL,
        r_environment="latest",
    )


WORKLOADS = [
    *(make_boosting_workload("xgboost", run_xgboost, row_count) for row_count in (200, 10_000)),
    *(make_boosting_workload("lightgbm", run_lightgbm, row_count) for row_count in (200, 10_000)),
    *(make_metric_workload(tm.pinball_loss, row_count) for row_count in (200, 1_000_000)),
    *(make_metric_workload(tm.weighted_interval_score, row_count) for row_count in (200, 1_000_000)),
    *(make_conformal_workload(row_count) for row_count in (200, 6000)),
]
