"""The model frame, which `augment` of lm and glm extends with diagnostics."""

import pandas as pd

from tidymod.data.table import Table
from tidymod.formulas.design import Design
from tidymod.formulas.functions import BasisMatrix
from tidymod.formulas.model_matrix import VariableEvaluator
from tidymod.formulas.response import get_variable_name


def build_model_frame(design: Design) -> pd.DataFrame:
    """Return R's model frame of a training design: the outcome, the formula's variables and the weights."""
    assert design.source is not None
    design_info, part = design.layout, design.layout.parts[0]
    variables = VariableEvaluator(design.source, design_info.function_state, "the formula")
    columns = design.outcome_columns
    for term in part.terms:
        if isinstance(term, str):
            columns[term] = design.source[term]
            continue
        for encoded_variable in term.variables:
            value = variables[encoded_variable.variable]

            if isinstance(value, BasisMatrix):
                labels = zip(encoded_variable.labels, value.matrix.T, strict=True)
                columns |= {label: design.outcomes[0].holding(values, "double") for label, values in labels}
            else:
                columns[get_variable_name(encoded_variable.variable)] = value
    columns |= {f"offset({offset})": variables.get_column(offset) for offset in part.offsets}
    frame = Table(columns, design.row_indices).to_frame(pd.Index(design.row_indices))
    return frame if design.case_weights is None else frame.assign(**{"(weights)": design.case_weights})
