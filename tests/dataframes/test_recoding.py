"""The recoding functions and `by_row`. The translator's scripts compare their values with R."""

import pytest

from tidymod import (
    _,
    bake,
    by_row,
    fct_relabel,
    group_by,
    load_model,
    mutate,
    prep,
    recipe,
    recode,
    save_model,
    step_mutate,
    tibble,
    ungroup,
)
from tidymod.core.errors import ArgumentError, DataError, TidymodWarning


def test_recode_warns_for_a_value_that_cannot_keep_its_type():
    with pytest.warns(TidymodWarning, match="'2' became missing"):
        assert recode([1, 2], {1: "one"}).isna().tolist() == [False, True]


@pytest.mark.parametrize("replacements", [{}, ["a"], {"a": "x", "b": 1}])
def test_recode_raises_for_invalid_replacements(replacements):
    with pytest.raises(ArgumentError):
        recode(["a", "b"], replacements)


def test_fct_relabel_raises_for_too_few_names():
    with pytest.raises(ArgumentError, match="1 names for 2 levels"):
        fct_relabel(["a", "b"], lambda levels: levels[:1])


def test_by_row_keeps_the_row_order_of_a_grouped_frame_with_an_index():
    frame = tibble(g=["b", "a", "b"], x=[1, 2, 3]).set_axis([7, 7, 1])
    result = frame >> group_by(_.g) >> mutate(y=by_row(lambda row: row["x"] * 2)) >> ungroup()
    assert result["y"].tolist() == [2, 4, 6]


def test_by_row_accepts_a_frame_without_rows():
    assert list(tibble(x=[1]).head(0) >> mutate(y=by_row(lambda row: 1))) == ["x", "y"]


def test_by_row_raises_for_several_values():
    with pytest.raises(DataError, match="as_list=True"):
        tibble(x=[1]) >> mutate(y=by_row(lambda row: [1, 2]))


def test_saved_recipe_recodes_new_rows(tmp_path):
    frame = tibble(g=["a", "b"])
    save_model(
        recipe("~ g", frame) >> step_mutate(z=recode(_.g, {"a": 1}, _default=0)) >> prep(), tmp_path / "r"
    )
    assert bake(load_model(tmp_path / "r"), frame.tail(1))["z"].tolist() == [0]
