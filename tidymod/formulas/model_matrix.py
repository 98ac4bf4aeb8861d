"""Encodes a formula's terms as numeric columns, with R's contrasts, names and order."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from tidymod.core.errors import DataError, format_list, warn
from tidymod.data.column import Column, check_categories, describe_column_type
from tidymod.data.factor_levels import normalize_text
from tidymod.data.sparse_block import make_indicator_matrix
from tidymod.data.sparse_column import SparseColumn
from tidymod.data.table import MAX_TOTAL_COLUMNS, Table, check_size
from tidymod.formulas.contrasts import (
    apply_contrasts,
    check_expandable,
    encode_known_levels,
    make_indicator_columns,
    uses_lazy_indicators,
)
from tidymod.formulas.evaluation import evaluate_variable
from tidymod.formulas.functions import BasisMatrix, as_numbers
from tidymod.formulas.parser import SyntaxNode
from tidymod.formulas.terms import Term
from tidymod.solvers.bases import compute_polynomial_contrasts

IndicatorMode = Literal["traditional", "one_hot", "none"]


class CodedVariable(NamedTuple):
    """The encoding of one variable in one term."""

    variable: SyntaxNode
    labels: tuple[str, ...]  # of its columns
    levels: tuple[str, ...] | None = None  # None for numbers
    contrasts: np.ndarray | None = None  # None for indicators of the last levels
    unseen: tuple[str, ...] = ()  # declared levels that no training row had, and that have no column
    as_codes: bool = False

    @property
    def is_indicators(self) -> bool:
        return self.levels is not None and self.contrasts is None


class CodedTerm(NamedTuple):
    label: str
    variables: tuple[CodedVariable, ...]
    names: tuple[str, ...]


class VariableEvaluator:
    """Evaluates a formula's variables on one table, and caches their values."""

    def __init__(
        self, table: Table, function_state: dict[str, Any], location: str, allows_novel_levels: bool = False
    ) -> None:
        self.allows_novel_levels = allows_novel_levels
        self.table, self.function_state, self.location = table, function_state, location
        self._values: dict[SyntaxNode, Column | BasisMatrix] = {}
        self._codes: dict[SyntaxNode, np.ndarray] = {}

    def __getitem__(self, variable: SyntaxNode) -> Column | BasisMatrix:
        if variable not in self._values:
            self._values[variable] = evaluate_variable(variable, self.table, self.function_state)
        return self._values[variable]

    def get_column(self, variable: SyntaxNode) -> Column:
        value = self[variable]
        if isinstance(value, BasisMatrix):
            raise DataError(f"`{variable}` has several columns, but one is needed here.")
        return value

    def get_codes(self, coded: CodedVariable) -> np.ndarray:
        """Return codes into `coded.levels + coded.unseen`."""
        if coded.variable not in self._codes:
            column = self.get_column(coded.variable).as_factor()
            name = str(coded.variable).strip("`")
            levels = (coded.levels or ()) + coded.unseen
            if self.allows_novel_levels and coded.is_indicators and not coded.as_codes:
                self._codes[coded.variable] = column.recode(levels, len(levels))
            else:
                self._codes[coded.variable] = encode_known_levels(name, column, levels, self.location)
            observed_unseen_levels = coded.unseen and (
                column.find_novel_levels(coded.levels or ()).keys() - column.find_novel_levels(levels)
            )
            if observed_unseen_levels:
                warn(
                    f"In {self.location}: no training row had the levels "
                    f"{format_list(sorted(observed_unseen_levels))} of {name!r}, so they get the baseline's "
                    "prediction."
                )
        return self._codes[coded.variable]


def learn_term_encodings(
    terms: Sequence[Term],
    intercept: bool,
    variables: VariableEvaluator,
    indicators: IndicatorMode,
    drop_unused: bool,
) -> list[CodedTerm]:
    """Learn each term's encoding. A factor drops its first level if an earlier term already spans it."""
    coded_terms = []
    is_intercept_spanned = intercept
    total_column_count = 0
    dense_column_count = 0
    # The earlier terms that contain each variable.
    terms_by_variable: dict[SyntaxNode, list[frozenset[SyntaxNode]]] = {}
    for term in terms:
        members, coded = frozenset(term), []
        for variable in term:
            value = variables[variable]
            if isinstance(value, BasisMatrix):
                column_count = value.matrix.shape[1]
                coded.append(
                    CodedVariable(
                        variable,
                        tuple(f"{variable}{i + 1 if column_count > 1 else ''}" for i in range(column_count)),
                    )
                )
            elif value.is_nominal or (value.kind == "logical" and indicators == "traditional"):
                other_variables = members - {variable}
                use_contrasts = not other_variables or any(
                    other_variables <= other
                    for other in terms_by_variable.get(next(iter(other_variables)), [])
                )
                if use_contrasts and not is_intercept_spanned:
                    use_contrasts, is_intercept_spanned = False, True
                coded.append(
                    _learn_factor_encoding(
                        variable, value.as_factor(), use_contrasts, indicators, drop_unused
                    )
                )
            elif value.is_opaque:
                raise DataError(
                    f"Column {str(variable)!r} holds {describe_column_type(value)}. Convert or remove it."
                )
            else:
                coded.append(CodedVariable(variable, (str(variable),)))
        label = ":".join(map(str, term))
        if len(coded) > 1 and any(coded_variable.as_codes for coded_variable in coded):
            raise DataError(
                f"This engine takes factors as they are, so it cannot cross one, as in `{label}`."
            )
        column_count = prod(len(coded_variable.labels) for coded_variable in coded)
        row_count = len(variables.table)
        total_column_count += column_count
        is_sparse = len(coded) == 1 and (
            isinstance(variables[term[0]], SparseColumn)
            or (coded[0].is_indicators and uses_lazy_indicators(row_count, column_count))
        )
        if not is_sparse:
            dense_column_count += column_count
        check_size(0, column_count, f"The term `{label}`")
        check_size(0, total_column_count, f"The terms up to `{label}`", MAX_TOTAL_COLUMNS)
        check_size(row_count, dense_column_count, f"The terms up to `{label}`", MAX_TOTAL_COLUMNS)
        names = tuple(
            ":".join(labels[::-1])
            for labels in product(*(coded_variable.labels for coded_variable in coded[::-1]))
        )
        coded_terms.append(CodedTerm(label, tuple(coded), names))
        for variable in term:
            terms_by_variable.setdefault(variable, []).append(members)
    return coded_terms


def _learn_factor_encoding(
    variable: SyntaxNode, column: Column, use_contrasts: bool, indicators: IndicatorMode, drop_unused: bool
) -> CodedVariable:
    label = str(variable)
    if variable.kind == "name":  # an explicit factor() call declares the values as categories
        check_categories(variable.value, column)
    if indicators == "none":
        return CodedVariable(variable, (label,), column.levels, as_codes=True)
    declared_levels = column.levels
    if (drop_unused and declared_levels != ("FALSE", "TRUE")) or variable.is_call_to("factor"):
        column = column.drop_unused_levels()
    check_expandable(label, column)
    levels = column.levels
    unseen = tuple(sorted(set(declared_levels) - set(column.levels)))
    has_all_levels = not use_contrasts or (indicators == "one_hot" and column.kind != "ordered")
    if len(levels) < 2 and not has_all_levels:
        raise DataError(
            f"Column {label!r} has fewer than two levels in training. Leave it out, or use step_zv()."
        )
    if has_all_levels or column.kind != "ordered":
        labels = tuple(label + normalize_text(level) for level in (levels if has_all_levels else levels[1:]))
        return CodedVariable(variable, labels, levels, None, unseen)
    suffixes = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, len(levels)))][: len(levels) - 1]
    contrasts = np.vstack(
        [compute_polynomial_contrasts(len(levels)), np.zeros((len(unseen), len(levels) - 1))]
    )
    return CodedVariable(variable, tuple(label + suffix for suffix in suffixes), levels, contrasts, unseen)


def _is_sparse_logical(value: Column | BasisMatrix, coded: CodedVariable) -> bool:
    """Whether `value` is a sparse logical column that is its own encoding."""
    is_own_encoding = coded.levels is None or (coded.levels == ("FALSE", "TRUE") and len(coded.labels) == 1)
    return isinstance(value, SparseColumn) and value.kind == "logical" and is_own_encoding


def iter_term_columns(term: CodedTerm, variables: VariableEvaluator) -> Iterator[Column]:
    """Yield the columns of `term`, in the order of `term.names`."""
    first, *others = term.variables
    value = variables[first.variable]
    if first.as_codes:
        kind = "ordered" if variables.get_column(first.variable).kind == "ordered" else "factor"
        yield Column(variables.get_codes(first), kind, levels=first.levels or ())
    elif not others and isinstance(value, Column) and value.is_numeric and first.levels is None:
        yield value
    elif not others and _is_sparse_logical(value, first):
        yield variables.get_column(first.variable).replace(kind="double", dtype=None)
    elif not others and first.is_indicators:
        count = len(first.levels or ())
        yield from make_indicator_columns(variables.get_codes(first), count - len(first.labels), count)
    else:
        arrays = _encode_variable(first, variables)
        for coded in others:
            arrays = [
                _multiply_columns(left, right)
                for right in _encode_variable(coded, variables)
                for left in arrays
            ]
        yield from map(Column, arrays)


def _multiply_columns(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left & right if left.dtype == right.dtype == bool else np.multiply(left, right, dtype=np.float64)


def _encode_variable(coded: CodedVariable, variables: VariableEvaluator) -> Any:
    value = variables[coded.variable]
    if isinstance(value, BasisMatrix):
        return value.matrix.T
    if coded.levels is None:
        return [value.values if value.is_numeric else as_numbers(value)]
    if coded.contrasts is not None:
        return apply_contrasts(variables.get_codes(coded), coded.contrasts)
    return make_indicator_matrix(
        variables.get_codes(coded), len(coded.levels) - len(coded.labels), len(coded.levels)
    )
