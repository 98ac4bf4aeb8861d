"""Predicts the rows of a Parquet or CSV file in batches, so that memory does not grow with its size."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import pandas as pd

from tidymod.core.atomic_files import open_atomically
from tidymod.core.errors import ArgumentError, DataError, TidymodError, format_list, redirect_warnings, warn
from tidymod.core.validation import import_extra
from tidymod.deployment.level_matching import match_csv_levels
from tidymod.deployment.prototype import InputField, convert_timestamps, list_model_fits
from tidymod.deployment.versioned_model import VetiverModel
from tidymod.dsl.generics import predict
from tidymod.models.partitions import check_row_wise, compute_batch_size

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".csv": "csv"}
_BUFFER_BYTES = 1 << 20
_MAX_WARNING_COUNT = 5


def _get_format(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise ArgumentError(f"{str(path)!r} must have one of the extensions {format_list(_FORMATS)}.")
    return _FORMATS[path.suffix.lower()]


def _check_columns(path: Path, required_names: Sequence[str], actual_names: Sequence[str]) -> None:
    if absent_names := [name for name in required_names if name not in actual_names]:
        raise DataError(f"{str(path)!r} lacks the columns {format_list(absent_names)}.")


def _open_parquet(path: Path, names: list[str], batch_size: int) -> tuple[Any, Iterator[Any], int | None]:
    """Return the schema, the batches and the row count."""
    # Without these options pyarrow reads a whole row group, however large, at once.
    file = import_extra("pyarrow.parquet", "deploy").ParquetFile(
        path, buffer_size=_BUFFER_BYTES, pre_buffer=False
    )
    _check_columns(path, names, file.schema_arrow.names)
    return (
        file.schema_arrow,
        file.iter_batches(batch_size, columns=names, use_threads=False),
        file.metadata.num_rows,
    )


def _open_csv(path: Path, names: list[str], batch_size: int) -> tuple[Any, Iterator[Any], int | None]:
    """Like `_open_parquet`. Every column is text, so that no type depends on the values of one batch."""
    arrow, csv = import_extra("pyarrow", "deploy"), import_extra("pyarrow.csv", "deploy")
    try:
        header_names = list(pd.read_csv(path, nrows=0))
    except pd.errors.ParserError as error:
        raise DataError(f"The file is not valid CSV: {error}") from None
    _check_columns(path, names, header_names)
    reader = csv.open_csv(
        path,
        csv.ReadOptions(block_size=_BUFFER_BYTES * 4),
        # In a file of one column, an empty line is a row with a missing value.
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=len(header_names) > 1),
        csv.ConvertOptions(column_types=dict.fromkeys(names, arrow.string()), include_columns=names),
    )
    batches = (
        block.slice(start, batch_size) for block in reader for start in range(0, len(block), batch_size)
    )
    return reader.schema, batches, None


def _parse_text(field: InputField, values: pd.Series) -> Any:
    """Convert a CSV column to the field's type. Empty text and "NA" are missing, unless a level."""
    values = values.mask(values.isin([text for text in ("", "NA") if text not in field.levels]))
    if field.is_nominal:
        return match_csv_levels(field, values) if field.levels else values
    if field.is_temporal:
        return convert_timestamps(field, values).array
    try:
        if field.type == "duration":
            return pd.to_timedelta(values)
        if field.type == "logical":
            return values.astype("large_string[pyarrow]").astype("bool[pyarrow]").astype("boolean")
        return values.str.strip().astype("large_string[pyarrow]").astype("float64[pyarrow]").astype(float)
    except ValueError as error:
        raise DataError(f"Column {field.name!r} must have the type {field.type}: {error}") from None


class _BatchPredictor:
    """Converts Arrow batches of inputs to Arrow tables of predictions and kept columns."""

    def __init__(
        self, model: VetiverModel, kept_names: Sequence[str], is_text: bool, options: dict[str, Any]
    ):
        self.arrow = import_extra("pyarrow", "deploy")
        self.model, self.kept_names, self.is_text, self.options = model, kept_names, is_text, options

    def predict_batch(self, batch: Any) -> Any:
        frame = batch.select([field.name for field in self.model.inputs]).to_pandas(ignore_metadata=True)
        if self.is_text:
            for field in self.model.inputs:
                frame[field.name] = _parse_text(field, frame[field.name])
        predictions = predict(self.model, frame, **self.options)
        try:
            table = self.arrow.Table.from_pandas(predictions, preserve_index=False)
        except self.arrow.ArrowException:
            raise ArgumentError("These predictions are nested frames, which a file cannot hold.") from None
        for name in dict.fromkeys(self.kept_names):
            if name in table.column_names:
                raise ArgumentError(f"--keep cannot include {name!r}, which is also a prediction column.")
            table = table.append_column(name, batch[name])
        return table.replace_schema_metadata()


def _open_writer(file: IO[bytes], file_format: str, schema: Any) -> Any:
    if file_format == "csv":
        return import_extra("pyarrow.csv", "deploy").CSVWriter(file, schema)
    # Dictionary encoding would try, and then abandon, every column of predicted numbers.
    return import_extra("pyarrow.parquet", "deploy").ParquetWriter(file, schema, use_dictionary=False)


def predict_file(
    model: VetiverModel, input_path: Path, output_path: Path, kept_names: Sequence[str], **options: Any
) -> int:
    """Write the predictions and `kept_names` of each row to `output_path`, and return the row count."""
    from tqdm import tqdm

    arrow, fits = import_extra("pyarrow", "deploy"), list_model_fits(model.model)
    check_row_wise(fits, "a file in batches")
    input_format, output_format = _get_format(input_path), _get_format(output_path)
    names = list(dict.fromkeys([*(field.name for field in model.inputs), *kept_names]))
    predictor = _BatchPredictor(model, kept_names, input_format == "csv", options)
    row_count = 0
    messages: list[str] = []
    try:
        open_input = _open_csv if input_format == "csv" else _open_parquet
        schema, batches, total = open_input(input_path, names, compute_batch_size(fits))
        # The file has no name until it is complete, so even a killed process leaves nothing behind.
        with tempfile.TemporaryFile(dir=output_path.parent) as file, redirect_warnings(messages.append):
            output_schema = predictor.predict_batch(schema.empty_table()).schema
            with (
                _open_writer(file, output_format, output_schema) as writer,
                tqdm(total=total, unit=" rows", unit_scale=True, disable=None) as progress,
            ):
                for batch in batches:
                    writer.write_table(predictor.predict_batch(batch).cast(output_schema))
                    row_count += len(batch)
                    progress.update(len(batch))
                    messages[:] = list(dict.fromkeys(messages))[:_MAX_WARNING_COUNT]
            file.seek(0)
            with open_atomically(output_path) as output_file:
                shutil.copyfileobj(file, output_file)
    except (arrow.ArrowException, pd.errors.EmptyDataError, UnicodeError, TidymodError) as error:
        raise DataError(
            f"Predicting {str(input_path)!r} stopped after {row_count:,} rows. {error}"
        ) from error
    for message in messages:
        warn(message)
    return row_count
