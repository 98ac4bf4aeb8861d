import pickle

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.rng.stream import sample_int

PENGUINS = load_data("penguins").dropna().reset_index(drop=True)
FORMULA = "body_mass_g ~ bill_length_mm + species"


def fit_and_predict(model_workflow, data=PENGUINS, new_data=PENGUINS, **options):
    return predict(fit(model_workflow, data), new_data, **options)[".pred"].to_numpy()


def test_formula_recipe_and_variables_give_equal_predictions():
    expected, base = predict(lm(FORMULA, PENGUINS), PENGUINS)[".pred"], workflow() >> add_model(linear_reg())
    for model_workflow in (
        base >> add_formula(FORMULA),
        base >> add_recipe(recipe(FORMULA, PENGUINS)),
        base >> add_recipe(recipe(FORMULA, PENGUINS) >> step_dummy("species")),
        base >> add_variables(_.body_mass_g, [starts_with("bill_l"), "species"]),
        base >> add_variables("body_mass_g", everything()) >> update_model(linear_reg(), formula=FORMULA),
    ):
        np.testing.assert_allclose(fit_and_predict(model_workflow), expected)


def test_verbs_return_new_values_and_drop_the_fit():
    base = workflow(FORMULA, linear_reg())
    fitted = fit(base, PENGUINS)
    assert is_trained_workflow(fitted) and not is_trained_workflow(base)
    assert not is_trained_workflow(update_formula(fitted, "body_mass_g ~ sex"))
    assert extract_preprocessor(fitted) == FORMULA
    assert remove_model(remove_formula(fitted)) == workflow()
    assert "[trained]" in repr(fitted) and "speciesGentoo" in repr(fitted)
    pd.testing.assert_frame_equal(
        predict(pickle.loads(pickle.dumps(fitted)), PENGUINS), predict(fitted, PENGUINS)
    )


def test_adding_duplicate_or_trained_component_raises():
    base, steps = workflow(FORMULA, linear_reg()), recipe(FORMULA, PENGUINS)
    with pytest.raises(TidymodError, match="update_formula"):
        add_recipe(base, steps)
    with pytest.raises(TidymodError, match="update_model"):
        add_model(base, linear_reg())
    with pytest.raises(TidymodError, match="before prep"):
        workflow(prep(steps))


@pytest.mark.parametrize("unfitted", [workflow(FORMULA, linear_reg()), linear_reg()])
def test_predict_raises_before_fit(unfitted):
    with pytest.raises(TidymodError, match="not been fitted"):
        predict(unfitted, PENGUINS)


@pytest.mark.parametrize(
    ("remove_component", "message"), [(remove_model, "add_model"), (remove_formula, "add_formula")]
)
def test_fit_raises_for_missing_component(remove_component, message):
    with pytest.raises(TidymodError, match=message):
        fit(remove_component(workflow(FORMULA, linear_reg())), PENGUINS)


def test_invalid_use_of_fitted_workflow_raises():
    fitted = fit(workflow(FORMULA, linear_reg()), PENGUINS)
    with pytest.raises(TidymodError, match="no recipe"):
        extract_recipe(fitted)
    with pytest.raises(TidymodError, match="lack 1 column that training used: 'species'"):
        predict(fitted, PENGUINS.drop(columns="species"))
    with pytest.raises(TidymodError, match=r"tm\.fit"):
        fitted(PENGUINS)


def test_finalize_model_raises_for_misspelled_parameter():
    with pytest.raises(TidymodError, match="no value for 'penalty'"):
        finalize_model(linear_reg(penalty=tune()), {"penalt": 1})


def test_extracted_recipe_and_model_reproduce_workflow_predictions():
    fitted = fit(
        workflow(
            recipe(FORMULA, PENGUINS) >> step_log("bill_length_mm") >> step_dummy("species"), linear_reg()
        ),
        PENGUINS,
    )
    baked = bake(extract_recipe(fitted), PENGUINS)
    pd.testing.assert_frame_equal(predict(extract_fit_parsnip(fitted), baked), predict(fitted, PENGUINS))
    np.testing.assert_allclose(extract_fit_engine(fitted).params, tidy(fitted)["estimate"])
    assert tidy(fitted, what="recipe")["type"].tolist() == ["log", "dummy"]


@pytest.mark.parametrize("skip", [False, True])
def test_outcome_step_is_invertible_and_predict_needs_no_outcome(skip):
    steps = recipe(FORMULA, PENGUINS) >> step_log("body_mass_g", skip=skip) >> step_normalize(all_numeric())
    fitted, new_data = fit(workflow(steps, linear_reg()), PENGUINS), PENGUINS.drop(columns="body_mass_g")
    log_model = lm("log(body_mass_g) ~ bill_length_mm + species", PENGUINS)
    for prediction_type in ("numeric", "pred_int"):
        expected = np.exp(predict(log_model, new_data, prediction_type))
        pd.testing.assert_frame_equal(predict(fitted, new_data, prediction_type, scale="original"), expected)
        pd.testing.assert_frame_equal(
            predict(log_model, new_data, prediction_type, scale="original"), expected
        )
    augmented = augment(fitted, PENGUINS)
    np.testing.assert_allclose(augmented[".resid"], augmented["body_mass_g"] - augmented[".pred"])
    assert augmented["body_mass_g"].std() == pytest.approx(1)
    assert augment(fitted, PENGUINS, scale="original")["body_mass_g"].equals(PENGUINS["body_mass_g"])


def test_frequency_weights_equal_repeated_rows():
    counts = np.arange(len(PENGUINS)) % 3 + 1
    weighted, repeated = (
        PENGUINS.assign(w=frequency_weights(counts)),
        PENGUINS.loc[PENGUINS.index.repeat(counts)],
    )
    expected = fit_and_predict(workflow("body_mass_g ~ .", linear_reg()), repeated)
    for preprocessor in ("body_mass_g ~ .", recipe("body_mass_g ~ .", weighted)):
        np.testing.assert_allclose(
            fit_and_predict(workflow(preprocessor, linear_reg()) >> add_case_weights("w"), weighted), expected
        )
    with pytest.raises(TidymodError, match="add_case_weights"):
        fit(workflow("body_mass_g ~ .", linear_reg()), weighted)


def test_predictions_stay_aligned_when_steps_filter_or_reorder_rows():
    steps = (
        recipe(FORMULA, PENGUINS)
        >> step_arrange(_.bill_length_mm)
        >> step_filter(_.bill_length_mm > 40, skip=False)
    )
    expected = predict(lm(FORMULA, PENGUINS[PENGUINS.bill_length_mm > 40]), PENGUINS)[".pred"].where(
        PENGUINS.bill_length_mm > 40
    )
    np.testing.assert_allclose(fit_and_predict(workflow(steps, linear_reg())), expected)


def test_mutating_training_data_does_not_change_fit():
    data = PENGUINS.copy()
    fitted = fit(workflow("sex ~ bill_length_mm", logistic_reg()), data)
    expected = tidy(fitted, conf_int=True)
    data.loc[:, "bill_length_mm"] = 0.0
    pd.testing.assert_frame_equal(tidy(fitted, conf_int=True), expected)


# R's `sample.int(1e6, 1)` after `set.seed(1)` and the fit: with a formula, with a recipe of mtcars, and with
# a recipe of its first 20 rows.
@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (linear_reg(), [548676, 548676, 548676]),
        (linear_reg(engine="glmnet", penalty=0.1), [548676, 178502, 279657]),
        (decision_tree("regression"), [178502, 178502, 178502]),
        (rand_forest("regression", trees=3), [452737, 643626, 525166]),
        (boost_tree("regression", trees=2), [452737, 643626, 525166]),
    ],
)
def test_fit_leaves_the_random_stream_in_the_state_of_r(spec, expected):
    cars, actual = load_data("mtcars"), []
    for preprocessor in ("mpg ~ .", recipe("mpg ~ .", cars), recipe("mpg ~ .", cars.head(20))):
        set_seed(1)
        fit(workflow(preprocessor, spec), cars)
        actual.append(sample_int(10**6, 1).item() + 1)
    assert actual == expected
