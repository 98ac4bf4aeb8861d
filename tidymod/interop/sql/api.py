"""`orbital`, `orbital_sql`, and `predict` on a database connection."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.core.frozen import NotCallable
from tidymod.core.validation import check_choice, check_string, import_extra, make_argument_error
from tidymod.data.column import Column, cast_to_training_type
from tidymod.data.table import Table
from tidymod.dsl.generics import predict
from tidymod.dsl.pipe import implements, verb
from tidymod.ensembles.model_stack import ModelStack
from tidymod.interop.sql.dialects import DIALECTS
from tidymod.interop.sql.pipelines import lower_fit, lower_stack
from tidymod.interop.sql.query import KEPT, plan_stages, render_query
from tidymod.interop.sql.terms import COLUMN, Columns, Term, look_up
from tidymod.models.model_fit import ModelFit
from tidymod.targets.outcomes import ClassOutcome, Outcome
from tidymod.targets.prediction_types import CLASS_COLUMN
from tidymod.targets.requests import CLASS, NUMERIC, PROB
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow

_DIALECTS_BY_DRIVER = {
    "duckdb": "duckdb",
    "_duckdb": "duckdb",
    "sqlite3": "sqlite",
    "psycopg": "postgres",
    "psycopg2": "postgres",
}


@dataclass(frozen=True, eq=False, repr=False)
class Orbital(NotCallable):
    """A model as SQL expressions."""

    inputs: Mapping[str, Column]  # without rows; they have the training types
    outputs: Columns
    outcome: Outcome

    noun: ClassVar[str] = "the result of orbital()"

    def __repr__(self) -> str:
        return f"orbital object\nInputs: {', '.join(self.inputs)}\nOutputs: {', '.join(self.outputs)}"


def _check_names(name: str, value: Any) -> list[str]:
    return [check_string(name, item) for item in (value if isinstance(value, list | tuple) else [value])]


def _get_input_columns(model: ModelFit | ModelStack) -> dict[str, Column]:
    if isinstance(model, ModelFit):
        return model.get_input_columns()
    model.check_members_fitted()
    fits = model.member_fits.values()
    return {name: column for fitted in fits for name, column in fitted.get_input_columns().items()}


@verb(Workflow, ModelFit, ModelStack)
def orbital(x: Workflow | ModelFit | ModelStack, type: str | Sequence[str] | None = None) -> Orbital:
    """Translate a fitted model to SQL expressions, so that a database can predict.

    The recipe or formula, the model and any tailor become arithmetic and CASE expressions that give the
    numbers of `predict`, also for missing values and new levels. A step or an engine that has no SQL form
    raises an error that names it. The manual's page on SQL lists those that have one.

    Parameters
    ----------
    x : Workflow, ModelFit or ModelStack
        A fitted regression or classification model.
    type : str, list of str or None, default {default}
        "numeric" for a regression, and "class", "prob" or both for a classification. None selects "numeric"
        or "class".

    Returns
    -------
    Orbital
        The input of `orbital_sql` and `predict`.

    See Also
    --------
    orbital_sql, predict

    Examples
    --------
    >>> fitted = linear_reg() >> fit("mpg ~ wt + log(hp)", load_data("mtcars"))
    >>> orbital(fitted)
    orbital object
    Inputs: hp, wt
    Outputs: .pred

    """
    model = get_model_fit(x) if isinstance(x, Workflow) else x
    outcome, inputs = model.outcome, _get_input_columns(model)
    sources = {name: Term(COLUMN, value=name) for name in inputs}
    predictions = lower_stack(model, sources) if isinstance(model, ModelStack) else lower_fit(model, sources)
    choices = (CLASS.type, PROB.type) if outcome.levels else (NUMERIC.type,)
    types = [
        check_choice("type", item, choices)
        for item in _check_names("type", choices[0] if type is None else type)
    ]
    if not types:
        raise make_argument_error("type", "at least one prediction type", type)
    outputs: Columns = {}
    if isinstance(outcome, ClassOutcome):
        if CLASS.type in types:
            levels = outcome.classes.levels
            outputs[CLASS_COLUMN] = look_up(predictions.get_code(), range(len(levels)), levels)
        if PROB.type in types:
            outputs |= PROB.prediction_type.to_columns(np.array(predictions.values), outcome, {})
    else:
        outputs |= NUMERIC.prediction_type.to_columns(predictions.values[0], outcome, {})
    outputs = {name: term.replace_nan() for name, term in outputs.items()}
    plan_stages(list(outputs.values()))  # raises if the query would exceed a limit
    return Orbital(inputs, outputs, outcome)


def _get_dialect_name(connection: Any) -> str:
    for base in type(connection).__mro__:
        if name := _DIALECTS_BY_DRIVER.get(base.__module__.partition(".")[0]):
            return name
    raise UsageError(
        f"Expected a connection from duckdb, sqlite3 or psycopg, but found {type(connection).__name__}."
    )


def _check_renames(x: Orbital, columns: Any) -> dict[str, str]:
    if not isinstance(columns, Mapping):
        raise make_argument_error("columns", "a dict from the model's inputs to the table's columns", columns)
    return {
        check_choice("columns", name, tuple(x.inputs)): check_string("columns", new)
        for name, new in columns.items()
    }


@verb(Orbital)
def orbital_sql(
    x: Orbital,
    dialect: Any,
    table: str | Sequence[str] = "new_data",
    *,
    keep: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
) -> str:
    """Write the SELECT statement that computes a model's predictions for the rows of a table.

    Use it to define a view, or to run the model where Python is not installed. Every name is quoted and
    every level is escaped. SQL does not define the order of the rows, so name a key in `keep`.

    Parameters
    ----------
    x : Orbital
        The result of `orbital`.
    dialect : str or connection
        "duckdb", "sqlite" or "postgres", or a connection to such a database.
    table : str or list of str, default {default}
        The name of a table or a view. A list holds the parts of a qualified name, such as a schema and a
        table.
    keep : str or list of str, default {default}
        The columns of the table to return before the predictions.
    columns : dict or None, default {default}
        The table's column for each input that has another name there.

    Returns
    -------
    str
        A query for the columns of `keep` and those of `predict`. The class is text.

    See Also
    --------
    orbital

    Examples
    --------
    >>> fitted = linear_reg() >> fit("mpg ~ wt", load_data("mtcars"))
    >>> orbital_sql(orbital(fitted), "duckdb", table="cars").splitlines()[0]
    'WITH stage_0 AS (SELECT source."wt" AS v0 FROM "cars" AS source),'

    """
    dialect_name = (
        check_choice("dialect", dialect, tuple(DIALECTS))
        if isinstance(dialect, str)
        else _get_dialect_name(dialect)
    )
    table_parts, kept_names = _check_names("table", table), _check_names("keep", keep)
    if not table_parts or not all(table_parts):
        raise make_argument_error("table", "the name of a table", table)
    if len({*kept_names, *x.outputs}) < len(kept_names) + len(x.outputs):
        raise ArgumentError(f"`keep` repeats a name, or has that of a prediction: {kept_names}.")
    kept = {name: Term(COLUMN, kind=KEPT, value=name) for name in kept_names}
    renames = {} if columns is None else _check_renames(x, columns)
    return render_query(kept | x.outputs, table_parts, DIALECTS[dialect_name], renames)


def _fetch_columns(connection: Any, query: str) -> list[Any]:
    """Return the result's columns by position, because a database may shorten or change their names."""
    dialect_name = _get_dialect_name(connection)
    if dialect_name == "duckdb":  # its cursor is another connection, which lacks the temporary tables
        frame = connection.execute(query).df()
    else:
        with closing(connection.cursor()) as cursor:
            if hasattr(cursor, "row_factory"):  # the connection's factory may return dicts
                cursor.row_factory = (
                    None if dialect_name == "sqlite" else import_extra("psycopg", "sql").rows.tuple_row
                )
            cursor.execute(query)
            frame = pd.DataFrame(cursor.fetchall(), columns=range(len(cursor.description)))
    return [column.array for _, column in frame.items()]


def _predict_frame(x: Orbital, frame: pd.DataFrame) -> pd.DataFrame:
    table = Table.from_new_data(frame, list(x.inputs))
    renames = {name: f"input_{index}" for index, name in enumerate(x.inputs)}
    inputs = pd.DataFrame({"row": np.arange(len(frame))})
    for name, alias in renames.items():
        cast_to_training_type(name, table[name], x.inputs[name])  # raises for another type
        series = table[name].to_series()
        inputs[alias] = series.astype(object) if table[name].is_nominal else series
    with import_extra("duckdb", "sql").connect() as connection:
        connection.register("new_data", inputs)
        result = _predict_orbital(x, connection, table="new_data", keep="row", columns=renames)
    return result.sort_values("row").drop(columns="row").set_axis(frame.index)


@runtime_checkable
class Connection(Protocol):
    """A DB-API connection. It is described by a method, because the drivers are optional."""

    def cursor(self) -> Any: ...


@implements(predict, Orbital)
def _predict_orbital(
    object: Orbital,
    new_data: pd.DataFrame | Connection,
    *,
    table: str | Sequence[str] | None = None,
    keep: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    kept_names = _check_names("keep", keep)
    if isinstance(new_data, pd.DataFrame):
        if table is not None or kept_names or columns is not None:
            raise UsageError(
                "`table`, `keep` and `columns` apply to a connection, but `new_data` is a frame."
            )
        return _predict_frame(object, new_data)
    dialect_name = _get_dialect_name(new_data)
    if table is None:
        raise UsageError("predict() on a connection needs `table`, the name of the table to read.")
    query = orbital_sql(object, dialect_name, table, keep=kept_names, columns=columns)
    result = pd.DataFrame(
        dict(zip([*kept_names, *object.outputs], _fetch_columns(new_data, query), strict=True))
    )
    for name in object.outputs:
        if object.outputs[name].kind == "text":
            assert isinstance(object.outcome, ClassOutcome)
            codes = pd.Index(object.outcome.classes.levels).get_indexer(
                pd.Index(result[name], dtype="object")
            )
            result[name] = CLASS.prediction_type.to_columns(codes, object.outcome, {})[CLASS_COLUMN]
        else:
            result[name] = result[name].astype(float)
    return result
