"""The `Step` base class: selectors, argument validation, ids, tuning parameters, printing and `tidy`."""

import copy
import inspect
import string
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any, ClassVar, NamedTuple, Self, cast

import pandas as pd

from tidymod.core.errors import DataError, TidymodError, UsageError, format_list, warn
from tidymod.core.tune_marker import Tunable, TuneMarker
from tidymod.core.validation import ArgumentCheck, allow_none, check_bool, check_string
from tidymod.data.column import Column, describe_column_type
from tidymod.data.sparse_column import group_by_block
from tidymod.data.table import MAX_CELLS, Table, check_size
from tidymod.dsl.selector_nodes import NameSelector, Selector, UnionSelector
from tidymod.grids.parameter import Parameter
from tidymod.plan.nodes import Transformer
from tidymod.rng.stream import sample_int

_ID_CHARACTERS = string.ascii_lowercase + string.ascii_uppercase + string.digits
_INTERNAL_FIELDS = ("column_selector", "source_location")
_COMMON_FIELDS = ("role", "skip", "id", *_INTERNAL_FIELDS)
_COMMON_CHECKS: dict[str, ArgumentCheck] = {
    "skip": check_bool,
    "role": allow_none(check_string),
    "id": check_string,
    "keep_original_cols": check_bool,
}
# An argument may have one of these names, because the framework looks them up on the class, not the instance.
_CLASS_LEVEL_HOOKS = ("action", "accepts", "checks", "validate")
_RECORD_ATTRIBUTES = ("fields", "replace")  # the same holds for these; see `Frozen`


class StepState(NamedTuple):
    columns: tuple[str, ...]  # the columns selected in training
    learned: Any


def rand_id(prefix: str = "step", len: int = 5) -> str:
    """Return a random id for a step.

    A step calls this function when it is given no `id`. As in R, it advances the stream that `set_seed`
    starts.

    Parameters
    ----------
    prefix : str, default "step"
        The text before the underscore.
    len : int, default 5
        The number of random letters and digits after the underscore.

    Returns
    -------
    str
        The id.

    Examples
    --------
    >>> set_seed(1)
    >>> rand_id("log")
    'log_4dMaH'
    """
    return f"{prefix}_{''.join(_ID_CHARACTERS[i] for i in sample_int(62, len, replace=True))}"


def tidy_by_term(key: str, values_by_term: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    """Return the `tidy()` columns "terms" and `key`, with a row for each value of each term."""
    return {
        "terms": [term for term, values in values_by_term.items() for _ in values],
        key: list(chain.from_iterable(values_by_term.values())),
    }


class Step(Transformer):
    """The base class of recipe steps.

    A step is immutable, and its annotated fields are its constructor's arguments. Write `learn`, which
    returns plain data from the training rows, and `apply`, which returns a new `Table`; then declare the
    constructor with `@step`. Selectors, `id`, `skip`, `tune()` and printing are inherited. Most steps extend
    `NumericStep`, `ColumnStep` or `ExpandingStep`, which implement more of the interface.

    Attributes
    ----------
    action : str
        The step's heading in a printed recipe.
    accepts : tuple of str or None
        The column types that the step accepts, as in `has_type`. None accepts all.
    checks : dict
        For each argument, a function of its name and value that returns the validated value.
    tuning_parameters : dict
        The default parameter for each argument that is marked with `tune()`.
    tidy_arguments : tuple of str
        The arguments that `tidy` reports as columns.
    tidy_placeholders : dict
        The missing value of each column that the `tidy` method fills after training.
    row_wise : bool
        Whether the step learns nothing, which lets resampling run it once for all folds.

    See Also
    --------
    step, verify_step

    Examples
    --------
    >>> class KeepFirst(Step):
    ...     def apply(self, table, columns, learned):
    ...         return table.drop(columns[1:])
    >>> @step(KeepFirst)
    ... def step_keep_first(recipe, *columns, role=None, skip=False, id=None):
    ...     "Remove the selected columns after the first."
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_keep_first(all_predictors())
    >>> juice(prep(rec)).head(3)
          hp   mpg
    0  110.0  21.0
    1  110.0  21.0
    2   93.0  22.8
    """

    column_selector: Selector = NameSelector(())
    role: str | None = None  # the role of new columns
    id: str = ""
    source_location: str = ""  # the file and line of the user's call
    compare_excluded_fields = ("id", "source_location")

    step_name: ClassVar[str] = ""  # "step_log"; set by @step
    action: ClassVar[str] = ""  # "Log transformation on"
    id_prefix: ClassVar[str] = ""  # set if R's default id does not start with the step name
    accepts: ClassVar[tuple[str, ...] | None] = None  # the accepted column types, as in `has_type`
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {}
    # default tuning parameters by argument name, where they are not the built-in parameter of that name
    tuning_parameters: ClassVar[Mapping[str, Parameter]] = {}
    tidy_arguments: ClassVar[tuple[str, ...]] = ()  # the arguments that `tidy()` reports as columns
    tidy_placeholders: ClassVar[Mapping[str, Any]] = {}  # missing values of learned `tidy()` columns
    random_defaults: ClassVar[Mapping[str, Callable[[], Any]]] = {}  # drawn before the id, as in R
    row_wise: ClassVar[bool] = False  # learns nothing, not even levels, and transforms each row independently
    has_selectors: ClassVar[bool] = True  # False if the step has no selectors, like step_mutate
    is_read_only: ClassVar[bool] = False  # allocates no values, so it is exempt from the cell limit
    keeps_sparse: ClassVar[bool] = False  # sparse columns stay sparse, so the cell limit omits them
    uses_levels: ClassVar[bool] = True  # False if the training levels of its inputs need not be saved
    per_row_arguments: ClassVar[tuple[str, ...]] = ()  # tuples of expressions, saved without per-row literals

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        base: Any = super(cls, cls)
        # A field may set a declaration, as `row_wise: bool = True` does, so only methods are checked here.
        new_fields = (name for name in cls.fields if name not in base.fields)
        cls._reject_reserved_names(
            name for name in new_fields if inspect.isfunction(getattr(base, name, None))
        )

    @classmethod
    def bind_argument_names(cls, names: Sequence[str]) -> None:
        """Check the constructor's argument `names`, and keep their defaults from acting as hooks."""
        cls._reject_reserved_names(
            name
            for name in names
            if name in _INTERNAL_FIELDS or (name in _STEP_ATTRIBUTES and name not in _COMMON_FIELDS)
        )
        for name in set(names).intersection(_CLASS_LEVEL_HOOKS):
            base = next(base for base in cls.__mro__ if issubclass(base, Step) and name not in base.fields)
            setattr(cls, name, getattr(base, name))

    @classmethod
    def _reject_reserved_names(cls, names: Iterable[str]) -> None:
        if reserved_names := [name for name in names if name not in _CLASS_LEVEL_HOOKS + _RECORD_ATTRIBUTES]:
            raise UsageError(
                f"{cls.__name__} cannot have an argument named {format_list(reserved_names)}, because its "
                "base class reserves the name. Rename the argument."
            )

    def learn(self, table: Table, columns: Sequence[str]) -> Any:
        """Return the state learned from the training rows, as plain data such as arrays, tuples and dicts."""
        return None

    def apply(self, table: Table, columns: Sequence[str], learned: Any) -> Table:
        raise NotImplementedError

    def apply_training(self, table: Table, columns: Sequence[str], learned: Any) -> Table:
        """Transform the training rows. Override this if they are treated differently from new data."""
        return self.apply(table, columns, learned)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        """Return the columns of `tidy()`, except `id`, for the trained step."""
        return self.tidy_untrained(columns if self.has_selectors else self.format_terms())

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        """Return the columns of `tidy()` for the untrained step. `terms` are the selectors as text."""
        arguments = {name: getattr(self, name) for name in self.tidy_arguments}
        return {"terms": terms, **arguments, **self.tidy_placeholders}

    def validate(self) -> None:
        """Check that the arguments are consistent. Called only when no argument is `tune()`."""

    def also_reads(self, learned: Any) -> Sequence[str]:
        """Return the unselected columns that `apply` reads. Override `may_read` to match."""
        return ()

    def strip_training_data(self, learned: Any) -> Any:
        """Return `learned` as it is saved, without the training data that `apply` does not need."""
        return learned

    def get_assigned_columns(self, learned: Any) -> Set[str]:
        """Return the columns that the step computes by expressions, and whose levels `learned` stores."""
        return frozenset()

    def strip_levels(self, learned: Any, required_columns: Set[str]) -> Any:
        """Return `learned` without the levels of the assigned columns that are not in `required_columns`."""
        return learned

    @property
    def new_roles(self) -> tuple[str, ...]:
        return () if self.role is None else (self.role,)

    def emit_warning(self, message: str) -> None:
        warn(f"In {self.describe_location()}: {message}")

    def select_columns(
        self, table: Table, selector: Selector, accepts: tuple[str, ...] | None = None
    ) -> list[str]:
        """Return the columns that `selector` selects. Raise if a column's type is not in `accepts`."""
        names = selector.resolve_names(table.columns)
        if accepts is not None:
            accepted_types = set(accepts)
            for name, column in zip(names, table.get_columns(names), strict=True):
                if accepted_types.isdisjoint(column.type.selector_types):
                    raise DataError(
                        f"Column {name!r} holds {describe_column_type(column)}, but this step needs "
                        f"{' or '.join(accepts)} columns. Convert it first, or leave it out of the selection."
                    )
        return names

    def fit_table(self, table: Table) -> StepState:
        columns = tuple(self.select_columns(table, self.column_selector, type(self).accepts))
        if not self.is_read_only:
            counted = group_by_block(table.get_columns(columns))[0] if self.keeps_sparse else columns
            check_size(len(table), len(counted), "The step", MAX_CELLS)
        return StepState(columns, self.learn(table, columns) if columns or not self.has_selectors else None)

    def transform_table(self, state: StepState, table: Table) -> Table:
        return self.apply(table, *state) if state.columns or not self.has_selectors else table

    def transform_training(self, state: StepState, table: Table) -> Table:
        return self.apply_training(table, *state) if state.columns or not self.has_selectors else table

    @property
    def is_stateless(self) -> bool:
        return self.row_wise and not self.column_selector.reads_values()

    def may_read(self, name: str, column: Column) -> bool:
        if not self.has_selectors or self.column_selector.reads_values() or "case_weights" in column.roles:
            return True
        selectors = (value for value in self.__getstate__().values() if isinstance(value, Selector))
        return any(
            selector.reads_values() or selector.matches_column(name, column) is not False
            for selector in selectors
        )

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        if self.has_selectors and not state.columns:
            return required_columns
        return {*required_columns, *state.columns, *self.also_reads(state.learned)}

    def get_arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).fields if name not in _COMMON_FIELDS}

    def get_tunable_arguments(self) -> Mapping[str, Any]:
        """Return the arguments that may hold a `tune()` marker."""
        return self.get_arguments()

    def get_tunables(self) -> list[Tunable]:
        return [
            Tunable(
                name, marker.id or name, "recipe", self.step_name, self.id, self.tuning_parameters.get(name)
            )
            for name, marker in self.get_tunable_arguments().items()
            if isinstance(marker, TuneMarker)
        ]

    def substitute_parameters(self, values: Mapping[str, Any]) -> Self:
        """Return the step with each `tune()` marker replaced by its entry in `values`, keyed by tuning id."""
        changes = {
            tunable.name: values[tunable.id] for tunable in self.get_tunables() if tunable.id in values
        }
        return self.replace_tunable_arguments(changes) if changes else self

    def replace_tunable_arguments(self, changes: Mapping[str, Any]) -> Self:
        return cast(Self, copy.replace(self, **changes)).validate_arguments()

    def validate_arguments(self) -> Self:
        """Return the step with each argument validated and normalized."""
        checks = {name: check for name, check in _COMMON_CHECKS.items() if hasattr(self, name)}
        checks.update(type(self).checks)
        arguments = {name: getattr(self, name) for name in checks}
        try:
            step = copy.replace(
                self,
                **{
                    name: checks[name](name, value)
                    for name, value in arguments.items()
                    if not isinstance(value, TuneMarker)
                },
            )
            if not step.get_tunables():
                type(step).validate(step)
        except TidymodError as error:
            error.args = (f"{self.step_name}(): {error}",)
            raise
        return cast(Self, step)

    def format_terms(self) -> list[str]:
        parts = (
            self.column_selector.parts
            if isinstance(self.column_selector, UnionSelector)
            else (self.column_selector,)
        )
        texts_by_part = (
            part.names if isinstance(part, NameSelector) and part.required else [repr(part)] for part in parts
        )
        return [text for texts in texts_by_part for text in texts]

    def build_tidy_frame(self, state: StepState | None, **options: Any) -> pd.DataFrame:
        """Return the result of `tidy()`. `options` are passed to the `tidy` or `tidy_untrained` method."""
        if state is None or (self.has_selectors and not state.columns):
            columns = self.tidy_untrained(self.format_terms() if state is None else [], **options)
        else:
            columns = self.tidy(*state, **options)
        as_lists = {
            name: list(values) if isinstance(values, tuple) else values for name, values in columns.items()
        }
        return pd.DataFrame(as_lists).assign(id=self.id)

    def format_action(self) -> str:
        """Return the heading of the step in a printed recipe."""
        return type(self).action or f"{self.step_name}()"

    def get_display_columns(self, state: StepState | None) -> Sequence[str]:
        """Return the column names or selectors that a printed recipe lists after `action`."""
        if state is not None and (self.has_selectors or state.columns):
            return state.columns
        return self.format_terms()

    def format_label(self) -> str:
        argument_texts = self.format_terms()
        argument_texts = argument_texts if len(argument_texts) <= 4 else [*argument_texts[:3], "..."]
        for name, value in self.get_arguments().items():
            if isinstance(value, int | float | str | TuneMarker) and value != getattr(type(self), name, None):
                argument_texts.append(f"{name}={value!r}")
        return f"{self.step_name}({', '.join(argument_texts)})"

    def describe_location(self) -> str:
        return (
            f"{self.step_name}() ({self.source_location})" if self.source_location else f"{self.step_name}()"
        )


_STEP_ATTRIBUTES = frozenset(dir(Step))
