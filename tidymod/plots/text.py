"""Escaping of plot labels, as matplotlib parses text between two `$` characters as math."""

import textwrap
from typing import Any

import pandas as pd


def escape_label(text: Any) -> Any:
    """Escape `$` in `text`. Return a non-string value unchanged."""
    return text.replace("$", r"\$") if isinstance(text, str) else text


def escape_label_columns(frame: pd.DataFrame, *names: str) -> pd.DataFrame:
    """Return `frame` with `$` escaped in those of the columns `names` that it has."""
    return frame.assign(**{name: frame[name].map(escape_label) for name in names if name in frame})


def wrap_label(text: str, width: int = 16) -> str:
    """Break `text` at spaces into lines of about `width` characters, for a legend title or a panel."""
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
