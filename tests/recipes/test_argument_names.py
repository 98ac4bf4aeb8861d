"""A step's arguments can have ordinary names, and a reserved name raises an error at definition."""

import inspect
import sys

import pandas as pd
import pytest

from tidymod import *
from tidymod.extend import UsageError
from tidymod.recipes.recipe import STEPS
from tidymod.recipes.step import Step

ORDINARY_NAMES = [
    "accepts", "action", "checks", "column", "data", "family", "fields", "fit", "invert", "kind", "label",
    "line", "name", "noun", "replace", "state", "stateless", "terms", "transform", "type", "validate",
    "where", "x",
]  # fmt: skip
CARS = load_data("mtcars")[["mpg", "wt", "hp"]]
STEP_SOURCE = """
class Shift_{name}(NumericStep):
    {name}: float = 1.0
    tuning_parameters = {{"{name}": new_quant_param("double", [1, 3])}}

    def apply_block(self, x):
        return x + self.{name}

    def invert_block(self, x):
        return x - self.{name}

@step(Shift_{name})
def step_shift(recipe, *columns, {name}=1.0, role=None, skip=False, id=None):
    pass
"""


@pytest.fixture
def define_step(monkeypatch):
    """Return a function that defines an importable step with one argument, and returns its constructor."""
    monkeypatch.setitem(STEPS, "step_shift", None)

    def define(name):
        namespace = dict(globals())
        exec(STEP_SOURCE.format(name=name), namespace)
        monkeypatch.setattr(sys.modules[__name__], f"Shift_{name}", namespace[f"Shift_{name}"], raising=False)
        return namespace["step_shift"]

    return define


@pytest.mark.parametrize("name", ORDINARY_NAMES)
def test_step_with_ordinary_argument_name_bakes_and_prints(define_step, name):
    shifted = recipe("mpg ~ .", CARS) >> define_step(name)(_.wt, **{name: 2.0})
    trained = prep(shifted)
    pd.testing.assert_series_equal(bake(trained, CARS)["wt"], CARS["wt"] + 2)
    assert tidy(trained)["type"].tolist() == ["shift"]
    assert tidy(trained, 1)["terms"].tolist() == ["wt"]
    assert "• step_shift(): wt | Trained" in repr(trained)
    assert "• step_shift()" in repr(workflow(shifted, linear_reg()))
    verify_step(shifted)


@pytest.mark.parametrize("name", ORDINARY_NAMES)
def test_step_with_ordinary_argument_name_tunes_saves_and_loads(define_step, name, tmp_path):
    shifted = recipe("mpg ~ .", CARS) >> define_step(name)(_.wt, **{name: tune("shift")}) >> step_log(_.wt)
    tuned_workflow = workflow(shifted, linear_reg())
    grid = grid_regular(extract_parameter_set_dials(tuned_workflow), levels=2)
    results = tune_grid(tuned_workflow, vfold_cv(CARS, v=2), grid=grid, metrics=metric_set(rmse))
    scores = collect_metrics(results)
    assert scores["shift"].tolist() == [1, 3]
    assert scores["mean"].nunique() == 2

    fitted = fit(finalize_workflow(tuned_workflow, {"shift": 3.0}), CARS)
    loaded = load_model(save_model(fitted, tmp_path / "model.tidymod"), trust=True)
    pd.testing.assert_frame_equal(predict(loaded, CARS), predict(fitted, CARS))
    saved_step, loaded_step = (extract_recipe(model).steps[0] for model in (fitted, loaded))
    assert loaded_step.__getstate__() == saved_step.__getstate__()


def test_argument_named_accepts_keeps_the_inherited_type_check(define_step):
    shifted = recipe("mpg ~ .", CARS.assign(wt="heavy")) >> define_step("accepts")(_.wt)
    with pytest.raises(ValueError, match="needs numeric columns"):
        prep(shifted)


@pytest.mark.parametrize("name", ["learn", "apply", "tidy", "may_read", "learn_block"])
def test_field_named_after_a_method_raises_at_class_definition(name):
    with pytest.raises(UsageError, match=f"Shift cannot have an argument named '{name}'"):
        exec(f"class Shift(NumericStep):\n    {name}: int", dict(globals()))


@pytest.mark.parametrize("name", ["row_wise", "has_selectors", "step_name", "source_location"])
def test_argument_named_after_a_declaration_raises_at_definition(define_step, name):
    with pytest.raises(UsageError, match=f"cannot have an argument named '{name}'"):
        define_step(name)


def test_annotated_declarations_stay_declarations(monkeypatch):
    monkeypatch.setitem(STEPS, "step_double", None)

    class Double(NumericStep):
        action: str = "Doubling"
        row_wise: bool = True

    @step(Double)
    def step_double(recipe, *columns, role=None, skip=False, id=None):
        pass

    doubled = recipe("mpg ~ .", CARS) >> step_double(_.wt)
    assert "• Doubling: wt" in repr(doubled)
    assert doubled.steps[0].is_stateless


def test_no_built_in_step_renames_an_argument_to_avoid_a_hook():
    renamed_arguments = {
        name
        for constructor in STEPS.values()
        if constructor.__module__.startswith("tidymod.")
        for name in inspect.getclosurevars(constructor).nonlocals["fields"]
    }
    # These map to a field that several steps share.
    assert renamed_arguments == {"conditions", "keys", "positions", "holidays", "seed_val"}
    assert renamed_arguments.isdisjoint(dir(Step))
