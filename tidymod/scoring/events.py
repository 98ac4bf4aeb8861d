"""Detects a default event that differs from the one that the same values have without categories.

The event of a 0/1 or bool truth is 1 or True. The event of a categorical is its first level, as in R, and
nothing distinguishes `factor(y)` from `y.astype("category")`.
"""

from collections.abc import Sequence
from typing import Any

from tidymod.core.errors import warn

# Built-in metrics with an `event_level` whose value is the same for either event.
SYMMETRIC_METRICS = (
    "j_index", "bal_accuracy", "roc_auc", "gain_capture", "mn_log_loss", "brier_class", "classification_cost",
)  # fmt: skip


def is_event_ambiguous(categories: Sequence[Any] | None) -> bool:
    """Return whether a categorical has the categories 0 and 1, or False and True, in that order."""
    return categories is not None and len(categories) == 2 and list(categories) == [0, 1]


def warn_ambiguous_event(categories: Sequence[Any]) -> None:
    first, second = categories
    warn(
        f"The truth is categorical, so the event is its first level, {first}, whereas the same values "
        f'without categories have the event {second}. Pass event_level="second" for {second}, or '
        f'event_level="first" for {first}.'
    )
