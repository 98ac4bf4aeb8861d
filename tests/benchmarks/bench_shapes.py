"""Each fit interface on data of various shapes: few or many rows, many columns, levels or classes."""

from functools import cache, partial

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Workload
from tidymod import *

# Rows, numeric columns, levels of the one factor, and classes (0 for regression).
SHAPES = {
    "100_rows": (100, 10, 4, 0),
    "100000_rows": (100_000, 10, 20, 0),
    "1000000_rows": (1_000_000, 10, 20, 0),
    "2000_columns": (4000, 2000, 4, 0),
    "5000_levels": (50_000, 5, 5000, 0),
    "ten_classes": (20_000, 20, 8, 10),
}


@cache
def make_data(shape):
    """Return the data for `shape`. The factor is a text column, not a categorical one."""
    row_count, column_count, level_count, class_count = SHAPES[shape]
    rng = np.random.default_rng(7)
    x, codes = rng.normal(size=(row_count, column_count)), rng.permutation(row_count) % level_count
    y = x[:, :5].sum(axis=1) + rng.normal(size=level_count)[codes] + rng.normal(size=row_count)
    names = np.array([f"g{level}" for level in range(level_count)])
    outcome = pd.qcut(y, class_count, labels=[f"c{k}" for k in range(class_count)]) if class_count else y
    return pd.DataFrame(x).add_prefix("x").assign(g=names[codes], y=outcome)


def make_spec(shape, model):
    if model == "xgboost":
        return boost_tree("classification" if SHAPES[shape][3] else "regression", trees=20)
    if model == "glmnet":
        return (multinom_reg if SHAPES[shape][3] else linear_reg)(penalty=0.001, engine="glmnet")
    return linear_reg()


def set_up_tidymod(shape, model, interface):
    data, model_spec = make_data(shape), make_spec(shape, model)
    steps = recipe("y ~ .", data) >> step_normalize(all_numeric_predictors()) >> step_dummy("g")
    return {
        "formula": lambda: predict(fit(model_spec, "y ~ .", data), data),
        "xy": lambda: predict(fit_xy(model_spec, data.drop(columns="y"), data["y"]), data),
        "recipe": lambda: predict(fit(workflow(steps, model_spec), data), data),
    }[interface]


def set_up_peer(shape, model):
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from xgboost import XGBClassifier, XGBRegressor

    data, class_count = make_data(shape), SHAPES[shape][3]
    x, y = data.drop(columns="y"), data["y"].cat.codes if class_count else data["y"]
    lasso = (
        LogisticRegression(alpha=len(x) / 1000, l1_ratio=1, solver="saga") if class_count else Lasso(0.001)
    )
    boosted = (XGBClassifier if class_count else XGBRegressor)(n_estimators=20, n_jobs=1)
    estimator = {"lm": LinearRegression(), "glmnet": lasso, "xgboost": boosted}[model]
    columns = make_column_transformer((OneHotEncoder(drop="first"), ["g"]), remainder=StandardScaler())
    return lambda: make_pipeline(columns, estimator).fit(x, y).predict(x)


WORKLOADS = [
    Workload(
        f"{shape}_{model}_{interface}",
        partial(set_up_tidymod, shape, model, interface),
        partial(set_up_peer, shape, model),
        target=1,
    )
    for shape in SHAPES
    for model in ("lm", "glmnet", "xgboost")
    for interface in (("formula", "xy", "recipe") if model == "lm" else ("recipe",))
    if not (SHAPES[shape][3] and model == "lm")
]
