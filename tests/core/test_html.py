from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from tidymod import *

NAME = "<img src=x onerror=f()> & $a$"
DATA = pd.DataFrame({"y": np.arange(12.0) ** 1.3, NAME: np.arange(1.0, 13.0), "<b>": 1.0})
RECIPE = recipe("y ~ .", DATA[["y", NAME]]) >> step_log(NAME)
WORKFLOW = workflow(RECIPE, linear_reg())
OBJECTS = {
    "recipe": lambda: RECIPE,
    "trained_recipe": lambda: prep(RECIPE),
    "workflow": lambda: WORKFLOW,
    "formula_workflow": lambda: workflow(f"y ~ `{NAME}`", linear_reg()),
    "trained_workflow": lambda: fit(WORKFLOW, DATA),
    "fit": lambda: extract_fit_parsnip(fit(WORKFLOW, DATA)),
    "plan": lambda: show_plan(WORKFLOW, vfold_cv(DATA, 3)),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_html_is_well_formed_and_keeps_column_names_as_text(name):
    html = OBJECTS[name]()._repr_html_()
    root = ElementTree.fromstring(html.replace("<details open>", "<details>"))
    assert NAME in "".join(root.itertext())
    assert {"img", "b"}.isdisjoint(element.tag for element in root.iter())


def test_recipe_html_says_which_steps_are_trained():
    html = (prep(RECIPE) >> step_center(NAME))._repr_html_()
    assert "trained on 12 rows, except for the steps after number 1" in html
