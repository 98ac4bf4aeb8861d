"""Prediction of many perturbed copies of rows, in batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tidymod.data.column import Column, cast_to_training_type
from tidymod.data.table import Table


class Perturbation(NamedTuple):
    """Row indices into the source columns. `overrides` gives other row indices for some columns."""

    rows: np.ndarray
    overrides: Mapping[str, np.ndarray | int] = {}  # One index per row, or one for all rows.


def extend_column(name: str, column: Column, extra: Column) -> Column:
    """Return `column` followed by `extra`, which is cast to the type of `column`."""
    extra = cast_to_training_type(name, extra, column)
    if column.is_temporal or column.is_opaque:
        return extra.type.concat_columns(column, extra)
    values = np.concatenate([column.values, extra.values])
    return (extra if extra.is_nominal or extra.kind == "double" else column).holding(values)


def build_perturbed_table(source_columns: Mapping[str, Column], perturbations: list[Perturbation]) -> Table:
    """Return a table of the rows of all `perturbations`, concatenated."""
    rows = np.concatenate([perturbation.rows for perturbation in perturbations])
    indices_by_column: dict[str, np.ndarray] = {}
    start = 0
    for perturbation in perturbations:
        for name, indices in perturbation.overrides.items():
            if name not in indices_by_column:
                indices_by_column[name] = rows.copy()
            indices_by_column[name][start : start + len(perturbation.rows)] = indices
        start += len(perturbation.rows)
    columns = {
        name: column.holding(column.type.take_values(column.values, indices_by_column.get(name, rows)))
        for name, column in source_columns.items()
    }
    return Table(columns, np.arange(len(rows)))


def predict_in_batches(
    predict: Callable[[Table], np.ndarray],
    source_columns: Mapping[str, Column],
    perturbations: Iterable[Perturbation],
    batch_size: int,
) -> Iterator[np.ndarray]:
    """Yield each perturbation's predictions. A batch has up to `batch_size` rows; 0 disables batching."""

    def predict_batch(batch: list[Perturbation]) -> list[np.ndarray]:
        ends = np.cumsum([len(perturbation.rows) for perturbation in batch])
        return np.split(predict(build_perturbed_table(source_columns, batch)), ends[:-1]) if batch else []

    batch: list[Perturbation] = []
    row_count = 0
    for perturbation in perturbations:
        if row_count + len(perturbation.rows) > batch_size:
            yield from predict_batch(batch)
            batch, row_count = [], 0
        if 0 < batch_size < len(perturbation.rows):
            yield np.concatenate(
                [predict_batch([chunk])[0] for chunk in _split_perturbation(perturbation, batch_size)]
            )
        else:
            batch.append(perturbation)
            row_count += len(perturbation.rows)
    yield from predict_batch(batch)


def _split_perturbation(perturbation: Perturbation, chunk_size: int) -> Iterator[Perturbation]:
    for start in range(0, len(perturbation.rows), chunk_size):
        row_slice = slice(start, start + chunk_size)
        overrides = {
            name: indices if isinstance(indices, int) else indices[row_slice]
            for name, indices in perturbation.overrides.items()
        }
        yield Perturbation(perturbation.rows[row_slice], overrides)
