"""The class and the columns that an explainer covers by default."""

from functools import cache

import numpy as np
import pytest

from tidymod import *


@cache
def load_points():
    return load_data("two_class_dat").iloc[::4]


def explain_points(points, y="Class", **options):
    return explain_tidymodels(fit(logistic_reg(), "Class ~ A + B", points), points, y, label="glm", **options)


@pytest.mark.parametrize(
    ("convert_classes", "event"),
    [
        (lambda classes: classes, "Class1"),
        (lambda classes: classes.cat.reorder_categories(["Class2", "Class1"]), "Class2"),
        (lambda classes: classes == "Class2", "TRUE"),
        (lambda classes: (classes == "Class2").astype(int), "1"),
    ],
)
def test_default_class_is_the_event_of_the_metrics(convert_classes, event):
    points = load_points().assign(Class=convert_classes(load_points()["Class"]))
    explainer = explain_points(points)
    predictions = augment(explainer.model, points)
    np.testing.assert_allclose(explainer.y_hat, predictions[f".pred_{event}"])
    expected = 1 - sensitivity_vec(predictions["Class"], predictions[".pred_class"])
    assert model_parts(explainer, sensitivity, B=1)["dropout_loss"][0] == pytest.approx(expected)


@pytest.mark.parametrize(("target", "level"), [(None, "Class1"), ("Class2", "Class2")])
def test_tables_and_plots_name_the_explained_class(target, level):
    explainer = explain_points(load_points(), predict_function_target_column=target)
    row = load_points().head(1)
    for result in (
        predict_parts(explainer, row),
        predict_parts(explainer, row, type="shap", B=2),
        model_parts(explainer, B=2),
        predict_profile(explainer, row, "A", grid_points=3),
        model_profile(explainer, "A", grid_points=3),
    ):
        table, plot = tidy(result), autoplot(result)
        assert set(table["label" if "label" in table else "_label_"]) == {f"glm.{level}"}
        assert level in repr(result)
        if "dropout_loss" in table:
            assert set(plot.data["label"]) == {f"glm.{level}"}
        else:
            assert f"probability of {level}".lower() in f"{plot.labels.x} {plot.labels.y}".lower()


def test_indicator_of_the_other_class_warns():
    with pytest.warns(TidymodWarning, match="means the explained class, 'Class1'"):
        explain_points(load_points(), load_points()["Class"] == "Class2")
    explainer = explain_points(load_points(), load_points()["Class"] == "Class1")
    np.testing.assert_array_equal(explainer.y, explain_points(load_points()).y)


@cache
def load_labeled_cars():
    cars = load_data("mtcars")[["mpg", "wt", "hp"]].reset_index(drop=True)
    return cars.assign(car=[f"car{index}" for index in cars.index], weight=importance_weights(cars["hp"]))


def make_id_workflow():
    rec = recipe("mpg ~ .", load_labeled_cars()) >> update_role("car", new_role="id")
    return workflow(rec, linear_reg()) >> add_case_weights("weight")


def fit_id_stack():
    set_seed(1)
    folds, data_stack = vfold_cv(load_labeled_cars(), v=3), stacks()
    for flow in (make_id_workflow(), make_id_workflow() >> update_model(decision_tree("regression"))):
        data_stack = add_candidates(data_stack, fit_resamples(flow, folds, control=control_stack_resamples()))
    return fit_members(blend_predictions(data_stack, penalty=0.01, times=2))


@pytest.mark.parametrize("fit_model", [lambda: fit(make_id_workflow(), load_labeled_cars()), fit_id_stack])
def test_id_and_weight_columns_are_left_out(fit_model):
    cars, fitted = load_labeled_cars(), fit_model()
    explainer, row = explain_tidymodels(fitted, cars, "mpg"), cars.head(1).assign(car="new")
    expected = {"wt", "hp"}
    assert set(predict_parts(explainer, row)["variable_name"]) == expected | {"intercept", ""}
    assert set(predict_parts(explainer, row, type="shap", B=2)["variable_name"]) == expected
    assert set(model_parts(explainer, B=1)["variable"]) == expected | {"_full_model_", "_baseline_"}
    assert set(model_profile(explainer, grid_points=3).agr_profiles["_vname_"]) == expected
    assert set(vi_permute(fitted, cars, "mpg")["Variable"]) == expected
    profiles = predict_profile(explainer, row, grid_points=3)
    assert set(profiles["_vname_"]) == expected and set(profiles["car"]) == {"new"}
    assert "car" in set(model_parts(explainer, B=1, variables="car")["variable"])


def test_plain_numeric_weight_column_is_left_out():
    cars = load_data("mtcars")[["mpg", "wt", "carb"]]
    fitted = fit(linear_reg(), "mpg ~ wt", cars, case_weights="carb")
    assert vi_permute(fitted, cars, "mpg")["Variable"].tolist() == ["wt"]


def test_id_column_that_a_step_reads_is_explained():
    cars = load_data("mtcars")[["mpg", "wt", "hp"]]
    rec = recipe("mpg ~ .", cars) >> update_role("hp", new_role="id") >> step_mutate(power=_.hp / _.wt)
    importance = vi_permute(fit(workflow(rec, linear_reg()), cars), cars, "mpg", nsim=5)
    assert importance.set_index("Variable")["Importance"]["hp"] != 0
