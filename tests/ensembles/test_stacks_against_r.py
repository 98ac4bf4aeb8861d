"""R's stacks, on the same folds, candidates and bootstrap samples."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *


def add_sine_jitter(frame, name):
    return frame.assign(**{name: frame[name] + np.sin(np.arange(1, len(frame) + 1))})


def load_homes():
    data = load_data("Sacramento")[["price", "sqft", "latitude", "longitude"]]
    return add_sine_jitter(data.assign(price=np.log10(data["price"])), "sqft")


def load_penguins():
    return add_sine_jitter(
        load_data("penguins")[["species", "bill_length_mm", "body_mass_g"]].dropna(), "body_mass_g"
    )


CASES = {
    "regression": (load_homes, "price", linear_reg(), {}),
    "mixed": (
        load_homes, "price", linear_reg(),
        {"penalty": [0.01, 0.03], "mixture": [0.5, 1], "non_negative": False, "times": 10},
    ),
    "two": (lambda: load_data("two_class_dat"), "Class", logistic_reg(), {}),
    "many": (
        load_penguins, "species", multinom_reg(penalty=0.05, engine="glmnet"),
        {"penalty": [0.003, 0.03], "metric": metric_set(mn_log_loss), "times": 10},
    ),
}  # fmt: skip


def load_reference(case):
    """Return R's results with short member names: stacks 1.1 with tune 2 has "knnpre0_mod2_post0"."""

    def shorten_name(name):
        return re.sub(r"pre0_mod(\d)_post0", lambda match: f"_1_{max(int(match[1]), 1)}", name)

    def rename_members(frame):
        named = {name: frame[name].map(shorten_name) for name in ("member", "terms") if name in frame}
        return frame.assign(**named).rename(columns=shorten_name)

    reference = load_r_results("stacks")[case]
    return {
        key: rename_members(value) if isinstance(value, pd.DataFrame) else value
        for key, value in reference.items()
    }


@cache
def fit_stack(case):
    load, outcome, base_spec, options = CASES[case]
    set_seed(11)
    split = initial_split(load())
    folds = vfold_cv(training(split), v=4, repeats=2)
    rec = recipe(f"{outcome} ~ .", training(split)) >> step_normalize(all_predictors())

    def tune_model(spec, **grid):
        return tune_grid(workflow(rec, spec), folds, grid=grid, control=control_stack_grid())

    candidates = (
        stacks()
        >> add_candidates(
            fit_resamples(workflow(rec, base_spec), folds, control=control_stack_resamples()), "plain"
        )
        >> add_candidates(
            tune_model(nearest_neighbor(base_spec.mode, neighbors=tune()), neighbors=[3, 9, 25]), "knn"
        )
        >> add_candidates(
            tune_model(decision_tree(base_spec.mode, tree_depth=tune()), tree_depth=[1, 3]), "tree"
        )
    )
    set_seed(12)
    return candidates, fit_members(blend_predictions(candidates, **options)), testing(split)


@pytest.mark.parametrize("case", ["regression", "two", "many"])
def test_data_stack_matches_r(case):
    assert_matches_r(fit_stack(case)[0].head(20), load_reference(case)["columns"], 1e-7)


@pytest.mark.parametrize("case", CASES)
def test_blend_matches_r(case):
    """Compare the weights with a converged glmnet, as the one in stacks stops early."""
    (_, stack, test), expected = fit_stack(case), load_reference(case)
    assert (stack.penalty, stack.mixture) == (expected["penalty"], expected["mixture"])
    merged = stack.metrics.merge(expected["metrics"], on=["penalty", "mixture", ".metric"])
    assert len(merged) == len(expected["metrics"]) == len(stack.metrics)
    scores = merged[merged[".metric"] != "num_members"]
    np.testing.assert_allclose(scores["mean_x"], scores["mean_y"], atol=1e-3)
    np.testing.assert_allclose(stack.coefficients.ravel(), expected["exact"], atol=1e-5)
    actual = collect_parameters(stack, "knn")
    assert_matches_r(actual.drop(columns="coef"), expected["parameters"].drop(columns="coef"))
    assert list(actual.columns) == list(expected["parameters"].columns)
    assert_matches_r(
        predict(stack, test, "prob" if stack.outcome.levels else None), expected["predicted"], 5e-3
    )
    # With many classes, R keeps a small weight on a member that its converged glmnet drops.
    members = expected["members"].drop(columns=[".pred_class_knn_1_2"] if case == "many" else [])
    assert_matches_r(predict(stack, test, members=True).head(), members, 1e-3)


@pytest.mark.parametrize("case", CASES)
def test_holdout_error_is_no_worse_than_r(case):
    (_, stack, test), expected = fit_stack(case), load_reference(case)["predicted"]
    truth, is_classification = test[CASES[case][1]], bool(stack.outcome.levels)
    actual = predict(stack, test, "prob" if is_classification else None)
    target = np.eye(actual.shape[1])[truth.cat.codes] if is_classification else truth.to_numpy()[:, None]
    errors = [np.sqrt(np.mean((predicted.to_numpy() - target) ** 2)) for predicted in (actual, expected)]
    assert errors[0] <= errors[1] * 1.001
