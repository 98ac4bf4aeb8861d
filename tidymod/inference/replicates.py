"""Bootstrap, permuted and simulated replicates of the data, stored as indices and materialized on demand."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_count, warn
from tidymod.core.frozen import NotCallable
from tidymod.core.validation import check_bool, check_choice, check_integer, check_number
from tidymod.data.pandas_interop import check_frame, get_frame_schema
from tidymod.dsl.aliases import ColumnName, Frame, Selection, Vector
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.dsl.selector_nodes import pull_column, select_names
from tidymod.inference.specification import InferenceSpec, SpecifiedFrame, frame_verb
from tidymod.resampling.random_indices import sample_rows
from tidymod.resampling.resample_set import MAX_RESAMPLES
from tidymod.resampling.split import StoredRows
from tidymod.rng.stream import sample_int

MAX_REPLICATE_VALUES = 1_000_000_000
MAX_LONG_FRAME_ROWS = 100_000_000
_BLOCK_VALUES = 1 << 16  # Small enough to fit in the CPU cache.

# Each variable's values, with one row per replicate, or a single row if all replicates have the same values.
ReplicateBlock = dict[str, np.ndarray]


def make_block_slices(count: int, row_count: int) -> list[slice]:
    step = max(_BLOCK_VALUES // row_count, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def stack_row_indices(samples: Sequence[StoredRows] | np.ndarray) -> np.ndarray:
    if isinstance(samples, np.ndarray):
        return samples.astype(np.intp)
    return np.array([rows() if callable(rows) else rows for rows in samples], dtype=np.intp)


class Replicates(NotCallable):
    """The result of `generate`. `tidy` converts it to one long frame."""

    noun: ClassVar[str] = "the result of generate()"

    def __init__(
        self,
        data: SpecifiedFrame,
        type: str,
        values: dict[str, np.ndarray],
        indices: dict[str, Sequence[StoredRows]],
    ) -> None:
        """`indices` maps each resampled variable to each replicate's indices into its `values`."""
        self.spec: InferenceSpec = data.metadata
        self.data = SpecifiedFrame.build(pd.DataFrame(data).copy(), self.spec)
        self.type, self.values, self.indices = type, values, indices
        self.row_count = len(data)
        self.replicate_count = len(next(iter(indices.values())))
        self.factor_dtypes = {name: data[name].dtype for name in self.spec.levels}

    def get_block(self, replicate_slice: slice) -> ReplicateBlock:
        block: ReplicateBlock = {}
        stacked_by_id: dict[int, np.ndarray] = {}  # The variables of a bootstrap share their indices.
        for name, values in self.values.items():
            indices = self.indices.get(name)
            if indices is not None and id(indices) not in stacked_by_id:
                stacked_by_id[id(indices)] = stack_row_indices(indices[replicate_slice])
            # The indices are in range, and "wrap" takes half the time of the default bounds check.
            block[name] = (
                values[None] if indices is None else values.take(stacked_by_id[id(indices)], mode="wrap")
            )
        return block

    def iter_blocks(self) -> Iterator[ReplicateBlock]:
        return map(self.get_block, make_block_slices(self.replicate_count, self.row_count))

    def to_frame(self, replicate_slice: slice) -> pd.DataFrame:
        """Return the replicates in `replicate_slice`, concatenated by rows."""
        count, columns = len(range(self.replicate_count)[replicate_slice]), {}
        for name, values in self.get_block(replicate_slice).items():
            flat = np.broadcast_to(values, (count, self.row_count)).flatten()
            dtype = self.factor_dtypes.get(name)
            columns[name] = flat if dtype is None else pd.Categorical.from_codes(flat, dtype=dtype)
        return pd.DataFrame(columns)

    def __len__(self) -> int:
        return self.replicate_count * self.row_count

    def __getitem__(self, key: Any) -> Any:
        raise UsageError("Replicates are not a frame. Get one with tidy().")

    def __repr__(self) -> str:
        replicates = format_count(self.replicate_count, "replicate")
        size = f"{replicates} ({self.type}) of {format_count(self.row_count, 'row')}"
        first_rows = self.to_frame(slice(1)).head()
        return f"{self.spec.format_heading()}\n# {size}; tidy() gives them all\n{first_rows!r}"


def _check_size(reps: int, row_count: int, limit: int) -> None:
    if reps * row_count > limit:
        raise ArgumentError(
            f"{reps:,} replicates of {row_count:,} values are {reps * row_count:,} in total; "
            f"the limit is {limit:,}. Lower `reps`."
        )


def _insert_replicate_column(frame: pd.DataFrame, reps: int) -> pd.DataFrame:
    if "replicate" in frame.columns:
        raise ArgumentError("The data already have a column named 'replicate'. Rename it.")
    frame.insert(0, "replicate", np.repeat(np.arange(1, reps + 1), len(frame) // reps))
    return frame


@implements(tidy, Replicates)
def _tidy_replicates(x: Replicates) -> pd.DataFrame:
    _check_size(x.replicate_count, x.row_count, MAX_LONG_FRAME_ROWS)
    return _insert_replicate_column(x.to_frame(slice(None)), x.replicate_count)


def _transform_to_null(spec: InferenceSpec, y: np.ndarray) -> np.ndarray:
    """Return the response `y`, shifted or scaled to satisfy the point null hypothesis."""
    if spec.parameter == "sigma":
        return y.mean() + (y - y.mean()) * (spec.value / y.std(ddof=1))
    compute_center: Any = {"mu": np.mean, "med": np.median}.get(spec.parameter or "")
    return y if compute_center is None else y - compute_center(y) + spec.value


def _sample_indices(p: Any, reps: int, n: int, max_value: int) -> np.ndarray:
    """Sample indices with probabilities `p`, in the smallest dtype that can represent `max_value`."""
    indices = np.empty((reps, n), np.min_scalar_type(max_value))
    for replicate_slice in make_block_slices(reps, n):
        indices[replicate_slice] = sample_int(len(p), indices[replicate_slice].size, True, p).reshape(-1, n)
    return indices


def _resolve_replicate_type(spec: InferenceSpec, replicate_type: str | None) -> str:
    default_type = (
        "draw" if spec.parameter == "p" else "bootstrap" if spec.null in (None, "point") else "permute"
    )
    replicate_type = check_choice(
        "type", replicate_type or default_type, ("bootstrap", "permute", "draw", "simulate")
    )
    replicate_type = "draw" if replicate_type == "simulate" else replicate_type
    if replicate_type not in (default_type, "bootstrap"):
        requirement = "a point null with `p`" if replicate_type == "draw" else "a null of independence"
        raise ArgumentError(
            f"The type {replicate_type!r} needs {requirement}. Declare it with hypothesize()."
        )
    if replicate_type != default_type:
        warn(
            f"A bootstrap does not satisfy this null hypothesis, so it gives no p-value. "
            f"Use type={default_type!r}."
        )
    return replicate_type


@verb(SpecifiedFrame)
def generate(
    x: SpecifiedFrame, reps: int = 1, type: str | None = None, variables: Selection | None = None
) -> Replicates:
    """Generate replicates of the data by resampling or simulation.

    Without a null hypothesis, the replicates are bootstrap samples, which give a confidence interval. After
    `hypothesize` they satisfy the null, and give a p-value. They are stored as row indices, up to a billion
    in total.

    Parameters
    ----------
    x : SpecifiedFrame
        The result of `specify` or `hypothesize`.
    reps : int, default 1
        The number of replicates.
    type : {"bootstrap", "permute", "draw"}, optional
        "bootstrap" samples rows with replacement, after shifting or scaling the response to a point null's
        `mu`, `med` or `sigma`. "permute" shuffles the response, or flips the signs of paired differences.
        "draw", or "simulate", samples levels with the null's `p`. The default follows from the null.
    variables : selection, optional
        The columns that "permute" shuffles independently. The default is the response.

    Returns
    -------
    Replicates
        The input of `calculate` or `fit`. `tidy` converts it to a long frame with the column `replicate`.

    See Also
    --------
    calculate, get_p_value, get_confidence_interval

    Examples
    --------
    >>> set_seed(1)
    >>> study = load_data("mtcars") >> specify(response=_.mpg)
    >>> study >> generate(reps=3, type="bootstrap") >> calculate("mean")
    Response: mpg (numeric)
       replicate       stat
    0          1  19.531250
    1          2  20.359375
    2          3  19.456250

    """
    spec: InferenceSpec = x.metadata
    reps = check_integer("reps", reps, 1, MAX_RESAMPLES)
    replicate_type = _resolve_replicate_type(spec, type)
    values, response, n = x.to_arrays(), spec.response, len(x)
    permuted_names = (
        [response] if variables is None else select_names(get_frame_schema(x[list(values)]), [variables])
    )
    if not permuted_names or (variables is not None and replicate_type != "permute"):
        raise ArgumentError("`variables` must select at least one column, and requires type='permute'.")
    _check_size(reps, n * len(permuted_names), MAX_REPLICATE_VALUES)
    y = values[response]
    indices: dict[str, Any]
    if replicate_type == "bootstrap":
        values[response] = _transform_to_null(spec, y)
        indices = dict.fromkeys(values, sample_rows(n, None, 1, reps, replace=True))
    elif replicate_type == "draw":
        # R orders the levels by first appearance, which determines the level that each random number selects.
        level_codes = values[response] = pd.unique(np.append(y, np.arange(len(spec.value))))
        indices = {response: _sample_indices(spec.value[level_codes], reps, n, len(level_codes))}
    elif spec.null == "paired independence":
        values[response] = np.column_stack([-y, y]).ravel()
        signs = _sample_indices([0.5, 0.5], reps, n, 2 * n)
        signs += np.arange(0, 2 * n, 2, dtype=signs.dtype)
        indices = {response: signs}
    else:
        names = [name for name in values if name in permuted_names]
        orders = sample_rows(n, None, 1, reps * len(names))
        indices = {name: orders[index :: len(names)] for index, name in enumerate(names)}
    return Replicates(x, replicate_type, values, indices)


def _sample_repeatedly(frame: pd.DataFrame, size: int, replace: Any, weights: Any, reps: Any) -> Any:
    reps = check_integer("reps", reps, 1, MAX_RESAMPLES)
    replace = check_bool("replace", replace)
    _check_size(reps, size, MAX_LONG_FRAME_ROWS)
    if weights is not None and not isinstance(weights, list | tuple | np.ndarray | pd.Series):
        weights = pull_column(frame, weights, "weight_by")
    rows = np.concatenate([sample_int(len(frame), size, replace, weights) for _ in range(reps)])
    return _insert_replicate_column(pd.DataFrame(frame).take(rows).reset_index(drop=True), reps).groupby(
        "replicate"
    )


@frame_verb
def rep_sample_n(
    tbl: Frame, size: int, replace: bool = False, reps: int = 1, prob: Vector | ColumnName | None = None
) -> pd.api.typing.DataFrameGroupBy:
    """Draw repeated samples of a fixed number of rows.

    Summarize the result to see how a statistic varies from sample to sample.

    Parameters
    ----------
    tbl : DataFrame
        The population.
    size : int
        The number of rows in each sample.
    replace : bool, default False
        Whether to sample with replacement.
    reps : int, default 1
        The number of samples.
    prob : vector or column, optional
        Each row's sampling weight. The default is equal weights.

    Returns
    -------
    DataFrameGroupBy
        The samples as one frame, grouped by its first column, `replicate`, which starts at 1.

    See Also
    --------
    rep_slice_sample, generate

    Examples
    --------
    >>> set_seed(1)
    >>> load_data("mtcars") >> rep_sample_n(size=10, reps=3) >> summarize(mpg=_.mpg.mean())
       replicate    mpg
    0          1  20.79
    1          2  17.07
    2          3  19.50

    """
    return _sample_repeatedly(check_frame(tbl, "tbl"), check_integer("size", size, 0), replace, prob, reps)


@frame_verb
def rep_slice_sample(
    data: Frame,
    n: int | None = None,
    prop: float | None = None,
    replace: bool = False,
    weight_by: Vector | ColumnName | None = None,
    reps: int = 1,
) -> pd.api.typing.DataFrameGroupBy:
    """Draw repeated samples of a number or a fraction of the rows.

    This is `rep_sample_n` with the arguments of `slice_sample`. Without replacement, a size above the row
    count is reduced to it, with a warning.

    Parameters
    ----------
    data : DataFrame
        The population.
    n : int, optional
        The number of rows in each sample. It is 1 if neither `n` nor `prop` is given.
    prop : float, optional
        The fraction of the rows in each sample, rounded down.
    replace : bool, default False
        Whether to sample with replacement.
    weight_by : vector or column, optional
        Each row's sampling weight. The default is equal weights.
    reps : int, default 1
        The number of samples.

    Returns
    -------
    DataFrameGroupBy
        The samples as one frame, grouped by its first column, `replicate`, which starts at 1.

    See Also
    --------
    rep_sample_n, generate

    Examples
    --------
    >>> set_seed(1)
    >>> load_data("mtcars") >> rep_slice_sample(prop=0.5, reps=3) >> summarize(mpg=_.mpg.mean())
       replicate       mpg
    0          1  21.21250
    1          2  19.03125
    2          3  20.26250

    """
    frame = check_frame(data)
    if n is not None and prop is not None:
        raise ArgumentError("Give `n` or `prop`, not both.")
    if prop is not None:
        n = int(len(frame) * check_number("prop", prop, 0, np.inf, inclusive=False))
    size = 1 if n is None else check_integer("n", n, 0)
    if size > len(frame) and not replace:
        warn(f"The data have {format_count(len(frame), 'row')}, so each sample has that many, not {size:,}.")
        size = len(frame)
    return _sample_repeatedly(frame, size, replace, weight_by, reps)
