import numpy as np
import pytest

from tests.recipes.parity import group_cases_by_step, load_step_data
from tidymod import *
from tidymod.core.errors import MissingExtraError
from tidymod.recipes.recipe import STEPS

# Each step is checked with its first case (typical arguments) and its last case (least typical).
CONTRACT_CASES = {
    f"{name}-{label}": cases[index]
    for name, cases in group_cases_by_step().items()
    for label, index in (("first", 0), ("last", -1))[: len(cases)]
}


@pytest.mark.parametrize(("topic", "case"), CONTRACT_CASES.values(), ids=CONTRACT_CASES)
def test_step_satisfies_contract(topic, case):
    train, new = load_step_data(case.data, topic)
    try:
        passed_checks = verify_step(case.make_recipe(train), new, exempt=case.exempt)
    except MissingExtraError as error:
        pytest.skip(str(error))
    assert passed_checks and set(passed_checks).isdisjoint(case.exempt)


def test_every_step_has_a_case():
    builtin_steps = {
        name for name, constructor in STEPS.items() if constructor.__module__.startswith("tidymod.")
    }
    assert builtin_steps == group_cases_by_step().keys()


class ValidDoublingStep(ColumnStep):
    action = "Doubling"

    def apply_column(self, name, column, learned):
        return column.holding(column.numbers * 2)


class BatchDependentStep(ValidDoublingStep):
    def apply_column(self, name, column, learned):
        return column.holding(column.numbers - column.numbers.sum())


class InputMutatingStep(ValidDoublingStep):
    def apply_column(self, name, column, learned):
        column.values = column.values * 2
        return column


class UndeclaredInputStep(ValidDoublingStep):
    def apply(self, table, columns, learned):
        return table.set({"x1": table["x1"].holding(table["x1"].numbers + table["x2"].numbers)})


class UnpicklableStateStep(ValidDoublingStep):
    def learn_column(self, name, column, table):
        return lambda: None


class WrongInverseStep(ValidDoublingStep):
    def invert_column(self, state, name, column):
        return column


class StatefulRowWiseStep(ValidDoublingStep):
    row_wise = True

    def learn_column(self, name, column, table):
        return np.mean(column.numbers)

    def apply_column(self, name, column, learned):
        return column.holding(column.numbers - learned)


def make_recipe_with_step(step_class):
    @step(step_class)
    def step_under_test(recipe, *columns, role=None, skip=False, id=None):
        """A step under test."""

    del STEPS["step_under_test"]
    return recipe("y ~ x1 + x2", data=load_step_data()[0]) >> step_under_test("x1")


def test_valid_custom_step_passes_verification():
    assert {"zero_rows", "pickling", "tidy"} < set(make_recipe_with_step(ValidDoublingStep) >> verify_step())


@pytest.mark.parametrize(
    ("step_class", "check"),
    [
        (BatchDependentStep, "row_subset"),
        (InputMutatingStep, "input_unchanged"),
        (UndeclaredInputStep, "needs"),
        (UndeclaredInputStep, "may_read"),
        (UnpicklableStateStep, "pickling"),
        (WrongInverseStep, "inverse"),
        (StatefulRowWiseStep, "row_wise"),
    ],
)
def test_invalid_step_fails_corresponding_check(step_class, check):
    with pytest.raises(TidymodError, match=f"- {check}: "):
        verify_step(make_recipe_with_step(step_class))


def test_verify_step_raises_for_trained_recipe():
    with pytest.raises(TidymodError, match="untrained recipe"):
        verify_step(prep(make_recipe_with_step(ValidDoublingStep)))


def test_verify_step_raises_for_unknown_exemption():
    with pytest.raises(TidymodError, match="`exempt` must be one of"):
        verify_step(make_recipe_with_step(ValidDoublingStep), exempt=["rows"])
