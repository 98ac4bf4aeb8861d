"""Reads the arguments of a formula's smooth term, such as `s(x, k = 5, by = g)`."""

from typing import Any, NamedTuple

from tidymod.core.errors import ArgumentError, FormulaError, format_list
from tidymod.core.validation import check_bool, check_choice, check_integer
from tidymod.formulas.parser import SyntaxNode

MAX_SMOOTH_SIZE = 1000
MAX_SMOOTH_VARIABLES = 6
_OPTION_NAMES = ("k", "bs", "by", "m", "fx")
_ABBREVIATED_LOGICALS = {"T": True, "F": False}


class SmoothTerm(NamedTuple):
    variables: tuple[SyntaxNode, ...]
    by: SyntaxNode | None
    basis: str  # "tp" or "cr"
    size: int | None  # `k`; None selects the basis's default
    order: int | None  # `m`
    is_fixed: bool  # `fx`: whether the smooth has no penalty

    @property
    def all_variables(self) -> tuple[SyntaxNode, ...]:
        return self.variables if self.by is None else (*self.variables, self.by)

    @property
    def label(self) -> str:
        return f"s({','.join(map(str, self.variables))})"


def _read_constant(name: str, node: SyntaxNode) -> Any:
    if node.kind == "name" and node.value in _ABBREVIATED_LOGICALS:
        return _ABBREVIATED_LOGICALS[node.value]
    if node.kind != "constant":
        raise ArgumentError(f"`{name}` must be one constant, not `{node}`.")
    return node.value


def _build_smooth_term(call: SyntaxNode) -> SmoothTerm:
    pairs = list(zip(call.keywords, call.args, strict=True))
    variables = tuple(node for keyword, node in pairs if not keyword)
    nodes = {keyword: node for keyword, node in pairs if keyword}
    if unknown_names := nodes.keys() - _OPTION_NAMES:
        raise ArgumentError(
            f"s() has no argument `{min(unknown_names)}`. It takes {format_list(_OPTION_NAMES)}."
        )
    if not 0 < len(set(variables)) == len(variables) <= MAX_SMOOTH_VARIABLES:
        raise ArgumentError(f"s() takes 1 to {MAX_SMOOTH_VARIABLES} different variables.")
    if any(not node.get_column_names() or "." in node.get_column_names() for node in variables):
        raise ArgumentError("s() takes variables by name, and its options by keyword, as in s(x, k = 5).")
    by = nodes.pop("by", None)
    if str(nodes.get("k")) == "-1":  # R's way to ask for the default
        del nodes["k"]
    options = {name: _read_constant(name, node) for name, node in nodes.items()}
    basis = check_choice("bs", options.get("bs", "tp"), ("tp", "cr"))
    if basis == "cr" and (len(variables) > 1 or "m" in options):
        raise ArgumentError('bs = "cr" takes one variable and no `m`. Use bs = "tp".')
    size = check_integer("k", options["k"], 2, MAX_SMOOTH_SIZE) if "k" in options else None
    order = check_integer("m", options["m"], 1, 5) if "m" in options else None
    return SmoothTerm(variables, by, basis, size, order, check_bool("fx", options.get("fx", False)))


def parse_smooth_term(call: SyntaxNode) -> SmoothTerm:
    try:
        return _build_smooth_term(call)
    except ArgumentError as error:
        raise FormulaError(f"In `{call}`: {error}") from None
