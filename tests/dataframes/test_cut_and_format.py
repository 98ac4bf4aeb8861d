"""Checks `cut` and `format_number` on awkward input. tests/translation compares their values with R's."""

import pandas as pd
import pytest

from tidymod import *


def test_cut_and_format_number_use_each_group_and_keep_the_index():
    frame = pd.DataFrame({"g": list("aabb"), "x": [1, 2.5, 100, 200]}, index=[9, 9, 1, 0])
    result = frame >> mutate(half=cut(_.x, 2, labels=False), text=format_number(_.x), _by=_.g)
    assert result["half"].tolist() == [1, 2, 1, 2]
    assert result["text"].tolist() == ["1.0", "2.5", "100", "200"]
    assert cut(frame["x"], [0, 5]).index.tolist() == [9, 9, 1, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], 2), "needs numbers"),
        (([1, 2], [0, 0, 1]), "distinct numbers"),
        (([1, 1], 2), "not all equal"),
        (([1, 2], [0, 1, 2], ["low"]), "2 labels"),
        (([1, 2], 3, ["low"]), "3 labels"),
    ],
)
def test_cut_raises_for_invalid_arguments(arguments, message):
    with pytest.raises(TidymodError, match=message):
        cut(*arguments)


def test_recipe_step_accepts_only_fixed_breaks(tmp_path):
    cars = load_data("mtcars")
    trained = recipe("mpg ~ wt", cars) >> step_mutate(band=cut(_.wt, breaks=[0, 3, 9])) >> prep()
    save_model(trained, tmp_path / "recipe.tidymod")
    assert bake(load_model(tmp_path / "recipe.tidymod"), cars.head(1))["band"].tolist() == ["(0,3]"]
    with pytest.raises(TidymodError, match="other rows"):
        recipe("mpg ~ wt", cars) >> step_mutate(band=cut(_.wt, 3)) >> prep()
