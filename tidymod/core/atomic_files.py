"""Writes a file so that readers see either its old content or all of the new content."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file, which replaces `path` and takes its permissions if the block does not raise."""
    target_path = Path(os.path.realpath(path))
    temporary_path = target_path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with temporary_path.open("xb") as file:
            if target_path.exists():
                shutil.copymode(target_path, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target_path)
    finally:
        temporary_path.unlink(missing_ok=True)
