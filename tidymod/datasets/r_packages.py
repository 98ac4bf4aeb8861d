"""Reads a data set from the files of an installed R package, without running R."""

import bz2
import lzma
import os
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from tidymod.core.errors import DataError, format_list, suggest_closest_match
from tidymod.datasets.r_files import R_SUFFIXES, convert_r_frame, parse_r_bytes, read_r_file, read_r_index
from tidymod.dsl.aliases import FrameResult

_LIBRARY_VARIABLES = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE")
# The libraries that R's installers create, as a root directory and a pattern. The user's come first.
_LIBRARY_PATTERNS = (
    (".", "renv/library/*/*"),
    (".", "renv/library/*/*/*"),
    ("~", "R/*-library/*"),
    ("~", "Library/R/*/*/library"),
    ("~", "AppData/Local/R/win-library/*"),
    ("~", "Documents/R/win-library/*"),
    ("/usr", "local/lib/R/*library"),
    ("/usr", "lib*/R/*library"),
    ("/opt/R", "*/lib/R/library"),
    ("/Library/Frameworks/R.framework", "Resources/library"),
    ("C:/Program Files/R", "*/library"),
)
_PACKAGE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]*")
# An attribute may refer to an environment in another entry, which `rdata` cannot parse. The reference is a
# header and a name, so a symbol's header turns it into a symbol, which is numbered in the same way.
_ENVIRONMENT_REFERENCE = re.compile(rb"\0\0\0\xf7\0{7}\x01(?=\0.\0\x09\0\0\0.env::)", re.DOTALL)
_SYMBOL_HEADER = b"\0\0\0\x01"
_LENGTH_BYTES = 4  # each entry of a lazy-load database starts with its uncompressed length


def _iter_libraries() -> Iterator[Path]:
    for variable in _LIBRARY_VARIABLES:
        yield from (
            Path(text).expanduser() for text in os.environ.get(variable, "").split(os.pathsep) if text
        )
    for root, pattern in _LIBRARY_PATTERNS:
        yield from sorted(Path(root).expanduser().glob(pattern), reverse=True)  # the latest R first
    if r_home := os.environ.get("R_HOME"):
        yield Path(r_home, "library")
    if executable := shutil.which("R"):
        yield Path(executable).resolve().parent.parent / "lib" / "R" / "library"


def _find_package(package: str) -> Path | None:
    if not _PACKAGE_NAME.fullmatch(package):
        raise DataError(f"load_data(): {package!r} is not the name of an R package.")
    directories = (library / package for library in _iter_libraries())
    return next((directory for directory in directories if (directory / "DESCRIPTION").is_file()), None)


def _decompress_entry(entry: bytes, compression: int) -> bytes:
    """`compression` is 0 for none and 1 for zlib. Otherwise one byte of each entry names its method."""
    if compression < 2:
        return zlib.decompress(entry[_LENGTH_BYTES:]) if compression else entry
    method, content = entry[_LENGTH_BYTES : _LENGTH_BYTES + 1], entry[_LENGTH_BYTES + 1 :]
    if method == b"Z":
        return lzma.decompress(content, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2, "preset": 9}])
    if method == b"2":
        return bz2.decompress(content)
    return zlib.decompress(content) if method == b"1" else content


def _read_database_entry(path: Path, offset: int, length: int, compression: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return _decompress_entry(file.read(length), compression)
    except (OSError, ValueError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(f"load_data() cannot read {str(path)!r}: {error}.") from None


def read_package_data(name: str, packages: Sequence[str]) -> FrameResult:
    """Return the frame `name` of the first of `packages` that has it."""
    directories = {package: _find_package(package) for package in packages}
    available_names: list[str] = []
    for directory in (directory / "data" for directory in directories.values() if directory):
        if (directory / "Rdata.rdx").is_file():
            entries, compression = read_r_index(str(directory / "Rdata.rdx"))
            available_names += entries
            if name in entries:
                content = _read_database_entry(directory / "Rdata.rdb", *entries[name], compression)
                content = _ENVIRONMENT_REFERENCE.sub(_SYMBOL_HEADER, content)
                location = f"{directory.parent.name}::{name}"
                return convert_r_frame(parse_r_bytes(content, location), None, location)
        paths = {path.stem: path for path in directory.glob("*") if path.suffix.lower() in R_SUFFIXES}
        available_names += paths
        if name in paths:
            return read_r_file(str(paths[name]), name)
    if missing_packages := [package for package, directory in directories.items() if directory is None]:
        raise DataError(
            f"load_data() did not find {name!r}, because no R library has {format_list(missing_packages)}. "
            "Install it in R, or set the environment variable R_LIBS to a directory of R's .libPaths()."
        )
    raise DataError(
        f"load_data(): {name!r} is not a data set of {format_list(packages)} in R's binary format. "
        f"{suggest_closest_match(name, available_names)}"
    )
