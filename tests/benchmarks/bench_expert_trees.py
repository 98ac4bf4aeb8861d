"""Large forests and grids of trees, forests and boosters, beside the call that an expert would write."""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Workload
from tidymod import *

FOLD_COUNT = 5
FOREST_SHAPES = [(100_000, 10, 10), (100_000, 40, 5), (20_000, 100, 10)]  # rows, columns and trees
GRID_SHAPES = [(500, 8), (2_000, 20), (5_000, 5)]
COMPLEXITIES, DEPTHS, NODE_SIZES = np.logspace(-4, -1, 5).tolist(), [2, 4, 8, 11, 15], [6, 21]
BOOSTER_ARGUMENTS = {
    "tree_depth": "max_depth", "learn_rate": "eta", "min_n": "min_child_weight", "sample_size": "subsample",
}  # fmt: skip
R_DATA = """
    set.seed(1)
    x <- matrix(rnorm({0} * {1}), {0}, dimnames = list(NULL, paste0("x", 1:{1})))
    y <- factor(x[, 1] + sin(2 * x[, 2]) * x[, 3] + x[, 4]^2 + rnorm({0}) > 1)
    fold <- rep_len(1:{2}, {0})
    loadNamespace("ranger")"""
R_FOREST_GRID = """
    for (k in unique(fold)) for (mtry in c(2, 4)) for (size in c(5, 20)) {
      forest <- ranger::ranger(x = x[fold != k, ], y = y[fold != k], num.trees = 50, mtry = mtry,
        min.node.size = size, probability = TRUE, oob.error = FALSE, num.threads = 1, verbose = FALSE)
      p <- predict(forest, x[fold == k, ], num.threads = 1)$predictions[, 2]
      mean((p - (y[fold == k] == "TRUE"))^2)
    }"""


def simulate_arrays(row_count, column_count):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(row_count, column_count))
    return x, x[:, 0] + np.sin(2 * x[:, 1]) * x[:, 2] + x[:, 3] ** 2 + rng.normal(size=row_count)


def make_frame(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def make_folds(x, y):
    set_seed(1)
    return vfold_cv(make_frame(x, y), v=FOLD_COUNT)


def list_fold_rows(x, y):
    return [(split.in_id, split.out_id) for split in make_folds(x, y)["splits"]]


def set_up_large_forest(row_count, column_count, tree_count):
    data = make_frame(*simulate_arrays(row_count, column_count))
    return lambda: predict(fit(rand_forest("regression", trees=tree_count), "y ~ .", data), data.head(10_000))


def set_up_large_forest_peer(row_count, column_count, tree_count):
    from sklearn.ensemble import RandomForestRegressor

    x, y = simulate_arrays(row_count, column_count)
    forest = RandomForestRegressor(tree_count, max_features="sqrt", min_samples_split=6, random_state=1)
    return lambda: forest.fit(x, y).predict(x[:10_000])


def set_up_search(spec, grid, metric, x, y):
    folds, metrics = make_folds(x, y), metric_set(metric)
    return lambda: collect_metrics(tune_grid(workflow("y ~ .", spec), folds, grid=grid, metrics=metrics))


def set_up_tree_grid(*shape):
    spec = decision_tree("regression", cost_complexity=tune(), tree_depth=tune(), min_n=tune())
    grid = crossing(cost_complexity=COMPLEXITIES, tree_depth=DEPTHS, min_n=NODE_SIZES)
    return set_up_search(spec, grid, rmse, *simulate_arrays(*shape))


def set_up_tree_grid_peer(*shape):
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeRegressor

    x, y = simulate_arrays(*shape)
    pruning = {"ccp_alpha": np.multiply(COMPLEXITIES, y.var()), "max_depth": DEPTHS}
    grid = [pruning | {"min_samples_split": [size], "min_samples_leaf": [size // 3]} for size in NODE_SIZES]
    scorer = "neg_root_mean_squared_error"
    search = GridSearchCV(DecisionTreeRegressor(), grid, scoring=scorer, cv=list_fold_rows(x, y), refit=False)
    return lambda: search.fit(x, y)


def set_up_forest_grid(*shape):
    x, y = simulate_arrays(*shape)
    spec = rand_forest("classification", trees=50, mtry=tune(), min_n=tune())
    return set_up_search(spec, crossing(mtry=[2, 4], min_n=[5, 20]), brier_class, x, pd.Categorical(y > 1))


def make_booster_grid():
    ranges = [trees([10, 60]), tree_depth([1, 8]), learn_rate([-2, -0.5]), min_n(), sample_prop([0.5, 1])]
    return grid_space_filling(*ranges, size=6)


def set_up_xgboost_grid(*shape):
    spec = boost_tree("regression", trees=tune(), **dict.fromkeys(BOOSTER_ARGUMENTS, tune()))
    return set_up_search(spec, make_booster_grid(), rmse, *simulate_arrays(*shape))


def set_up_xgboost_grid_peer(*shape):
    import xgboost

    x, y = simulate_arrays(*shape)
    fold_rows = list_fold_rows(x, y)
    candidates = make_booster_grid().rename(columns=BOOSTER_ARGUMENTS).to_dict("records")
    round_counts = [candidate.pop("trees") for candidate in candidates]

    def score_fold(training_rows, holdout_rows):
        matrix = xgboost.DMatrix(x[training_rows], y[training_rows], nthread=1)
        for candidate, round_count in zip(candidates, round_counts, strict=True):
            booster = xgboost.train(candidate | {"nthread": 1}, matrix, round_count)
            yield np.sqrt(np.mean((booster.inplace_predict(x[holdout_rows]) - y[holdout_rows]) ** 2))

    return lambda: np.mean([list(score_fold(*rows)) for rows in fold_rows], axis=0)


def make_workload(name, set_up, set_up_peer, shape, **options):
    peer = set_up_peer and partial(set_up_peer, *shape)
    return Workload(f"expert_{name}_{shape[0]}x{shape[1]}", partial(set_up, *shape), peer, **options)


WORKLOADS = [
    make_workload("large_forest", set_up_large_forest, set_up_large_forest_peer, shape, target=3)
    for shape in FOREST_SHAPES
]
for shape in GRID_SHAPES:
    r_code = {"r_setup": R_DATA.format(*shape, FOLD_COUNT), "r": R_FOREST_GRID}
    WORKLOADS += [
        make_workload("tree_grid", set_up_tree_grid, set_up_tree_grid_peer, shape, target=8),
        make_workload("forest_grid", set_up_forest_grid, None, shape, target=6, **r_code),
        make_workload("xgboost_grid", set_up_xgboost_grid, set_up_xgboost_grid_peer, shape, target=1.5),
    ]
