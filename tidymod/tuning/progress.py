"""The progress bar of a search, in a terminal or a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_has_open_bar: ContextVar[bool] = ContextVar("has_open_bar", default=False)


class _NullProgressBar:
    def update(self) -> None: ...


@contextmanager
def show_progress_bar(total: int, unit: str = "task") -> Iterator[Any]:
    """Show a bar of `total` steps after two seconds, and remove it on exit."""
    # A nested bar moves the cursor up, which a notebook cannot do.
    is_visible = not _has_open_bar.get() if "ipykernel" in sys.modules else sys.stderr.isatty()
    if not (total and is_visible):
        yield _NullProgressBar()
        return
    from tqdm import tqdm

    with _has_open_bar.set(True), tqdm(total=total, delay=2, leave=False, unit=unit) as bar:
        yield bar
