"""Whole workflows: resampling, tuning a recipe, a large fit and one-row predictions."""

import tempfile

import numpy as np

from tests.benchmarks.workload import Workload
from tidymod import *

PREDICTORS = ["Neighborhood", "Gr_Liv_Area", "Year_Built", "Bldg_Type", "Latitude", "Longitude"]
R_AMES = """
data(ames); ames$Sale_Price <- log10(ames$Sale_Price)
set.seed(502); train <- training(initial_split(ames, prop = 0.8, strata = Sale_Price))
rec <- recipe(Sale_Price ~ Neighborhood + Gr_Liv_Area + Year_Built + Bldg_Type + Latitude + Longitude,
  train) |>
  step_log(Gr_Liv_Area, base = 10) |> step_other(Neighborhood, threshold = 0.01) |>
  step_dummy(all_nominal_predictors()) |> step_interact(~ Gr_Liv_Area:starts_with("Bldg_Type_")) |>
  step_ns(Latitude, Longitude, deg_free = 20)
wflow <- workflow(rec, linear_reg())
"""


def load_ames_training():
    set_seed(502)
    ames = load_data("ames") >> mutate(Sale_Price=np.log10(_.Sale_Price))
    return training(initial_split(ames, prop=0.8, strata=_.Sale_Price))


def make_ames_workflow(data):
    steps = (
        recipe(f"Sale_Price ~ {' + '.join(PREDICTORS)}", data)
        >> step_log(_.Gr_Liv_Area, base=10)
        >> step_other("Neighborhood", threshold=0.01)
        >> step_dummy(all_nominal_predictors())
        >> step_interact("~ Gr_Liv_Area:starts_with('Bldg_Type_')")
        >> step_ns(_.Latitude, _.Longitude, deg_free=20)
    )
    return workflow(steps, linear_reg())


def make_ames_pipeline():
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer

    def add_interactions(x):  # column 0 is the log area, and columns 1 to 4 are the building type indicators
        return np.hstack([x, x[:, :1] * x[:, 1:5]])

    encoder_options = {"drop": "first", "sparse_output": False}
    columns = make_column_transformer(
        (FunctionTransformer(np.log10), ["Gr_Liv_Area"]),
        (OneHotEncoder(**encoder_options), ["Bldg_Type"]),
        (
            OneHotEncoder(min_frequency=0.01, handle_unknown="infrequent_if_exist", **encoder_options),
            ["Neighborhood"],
        ),
        (SplineTransformer(19, knots="quantile", extrapolation="linear", include_bias=False), PREDICTORS[4:]),
        ("passthrough", ["Year_Built"]),
    )
    return make_pipeline(columns, FunctionTransformer(add_interactions), LinearRegression())


def to_sklearn_cv(folds):
    return [(split.in_id, split.out_id) for split in folds["splits"]]


def set_up_resample_lm():
    train = load_ames_training()
    folds, model_workflow = vfold_cv(train, v=10, repeats=5), make_ames_workflow(train)
    return lambda: collect_metrics(fit_resamples(model_workflow, folds))


def set_up_resample_lm_peer():
    from sklearn.model_selection import cross_validate

    train = load_ames_training()
    cv, scoring = to_sklearn_cv(vfold_cv(train, v=10, repeats=5)), ["neg_root_mean_squared_error", "r2"]
    return lambda: cross_validate(
        make_ames_pipeline(), train[PREDICTORS], train["Sale_Price"], cv=cv, scoring=scoring
    )


def make_million_rows():
    train, rng = load_ames_training(), np.random.default_rng(1)
    large_data = train[[*PREDICTORS, "Sale_Price"]].take(rng.integers(len(train), size=1_000_000))
    jitter = {name: large_data[name] + rng.normal(0, 1e-4, len(large_data)) for name in PREDICTORS[4:]}
    return large_data.assign(**jitter).reset_index(drop=True)


def set_up_fit_million():
    large_data = make_million_rows()
    return lambda: predict(fit(make_ames_workflow(large_data), large_data), large_data)


def set_up_fit_million_peer():
    large_data = make_million_rows()
    return lambda: (
        make_ames_pipeline()
        .fit(large_data[PREDICTORS], large_data["Sale_Price"])
        .predict(large_data[PREDICTORS])
    )


def set_up_predict_row():
    train = load_ames_training()
    fitted, rows = fit(make_ames_workflow(train), train), [train.iloc[[row]] for row in range(200)]
    return lambda: [predict(fitted, row) for row in rows]


def set_up_predict_row_peer():
    train = load_ames_training()
    fitted = make_ames_pipeline().fit(train[PREDICTORS], train["Sale_Price"])
    rows = [train[PREDICTORS].iloc[[row]] for row in range(200)]
    return lambda: [fitted.predict(row) for row in rows]


def make_cell_folds():
    set_seed(1)
    cells = load_data("cells").drop(columns="case")
    return cells, vfold_cv(cells, v=10)


def set_up_tune_recipe():
    cells, folds = make_cell_folds()
    steps = (
        recipe("class ~ .", cells)
        >> step_YeoJohnson(all_numeric_predictors())
        >> step_normalize(all_numeric_predictors())
        >> step_pca(all_numeric_predictors(), num_comp=tune())
        >> step_normalize(all_numeric_predictors())
    )
    model_workflow, grid = workflow(steps, logistic_reg()), tibble(num_comp=range(5, 45, 5))
    return lambda: collect_metrics(tune_grid(model_workflow, folds, grid=grid, metrics=metric_set(roc_auc)))


def set_up_tune_recipe_peer():
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PowerTransformer, StandardScaler

    cells, folds = make_cell_folds()
    x, y = cells.drop(columns="class").to_numpy(), cells["class"].cat.codes

    def run_workload():
        with tempfile.TemporaryDirectory() as cache:
            parts = PowerTransformer(), PCA(), StandardScaler(), LogisticRegression(alpha=0, max_iter=1000)
            grid = {"pca__n_components": list(range(5, 45, 5))}
            pipeline = make_pipeline(*parts, memory=cache)
            return GridSearchCV(pipeline, grid, cv=to_sklearn_cv(folds), scoring="roc_auc", refit=False).fit(
                x, y
            )

    return run_workload


R_CELLS = """
data(cells); cells$case <- NULL; set.seed(1); folds <- vfold_cv(cells, v = 10)
rec <- recipe(class ~ ., cells) |> step_YeoJohnson(all_numeric_predictors()) |>
  step_normalize(all_numeric_predictors()) |> step_pca(all_numeric_predictors(), num_comp = tune()) |>
  step_normalize(all_numeric_predictors())
"""

WORKLOADS = [
    Workload(
        "resample_lm", set_up_resample_lm, set_up_resample_lm_peer,
        R_AMES + "folds <- vfold_cv(train, v = 10, repeats = 5)",
        "collect_metrics(fit_resamples(wflow, folds))", target=10,
    ),
    Workload(
        "tune_recipe", set_up_tune_recipe, set_up_tune_recipe_peer, R_CELLS,
        "collect_metrics(tune_grid(workflow(rec, logistic_reg()), folds, grid = "
        "tibble(num_comp = seq(5, 40, 5)),"
        " metrics = metric_set(roc_auc)))", target=25,
    ),
    Workload(
        "fit_million", set_up_fit_million, set_up_fit_million_peer,
        R_AMES + "big <- train[sample(nrow(train), 1e6, TRUE), rec$var_info$variable] |>"
        " mutate(across(c(Latitude, Longitude), ~ .x + rnorm(1e6, 0, 1e-4)))",
        "predict(fit(wflow, big), big)", target=10,
    ),
    Workload(
        "predict_row", set_up_predict_row, set_up_predict_row_peer,
        R_AMES + "fitted <- fit(wflow, train); rows <- lapply(1:200, function(i) train[i, ])",
        "lapply(rows, function(row) predict(fitted, row))", target=40,
    ),
]  # fmt: skip
