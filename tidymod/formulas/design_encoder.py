"""The node that encodes a table as a `Design`, from a formula or from the column roles."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, FormulaError, format_list, warn
from tidymod.data.case_weights import check_weights
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_syntactic_name
from tidymod.data.saved_index import are_row_numbers, is_ambiguous_index_name, is_index_name
from tidymod.data.sparse_column import has_no_ones
from tidymod.data.table import Table
from tidymod.formulas.design import Design, RandomEffectGroup
from tidymod.formulas.functions import as_numbers
from tidymod.formulas.model_matrix import (
    CodedTerm,
    IndicatorMode,
    VariableEvaluator,
    iter_term_columns,
    learn_term_encodings,
)
from tidymod.formulas.parser import SyntaxNode
from tidymod.formulas.response import (
    evaluate_binomial_counts,
    get_outcome_variables,
    get_variable_name,
    is_binomial_response,
)
from tidymod.formulas.smooth_terms import SmoothTerm
from tidymod.formulas.terms import DOT, ExpandedTerms, Formula, Term, make_dot_expander
from tidymod.plan.nodes import Transformer

_MIN_WIDE_COLUMNS, _MAX_HOISTED_ROWS = 100, 5000


class FormulaPartInfo(NamedTuple):
    """One encoded right-hand side. A term that is a plain numeric column is stored as that column's name."""

    terms: tuple[str | CodedTerm, ...]
    names: tuple[str, ...]
    intercept: bool
    offsets: tuple[SyntaxNode, ...]

    @property
    def coefficient_names(self) -> list[str]:
        return ["(Intercept)", *self.names] if self.intercept else list(self.names)

    def get_term_ranges(self) -> dict[str, range]:
        """Map each term's label to its range of indices in `names`."""
        spans, start = {}, 0
        for term in self.terms:
            label, width = (term, 1) if isinstance(term, str) else (term.label, len(term.names))
            spans[label], start = range(start, start + width), start + width
        return spans


class DesignInfo(NamedTuple):
    """The fitted state of a `DesignEncoder`."""

    parts: tuple[FormulaPartInfo, ...]  # two for `count | zero`
    # For each `(x | g)`: the effects, the grouping variables and their levels.
    random_effects: tuple[tuple[FormulaPartInfo, Term, tuple[str, ...]], ...]
    strata: Term
    strata_levels: tuple[str, ...]
    outcomes: tuple[str, ...]
    response: SyntaxNode | None
    required_columns: tuple[str, ...]  # the columns that prediction requires
    function_state: dict[str, Any]  # the state of functions such as ns() and scale(), by the text of the call
    schema: dict[str, Column]  # of the input table
    empty_indicators: tuple[str, ...] = ()  # a recipe's indicator columns that are 0 in every training row
    smooths: tuple[tuple[SmoothTerm, FormulaPartInfo], ...] = ()  # each `s()`, and its variables
    clusters: Term = ()  # the arguments of `id_var()`, which prediction does not require


def iter_formula_variables(parts: Sequence[ExpandedTerms]) -> Iterator[SyntaxNode]:
    for part in parts:
        yield from (variable for term in part.terms for variable in term)
        yield from (*part.offsets, *part.strata, *part.clusters)
        yield from (variable for smooth in part.smooths for variable in smooth.all_variables)
        for effects, group in part.random_effects:
            yield from (*iter_formula_variables([effects]), *group)


def _cross_factors(variables: VariableEvaluator, term: Term) -> Column:
    """Return a factor whose levels are the observed combinations of the variables in `term`."""
    cells = variables.get_column(term[0]).as_factor()
    for variable in term[1:]:
        other = variables.get_column(variable).as_factor()
        pairs = cells.values.astype(np.int64) * len(other.levels) + other.values
        codes, observed_pairs = pd.factorize(
            np.where(cells.missing | other.missing, np.nan, pairs), sort=True
        )
        code_pairs = (divmod(int(pair), len(other.levels)) for pair in observed_pairs)
        cells = Column(
            codes, "factor", levels=tuple(f"{cells.levels[a]}:{other.levels[b]}" for a, b in code_pairs)
        )
    return cells


@lru_cache(maxsize=65536)  # each resample quotes the same names
def _is_syntactic_name(name: str) -> bool:
    return make_syntactic_name(name) == name


def _quote_name(name: str) -> str:
    return name if _is_syntactic_name(name) else "`" + name.replace("`", "\\`") + "`"


def _find_non_numeric(table: Table, names: list[str]) -> list[str]:
    columns = zip(names, table.get_columns(names), strict=True)
    return [name for name, column in columns if column.kind != "double" and not column.is_numeric]


class DesignEncoder(Transformer):
    formula: Formula | None = None  # None selects every predictor
    indicators: IndicatorMode = "traditional"
    drop_unused: bool = False
    # "formula" quotes names as R's formulas do, "bare" never quotes, "quoted" quotes any non-syntactic name.
    naming: str = "formula"
    weights: str | None = None
    has_intercept_column: bool = True  # False gives the first factor all its levels, as R's hardhat does
    allows_novel_levels: bool = False  # a novel level is 0 in every indicator, instead of missing

    def format_label(self) -> str:
        return "design" if self.formula is None else f"design({self.formula!r})"

    def describe_location(self) -> str:
        return "the model's predictors" if self.formula is None else "the formula"

    def may_read(self, name: str, column: Column) -> bool:
        return self.formula is not None and name in self.formula.names

    def get_required_columns(self, state: DesignInfo, outputs: Set[str]) -> Set[str]:
        return set(state.required_columns)

    def should_hoist(self, table: Table) -> bool:
        """Wide numeric data are encoded once, since a split would spend its time on the column objects."""
        if len(table.columns) < _MIN_WIDE_COLUMNS or len(table) > _MAX_HOISTED_ROWS:
            return False
        predictors = [column for column in table.columns.values() if "predictor" in column.roles]
        return (
            (self.formula is None or self.formula.right == DOT)
            and set(map(type, predictors)) == {Column}
            and {column.kind for column in predictors} <= {"double", "integer"}
            and not (self.drop_unused and any(column.origin == "derived" for column in predictors))
        )

    def _check_no_index(self, predictors: list[str], table: Table) -> None:
        for name in [*filter(is_index_name, predictors), *filter(is_ambiguous_index_name, predictors)]:
            if self.formula is not None and (name in self.formula.names or "." not in self.formula.names):
                continue
            is_index = self.formula is None and is_index_name(name)  # `.` already excludes such a column
            if is_ambiguous_index_name(name) and table[name].kind == "integer":
                distinct_rows = np.unique(table.row_indices, return_index=True)[1]  # a bootstrap repeats rows
                is_index = are_row_numbers(table[name].values[distinct_rows])
            if is_index:
                raise DataError(
                    f"Column {name!r} is a predictor, but it holds a frame's index, and row numbers can leak "
                    "the outcome. Drop it, as with read_csv(index_col=0) or reset_index(drop=True), or "
                    "rename it to use it as a predictor."
                )

    def fit_table(self, table: Table) -> DesignInfo:
        design_info = self._learn_design_info(table)
        if not self.drop_unused:
            return design_info
        derived = (name for name in design_info.required_columns if table[name].origin == "derived")
        return design_info._replace(
            empty_indicators=tuple(name for name in derived if has_no_ones(table[name]))
        )

    def _learn_design_info(self, table: Table) -> DesignInfo:
        variables = VariableEvaluator(table, {}, self.describe_location())
        predictors = [
            name
            for name, column in table.columns.items()
            if "predictor" in column.roles and "outcome" not in column.roles
        ]
        if weights := [name for name in predictors if table.columns[name].weighting]:
            raise DataError(
                f"Column {weights[0]!r} holds case weights, so it cannot be a predictor. Name it in "
                "add_case_weights() or `case_weights`, or leave it out."
            )
        self._check_no_index(predictors, table)
        if self.formula is None:
            outcomes = tuple(table.get_names_with_role("outcome"))
            part = self._build_part_from_roles(predictors, variables)
            return DesignInfo((part,), (), (), (), outcomes, None, tuple(predictors), {}, table.get_schema())
        response = self.formula.response
        outcomes = tuple(map(get_variable_name, get_outcome_variables(response) if response else ()))
        if self.formula.right == DOT and not _find_non_numeric(table, predictors):
            # Wide data are mostly of this form, and need no term to be expanded or evaluated.
            predictors = [name for name in predictors if not is_index_name(name)]
            part = self._name_part_columns(list(predictors), True, ())
            return DesignInfo(
                (part,), (), (), (), outcomes, response, tuple(predictors), {}, table.get_schema()
            )
        sides = self.formula.expand_parts(make_dot_expander(predictors))
        # As in R, the response is dropped where it is also a term.
        sides = [
            side._replace(terms=tuple(term for term in side.terms if term != (response,))) for side in sides
        ]
        if len(sides) > 2 or not all(side.is_plain for side in sides[1:]):
            raise FormulaError("A formula may have one bare `|`, and only plain terms after it.")
        strata = sides[0].strata
        predictor_variables = iter_formula_variables([side._replace(clusters=()) for side in sides])
        names = (name for variable in predictor_variables for name in variable.get_column_names())
        return DesignInfo(
            tuple(self._build_part_from_terms(side, variables) for side in sides),
            tuple(
                (
                    self._build_part_from_terms(effects, variables),
                    group,
                    _cross_factors(variables, group).drop_unused_levels().levels,
                )
                for effects, group in sides[0].random_effects
            ),
            strata,
            _cross_factors(variables, strata).drop_unused_levels().levels if strata else (),
            outcomes,
            response,
            tuple(name for name in dict.fromkeys(names) if name in table),
            variables.function_state,
            table.get_schema(),
            smooths=tuple((term, self._build_smooth_part(term, variables)) for term in sides[0].smooths),
            clusters=sides[0].clusters,
        )

    def _build_smooth_part(self, smooth: SmoothTerm, variables: VariableEvaluator) -> FormulaPartInfo:
        for variable in smooth.all_variables:
            if variables.get_column(variable).is_nominal and variable in smooth.variables:
                raise DataError(
                    f"`{smooth.label}` needs numbers, but `{variable}` is a factor. Use it as `by`."
                )
        terms = learn_term_encodings(
            [(variable,) for variable in smooth.all_variables], True, variables, "none", False
        )
        return self._name_part_columns(list(terms), False, ())

    def _build_part_from_roles(self, predictors: list[str], variables: VariableEvaluator) -> FormulaPartInfo:
        non_numeric_names = _find_non_numeric(variables.table, predictors)
        terms = [(SyntaxNode("name", name),) for name in non_numeric_names]
        coded = dict(
            zip(
                non_numeric_names,
                learn_term_encodings(terms, True, variables, self.indicators, self.drop_unused),
                strict=True,
            )
        )
        return self._name_part_columns([coded.get(name, name) for name in predictors], True, ())

    def _build_part_from_terms(self, side: ExpandedTerms, variables: VariableEvaluator) -> FormulaPartInfo:

        terms: list[str | CodedTerm] = []
        for term in learn_term_encodings(
            side.terms,
            side.intercept and self.has_intercept_column,
            variables,
            self.indicators,
            self.drop_unused,
        ):
            first = term.variables[0].variable
            is_numeric_column = (
                len(term.variables) == 1 and first.kind == "name" and variables.get_column(first).is_numeric
            )
            terms.append(first.value if is_numeric_column else term)
        return self._name_part_columns(terms, side.intercept, side.offsets)

    def _name_part_columns(
        self, terms: list[str | CodedTerm], intercept: bool, offsets: tuple[SyntaxNode, ...]
    ) -> FormulaPartInfo:
        if set(map(type, terms)) == {str}:  # the columns of wide data mostly keep their names
            column_names = cast(tuple[str, ...], tuple(terms))
            if all(map(_is_syntactic_name, column_names)):
                return FormulaPartInfo(column_names, column_names, intercept, offsets)
        names: dict[str, None] = {}
        for term in terms:
            for name in (term,) if isinstance(term, str) else term.names:
                if self.naming == "quoted" or (self.naming == "formula" and isinstance(term, str)):
                    name = _quote_name(name)
                elif self.naming == "bare" and not isinstance(term, str):
                    name = name.replace("`", "")
                while name in names:  # as with a column "ab" beside the level "b" of a factor "a"
                    name += ".1"
                names[name] = None
        return FormulaPartInfo(tuple(terms), tuple(names), intercept, offsets)

    def encode_predictors(self, design_info: DesignInfo, table: Table) -> Design:
        """Return the design for `table`, which need not contain the outcome."""
        if unseen := [name for name in design_info.empty_indicators if not has_no_ones(table[name])]:
            warn(
                f"In {self.describe_location()}: the indicators {format_list(unseen)} are 0 in every "
                "training row, so new rows with those levels get the baseline's prediction. To pool new "
                "levels with rare ones, use step_other()."
            )
        variables = VariableEvaluator(
            table, design_info.function_state, self.describe_location(), self.allows_novel_levels
        )
        design, *others = (self._encode_part(part, variables, design_info) for part in design_info.parts)
        design.second = others[0] if others else None
        if design_info.strata:
            design.strata = _cross_factors(variables, design_info.strata).recode(design_info.strata_levels)
        design.groups = tuple(
            RandomEffectGroup(
                ":".join(map(str, term)),
                levels,
                _cross_factors(variables, term).recode(levels),
                self._encode_part(part, variables, design_info),
            )
            for part, term, levels in design_info.random_effects
        )
        if design_info.smooths:
            design.smooths = tuple(
                self._encode_part(part, variables, design_info) for _, part in design_info.smooths
            )
        return design

    def _encode_part(
        self, part: FormulaPartInfo, variables: VariableEvaluator, design_info: DesignInfo
    ) -> Design:
        table = variables.table
        columns = []
        for term_type, terms in groupby(part.terms, type):
            if issubclass(term_type, str):
                columns += table.get_columns(cast(Iterable[str], terms))
            else:
                for term in cast(Iterable[CodedTerm], terms):
                    columns += iter_term_columns(term, variables)
        design = Design(dict(zip(part.names, columns, strict=True)), table.row_indices)
        design.layout, design.intercept = design_info, part.intercept
        if part.offsets:
            design.offset = np.sum(
                [as_numbers(variables.get_column(offset)) for offset in part.offsets], axis=0
            )
        return design

    def transform_table(self, state: DesignInfo, table: Table) -> Design:
        design = self.encode_predictors(state, table)
        design.outcomes = tuple(table[name] for name in state.outcomes)
        variables = VariableEvaluator(table, state.function_state, self.describe_location())
        if state.clusters:
            design.clusters = _cross_factors(variables, state.clusters).values
        if state.response is not None and is_binomial_response(state.response):
            design.trials = evaluate_binomial_counts(state.response, variables)[1]
        if self.naming != "bare":  # only engines that name terms as lm does report a model frame
            design.source = table.select(state.required_columns)
        if self.weights is not None:
            design.case_weights = check_weights(table[self.weights].to_array())
            design.has_frequency_weights = table[self.weights].weighting == "frequency_weights"
        return design
