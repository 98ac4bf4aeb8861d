"""`verify_step`: the contract of a step, as checks that authors can run on their own steps."""

import copy
import pickle
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import TidymodError, UsageError, redirect_warnings
from tidymod.core.validation import check_choice
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import NameSelector
from tidymod.recipes.recipe import Recipe
from tidymod.recipes.training import bake, prep
from tidymod.rng.stream import using_seed


class ContractError(TidymodError, AssertionError):
    """A step violates the step contract."""


def _check_condition(condition: Any, message: str) -> None:
    if not condition:
        raise ContractError(message)


def _check_frames_equal(actual: pd.DataFrame, expected: pd.DataFrame) -> None:
    # An integer column becomes float in any batch with a missing value.
    pd.testing.assert_frame_equal(
        actual, expected, check_dtype=False, check_index_type=False, rtol=1e-7, atol=1e-9
    )


def _prep_seeded(recipe: Recipe, training: pd.DataFrame | None = None) -> Any:
    with using_seed(1):
        return prep(recipe, training)


def _bake_seeded(recipe: Recipe, data: pd.DataFrame | None, *columns: str) -> pd.DataFrame:
    with using_seed(1):
        return bake(recipe, data, *columns)


class _StepContractChecker:
    """Trains and bakes a recipe once, and runs the checks on its last step."""

    def __init__(self, recipe: Recipe, new_data: pd.DataFrame) -> None:
        self.recipe = recipe
        self.step = recipe.steps[-1]
        self.new_data = new_data.reset_index(drop=True)
        self.trained = _prep_seeded(recipe)
        self.stage = self.trained.training.pipeline.stages[-1]
        self.state = self.stage.state
        self.baked = _bake_seeded(self.trained, self.new_data)
        self.preceding_recipe = _prep_seeded(recipe.replace(steps=recipe.steps[:-1]))
        self.training_input = self.preceding_recipe.training.output
        self.training_output = self.trained.training.output

    def _check_rows(self, rows: Any) -> None:
        subset = self.new_data.iloc[rows]
        expected = self.baked[self.baked.index.isin(subset.index)]
        _check_frames_equal(_bake_seeded(self.trained, subset).sort_index(), expected.sort_index())

    def check_empty_selection(self) -> None:
        if self.step.has_selectors:
            steps = (*self.recipe.steps[:-1], copy.replace(self.step, column_selector=NameSelector(())))
            empty_recipe = _prep_seeded(self.recipe.replace(steps=steps))
            _check_frames_equal(
                _bake_seeded(empty_recipe, self.new_data), _bake_seeded(self.preceding_recipe, self.new_data)
            )
            _check_condition(
                tidy(empty_recipe, len(steps)).empty, "tidy() has rows, though no column was selected."
            )

    def check_zero_rows(self) -> None:
        self._check_rows(slice(0))

    def check_one_row(self) -> None:
        for row in range(min(len(self.new_data), 3)):
            self._check_rows([row])

    def check_row_order(self) -> None:
        self._check_rows(slice(None, None, -1))

    def check_row_subset(self) -> None:
        self._check_rows(slice(1, None, 2))

    def check_any_index(self) -> None:
        labels = pd.Index([f"row {-(row // 2)}" for row in range(len(self.new_data))])
        actual = _bake_seeded(self.trained, self.new_data.set_axis(labels).iloc[:, ::-1])
        _check_frames_equal(actual, self.baked.set_axis(labels[self.baked.index]))

    def check_missing_column(self) -> None:
        for name in [name for name in self.state.columns if name in self.new_data][:5]:
            try:
                actual = _bake_seeded(self.trained, self.new_data.drop(columns=name))
            except TidymodError as error:
                _check_condition(
                    repr(name) in str(error), f"The error does not name the column {name!r}: {error}"
                )
            else:
                _check_frames_equal(actual, self.baked[actual.columns])

    def check_required_columns(self) -> None:
        written_columns = sorted(self.stage.written_columns & set(self.baked.columns))
        for name in {*written_columns[:2], *written_columns[-2:], *self.baked.columns[:1]}:
            _check_frames_equal(_bake_seeded(self.trained, self.new_data, name), self.baked[[name]])

    def check_may_read(self) -> None:
        table = self.training_input
        schema = {name: column.holding(None) for name, column in table.columns.items()}
        unread_columns = {
            name: column for name, column in schema.items() if not self.step.may_read(name, column)
        }
        with using_seed(1), np.errstate(all="ignore"):
            result = self.step.transform_training(
                self.step.fit_table(table.set(unread_columns)), table.set(unread_columns)
            )
        written_columns = sorted(self.stage.written_columns - unread_columns.keys())
        _check_frames_equal(
            result.select(written_columns).to_frame(),
            self.training_output.select(written_columns).to_frame(),
        )
        for name, column in schema.items():
            _check_condition(
                not (name in result and self.step.always_drops_column(name, column)),
                f"{name!r} was not removed.",
            )

    def check_row_wise(self) -> None:
        if all(step.is_stateless and not step.skip for step in self.recipe.steps):
            half_data = self.recipe.template.iloc[::2]
            written_columns = sorted(self.stage.written_columns)
            actual = _bake_seeded(_prep_seeded(self.recipe, half_data), None)[written_columns].select_dtypes(
                "number"
            )
            _check_frames_equal(actual, _bake_seeded(self.trained, half_data)[actual.columns])

    def check_input_unchanged(self) -> None:
        table = self.training_input
        before = table.to_frame()
        with using_seed(1), np.errstate(all="ignore"):
            state = self.step.fit_table(table)
            self.step.transform_training(state, table)
            self.step.transform_table(state, table)
        _check_frames_equal(table.to_frame(), before)

    def check_repeatability(self) -> None:
        _check_frames_equal(_bake_seeded(_prep_seeded(self.recipe), None), _bake_seeded(self.trained, None))
        _check_frames_equal(_bake_seeded(self.trained, self.new_data), self.baked)

    def check_inverse(self) -> None:
        with np.errstate(all="ignore"):
            output = self.training_output
            for name in sorted(self.stage.written_columns.intersection(self.state.columns)):
                if (restored := self.step.invert_column(self.state, name, output[name])) is not None:
                    round_trip = self.step.transform_table(
                        self.state, self.training_input.set({name: restored})
                    )
                    _check_frames_equal(
                        round_trip.select([name]).to_frame(), output.select([name]).to_frame()
                    )

    def check_pickling(self) -> None:
        import cloudpickle

        pickle.dumps(self.state)  # the state must be plain data, although an argument may be a lambda
        restored = pickle.loads(cloudpickle.dumps(self.trained))
        _check_frames_equal(_bake_seeded(restored, self.new_data), self.baked)

    def check_printing(self) -> None:
        for recipe in (self.recipe, self.trained):
            _check_condition(
                self.step.format_action() in repr(recipe), "The printed recipe does not show the step."
            )
        _check_condition(
            self.step.step_name in self.step.format_label(),
            "The label in a printed plan does not name the step.",
        )

    def check_tidy_output(self) -> None:
        for recipe in (self.recipe, self.trained):
            frame = tidy(recipe, len(recipe.steps))
            _check_condition((frame["id"] == self.step.id).all(), "tidy() does not give the step's id.")


# The keys are public: `verify_step` returns them and accepts them in `exempt`.
CHECKS: dict[str, Callable[[_StepContractChecker], None]] = {
    "empty_selection": _StepContractChecker.check_empty_selection,
    "zero_rows": _StepContractChecker.check_zero_rows,
    "one_row": _StepContractChecker.check_one_row,
    "row_order": _StepContractChecker.check_row_order,
    "row_subset": _StepContractChecker.check_row_subset,
    "any_index": _StepContractChecker.check_any_index,
    "missing_column": _StepContractChecker.check_missing_column,
    "needs": _StepContractChecker.check_required_columns,
    "may_read": _StepContractChecker.check_may_read,
    "row_wise": _StepContractChecker.check_row_wise,
    "input_unchanged": _StepContractChecker.check_input_unchanged,
    "repeatable": _StepContractChecker.check_repeatability,
    "inverse": _StepContractChecker.check_inverse,
    "pickling": _StepContractChecker.check_pickling,
    "printing": _StepContractChecker.check_printing,
    "tidy": _StepContractChecker.check_tidy_output,
}


@verb(Recipe)
def verify_step(
    recipe: Recipe, new_data: pd.DataFrame | None = None, exempt: Collection[str] = ()
) -> list[str]:
    """Check that the last step of a recipe satisfies the contract of a step.

    Use it in the tests of your own steps. It runs the checks that the built-in steps pass: for example, a
    row's result must not depend on its batch or its index, the input must stay unchanged, and the trained
    step must survive pickling. If any check fails, it raises an error that lists the failures.

    Parameters
    ----------
    recipe : Recipe
        An untrained recipe that ends with the step. It is trained on its own data.
    new_data : DataFrame, default None
        The rows to which the recipe is applied. None uses the recipe's own data.
    exempt : list of str, default ()
        The checks that do not apply to the step by design, such as "row_order" for a lag.

    Returns
    -------
    list of str
        The names of the checks that passed.

    See Also
    --------
    step, Step

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_log(_.hp)
    >>> verify_step(rec)[:4]
    ['empty_selection', 'zero_rows', 'one_row', 'row_order']
    """
    if not recipe.steps or recipe.training is not None:
        raise UsageError("verify_step() needs an untrained recipe that ends with the step to check.")
    exempt_names = [
        check_choice("exempt", name, CHECKS) for name in ([exempt] if isinstance(exempt, str) else exempt)
    ]
    names = [name for name in CHECKS if name not in exempt_names]
    failures = []
    with redirect_warnings(lambda message: None):
        checker = _StepContractChecker(
            recipe, recipe.template if new_data is None else check_frame(new_data, "new_data")
        )
        for name in names:
            try:
                CHECKS[name](checker)
            except Exception as error:
                failures.append(f"- {name}: {' '.join(str(error).split())[:300]}")
    if failures:
        raise ContractError("\n".join([f"{checker.step.step_name}() fails these checks:", *failures]))
    return names
