"""Large neighbor searches and grids of support vector machines, against scikit-learn's best calls."""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Workload
from tidymod import *

NEIGHBOR_COUNT, QUERY_COUNT, FOLD_COUNT = 10, 10_000, 3
# Training rows, columns, and scikit-learn's fastest algorithm for that shape.
NEIGHBOR_SHAPES = [(50_000, 5, "kd_tree"), (30_000, 20, "brute"), (20_000, 100, "brute")]
SVM_SHAPES = [(600, 5), (2000, 15), (800, 100)]
COSTS = [0.25, 1, 4, 16]


def make_data(row_count, column_count, mode="regression"):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(row_count, column_count))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] / 2 + x[:, 3] + rng.normal(size=row_count) / 2
    outcome = y / y.std() if mode == "regression" else pd.qcut(y, 2, ["a", "b"])
    return pd.DataFrame(x).add_prefix("x").assign(y=outcome)


def set_up_neighbors(row_count, column_count):
    data = make_data(row_count + QUERY_COUNT, column_count)
    train, test = data[:row_count], data[row_count:]
    spec = nearest_neighbor("regression", neighbors=NEIGHBOR_COUNT, weight_func="rectangular")
    return lambda: predict(fit(spec, "y ~ .", train), test)


def set_up_neighbors_peer(row_count, column_count, algorithm):
    from sklearn.neighbors import KNeighborsRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    x = make_data(row_count + QUERY_COUNT, column_count)
    y, model = (
        x.pop("y"),
        make_pipeline(StandardScaler(), KNeighborsRegressor(NEIGHBOR_COUNT, algorithm=algorithm)),
    )
    return lambda: model.fit(x[:row_count], y[:row_count]).predict(x[row_count:])


def get_kernel_values(kernel, column_count):
    return [1, 2, 3] if kernel == "poly" else [factor / column_count for factor in (0.25, 1, 4)]


def set_up_svm_grid(kernel, mode, row_count, column_count):
    if kernel == "poly":
        name, spec = "degree", svm_poly(mode, cost=tune(), degree=tune(), scale_factor=1 / column_count)
    else:
        name, spec = "rbf_sigma", svm_rbf(mode, cost=tune(), rbf_sigma=tune())
    set_seed(1)
    folds = vfold_cv(make_data(row_count, column_count, mode), v=FOLD_COUNT)
    grid = crossing(cost=COSTS, **{name: get_kernel_values(kernel, column_count)})
    metrics = metric_set(rmse if mode == "regression" else accuracy)
    return lambda: collect_metrics(tune_grid(workflow("y ~ .", spec), folds, grid=grid, metrics=metrics))


def set_up_svm_grid_peer(kernel, mode, row_count, column_count):
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.svm import SVC, SVR

    x = make_data(row_count, column_count, mode)
    y = x.pop("y")
    search = GridSearchCV(
        (SVR if mode == "regression" else SVC)(kernel=kernel, gamma=1 / column_count, coef0=1),
        {"C": COSTS, "degree" if kernel == "poly" else "gamma": get_kernel_values(kernel, column_count)},
        scoring="neg_root_mean_squared_error" if mode == "regression" else "accuracy",
        cv=KFold(FOLD_COUNT, shuffle=True, random_state=1),
        refit=False,
    )
    x, y = x.to_numpy(), y.to_numpy() if mode == "regression" else y.cat.codes.to_numpy()
    return lambda: search.fit(x, y)


WORKLOADS = [
    Workload(
        f"neighbors_{row_count}x{column_count}",
        partial(set_up_neighbors, row_count, column_count),
        partial(set_up_neighbors_peer, row_count, column_count, algorithm),
    )
    for row_count, column_count, algorithm in NEIGHBOR_SHAPES
] + [
    Workload(
        f"svm_grid_{kernel}_{mode}_{shape[0]}x{shape[1]}",
        partial(set_up_svm_grid, kernel, mode, *shape),
        partial(set_up_svm_grid_peer, kernel, mode, *shape),
        target=3,
    )
    for kernel in ("rbf", "poly")
    for mode in ("regression", "classification")
    for shape in SVM_SHAPES
]
