"""The classes that represent, combine and resolve column selections, for all verbs and steps."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list, make_missing_column_error
from tidymod.core.frozen import Frozen
from tidymod.core.validation import describe_value
from tidymod.data.column_types.base import ColumnType
from tidymod.data.pandas_interop import get_frame_schema
from tidymod.dsl.expressions import ColumnReference, Expr, LiteralValue, MethodCall, Operator, WholeFrame
from tidymod.dsl.siuba_adapter import is_symbolic, to_expression


class ColumnField(Protocol):
    """The column interface that selectors require."""

    @property
    def type(self) -> ColumnType: ...

    @property
    def roles(self) -> tuple[str, ...]: ...

    def to_series(self) -> pd.Series: ...


Schema = Mapping[str, ColumnField]


class Selector(Frozen):
    """A column selection that is resolved later against a schema. Combine with `&`, `|`, `~` and `-`."""

    def resolve_names(self, schema: Schema) -> list[str]:
        """Return the selected column names, in order."""
        return [name for name, field in schema.items() if self.matches_column(name, field)]

    def matches_column(self, name: str, field: ColumnField) -> bool | None:
        """Return whether a column is selected, or None if its name, type and roles do not determine that."""
        return None

    def reads_values(self) -> bool:
        """Return whether the selection depends on column values, and so must be learned in training."""
        return False

    def __or__(self, other: Any) -> Selector:
        return UnionSelector((self, as_selector(other)))

    def __ror__(self, other: Any) -> Selector:
        return UnionSelector((as_selector(other), self))

    def __and__(self, other: Any) -> Selector:
        return IntersectionSelector((self, as_selector(other)))

    def __rand__(self, other: Any) -> Selector:
        return IntersectionSelector((as_selector(other), self))

    def __sub__(self, other: Any) -> Selector:
        return self & ~as_selector(other)

    def __rsub__(self, other: Any) -> Selector:
        return as_selector(other) & ~self

    def __invert__(self) -> Selector:
        return ComplementSelector((self,))

    def __neg__(self) -> Selector:
        return RemovalSelector((self,))

    def __bool__(self) -> bool:
        raise UsageError("Selectors combine with `&`, `|` and `~`, not with `and`, `or` and `not`.")


class NameSelector(Selector):
    names: tuple[str, ...]
    required: bool = True

    def resolve_names(self, schema: Schema) -> list[str]:
        for name in self.names if self.required else ():
            if name not in schema:
                raise make_missing_column_error(name, schema)
        return [name for name in dict.fromkeys(self.names) if name in schema]

    def matches_column(self, name: str, field: ColumnField) -> bool:
        return name in self.names

    def __repr__(self) -> str:
        return ", ".join(self.names) if self.required else f"any_of({list(self.names)})"


class PatternSelector(Selector):
    """Columns whose names match a regular expression, in the order of `patterns`."""

    patterns: tuple[str, ...]
    ignore_case: bool
    text: str

    def resolve_names(self, schema: Schema) -> list[str]:
        flags = re.IGNORECASE if self.ignore_case else re.NOFLAG
        searches = [re.compile(pattern, flags).search for pattern in self.patterns]
        return list(dict.fromkeys(name for search in searches for name in schema if search(name)))

    def matches_column(self, name: str, field: ColumnField) -> bool:
        return bool(self.resolve_names({name: field}))

    def __repr__(self) -> str:
        return self.text


class AttributeSelector(Selector):
    """Columns that have one of `types` and one of `roles`. None matches any type or role."""

    types: tuple[str, ...] | None
    roles: tuple[str, ...] | None
    text: str

    def matches_column(self, name: str, field: ColumnField) -> bool:
        if self.roles is not None and self._role_set.isdisjoint(field.roles):
            return False
        return self.types is None or not self._type_set.isdisjoint(field.type.selector_types)

    @cached_property
    def _role_set(self) -> frozenset[str]:
        return frozenset(self.roles or ())

    @cached_property
    def _type_set(self) -> frozenset[str]:
        return frozenset(self.types or ())

    def __repr__(self) -> str:
        return self.text


class PredicateSelector(Selector):
    predicate: Callable[[pd.Series], Any]

    def resolve_names(self, schema: Schema) -> list[str]:
        match_results = {name: self.predicate(field.to_series()) for name, field in schema.items()}
        for name, is_match in match_results.items():
            if not isinstance(is_match, bool | np.bool_):
                raise ArgumentError(
                    f"The function in where() must return True or False, but for {name!r} it returned "
                    f"{describe_value(is_match)}."
                )
        return [name for name, is_match in match_results.items() if is_match]

    def reads_values(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"where({getattr(self.predicate, '__name__', '...')})"


class LastColumnSelector(Selector):
    offset: int

    def resolve_names(self, schema: Schema) -> list[str]:
        if self.offset >= len(schema):
            raise ArgumentError(f"{self!r} needs more than {self.offset} columns; there are {len(schema)}.")
        return [list(schema)[-1 - self.offset]]

    def __repr__(self) -> str:
        return f"last_col({self.offset or ''})"


class NameRangeSelector(Selector):
    """`_["a":"c"]`: the columns from `first` to `last`, inclusive."""

    first: str | None
    last: str | None

    def resolve_names(self, schema: Schema) -> list[str]:
        NameSelector(tuple(end for end in (self.first, self.last) if end is not None)).resolve_names(schema)
        names = list(schema)
        start = 0 if self.first is None else names.index(self.first)
        stop = len(names) - 1 if self.last is None else names.index(self.last)
        return names[start : stop + 1] if start <= stop else names[stop : start + 1][::-1]

    def __repr__(self) -> str:
        return f"{self.first or ''}:{self.last or ''}"


class IndexSelector(Selector):
    """`range(5)` or `_[0:5]`: columns by zero-based index."""

    start: int | None
    stop: int | None
    step: int | None

    def resolve_names(self, schema: Schema) -> list[str]:
        if self.stop is not None and self.stop > len(schema):
            raise ArgumentError(f"{self!r} goes past the last column; there are {len(schema)}.")
        return list(schema)[self.start : self.stop : self.step]

    def __repr__(self) -> str:
        ends = (self.start, self.stop) if self.step in (None, 1) else (self.start, self.stop, self.step)
        return f"_[{':'.join('' if end is None else str(end) for end in ends)}]"


class _CompositeSelector(Selector):
    parts: tuple[Selector, ...]

    def reads_values(self) -> bool:
        return any(part.reads_values() for part in self.parts)

    def _format_parts(self) -> list[str]:
        return [
            f"({part!r})" if isinstance(part, UnionSelector | IntersectionSelector) else repr(part)
            for part in self.parts
        ]


class ComplementSelector(_CompositeSelector):
    symbol: ClassVar[str] = "~"

    def resolve_names(self, schema: Schema) -> list[str]:
        excluded = set(self.parts[0].resolve_names(schema))
        return [name for name in schema if name not in excluded]

    def matches_column(self, name: str, field: ColumnField) -> bool | None:
        is_match = self.parts[0].matches_column(name, field)
        return None if is_match is None else not is_match

    def __repr__(self) -> str:
        return self.symbol + self._format_parts()[0]


class RemovalSelector(ComplementSelector):
    """`-x`, which in a list removes columns from the preceding selection."""

    symbol = "-"


class IntersectionSelector(_CompositeSelector):
    def resolve_names(self, schema: Schema) -> list[str]:
        right_names = set(self.parts[1].resolve_names(schema))
        return [name for name in self.parts[0].resolve_names(schema) if name in right_names]

    def matches_column(self, name: str, field: ColumnField) -> bool | None:
        match_results = {part.matches_column(name, field) for part in self.parts}
        return False if False in match_results else None if None in match_results else True

    def __repr__(self) -> str:
        return " & ".join(self._format_parts())


class UnionSelector(_CompositeSelector):
    def resolve_names(self, schema: Schema) -> list[str]:
        selected: dict[str, None] = {}
        for index, part in enumerate(self.parts):
            if index and isinstance(part, RemovalSelector):
                for name in part.parts[0].resolve_names(schema):
                    selected.pop(name, None)
            else:
                selected.update(dict.fromkeys(part.resolve_names(schema)))
        return list(selected)

    def matches_column(self, name: str, field: ColumnField) -> bool | None:
        selected: bool | None = False
        for index, part in enumerate(self.parts):
            is_match = part.matches_column(name, field)
            adds_columns = not (index and isinstance(part, RemovalSelector))
            if is_match is adds_columns or (is_match is None and selected is not adds_columns):
                selected = is_match
        return selected

    def __repr__(self) -> str:
        return ", ".join(map(repr, self.parts))


def as_selector(value: Any) -> Selector:
    """Convert a name, a `_.name`, a selector, or a list of them to a selector."""
    if isinstance(value, Selector):
        return value
    if is_symbolic(value):
        return _from_expression(to_expression(value))
    if isinstance(value, str | int | np.integer) and not isinstance(value, bool):
        return NameSelector((str(value),))
    if isinstance(value, range) and min(value.start, value.stop) >= 0:
        return IndexSelector(value.start, value.stop, value.step)
    if isinstance(value, list | tuple | pd.Index | pd.Series | np.ndarray):
        return _make_union([as_selector(item) for item in value])
    message = f"Columns are chosen by string, by `_.name` or by a selector, not by {describe_value(value)}."
    if not callable(value):
        message += (
            " If `_` was overwritten, as by `for _ in ...`, run `from tidymod import _` again; strings "
            "always work."
        )
    raise UsageError(message)


def _make_union(parts: list[Selector]) -> Selector:
    name_selectors = [part for part in parts if isinstance(part, NameSelector) and part.required]
    if len(name_selectors) == len(parts):
        return NameSelector(tuple(name for part in name_selectors for name in part.names))
    return parts[0] if len(parts) == 1 else UnionSelector(tuple(parts))


_NAME_METHODS = {"startswith": "^{}", "endswith": r"{}\Z", "contains": "{}"}


def _from_expression(node: Expr) -> Selector:
    match node:
        case ColumnReference(name=name):
            return NameSelector((name,))
        case LiteralValue(value=value):
            return as_selector(value)
        case Operator(name="getitem", args=(WholeFrame(), key)):
            return _from_expression(key)
        case Operator(name="tuple", args=args):
            return _make_union([_from_expression(arg) for arg in args])
        case Operator(name="slice", args=args) if all(map(_is_index_literal, args)):
            return IndexSelector(*(vars(arg)["value"] for arg in args))
        case Operator(name="slice", args=(first, last, LiteralValue(value=None))):
            return NameRangeSelector(_get_range_endpoint(first), _get_range_endpoint(last))
        case Operator(name="neg" | "invert" | "and" | "or" | "sub" as name, args=args):
            first_operand, *others = map(_from_expression, args)
            return getattr(first_operand, f"__{name}__")(*others)
        case MethodCall(owner=WholeFrame(), path=(name,), args=(LiteralValue(value=str(text)),)) if (
            name in _NAME_METHODS
        ):
            return PatternSelector((_NAME_METHODS[name].format(re.escape(text)),), False, repr(node))
    raise UsageError(f"`{node!r}` computes a value, but a column is needed here. Add it with mutate() first.")


def _is_index_literal(node: Expr) -> bool:
    return isinstance(node, LiteralValue) and isinstance(node.value, int | np.integer | None)


def _get_range_endpoint(node: Expr) -> str | None:
    return None if node == LiteralValue(None) else repr(_from_expression(node))


def select_names(schema: Schema, selections: Iterable[Any]) -> list[str]:
    """Return the column names that `selections`, a verb's positional arguments, select."""
    return as_selector(tuple(selections)).resolve_names(schema)


def select_single_name(schema: Schema, selection: Any, argument: str) -> str:
    """Return the name of the single column that an argument such as `truth` or `strata` selects."""
    names = as_selector(selection).resolve_names(schema)
    if len(names) != 1:
        raise ArgumentError(
            f"`{argument}` must choose one column, but it chose {format_list(names) or 'none'}."
        )
    return names[0]


def pull_column(frame: pd.DataFrame, selection: Any, argument: str) -> pd.Series:
    """Return the single column that `selection` selects, with a RangeIndex."""
    schema = get_frame_schema(frame)
    return schema[select_single_name(schema, selection, argument)].to_series()
