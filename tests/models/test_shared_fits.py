"""Candidates that share one fit predict exactly as separate fits do."""

import numpy as np
import pandas as pd
import pytest

from tidymod import *


def assert_equal_to_separate_fits(spec, variables, data, grid):
    set_seed(1)
    folds = vfold_cv(data, v=2)
    model_workflow = workflow(workflow_variables(*variables), spec)
    assert len(grid) > 1
    results = []
    for extract in (None, lambda fitted: 0):  # `extract` needs each candidate's own fit
        set_seed(2)
        control = control_grid(save_pred=True, extract=extract)
        results.append(collect_predictions(tune_grid(model_workflow, folds, grid=grid, control=control)))
    pd.testing.assert_frame_equal(*results, check_exact=True)


@pytest.mark.parametrize("options", [{}, {"sample": 70}, {"unbiased": True, "extrapolation": 5}])
def test_cubist_committees_equal_separate_fits(options):
    pytest.importorskip("cubist")
    spec = cubist_rules(committees=tune(), neighbors=tune()) >> set_engine("Cubist", **options)
    grid = crossing(committees=[1, 2, 7], neighbors=[0, 3])
    assert_equal_to_separate_fits(spec, ("body_mass_g", everything()), load_penguins(), grid)


def load_penguins():
    return load_data("penguins").dropna(subset="body_mass_g")


TREE_GRID = crossing(cost_complexity=[0, 0.003, 0.05], tree_depth=[1, 4, 30], min_n=[2, 4, 20])


@pytest.mark.parametrize("missing_row_count", [0, 1, 60])  # one row is missing in one fold's holdout alone
@pytest.mark.parametrize(
    ("mode", "outcome", "options"),
    [
        ("regression", "body_mass_g", {}),
        ("regression", "body_mass_g", {"minbucket": 5, "usesurrogate": 1}),
        ("classification", "species", {"parms": {"split": "information", "prior": [0.2, 0.3, 0.5]}}),
    ],
)
def test_tree_grid_equals_separate_fits(mode, outcome, options, missing_row_count):
    data = load_penguins().dropna().reset_index(drop=True)
    data.loc[data.index < missing_row_count, ["flipper_length_mm", "bill_length_mm"]] = np.nan
    spec = decision_tree(mode, cost_complexity=tune(), tree_depth=tune(), min_n=tune())
    predictors = list(data.columns.drop([outcome, "species"]))
    assert_equal_to_separate_fits(
        spec >> set_engine("rpart", **options), (outcome, predictors), data, TREE_GRID
    )


def test_tree_grid_grows_one_tree_for_each_leaf_size(monkeypatch):
    from tidymod.solvers.trees import cart_grid

    leaf_sizes, grow = [], cart_grid.grow_unpruned_tree

    def record_growth(sample, control):
        leaf_sizes.append(control.minbucket)
        return grow(sample, control)

    monkeypatch.setattr(cart_grid, "grow_unpruned_tree", record_growth)
    spec = decision_tree("regression", cost_complexity=tune(), tree_depth=tune(), min_n=tune())
    tune_grid(workflow("mpg ~ .", spec), bootstraps(load_data("mtcars"), 1), grid=TREE_GRID)
    assert sorted(leaf_sizes) == [1, 7]
