"""The training rows that a model omits because of missing values, and the message that reports them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import format_count
from tidymod.formulas.design import Design, combine_invalid_masks

_MAX_LISTED_COLUMNS = 8


class Omission(NamedTuple):
    row_count: int = 0
    by_column: Mapping[str, int] = {}  # a row with several missing values counts in each of their columns

    @classmethod
    def from_masks(cls, design: Design, masks: Mapping[str, np.ndarray]) -> Omission:
        """Count the rows in `masks`. A factor's indicators are reported under the name of their term."""
        term_labels = {
            part.names[index]: label
            for part in design.layout.parts
            for label, span in part.get_term_ranges().items()
            for index in span
        }
        by_term: dict[str, dict[str, np.ndarray]] = {}
        for name, mask in masks.items():
            by_term.setdefault(term_labels.get(name, name), {})[name] = mask
        counts = {label: int(combine_invalid_masks(group).sum()) for label, group in by_term.items()}
        by_column = {label: count for label, count in counts.items() if count}
        return cls(int(combine_invalid_masks(masks).sum()), by_column)


def format_omission(row_count: int, by_column: Mapping[str, int]) -> str:
    """Return a sentence with the number of omitted rows, and the columns with most missing values first."""
    ranked = sorted(by_column.items(), key=lambda item: -item[1])
    columns = ", ".join(f"{name!r} ({count:,})" for name, count in ranked[:_MAX_LISTED_COLUMNS])
    if len(ranked) > _MAX_LISTED_COLUMNS:
        columns += f" and {len(ranked) - _MAX_LISTED_COLUMNS} more"
    return f"The fit omitted {format_count(row_count, 'training row')} with missing values in {columns}."
