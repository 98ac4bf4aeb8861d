"""Finds and reads R source files."""

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from tidymod.core.errors import DataError

_MAX_FILE_BYTES = 8_000_000  # the most that a source within the character limit can take in UTF-8
_MAX_PROJECT_DEPTH = 3


def read_source(path: Path) -> str:
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise DataError(f"The file has {path.stat().st_size:,} bytes; the limit is {_MAX_FILE_BYTES:,}.")
    content = path.read_bytes()
    try:
        return content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = 1 + content.count(b"\n", 0, error.start)
        raise DataError(f"Line {line} is not valid UTF-8. Save the file with the encoding UTF-8.") from None


def find_sourced_file(location: str, document_path: Path) -> Path | None:
    """Return the file of `source(location)`. R runs in the document's directory, or in its project's."""
    for directory in document_path.parents[: _MAX_PROJECT_DEPTH + 1]:
        if os.path.isfile(path := directory / os.path.expanduser(location)):
            return path.resolve()
    return None
