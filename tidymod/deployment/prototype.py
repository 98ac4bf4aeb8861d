"""The input prototype: the name, type and levels of each column that a model needs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.data.column import Column
from tidymod.data.type_registry import COLUMN_TYPES
from tidymod.ensembles.model_stack import ModelStack
from tidymod.models.model_fit import ModelFit
from tidymod.uncertainty.conformal import ConformalInference
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow

type DeployableModel = Workflow | ModelFit | ModelStack | ConformalInference

DEPLOYABLE_TYPES = (Workflow, ModelFit, ModelStack, ConformalInference)


class InputField(NamedTuple):
    """One input column."""

    name: str
    type: str  # the name of its `ColumnType`
    levels: tuple[str, ...] = ()  # empty for free text
    time_zone: str | None = None

    @classmethod
    def from_column(cls, name: str, column: Column) -> InputField:
        time_zone = column.values.tz if column.is_temporal else None
        return cls(name, column.type.name, tuple(column.levels), time_zone and str(time_zone))

    @property
    def is_nominal(self) -> bool:
        return COLUMN_TYPES[self.type].is_nominal

    @property
    def is_temporal(self) -> bool:
        return COLUMN_TYPES[self.type].is_temporal


def list_model_fits(model: DeployableModel) -> list[ModelFit]:
    """Return the fits that `model` predicts with, or raise if it is not trained."""
    if isinstance(model, ModelStack):
        model.check_members_fitted()
        return list(model.member_fits.values())
    if isinstance(model, ConformalInference):
        return list(model.fits)
    return [get_model_fit(model)]


def build_prototype(model: DeployableModel) -> tuple[InputField, ...]:
    """Return the columns that `model` reads from new data, in their training order."""
    fields = {
        name: InputField.from_column(name, column)
        for fitted in list_model_fits(model)
        for name, column in fitted.get_input_columns().items()
    }
    return tuple(fields.values())


def convert_timestamps(field: InputField, values: Sequence[Any] | pd.Series) -> pd.DatetimeIndex:
    """Convert dates, times or ISO 8601 text. A time without an offset is in the field's time zone."""
    try:
        return _localize_timestamps(field, pd.to_datetime(pd.Index(values, dtype=object), format="ISO8601"))
    except ValueError as error:
        if len(values) == 1:
            reason = str(error).splitlines()[0].partition(". You might")[0]
            raise DataError(f"Column {field.name!r} must hold ISO 8601 dates or times: {reason}") from None
    # pandas rejects a mixture of offsets, so convert the halves apart. That also isolates an invalid value.
    first, second = (convert_timestamps(field, part) for part in np.array_split(np.array(values, object), 2))
    return first.append(second)


def _localize_timestamps(field: InputField, timestamps: pd.DatetimeIndex) -> pd.DatetimeIndex:
    if timestamps.tz is None:
        return timestamps.tz_localize(field.time_zone)
    if field.time_zone is None:
        raise ValueError(f"{timestamps.dropna()[0]} has a UTC offset, but the training rows had no time zone")
    return timestamps.tz_convert(field.time_zone)
