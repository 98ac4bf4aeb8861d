"""A user's own step, engine and model type declare their default tuning parameters."""

import pytest

import tidymod as tm
from tidymod import *
from tidymod.models.engine import get_registered_engines
from tidymod.models.spec import MODEL_TYPES
from tidymod.recipes.recipe import STEPS


def get_ranges(x):
    objects = extract_parameter_set_dials(x).objects
    return {id: parameter and parameter.range for id, parameter in objects.items()}


def test_step_declares_default_parameters(monkeypatch):
    monkeypatch.setitem(STEPS, "step_smooth", None)

    class Smooth(NumericStep):
        neighbors: int = 1
        trees: int = 1
        width: int = 1
        tuning_parameters = {"neighbors": tm.neighbors([3, 4])}

    @step(Smooth)
    def step_smooth(recipe, *columns, neighbors=1, trees=1, width=1, role=None, skip=False, id=None):
        pass

    smoothed = recipe("mpg ~ .", load_data("mtcars")) >> step_smooth(
        neighbors=tune("k"), trees=tune(), width=tune()
    )
    assert get_ranges(smoothed) == {"k": (3, 4), "trees": trees().range, "width": None}


def test_engine_parameters_override_those_of_the_model_type(monkeypatch):
    monkeypatch.setitem(MODEL_TYPES, "ridge_reg", None)
    monkeypatch.setitem(get_registered_engines(), "ridge_reg", {})

    @model_type(
        "Ridge", ("regression",), tuning_parameters={"penalty": penalty([-2, 0]), "trees": trees([1, 5])}
    )
    def ridge_reg(mode="regression", engine="direct", penalty=None, trees=None, mixture=None):
        pass

    @register_engine
    class Direct(Engine):
        model, name, modes = "ridge_reg", "direct", ("regression",)
        tuning_parameters = {"trees": trees([2, 3]), "epsilon": new_quant_param("double", [1, 3])}

        def fit(self, design, penalty=0, trees=1, mixture=0, epsilon=1, cost=1):
            return None

    spec = ridge_reg(penalty=tune(), trees=tune(), mixture=tune())
    assert get_ranges(spec >> set_engine("direct", epsilon=tune(), cost=tune())) == {
        "penalty": (-2, 0),
        "trees": (2, 3),
        "mixture": (0, 1),
        "epsilon": (1, 3),
        "cost": None,
    }


@pytest.mark.parametrize(("mode", "rule"), [("regression", "variance"), ("classification", "gini")])
def test_engine_parameter_can_depend_on_the_mode(mode, rule):
    spec = rand_forest(mode) >> set_engine("ranger", splitrule=tune())
    assert extract_parameter_dials(spec, "splitrule").values == (rule, "extratrees")
