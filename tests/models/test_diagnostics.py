"""broom's `augment` of lm and glm."""

import numpy as np
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *

REFERENCE = load_r_results("augment")
DATA = REFERENCE["data"]


@pytest.mark.filterwarnings("ignore:.*(aliased|omitted|does not respect the domain)")
@pytest.mark.parametrize("case", REFERENCE["cases"], ids=lambda case: case["formula"])
def test_augment_equals_broom(case):
    if case["family"] is None:
        model = lm(case["formula"], DATA, case["weights"])
    else:
        model = glm(case["formula"], case["family"], DATA, case["weights"])
    options = {name.replace(".", "_"): value for name, value in dict(case["options"]).items()}
    options |= {"data": {"data": DATA}, "newdata": {"newdata": DATA.head(6)}}.get(case["rows"], {})
    assert_matches_r(augment(extract_fit_engine(model), **options), case["result"])
    assert_matches_r(augment(model, **options), case["result"])


@pytest.mark.filterwarnings("ignore:.*omitted")
def test_augment_keeps_index_of_complete_training_rows():
    data = DATA.set_axis([f"row {index}" for index in range(len(DATA))])
    augmented = augment(lm("y ~ incomplete", data), data=data)
    assert list(augmented.index) == list(data.dropna().index)


def test_zero_weight_row_has_no_influence():
    weights = np.r_[0, np.ones(len(DATA) - 1)]
    model = lm("y ~ a", DATA, weights)
    augmented, expected = augment(model), augment(lm("y ~ a", DATA.iloc[1:]))
    columns = [".hat", ".sigma", ".cooksd", ".std.resid"]
    np.testing.assert_allclose(augmented[columns].iloc[1:], expected[columns])
    np.testing.assert_allclose(augmented[columns].iloc[0], [0, glance(model)["sigma"].item(), 0, np.nan])


def test_model_frame_is_independent_of_later_edits():
    data = DATA.copy()
    model = lm("y ~ log(b)", data)
    data.loc[0, "b"] = 1.0
    assert augment(model)["log(b)"].iloc[0] == np.log(DATA["b"].iloc[0])


def test_augment_rejects_data_that_are_not_the_training_rows():
    with pytest.raises(TidymodError, match="must be the 40 training rows"):
        augment(lm("y ~ a", DATA), data=DATA.head())


def test_augment_of_other_engine_requires_new_data():
    with pytest.raises(TidymodError, match="needs `new_data`"):
        augment(fit(null_model("regression"), "y ~ a", DATA))


def test_statsmodels_result_has_p_values_of_tidy():
    model = glm("y ~ a + b", data=DATA.head(8))
    np.testing.assert_allclose(extract_fit_engine(model).pvalues, tidy(model)["p.value"], rtol=1e-6)
