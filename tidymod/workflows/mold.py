"""`extract_mold`: the preprocessed training rows of a fitted workflow, as hardhat arranges them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError, redirect_warnings
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.dsl.pipe import generic, implements
from tidymod.formulas.design_encoder import DesignEncoder
from tidymod.formulas.terms import Formula
from tidymod.recipes.recipe import Recipe
from tidymod.recipes.training import compose_table
from tidymod.workflows.blueprints import Blueprint
from tidymod.workflows.fitting import drop_model_columns, get_model_fit
from tidymod.workflows.workflow import Workflow


class Mold(NamedTuple):
    predictors: Any  # a frame, unless a blueprint's `composition` names a matrix
    outcomes: pd.DataFrame
    extras: dict[str, Any]


@generic
def extract_mold(x: Any) -> Mold:
    """Return the training rows as a fitted workflow's preprocessor left them.

    Use it to check which columns reached the model.

    Parameters
    ----------
    x : Workflow or TuneResults
        A workflow that was fitted in this process, or the result of `last_fit`. A saved or pickled workflow
        does not hold its training rows.

    Returns
    -------
    Mold
        A named tuple with the frames `predictors` and `outcomes`, and the dict `extras`. After a formula,
        `extras["offset"]` is a frame of the offset. After a recipe, `extras["roles"]` maps each other role
        to a frame of its columns. Either is None where there are no such columns.

    Examples
    --------
    >>> fitted = workflow("mpg ~ log(hp) + wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> list(extract_mold(fitted).predictors)
    ['(Intercept)', 'log(hp)', 'wt']
    """


@implements(extract_mold, Workflow)
def _extract_workflow_mold(x: Workflow) -> Mold:
    fitted = get_model_fit(x)
    if fitted.training_data is None:
        raise UsageError(
            "extract_mold() needs the training rows, which a saved or pickled workflow does not hold. "
            "Fit it again."
        )
    table, frame = fitted.training_data
    if isinstance(x.preprocessor, Formula):
        predictors, extras = _encode_formula(
            fitted.encoder.replace(formula=x.preprocessor), table, x.blueprint
        )
        return Mold(predictors, table.select(fitted.model.layout.outcomes).to_frame(), extras)
    table = drop_model_columns(x, table)
    if unread := [name for name, column in table.columns.items() if column.is_unread]:
        table = table.drop(unread) if frame is None else _read_columns(table, frame, unread)
    roles = dict.fromkeys(role for column in table.columns.values() for role in column.roles)
    frames = {
        role: table.select(table.get_names_with_role(role)).to_frame()
        for role in ("outcome", *roles)
        if role != "predictor"
    }
    predictors = _compose_predictors(
        table.select(table.get_names_with_role("predictor")),
        bool(x.blueprint and x.blueprint.intercept),
        x.blueprint,
    )
    outcomes = frames.pop("outcome")
    return Mold(predictors, outcomes, {"roles": frames or None} if isinstance(x.preprocessor, Recipe) else {})


def _read_columns(table: Table, frame: pd.DataFrame, names: list[str]) -> Table:
    """Fill in the columns that the plan did not convert because no step or model reads them."""
    columns = Table.from_frame(frame, names).take(table.row_indices).columns
    return table.set({name: column.replace(roles=table[name].roles) for name, column in columns.items()})


def _compose_predictors(table: Table, has_intercept: bool, blueprint: Blueprint | None) -> Any:
    if has_intercept:
        table = Table({"(Intercept)": Column(np.ones(len(table))), **table.columns}, table.row_indices)
    return compose_table(table, "tibble" if blueprint is None else blueprint.composition)


def _encode_formula(
    encoding: DesignEncoder, table: Table, blueprint: Blueprint | None
) -> tuple[Any, dict[str, Any]]:
    encoding = encoding.replace(naming="bare", drop_unused=False)
    if blueprint is not None:
        encoding = encoding.replace(indicators=blueprint.indicators, has_intercept_column=blueprint.intercept)
    with redirect_warnings(lambda message: None):  # `fit` has already reported them
        design = encoding.encode_predictors(encoding.fit_table(table), table)
    non_double_names = [
        name for name, column in design.columns.items() if column.kind in ("integer", "logical")
    ]
    doubles = {name: design[name].replace(kind="double", dtype=None) for name in non_double_names}
    has_intercept = (
        blueprint.intercept if blueprint else design.intercept and encoding.indicators == "traditional"
    )
    predictors = _compose_predictors(
        design if encoding.indicators == "none" else design.set(doubles), has_intercept, blueprint
    )
    offset = None if design.offset is None else pd.DataFrame({".offset": design.offset})
    return predictors, {"offset": offset}
