"""The left-hand side of a model's formula, and the node that computes it."""

from collections.abc import Set
from typing import Any

import numpy as np

from tidymod.core.errors import DataError, FormulaError
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.formulas.functions import INVERSE_FUNCTIONS, as_numbers, is_stateful_variable
from tidymod.formulas.model_matrix import VariableEvaluator
from tidymod.formulas.parser import SyntaxNode
from tidymod.formulas.terms import DOT, Formula
from tidymod.plan.nodes import Transformer
from tidymod.targets.outcomes import SURV_FUNCTIONS


def is_binomial_response(response: SyntaxNode | None) -> bool:
    """Return whether `response` has the form `cbind(successes, failures)`."""
    return response is not None and response.is_call_to("cbind") and len(response.args) == 2


def evaluate_binomial_counts(
    response: SyntaxNode, variables: VariableEvaluator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the successes and the trials of `cbind(successes, failures)`."""
    successes, failures = (as_numbers(variables.get_column(argument)) for argument in response.args)
    for argument, counts in zip(response.args, (successes, failures), strict=True):
        if (is_invalid := (counts < 0) | np.isinf(counts)).any():
            raise DataError(
                f"A model takes one outcome, or counts of successes and failures in cbind(), but "
                f"`{argument}` has the value {counts[is_invalid][0]:g}."
            )
    return successes, successes + failures


def get_outcome_variables(response: SyntaxNode) -> list[SyntaxNode]:
    """Return `response` itself, or the time and status arguments of `Surv()`."""
    if response.is_call_to(*SURV_FUNCTIONS):
        return [arg for arg in response.args if arg.kind != "constant"]
    if is_binomial_response(response):
        return [response]
    if response.is_call_to("cbind") or response.is_chain_of("+"):
        raise FormulaError(f"A model takes one outcome, but `{response}` has several. Fit one model to each.")
    return [response]


def get_variable_name(variable: SyntaxNode) -> str:
    return variable.value if variable.kind == "name" else str(variable)


class ResponseNode(Transformer):
    """Adds the column for a computed response, such as `log10(y)`."""

    variable: SyntaxNode = DOT

    @classmethod
    def from_formula(cls, formula: Formula | None) -> list[ResponseNode]:
        variables = (
            [] if formula is None or formula.response is None else get_outcome_variables(formula.response)
        )
        return [cls(variable=variable) for variable in variables if variable.kind != "name"]

    @property
    def is_stateless(self) -> bool:
        return not is_stateful_variable(self.variable)

    def format_label(self) -> str:
        return str(self.variable)

    def describe_location(self) -> str:
        return f"the formula's `{self.variable}`"

    def fit_table(self, table: Table) -> dict[str, Any]:
        function_state: dict[str, Any] = {}
        if not self.is_stateless:
            self.transform_table(function_state, table)
        return function_state

    def transform_table(self, state: dict[str, Any], table: Table) -> Table:
        variables = VariableEvaluator(table, state, self.describe_location())
        if is_binomial_response(self.variable):
            successes, trials = evaluate_binomial_counts(self.variable, variables)
            column = Column(successes / np.where(trials == 0, 1, trials))
        else:
            column = variables.get_column(self.variable)
        return table.set({str(self.variable): column.replace(roles=("outcome",))})

    def may_read(self, name: str, column: Column) -> bool:
        return name in self.variable.get_column_names()

    def get_required_columns(self, state: Any, outputs: Set[str]) -> Set[str]:
        return (outputs - {str(self.variable)}) | set(self.variable.get_column_names())

    def invert_column(self, state: Any, name: str, column: Column) -> Column | None:
        node, values = self.variable, column.numbers
        while node.kind != "name":
            if node.kind == "brackets" or node.is_call_to("I"):
                node = node.args[0]
            elif node.is_call_to(*INVERSE_FUNCTIONS) and len(node.args) == 1:
                node, values = node.args[0], INVERSE_FUNCTIONS[node.value](values)
            elif node.is_call_to("log") and node.args[1].kind == "constant":
                node, values = node.args[0], node.args[1].value ** values
            elif (
                node.kind == "chain"
                and node.value[-1] in _INVERSE_OPERATORS
                and node.args[-1].kind == "constant"
            ):
                values = _INVERSE_OPERATORS[node.value[-1]](values, node.args[-1].value)
                rest = node._replace(value=node.value[:-1], args=node.args[:-1])
                node = rest if rest.value else rest.args[0]
            else:
                return None
        return column.holding(values)


_INVERSE_OPERATORS = {"+": np.subtract, "-": np.add, "*": np.divide, "/": np.multiply}
