"""The response and explanatory variables of an inference, and their null hypothesis."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import (
    ArgumentError,
    DataError,
    FormulaError,
    format_count,
    format_list,
    make_missing_column_error,
    suggest_closest_match,
    warn,
)
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_choice, check_number, check_numbers, make_argument_error
from tidymod.data.column import Column
from tidymod.data.factor_levels import format_level
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.data.pandas_interop import check_frame, get_column_array, get_column_indices, get_frame_schema
from tidymod.dsl.aliases import ColumnName, Frame, Scalar, Vector
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.formulas.terms import Formula

# The probability of the success level, or one probability per level.
type LevelProbabilities = float | Vector | Mapping[Any, float]


frame_verb = verb(pd.DataFrame, pd.api.typing.DataFrameGroupBy)


class InferenceSpec(Frozen):
    response: str
    explanatory: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]  # The levels of each factor variable.
    formula: str
    success: str | None = None
    null: str | None = None
    parameter: str | None = None  # The parameter that a point null sets: "p", "mu", "med" or "sigma".
    value: Any = None  # A number, or for "p" one probability per level.

    @property
    def names(self) -> tuple[str, ...]:
        return (self.response, *self.explanatory)

    @property
    def variable_types(self) -> tuple[str, ...]:
        """The type of each variable: "numeric", "binary" or "multinomial"."""
        counts = (len(self.levels.get(name, ())) for name in self.names)
        return tuple("multinomial" if count > 2 else "binary" if count else "numeric" for count in counts)

    def describe_variables(self) -> str:
        response, *others = (
            f"{variable_type} {name!r}"
            for variable_type, name in zip(self.variable_types, self.names, strict=True)
        )
        explanatory = " and ".join(f"a {description}" for description in others)
        return f"a {response} explained by {explanatory or 'nothing'}"

    def get_level_code(self, name: str, level: Any, argument: str) -> int:
        levels, text = self.levels[name], format_level(level)
        if text not in levels:
            raise ArgumentError(
                f"`{argument}`: {level!r} is not a level of {name!r}. {suggest_closest_match(text, levels)}"
            )
        return levels.index(text)

    def get_success_code(self) -> int:
        if self.success is None:
            raise ArgumentError(
                f"Set the success level of {self.response!r} with specify(success=...). Its levels are "
                f"{format_list(self.levels[self.response])}."
            )
        return self.get_level_code(self.response, self.success, "success")

    def get_first_group_code(self, order: Any) -> int:
        """Return the code of the first level in `order`, from which the other is subtracted."""
        name = self.explanatory[0]
        if order is None:
            first, second = self.levels[name]
            warn(f"The groups are compared as {first!r} against {second!r}. Pass `order` to set this.")
            return 0
        if np.ndim(order) != 1 or len(order) != 2:
            raise make_argument_error("order", f"a list of the two levels of {name!r}", order)
        codes = [self.get_level_code(name, level, "order") for level in order]
        if codes[0] == codes[1]:
            raise ArgumentError(
                f"`order` must name both levels of {name!r}: {format_list(self.levels[name])}."
            )
        return codes[0]

    def format_heading(self) -> str:
        response, *others = (f"{n} ({'factor' if n in self.levels else 'numeric'})" for n in self.names)
        parts = {"Response": response, "Explanatory": ", ".join(others), "Null Hypothesis": self.null}
        return "\n".join(f"{label}: {text}" for label, text in parts.items() if text)


class SpecifiedFrame(KeyedFrame):
    """The complete rows of the specified variables."""

    noun: ClassVar[str] = "the result of specify()"
    metadata: InferenceSpec

    @property
    def key_columns(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.metadata.names

    def format_heading(self) -> str:
        return self.metadata.format_heading()

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return each variable's numbers or level codes, revalidated as verbs may have changed them."""
        spec, positions, arrays = self.metadata, get_column_indices(self), {}
        for name in spec.names:
            column = Column.from_array(get_column_array(self, positions[name]))
            levels = spec.levels.get(name)
            if levels and column.is_nominal and (codes := column.recode(levels)).min(initial=0) >= 0:
                arrays[name] = codes.astype(np.int32)
            elif not levels and column.is_numeric and np.isfinite(column.numbers).all():
                arrays[name] = column.numbers.copy()
            if name not in arrays or not len(self):
                raise DataError(
                    f"Column {name!r} has changed since specify(). Call specify() after the change."
                )
        return arrays


def _get_formula_columns(text: Any, columns: list[str]) -> list[str]:
    formula = Formula.from_text(text)
    assert formula.response is not None
    if formula.response.kind != "name":
        raise FormulaError(
            f"The response must be a column, not {formula.response}. Compute it with mutate()."
        )
    response = formula.response.value
    names = [name for name in formula.right.get_column_names() if name != "NULL"]
    if response in names:
        raise FormulaError(f"Column {response!r} cannot be both the response and an explanatory variable.")
    expanded = [expanded_name for name in names for expanded_name in (columns if name == "." else [name])]
    missing_names = [name for name in (response, *expanded) if name not in columns]
    if missing_names:
        raise make_missing_column_error(missing_names[0], columns)
    return list(dict.fromkeys([response, *expanded]))


def _convert_variable(name: str, column: Column, has_success_level: bool) -> Column:
    """Convert `column` to a factor or to numbers. With `has_success_level`, a 0/1 column becomes a factor."""
    if column.kind == "logical":
        column = Column(1 - column.values.astype(np.int32), "factor", levels=("TRUE", "FALSE"))
        return column.replace(labels=[True, False])
    if column.is_nominal or (has_success_level and column.is_binary()):
        return column.as_factor().drop_unused_levels().replace(kind="factor")
    if not column.is_numeric:
        raise DataError(f"Column {name!r} must hold numbers or categories, not values of type {column.kind}.")
    if count := int(np.isinf(column.numbers).sum()):
        raise DataError(f"Column {name!r} is infinite in {format_count(count, 'row')}. Remove those rows.")
    return Column(column.numbers)


def find_complete_rows(missing: list[np.ndarray]) -> np.ndarray:
    """Return a mask of the rows without missing values, and warn if any row is incomplete."""
    complete = ~np.logical_or.reduce(missing)
    if not complete.any():
        raise DataError("No row has a value for every variable.")
    if not complete.all():
        warn(f"Removed {format_count(int((~complete).sum()), 'row')} with missing values.")
    return complete


@frame_verb
def specify(
    x: Frame,
    formula: str | None = None,
    response: ColumnName | None = None,
    explanatory: ColumnName | None = None,
    success: Scalar | None = None,
) -> SpecifiedFrame:
    """Choose the response and the explanatory variables of an inference.

    This is the first verb of the inference grammar. It keeps the named columns, converts text and booleans
    to factors, and removes rows with a missing value, with a warning.

    Parameters
    ----------
    x : DataFrame
        The data.
    formula : str, optional
        Such as "art ~ fem", or "art ~ NULL" for one variable. Give either this or `response`.
    {analysis.variables}
    {analysis.success}

    Returns
    -------
    SpecifiedFrame
        The complete rows of those columns, for `hypothesize`, `generate`, `calculate`, `fit` or `assume`.

    See Also
    --------
    hypothesize, generate, calculate, observe

    Examples
    --------
    >>> study = load_data("bioChemists") >> specify("art ~ fem")
    >>> study.head(3)
    Response: art (numeric)
    Explanatory: fem (factor)
       art    fem
    0  0.0    Men
    1  0.0  Women
    2  0.0  Women

    """
    frame = check_frame(x, "x")
    positions = get_column_indices(frame)
    if (formula is None) == (response is None) or (formula is not None and explanatory is not None):
        raise ArgumentError(
            'Give either a formula, such as "y ~ x", or `response` and optionally `explanatory`.'
        )
    if formula is None:
        schema = get_frame_schema(frame)
        selectors = {"response": response, "explanatory": explanatory}
        selected_names = [
            select_single_name(schema, selector, name)
            for name, selector in selectors.items()
            if selector is not None
        ]
        quoted = ["`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`" for name in selected_names]
        formula = " ~ ".join([*quoted, "NULL"][:2])
    names = _get_formula_columns(formula, list(positions))
    raw_columns = {name: Column.from_array(get_column_array(frame, positions[name])) for name in names}
    is_complete = find_complete_rows([column.missing for column in raw_columns.values()])
    if success is None and raw_columns[names[0]].kind == "logical":
        success = True
    columns = {
        name: _convert_variable(
            name, column.holding(column.values[is_complete]), success is not None and name == names[0]
        )
        for name, column in raw_columns.items()
    }
    levels = {name: column.levels for name, column in columns.items() if column.kind == "factor"}
    spec = InferenceSpec(
        names[0], tuple(names[1:]), levels, formula, None if success is None else format_level(success)
    )
    if success is not None:
        if spec.variable_types[0] != "binary":
            raise ArgumentError(
                f"`success` needs a response with two levels, but this is {spec.describe_variables()}."
            )
        spec.get_success_code()
    for name in spec.explanatory:
        if name in levels and len(np.unique(columns[name].values)) < 2:
            raise DataError(f"Column {name!r} has one level, so there are no groups to compare.")
    return SpecifiedFrame.build({name: column.to_array() for name, column in columns.items()}, spec)


def check_probabilities(p: Any, count: int) -> np.ndarray:
    probabilities = np.array(check_numbers("p", p, 0, 1))
    if len(probabilities) != count or abs(probabilities.sum() - 1) > 1e-8:
        raise ArgumentError(
            f"`p` must be {count} probabilities that add up to 1, not {len(probabilities)} that add up to "
            f"{probabilities.sum():.10g}."
        )
    return probabilities


def resolve_level_probabilities(spec: InferenceSpec, p: Any) -> np.ndarray:
    """Return one probability per response level. `p` is a dict, a list or the success probability."""
    levels = spec.levels[spec.response]
    if isinstance(p, Mapping | pd.Series):
        probability_by_code = {
            spec.get_level_code(spec.response, level, "p"): probability for level, probability in p.items()
        }
        if missing_levels := [level for code, level in enumerate(levels) if code not in probability_by_code]:
            raise ArgumentError(f"`p` has no probability for the levels {format_list(missing_levels)}.")
        p = [probability_by_code[code] for code in range(len(levels))]
    elif np.ndim(p) == 0 and len(levels) == 2:
        probability = check_number("p", p, 0, 1)
        p = [1 - probability, probability] if spec.get_success_code() else [probability, 1 - probability]
    return check_probabilities(p, len(levels))


@verb(SpecifiedFrame)
def hypothesize(
    x: SpecifiedFrame,
    null: str,
    p: LevelProbabilities | None = None,
    mu: float | None = None,
    med: float | None = None,
    sigma: float | None = None,
) -> SpecifiedFrame:
    """Declare the null hypothesis.

    The null determines how `generate` makes replicates, and supplies the null value of the "t", "z" and
    "Chisq" statistics of one variable. `hypothesise` is the same function.

    Parameters
    ----------
    x : SpecifiedFrame
        The result of `specify`.
    null : {"independence", "point", "paired independence"}
        "independence" needs an explanatory variable. "point" takes exactly one of `p`, `mu`, `med` and
        `sigma`. "paired independence" takes a response that holds each pair's difference.
    {analysis.null_values}

    Returns
    -------
    SpecifiedFrame
        The same rows, with the null recorded.

    See Also
    --------
    specify, generate, assume

    Examples
    --------
    >>> study = load_data("mtcars") >> specify(response=_.mpg)
    >>> study >> hypothesize("point", mu=18) >> calculate("t")
    Response: mpg (numeric)
    Null Hypothesis: point
           stat
    0  1.962247

    """
    spec: InferenceSpec = x.metadata
    check_choice("null", null, ("independence", "point", "paired independence"))
    null_parameters = {
        name: v for name, v in {"p": p, "mu": mu, "med": med, "sigma": sigma}.items() if v is not None
    }
    if len(null_parameters) != (null == "point"):
        expected_count = "exactly one" if null == "point" else "none"
        raise ArgumentError(f"The null {null!r} takes {expected_count} of `p`, `mu`, `med` and `sigma`.")
    if bool(spec.explanatory) != (null == "independence"):
        requirement = "a response alone" if spec.explanatory else "an explanatory variable"
        raise ArgumentError(
            f"The null {null!r} needs {requirement}, but this is {spec.describe_variables()}."
        )
    parameter, value = next(iter(null_parameters.items()), (None, None))
    if null != "independence" and (parameter == "p") == (spec.variable_types[0] == "numeric"):
        argument_label = f"`{parameter}`" if parameter else f"The null {null!r}"
        requirement = "categorical" if parameter == "p" else "numeric"
        raise ArgumentError(
            f"{argument_label} needs a {requirement} response, but this is {spec.describe_variables()}."
        )
    if parameter == "p":
        value = resolve_level_probabilities(spec, value)
    elif parameter:
        value = check_number(parameter, value, 0 if parameter == "sigma" else -np.inf, inclusive=False)
    return SpecifiedFrame.build(
        pd.DataFrame(x).copy(), spec.replace(null=null, parameter=parameter, value=value)
    )


hypothesise = hypothesize
