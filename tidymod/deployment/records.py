"""Converts between frames and JSON records, which are a list with one object for each row."""

import datetime
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, TidymodError, UsageError
from tidymod.core.validation import import_extra
from tidymod.deployment.level_matching import accepts_numbers, match_json_levels
from tidymod.deployment.prototype import InputField, convert_timestamps

_R_MISSING = "NA"  # how R's vetiver client writes a missing value of any type
_MAX_SCHEMA_LEVELS = 100
_EXPECTED_BY_TYPE = {
    "double": "a finite number",
    "integer": "a finite number",
    "logical": "true or false",
    "date": "an ISO 8601 date",
    "datetime": "an ISO 8601 date and time",
    "duration": "an ISO 8601 duration",
}


class RecordError(DataError):
    """A request's body is invalid. `row` counts from 0."""

    def __init__(self, problem: str, row: int | None = None, field: str | None = None) -> None:
        location = (
            "The body" if row is None else f"Row {row}" + ("" if field is None else f", field {field!r}")
        )
        super().__init__(f"{location} {problem}.")
        self.row, self.field = row, field


def _get_value_type(field: InputField) -> Any:
    pydantic = import_extra("pydantic", "deploy")
    number: Any = Annotated[int, pydantic.Field(ge=-(2**63), lt=2**63)] | pydantic.FiniteFloat
    if field.is_nominal:
        text = Annotated[str, pydantic.Field(examples=list(field.levels[:_MAX_SCHEMA_LEVELS]) or None)]
        return text | number | bool if accepts_numbers(field) else text
    if field.is_temporal:
        return Annotated[
            str, pydantic.Field(json_schema_extra={"format": field.type.replace("time", "-time")})
        ]
    value_types = {"double": number, "integer": number, "logical": bool, "duration": datetime.timedelta}
    if field.type not in value_types:
        raise UsageError(f"Column {field.name!r} has the type {field.type!r}, which JSON cannot hold.")
    return value_types[field.type] | Literal["NA"]


class RecordReader:
    """Validates JSON records against a prototype, and builds the frame for `predict`."""

    def __init__(self, fields: Sequence[InputField]) -> None:
        self.pydantic = import_extra("pydantic", "deploy")
        self.fields = {field.name: field for field in fields}
        value_types = {field.name: _get_value_type(field) | None for field in fields}
        record_type = TypedDict("Record", value_types)  # type: ignore[misc]
        # Without `fail_fast`, a large invalid body would build an error for each value.
        self.adapter = self.pydantic.TypeAdapter(Annotated[list[record_type], self.pydantic.FailFast()])

    def get_json_schema(self) -> dict[str, Any]:
        return {"type": "array", "items": self.adapter.json_schema()["$defs"]["Record"]}

    def read_frame(self, body: bytes) -> pd.DataFrame:
        try:
            records = self.adapter.validate_json(body, strict=True)
        except self.pydantic.ValidationError as error:
            raise self._describe_error(error.errors(include_url=False)[0]) from None
        columns = {
            name: _build_column(field, [record[name] for record in records])
            for name, field in self.fields.items()
        }
        return pd.DataFrame(columns, pd.RangeIndex(len(records)), copy=False)

    def _describe_error(self, error: dict[str, Any]) -> RecordError:
        match error["loc"]:
            case () if error["type"] == "json_invalid":
                return RecordError(f"is not valid JSON: {error['ctx']['error']}")
            case (row, name, *_) if error["type"] == "missing":
                return RecordError("is absent; send null for a missing value", row, name)
            case (row, name, *_):
                expected = _EXPECTED_BY_TYPE.get(self.fields[name].type, "text")
                return RecordError(f"must be {expected} or null, not {str(error['input'])[:60]!r}", row, name)
            case (row,):
                return RecordError("must be an object with a value for each field", row)
        return RecordError('must be a list of records, such as [{"name": 1}]')


def _build_column(field: InputField, values: list[Any]) -> Any:
    is_missing_text = not field.is_nominal or (field.levels and _R_MISSING not in field.levels)
    if is_missing_text and _R_MISSING in values:
        values = [None if value == _R_MISSING else value for value in values]
    if field.is_temporal:
        return _build_timestamps(field, values)
    if field.type == "duration":
        return pd.to_timedelta(values)
    if field.type == "logical":
        return pd.array(values, dtype="boolean")
    if field.is_nominal:
        return np.array(match_json_levels(field, values), dtype=object)
    if field.type == "integer" and not any(isinstance(value, float) for value in values):
        return pd.array(values, dtype="Int64") if None in values else np.array(values, dtype=np.int64)
    return np.array(values, dtype=np.float64)


def _build_timestamps(field: InputField, values: list[Any]) -> Any:
    try:
        return convert_timestamps(field, values).array
    except TidymodError:
        for row, value in enumerate(values):
            try:
                convert_timestamps(field, [value])
            except TidymodError as error:
                raise RecordError(f"is invalid. {str(error).rstrip('.')}", row, field.name) from None
        raise


def _to_json_value(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, pd.DataFrame):
        return to_records(value)
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, datetime.date | pd.Timedelta):
        return value.isoformat()
    return value.item() if isinstance(value, np.generic) else value


def to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows as values that JSON can hold. Unlike `to_json`, it keeps every digit of a float."""
    names = [str(name) for name in frame.columns]
    return [
        dict(zip(names, map(_to_json_value, row), strict=True)) for row in frame.to_numpy(object).tolist()
    ]
