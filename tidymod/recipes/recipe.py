"""`Recipe`, a sequence of steps over columns with roles, and the `@step` decorator. Nothing here trains."""

import functools
import inspect
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from tidymod.core.errors import (
    ArgumentError,
    FormulaError,
    UsageError,
    format_count,
    get_caller_location,
    make_missing_column_error,
    warn,
)
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.html import render_card, render_table
from tidymod.core.tune_marker import Tunable
from tidymod.core.validation import get_signature
from tidymod.data.column import WEIGHT_DTYPE_NAMES
from tidymod.data.pandas_interop import get_column_indices, snapshot_frame
from tidymod.data.saved_index import are_row_numbers, is_ambiguous_index_name, is_index_name
from tidymod.data.table import Table
from tidymod.dsl.aliases import Frame
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import as_selector
from tidymod.formulas.parser import SyntaxNode
from tidymod.formulas.terms import DOT, Formula, expand_terms, find_computed_parts, make_dot_expander
from tidymod.plan.fitted_pipeline import FittedPipeline
from tidymod.plan.nodes import SourceNode
from tidymod.recipes.step import Step, rand_id

STEPS: dict[str, Callable[..., Any]] = {}  # step constructors by name


class RecipeFitState(Frozen):
    """The state that `prep` adds to a recipe."""

    pipeline: FittedPipeline  # the source and the steps trained so far
    output: Table  # the processed training rows; empty unless `retained`
    retained: bool
    row_count: int
    incomplete_row_count: int | None = None
    index: pd.Index | None = None  # the index of the training frame, if `retained`


class Recipe(NotCallable, Frozen):
    """A sequence of preprocessing steps over columns that have roles.

    `recipe` creates one, and every verb returns a new one. `tidy` lists its steps, and `summary` its columns.

    Attributes
    ----------
    steps : tuple of Step
        The steps, in the order in which they run.
    template : DataFrame
        The data that were given to `recipe`.
    training : RecipeFitState or None
        What `prep` learned, or None if the recipe is untrained.
    """

    source: SourceNode
    template: pd.DataFrame  # the data given to `recipe`
    steps: tuple[Step, ...] = ()
    training: RecipeFitState | None = None
    compare_excluded_fields = ("template",)
    noun: ClassVar[str] = "a recipe"

    @property
    def trained_step_count(self) -> int:
        return 0 if self.training is None else len(self.training.pipeline.stages) - 1

    def get_step_state(self, index: int) -> Any:
        """Return the state of the step at `index`, or None if it is not trained."""
        if self.training is None or index >= self.trained_step_count:
            return None
        return self.training.pipeline.stages[index + 1].state

    def get_tunables(self) -> list[Tunable]:
        return [tunable for step in self.steps for tunable in step.get_tunables()]

    def substitute_parameters(self, values: Mapping[str, Any]) -> Recipe:
        return self.replace(steps=tuple(step.substitute_parameters(values) for step in self.steps))

    def format_cell(self) -> str:
        return "<recipe>"

    def _count_roles(self) -> dict[str, int]:
        counts = Counter(
            role for roles in self.source.roles.values() for role in roles or ["undeclared role"]
        )
        return dict(sorted(counts.items(), key=lambda item: (item[0] != "outcome", item[0] != "predictor")))

    def _format_step_columns(self, index: int) -> str:
        names = self.steps[index].get_display_columns(self.get_step_state(index))
        return textwrap.shorten(", ".join(names[:30]), 70, placeholder=" ...") or "<none>"

    def render_steps(self) -> str:
        """Return the steps as an HTML table."""
        rows = (
            (index + 1, f"{step.step_name}()", step.format_action(), self._format_step_columns(index))
            for index, step in enumerate(self.steps)
        )
        return render_table(("Number", "Step", "Operation", "Columns"), rows)

    def _repr_html_(self) -> str:
        status = "untrained"
        if self.training is not None:
            status = f"trained on {format_count(self.training.row_count, 'row')}"
            if self.trained_step_count < len(self.steps):
                status += f", except for the steps after number {self.trained_step_count}"
        sections = {"Inputs": render_table(("Role", "Variables"), self._count_roles().items())}
        if self.steps:
            sections["Operations"] = self.render_steps()
        return render_card("Recipe", status, sections)

    def __repr__(self) -> str:
        role_counts = self._count_roles()
        width = max(map(len, role_counts), default=0) + 1
        lines = ["── Recipe ──", "", "── Inputs", "Number of variables by role"]
        lines += [
            f"{role + ':':{width}} {role_counts[role]:>{len(str(max(role_counts.values())))}}"
            for role in role_counts
        ]
        if self.training is not None:
            incomplete_count = self.training.incomplete_row_count
            suffix = "" if incomplete_count is None else f" and {incomplete_count or 'no'} incomplete rows"
            lines += ["", "── Training information"]
            lines += [f"Training data contained {self.training.row_count} data points{suffix}."]
        if self.steps:
            lines += ["", "── Operations"]
        for index, step in enumerate(self.steps):
            suffix = "" if self.get_step_state(index) is None else " | Trained"
            lines.append(f"• {step.format_action()}: {self._format_step_columns(index)}{suffix}")
        return "\n".join(lines)


def _has_data(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    arguments = (*args, *kwargs.values())
    return len(args) > 1 or "data" in kwargs or any(hasattr(type(value), "columns") for value in arguments)


@verb(pd.DataFrame, pd.api.typing.DataFrameGroupBy, ready=_has_data)
def recipe(
    x: str | Frame | None = None,
    data: Frame | str | None = None,
    *,
    formula: str | None = None,
    vars: Sequence[str] | None = None,
    roles: Sequence[str | None] | None = None,
    strings_as_factors: bool = True,
) -> Recipe:
    """Create a recipe, which lists the steps that turn a frame into a model's inputs.

    Write `recipe("y ~ .", data=train)`, or `recipe(train)` and then `update_role`, and add steps with `>>`.
    Nothing is computed until `prep` or a workflow trains the recipe. A column from `frequency_weights` or
    `importance_weights` gets the role "case_weights", and a saved index that `.` covers gets the role "id".

    Parameters
    ----------
    x : str or DataFrame, default None
        The formula or the data, which can be given in either order.
    data : DataFrame or str, default None
        The other of the two. The data supply the column names and types, and are the default training set
        of `prep`.
    formula : str, default None
        The outcomes, `~`, and the predictors. It only names columns, with `+`, `-` and `.`; use steps for
        transformations. Columns that it leaves out are not part of the recipe.
    vars : list of str, default None
        The columns to use, instead of a formula. None uses all of them.
    roles : list of str, default None
        One role, or None, for each of `vars`. Without a formula or `roles`, no column has a role.
    strings_as_factors : bool, default True
        Whether text predictors and outcomes become factors, with levels from the training rows.

    Returns
    -------
    Recipe
        An untrained recipe without steps.

    See Also
    --------
    prep, bake, update_role, workflow

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", data=load_data("mtcars")) >> step_log(_.hp)
    >>> summary(rec)
      variable               type       role    source
    0       hp  [double, numeric]  predictor  original
    1       wt  [double, numeric]  predictor  original
    2      mpg  [double, numeric]    outcome  original
    """
    frame, positional_formula = (data, x) if isinstance(x, str | None) else (x, data)
    template = snapshot_frame(frame)
    formula_text: Any = formula if positional_formula is None else positional_formula
    names = list(get_column_indices(template))
    if formula_text is None:
        roles_by_column = _assign_explicit_roles(names, vars, roles)
    elif vars is None and roles is None:
        parsed = Formula.from_text(formula_text, two_sided=None)
        roles_by_column = _assign_index_roles(_assign_formula_roles(parsed, names), parsed, template)
    else:
        raise ArgumentError("recipe() takes either a formula or `vars` and `roles`, not both.")
    for name, dtype in zip(names, template.dtypes, strict=True):
        if name in roles_by_column and not isinstance(dtype, np.dtype) and dtype.name in WEIGHT_DTYPE_NAMES:
            roles_by_column[name] = ("case_weights",)
    if sum("case_weights" in column_roles for column_roles in roles_by_column.values()) > 1:
        raise ArgumentError("recipe() found more than one column of case weights. Keep one.")
    return Recipe(SourceNode(roles=roles_by_column, strings_as_factors=bool(strings_as_factors)), template)


def _assign_explicit_roles(names: list[str], selected_names: Any, roles: Any) -> dict[str, tuple[str, ...]]:
    selected_names = names if selected_names is None else [str(name) for name in selected_names]
    if missing_names := sorted(set(selected_names).difference(names)):
        raise make_missing_column_error(missing_names[0], names)
    roles = [None] * len(selected_names) if roles is None else list(roles)
    if len(roles) != len(selected_names) or len(set(selected_names)) < len(selected_names):
        raise ArgumentError(f"`roles` needs one entry for each of {len(selected_names)} different `vars`.")
    return {name: () if role is None else (role,) for name, role in zip(selected_names, roles, strict=True)}


def _assign_formula_roles(formula: Formula, names: list[str]) -> dict[str, tuple[str, ...]]:
    known_names = set(names)

    def expand_side(side: SyntaxNode, dot_columns: list[str]) -> list[str]:
        if side == DOT:  # wide data are mostly of this form, and need no term to be expanded
            return [name for name in dot_columns if not is_index_name(name)]
        if computed_nodes := find_computed_parts(side):
            raise FormulaError(
                f"A recipe's formula only names columns, so it cannot contain `{computed_nodes[0]}`. "
                "Use a step, such as step_log() or step_interact()."
            )
        for name in side.get_column_names():
            if name != "." and name not in known_names:
                raise make_missing_column_error(name, names)
        return [term[0].value for term in expand_terms(side, make_dot_expander(dot_columns)).terms]

    outcomes = [] if formula.response is None else expand_side(formula.response, [])
    predictors = expand_side(formula.right, [name for name in names if name not in outcomes])
    roles: dict[str, tuple[str, ...]] = dict.fromkeys(predictors, ("predictor",))
    return roles | {name: (*roles.get(name, ()), "outcome") for name in outcomes}


def _assign_index_roles(
    roles: dict[str, tuple[str, ...]], formula: Formula, template: pd.DataFrame
) -> dict[str, tuple[str, ...]]:
    """Give the role "id" to each index column that `.` covers, so that steps can still name it."""
    if "." not in formula.right.get_column_names():
        return roles
    for name, index in get_column_indices(template).items():
        if name in formula.names:
            continue
        if is_index_name(name):
            roles[name] = ("id",)
        elif is_ambiguous_index_name(name) and are_row_numbers(template.iloc[:, index].to_numpy()):
            roles[name] = ("id",)
            warn(
                f'Column {name!r} holds row numbers, so recipe() gives it the role "id", not "predictor". '
                "Drop it, as with reset_index(drop=True), or rename it to use it as a predictor."
            )
    return roles


def step[F: Callable[..., Any]](kind: type[Step], **fields: str) -> Callable[[F], F]:
    """Turn a signature and a docstring into the pipeable constructor of a step.

    The decorated function needs no body. Its first parameter is the recipe, and `*columns` become the step's
    selector. Every other parameter, including `**keywords`, sets the field of `kind` with the same name. The
    parameters must include `id`, and usually include `role` and `skip`.

    Parameters
    ----------
    kind : subclass of Step
        The class that implements the step.
    **fields : str
        The field of `kind` that a parameter sets, where their names differ.

    Returns
    -------
    callable
        The decorator.

    See Also
    --------
    Step, NumericStep, ColumnStep, ExpandingStep, verify_step

    Examples
    --------
    >>> class Clip(NumericStep):
    ...     upper: float = 100
    ...     def apply_block(self, x):
    ...         return x.clip(max=self.upper)
    >>> @step(Clip)
    ... def step_clip(recipe, *columns, upper=100, role=None, skip=False, id=None):
    ...     "Limit values to `upper`."
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_clip(_.hp)
    >>> juice(prep(rec)).head(3)
          hp   mpg
    0  100.0  21.0
    1  100.0  21.0
    2   93.0  22.8
    """

    def create_constructor(declaration: F) -> F:
        kind.step_name = declaration.__name__
        kind.bind_argument_names([fields.get(name, name) for name in _get_parameter_names(declaration)[1:]])

        @functools.wraps(declaration)
        def construct_step(*args: Any, **kwargs: Any) -> Any:
            source_location = get_caller_location()

            @verb(Recipe)
            @functools.wraps(declaration)
            def add_step(*args: Any, **kwargs: Any) -> Recipe:
                return _add_step(
                    kind, _get_cached_signature(declaration).bind(*args, **kwargs), fields, source_location
                )

            return add_step(*args, **kwargs)

        STEPS[kind.step_name] = construct_step
        return cast(F, construct_step)

    return create_constructor


def _get_parameter_names(function: Callable[..., Any]) -> tuple[str, ...]:
    """Return the names of the parameters except `*args` and `**kwargs`, without evaluating annotations."""
    code = inspect.unwrap(function).__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


_get_cached_signature = functools.cache(get_signature)


def _add_step(
    step_class: type[Step],
    bound_arguments: inspect.BoundArguments,
    field_names: Mapping[str, str],
    source_location: str,
) -> Recipe:
    bound_arguments.apply_defaults()
    (_, base_recipe), *arguments = bound_arguments.arguments.items()
    fields: dict[str, Any] = {"source_location": source_location}
    for name, value in arguments:
        if (
            bound_arguments.signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            and name == "columns"
        ):
            try:
                fields["column_selector"] = as_selector(value)
            except UsageError as error:
                raise UsageError(
                    f"{step_class.step_name}(): {error} Give other arguments by keyword."
                ) from None
        else:
            fields[field_names.get(name, name)] = value.copy() if isinstance(value, list | dict) else value
    fields |= {
        name: draw_default()
        for name, draw_default in step_class.random_defaults.items()
        if fields[name] is None
    }
    if fields["id"] is None:
        fields["id"] = rand_id(step_class.id_prefix or step_class.step_name.split("_", 1)[-1])
    return base_recipe.replace(steps=(*base_recipe.steps, step_class(**fields).validate_arguments()))
