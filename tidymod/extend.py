"""The types that authors of steps, engines, modes and metrics receive, subclass, register or raise."""

from tidymod.core.errors import (
    ArgumentError,
    ColumnError,
    DataError,
    FormulaError,
    MissingExtraError,
    TidymodError,
    TidymodWarning,
    UsageError,
)
from tidymod.core.frozen import Frozen
from tidymod.data.column import Column
from tidymod.data.column_types import register_column_type
from tidymod.data.column_types.base import ColumnType
from tidymod.data.table import Table
from tidymod.docstrings.expansion import expand_docstrings
from tidymod.formulas.design import Design
from tidymod.models.engine import TrainedModel
from tidymod.recipes.recipe import Recipe
from tidymod.scoring.custom import new_metric
from tidymod.scoring.metric import register_metric
from tidymod.targets.modes import Mode, register_mode
from tidymod.targets.outcomes import ClassOutcome, NumericOutcome, Outcome
from tidymod.targets.prediction_types import PredictionType
from tidymod.targets.predictions import Interval
from tidymod.targets.requests import register_prediction_type
from tidymod.workflows.workflow import Workflow

__all__ = [
    "ArgumentError",
    "ClassOutcome",
    "Column",
    "ColumnError",
    "ColumnType",
    "DataError",
    "Design",
    "FormulaError",
    "Frozen",
    "Interval",
    "MissingExtraError",
    "Mode",
    "NumericOutcome",
    "Outcome",
    "PredictionType",
    "Recipe",
    "Table",
    "TidymodError",
    "TidymodWarning",
    "TrainedModel",
    "UsageError",
    "Workflow",
    "new_metric",
    "register_column_type",
    "register_metric",
    "register_mode",
    "register_prediction_type",
]

expand_docstrings(globals(), __all__)
