"""Canonically equivalent strings are one level, and a level without training rows causes a warning."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import TidymodError, TidymodWarning

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"
SPELLING_PAIRS = [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED), (DECOMPOSED, DECOMPOSED)]
LINEAR_MODEL = tm.linear_reg()


def build_data(*spellings, dtype="str"):
    shops = pd.Series([*spellings, "bar"] * 3, dtype=dtype)
    return pd.DataFrame({"shop": shops, "y": np.where(shops == "bar", 1.0, 5.0)})


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_spellings_are_merged_in_training(dtype):
    fitted = tm.fit(LINEAR_MODEL, "y ~ shop", build_data(COMPOSED, DECOMPOSED, dtype=dtype))
    assert tm.tidy(fitted)["term"].tolist() == ["(Intercept)", f"shop{COMPOSED}"]


@pytest.mark.parametrize(("training_spelling", "new_spelling"), SPELLING_PAIRS)
@pytest.mark.parametrize("term", ["shop", "relevel(shop, '{}')", "I(shop == '{}')", "I(shop %in% c('{}'))"])
def test_formula_matches_other_spelling(term, training_spelling, new_spelling):
    fitted = tm.fit(LINEAR_MODEL, f"y ~ {term.format(new_spelling)}", build_data(training_spelling))
    assert tm.predict(fitted, tm.tibble(shop=[new_spelling, "bar"]))[".pred"].tolist() == pytest.approx(
        [5, 1]
    )


@pytest.mark.parametrize(("training_spelling", "new_spelling"), SPELLING_PAIRS)
def test_step_arguments_match_other_spelling(training_spelling, new_spelling):
    base_recipe = tm.recipe("y ~ shop", build_data(training_spelling))
    for step in (
        tm.step_relevel("shop", ref_level=new_spelling),
        tm.step_string2factor("shop", levels=[new_spelling, "bar"]),
    ):
        assert tm.juice(tm.prep(base_recipe >> step))["shop"].cat.codes.tolist() == [0, 1] * 3
    with pytest.raises(TidymodError, match="already has a level"):
        tm.prep(base_recipe >> tm.step_novel("shop", new_level=new_spelling))


@pytest.mark.parametrize(
    "step",
    [
        tm.step_dummy("shop"),
        tm.step_dummy_hash("shop"),
        tm.step_dummy_extract("shop", sep=","),
        tm.step_count("shop", pattern=DECOMPOSED, normalize=True, result="count", keep_original_cols=False),
    ],
)
def test_saved_step_is_independent_of_spelling(step, tmp_path):
    data = build_data(DECOMPOSED)
    tm.save_model(tm.prep(tm.recipe("y ~ shop", data) >> step), tmp_path / "recipe.tidymod")
    loaded = tm.load_model(tmp_path / "recipe.tidymod")
    expected = tm.juice(tm.prep(tm.recipe("y ~ shop", build_data(COMPOSED)) >> step))
    for spelling in (COMPOSED, DECOMPOSED):
        pd.testing.assert_frame_equal(tm.bake(loaded, build_data(spelling)), expected)


def test_outcome_spellings_are_one_class():
    data = build_data(COMPOSED, DECOMPOSED)
    probabilities = tm.predict(tm.fit(tm.null_model("classification"), "shop ~ y", data), data, type="prob")
    assert probabilities.iloc[0].to_dict() == pytest.approx({".pred_bar": 1 / 3, f".pred_{COMPOSED}": 2 / 3})


def test_identifier_keeps_its_spelling():
    trained = tm.prep(tm.recipe(build_data(COMPOSED)))
    assert tm.bake(trained, build_data(DECOMPOSED))["shop"][0] == DECOMPOSED


def test_dummy_names_keep_combining_marks():
    assert tm.dummy_names("x", ["ดี", "हिंदी", "a b"]) == ["x_ดี", "x_हिंदी", "x_a.b"]


def test_level_without_training_rows_warns_of_baseline_prediction():
    data = build_data("pub")
    steps = tm.recipe("y ~ shop", data) >> tm.step_novel("shop") >> tm.step_dummy("shop")
    fitted = tm.fit(tm.workflow(steps, LINEAR_MODEL), data)
    np.testing.assert_allclose(tm.predict(fitted, tm.tibble(shop=["pub", None]))[".pred"], [5, np.nan])
    with pytest.warns(TidymodWarning, match="'shop_new' are 0 in every training row"):
        assert tm.predict(fitted, tm.tibble(shop=["kiosk"]))[".pred"].item() == pytest.approx(1)


def test_infinite_bound_is_labelled_as_in_r():
    step = tm.step_discretize("disp", num_breaks=2, min_unique=2, options={"prefix": None})
    baked = tm.juice(tm.prep(tm.recipe("mpg ~ disp", tm.load_data("mtcars")) >> step))
    assert list(baked["disp"].cat.categories) == ["[-Inf,196]", "(196, Inf]"]
