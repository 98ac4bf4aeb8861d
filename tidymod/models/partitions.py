"""Prediction in parts, for a Dask frame or a file that is larger than memory."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.models.model_fit import ModelFit
from tidymod.plan.nodes import ROW_WISE, Node

_MAX_BATCH_ROWS = 20_000
_MAX_BATCH_VALUES = 4_000_000


def find_batch_dependent_node(fits: Sequence[ModelFit]) -> Node | None:
    """Return the first step of `fits` that reads other rows of its batch, or None."""
    nodes = (stage.node for fitted in fits for stage in fitted.prediction_pipeline.stages)
    return next((node for node in nodes if node.row_dependence != ROW_WISE), None)


def check_row_wise(fits: Sequence[ModelFit], target: str) -> None:
    if (node := find_batch_dependent_node(fits)) is not None:
        raise UsageError(
            f"{node.describe_location()} reads other rows of a batch, so the model cannot predict {target}. "
            "Compute that column beforehand, or predict a pandas frame."
        )


def compute_batch_size(fits: Sequence[ModelFit]) -> int:
    """Return the row count at which the widest table of `fits` still takes little memory."""
    widths = [len(stage.written_columns) for fitted in fits for stage in fitted.prediction_pipeline.stages]
    widths += [len(fitted.model.layout.parts[0].names) for fitted in fits]
    return max(1, min(_MAX_BATCH_ROWS, _MAX_BATCH_VALUES // max([1, *widths])))


def _is_dask_frame(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ()))


class _PartitionCall(NamedTuple):
    method: Callable[..., pd.DataFrame]
    args: tuple[Any, ...]
    options: dict[str, Any]
    model: Any


def _call_on_partition(partition: pd.DataFrame, call: _PartitionCall) -> pd.DataFrame:
    return call.method(call.model, partition, *call.args, **call.options)


def accept_dask_frames[F: Callable[..., Any]](
    list_fits: Callable[[Any], Sequence[ModelFit]],
) -> Callable[[F], F]:
    """Make a method of `predict` or `augment` return a lazy Dask frame if `new_data` is one."""

    def decorate_method(method: F) -> F:
        @functools.wraps(method)
        def call_or_map(model: Any, *args: Any, **options: Any) -> Any:
            frame: Any = args[0] if args else options.get("new_data")
            if not _is_dask_frame(frame):
                return method(model, *args, **options)
            import dask
            from dask.dataframe.dispatch import make_meta

            check_row_wise(list_fits(model), "a Dask frame")
            options.pop("new_data", None)
            call = _PartitionCall(call_or_map, args[1:], options, model)
            meta = _call_on_partition(make_meta(frame), call)
            # As a delayed value, the model is sent once to each worker, and not with every task.
            return frame.map_partitions(_call_on_partition, dask.delayed(call, traverse=False), meta=meta)

        return cast(F, call_or_map)

    return decorate_method
