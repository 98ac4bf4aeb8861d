"""lm, glm and formulas against R."""

import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import fit, glance, load_data, predict, set_engine, tidy, vcov

REFERENCE = load_r_results("linear_models")


def format_case_id(case):
    return " ".join(filter(None, (case[key] for key in ("formula", "family", "link", "weights"))))


def to_float_array(rows):
    return np.array(rows, dtype=float)


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=format_case_id)
def test_fit_matches_r(case):
    data, spec = (
        REFERENCE["sim"] if case["data"] == "sim" else load_data(case["data"]),
        getattr(tm, case["model"])(),
    )
    if case["family"]:
        family = getattr(tm, case["family"].replace(".", "_"))
        spec = set_engine(spec, "glm", family=family(case["link"]) if case["link"] else family)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = fit(spec, case["formula"], data, case_weights=case["weights"])
    messages = [str(warning.message) for warning in caught]
    names = list(data) if case["formula"].endswith("~ .") else re.findall(r"\w+", case["formula"])
    has_missing = data.filter(set(names)).isna().any(axis=None)
    expected_counts = [int(case["tidy"]["estimate"].hasnans), int(has_missing)]
    assert [sum(word in text for text in messages) for word in ("aliased", "omitted")] == expected_counts
    assert len(messages) == sum(expected_counts)
    table = tidy(model, conf_int=True, conf_level=0.9)
    assert_matches_r(table.iloc[:, :5], case["tidy"], 1e-6)
    assert_allclose(table[["estimate", "std.error"]], case["tidy"][["estimate", "std.error"]], 1e-6)
    assert_allclose(table[["conf.low", "conf.high"]], to_float_array(case["intervals"]), 1e-5)
    assert_matches_r(glance(model), case["glance"].apply(lambda column: column.astype(float)), 1e-7)
    if case["vcov"]:
        assert_allclose(vcov(model), to_float_array(case["vcov"]), rtol=1e-6, atol=1e-12)
    for prediction_type, expected in case["predicted"].items():
        if expected is None:  # R cuts new rows at new breaks, and then fails
            assert case["formula"] == "y ~ cut(b, 3)"
            continue
        options = (
            {"level": 0.9, "std_error": ".std_error" in expected} if prediction_type == "conf_int" else {}
        )
        assert_matches_r(
            predict(model, data.iloc[REFERENCE["shown"]], prediction_type, **options), expected, 1e-7
        )
