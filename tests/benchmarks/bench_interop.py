"""Saving and loading, against joblib and saveRDS; and a search run by scikit-learn through `as_sklearn`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks.workload import Workload
from tidymod import *

NUMERIC_COLUMNS, FACTOR_COLUMNS = (
    ["Gr_Liv_Area", "Year_Built", "Latitude", "Longitude"],
    ["Neighborhood", "Bldg_Type"],
)
R_SETUP = f"""
data(ames, package = "modeldata")
rec <- recipe(Sale_Price ~ {" + ".join(NUMERIC_COLUMNS + FACTOR_COLUMNS)}, ames) |>
  step_dummy(all_nominal_predictors())
path <- tempfile()
"""
R_MODELS = {"lm": "linear_reg()", "forest": 'rand_forest("regression", trees = 500)'}


def load_ames_xy():
    data = load_data("ames")
    return data[NUMERIC_COLUMNS + FACTOR_COLUMNS], np.log10(data["Sale_Price"])


def make_workflow(model, x, y):
    steps = recipe("y ~ .", data=x.assign(y=y)) >> step_dummy(all_nominal_predictors())
    return workflow(steps, linear_reg() if model == "lm" else rand_forest(mode="regression", trees=500))


def make_peer_pipeline(model):
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    dummies = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    forest = RandomForestRegressor(500, max_features="sqrt", min_samples_split=6)
    encoder = make_column_transformer((dummies, FACTOR_COLUMNS), remainder="passthrough")
    return make_pipeline(encoder, LinearRegression() if model == "lm" else forest)


def make_round_trip(fitted, save, load):
    directory = tempfile.TemporaryDirectory()

    def run_workload():
        path = Path(directory.name) / "model"
        save(fitted, path)
        return load(path)

    return run_workload


def set_up_round_trip(model):
    x, y = load_ames_xy()
    return make_round_trip(fit(make_workflow(model, x, y), x.assign(y=y)), save_model, load_model)


def set_up_round_trip_peer(model):
    import joblib

    return make_round_trip(make_peer_pipeline(model).fit(*load_ames_xy()), joblib.dump, joblib.load)


def set_up_cross_validation(use_tidymod):
    from sklearn.model_selection import KFold, cross_val_score

    x, y = load_ames_xy()
    # levels that occur in every fold
    is_frequent = x["Neighborhood"].map(x["Neighborhood"].value_counts()).astype(int) > 20
    x, y = x[is_frequent], y[is_frequent]
    estimator = as_sklearn(make_workflow("lm", x, y)) if use_tidymod else make_peer_pipeline("lm")
    return lambda: cross_val_score(estimator, x, y, cv=KFold(10, shuffle=True, random_state=1))


WORKLOADS = [
    *(
        Workload(
            f"save and load an Ames {model}",
            partial(set_up_round_trip, model),
            partial(set_up_round_trip_peer, model),
            f"{R_SETUP}fitted <- fit(workflow(rec, {spec}), ames)",
            "saveRDS(fitted, path); readRDS(path)",
        )
        for model, spec in R_MODELS.items()
    ),
    Workload(
        "cross_val_score of as_sklearn(workflow)",
        partial(set_up_cross_validation, True),
        partial(set_up_cross_validation, False),
    ),
]
