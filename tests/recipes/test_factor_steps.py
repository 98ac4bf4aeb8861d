import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recipes.parity import load_step_data
from tests.reference.frozen import load_r_results
from tidymod import *

TRAIN = pd.DataFrame(
    {
        "shop": ["A", "B", "A", "new"],
        "cyl": pd.Categorical([4, 6, 8, 4]),
        "grade": pd.Categorical(["lo", "hi", "lo", "hi"], ["lo", "hi"], ordered=True),
        "code": [0, 1, 2, 1],
    }
)


def prep_steps(steps, data=TRAIN):
    return recipe("~ .", data) >> steps >> prep()


def test_novel_level_gives_missing_dummies_and_one_warning():
    with pytest.warns(TidymodWarning, match="'shop'.*'C'.*2 rows.*step_novel") as caught:
        baked = bake(prep_steps(step_dummy("shop")), pd.DataFrame({"shop": ["C", "B", "C"]}), "shop_B")
    assert len(caught) == 1
    np.testing.assert_array_equal(baked["shop_B"], [np.nan, 1, np.nan])


@settings(derandomize=True, max_examples=25, deadline=None)
@given(*[st.lists(st.sampled_from(["a", "B", "c d", "c-d", "é", None]), min_size=1, max_size=8)] * 2)
def test_every_value_has_exactly_one_dummy_after_novel_and_unknown(train, new):
    steps = step_novel("x") >> step_unknown("x") >> step_dummy("x", one_hot=True)
    baked = bake(prep_steps(steps, pd.DataFrame({"x": ["a", *train]})), pd.DataFrame({"x": new}))
    assert (baked.sum(axis=1, skipna=False) == 1).all()
    assert baked["x_unknown"].tolist() == [value is None for value in new]
    assert baked["x_new"].tolist() == [value not in ("a", None, *train) for value in new]


def test_relevel_keeps_categories_that_are_numbers():
    assert juice(prep_steps(step_relevel("cyl", ref_level=6)))["cyl"].cat.categories.tolist() == [6, 4, 8]


def test_ordinal_score_of_novel_level_is_missing():
    fitted = prep_steps(step_ordinalscore("grade", convert=_.map({"lo": 0.5, "hi": 2})))
    with pytest.warns(TidymodWarning, match="'mid'"):
        scores = bake(fitted, pd.DataFrame({"grade": ["hi", "mid", None, "lo"]}), "grade")["grade"]
    np.testing.assert_array_equal(scores, [2, np.nan, np.nan, 0.5])


def test_step_integer_lookup_tables_match_r():
    key = "step_integer(shop, count, zero_based = TRUE, strict = FALSE) on unseen, y ~ ."
    fitted = prep_steps(
        step_integer("shop", "count", zero_based=True), load_step_data("unseen", "factors")[0]
    )
    expected = load_r_results("steps_factors")["cases"][key]["tidy"]
    for actual_table, expected_table in zip(tidy(fitted, 1)["value"], expected["value"], strict=True):
        assert actual_table.to_dict("list") == expected_table.to_dict("list")


def test_string2factor_applies_to_text_predictors():
    steps = step_string2factor("shop", "cyl", levels={"shop": ["new", "B", "A"]}, ordered=True)
    baked = juice(prep_steps(steps))
    assert baked["shop"].dtype == pd.CategoricalDtype(["new", "B", "A"], ordered=True)
    assert baked["cyl"].dtype == TRAIN["cyl"].dtype


def test_numbers_without_a_level_become_missing():
    with pytest.warns(TidymodWarning, match="outside 1 to 2 in 1 row"):
        baked = juice(prep_steps(step_num2factor("code", levels=["a", "b"])))
    assert baked["code"].cat.codes.tolist() == [-1, 0, 1, 0]


def test_step_count_is_missing_for_missing_string():
    baked = juice(
        prep_steps(step_count("x", pattern="a", result="n"), pd.DataFrame({"x": ["aba", None, ""]}))
    )
    np.testing.assert_array_equal(baked["n"], [2, np.nan, 0])


def test_pooled_choices_have_a_column_in_every_batch():
    data = pd.DataFrame({"a": ["x", "y"], "b": ["x", "z"]})
    baked = bake(prep_steps(step_dummy_multi_choice("a", "b", threshold=2), data), data.head(1))
    assert baked.to_dict("list") == {"a_x": [1], "a_other": [0]}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (step_novel("shop"), "'shop' already has a level 'new'"),
        (step_unknown("code"), "'code' holds integers"),
        (step_other("shop", threshold=0.3, other="A"), "'shop'.*already a level 'A'"),
        (step_other("shop", threshold=1.5), "integer count"),
        (step_relevel("shop", ref_level="b"), "no level 'b'. Did you mean 'B'"),
        (step_relevel("grade", ref_level="hi"), "needs unordered"),
        (step_ordinalscore("shop"), "needs ordered"),
        (step_ordinalscore("grade", convert=_.str.upper()), "must return numbers"),
        (step_string2factor("shop", levels="AB"), "list of levels"),
        (step_num2factor("code", levels=["a", "a"]), "without duplicates"),
        (step_bin2factor("code", levels=["a", "b", "c"]), "two levels"),
        (step_dummy("shop", contrasts="contr.other"), "`contrasts`"),
        (step_count("shop", "grade"), "one column"),
        (step_count("shop", result="code"), "'code'"),
        (step_regex("shop", pattern="("), "not a regular expression"),
        (step_dummy_extract("shop"), "either `sep` or `pattern`"),
        (step_dummy_multi_choice("shop", "code"), "'code' holds integers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_factor_steps_raise_for_invalid_input(step, message):
    with pytest.raises(TidymodError, match=message):
        prep_steps(step)


def test_step_integer_on_dummies_is_batch_independent():
    data = pd.DataFrame({"x": ["a", "b", None]})
    fitted = prep_steps(step_dummy("x") >> step_integer("x_b"), data)
    assert bake(fitted, data.head(2))["x_b"].tolist() == [1, 2]
