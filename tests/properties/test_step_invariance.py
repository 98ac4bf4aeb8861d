"""A baked row does not depend on its batch, its dtypes or its datetime unit, for every step."""

from collections import Counter
from functools import cache

import pandas as pd
import pytest

import tidymod as tm
from tests.properties.variants import (
    NEW_DATA_VARIANTS,
    TRAINING_VARIANTS,
    append_missing_rows,
    assert_same_values,
    convert_dtypes,
    draw_batches,
    get_values,
)
from tests.recipes.parity import group_cases_by_step, load_step_data
from tidymod.core.errors import MissingExtraError

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")]

# The first case of a step has its default arguments, and the last has its most unusual ones.
CASES = {
    f"{name}-{index}": cases[index]
    for name, cases in group_cases_by_step().items()
    for index in sorted({0, len(cases) - 1})
}
ROW_WISE_CASES = [name for name, (_, case) in CASES.items() if "row_subset" not in case.exempt]
WINDOW_STEPS = ("step_lag", "step_window", "step_impute_roll")


@cache
def get_converted_data(data_name, topic, variant):
    return [convert_dtypes(frame, variant) for frame in load_step_data(data_name, topic)]


def prep_case(name, variant=None):
    topic, case = CASES[name]
    training, new_data = load_step_data(case.data, topic)
    try:
        return tm.prep(
            case.make_recipe(get_converted_data(case.data, topic, variant)[0] if variant else training)
        ), new_data
    except MissingExtraError as error:
        pytest.skip(str(error))


get_prepped_case = cache(prep_case)


def bake_without_steps(name):
    topic, case = CASES[name]
    training, new_data = load_step_data(case.data, topic)
    return tm.bake(tm.prep(case.make_base_recipe(training)), new_data)


def bake_seeded(recipe, new_data):
    tm.set_seed(1)
    return tm.bake(recipe, new_data)


@pytest.mark.parametrize("name", ROW_WISE_CASES)
def test_result_does_not_depend_on_batch(name):
    recipe, new_data = get_prepped_case(name)
    expected = tm.bake(recipe, new_data)
    for rows in draw_batches(len(new_data)):
        actual = tm.bake(recipe, new_data.iloc[rows])
        retained_rows = [row for row in rows if row in expected.index]  # a filter drops rows in any batch
        assert sorted(actual.index) == sorted(retained_rows)
        assert_same_values(actual, expected.loc[actual.index], rows)


# check_missing exists to reject such a batch.
@pytest.mark.parametrize("name", [name for name in ROW_WISE_CASES if not name.startswith("check_missing")])
def test_result_does_not_depend_on_missing_values_in_other_rows(name):
    recipe, new_data = get_prepped_case(name)
    actual = tm.bake(recipe, append_missing_rows(new_data))
    assert_same_values(actual[actual.index < len(new_data)], tm.bake(recipe, new_data), "missing values")


@pytest.mark.parametrize("name", CASES)
def test_result_does_not_depend_on_new_data_dtypes(name):
    recipe, new_data = get_prepped_case(name)
    expected = bake_seeded(recipe, new_data)
    topic, case = CASES[name]
    for variant in NEW_DATA_VARIANTS:
        converted = get_converted_data(case.data, topic, variant)[1]
        assert_same_values(bake_seeded(recipe, converted), expected, variant)


@pytest.mark.parametrize("name", [name for name in CASES if name.endswith("-0")])
def test_result_does_not_depend_on_training_dtypes(name):
    recipe, new_data = get_prepped_case(name)
    expected = bake_seeded(recipe, new_data)
    for variant in TRAINING_VARIANTS:
        assert_same_values(bake_seeded(prep_case(name, variant)[0], new_data), expected, variant)


def select_cases(*step_names):
    return [name for name in CASES if name.partition("-")[0] in step_names]


def test_every_batch_dependent_step_has_its_own_property():
    step_names = {name.partition("-")[0] for name in CASES.keys() - set(ROW_WISE_CASES)}
    other_steps = {"step_slice", "step_shuffle", "step_impute_lower", "step_profile"}
    assert step_names == {*WINDOW_STEPS, *other_steps}


@pytest.mark.parametrize("name", select_cases(*WINDOW_STEPS))
def test_history_equals_baking_after_the_training_rows(name):
    recipe, new_data = get_prepped_case(name)
    topic, case = CASES[name]
    all_rows = pd.concat([load_step_data(case.data, topic)[0], new_data])
    for row_count in (1, 3, len(new_data)):
        expected = tm.bake(recipe, all_rows.iloc[: len(all_rows) - len(new_data) + row_count]).tail(row_count)
        actual = tm.bake(recipe, new_data.head(row_count), follows_training=True)
        assert_same_values(actual, expected, row_count)


@pytest.mark.parametrize("name", select_cases("step_slice"))
def test_step_slice_leaves_the_retained_rows_unchanged(name):
    recipe, new_data = get_prepped_case(name)
    expected = bake_without_steps(name)
    for batch in (new_data, new_data.iloc[::-1]):
        actual = tm.bake(recipe, batch)
        assert len(actual)
        assert_same_values(actual, expected.loc[actual.index], name)


def test_step_shuffle_permutes_values_within_the_batch():
    recipe, new_data = get_prepped_case("step_shuffle-0")
    expected = bake_without_steps("step_shuffle-0")
    for rows in draw_batches(len(new_data)):
        for name, column in tm.bake(recipe, new_data.iloc[rows]).items():
            assert Counter(get_values(column)) == Counter(get_values(expected[name].iloc[rows]))


def test_step_impute_lower_draws_below_the_training_minimum_in_any_batch():
    recipe, new_data = get_prepped_case("step_impute_lower-0")
    minimum = load_step_data()[0]["pos"].min()
    assert (new_data["pos"] <= minimum).any()
    for rows in draw_batches(len(new_data)):
        original, actual = new_data["pos"].iloc[rows], tm.bake(recipe, new_data.iloc[rows])["pos"]
        assert actual.between(0, minimum).where(original <= minimum, actual == original).all()


@pytest.mark.parametrize("name", select_cases("step_profile"))
def test_step_profile_does_not_depend_on_new_data(name):
    recipe, new_data = get_prepped_case(name)
    assert_same_values(tm.bake(recipe, new_data.head(1)), tm.bake(recipe, new_data), name)
