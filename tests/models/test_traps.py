"""Regression tests for defects that are common in other modelling libraries and their input handling."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import tidymod as tm
from tests.reference.frozen import load_r_results
from tidymod import TidymodError, TidymodWarning, coef, fit, lm, logistic_reg, predict, tidy

REFERENCE = load_r_results("linear_models")
SIM = REFERENCE["sim"]


def get_reference_estimates(formula):
    return next(case for case in REFERENCE["cases"] if case["formula"] == formula)["tidy"]["estimate"]


IS_YES = SIM["two"] == "yes"


@pytest.mark.parametrize(
    "outcome", [IS_YES, IS_YES.astype(int), IS_YES.astype("boolean"), SIM["two"].astype(str), SIM["two"]]
)
def test_logistic_regression_is_unpenalized_for_every_outcome_dtype(outcome):
    assert_allclose(
        coef(fit(logistic_reg(), "two ~ big", SIM.assign(two=outcome))), get_reference_estimates("two ~ big")
    )


def test_glm_warns_for_separation():
    with pytest.warns(TidymodWarning) as caught:
        fit(logistic_reg(), "two ~ a", SIM.assign(two=SIM["a"] > 3))
    assert any("separate the classes" in str(warning.message) for warning in caught)


def test_glm_warns_for_non_convergence():
    with pytest.warns(TidymodWarning, match="did not converge in 2 steps"):
        fit(tm.set_engine(logistic_reg(), "glm", maxit=2), "two ~ a", SIM)


def test_one_hot_indicators_have_aliased_term():
    preprocessor = tm.recipe("y ~ g", SIM) >> tm.step_dummy("g", one_hot=True)
    with pytest.warns(TidymodWarning, match="'g_q' are aliased"):
        model = fit(tm.workflow(preprocessor, tm.linear_reg()), SIM)
    assert coef(model).isna().tolist() == [False, False, True]
    assert_frame_equal(predict(model, SIM), predict(lm("y ~ g", SIM), SIM))


@pytest.mark.parametrize("spec", [tm.poisson_reg(), tm.poisson_reg(penalty=0.01, engine="glmnet")])
def test_offset_is_equivalent_in_direct_fit_and_workflow(spec):
    formula = "count ~ a + b + offset(log(w))"
    expected = predict(fit(spec, formula, SIM), SIM)
    assert_allclose(predict(fit(spec, formula, SIM), SIM.assign(w=2 * SIM["w"])), 2 * expected)
    variables = tm.workflow() >> tm.add_variables("count", ["a", "b", "w"])
    for model_workflow in (tm.workflow(formula, spec), variables >> tm.add_model(spec, formula=formula)):
        assert_frame_equal(predict(fit(model_workflow, SIM), SIM), expected)


def test_unsupported_offset_raises():
    with pytest.raises(TidymodError, match="offset"):
        fit(tm.nearest_neighbor("regression"), "y ~ a + offset(b)", SIM)


def test_unsupported_case_weights_raise():
    with pytest.raises(TidymodError, match="case weights"):
        fit(tm.nearest_neighbor("regression"), "y ~ a", SIM, case_weights="w")


@pytest.mark.parametrize("name", ["a b", "a.b", "año", 'say "x"', "it's", "{x}", "a`b", "size", "1st", "a+b"])
def test_formula_accepts_non_syntactic_column_names(name):
    data, quoted = SIM[["y", "a", "g"]].rename(columns={"a": name}), name.replace("`", "\\`")
    for formula in ("y ~ .", f"y ~ `{quoted}` + g"):
        assert_frame_equal(predict(lm(formula, data), data), predict(lm("y ~ a + g", SIM), SIM))


def test_integer_column_names_are_accepted():
    data = SIM[["y", "a", "b"]].set_axis([0, 1, 2], axis=1)
    assert_frame_equal(predict(lm("`0` ~ .", data), data), predict(lm("y ~ a + b", SIM), SIM))


def test_duplicate_column_names_raise():
    with pytest.raises(TidymodError, match="'a'"):
        lm("y ~ a", SIM[["y", "a", "a"]])


@pytest.mark.parametrize(
    "dtypes",
    [
        ("Float64", "Int64", "string", "boolean"),
        ("double[pyarrow]", "int64[pyarrow]", "string[pyarrow]", "bool[pyarrow]"),
        (object, "int8", object, object),
        (float, float, "category", bool),
    ],
)
def test_results_are_independent_of_dtype(dtypes):
    formula, data = (
        "y ~ holes + i + gaps + flag",
        SIM.astype(dict(zip(("holes", "i", "gaps", "flag"), dtypes, strict=True))),
    )
    assert_frame_equal(tidy(lm(formula, data)), tidy(lm(formula, SIM)))
    assert_frame_equal(predict(lm(formula, SIM), data), predict(lm(formula, SIM), SIM))


def test_levels_named_none_and_na_are_not_missing():
    assert {"fNone", "textNA"} <= set(coef(lm("y ~ f + text", SIM)).index)


def test_high_cardinality_error_names_column():
    data = pd.DataFrame({"y": np.arange(200_000.0)}).assign(id=lambda frame: frame["y"].astype(str))
    with pytest.raises(TidymodError, match="'id'"):
        lm("y ~ id", data)


@pytest.mark.parametrize(
    "term",
    ["I(a - mean(a))", "cut(a, 3)", "factor(i, labels = c('p', 'q', 'r', 's'))", "interaction(text, i)"],
)
def test_prediction_is_independent_of_batch(term):
    model = lm(f"y ~ {term}", SIM)
    assert_frame_equal(predict(model, SIM.iloc[[7]]), predict(model, SIM).iloc[[7]])


def test_reports_accept_extract_fit_engine_result():
    model = tm.glm("count ~ a + f", "poisson", SIM)
    engine = tm.extract_fit_engine(model)
    assert_frame_equal(engine >> tidy(), tidy(model))
    assert_allclose([engine.aic, tm.AIC(engine)], tm.AIC(model))
    assert_allclose(engine.cov_params(), tm.vcov(engine), rtol=1e-4)
