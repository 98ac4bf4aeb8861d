"""`summary` against the text that tests/reference/summaries.R froze, and `coef` of a summary."""

import re

import numpy as np
import pytest

import tidymod as tm
from tests.reference.frozen import load_r_results

REFERENCE = load_r_results("summaries")
CARS = REFERENCE["data"]


def fit_case(case):
    data = CARS.head(case["rows"])
    if case["family"] is None:
        return tm.lm(case["formula"], data, case["weights"])
    name, *link = re.findall(r'^[\w.]+|(?<=")\w+', case["family"])
    return tm.glm(case["formula"], getattr(tm, name.replace(".", "_"))(*link), data, case["weights"])


def drop_residuals(text):
    return re.sub(r"Residuals:\n.*?\n\n", "", text, flags=re.DOTALL)


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("name", REFERENCE["cases"])
def test_summary_prints_r_text(name):
    case = REFERENCE["cases"][name]
    assert repr(tm.summary(fit_case(case))) == case["text"]


def test_summary_holds_the_coefficient_table():
    fitted = tm.lm("mpg ~ wt", CARS)
    assert tm.summary(fitted).coefficients.equals(tm.tidy(fitted))


def test_summary_of_a_recipe_workflow_has_a_dot_formula():
    fitted = tm.workflow(tm.recipe("mpg ~ wt", CARS), tm.linear_reg()) >> tm.fit(CARS)
    assert repr(tm.summary(fitted)) == REFERENCE["cases"]["simple"]["text"].replace("mpg ~ wt", "mpg ~ .")


def test_summary_names_a_weight_vector():
    text = repr(tm.summary(tm.lm("mpg ~ wt + hp", CARS, np.array(CARS["carb"]))))
    assert text == REFERENCE["cases"]["weights"]["text"].replace("weights = carb", "weights = weights")


def test_summary_of_the_engine_object_equals_that_of_the_fit():
    extracted = tm.extract_fit_engine(tm.lm("mpg ~ wt", CARS))
    assert repr(tm.summary(extracted)) == REFERENCE["cases"]["simple"]["text"]


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("name", ["omitted", "probit"])
def test_summary_of_a_saved_fit_lacks_only_the_residuals(name, tmp_path):
    case, path = REFERENCE["cases"][name], tmp_path / "fit.tidymod"
    tm.save_model(fit_case(case), path)
    assert repr(tm.summary(tm.load_model(path))) == drop_residuals(case["text"])


@pytest.mark.parametrize(
    ("fit_model", "expected"),
    [
        (
            lambda cars: tm.fit(tm.linear_reg(engine="lmer"), "mpg ~ wt + (1 | cyl)", cars),
            {"Estimate": -3.517542596, "Std. Error": 0.72052438, "t value": -4.881920298},
        ),
        (
            lambda cars: tm.fit(tm.poisson_reg(engine="glmer"), "carb ~ wt + (1 | gear)", cars),
            {
                "Estimate": 0.39875749,
                "Std. Error": 0.142571486,
                "z value": 2.796895095,
                "Pr(>|z|)": 0.00515962831,
            },
        ),
        (
            lambda cars: tm.nls("mpg ~ k / wt + b", cars, {"k": 1, "b": 0}),
            {
                "Estimate": 4.386254207,
                "Std. Error": 1.536417639,
                "t value": 2.854858012,
                "Pr(>|t|)": 0.0077373784,
            },
        ),
    ],
    ids=["lmer", "glmer", "nls"],
)
def test_coef_of_summary_has_r_columns(fit_model, expected):
    last_row = tm.coef(tm.summary(fit_model(tm.load_data("mtcars")))).iloc[-1]
    assert last_row.to_dict() == pytest.approx(expected, rel=1e-5)  # of lme4 with tolPwrss = 1e-13


def test_coef_of_summary_raises_for_other_engines():
    with pytest.raises(tm.TidymodError, match="Use tidy"):
        tm.coef(tm.summary(tm.fit(tm.mars("regression"), "mpg ~ wt", tm.load_data("mtcars"))))
