"""`Term`, a node in a graph of SQL expressions, and the operations that build such graphs.

NULL represents NaN, and infinities are kept. Every template is defined for all arguments, so a query may
evaluate a term in any stage. A term that is used twice is computed once.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

COLUMN, LITERAL = "column", "literal"  # the templates of terms without arguments
_SUM_LENGTH = 16  # a longer sum is nested, because databases limit an expression's depth


@dataclass(eq=False, repr=False)
class Term:
    """A `str.format` template with its arguments. Names and levels are values, never template text."""

    template: str
    args: tuple[Term, ...] = ()
    # "text", "condition" (an SQL boolean) or one that is stored as a double: "number", "logical" (0 or 1),
    # and "date", "datetime", "zoned" (a datetime outside UTC) or "duration", which are in seconds.
    kind: str = "number"
    value: Any = None  # of a literal, or the name of a column
    may_be_nan: bool = False

    __array_ufunc__ = None  # NumPy's scalars defer to the reflected operators

    @cached_property
    def _nan_as_null(self) -> Term:
        return Term("NULLIF({0}, {nan})", (self,), self.kind)

    def replace_nan(self) -> Term:
        """Return the term with NULL for NaN, which DuckDB and PostgreSQL order above every number."""
        return self._nan_as_null if self.may_be_nan else self

    def __add__(self, other: Operand) -> Term:
        return _apply_arithmetic("({0} + {1})", self, other)

    def __sub__(self, other: Operand) -> Term:
        return _apply_arithmetic("({0} - {1})", self, other)

    def __mul__(self, other: Operand) -> Term:
        return _apply_arithmetic("({0} * {1})", self, other)

    def __truediv__(self, other: Operand) -> Term:
        divisor = to_term(other)
        if divisor.template == LITERAL and divisor.value:
            return _apply_arithmetic("({0} / {1})", self, divisor)
        return _apply_arithmetic("CASE WHEN {1} = 0 THEN {0} * {inf} ELSE {0} / {1} END", self, divisor)

    def __rsub__(self, other: Operand) -> Term:
        return to_term(other) - self

    def __rtruediv__(self, other: Operand) -> Term:
        return to_term(other) / self

    def __neg__(self) -> Term:
        return self * -1

    __radd__, __rmul__ = __add__, __mul__


type Operand = Term | float | str | None
type Columns = dict[str, Term]


def to_term(value: Operand) -> Term:
    """Return a term unchanged, and any other value as a literal. None is NULL."""
    if isinstance(value, Term):
        return value
    if isinstance(value, str):
        return Term(LITERAL, kind="text", value=str(value))
    kind = "logical" if isinstance(value, bool | np.bool_) else "number"
    return Term(LITERAL, kind=kind, value=None if value is None or math.isnan(value) else float(value))


def is_null(term: Term) -> bool:
    return term.template == LITERAL and term.value is None


def _apply_arithmetic(template: str, *operands: Operand) -> Term:
    return Term(template, tuple(map(to_term, operands)), may_be_nan=True)


def apply_template(template: str, *operands: Operand, kind: str = "number") -> Term:
    """Return a term whose `template` receives no NaN and returns none."""
    return Term(template, tuple(to_term(operand).replace_nan() for operand in operands), kind)


def _join_fields(separator: str, start: int, stop: int) -> str:
    return separator.join(f"{{{index}}}" for index in range(start, stop))


def add_terms(terms: Iterable[Operand]) -> Term:
    """Return the sum from left to right."""
    first, *others = list(terms) or [0.0]
    total = to_term(first)
    for start in range(0, len(others), _SUM_LENGTH):
        operands = [total, *others[start : start + _SUM_LENGTH]]
        total = _apply_arithmetic(f"({_join_fields(' + ', 0, len(operands))})", *operands)
    return total


def combine_linearly(terms: Sequence[Term], coefficients: Iterable[float], intercept: float = 0) -> Term:
    """Return the weighted sum. It omits the terms whose coefficient is 0, even where they are missing."""
    products = [term * weight for term, weight in zip(terms, coefficients, strict=True) if weight]
    return add_terms([*products, intercept] if intercept else products)


def evaluate_polynomial(x: Term, coefficients: Iterable[float]) -> Term:
    """Apply Horner's rule. `coefficients` start with the constant."""
    descending = list(coefficients)[::-1]
    template = "{1}"
    for index in range(2, len(descending) + 1):
        template = f"({template} * {{0}} + {{{index}}})"
    return _apply_arithmetic(template, x, *descending)


def make_condition(left: Operand, symbol: str, right: Operand) -> Term:
    return apply_template(f"({{0}} {symbol} {{1}})", left, right, kind="condition")


def make_membership_condition(x: Term, values: Sequence[Operand]) -> Term:
    template = f"({{0}} IN ({_join_fields(', ', 1, len(values) + 1)}))" if values else "({0} <> {0})"
    return apply_template(template, x, *values, kind="condition")


def make_missing_condition(x: Term) -> Term:
    return apply_template("({0} IS NULL)", x, kind="condition")


def to_logical(condition: Term) -> Term:
    return apply_template("CAST(CAST({0} AS INTEGER) AS DOUBLE PRECISION)", condition, kind="logical")


def compare(left: Operand, symbol: str, right: Operand) -> Term:
    """Return 1 or 0, or NULL if an operand is missing."""
    return to_logical(make_condition(left, symbol, right))


def _unify_kinds(operands: Iterable[Operand]) -> tuple[list[Term], str]:
    """Return alternative values with their common kind, which their NULL literals take too."""
    terms = list(map(to_term, operands))
    kinds = {term.kind for term in terms if not is_null(term)}
    kind = kinds.pop() if len(kinds) == 1 else "number"
    return [Term(LITERAL, kind=kind) if is_null(term) else term for term in terms], kind


def select_case(cases: Iterable[tuple[Term, Operand]], default: Operand = None) -> Term:
    """Return the value of the first (condition, value) pair whose condition is true, or else `default`."""
    pairs = list(cases)
    if not pairs:
        return to_term(default)
    values, kind = _unify_kinds([*(value for _, value in pairs), default])
    count = len(pairs)
    branches = " ".join(f"WHEN {{{index}}} THEN {{{count + index}}}" for index in range(count))
    fallback = "" if is_null(values[-1]) else f" ELSE {{{2 * count}}}"
    args = (*(condition for condition, _ in pairs), *values)
    return Term(f"CASE {branches}{fallback} END", args, kind, may_be_nan=any(v.may_be_nan for v in values))


def choose(flag: Term, if_true: Operand, if_false: Operand, if_missing: Operand = None) -> Term:
    """Choose by a number, which is true unless it is 0."""
    cases = [(make_condition(flag, "<>", 0), if_true), (make_condition(flag, "=", 0), if_false)]
    return select_case(cases, if_missing)


def look_up(
    x: Term,
    keys: Iterable[Operand],
    values: Iterable[Operand],
    novel: Operand = None,
    missing: Operand = None,
) -> Term:
    """Return the value of the key that equals `x`, `missing` if `x` is NULL, or else `novel`."""
    cases = [(make_condition(x, "=", key), value) for key, value in zip(keys, values, strict=True)]
    if novel is not missing:
        cases.append((make_missing_condition(x), missing))
    return select_case(cases, novel)


def encode_levels(x: Term, levels: Sequence[str], novel: float | None = None) -> Term:
    """Return the index of each row's level."""
    return look_up(x, levels, range(len(levels)), novel)


def search_edges(x: Term, symbol: str, edges: Iterable[float], values: Sequence[Operand]) -> Term:
    """Return the value of the first edge for which `x symbol edge` holds, or else the extra last value."""
    cases = [(make_condition(x, symbol, edge), value) for edge, value in zip(edges, values[:-1], strict=True)]
    return select_case([(make_missing_condition(x), None), *cases], values[-1])


def coalesce(*operands: Operand) -> Term:
    values, kind = _unify_kinds(operands)
    if len(values) == 1:
        return values[0]
    return apply_template(f"COALESCE({_join_fields(', ', 0, len(values))})", *values, kind=kind)


def find_greatest(terms: Sequence[Term]) -> Term:
    """Return the maximum of two or more terms, which must be missing in the same rows."""
    if len(terms) > _SUM_LENGTH:
        return find_greatest([find_greatest(terms[::2]), find_greatest(terms[1::2])])
    return apply_template(f"{{greatest}}({_join_fields(', ', 0, len(terms))})", *terms)


def mask_invalid_rows(
    outputs: Sequence[Term], finite: Iterable[Term], finite_or_missing: Iterable[Term] = ()
) -> list[Term]:
    """Return `outputs`, with NULL in the rows where one of the other terms is not as its parameter says."""
    flags = [Term("CASE WHEN ABS({0}) < {inf} THEN 0 ELSE 1 END", (term,)) for term in finite]
    flags += [Term("CASE WHEN ABS({0}) = {inf} THEN 1 ELSE 0 END", (term,)) for term in finite_or_missing]
    is_valid = Term("({0} = 0)", (add_terms(flags),), "condition")
    return [select_case([(is_valid, output)]) for output in outputs]
