"""The container format: a zip of a header, a JSON object table and binary parts. See docs/saving.md."""

import hashlib
import json
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tidymod.core.atomic_files import open_atomically
from tidymod.serialization.errors import LoadError, SaveError

FORMAT = 2  # the format that is written; `upgrades` converts every earlier one
HEADER_MEMBER, OBJECTS_MEMBER = "tidymod.json", "objects.json"
MAX_BYTES = 2**34  # total uncompressed size of all members
MAX_JSON_BYTES = 2**29  # parsed JSON needs many times its size in memory
_MAX_HEADER_BYTES = 2**16
_ZIP_TIMESTAMP = (1980, 1, 1, 0, 0, 0)  # a fixed timestamp, so that equal models give identical files


class Archive(NamedTuple):
    """The validated content of a file."""

    format: int
    members: dict[str, bytes]  # by name, without the header


def encode_json(value: Any) -> bytes:
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()


def compute_checksum(members: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(f"{name}\n{len(members[name])}\n".encode())
        digest.update(members[name])
    return digest.hexdigest()


def get_package_version() -> str | None:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("tidymod")
    except PackageNotFoundError:  # run from a source tree
        return None


def _describe_exceeded_limit(sizes: Mapping[str, int]) -> str | None:
    """Return a description of the first size limit that the member `sizes` exceed, or None."""
    for size, limit, description in (
        (sum(sizes.values()), MAX_BYTES, "content"),
        (sizes.get(OBJECTS_MEMBER, 0), MAX_JSON_BYTES, "object table"),
        (sizes.get(HEADER_MEMBER, 0), _MAX_HEADER_BYTES, "header"),
    ):
        if size > limit:
            return f"its {description} takes {size:,} bytes, and the limit is {limit:,}"
    return None


def write_archive(path: Path, root_type: str, members: Mapping[str, bytes]) -> None:
    """Write `members` and a header to `path` atomically. `root_type` is the model's stored type name."""
    if size_error := _describe_exceeded_limit({name: len(data) for name, data in members.items()}):
        raise SaveError(f"The model is too large to save: {size_error}.")
    header = {
        "format": FORMAT,
        "release": get_package_version(),
        "holds": root_type,
        "sha256": compute_checksum(members),
    }
    try:
        if path.exists() and not path.is_file():
            raise SaveError(f"Cannot write {str(path)!r}: it is not a regular file. Pass a file path.")
        with open_atomically(path) as file:
            _write_members(file, {HEADER_MEMBER: encode_json(header), **members})
    except OSError as error:
        raise SaveError(f"Cannot write {str(path)!r}: {error.strerror}.") from error


def _write_members(file: Any, members: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            # Compressing arrays would take ten times as long as the rest of a save.
            is_uncompressed = name == HEADER_MEMBER or name.endswith(".npy")
            compression = zipfile.ZIP_STORED if is_uncompressed else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name, _ZIP_TIMESTAMP), data, compression, 1)


def read_archive(path: Path) -> Archive:
    """Read `path`, and validate its format number and checksum."""
    quoted_path = repr(str(path))
    try:
        file = path.open("rb")
    except OSError as error:
        raise LoadError(f"Cannot read {quoted_path}: {error.strerror}.") from error
    with file:
        leading_bytes = file.read(30 + len(HEADER_MEMBER))
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_members(archive, quoted_path)
        except LoadError:
            raise
        except Exception as error:  # zipfile, zlib and json each raise their own error types
            # The first member's name is at byte offset 30 of a zip file.
            if leading_bytes.startswith(b"PK") and HEADER_MEMBER.encode().startswith(leading_bytes[30:]):
                raise LoadError(
                    f"{quoted_path} is truncated or damaged ({error}). Copy or save it again."
                ) from error
            description = {b"": "empty", pickle.PROTO: "a pickle"}.get(leading_bytes[:1], "in another format")
            raise LoadError(f"{quoted_path} was not written by save_model(): it is {description}.") from None


def _read_members(archive: zipfile.ZipFile, quoted_path: str) -> Archive:
    sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    if HEADER_MEMBER not in sizes:
        raise LoadError(
            f"{quoted_path} was not written by save_model(): it is a zip file without {HEADER_MEMBER}."
        )
    if size_error := _describe_exceeded_limit(sizes):
        raise LoadError(f"{quoted_path} is too large to load: {size_error}.")

    def read_member(name: str) -> bytes:
        with archive.open(name) as member:
            return member.read(sizes[name])  # bounded by the declared size, against zip bombs

    header = json.loads(read_member(HEADER_MEMBER))
    if header["format"] > FORMAT:
        raise LoadError(
            f"{quoted_path} has format {header['format']}, but this release of tidymod reads up to "
            f"format {FORMAT}. Upgrade tidymod."
        )
    members = {name: read_member(name) for name in sizes if name != HEADER_MEMBER}
    if header["format"] < 1 or compute_checksum(members) != header["sha256"]:
        raise LoadError(
            f"{quoted_path} is damaged: its content does not match its header. Copy or save it again."
        )
    return Archive(header["format"], members)
