"""Lowers a formula's variables and the columns of its design matrix."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import singledispatch
from typing import Any

from tidymod.data.factor_levels import format_level
from tidymod.formulas.design_encoder import FormulaPartInfo
from tidymod.formulas.functions import (
    FACTOR_FUNCTIONS,
    Binner,
    RawPolynomial,
    Standardizer,
    get_function_name,
)
from tidymod.formulas.model_matrix import CodedTerm, CodedVariable
from tidymod.formulas.parser import SyntaxNode
from tidymod.interop.sql import bases, functions
from tidymod.interop.sql.conversions import restrict_levels, to_number, to_text
from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.functions import NUMPY_FUNCTIONS
from tidymod.interop.sql.terms import (
    LITERAL,
    Columns,
    Term,
    choose,
    coalesce,
    compare,
    encode_levels,
    look_up,
    make_condition,
    make_membership_condition,
    search_edges,
    select_case,
    to_logical,
    to_term,
)
from tidymod.solvers.bases import OrthogonalPolynomials, PiecewisePolynomial

type Value = Any  # a term, or a list of terms for a basis or for `c()`

_COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "=", "!=": "<>"}
_NUMPY_NAMES = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "power", "%%": "remainder",
    "%/%": "floor_divide", "&": "logical_and", "|": "logical_or", "||": "logical_or", "abs": "absolute",
    "ceiling": "ceil", "pmin": "minimum", "pmax": "maximum",
}  # fmt: skip
_PREFIX_NAMES = {"-": "negative", "+": "positive", "!": "logical_not"}


def _get_constant(term: Term) -> Any:
    if term.template != LITERAL:
        raise NotLowerableError("a computed argument")
    return bool(term.value) if term.kind == "logical" else term.value


def _list_levels(values: Value) -> list[str]:
    return [format_level(_get_constant(term)) for term in (values if isinstance(values, list) else [values])]


def _lower_membership(x: Term, table: Value) -> Term:
    levels = _list_levels(table)
    return coalesce(to_logical(make_membership_condition(to_text(x, levels), levels)), False)


def _lower_operator(symbol: str, left: Value, right: Value) -> Value:
    if symbol == "%in%":
        return _lower_membership(left, right)
    if symbol == ":":
        first, last = _get_constant(left), _get_constant(right)
        return [to_term(first + math.copysign(i, last - first)) for i in range(int(abs(last - first)) + 1)]
    if symbol in ("==", "!=") and left.kind == "text":
        return compare(left, _COMPARISONS[symbol], format_level(_get_constant(right)))
    if symbol in _COMPARISONS:
        return compare(to_number(left), _COMPARISONS[symbol], to_number(right))
    return NUMPY_FUNCTIONS[_NUMPY_NAMES[symbol]](to_number(left), to_number(right))


def _lower_factor(
    training_levels: Sequence[str], x: Term, levels: Value = None, labels: Value = None, ordered: Value = None
) -> Term:
    """The order of the levels, and so `ordered`, is already part of the term's encoding."""
    kept_levels = training_levels if levels is None else _list_levels(levels)
    text = to_text(x, kept_levels)
    if labels is not None:
        return look_up(text, kept_levels, _list_levels(labels))
    return text if levels is None else restrict_levels(text, kept_levels)


def _lower_ifelse(test: Term, yes: Term, no: Term) -> Term:
    return choose(test, yes, no) if yes.kind == "text" else choose(test, to_number(yes) * 1, to_number(no))


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "I": lambda x: x,
    "c": lambda *items: list(items),
    "log": lambda x, base=None: functions.log(to_number(x)) / (1 if base is None else functions.log(base)),
    "round": lambda x, digits=None: functions.round_half_even(
        to_number(x), 0 if digits is None else int(_get_constant(digits))
    ),
    "ifelse": _lower_ifelse,
    "is_na": functions.is_missing,
    "as_numeric": lambda x: to_number(x) * 1,
    "as_integer": lambda x: functions.truncate(to_number(x)),
    "as_character": lambda x: to_text(x),
}


@singledispatch
def lower_learned_function(learned: Any, x: Term) -> Value:
    """Apply what a function such as `ns` learned from the training rows."""
    raise NotLowerableError


lower_learned_function.register(PiecewisePolynomial, bases.lower_piecewise_polynomial)
lower_learned_function.register(OrthogonalPolynomials, bases.lower_orthogonal_polynomials)
lower_learned_function.register(RawPolynomial, lambda learned, x: bases.list_powers(x, learned.degree))
lower_learned_function.register(Standardizer, lambda learned, x: (x - learned.centre) / learned.scale)
lower_learned_function.register(float, lambda learned, x: to_term(learned))


@lower_learned_function.register
def _lower_cut(learned: Binner, x: Term) -> Term:
    level = search_edges(x, "<=" if learned.right else "<", learned.edges, [None, *learned.levels, None])
    end = 0 if learned.right else -1
    return select_case(
        [(make_condition(x, "=", learned.edges[end]), learned.levels[end])] if learned.closed else [], level
    )


class FormulaLowering:
    """Lowers the variables of one formula, each once."""

    def __init__(
        self, columns: Columns, function_state: Mapping[str, Any], allows_novel_levels: bool = False
    ) -> None:
        self.columns, self.function_state = columns, function_state
        self.allows_novel_levels = allows_novel_levels
        self._values: dict[SyntaxNode, Value] = {}

    def lower_variable(self, node: SyntaxNode) -> Value:
        if node not in self._values:
            try:
                self._values[node] = self._lower_node(node)
            except NotLowerableError as error:
                raise NotLowerableError(f"{error} in `{node}`" if str(error) else f"`{node}`") from None
        return self._values[node]

    def _lower_node(self, node: SyntaxNode) -> Value:
        if node.kind == "name":
            return (
                self.columns[node.value]
                if node.value in self.columns or node.value != "pi"
                else to_term(math.pi)
            )
        if node.kind == "constant":
            return to_term(node.value)
        if node.kind == "call":
            return self._lower_call(node)
        result, *operands = map(self._lower_node, node.args)
        if node.kind == "prefix":
            if node.value == "-" and result.template == LITERAL:
                return to_term(-result.value)
            return NUMPY_FUNCTIONS[_PREFIX_NAMES[node.value]](to_number(result))
        for symbol, operand in zip(node.value or (), operands, strict=True):
            result = _lower_operator(symbol, result, operand)
        return result

    def _lower_call(self, node: SyntaxNode) -> Value:
        name = get_function_name(node)
        if str(node) in self.function_state and name not in (*FACTOR_FUNCTIONS, *_FUNCTIONS):
            x = node.args[node.keywords.index("x" if "x" in node.keywords else "")]
            return lower_learned_function(self.function_state[str(node)], to_number(self._lower_node(x)))
        pairs = list(zip(node.keywords, map(self._lower_node, node.args), strict=True))
        args, kwargs = [value for key, value in pairs if not key], {key: value for key, value in pairs if key}
        if name in FACTOR_FUNCTIONS:
            levels = self.function_state.get(str(node), ())
            return to_text(args[0], levels) if name == "relevel" else _lower_factor(levels, *args, **kwargs)
        if name in _FUNCTIONS:
            return _FUNCTIONS[name](*args, **kwargs)
        if (function := NUMPY_FUNCTIONS.get(_NUMPY_NAMES.get(name, name))) is None:
            raise NotLowerableError(f"{node.value}()")
        return function(*(to_number(value) for _, value in pairs))

    def _encode_variable(self, coded: CodedVariable) -> list[Term]:
        value = self.lower_variable(coded.variable)
        if coded.levels is None:
            return value if isinstance(value, list) else [to_number(value)]
        levels = coded.levels + coded.unseen
        is_novel_zero = self.allows_novel_levels and coded.is_indicators and not coded.as_codes
        codes = encode_levels(to_text(value, levels), levels, len(levels) if is_novel_zero else None)
        if coded.as_codes:
            return [codes]
        return bases.lower_contrasts(codes, len(coded.levels), len(coded.labels), coded.contrasts)

    def lower_term(self, term: CodedTerm) -> list[Term]:
        """Return the columns of `term`, in the order of `term.names`."""
        columns, *factors = map(self._encode_variable, term.variables)
        for factor in factors:
            columns = [left * right for right in factor for left in columns]
        return columns

    def lower_part(self, part: FormulaPartInfo) -> list[Term]:
        """Return the columns of the design matrix, without the intercept."""
        by_term = (
            [to_number(self.columns[term])] if isinstance(term, str) else self.lower_term(term)
            for term in part.terms
        )
        return [column for columns in by_term for column in columns]
