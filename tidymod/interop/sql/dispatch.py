"""Selects the function that lowers an object, and names the objects that have none."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tidymod.core.errors import UsageError

_PREDICTION_METHOD_PREFIXES = ("apply", "predict_", "transform_table", "compute_outputs", "compute_scores")


class NotLowerableError(Exception):
    """Its message is the feature that has no SQL form, or is empty if that is the whole component."""


@contextmanager
def report_component(description: str) -> Iterator[None]:
    """Convert a `NotLowerableError` in the block to an error that names the component."""
    try:
        yield
    except NotLowerableError as error:
        subject = f"{error} in {description}" if str(error) else description
        raise UsageError(
            f"orbital() cannot translate {subject} to SQL. Remove or replace it, or use predict() on the fit."
        ) from None


def call_lowering(generic: Any, component: Any, *args: Any) -> Any:
    """Call the `singledispatch` function `generic`, unless a subclass changed how `component` predicts."""
    for base in type(component).__mro__:
        if base in generic.registry:
            return generic.registry[base](component, *args)
        if any(name.startswith(_PREDICTION_METHOD_PREFIXES) for name in vars(base)):
            break
    raise NotLowerableError
