"""`Formula`, and the expansion of `+`, `-`, `:`, `*`, `^` and `/` into model terms."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from tidymod.core.errors import FormulaError
from tidymod.core.frozen import Frozen
from tidymod.core.validation import describe_value
from tidymod.data.saved_index import is_index_name
from tidymod.formulas.parser import SyntaxNode, parse_formula
from tidymod.formulas.smooth_terms import SmoothTerm, parse_smooth_term

MAX_PRODUCTS = 250_000  # the term products that expanding one formula may compute, including duplicates
MAX_TERM_ORDER = 32  # variables in one term
DOT = SyntaxNode("name", ".")

Term = tuple[SyntaxNode, ...]  # the variables that are multiplied together
# Maps a leaf to the variables that it expands to, such as `.` to all predictors.
VariableExpander = Callable[[SyntaxNode], Iterable[SyntaxNode]]


class ExpandedTerms(NamedTuple):
    """One right-hand side, expanded and in R's order."""

    terms: tuple[Term, ...]
    intercept: bool
    offsets: tuple[SyntaxNode, ...]
    strata: tuple[SyntaxNode, ...]
    # For each `(x | g)`: the terms of x, and the grouping variables.
    random_effects: tuple[tuple[ExpandedTerms, Term], ...]
    smooths: tuple[SmoothTerm, ...]
    clusters: tuple[SyntaxNode, ...]  # the arguments of `id_var()`

    @property
    def is_plain(self) -> bool:
        """Whether it has only terms and offsets."""
        return not (self.strata or self.random_effects or self.smooths or self.clusters)


class Formula(Frozen):
    text: str

    @classmethod
    def from_text(cls, text: Any, two_sided: bool | None = True) -> Formula:
        """Validate and parse the formula `text`. `two_sided=None` accepts it with or without a response."""
        if not isinstance(text, str):
            raise FormulaError(f'A formula is a string such as "y ~ x1 + x2", not {describe_value(text)}.')
        formula = cls(text)
        formula.check_sides(two_sided)
        return formula

    def check_sides(self, two_sided: bool | None) -> None:
        """Raise if the formula lacks a response when `two_sided` is True, or has one when it is False."""
        if (self.response is None) == two_sided:
            shape = 'an outcome, as in "y ~ x"' if two_sided else 'nothing before `~`, as in "~ a:b"'
            raise FormulaError(f"The formula {self.text!r} must have {shape}.")

    @cached_property
    def _parsed_sides(self) -> tuple[SyntaxNode | None, SyntaxNode]:
        tree = parse_formula(self.text)
        has_tilde = tree.is_chain_of("~") or (tree.kind, tree.value) == ("prefix", "~")
        nested = (node for side in tree.args for node in side.iter_nodes() if node.kind != "constant")
        if not has_tilde or len(tree.args) > 2 or any(n.is_chain_of("~") or n.value == "~" for n in nested):
            raise FormulaError(f'The formula {self.text!r} must have exactly one `~`, as in "y ~ x".')
        return (tree.args[0] if len(tree.args) == 2 else None, tree.args[-1])

    @property
    def response(self) -> SyntaxNode | None:
        return self._parsed_sides[0]

    @property
    def right(self) -> SyntaxNode:
        return self._parsed_sides[1]

    @cached_property
    def names(self) -> frozenset[str]:
        """The names of all referenced columns."""
        return frozenset(
            name for side in self._parsed_sides if side is not None for name in side.get_column_names()
        )

    def expand_parts(self, expand: VariableExpander) -> list[ExpandedTerms]:
        """Return the expanded right-hand side, split at each top-level `|`."""
        sides = self.right.args if self.right.is_chain_of("|") else (self.right,)
        return [expand_terms(side, expand) for side in sides]

    def check_computed_parts_in(self, other: Formula) -> None:
        """Raise if this workflow formula has a computed part that the model formula `other` omits."""
        own_parts, other_parts = (
            [part for side in formula._parsed_sides if side is not None for part in find_computed_parts(side)]
            for formula in (self, other)
        )
        if omitted_parts := [part for part in own_parts if part not in other_parts]:
            raise FormulaError(
                f"The model has a formula of its own, so that of add_formula() only chooses columns, and "
                f"`{omitted_parts[0]}` would be lost. Move it to the formula of add_model(), or use a recipe."
            )

    def __repr__(self) -> str:
        return f"{self.response or ''} ~ {self.right}".strip()


def find_computed_parts(side: SyntaxNode) -> list[SyntaxNode]:
    """Return the nodes of `side` that do more than add or remove columns by name."""
    return [
        n
        for n in side.iter_nodes()
        if n.kind == "call" or (n.kind == "chain" and not n.is_chain_of("+", "-"))
    ]


def make_dot_expander(columns: Iterable[str]) -> VariableExpander:
    """Return an expander of `.` to `columns`, except a saved index, which can leak the outcome."""
    variables = [SyntaxNode("name", name) for name in columns if not is_index_name(name)]
    return lambda leaf: variables if leaf == DOT else [leaf]


def expand_terms(side: SyntaxNode, expand: VariableExpander) -> ExpandedTerms:
    expander = _TermExpander(expand)
    index_sets = sorted(expander.expand_node(side, True), key=len)
    variables = list(expander.variables)
    terms = [tuple(variables[index] for index in sorted(term)) for term in index_sets]
    special: dict[str, list[SyntaxNode]] = {"offset": [], "strata": [], "id_var": []}
    ordinary_terms, smooths = [], []
    for term in terms:
        if any(variable.is_call_to("s") for variable in term):
            if len(term) > 1:
                raise FormulaError(
                    f"`{':'.join(map(str, term))}` crosses a smooth. Write s(x, by = g) or s(x, z)."
                )
            smooths.append(parse_smooth_term(term[0]))
        elif not any(variable.is_call_to(*special) for variable in term):
            ordinary_terms.append(term)
        elif len(term) > 1 or not term[0].args or (term[0].value == "offset" and len(term[0].args) > 1):
            name = next(variable.value for variable in term if variable.is_call_to(*special))
            raise FormulaError(f"`{':'.join(map(str, term))}` must be a term by itself, as in + {name}(x).")
        else:
            special[term[0].value].extend(term[0].args)
    offsets, strata, clusters = map(tuple, special.values())
    return ExpandedTerms(
        tuple(ordinary_terms),
        expander.intercept,
        offsets,
        strata,
        tuple(expander.random_effects),
        tuple(smooths),
        clusters,
    )


_TermSet = dict[frozenset[int], None]


class _TermExpander:
    """Expands formula operators. A term is a set of variable indices."""

    def __init__(self, expand: VariableExpander) -> None:
        self.expand = expand
        self.variables: dict[SyntaxNode, int] = {}
        self.intercept, self.product_count = True, 0
        self.random_effects: list[tuple[ExpandedTerms, Term]] = []

    def expand_node(self, node: SyntaxNode, is_added: bool) -> _TermSet:
        if node.kind == "brackets":
            if node.args[0].is_chain_of("|", "||"):
                return self._add_random_effect(node.args[0])
            return self.expand_node(node.args[0], is_added)
        if node.kind == "constant":
            if node.value not in (0, 1):
                raise FormulaError(f"{node} cannot be a term. Put arithmetic in I(), and names in backticks.")
            self.intercept = bool(node.value) == is_added
            return {}
        if node.kind == "prefix" and node.value in "+-":
            terms = self.expand_node(node.args[0], is_added == (node.value == "+"))
            return terms if node.value == "+" else {}
        if node.is_chain_of("^"):
            return self._expand_power(node.args[0], node.args[1], is_added)
        if node.is_chain_of("+", "-", "*", "/", ":", "%in%"):
            terms = self.expand_node(node.args[0], is_added)
            for operator, operand in zip(node.value, node.args[1:], strict=True):
                terms = self._apply_operator(
                    operator, terms, self.expand_node(operand, is_added != (operator == "-"))
                )
            return terms
        if node.is_chain_of("|", "||"):
            raise FormulaError(f"Put the random effect in brackets: ({node}).")
        indices = (self.variables.setdefault(variable, len(self.variables)) for variable in self.expand(node))
        return {frozenset([index]): None for index in indices}

    def _expand_power(self, base: SyntaxNode, power: SyntaxNode, is_added: bool) -> _TermSet:
        if not (isinstance(power.value, float) and power.value >= 1 and power.value.is_integer()):
            raise FormulaError(f"`^` crosses terms, so it needs a whole power. For {base}^{power}, use I().")
        terms = crossed = self.expand_node(base, is_added)
        for _ in range(min(int(power.value), len(terms)) - 1):
            crossed = self._apply_operator(":", terms, crossed)
        return crossed

    def _add_random_effect(self, bar: SyntaxNode) -> _TermSet:
        if len(bar.args) > 2:
            raise FormulaError(f"A random effect has one bar, as in (x | group), not ({bar}).")
        effects, groups = (expand_terms(side, self.expand) for side in bar.args)
        if not (effects.is_plain and groups.is_plain):
            raise FormulaError(f"A random effect takes only plain terms, not ({bar}).")
        blocks = [effects]
        if bar.value[0] == "||":
            blocks = [effects._replace(terms=())] if effects.intercept else []
            blocks += [effects._replace(terms=(term,), intercept=False) for term in effects.terms]
        self.random_effects += [(block, group) for group in groups.terms for block in blocks]
        return {}

    def _apply_operator(self, operator: str, left: _TermSet, right: _TermSet) -> _TermSet:
        if operator == "+":
            left.update(right)
            return left
        if operator == "-":
            for term in right:
                left.pop(term, None)
            return left
        if operator == "/":
            return left | self._cross_terms([frozenset().union(*left)], right)
        if operator == "%in%":
            return self._cross_terms(left, [frozenset().union(*right)])
        if operator not in "*:":
            raise FormulaError(f"`{operator}` is arithmetic, so put it inside I().")
        products = self._cross_terms(left, right)
        return left | right | products if operator == "*" else products

    def _cross_terms(self, left: Collection[frozenset[int]], right: Collection[frozenset[int]]) -> _TermSet:
        self.product_count += len(left) * len(right)
        if self.product_count > MAX_PRODUCTS:
            raise FormulaError(f"The formula expands to more than {MAX_PRODUCTS:,} terms.")
        products: _TermSet = {}
        for term in (first | second for first in left for second in right):
            if len(term) > MAX_TERM_ORDER:
                raise FormulaError(
                    f"A term may cross {MAX_TERM_ORDER} variables; the formula has one of {len(term):,}."
                )
            products[term] = None
        return products
