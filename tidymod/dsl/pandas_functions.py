"""Makes pandas' conversion functions accept `_`, as in `pd.to_datetime(_.x)`.

NumPy dispatches on its arguments' types, but pandas has no such protocol, so the functions are wrapped.
"""

import inspect
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tidymod.dsl.evaluation import SeriesByName, add_expression_context, compute_node
from tidymod.dsl.expressions import Expr, FunctionCall, LiteralValue
from tidymod.dsl.siuba_adapter import accept_expressions

for _name in ("cut", "qcut", "to_datetime", "to_numeric", "to_timedelta"):
    _function = getattr(pd, _name)
    setattr(pd, _name, accept_expressions(_function))
    # pickle finds the wrapper in `pandas`, so a reference to the original needs its defining module.
    _function.__module__ = inspect.unwrap(_function).__globals__["__name__"]


def freeze_pandas_options(expr: Expr, columns: SeriesByName, size: int) -> Expr:
    """Return `expr` with the bin edges and date formats that pandas infers from `columns` as arguments."""

    def freeze_node(node: Expr) -> Expr:
        node = node.map_children(freeze_node)
        if not isinstance(node, FunctionCall) or node.function not in (pd.cut, pd.qcut, pd.to_datetime):
            return node
        arguments = inspect.signature(node.function).bind(*node.args, **node.kwargs).arguments
        column = arguments.pop(next(iter(arguments)))
        options = {name: compute_node(value, columns, size) for name, value in arguments.items()}
        learn_options = _learn_date_format if node.function is pd.to_datetime else _learn_bin_edges
        function, options = learn_options(node.function, compute_node(column, columns, size), options)
        return FunctionCall(
            function, (column,), {name: LiteralValue(value) for name, value in options.items()}
        )

    with add_expression_context(expr):
        return freeze_node(expr)


def _learn_bin_edges(function: Any, values: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    if function is pd.qcut or np.ndim(options["bins"]) == 0:
        options = options | {"bins": function(values, **options, retbins=True)[1]}
    if function is pd.qcut:
        del options["q"]
        options["include_lowest"] = True
    return pd.cut, options


def _learn_date_format(function: Any, values: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """pandas guesses from the first text of a batch, so "01/02/2020" would depend on the row before it."""
    first_text = next((value for value in pd.Series(values) if isinstance(value, str) and value), None)
    if first_text is not None and options.get("format") is None:
        date_format = guess_datetime_format(first_text, dayfirst=options.get("dayfirst", False))
        options = options | {"format": date_format or "mixed"}
    return function, options
