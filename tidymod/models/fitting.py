"""Builds and fits a pipeline from a model specification and a formula or predictor columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list, make_missing_column_error
from tidymod.core.warning_capture import suppress_warnings
from tidymod.data.case_weights import check_weights
from tidymod.data.column import WEIGHT_DTYPE_NAMES
from tidymod.data.pandas_interop import check_frame, get_column_indices, get_frame_schema
from tidymod.data.saved_index import is_index_name
from tidymod.data.sparse_interop import convert_sparse_matrix, is_scipy_sparse
from tidymod.dsl.aliases import ColumnName, Frame, SparseMatrix, Vector
from tidymod.dsl.generics import fit
from tidymod.dsl.pipe import implements, verb
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.dsl.siuba_adapter import is_symbolic
from tidymod.formulas.design_encoder import DesignEncoder, iter_formula_variables
from tidymod.formulas.response import ResponseNode
from tidymod.formulas.terms import DOT, Formula, make_dot_expander
from tidymod.models.model_fit import ModelFit
from tidymod.models.model_node import ModelNode
from tidymod.models.spec import ModelSpec
from tidymod.plan.executor import fit_pipeline
from tidymod.plan.nodes import PipelineSpec, SourceNode, Transformer

Roles = dict[str, tuple[str, ...]]
type CaseWeights = ColumnName | Vector | None
_WEIGHTS_COLUMN = "(weights)"


def get_formula_roles(formula: Formula, names: Sequence[str], weights: str | None = None) -> Roles:
    """Return the roles of the columns that `formula` reads, in the order of `names`."""
    if missing_names := formula.names.difference(names, (".", "pi")):
        raise make_missing_column_error(min(missing_names), names)
    outcomes = set(formula.response.get_column_names() if formula.response else ())
    other_names = [name for name in names if name not in outcomes and name != weights]
    if formula.right == DOT:  # wide data are mostly of this form, and need no term to be expanded
        predictors = {name for name in other_names if not is_index_name(name)}
    else:
        variables = iter_formula_variables(formula.expand_parts(make_dot_expander(other_names)))
        predictors = {name for variable in variables for name in variable.get_column_names()}
    roles: Roles = dict.fromkeys(predictors, ("predictor",))
    roles |= {name: (*roles.get(name, ()), "outcome") for name in outcomes}
    return {name: roles[name] for name in names if name in roles}


def build_model_pipeline(
    spec: ModelSpec,
    source: SourceNode,
    steps: Sequence[Transformer] = (),
    formula: Formula | None = None,
    weights: str | None = None,
    preprocessed: bool = False,
) -> PipelineSpec:
    """Return the pipeline that fits `spec`. `preprocessed` marks a workflow's formula, which R expands before
    it calls the engine.
    """
    spec.check_fittable()
    if formula is not None and spec.mode_definition.outcome_type.is_supervised:
        formula.check_sides(two_sided=True)
    engine = spec.engine_definition
    if weights is not None and source.roles.get(weights) != ("case_weights",):
        source = source.replace(roles={**source.roles, weights: ("case_weights",)})
    naming = ("quoted" if preprocessed else "formula") if engine.uses_lm_term_naming else "bare"
    encoder = DesignEncoder(
        formula=formula,
        indicators=(engine.formula_indicators if preprocessed else None) or engine.indicators,
        drop_unused=engine.uses_lm_term_naming and not preprocessed,
        naming=naming,
        weights=weights,
    )
    node = ModelNode(spec, engine, has_model_formula=formula is not None and not preprocessed)
    return PipelineSpec(source, (*steps, *ResponseNode.from_formula(formula), encoder), node)


def check_no_tunables(tunables: Sequence[Any]) -> None:
    if tunables:
        raise UsageError(
            f"A fit needs a value for {format_list(tunable.id for tunable in tunables)}, which tune() marks. "
            "Choose them with tune_grid(), and set them with finalize_workflow() or finalize_model()."
        )


def attach_case_weights(frame: pd.DataFrame, case_weights: Any) -> tuple[pd.DataFrame, str | None]:
    if case_weights is None:
        return frame, None
    if isinstance(case_weights, str) or is_symbolic(case_weights):
        return frame, select_single_name(get_frame_schema(frame), case_weights, "case_weights")
    weights = check_weights(case_weights)
    if len(weights) != len(frame):
        raise DataError(f"`case_weights` has {len(weights):,} values, but the data have {len(frame):,} rows.")
    if (dtype_name := getattr(getattr(case_weights, "dtype", None), "name", None)) in WEIGHT_DTYPE_NAMES:
        weights = pd.array(weights, dtype=dtype_name)
    weight_columns = [name for name, dtype in frame.dtypes.items() if dtype.name in WEIGHT_DTYPE_NAMES]
    return frame.drop(columns=weight_columns).assign(**{_WEIGHTS_COLUMN: weights}), _WEIGHTS_COLUMN


@implements(fit, ModelSpec)
def fit_formula(object: ModelSpec, formula: str, data: Frame, case_weights: CaseWeights = None) -> ModelFit:
    check_no_tunables(object.get_tunables())
    parsed = Formula.from_text(formula, two_sided=None)
    frame, weights = attach_case_weights(check_frame(data), case_weights)
    source = SourceNode(roles=get_formula_roles(parsed, list(get_column_indices(frame)), weights))
    return ModelFit.from_pipeline_output(
        fit_pipeline(build_model_pipeline(object, source, (), parsed, weights), frame)
    )


def _to_outcome_series(y: Any) -> pd.Series:
    if np.ndim(y) != 2:
        return pd.Series(y)
    if np.shape(y)[1] != 1:
        raise ArgumentError(f"`y` must be one column, not {np.shape(y)[1]}.")
    return pd.DataFrame(y).iloc[:, 0]


def _attach_outcome(frame: pd.DataFrame, outcome: pd.Series) -> tuple[pd.DataFrame, str]:
    """Return `frame` with the column `outcome`, and that column's name."""
    if len(outcome) != len(frame):
        raise DataError(f"`y` has {len(outcome):,} values, but `x` has {len(frame):,} rows.")
    column_index = get_column_indices(frame).get(str(outcome.name))
    if column_index is not None and frame.iloc[:, column_index].array.equals(outcome.array):
        raise DataError(
            f"`x` holds the outcome {str(outcome.name)!r} as a predictor. Drop that column from `x`."
        )
    name = "..y" if outcome.name is None or column_index is not None else str(outcome.name)
    frame = frame.copy(deep=False)
    with suppress_warnings(pd.errors.PerformanceWarning):  # each sparse column is its own pandas block
        frame[name] = outcome.array
    return frame, name


@verb(ModelSpec)
def fit_xy(
    object: ModelSpec,
    x: Frame | np.ndarray | SparseMatrix,
    y: Vector | pd.DataFrame | None = None,
    case_weights: CaseWeights = None,
) -> ModelFit:
    """Fit a model to predictors and an outcome that are separate objects.

    Use it in place of `fit` when there is no formula. Every column of `x` is a predictor, and factors are
    encoded as the engine requires. Rows are matched by position, not by index.

    Parameters
    ----------
    {models.spec}
    x : DataFrame, ndarray or SciPy sparse matrix
        The predictors. The columns of an array are named by their indices, and a sparse matrix stays sparse.
    y : array-like or None, default {default}
        The outcome: a vector or a frame of one column, with a value for each row of `x`. A cluster model
        needs none.
    case_weights : str, `_.name`, array-like or None, default {default}
        The case weights: a column of `x`, or one number for each row.

    Returns
    -------
    ModelFit
        The fitted model, for `predict`, `tidy` and the other reports.

    See Also
    --------
    fit

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> linear_reg() >> fit_xy(cars[["wt", "hp"]], cars["mpg"])
    parsnip model object
    <BLANKLINE>
    Coefficients:
      (Intercept)           wt           hp
          37.2273     -3.87783   -0.0317729
    """
    check_no_tunables(object.get_tunables())
    if is_scipy_sparse(x):
        x = convert_sparse_matrix(x)
    frame = pd.DataFrame(x) if isinstance(x, np.ndarray) else check_frame(x, "x")
    frame, weights = attach_case_weights(frame, case_weights)
    roles: Roles = dict.fromkeys(get_column_indices(frame), ("predictor",))
    if y is not None:
        frame, outcome_name = _attach_outcome(frame, _to_outcome_series(y))
        roles[outcome_name] = ("outcome",)
    source = SourceNode(roles=roles)
    return ModelFit.from_pipeline_output(
        fit_pipeline(build_model_pipeline(object, source, weights=weights), frame)
    )
