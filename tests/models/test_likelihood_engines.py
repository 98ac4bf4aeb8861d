"""lmer, zeroinfl and survival against R."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tidymod as tm
from tests.models.linear_cases import LINEAR_REFERENCE, PREDICTED_ROW_INDICES, get_linear_case_data
from tests.reference.frozen import assert_matches_r
from tidymod import (
    AIC,
    BIC,
    TidymodError,
    TidymodWarning,
    coef,
    fit,
    glance,
    logLik,
    predict,
    set_engine,
    tidy,
    vcov,
)

SIM = get_linear_case_data("sim")
LMER, ZEROINFL, SURVREG = tm.linear_reg(engine="lmer"), tm.poisson_reg(engine="zeroinfl"), tm.survival_reg()


def fit_and_check_case(spec, case):
    """Fit `case`, check its likelihood and covariance against R, and return it with the rows to predict."""
    data = get_linear_case_data(case["data"])
    model = fit(
        tm.set_args(spec, **dict(case["arguments"])), case["formula"], data, case_weights=case["weights"]
    )
    assert_allclose(
        [logLik(model), AIC(model), BIC(model)], [case[name] for name in ("logLik", "AIC", "BIC")], 1e-7
    )
    assert logLik(model) > case["logLik"] - 1e-8
    scale = np.sqrt(np.outer(*[np.diag(np.atleast_2d(case["vcov"]))] * 2))
    assert_allclose(vcov(model) / scale, case["vcov"] / scale, atol=1e-3 if spec is ZEROINFL else 1e-5)
    assert "Coefficients" in repr(tm.summary(model))
    return model, data.iloc[PREDICTED_ROW_INDICES]


@pytest.mark.parametrize("name", LINEAR_REFERENCE["lmer"])
def test_lmer_matches_r(name):
    case = LINEAR_REFERENCE["lmer"][name]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model, new_data = fit_and_check_case(LMER, case)
    assert ["singular" in str(warning.message) for warning in caught] == [True] * case["singular"]
    assert coef(model).to_dict() == pytest.approx(case["fixed"], rel=1e-5)
    assert_allclose(predict(model, new_data)[".pred"], case["population"], 1e-6)
    assert_allclose(predict(model, new_data, "raw")[".pred"], case["predicted"], 1e-6)
    expected = {
        (
            frozenset(row.grp.split(":")),
            f"cor__{row.var1}.{row.var2}" if pd.notna(row.var2) else f"sd__{row.var1}",
        ): row.sdcor
        for row in case["random"].fillna({"var1": "Observation"}).itertuples()
    }
    actual = {
        (frozenset(row.group.split(":")), row.term): row.estimate
        for row in tidy(model, effects="ran_pars").itertuples()
    }
    assert actual == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", LINEAR_REFERENCE["zeroinfl"])
def test_zeroinfl_matches_r(name):
    case = LINEAR_REFERENCE["zeroinfl"][name]
    model, new_data = fit_and_check_case(ZEROINFL, case)
    assert coef(model).to_dict() == pytest.approx(case["coefficients"], abs=1e-5)
    assert_allclose(predict(model, new_data)[".pred"], case["predicted"], 1e-5)
    assert_allclose(tm.extract_fit_engine(model).theta or 0, case["theta"] or 0, 1e-5)


def test_integer_weights_equal_repeated_rows():
    spec = set_engine(ZEROINFL, "zeroinfl", dist="negbin")
    weighted = fit(spec, "count ~ a + f | c", SIM, case_weights="k")
    repeated = fit(spec, "count ~ a + f | c", SIM.loc[SIM.index.repeat(SIM["k"])])
    pd.testing.assert_frame_equal(tidy(weighted, type="all"), tidy(repeated, type="all"))


def predict_curves(model, new_data, prediction_type, **options):
    return np.array(
        [
            cell[f".pred_{prediction_type}"]
            for cell in predict(model, new_data, prediction_type, **options).iloc[:, 0]
        ]
    )


@pytest.mark.parametrize("name", LINEAR_REFERENCE["survival"])
def test_survreg_matches_r(name):
    case = LINEAR_REFERENCE["survival"][name]
    model, new_data = fit_and_check_case(SURVREG, case)
    assert_matches_r(tidy(model, conf_int=True), case["tidy"], 1e-6)
    assert_matches_r(glance(model).drop(columns="iter"), case["glance"], 1e-6)
    assert_allclose(predict(model, new_data)[".pred_time"], case["time"], 1e-6)
    assert_allclose(predict(model, new_data, "linear_pred")[".pred_linear_pred"], case["linear"], 1e-6)
    assert_allclose(
        predict_curves(model, new_data, "quantile", quantile_levels=[0.1, 0.5, 0.8]), case["quantiles"], 1e-6
    )
    if case["cdf"]:
        survival, hazard = (
            predict_curves(model, new_data, prediction_type, eval_time=[2, 15, 400])
            for prediction_type in ("survival", "hazard")
        )
        assert_allclose(1 - survival, case["cdf"], atol=1e-7)
        assert_allclose(hazard * survival, case["density"], atol=1e-7)


def test_estimates_match_published_values():
    mixed_fit = fit(LMER, "distance ~ Sex + (age | Subject)", get_linear_case_data("Orthodont"))
    assert "REML criterion at convergence: 471.1635" in repr(mixed_fit)
    survival_fit = fit(SURVREG, "Surv(futime, fustat) ~ age + strata(rx)", get_linear_case_data("ovarian"))
    assert_allclose(
        [*coef(survival_fit), *tm.extract_fit_engine(survival_fit).scales],
        [12.8734, -0.10336, 0.76955, 0.47036],
        5e-5,
    )
    count_fit = fit(
        ZEROINFL, LINEAR_REFERENCE["zeroinfl"]["articles"]["formula"], get_linear_case_data("bioChemists")
    )
    assert count_fit >> tm.extract_fit_engine() >> AIC() == pytest.approx(3231.585, abs=1e-3)
    zero_table = tidy(count_fit, type="zero")
    assert zero_table.columns.tolist() == ["term", "type", "estimate", "std.error", "statistic", "p.value"]
    assert zero_table["term"].tolist() == ["(Intercept)", "femWomen", "marMarried", "kid5", "phd", "ment"]


def test_lmer_tidy_matches_broom_mixed():
    model = fit(LMER, "y ~ a + b + f + (a | g)", SIM, case_weights="w")
    table = tidy(model)
    assert table.columns.tolist() == ["effect", "group", "term", "estimate", "std.error", "statistic"]
    assert table["term"].tolist()[5:] == ["sd__(Intercept)", "cor__(Intercept).a", "sd__a", "sd__Observation"]
    level_coefficients = (
        tidy(model, effects="ran_coefs").pivot(index="level", columns="term", values="estimate").loc[SIM["g"]]
    )
    expected = level_coefficients["(Intercept)"].to_numpy() + (
        level_coefficients[["a", "b"]].to_numpy() * SIM[["a", "b"]]
    ).sum(axis=1)
    assert_allclose(predict(model, SIM.assign(f="u"), "raw")[".pred"], expected)
    unseen = SIM.assign(g="new")
    pd.testing.assert_frame_equal(predict(model, unseen, "raw"), predict(model, unseen))


@pytest.mark.parametrize("name", LINEAR_REFERENCE["encodings"])
def test_step_lencode_mixed_matches_lme4_intercepts(name):
    outcome = "two" if "class" in name else "y"
    data = SIM[[outcome, "g"]].assign(**{"k": tm.frequency_weights(SIM["k"])} if "weighted" in name else {})
    trained = tm.recipe(f"{outcome} ~ .", data) >> tm.step_lencode_mixed("g", outcome=outcome) >> tm.prep()
    values = tidy(trained, number=1).set_index("level")["value"]
    assert values.drop("..new").to_dict() == pytest.approx(LINEAR_REFERENCE["encodings"][name], abs=1e-5)


MODELS = [
    (LMER, "y ~ {} + (1 | g)"),
    (ZEROINFL, "count ~ {} | c"),
    (SURVREG, "Surv(time, seen) ~ {} + strata(f)"),
]


@pytest.mark.parametrize(("spec", "formula"), MODELS)
def test_aliased_terms_are_omitted_with_warning(spec, formula):
    with pytest.warns(TidymodWarning, match=r"'I\(2 \* a\)' are aliased"):
        model = fit(spec, formula.format("a + I(2 * a) + b"), SIM)
    assert coef(model).isna().sum() == 1
    assert list(model.node.engine.importance(model.model)) == ["a", "b"]
    pd.testing.assert_frame_equal(predict(model, SIM), predict(fit(spec, formula.format("a + b"), SIM), SIM))


@pytest.mark.parametrize(("spec", "formula"), MODELS)
def test_incomplete_and_zero_weight_rows_are_omitted(spec, formula):
    is_used, formula = (SIM["g"] != "g01") & (SIM["f"] != "u"), formula.format("a")
    expected = coef(fit(spec, formula, SIM[is_used]))
    assert_allclose(coef(fit(spec, formula, SIM, case_weights=1.0 * is_used)), expected, 1e-6)
    assert_allclose(coef(fit(spec, formula, SIM.assign(a=SIM["a"].where(is_used)))), expected, 1e-6)


def test_equivalent_surv_forms_give_equal_coefficients():
    data = SIM.assign(coded=SIM["seen"] + 1, flag=SIM["seen"] == 1, end=SIM["time"].where(SIM["seen"] == 1))
    expected = coef(fit(SURVREG, "Surv(time, seen) ~ a", data))
    for surv_arguments in (
        "time, coded",
        "event = flag, time",
        'time, end, type = "interval2"',
        'time, end, seen, type = "interval"',
    ):
        assert_allclose(coef(fit(SURVREG, f"Surv({surv_arguments}) ~ a", data)), expected)


@pytest.mark.parametrize(
    ("spec", "formula", "message"),
    [
        (LMER, "y ~ a", "needs a random effect"),
        (LMER, "y ~ a + (1 | same)", "'same' has one level"),
        (LMER, "y ~ b + (1 | a)", "cannot be separated from the residual"),
        (tm.linear_reg(), "y ~ a + (1 | g)", "set_engine.*'lmer'"),
        (ZEROINFL, "y ~ a", "must hold counts"),
        (ZEROINFL, "k ~ a", "both zeros and"),
        (tm.poisson_reg(), "count ~ a | b", "'zeroinfl'"),
        (SURVREG, "time ~ a", r"Surv\(time, status\)"),
        (SURVREG, "Surv(time, k) ~ a", "status 'k' must be"),
        (SURVREG, "Surv(time, two) ~ a", "Surv.. needs numbers"),
        (SURVREG, "Surv(from, time, seen) ~ a", "not a form"),
        (SURVREG, "Surv(time - 5, seen) ~ a", "times above zero"),
        (SURVREG, "Surv(time, seen * 0) ~ a", "Every time is censored"),
        (SURVREG, 'Surv(to, from, type = "interval2") ~ a', "'to' is above 'from'"),
        (tm.survival_reg(dist="exponential"), "Surv(time, seen) ~ strata(f)", "scale is fixed"),
        (set_engine(SURVREG, "survival", parms=5), "Surv(time, seen) ~ a", "does not apply to 'weibull'"),
    ],
)
def test_fit_raises_for_invalid_formula_or_data(spec, formula, message):
    with pytest.raises(TidymodError, match=message):
        fit(spec, formula, SIM)


def test_survival_prediction_requires_eval_time():
    with pytest.raises(TidymodError, match="needs `eval_time`"):
        predict(fit(SURVREG, "Surv(time, seen) ~ 1", SIM), SIM, "survival")


@pytest.mark.parametrize("terms", ["1", "strata(f)", "offset(a)"])
def test_survreg_null_model_has_p_value_of_one(terms):
    table = glance(fit(SURVREG, f"Surv(time, seen) ~ {terms}", SIM))
    assert_allclose(table[["statistic", "p.value"]], [[0, 1]], atol=1e-8)
