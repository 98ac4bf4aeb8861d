"""The bytes and the file name of a path or a URL."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from tidymod.core.errors import DataError

_TIMEOUT_SECONDS = 60


def _is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def get_suffixes(location: str) -> list[str]:
    """Return the file name's suffixes in lower case. A URL's query is not part of the name."""
    return Path((urlsplit(location).path if _is_url(location) else location).lower()).suffixes


def read_bytes(location: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        if not _is_url(location):
            return Path(os.path.expanduser(location)).read_bytes()
        with urlopen(location, timeout=_TIMEOUT_SECONDS) as response:
            return response.read()
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"load_data() cannot read {location!r}: {reason}.") from None
