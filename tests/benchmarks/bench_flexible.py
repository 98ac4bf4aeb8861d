"""MARS, nearest neighbours, support vectors, networks, naive Bayes and discriminant analysis.

LiblineaR, naivebayes and keras are omitted, because the reference R does not have them.
"""

from functools import partial

import numpy as np

from tests.benchmarks.through_parsnip import make_direct_and_parsnip_workloads
from tests.benchmarks.workload import Workload
from tidymod import *

AMES_PREDICTORS = ["Neighborhood", "Gr_Liv_Area", "Year_Built", "Bldg_Type", "Latitude", "Longitude"]
AMES_FORMULA = "Sale_Price ~ " + " + ".join(AMES_PREDICTORS)
NEIGHBORS = list(range(2, 27, 2))


def load_logged_ames():
    ames = load_data("ames")
    return ames.assign(Sale_Price=np.log10(ames["Sale_Price"]))


def set_up_tune_knn():
    ames = load_logged_ames()
    set_seed(1)
    folds = vfold_cv(ames, v=10)
    steps = (
        recipe(AMES_FORMULA, data=ames)
        >> step_other("Neighborhood", threshold=0.01)
        >> step_dummy(all_nominal_predictors())
        >> step_normalize(all_numeric_predictors())
    )
    model_workflow = workflow(steps, nearest_neighbor("regression", neighbors=tune()))
    return lambda: collect_metrics(tune_grid(model_workflow, folds, grid=crossing(neighbors=NEIGHBORS)))


def set_up_tune_knn_peer():
    from sklearn.compose import make_column_transformer
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.neighbors import KNeighborsRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    ames = load_logged_ames()
    encoder = OneHotEncoder(
        drop="first", min_frequency=0.01, handle_unknown="infrequent_if_exist", sparse_output=False
    )
    columns = make_column_transformer((encoder, ["Neighborhood", "Bldg_Type"]), remainder="passthrough")
    search = GridSearchCV(
        make_pipeline(columns, StandardScaler(), KNeighborsRegressor(weights="distance")),
        {"kneighborsregressor__n_neighbors": NEIGHBORS},
        scoring=["neg_root_mean_squared_error", "r2"],
        cv=KFold(10, shuffle=True, random_state=1),
        refit=False,
    )
    return lambda: search.fit(ames[AMES_PREDICTORS], ames["Sale_Price"])


TUNE_KNN = Workload(
    "tune_knn",
    set_up_tune_knn,
    set_up_tune_knn_peer,
    r_setup=f"""
        ames <- mutate(modeldata::ames, Sale_Price = log10(Sale_Price))
        set.seed(1)
        folds <- vfold_cv(ames, v = 10)
        steps <- recipe({AMES_FORMULA}, data = ames) |>
          step_other(Neighborhood, threshold = 0.01) |>
          step_dummy(all_nominal_predictors()) |>
          step_normalize(all_numeric_predictors())
        flow <- workflow(steps, nearest_neighbor("regression", neighbors = tune()))
        loadNamespace("kknn")""",
    r="collect_metrics(tune_grid(flow, folds, grid = tibble(neighbors = seq(2, 26, 2))))",
    target=30,
)

# For each data set: the formula, the Python loader and the R expression.
DATA = {
    "mtcars": ("mpg ~ .", lambda: load_data("mtcars"), "mtcars"),
    "concrete": ("compressive_strength ~ .", lambda: load_data("concrete"), "modeldata::concrete"),
    "iris": ("Species ~ .", lambda: load_data("iris"), "iris"),
    "ames": (AMES_FORMULA, load_logged_ames, "mutate(modeldata::ames, Sale_Price = log10(Sale_Price))"),
    "cells": ("class ~ .", lambda: load_data("cells").drop(columns="case"), "modeldata::cells[-1]"),
    "some_cells": ("class ~ .", lambda: load_data("cells").iloc[:, 1:22], "modeldata::cells[2:22]"),
}
SIZES = {
    "regression": {"small": "mtcars", "large": "ames"},
    "classification": {"small": "iris", "large": "cells"},
}
SMALL_REPEATS = 20  # a single small fit is too fast to time

# For each engine: the tidymod specification, the R specification and the modes to time.
PARSNIP_ENGINES = {
    "mars": (lambda mode: mars(mode), "mars({mode})", ["regression"]),
    "mars_degree_2": (
        lambda mode: mars(mode, prod_degree=2),
        "mars({mode}, prod_degree = 2)",
        ["regression"],
    ),
    "knn": (lambda mode: nearest_neighbor(mode), "nearest_neighbor({mode})", SIZES),
    "svm_linear": (lambda mode: svm_linear(mode, "kernlab"), "svm_linear({mode}, 'kernlab')", SIZES),
    "svm_poly": (
        lambda mode: svm_poly(mode, degree=2, scale_factor=0.05),
        "svm_poly({mode}, degree = 2, scale_factor = 0.05)",
        SIZES,
    ),
    "svm_rbf": (lambda mode: svm_rbf(mode), "svm_rbf({mode})", SIZES),
    "mlp": (lambda mode: mlp(mode, penalty=0.1), "mlp({mode}, penalty = 0.1)", SIZES),
    "multinom": (lambda mode: multinom_reg(), "multinom_reg()", ["classification"]),
}
# The discrim package is not installed, so R calls the engine directly.
DIRECT_CALL_ENGINES = {
    "naive_bayes": (lambda mode: naive_Bayes(), "klaR::NaiveBayes({formula}, data, usekernel = TRUE)", ""),
    "lda": (lambda mode: discrim_linear(), "MASS::lda({formula}, data)", ""),
    "qda": (lambda mode: discrim_quad(), "MASS::qda({formula}, data)", ""),
    "rda": (
        lambda mode: discrim_regularized(frac_common_cov=0.5, frac_identity=0.1),
        "klaR::rda({formula}, data, lambda = 0.5, gamma = 0.1)",
        "",
    ),
    "fda": (
        lambda mode: discrim_flexible(),
        "mda::fda({formula}, data, method = earth::earth)",
        ", type = 'posterior'",
    ),
}


def set_up_tidymod(make_spec, mode, dataset, stage, repeats):
    formula, load_frame, _ = DATA[dataset]
    spec, data, prediction_type = make_spec(mode), load_frame(), "numeric" if mode == "regression" else "prob"
    if stage == "fit":
        return lambda: [fit(spec, formula, data) for _ in range(repeats)]
    fitted = fit(spec, formula, data)
    return lambda: [predict(fitted, data, type=prediction_type) for _ in range(repeats)]


def make_engine_workloads(name, make_spec, mode, r_fit, r_options, sizes=("small", "large")):
    for size in sizes:
        dataset, repeats = SIZES[mode][size], SMALL_REPEATS if size == "small" else 1
        if (name, dataset) == ("qda", "cells"):  # its columns are collinear, which R also rejects
            dataset = "some_cells"
        call = r_fit.format(formula=DATA[dataset][0], mode=repr(mode))
        for stage, r_call in (("fit", call), ("predict", f"predict(fitted, data{r_options})")):
            yield Workload(
                f"{stage}_{name}_{mode}_{size}",
                partial(set_up_tidymod, make_spec, mode, dataset, stage, repeats),
                r_setup=f"data <- as.data.frame({DATA[dataset][2]}); fitted <- {call}",
                r=f"for (i in 1:{repeats}) suppressWarnings({r_call})",
                target=1 if name.startswith("svm") and stage == "fit" else 2,  # the solver there is LIBSVM
            )


WORKLOADS = [TUNE_KNN]
for name, (make_spec, r_spec, modes) in PARSNIP_ENGINES.items():
    for mode in modes:
        options = "" if mode == "regression" else ", type = 'prob'"
        WORKLOADS += make_engine_workloads(
            name, make_spec, mode, f"fit({r_spec}, {{formula}}, data)", options
        )
for name, (make_spec, r_fit, options) in DIRECT_CALL_ENGINES.items():
    small_fit, *others = make_engine_workloads(name, make_spec, "classification", r_fit, options)
    if name in ("lda", "qda"):
        model = (make_spec(None).model, "classification", f"MASS::{name}")
        WORKLOADS += [
            *make_direct_and_parsnip_workloads(small_fit, DATA["iris"][0], SMALL_REPEATS, *model),
            *others,
        ]
    else:
        WORKLOADS += [small_fit, *others]
WORKLOADS += make_engine_workloads(
    "mars",
    lambda mode: mars(mode),
    "classification",
    "fit(mars({mode}), {formula}, data)",
    ", type = 'prob'",
    sizes=["large"],
)
