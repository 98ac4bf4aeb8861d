"""Formats numbers, vectors and matrices as R prints them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

LINE_WIDTH = 80
_EPSILON = float(np.finfo(float).eps)


def format_numbers(
    values: Iterable[float], digits: int = 7, min_decimals: int = 0, is_scientific: bool | None = None
) -> list[str]:
    """Format `values` in one notation and width, with `digits` significant digits unless they are zeros."""
    numbers = [float(value) + 0.0 for value in values]  # the addition turns -0.0 into 0.0
    mantissa_decimals = fixed_decimals = 0
    for value in filter(math.isfinite, numbers):
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        decimals = len(mantissa.partition(".")[2].rstrip("0"))
        mantissa_decimals = max(mantissa_decimals, decimals)
        fixed_decimals = max(fixed_decimals, decimals - int(exponent))

    def format_all(format_spec: str) -> list[str]:
        return _align_right([_format_number(value, format_spec) for value in numbers])

    scientific_texts = format_all(f".{mantissa_decimals}e")
    if is_scientific is None:  # a tie selects the fixed notation
        is_scientific = _get_width(scientific_texts) < _get_width(format_all(f".{fixed_decimals}f"))
    return scientific_texts if is_scientific else format_all(f".{max(fixed_decimals, min_decimals)}f")


def _format_number(value: float, format_spec: str) -> str:
    return format(value, format_spec).replace("nan", "NaN").replace("inf", "Inf")


def _get_width(texts: Iterable[str]) -> int:
    return max(map(len, texts), default=0)


def _align_right(texts: Sequence[str]) -> list[str]:
    width = _get_width(texts)
    return [text.rjust(width) for text in texts]


def format_p_values(p_values: np.ndarray, digits: int) -> list[str]:
    """Format `p_values`: those below 0.0001 separately, and those below rounding error as a bound."""
    texts = np.full(len(p_values), "NaN", dtype=object)
    for is_selected in (p_values >= 1e-4, (p_values >= _EPSILON) & (p_values < 1e-4)):
        texts[is_selected] = format_numbers(p_values[is_selected], digits)
    separator = " " if digits > 3 or _get_width(texts) > 6 else ""
    texts[p_values < _EPSILON] = f"<{separator}{_EPSILON:.{digits - 2}g}"
    return texts.tolist()


def format_named_vector(names: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Return alternating lines of `names` and `texts`, in cells of equal width."""
    width = _get_width([*names, *texts])
    cells_per_line = max(LINE_WIDTH // (width + 1), 1)
    return [
        "".join(f"{cell:>{width}} " for cell in row[start : start + cells_per_line])
        for start in range(0, len(names), cells_per_line)
        for row in (names, texts)
    ]


def format_matrix(row_names: Sequence[str], columns: dict[str, list[str]]) -> list[str]:
    """Return the lines of a table. Columns that exceed `LINE_WIDTH` continue in another block below it."""
    name_width = _get_width(row_names)
    labels = [name.ljust(name_width) for name in ("", *row_names)]
    finished_lines, lines = [], labels
    for heading, texts in columns.items():
        cells = _align_right([heading, *texts])
        if lines is not labels and len(lines[0]) + 1 + len(cells[0]) >= LINE_WIDTH:
            finished_lines += lines
            lines = labels
        lines = [f"{line} {cell}" for line, cell in zip(lines, cells, strict=True)]
    return finished_lines + lines
