"""Forests, boosted trees, single and bagged trees, and Cubist."""

from dataclasses import replace
from importlib.util import find_spec

from tests.benchmarks.bench_flexible import (
    AMES_FORMULA,
    AMES_PREDICTORS,
    SIZES,
    load_logged_ames,
    make_engine_workloads,
)
from tests.benchmarks.workload import Workload
from tidymod import *

TREES, DEPTHS = [100, 200, 300, 400, 500], [2, 4, 6]
SKLEARN_SCORERS = ["neg_root_mean_squared_error", "r2"]


def set_up_tune_xgboost():
    set_seed(1)
    folds = vfold_cv(load_data("concrete"), v=5)
    model_workflow = workflow(
        "compressive_strength ~ .", boost_tree("regression", trees=tune(), tree_depth=tune())
    )
    return lambda: collect_metrics(
        tune_grid(model_workflow, folds, grid=crossing(trees=TREES, tree_depth=DEPTHS))
    )


def set_up_tune_xgboost_peer():
    from sklearn.model_selection import GridSearchCV, KFold
    from xgboost import XGBRegressor

    x = load_data("concrete")
    y = x.pop("compressive_strength")
    search = GridSearchCV(
        XGBRegressor(n_jobs=1),
        {"n_estimators": TREES, "max_depth": DEPTHS},
        scoring=SKLEARN_SCORERS,
        cv=KFold(5, shuffle=True, random_state=1),
        refit=False,
    )
    return lambda: search.fit(x, y)


def set_up_resample_forest():
    set_seed(1)
    folds = vfold_cv(load_logged_ames(), v=5)
    model_workflow = workflow(AMES_FORMULA, rand_forest("regression", trees=500))
    return lambda: collect_metrics(fit_resamples(model_workflow, folds))


def set_up_resample_forest_peer():
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import KFold, cross_validate
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    ames = load_logged_ames()
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    pipeline = make_pipeline(
        make_column_transformer((encoder, ["Neighborhood", "Bldg_Type"]), remainder="passthrough"),
        RandomForestRegressor(500, max_features="sqrt", min_samples_split=6, random_state=1),
    )
    folds = KFold(5, shuffle=True, random_state=1)
    return lambda: cross_validate(
        pipeline, ames[AMES_PREDICTORS], ames["Sale_Price"], scoring=SKLEARN_SCORERS, cv=folds
    )


WORKLOADS = [
    Workload(
        "tune_xgboost",
        set_up_tune_xgboost,
        set_up_tune_xgboost_peer,
        r_setup="""
            set.seed(1)
            folds <- vfold_cv(modeldata::concrete, v = 5)
            spec <- boost_tree("regression", trees = tune(), tree_depth = tune())
            flow <- workflow(compressive_strength ~ ., spec)
            grid <- crossing(trees = seq(100, 500, 100), tree_depth = c(2, 4, 6))
            loadNamespace("xgboost")""",
        r="collect_metrics(tune_grid(flow, folds, grid = grid))",
        target=4.5,
    ),
    Workload(
        "resample_forest",
        set_up_resample_forest,
        set_up_resample_forest_peer,
        r_setup=f"""
            set.seed(1)
            folds <- vfold_cv(mutate(modeldata::ames, Sale_Price = log10(Sale_Price)), v = 5)
            formula <- {AMES_FORMULA}
            flow <- workflow(formula, rand_forest("regression", trees = 500))
            loadNamespace("ranger")""",
        r="collect_metrics(fit_resamples(flow, folds))",
        target=7,
    ),
]

# The target is 2 for tidymod's own solvers, and 1 if R calls the same library.
for name, model, target in (
    ("ranger", rand_forest, 2),
    ("rpart", decision_tree, 2),
    ("xgboost", boost_tree, 1),
):
    for mode in SIZES:
        call = f"fit({model.__name__}({{mode}}), {{formula}}, data)"
        options = "" if mode == "regression" else ", type = 'prob'"
        WORKLOADS += [
            replace(workload, target=target)
            for workload in make_engine_workloads(name, model, mode, call, options)
        ]

# The baguette and rules packages are not installed, so R calls rpart and Cubist directly.
R_BAG = """
    bag <- function(formula) structure(class = "bag", lapply(1:11, function(i) {
      rpart::rpart(formula, data[sample(nrow(data), replace = TRUE), ], cp = 0, minsplit = 2, xval = 0)
    }))
    predict.bag <- function(object, data) Reduce(`+`, lapply(object, predict, data)) / 11
"""
R_CUBIST = """
    cubist <- function(formula) {
      frame <- model.frame(formula, data)
      Cubist::cubist(frame[-1], frame[[1]])
    }
"""
for mode in SIZES:
    for workload in make_engine_workloads("bagged", bag_tree, mode, "bag({formula})", ""):
        WORKLOADS.append(replace(workload, r_setup=R_BAG + workload.r_setup))
if find_spec("cubist"):
    for workload in make_engine_workloads("cubist", cubist_rules, "regression", "cubist({formula})", ""):
        WORKLOADS.append(replace(workload, r_setup=R_CUBIST + workload.r_setup, target=1))
