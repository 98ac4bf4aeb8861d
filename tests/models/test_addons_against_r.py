"""Agreement with baguette, bonsai, discrim, rules, randomForest and LiblineaR, through parsnip."""

import numpy as np
import pytest
import xgboost

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results


def parametrize_cases(group):
    cases = load_r_results(f"addons_{group}")
    return pytest.mark.parametrize(
        "case", cases, ids=[f"{case['model']}-{case['engine']}-{case['data']}" for case in cases]
    )


def split_rows(case):
    data = tm.load_data(case["data"]).head(case["row_count"])
    is_test = np.arange(1, len(data) + 1) % 5 == 0
    return data[~is_test], data[is_test]


def fit_case(case, seed=7, use_workflow=False):
    if case["engine"] == "lightgbm":
        pytest.importorskip("lightgbm")
    engine_args = dict(case["engine_args"])
    if "control" in engine_args:
        engine_args["control"] = tm.rpart_control(**engine_args["control"])
    spec = getattr(tm, case["model"])(mode=case["mode"], engine=case["engine"], **dict(case["args"]))
    spec, train = tm.set_engine(spec, case["engine"], **engine_args), split_rows(case)[0]
    tm.set_seed(seed)
    if use_workflow:
        return tm.fit(tm.workflow(case["formula"], spec), train)
    return tm.fit(spec, case["formula"], train)


def predict_case(fitted, case):
    prediction_type = "numeric" if case["mode"] == "regression" else "prob"
    return tm.predict(fitted, split_rows(case)[1], prediction_type).to_numpy()


@parametrize_cases("seeded")
def test_predictions_match_r_after_same_seed(case):
    fitted = fit_case(case)
    np.testing.assert_allclose(predict_case(fitted, case), case["predictions"], rtol=1e-6, atol=1e-6)
    if "classes" in case:
        assert tm.predict(fitted, split_rows(case)[1])[".pred_class"].tolist() == case["classes"]
    if "workflow_predictions" in case:
        actual = predict_case(fit_case(case, use_workflow=True), case)
        np.testing.assert_allclose(actual, case["workflow_predictions"], rtol=1e-6, atol=1e-6)
    if "importance" in case and "prune_method" in case["args"]:
        # baguette lists a column twice if some member's pruned model lacks it.
        table = case["importance"]
        expected = table["value"].groupby(table["term"].str.removesuffix("-unused")).sum()
        assert fitted.node.engine.importance(fitted.model) == pytest.approx(expected.to_dict(), rel=1e-5)
    if "tidy" in case:
        assert_matches_r(tm.tidy(fitted), case["tidy"], 1e-5)


@parametrize_cases("spread")
def test_random_model_is_within_spread_of_r(case):
    fitted = fit_case(case, seed=11)
    actual = predict_case(fitted, case)
    if (case["model"], case["mode"]) == ("bag_mlp", "classification"):
        # parsnip applies a second softmax to each network's probabilities.
        x = split_rows(case)[1][["A", "B"]].to_numpy()
        exponentials = np.exp([member.predict_proba(x) for member in tm.extract_fit_engine(fitted)])
        actual = (exponentials / exponentials.sum(axis=2, keepdims=True)).mean(axis=0)
    assert np.sqrt(np.mean((actual - case["predictions"]) ** 2)) < 1.25 * case["spread"]
    # Under `classwt`, the two forests weight the impurity differently. R's importances are a mean of 5 fits.
    if "importance" in case and "classwt" not in case["engine_args"]:
        forests = [tm.extract_fit_engine(fit_case(case, seed)) for seed in range(5)]
        importances = np.mean([forest.feature_importances_ for forest in forests], axis=0)
        np.testing.assert_allclose(importances, case["importance"], atol=0.1 * max(case["importance"]))


@pytest.mark.skipif(not xgboost.__version__.startswith("3.2."), reason="R's rules need xgboost 3.2")
@parametrize_cases("rules")
def test_xgboost_rules_and_lasso_match_r(case):
    fitted = fit_case(case)
    assert set(tm.extract_fit_engine(fitted).rules) == set(case["rule_ids"])
    np.testing.assert_allclose(predict_case(fitted, case), case["tight_predictions"], rtol=1e-6, atol=1e-6)
    table, expected = tm.tidy(fitted), case["tidy"]
    assert table.columns.tolist() == expected.columns.tolist()
    # Collinear rules can share a coefficient in several ways, so only the common rules are compared.
    common = table.merge(expected, on="rule_id")
    assert len(common) >= len(expected) / 2
    assert common["rule_x"].tolist() == common["rule_y"].tolist()
