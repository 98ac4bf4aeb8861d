"""`leave_var_out_formulas`, which derives one formula for each omitted term."""

import pandas as pd

from tidymod.core.errors import FormulaError, format_list
from tidymod.core.validation import check_bool
from tidymod.data.column import WEIGHT_DTYPE_NAMES
from tidymod.data.pandas_interop import check_frame, get_column_indices
from tidymod.formulas.parser import SyntaxNode
from tidymod.formulas.terms import ExpandedTerms, Formula, make_dot_expander

MAX_TERMS = 2000  # the total length of the formulas is quadratic in the term count
_FULL_MODEL_NAME = "everything"


def _expand_formula(formula: Formula, frame: pd.DataFrame) -> ExpandedTerms:
    assert formula.response is not None
    outcome_names, column_indices = formula.response.get_column_names(), get_column_indices(frame)
    if missing_names := sorted(formula.names - {".", *column_indices}):
        raise FormulaError(f"The formula names {format_list(missing_names)}, which `data` does not have.")
    dtypes = frame.dtypes.tolist()
    predictor_names = [
        name
        for name, index in column_indices.items()
        if name not in outcome_names and dtypes[index].name not in WEIGHT_DTYPE_NAMES
    ]
    expanded, *other_parts = formula.expand_parts(make_dot_expander(predictor_names))
    if other_parts or not expanded.is_plain:
        raise FormulaError("leave_var_out_formulas() does not support `|`, s(), strata() or id_var().")
    if not 2 <= len(expanded.terms) <= MAX_TERMS:
        raise FormulaError(f"`formula` must have from 2 to {MAX_TERMS:,} terms, not {len(expanded.terms):,}.")
    return expanded


def leave_var_out_formulas(formula: str, data: pd.DataFrame, full_model: bool = True) -> dict[str, str]:
    """Create one formula for each term of a formula, without that term.

    Pass the result to `workflow_set` to measure how much each predictor adds. Terms that contain the omitted
    one are omitted with it: without `x`, there is no `x:z` and no `I(x^2)`. Offsets are kept.

    Parameters
    ----------
    formula : str
        A formula with an outcome and from 2 to 2,000 terms.
    data : DataFrame
        The data, whose columns `.` stands for.
    full_model : bool, default True
        Whether to add `formula` itself, under the name "everything".

    Returns
    -------
    dict
        The formulas, by the label of the omitted term.

    See Also
    --------
    workflow_set, model_parts

    Examples
    --------
    >>> leave_var_out_formulas("mpg ~ wt * hp", load_data("mtcars"), full_model=False)
    {'wt': 'mpg ~ hp', 'hp': 'mpg ~ wt', 'wt:hp': 'mpg ~ wt + hp'}

    """
    parsed = Formula.from_text(formula)
    expanded = _expand_formula(parsed, check_frame(data))
    labels = [":".join(map(str, term)) for term in expanded.terms]
    term_indices_by_node: dict[SyntaxNode, set[int]] = {}
    for index, term in enumerate(expanded.terms):
        for node in (node for variable in term for node in variable.iter_nodes()):
            term_indices_by_node.setdefault(node, set()).add(index)
    fixed_labels = [f"offset({offset})" for offset in expanded.offsets] + (
        [] if expanded.intercept else ["0"]
    )
    formulas = {}
    for label, term in zip(labels, expanded.terms, strict=True):
        omitted_indices = set.intersection(*(term_indices_by_node[variable] for variable in term))
        kept_labels = [other for index, other in enumerate(labels) if index not in omitted_indices]
        formulas[label] = f"{parsed.response} ~ {' + '.join(kept_labels + fixed_labels) or '1'}"
    if not check_bool("full_model", full_model):
        return formulas
    if _FULL_MODEL_NAME in formulas:
        raise FormulaError(f"The term {_FULL_MODEL_NAME!r} has the full model's name. Pass full_model=False.")
    return formulas | {_FULL_MODEL_NAME: formula}
