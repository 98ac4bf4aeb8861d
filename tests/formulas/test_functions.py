"""Formula functions match R's, and their results do not depend on the batch."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import TidymodError, TidymodWarning

DATA = pd.DataFrame({"x": [5.0, 10, 200, 40] * 5, "y": np.random.default_rng(0).normal(size=20)})
DATA = DATA.assign(text=DATA["x"].astype(str), group=pd.Categorical(DATA["x"], [1, 5, 10, 40, 200]))
LEVEL_CODE_DATA = DATA.assign(x=[1, 2, 4, 3] * 5)


def fit_coefficients(formula, data=DATA):
    return tm.tidy(tm.lm(formula, data))["estimate"]


@pytest.mark.parametrize(
    ("term", "equivalent_data"),
    [
        ("as.numeric(text)", DATA),
        ("as.integer(text)", DATA),
        ("as.numeric(as.character(group))", DATA),
        ("as.numeric(factor(x))", LEVEL_CODE_DATA),
        ("as.numeric(factor(group))", LEVEL_CODE_DATA),
        ("as.numeric(group)", LEVEL_CODE_DATA.assign(x=LEVEL_CODE_DATA["x"] + 1)),
    ],
)
def test_as_numeric_parses_text_and_returns_factor_codes(term, equivalent_data):
    fitted = tm.lm(f"y ~ {term}", DATA)
    np.testing.assert_allclose(tm.tidy(fitted)["estimate"], fit_coefficients("y ~ x", equivalent_data))
    np.testing.assert_allclose(tm.predict(fitted, DATA.iloc[[2]]), tm.predict(fitted, DATA).iloc[[2]])


def test_as_numeric_warns_for_non_numeric_text():
    with pytest.warns(TidymodWarning, match="cannot read 'many'"):
        fit_coefficients("y ~ as.numeric(text)", DATA.assign(text=DATA["text"].replace("5.0", "many")))


def test_relevel_requires_reference_level_only_in_training():
    with pytest.raises(TidymodError, match="no level '11'"):
        fit_coefficients("y ~ relevel(factor(x), ref = '11')")
    fitted = tm.lm("y ~ relevel(factor(x), ref = '10')", DATA)
    assert tm.predict(fitted, DATA.head(1))[".pred"][0] == pytest.approx(DATA["y"][::4].mean())


def test_sequence_can_be_descending():
    np.testing.assert_allclose(fit_coefficients("y ~ I(x %in% 10:1)"), fit_coefficients("y ~ I(x <= 10)"))


@pytest.mark.parametrize(
    "term", ["ns(x, 2)", "bs(x)", "scale(x)", "poly(x, 2)", "cut(x, 3)", "I(x - mean(x))"]
)
def test_stateful_function_raises_for_infinite_value(term):
    with pytest.raises(TidymodError, match="`x` is infinite in 1 row"):
        fit_coefficients(f"y ~ {term}", DATA.assign(x=[np.inf, *range(19)]))


def test_constant_is_broadcast_to_all_rows():
    np.testing.assert_allclose(fit_coefficients("y ~ 0 + as.numeric(!0) + offset(!1)"), DATA["y"].mean())
