"""The options of `default_recipe_blueprint`, `default_formula_blueprint` and `default_xy_blueprint`."""

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.core.errors import ArgumentError

DATA = pd.DataFrame({"g": list("abcabcab"), "h": list("uuuuvvvv"), "y": [1.0, 4, 2, 0, 5, 3, 2, 7]})
RIDGE = linear_reg(penalty=0.1, mixture=0) >> set_engine("glmnet")


def fit_formula(spec=RIDGE, **options):
    blueprint = default_formula_blueprint(**options)
    return fit(workflow(spec=spec) >> add_formula("y ~ g + h", blueprint=blueprint), DATA)


@pytest.mark.parametrize(
    ("options", "mold_names", "term_names"),
    [
        ({}, ["ga", "gb", "gc", "hv"], ["ga", "gb", "gc", "hv"]),
        ({"intercept": True}, ["(Intercept)", "gb", "gc", "hv"], ["gb", "gc", "hv"]),
        ({"indicators": "one_hot"}, ["ga", "gb", "gc", "hu", "hv"], ["ga", "gb", "gc", "hu", "hv"]),
        ({"indicators": "none"}, ["g", "h"], ["gb", "gc", "hv"]),
    ],
)
def test_formula_blueprint_sets_encoding(options, mold_names, term_names):
    fitted = fit_formula(**options)
    assert list(extract_mold(fitted).predictors) == mold_names
    assert list(tidy(fitted)["term"]) == ["(Intercept)", *term_names]


def test_allowed_novel_level_is_zero_in_every_indicator(tmp_path):
    new_data = pd.DataFrame({"g": ["new"], "h": ["u"]})
    save_model(fit_formula(allow_novel_levels=True), tmp_path / "model.tidymod")
    fitted = load_model(tmp_path / "model.tidymod")
    assert predict(fitted, new_data)[".pred"][0] == pytest.approx(tidy(fitted)["estimate"][0])
    with pytest.warns(match="not seen in training"):
        assert np.isnan(predict(fit_formula(), new_data)[".pred"][0])


def test_recipe_blueprint_changes_mold_but_no_prediction():
    steps = recipe("y ~ .", DATA) >> step_dummy(all_predictors())
    blueprint = default_recipe_blueprint(intercept=True, composition="dgCMatrix")
    fitted = fit(workflow(spec=RIDGE) >> add_recipe(steps, blueprint=blueprint), DATA)
    plain = fit(update_recipe(fitted, steps), DATA)
    pd.testing.assert_frame_equal(predict(fitted, DATA), predict(plain, DATA))
    expected = np.column_stack([np.ones(len(DATA)), extract_mold(plain).predictors])
    np.testing.assert_array_equal(extract_mold(fitted).predictors.toarray(), expected)


def test_recipe_blueprint_keeps_strings():
    blueprint = default_recipe_blueprint(strings_as_factors=False)
    fitted = fit(workflow(spec=RIDGE) >> add_recipe(recipe("y ~ g", DATA), blueprint=blueprint), DATA)
    assert extract_mold(fitted).predictors["g"].dtype == "str"


def test_blueprint_of_other_preprocessor_raises():
    with pytest.raises(ArgumentError, match=r"must come from default_xy_blueprint\(\), not default_recipe"):
        workflow() >> add_variables("y", "g", blueprint=default_recipe_blueprint())
