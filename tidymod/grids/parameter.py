"""A tuning parameter: the values that one argument may take in a search."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import compress
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_count, format_list
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_bool, check_choice, describe_value, make_argument_error
from tidymod.grids.transforms import Transform
from tidymod.rng.stream import draw_indices, runif

_EPSILON = float(np.finfo(float).eps)


class Unknown(Frozen):
    def __repr__(self) -> str:
        return "unknown()"


# A lower and an upper bound, or the dict that `range_get` returns.
type Range = Sequence[float | Unknown] | Mapping[str, float | Unknown] | np.ndarray | pd.Series
type Numbers = float | Collection[float] | np.ndarray | pd.Series
type Choices = str | bool | Collection[str] | Collection[bool] | np.ndarray | pd.Series


def unknown() -> Unknown:
    """Return a placeholder for a range bound that depends on the data.

    A grid cannot be made from a parameter with an unknown bound. `finalize` replaces the placeholder.

    Returns
    -------
    Unknown
        The placeholder, which prints as `?` in a range.

    See Also
    --------
    finalize, has_unknowns, is_unknown

    Examples
    --------
    >>> mtry([2, unknown()])
    # Randomly Selected Predictors (quantitative)
    Range: [2, ?]
    """
    return Unknown()


def is_unknown(x: object) -> bool:
    """Return whether a value is the placeholder `unknown()`.

    Use it on one bound of a range, and use `has_unknowns` on a whole parameter.

    Parameters
    ----------
    x : object
        The value to test.

    Returns
    -------
    bool
        True for `unknown()`.

    Examples
    --------
    >>> is_unknown(range_get(mtry())["upper"])
    True
    """
    return isinstance(x, Unknown)


class Parameter(NotCallable, Frozen):
    """Base class of quantitative and qualitative parameters."""

    noun: ClassVar[str] = "a parameter"

    name: str  # The grid column name, unless a parameter set assigns another id.
    label: str
    type: str  # "double", "integer", "character" or "logical"
    values: tuple[Any, ...] | None = None  # on the transformed scale
    trans: Transform | None = None
    finalize: Callable[..., Parameter] | None = None
    simpler: str | None = None  # "lower" or "higher": the direction that gives the simpler model

    def has_unknowns(self) -> bool:
        return False

    def make_sequence(self, n: int, original: bool = True) -> np.ndarray:
        """Return up to `n` values that span the parameter."""
        return np.array(self.values)[:n]

    def sample_values(self, n: int, original: bool = True) -> np.ndarray:
        """Return `n` random values, with the same draws as R."""
        values = np.array(self.values)
        return values[draw_indices(len(values), n)]

    def to_unit(self, values: Any) -> np.ndarray:
        """Map `values` from the original scale to [0, 1]."""
        raise NotImplementedError

    def from_unit(self, positions: Any, original: bool = True) -> np.ndarray:
        """Map `positions` in [0, 1] to parameter values."""
        raise NotImplementedError


class Qualitative(Parameter):
    """A parameter that takes one of a few strings, or True and False."""

    values: tuple[Any, ...] = ()

    def to_unit(self, values: Any) -> np.ndarray:
        items = _to_item_list(values)
        if invalid_values := [value for value in dict.fromkeys(items) if value not in self.values]:
            raise ArgumentError(
                f"`{self.name}` takes {format_list(self.values, 30)}, not {format_list(invalid_values)}."
            )
        code_by_value = {value: code for code, value in enumerate(self.values)}
        return np.array([code_by_value[value] for value in items]) / max(len(self.values) - 1, 1)

    def from_unit(self, positions: Any, original: bool = True) -> np.ndarray:
        codes = np.ceil(np.asarray(positions) * len(self.values)).astype(np.intp) - 1
        return np.array(self.values).take(codes, mode="clip")

    def format_cell(self) -> str:
        return "dparam[+]"

    def __repr__(self) -> str:
        count = format_count(len(self.values), "possible value")
        return f"{self.label} (qualitative)\n{count}: {format_list(self.values, 30)}"


class Quantitative(Parameter):
    """A parameter that takes numbers in a range, which is given on the transformed scale."""

    range: tuple[Any, Any] = (Unknown(), Unknown())
    inclusive: tuple[bool, ...] = (True, True)

    @property
    def has_integer_range(self) -> bool:
        """Whether the values are integers on the scale of the range too."""
        return self.type == "integer" and self.trans is None

    def has_unknowns(self) -> bool:
        return any(map(is_unknown, self.range))

    def get_bounds(self) -> tuple[float, float]:
        """Return the range. Raise ArgumentError if it is unknown or infinite."""
        if self.has_unknowns():
            raise ArgumentError(
                f"The range of `{self.name}` depends on the data. Give it a range, or call "
                "`finalize(parameter, predictors)`."
            )
        if not all(map(math.isfinite, self.range)):
            raise ArgumentError(f"The range of `{self.name}` is infinite. Give it a finite range.")
        return self.range

    def _get_inclusive_bounds(self) -> tuple[float, float]:
        """Return the bounds, with each exclusive bound moved to the nearest included value."""
        low, high = self.get_bounds()
        steps = [1 if self.has_integer_range else _EPSILON * max(1, abs(bound)) for bound in self.range]
        return (low if self.inclusive[0] else low + steps[0], high if self.inclusive[1] else high - steps[1])

    def apply_transform(self, values: Any) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        with np.errstate(divide="ignore", invalid="ignore"):
            return values if self.trans is None else np.asarray(self.trans.forward(values), dtype=float)

    def invert_transform(self, values: Any) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        return values if self.trans is None else np.asarray(self.trans.inverse(values), dtype=float)

    def _to_output_values(self, values: np.ndarray, original: bool, round_values: np.ufunc) -> np.ndarray:
        if self.trans and not original:
            return np.asarray(values, dtype=float)
        values = self.invert_transform(values)
        return round_values(values).astype(np.int64) if self.type == "integer" else values

    def make_sequence(self, n: int, original: bool = True) -> np.ndarray:
        spaced = (
            np.linspace(*self._get_inclusive_bounds(), n) if self.values is None else super().make_sequence(n)
        )
        values = self._to_output_values(spaced, original, np.trunc)
        return values[np.sort(np.unique(values, return_index=True)[1])]

    def sample_values(self, n: int, original: bool = True) -> np.ndarray:
        if self.values is not None:
            return self._to_output_values(super().sample_values(n), original, np.trunc)
        low, high = self._get_inclusive_bounds()
        if self.has_integer_range:
            return int(low) + draw_indices(int(high - low) + 1, n)
        return self._to_output_values(
            runif(n, low, high) if low < high else np.full(n, low), original, np.trunc
        )

    def to_unit(self, values: Any) -> np.ndarray:
        low, high = self.get_bounds()
        return (self.apply_transform(values) - low) / (high - low or 1)

    def from_unit(self, positions: Any, original: bool = True) -> np.ndarray:
        low, high = self.get_bounds()
        values = np.clip(
            low + (high - low) * np.asarray(positions, dtype=float), *self._get_inclusive_bounds()
        )
        if self.values is not None:
            allowed = np.sort(self.values)
            values = allowed[np.searchsorted((allowed[1:] + allowed[:-1]) / 2, values)]
        return self._to_output_values(values, original, np.rint)

    def with_range(self, range: Any) -> Quantitative:
        """Validate `range` and return a copy that has it."""
        bounds = _to_item_list(range)
        if len(bounds) != 2 or not all(is_unknown(bound) or _is_number(bound) for bound in bounds):
            raise ArgumentError(
                f"The range of `{self.name}` must be two numbers or unknown(), not {range!r}."
            )
        known = [bound for bound in bounds if not is_unknown(bound)]
        is_integer = self.has_integer_range
        if is_integer and not all(math.isinf(bound) or float(bound).is_integer() for bound in known):
            raise ArgumentError(f"`{self.name}` takes integers, so its range cannot be {bounds}.")
        if len(known) == 2:
            bounds.sort()
            if bounds[1] - bounds[0] < (self.inclusive.count(False) if is_integer else 0):
                raise ArgumentError(f"The range {bounds} of `{self.name}` is empty.")
        convert = int if is_integer else float
        return self.replace(
            range=tuple(
                convert(bound) if bound in known and math.isfinite(bound) else bound for bound in bounds
            )
        )

    def is_in_range(self, values: Any) -> np.ndarray:
        """Return whether each of `values`, on the transformed scale, is in the range."""
        values, (low, high) = np.asarray(values, dtype=float), self.range
        inside = ~np.isnan(values)
        if not is_unknown(low):
            inside &= values >= low if self.inclusive[0] else values > low
        if not is_unknown(high):
            inside &= values <= high if self.inclusive[1] else values < high
        return inside

    def with_values(self, values: Any) -> Quantitative:
        """Validate `values` and return a copy that is restricted to them."""
        items = _to_item_list(values)
        if not (items and all(map(_is_number, items))):
            raise ArgumentError(f"The values of `{self.name}` must be one or more numbers, not {values!r}.")
        if out_of_range := list(compress(items, ~self.is_in_range(items))):
            scale = f" on the {self.trans.name} scale" if self.trans else ""
            raise ArgumentError(
                f"`{self.name}` lies in {self._format_interval()}{scale}; {format_list(out_of_range)} do not."
            )
        if self.has_integer_range and any(item % 1 for item in items):
            raise ArgumentError(f"`{self.name}` takes integers, not {format_list(items)}.")
        return self.replace(values=tuple(dict.fromkeys(items)))

    def _format_interval(self) -> str:
        low, high = ("?" if is_unknown(bound) else f"{bound:.7g}" for bound in self.range)
        opening, closing = "[" if self.inclusive[0] else "(", "]" if self.inclusive[1] else ")"
        return f"{opening}{low}, {high}{closing}"

    def format_cell(self) -> str:
        return f"nparam[{'?' if self.has_unknowns() else '+'}]"

    def __repr__(self) -> str:
        scale = f"{self.trans!r}\nRange (transformed scale)" if self.trans else "Range"
        value_count = f"\nValues: {len(self.values)}" if self.values else ""
        return f"{self.label} (quantitative)\n{scale}: {self._format_interval()}{value_count}"


def _to_item_list(values: Any) -> list[Any]:
    if isinstance(values, Mapping):
        values = values.values()
    items = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [item.item() if isinstance(item, np.generic) else item for item in items]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and value == value


def _parse_common_fields(label: Any, finalize: Any, simpler: Any) -> dict[str, Any]:
    if label is None or isinstance(label, str):
        label = {label or "parameter": label or "Parameter"}
    if not (isinstance(label, Mapping) and len(label) == 1):
        raise make_argument_error("label", 'one name with its label, as {"trees": "# Trees"}', label)
    if not (finalize is None or callable(finalize)):
        raise make_argument_error("finalize", "a function such as get_p", finalize)
    if simpler is not None:
        check_choice("simpler", simpler, ("lower", "higher"))
    [(name, text)] = label.items()
    return {"name": str(name), "label": str(text), "finalize": finalize, "simpler": simpler}


def new_quant_param(
    type: str = "double",
    range: Range | None = None,
    inclusive: Sequence[bool] | None = None,
    trans: Transform | None = None,
    values: Numbers | None = None,
    label: Mapping[str, str] | str | None = None,
    finalize: Callable[..., Parameter] | None = None,
    simpler: str | None = None,
) -> Quantitative:
    """Define a numeric tuning parameter.

    Use it for an argument that has no built-in parameter, such as one of an engine or of your own step. It
    needs `range`, `values` or both.

    Parameters
    ----------
    type : {"double", "integer"}, default "double"
        Whether the values are real numbers or integers.
    range : pair of float, optional
        The lower and upper bound on the scale of `trans`. A bound may be `unknown()`. The default is the
        smallest and largest of `values`.
    inclusive : pair of bool, optional
        Whether each bound is a valid value. By default both are.
    trans : Transform, optional
        The scale on which the parameter is searched, such as `transform_log10()`.
    values : sequence of float, optional
        The only values that a search may try, on the scale of `trans`.
    {grids.label}
    simpler : {"lower", "higher"}, optional
        The direction that gives the simpler model, for `select_by_one_std_err` and `select_by_pct_loss`.

    Returns
    -------
    Quantitative
        The parameter.

    See Also
    --------
    new_qual_param

    Examples
    --------
    >>> leaves = new_quant_param("integer", [2, 8], trans=transform_log2(), label={"leaves": "# Leaves"})
    >>> value_seq(leaves, 4)
    array([  4,  16,  64, 256])
    """
    if not (trans is None or isinstance(trans, Transform)):
        raise make_argument_error("trans", "None or a transform such as transform_log10()", trans)
    flags = (True, True) if inclusive is None else _to_item_list(inclusive)
    if len(flags) != 2:
        raise make_argument_error("inclusive", "two booleans, one for each bound of the range", inclusive)
    if range is None and values is None:
        raise ArgumentError("A quantitative parameter needs a `range` or `values`.")
    parameter = Quantitative(
        type=check_choice("type", type, ("double", "integer")),
        trans=trans,
        inclusive=tuple(check_bool("inclusive", flag) for flag in flags),
        **_parse_common_fields(label, finalize, simpler),
    )
    if range is None:
        checked_values: Any = parameter.with_values(values).values
        range = min(checked_values), max(checked_values)
    parameter = parameter.with_range(range)
    return parameter if values is None else parameter.with_values(values)


def new_qual_param(
    type: str = "character",
    values: Choices | None = None,
    label: Mapping[str, str] | str | None = None,
    finalize: Callable[..., Parameter] | None = None,
) -> Qualitative:
    """Define a tuning parameter that takes one of several strings, or True and False.

    Use it for an argument that has no built-in parameter, such as one of an engine or of your own step.

    Parameters
    ----------
    type : {"character", "logical"}, default "character"
        Whether the values are strings or booleans.
    values : sequence of str or of bool, default None
        The values that a search may try. At least one is required.
    {grids.label}

    Returns
    -------
    Qualitative
        The parameter.

    See Also
    --------
    new_quant_param

    Examples
    --------
    >>> criterion = new_qual_param("character", ["gini", "entropy"], label={"criterion": "Split Criterion"})
    >>> grid_regular(criterion)
      criterion
    0      gini
    1   entropy
    """
    value_type = {"character": str, "logical": bool}[check_choice("type", type, ("character", "logical"))]
    fields, items = _parse_common_fields(label, finalize, None), _to_item_list(values)
    if not items or not all(isinstance(item, value_type) for item in items):
        actual = format_list(items) if items else describe_value(values)
        expected = "one or more strings" if value_type is str else "True, False or both"
        raise ArgumentError(f"The values of `{fields['name']}` must be {expected}, not {actual}.")
    return Qualitative(type=type, values=tuple(items), **fields)
