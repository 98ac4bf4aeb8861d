"""Accumulated local profiles, and exact Shapley values of boosted trees."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.reference.frozen import load_r_results
from tidymod import _

R = load_r_results("result_tools")
CARS = tm.load_data("mtcars")
HOMES = tm.load_data("Sacramento") >> tm.transmute(
    "type", "beds", "sqft", "latitude", price=np.log10(_.price)
)
ENGINES = ["xgboost", *filter(find_spec, ("lightgbm", "catboost"))]


def explain_linear_model(formula, data):
    return tm.explain_tidymodels(tm.fit(tm.linear_reg(), formula, data), data, "price", label="lm")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("accumulated", {"variables": ["beds", "latitude"], "N": 50, "grid_points": 6}),
        ("span", {"variables": "latitude", "N": 50, "grid_points": 6, "span": 0.1}),
        ("grouped", {"variables": "latitude", "N": 300, "groups": "type", "grid_points": 4}),
        ("categories", {"variables": "type", "N": None}),
    ],
)
def test_accumulated_profiles_match_dalex(name, options):
    explainer = explain_linear_model("price ~ type * latitude + beds * log(sqft)", HOMES)
    tm.set_seed(7)
    actual = tm.model_profile(explainer, type="accumulated", **options).agr_profiles
    assert actual["_label_"].tolist() == R[name]["_label_"].tolist()
    np.testing.assert_allclose(actual["_yhat_"], R[name]["_yhat_"], rtol=1e-9)


@pytest.mark.parametrize(
    ("variable", "options"),
    [
        ("type", {"N": 2}),  # some categories have no sampled row
        ("latitude", {"span": 1e-6}),
        ("sqft", {"variable_splits": {"sqft": [3000, 1000, 2000]}}),
        ("sold", {}),
    ],
)
def test_accumulated_profile_of_an_additive_model_is_parallel_to_partial_dependence(variable, options):
    data = HOMES.assign(sold=pd.Timestamp("2020-01-01") + pd.to_timedelta(HOMES["beds"], "D"))
    explainer = explain_linear_model("price ~ type + log(sqft) + latitude + sold", data)
    accumulated = tm.model_profile(explainer, variable, type="accumulated", **options)
    partial = tm.model_profile(explainer, variable, variable_splits=options.get("variable_splits"))
    assert np.ptp(accumulated.agr_profiles["_yhat_"] - partial.agr_profiles["_yhat_"]) < 1e-9
    assert tm.autoplot(accumulated).labels.y == "Accumulated prediction"


def test_tree_shap_matches_r_xgboost():
    fitted = tm.fit(tm.boost_tree("regression", trees=5), "mpg ~ wt + hp + qsec", CARS)
    actual = tm.tree_shap(fitted, CARS)
    np.testing.assert_allclose(actual["contribution"], np.ravel(R["tree_shap"]), atol=1e-5)
    assert actual["value"][:3].tolist() == CARS.loc[0, ["wt", "hp", "qsec"]].tolist()
    assert list(tm.autoplot(actual, max_features=2).data["variable"].cat.categories) == ["hp", "wt"]


@pytest.mark.parametrize("engine", ENGINES)
def test_contributions_of_a_workflow_sum_to_its_predictions(engine):
    steps = tm.recipe("price ~ .", HOMES) >> tm.step_dummy("type")
    fitted = tm.fit(tm.workflow(steps, tm.boost_tree("regression", engine, trees=5)), HOMES)
    data = HOMES[::-50].assign(sqft=lambda rows: rows["sqft"].mask(rows["beds"] == 3))
    totals = tm.tree_shap(fitted, data).groupby(".row")["contribution"].sum()
    np.testing.assert_allclose(totals, tm.predict(fitted, data)[".pred"], rtol=1e-5)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("outcome", ["size", "is_large", "type"])
def test_contributions_sum_to_class_scores(engine, outcome):
    data = HOMES.assign(is_large=HOMES["beds"] > 3, size=np.where(HOMES["beds"] > 3, "large", "small"))
    fitted = tm.fit(tm.boost_tree("classification", engine, trees=5), f"{outcome} ~ sqft + price", data)
    scores = np.exp(
        tm.tree_shap(fitted, data[:9]).groupby([".row", ".level"])["contribution"].sum().unstack()
    )
    actual = scores.div(scores.sum(axis=1) + (outcome != "type"), axis=0)
    expected = tm.predict(fitted, data[:9], "prob")[[f".pred_{level}" for level in actual.columns]]
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_tree_shap_raises_for_other_engines():
    with pytest.raises(tm.TidymodError, match="predict_parts"):
        tm.tree_shap(tm.fit(tm.linear_reg(), "mpg ~ wt", CARS), CARS)
