"""The tree engines, compared with the results of tests/reference/trees.R and tree_extensions.R."""

import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xgboost

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *
from tidymod.models.reports import call_engine_report

REFERENCE = load_r_results("trees")
R_XGBOOST_RELEASE = "3.2"  # .ci/run installs it for these tests


def parametrize_cases(reference_cases):
    def format_case_id(case):
        extras = [key for key in ("holes", "weighted") if case.get(key)]
        return "-".join([case["data"], *(case.get("main") or ()), *(case.get("options") or ()), *extras])

    return pytest.mark.parametrize("case", reference_cases, ids=format_case_id)


@cache
def split_case_data(name, add_missing=False):
    """Return the same split as `divide` in tree_cases.R."""
    data, formula = (
        REFERENCE["data"][name] if name in REFERENCE["data"] else load_data(name),
        REFERENCE["formulas"][name],
    )
    outcome, row_indices = formula.split(" ~")[0], np.arange(len(data))
    if name == "ames":  # NumPy's last bit differs from R's on some processors, and that can break a tie
        data = data.assign(Sale_Price=data["Sale_Price"].map(math.log10))
    for column_index, column in enumerate(data.columns if add_missing else ()):
        if column != outcome:
            data = data.assign(**{column: data[column].mask((row_indices + column_index) % 7 == 0)})
    mode = "classification" if data[outcome].dtype == "category" else "regression"
    return data[row_indices % 4 != 0], data[row_indices % 4 == 0].head(120), formula, mode


def fit_case(model, engine, case, min_weight=0):
    train, test, formula, mode = split_case_data(case["data"], case.get("holes", False))
    spec = model(mode=mode, **(case.get("main") or {})) >> set_engine(engine, **case.get("options") or {})
    weights = importance_weights(np.arange(len(train)) % 5 / 2 + min_weight) if case.get("weighted") else None
    set_seed(case.get("seed", 1))
    if case.get("xy"):
        outcome, terms = formula.split(" ~ ")
        x = train.drop(columns=outcome) if terms == "." else train[terms.split(" + ")]
        return fit_xy(spec, x, train[outcome], case_weights=weights), test
    return fit(spec, formula, train, case_weights=weights), test


def predict_all_types(fitted, test):
    if fitted.spec.mode == "regression":
        return predict(fitted, test)
    return pd.concat([predict(fitted, test), predict(fitted, test, type="prob")], axis=1)


def assert_same_importance(fitted, expected, tolerance):
    assert call_engine_report(fitted, "importance") == pytest.approx(expected or {}, rel=tolerance)


def assert_within_sampling_error(runs, reference):
    """Assert that the mean of `runs` equals R's mean over many seeds, within R's sampling error."""
    mean, sd = np.array(reference["mean"]), np.array(reference["sd"])
    standard_error = np.maximum(sd, np.median(sd) / 2) * np.sqrt(1 / len(runs) + 1 / 40)
    z = (np.mean(runs, axis=0) - mean) / np.maximum(standard_error, 1e-4)
    assert np.sqrt(np.mean(z**2)) < (1.5 if len(z) > 30 else 2 if len(z) > 1 else 3.5)


@parametrize_cases(REFERENCE["rpart"])
def test_rpart_tree_matches_r(case):
    fitted, test = fit_case(decision_tree, "rpart", case)
    assert_matches_r(predict_all_types(fitted, test), case["predictions"])
    assert_same_importance(fitted, case["importance"], 1e-8)
    assert_matches_r(summary(fitted).head(5), case["cptable"])
    if case.get("printed"):
        assert repr(fitted).splitlines()[2:] == case["printed"]


@pytest.mark.skipif(
    not xgboost.__version__.startswith(f"{R_XGBOOST_RELEASE}."),
    reason=f"R's answers need xgboost {R_XGBOOST_RELEASE}; {xgboost.__version__} bins differently",
)
@parametrize_cases(REFERENCE["xgboost"])
def test_xgboost_predictions_match_r(case):
    fitted, test = fit_case(boost_tree, "xgboost", case)
    assert_matches_r(predict_all_types(fitted, test), case["predictions"], 1e-6)
    assert_same_importance(fitted, case["importance"], 1e-4)


@parametrize_cases(REFERENCE["cubist"])
def test_cubist_predictions_match_r(case):
    pytest.importorskip("cubist")
    fitted, test = fit_case(cubist_rules, "Cubist", case | {"xy": True}, min_weight=1)
    for neighbors, expected in case["by_neighbors"].items():
        np.testing.assert_allclose(
            predict(fitted, test, neighbors=int(neighbors))[".pred"], expected, rtol=1e-6
        )
    np.testing.assert_allclose(predict(fitted, test)[".pred"], case["by_neighbors"]["0"], rtol=1e-6)
    # R drops the last line of Cubist's usage table, and reports 0 for that column.
    mismatched_names = [
        name
        for name, value in call_engine_report(fitted, "importance").items()
        if value != case["importance"][name]
    ]
    assert [case["importance"][name] for name in mismatched_names] in ([], [0])


@parametrize_cases([case for case in REFERENCE["ranger"] if not case.get("holes")])
def test_ranger_matches_r_within_sampling_error(case):
    fits, tests = zip(
        *(fit_case(rand_forest, "ranger", case | {"seed": seed}) for seed in range(4)), strict=True
    )
    assert_within_sampling_error(
        [predict_all_types(fitted, tests[0]).iloc[:, -1] for fitted in fits], case["predictions"]
    )
    assert_within_sampling_error(
        [[extract_fit_engine(fitted).prediction_error_] for fitted in fits], case["error"]
    )
    # With min.bucket, ranger 0.18 credits some splits with more gain than the best split of all has.
    if case.get("importance") and "min.bucket" not in case["options"]:
        assert_within_sampling_error(
            [list(call_engine_report(fitted, "importance").values()) for fitted in fits], case["importance"]
        )


@parametrize_cases([case for case in REFERENCE["ranger"] if case.get("holes")])
def test_forest_error_on_incomplete_rows_is_below_r(case):
    """ranger 0.18 misplaces regression splits on a column that has missing values."""
    fitted, _ = fit_case(rand_forest, "ranger", case)
    assert extract_fit_engine(fitted).prediction_error_ < case["error"]["mean"][0] / 2


@parametrize_cases(REFERENCE["bagged"])
def test_bagged_trees_match_r_within_sampling_error(case):
    runs = [
        predict_all_types(*fit_case(bag_tree, "rpart", case | {"seed": seed})).iloc[:, -1]
        for seed in range(4)
    ]
    assert_within_sampling_error(runs, case["predictions"])
