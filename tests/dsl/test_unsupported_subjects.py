"""A call whose first argument is unsupported raises immediately, and never returns a pending call."""

from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import tidymod as tm
from tidymod import *
from tidymod.dsl.pipe import PendingCall
from tidymod.recipes.recipe import STEPS

CARS = load_data("mtcars")


@cache
def build_objects():
    set_seed(1)
    split, steps = initial_split(CARS), recipe("mpg ~ wt", CARS)
    model_workflow = workflow(steps, linear_reg())
    return {
        "split": split,
        "recipe": steps,
        "workflow": model_workflow,
        "fit": fit(linear_reg(), "mpg ~ wt", CARS),
        "last_fit": last_fit(model_workflow, split),
    }


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda objects: predict(objects["last_fit"], CARS), r"\(TuneResults\).*extract_workflow\(\)"),
        (lambda objects: predict(objects["last_fit"]), "extract_workflow"),
        (lambda objects: predict(objects["last_fit"], new_data=CARS), "extract_workflow"),
        (lambda objects: predict(object=objects["last_fit"], new_data=CARS), "extract_workflow"),
        (lambda objects: objects["last_fit"] >> predict(CARS), "extract_workflow"),
        (lambda objects: predict(objects["recipe"], CARS), r"a recipe.*bake\(\)"),
        (lambda objects: predict(Ridge(), CARS), "type Ridge"),
        (lambda objects: bake(objects["workflow"], CARS), r"extract_recipe\(\)"),
        (lambda objects: bake(CARS, objects["recipe"]), "Reorder the arguments"),
        (lambda objects: fit(CARS, objects["workflow"]), "Reorder the arguments"),
        (lambda objects: fit(objects["recipe"], CARS), r"workflow\(recipe, spec\)"),
        (lambda objects: collect_metrics(objects["fit"]), r"\(ModelFit\).*fit_resamples\(\)"),
        (lambda objects: show_best(objects["workflow"]), r"tune_grid\(\)"),
        (lambda objects: tidy(CARS), "type DataFrame"),
        (lambda objects: tidy([1, 2]), "type list"),
        (lambda objects: summary([1, 2]), "type list"),
        (lambda objects: autoplot(CARS), "type DataFrame"),
        (lambda objects: step_log(CARS, _.wt), r"recipe\(formula, data\)"),
        (lambda objects: vfold_cv(objects["split"]), r"training\(\)"),
        (lambda objects: mutate(objects["split"], a=1), r"training\(\)"),
        (lambda objects: initial_split(np.ones((4, 2))), r"pd.DataFrame\(\)"),
        (lambda objects: initial_split("cars.csv"), "not 'cars.csv'.*`prop`"),
        (lambda objects: rmse(objects["fit"], _.mpg, _.wt), "a fitted model"),
    ],
)
def test_unsupported_first_argument_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        call(build_objects())


def test_no_verb_is_pending_with_a_fit_as_first_argument():
    fitted, pending_names = build_objects()["fit"], []
    for name in set(tm.__all__) - {"_"}:
        function = getattr(tm, name)
        dispatcher = getattr(function, "__dict__", {}).get("pipe_rules")
        if name in STEPS or (dispatcher and not isinstance(fitted, dispatcher.input_types)):
            try:
                pending_names += [name] if isinstance(function(fitted), PendingCall) else []
            except TidymodError:
                continue
    assert pending_names == []


@pytest.mark.parametrize(
    "call",
    [
        lambda objects: predict(CARS, "conf_int"),
        lambda objects: augment(CARS.groupby("cyl")),
        lambda objects: fit("mpg ~ wt", CARS),
        lambda objects: bake(None),
        lambda objects: add_recipe(objects["recipe"]),
        lambda objects: add_model(Ridge()),
        lambda objects: last_fit(objects["recipe"], objects["split"]),
        lambda objects: finalize_workflow({"penalty": 1}),
        lambda objects: vfold_cv(np.int64(5)),
        lambda objects: left_join(CARS, by="cyl"),
    ],
)
def test_valid_arguments_give_a_pending_call(call):
    assert isinstance(call(build_objects()), PendingCall)


@pytest.mark.parametrize("verb", [count, drop_na, autoplot, int_pctl, juice, extract_recipe])
def test_numeric_series_as_first_argument_raises(verb):
    with pytest.raises(TidymodError, match="type Series"):
        verb(CARS["wt"])
