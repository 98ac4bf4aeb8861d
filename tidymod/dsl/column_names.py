"""`as_name`, for functions that take a column as an argument."""

from typing import Any

from tidymod.core.validation import make_argument_error
from tidymod.dsl.expressions import ColumnReference
from tidymod.dsl.siuba_adapter import is_symbolic, to_expression


def as_name(x: Any) -> str:
    """Return the name of a column reference, as rlang's ``as_name`` does.

    Use it in your own function to name a result after a column that the caller passed as ``_.name``.

    Parameters
    ----------
    x : column or str
        A column such as ``_.price``, or a name, which is returned unchanged.

    Returns
    -------
    str
        The column's name.

    Examples
    --------
    >>> column = _.price
    >>> f"mean_{as_name(column)}"
    'mean_price'
    """
    if isinstance(x, str):
        return x
    if is_symbolic(x) and isinstance(expression := to_expression(x), ColumnReference):
        return expression.name
    raise make_argument_error("x", "a column such as _.price, or its name", x)
