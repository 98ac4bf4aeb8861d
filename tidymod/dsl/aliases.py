"""The names of the argument types that public signatures share."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from tidymod.core.tune_marker import TuneMarker
from tidymod.dsl.selector_nodes import Selector
from tidymod.dsl.siuba_adapter import Symbolic

if TYPE_CHECKING:
    from plotnine import ggplot


@runtime_checkable
class PolarsData(Protocol):
    """A Polars frame or series. It is described by a method, because Polars is optional."""

    def to_pandas(self) -> Any: ...


@runtime_checkable
class SparseMatrix(Protocol):
    """A SciPy sparse matrix or array. It is described by a method, because SciPy loads on first use."""

    def tocsc(self) -> Any: ...


type Frame = pd.DataFrame | DataFrameGroupBy | PolarsData
type Scalar = str | float | np.generic | datetime.date | datetime.timedelta
type Vector = (
    pd.Series | np.ndarray | pd.Index | pd.api.extensions.ExtensionArray | Sequence[Any] | PolarsData
)

# One column: a name, `_.name`, or a selector that matches one. An integer is a name.
type ColumnName = str | int | Symbolic | Selector
# Any number of columns. A `range` selects by index.
type Selection = ColumnName | Sequence[Any] | pd.Index | pd.Series | np.ndarray
# A value for each row: an expression in `_`, a function of the frame, a vector or a constant.
type Expression = Symbolic | Callable[..., Any] | Vector | Scalar | None
# A function of one column, the name of a Series method, or an expression in which `_` is the column.
type ColumnFunction = Callable[..., Any] | str | Symbolic
type ColumnFunctions = ColumnFunction | Sequence[ColumnFunction] | Mapping[str, ColumnFunction]

type MaybeTune[T] = T | TuneMarker
# An alias is evaluated lazily, so that `inspect.signature`, and thus Jupyter's `?`, need not import plotnine.
type Plot = ggplot

# These depend on the arguments, so a union would make callers narrow every result.
type FrameResult = Any  # a DataFrame, or a DataFrameGroupBy if the input was one
type ColumnResult = Any  # a Series or a scalar, or an expression if an argument was one
