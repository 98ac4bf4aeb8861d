"""Gives numba a writable cache directory, and fills it from a read-only cache."""

import atexit
import os
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from tidymod.core.atomic_files import open_atomically

# Read at import, because `redirect_numba_cache` replaces it.
_CONFIGURED_DIRECTORY = os.environ.get("NUMBA_CACHE_DIR")


def _is_writable(directory: str) -> bool:
    try:
        os.makedirs(directory, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        return False
    return True


@cache
def get_fallback_directory() -> Path | None:
    """Return a temporary directory that only this user can write, or None if there is none."""
    try:
        if hasattr(os, "getuid"):
            directory = Path(tempfile.gettempdir(), f"tidymod-cache-{os.getuid()}")
            directory.mkdir(mode=0o700, exist_ok=True)
            status = directory.lstat()
            # Caches hold executable code, so a directory that another user controls is not used.
            if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
                return directory
    except OSError:
        pass
    try:
        directory = Path(tempfile.mkdtemp(prefix="tidymod-cache-"))
    except OSError:
        return None
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return directory


def redirect_numba_cache() -> None:
    """Point numba at the fallback directory, unless `NUMBA_CACHE_DIR` is writable."""
    if not _is_writable(os.environ.get("NUMBA_CACHE_DIR", "")) and (directory := get_fallback_directory()):
        os.environ["NUMBA_CACHE_DIR"] = str(directory / "numba")
        if "numba" in sys.modules:
            sys.modules["numba"].config.reload_config()


@cache
def _list_read_only_caches(source_directory: Path) -> list[Path]:
    directories = [source_directory / "__pycache__"]
    if _CONFIGURED_DIRECTORY:
        directories += Path(_CONFIGURED_DIRECTORY).glob("*/")
    return [path for path in directories if os.path.isdir(path) and not _is_writable(str(path))]


def copy_read_only_cache(kernel_name: str, source_directory: Path, cache_directory: Path) -> None:
    """Copy the files of `kernel_name` to `cache_directory`, if it has none, from a read-only cache.

    numba ignores a cache that it cannot write, such as one that an administrator filled for all users.
    """
    pattern = f"*.{kernel_name}-*.nb[ci]"
    for directory in _list_read_only_caches(source_directory):
        with suppress(OSError):  # the kernel is then compiled
            if not any(cache_directory.glob(pattern)):
                # The index (.nbi) comes last, so that another process never finds it without its data.
                for path in sorted(directory.glob(pattern), key=lambda path: path.suffix):
                    with open_atomically(cache_directory / path.name) as file:
                        file.write(path.read_bytes())
