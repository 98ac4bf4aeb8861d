"""The step that adds interaction terms."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tidymod.core.errors import FormulaError, format_list
from tidymod.core.validation import check_integer, check_string
from tidymod.data.column import Column
from tidymod.data.table import MAX_TOTAL_COLUMNS, Table, check_size
from tidymod.dsl import selectors
from tidymod.dsl.selector_nodes import NameSelector, Selector
from tidymod.formulas.model_matrix import (
    CodedTerm,
    VariableEvaluator,
    iter_term_columns,
    learn_term_encodings,
)
from tidymod.formulas.parser import SyntaxNode
from tidymod.formulas.terms import DOT, Formula, expand_terms
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step


def _evaluate_constant(node: SyntaxNode) -> Any:
    if node.is_call_to("c"):
        return [_evaluate_constant(arg) for arg in node.args]
    if node.is_chain_of(":"):
        first, last = (
            check_integer("each end of `:`", _evaluate_constant(end), 0, MAX_TOTAL_COLUMNS)
            for end in node.args[:2]
        )
        return range(first, last + 1)
    if node.kind != "constant":
        raise FormulaError(f"A selector in a formula takes text in quotes or numbers, not `{node}`.")
    return int(node.value) if isinstance(node.value, float) else node.value


def _parse_selector(leaf: SyntaxNode) -> Selector:
    if leaf == DOT:
        return selectors.everything()
    if leaf.kind == "name":
        return NameSelector((leaf.value,))
    if not leaf.is_call_to(*selectors.__all__):
        raise FormulaError(f"`{leaf}` is neither a column nor a selector. Compute it first, with a step.")
    arguments = list(zip(leaf.keywords, map(_evaluate_constant, leaf.args), strict=True))
    keywords = {key.replace(".", "_"): value for key, value in arguments if key}
    try:
        return getattr(selectors, leaf.value)(*(value for key, value in arguments if not key), **keywords)
    except TypeError as error:
        raise FormulaError(f"Cannot read the selector `{leaf}`: {error}") from None


def _check_formula(name: str, value: Any) -> Formula:
    if isinstance(value, Formula):
        return value
    formula = Formula.from_text(value if "~" in check_string(name, value) else f"~ {value}", two_sided=False)
    _collect_selectors(formula)
    return formula


def _collect_selectors(formula: Formula) -> list[Selector]:
    leaf_selectors: list[Selector] = []

    def collect_selector(leaf: SyntaxNode) -> list[SyntaxNode]:
        leaf_selectors.append(_parse_selector(leaf))
        return [leaf]

    expand_terms(formula.right, collect_selector)
    return leaf_selectors


class InteractionState(NamedTuple):
    terms: list[CodedTerm]
    names: tuple[str, ...]
    columns: tuple[str, ...]  # names of the input columns


class Interact(Step):
    terms: Any = None  # a `Formula`
    sep: str = "_x_"
    keep_original_cols: bool = True
    action = "Interactions with"
    has_selectors = False
    checks = {"terms": _check_formula, "sep": check_string}

    def learn(self, table: Table, columns: Sequence[str]) -> InteractionState:
        def expand_selector(leaf: SyntaxNode) -> list[SyntaxNode]:
            return [SyntaxNode("name", name) for name in _parse_selector(leaf).resolve_names(table.columns)]

        interactions = [
            term for term in expand_terms(self.terms.right, expand_selector).terms if len(term) > 1
        ]
        input_names = tuple(dict.fromkeys(variable.value for term in interactions for variable in term))
        if not interactions:
            self.emit_warning(f"`{self.terms!r}` matches no pair of columns, so it adds no columns.")
        if factor_names := [name for name in input_names if table[name].is_nominal]:
            self.emit_warning(
                f"Columns {format_list(factor_names)} are factors. Consider applying step_dummy() first."
            )
        check_size(len(table), len(interactions), f"`{self.terms!r}`")
        # With its main effects included, a factor's interactions omit its first level, as in R.
        main_effects = [(SyntaxNode("name", name),) for name in input_names]
        variables = VariableEvaluator(table, {}, self.describe_location())
        terms = learn_term_encodings(main_effects + interactions, True, variables, "traditional", False)[
            len(main_effects) :
        ]
        names = tuple(name.replace(":", self.sep).replace("`", "") for term in terms for name in term.names)
        return InteractionState(terms, names, input_names)

    def apply(self, table: Table, columns: Sequence[str], learned: InteractionState) -> Table:
        variables = VariableEvaluator(table, {}, self.describe_location())
        roles = self.new_roles
        new_columns = (
            Column(column.values, "double", roles)
            for term in learned.terms
            for column in iter_term_columns(term, variables)
        )
        table = table.add(dict(zip(learned.names, new_columns, strict=True)))
        return table if self.keep_original_cols else table.drop(learned.columns)

    def also_reads(self, learned: InteractionState) -> Sequence[str]:
        return learned.columns

    def may_read(self, name: str, column: Column) -> bool:
        return any(
            selector.matches_column(name, column) is not False for selector in _collect_selectors(self.terms)
        )

    def format_terms(self) -> list[str]:
        return [str(self.terms.right)]

    def tidy(self, columns: Sequence[str], learned: InteractionState) -> Mapping[str, Any]:
        return {"terms": [term.label for term in learned.terms]}


@step(Interact)
def step_interact(
    recipe: Recipe,
    terms: str,
    role: str | None = "predictor",
    sep: str = "_x_",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add products of columns, so that one predictor's effect can depend on another.

    The terms are written as in a model formula, and only those with two or more columns are added. Encode
    factors with `step_dummy` first and select their indicators. A factor in a term gives one product for each
    level after the first, with a warning.

    Parameters
    ----------
    {recipes.recipe}
    terms : str
        A one-sided formula of column names and selectors, such as `"~ x:starts_with('z_')"` or
        `"~ (a + b + c)^2"`. The `~` is optional.
    {recipes.role}
    sep : str, default "_x_"
        The text between the column names in the name of a product.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_dummy, step_ratio

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (one row for each interaction) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_interact("~ hp:wt")
    >>> juice(prep(rec)).head(3)
          hp     wt   mpg  hp_x_wt
    0  110.0  2.620  21.0   288.20
    1  110.0  2.875  21.0   316.25
    2   93.0  2.320  22.8   215.76
    """
