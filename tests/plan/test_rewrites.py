"""Each plan optimization reduces the fit count, changes no result, and leaks no assessment rows."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidymod import *
from tidymod.models.model_node import ModelNode
from tidymod.plan.compiler import Plan
from tidymod.plan.executor import PreparedPlan
from tidymod.recipes.step import Step
from tidymod.tuning.calibration_splits import compute_split_rows
from tidymod.tuning.grid import create_grid_search


@pytest.fixture
def fit_counts(monkeypatch):
    counts = Counter()
    for node_class in (Step, ModelNode):

        def count_fit(self, table, original=node_class.fit_table):
            counts[getattr(self, "step_name", "model")] += 1
            return original(self, table)

        monkeypatch.setattr(node_class, "fit_table", count_fit)
    return counts


def make_shop_data(seed=0, row_count=120):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.uniform(1, 3, (row_count, 4)), columns=["a", "b", "c", "y"])
    shop = rng.choice(list("ABCDEF"), row_count, p=[0.4, 0.3, 0.2, 0.07, 0.02, 0.01])
    return data.assign(shop=shop, note=[f"n{row}" for row in range(row_count)], y=data.y + data.a * data.b)


def make_spline_workflow(data):
    steps = (
        recipe("y ~ .", data)
        >> step_rm("note")
        >> step_log("a")
        >> step_other("shop", threshold=0.1)
        >> step_dummy(all_nominal_predictors())
        >> step_ns("b", deg_free=tune())
    )
    return workflow(steps, linear_reg())


def test_shared_steps_fit_once_per_fold_and_stateless_steps_once(fit_counts):
    data, grid = make_shop_data(), crossing(deg_free=[2, 3, 4])
    folds = vfold_cv(data, v=5)
    tune_grid(make_spline_workflow(data), folds, grid=grid)
    assert fit_counts == {
        "step_rm": 1,
        "step_log": 1,
        "step_other": 5,
        "step_dummy": 5,
        "step_ns": 15,
        "model": 15,
    }

    view = show_plan(make_spline_workflow(data), folds, grid)
    nodes = tidy(view)
    displayed_counts = nodes.groupby(nodes["label"].str.split("(").str[0])[["fits", "fits_unoptimised"]].sum()
    assert all(
        displayed_counts.loc[name].tolist() == [count, 15]
        for name, count in fit_counts.items()
        if name != "model"
    )
    assert "Never read: 'note'" in repr(view)
    assert autoplot(view).draw()


def test_penalties_and_component_counts_share_one_fit(fit_counts):
    data = make_shop_data()
    steps = recipe("y ~ a + b + c", data) >> step_pca(all_predictors(), num_comp=tune())
    model_workflow = workflow(steps, linear_reg(penalty=tune(), engine="glmnet"))
    tune_grid(
        model_workflow,
        vfold_cv(data, v=4),
        grid=crossing(num_comp=[2, 3], penalty=[0.001, 0.01, 0.1]),
        metrics=rmse,
    )
    assert fit_counts == {"step_pca": 4, "model": 8}


def test_a_workflow_set_learns_a_shared_recipe_once(fit_counts):
    data = make_shop_data()
    base = recipe("y ~ a + b + c", data) >> step_normalize(all_predictors())
    recipes = {"plain": base, "curved": base >> step_ns("a")}
    workflow_set(recipes, [linear_reg(), linear_reg(engine="glm")]) >> workflow_map(
        resamples=vfold_cv(data, v=3)
    )
    assert fit_counts == {"step_normalize": 3, "step_ns": 3, "model": 12}


STEP_FACTORIES = [
    lambda: step_log("a"),
    lambda: step_sqrt("y"),
    lambda: step_log("y", skip=True, offset=5),
    lambda: step_mutate(c=_.c - _.c.mean()),
    lambda: step_mutate(d=_.a * _.b),
    lambda: step_normalize("b", "c"),
    lambda: step_other("shop", threshold=0.15),
    lambda: step_filter(_.b > _.b.min()),
    lambda: step_zv(all_predictors()),
]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.sampled_from(range(len(STEP_FACTORIES))), max_size=4, unique=True), st.integers(0, 99))
def test_optimising_changes_no_result(step_indices, seed):
    set_seed(seed)
    data = make_shop_data(seed)
    steps = recipe("y ~ .", data) >> step_rm("note")
    for index in step_indices:
        steps = steps >> STEP_FACTORIES[index]()
    steps = steps >> step_pca("a", "b", "c", num_comp=tune())
    model_workflow = workflow(steps, linear_reg(penalty=tune(), engine="glmnet"))
    search = create_grid_search(
        model_workflow,
        vfold_cv(data, v=3),
        grid=crossing(num_comp=[1, 3], penalty=[0.001, 0.02]),
        metrics=rmse,
    )
    optimized_plan, unoptimized_plan = (
        PreparedPlan(Plan(search.pipelines, optimise), data) for optimise in (True, False)
    )
    for split in search.splits:
        actual, expected = (
            plan.run_split(compute_split_rows(split)) for plan in (optimized_plan, unoptimized_plan)
        )
        for index in range(4):
            assert actual[index].value.values == pytest.approx(expected[index].value.values, rel=1e-7)


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("extract", [None, tidy])
def test_assessment_rows_do_not_affect_fitted_state(extract):
    data = make_shop_data()
    perturbed = data.copy()
    perturbed.loc[100:, ["a", "b", "c", "y"]] *= 50
    perturbed.loc[100:, "shop"] = "AAA"

    def resample_frame(frame):
        steps = recipe("y ~ a + b + c + shop", frame) >> step_log("a") >> step_dummy("shop") >> step_ns("b")
        split = make_splits({"analysis": np.arange(90), "assessment": np.arange(90, 120)}, frame)
        control = control_resamples(save_pred=True, extract=extract)
        return fit_resamples(workflow(steps, linear_reg()), manual_rset([split], ["one"]), control=control)

    expected, actual = resample_frame(data), resample_frame(perturbed)
    assert collect_predictions(expected)[".pred"][:10].notna().any()
    pd.testing.assert_frame_equal(
        collect_predictions(expected)[:10], collect_predictions(actual)[:10], check_exact=True
    )
    if extract:
        pd.testing.assert_frame_equal(
            *(collect_extracts(results)[".extracts"][0] for results in (expected, actual))
        )
