"""R's DALEX on the same models, with the same seed."""

from functools import cache

import numpy as np
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *


@cache
def load_homes():
    data = load_data("Sacramento")[["price", "type", "beds", "sqft", "latitude"]]
    return data.assign(price=np.log10(data["price"]))


@cache
def make_linear_explainer():
    fitted = fit(linear_reg(), "price ~ type * latitude + beds * log(sqft)", load_homes())
    return explain_tidymodels(fitted, load_homes().drop(columns="price"), load_homes()["price"], label="lm")


@cache
def make_logistic_explainer():
    data = load_data("two_class_dat")
    fitted = fit(logistic_reg(), "Class ~ A * B", data)
    # DALEX explains the second level.
    return explain_tidymodels(fitted, data, "Class", label="glm", predict_function_target_column="Class2")


GROUPS = {"size": ["beds", "sqft"], "place": "latitude"}
CASES = {
    "break_down": lambda: predict_parts(make_linear_explainer(), load_homes().iloc[[119]]),
    "ordered": lambda: predict_parts(
        make_linear_explainer(), load_homes().iloc[[119]], order=["beds", "type", "latitude", "sqft"]
    ),
    "shap": lambda: predict_parts(make_linear_explainer(), load_homes().iloc[[119]], type="shap", B=6),
    "sampled": lambda: predict_parts(
        make_logistic_explainer(), make_logistic_explainer().data.iloc[[4]], N=100
    ),
    "parts": lambda: model_parts(make_linear_explainer()),
    "ratio": lambda: model_parts(make_linear_explainer(), type="ratio", N=200, B=3, variable_groups=GROUPS),
    "auc": lambda: model_parts(make_logistic_explainer(), B=2),
    "profile": lambda: predict_profile(
        make_linear_explainer(), load_homes().iloc[:2], ["latitude", "beds"], grid_points=7
    ),
    "partial": lambda: model_profile(make_linear_explainer(), ["latitude", "beds"], N=50, grid_points=11),
    "grouped": lambda: model_profile(
        make_linear_explainer(), "latitude", N=300, groups="type", grid_points=5
    ),
    "categories": lambda: model_profile(make_linear_explainer(), "type"),
}


@pytest.mark.parametrize("case", CASES)
def test_explanation_matches_dalex(case):
    set_seed(7)
    actual, expected = tidy(CASES[case]()), load_r_results("explainers")[case]
    if case == "partial":  # R interleaves the columns' values
        expected = expected.sort_values(["_vname_", "_x_"], ascending=[False, True])
    if case == "profile":
        expected = expected.astype({"_ids_": int})
    if case in ("sampled", "auc"):  # DALEX's label does not name the class
        expected = expected.assign(label=expected["label"].astype(str) + ".Class2")
    assert_matches_r(actual, expected)
