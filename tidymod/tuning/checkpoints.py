"""Saves finished tasks on disk, keyed by a digest of everything that their results depend on."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tidymod.core.errors import format_list
from tidymod.plan.executor import PipelineResult
from tidymod.tuning.fingerprints import Fingerprint
from tidymod.tuning.result_pickling import dump_results, load_results
from tidymod.tuning.user_code import ENGINE_LIBRARIES
from tidymod.tuning.worker_jobs import Task, TaskResults, describe_error, get_sklearn_config

_CHECKSUM_SIZE = 32


@cache
def _compute_source_digest() -> bytes:
    """Return a digest of tidymod's source files, since another version may give other results."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in paths)).digest()


def _get_version(distribution: str) -> str | None:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


def _describe_libraries(module_names: Iterable[str]) -> list[Any]:
    """Return library versions from package metadata, which do not depend on the imported modules."""
    description: list[Any] = [sys.version_info[:2]]
    description += [_get_version(name) for names in ENGINE_LIBRARIES.values() for name in names]
    for module_name in sorted(module_names):
        package = module_name.partition(".")[0]
        if package not in sys.stdlib_module_names and package not in ("tidymod", *ENGINE_LIBRARIES):
            description.append(_get_version(package))
            with suppress(ImportError, OSError, ValueError):
                if (spec := find_spec(module_name)) and spec.origin:
                    description.append(Path(spec.origin).read_bytes())
    return description


def _has_failed(result: PipelineResult) -> bool:
    """Whether the fit or `extract` raised. The error may be transient, so such a result is not saved."""
    return (
        result.value is None
        or any(note.type == "error" for note in result.notes)
        or isinstance(getattr(result.value, "extract", None), Exception)
    )


class Checkpoint:
    """A directory with one file for each task: a checksum, then the results of the successful candidates."""

    def __init__(self, directory: str, inputs: Any, report_error: Callable[[str], None]) -> None:
        self.directory, self.report_error = Path(directory), report_error
        fingerprint = Fingerprint([inputs, get_sklearn_config()])
        self.classes, self.opaque_types = fingerprint.classes, sorted(fingerprint.opaque_types)
        libraries = _describe_libraries(fingerprint.libraries)
        self.input_digest = Fingerprint([_compute_source_digest(), libraries, fingerprint.digest]).digest
        if self.opaque_types:
            report_error(
                f"The workflow uses an object of type {format_list(self.opaque_types)}, which cannot be "
                "pickled, so a change to it could not be detected. Create it inside the function that uses "
                "it."
            )

    def get_path(self, task: Task) -> Path:
        return self.directory / f"{self._compute_unseeded_name(task)}-{task.seed}.task"

    def _compute_unseeded_name(self, task: Task) -> str:
        return Fingerprint([self.input_digest, *task._replace(seed=None)]).digest.hex()[:32]

    def has_only_other_seeds(self, task: Task) -> bool:
        """Whether `task` is not saved, but a task that differs from it only in its seed is."""
        paths = list(self.directory.glob(f"{self._compute_unseeded_name(task)}-*.task"))
        return bool(paths) and self.get_path(task) not in paths

    def read_results(self, task: Task) -> TaskResults:
        """Return the task's saved results, which are empty if its file is missing or damaged."""
        path = self.get_path(task)
        with suppress(Exception):  # unpickling can raise any exception
            content = path.read_bytes()
            checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
            if not self.opaque_types and checksum == sha256(path.name.encode() + payload).digest():
                return load_results(payload, self.classes)
        return {}

    def write_results(self, task: Task, results: TaskResults) -> None:
        """Save the successful results. An error goes to `report_error`, and the search continues."""
        successes = {
            pipeline_index: result for pipeline_index, result in results.items() if not _has_failed(result)
        }
        if self.opaque_types or not successes:
            return
        path = self.get_path(task)
        temporary_path = path.with_suffix(f".{os.urandom(8).hex()}.partial")
        try:
            payload = dump_results(successes, self.classes)
            self.directory.mkdir(parents=True, exist_ok=True)
            with temporary_path.open("wb") as file:
                file.write(sha256(path.name.encode() + payload).digest() + payload)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
        except Exception as error:
            self.report_error(describe_error(error))
        finally:
            with suppress(OSError):
                temporary_path.unlink(missing_ok=True)
