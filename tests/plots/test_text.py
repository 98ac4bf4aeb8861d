"""Column names and levels in plots are escaped, and so not parsed as math."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import is_math_text
from matplotlib.text import Text

import tidymod as tm

NAMES = ["$5 to $10", "a$\\frac{$'\""]
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(RNG.uniform(size=(40, 3)), columns=[*NAMES, "y"])
CLASSES = pd.DataFrame({"truth": [*NAMES, "c"] * 10, NAMES[0]: NAMES * 15})
CLASSES = CLASSES.assign(p=0.2, q=RNG.uniform(0, 0.8, 30), r=lambda frame: 0.8 - frame["q"])


def tune_glmnet(grid):
    spec = tm.linear_reg(engine="glmnet", penalty=tm.tune(NAMES[0]), mixture=tm.tune(NAMES[1]))
    return tm.tune_grid(spec, "y ~ .", tm.vfold_cv(DATA, v=2), grid=grid, metrics=tm.rmse)


def run_workflow_set():
    models = tm.workflow_set(dict.fromkeys(NAMES, "y ~ ."), [tm.linear_reg()])
    return tm.workflow_map(models, resamples=tm.vfold_cv(DATA, v=2), metrics=tm.rmse)


def make_pca_recipe():
    return tm.recipe("y ~ .", data=DATA) >> tm.step_pca(*NAMES, num_comp=1)


PLOTS = {
    "loadings": lambda: tm.plot_top_loadings(tm.prep(make_pca_recipe())),
    "path": lambda: tm.autoplot(tm.fit(tm.linear_reg(engine="glmnet", penalty=0.1), "y ~ .", DATA)),
    "gain": lambda: tm.autoplot(tm.gain_curve(tm.group_by(CLASSES, NAMES[0]), "truth", "p", "q", "r")),
    "confusion": lambda: tm.autoplot(tm.conf_mat(CLASSES, "truth", "truth")),
    "regular": lambda: tm.autoplot(tune_glmnet(tm.crossing(dict.fromkeys(NAMES, (0.1, 0.5))))),
    "scattered": lambda: tm.autoplot(tune_glmnet(3)),
    "set": lambda: tm.autoplot(run_workflow_set(), type="wflow_id"),
    "plan": lambda: tm.autoplot(tm.show_plan(tm.workflow(make_pca_recipe(), tm.linear_reg()))),
}


@pytest.mark.parametrize("name", PLOTS)
def test_dollar_signs_are_escaped(name):
    tm.set_seed(1)
    texts = [text.get_text() for text in PLOTS[name]().draw().findobj(Text)]
    assert any("\\$" in text for text in texts)
    assert not any(map(is_math_text, texts))
