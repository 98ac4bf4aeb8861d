"""The job that a worker receives: the plan, and the state of the calling process that results depend on."""

import os
import pickle
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from importlib import import_module, invalidate_caches
from typing import Any, NamedTuple

from tidymod.core.thread_limits import limit_threads
from tidymod.core.warning_capture import using_warning_filters
from tidymod.data.column_types import register_column_type
from tidymod.data.column_types.base import ColumnType
from tidymod.plan.execution_state import SplitRows
from tidymod.plan.executor import PipelineResult, PreparedPlan
from tidymod.tuning.fingerprints import Binding, Fingerprint
from tidymod.tuning.result_pickling import dump_results
from tidymod.tuning.scorer import MetricScorer

TaskResults = dict[int, PipelineResult]  # by pipeline index
type PipelineGroup = tuple[int, ...] | None  # pipeline indices, or None for all pipelines
type Reply = tuple[int, bytes | str]  # the result of `run_packed_task`
_WORKER_VARIABLES = ("THREAD", "LOKY", "JOBLIB", "ENABLE_IPC")  # parts of the names that joblib sets


class Task(NamedTuple):
    """The arguments of `PreparedPlan.run_split`."""

    split: SplitRows
    seed: int | None
    pipeline_indices: PipelineGroup


def run_task(prepared: PreparedPlan, task: Task, thread_count: int = 1) -> TaskResults:
    with limit_threads(thread_count):
        return prepared.run_split(*task)


@cache
def _get_default_sklearn_config() -> dict[str, Any]:
    from concurrent.futures import ThreadPoolExecutor

    from sklearn import get_config

    with ThreadPoolExecutor(1) as executor:  # the configuration is per thread
        return executor.submit(get_config).result()


def get_sklearn_config() -> dict[str, Any]:
    """Return the scikit-learn options that differ from their defaults, without importing scikit-learn."""
    if "sklearn" not in sys.modules:
        return {}
    defaults = _get_default_sklearn_config()
    return {
        name: value
        for name, value in import_module("sklearn").get_config().items()
        if value != defaults[name] and name not in ("display", "print_changed_only")
    }


class WorkerJob(NamedTuple):
    prepared: PreparedPlan
    classes: Mapping[bytes, type]
    sklearn_config: Mapping[str, Any]
    warning_filters: Sequence[Any]
    column_types: Sequence[type[ColumnType]]

    def run_task(self, task: Task) -> TaskResults:
        config: AbstractContextManager[Any] = nullcontext()
        if self.sklearn_config:
            config = import_module("sklearn").config_context(**self.sklearn_config)
        with config, using_warning_filters(self.warning_filters):
            return run_task(self.prepared, task)


# By token. A Dask worker that is a thread of the calling process finds the job here, and needs no copy.
submitted_jobs: dict[str, WorkerJob] = {}
# in a worker: its current job, or the error message from unpacking it
_unpacked_jobs: dict[str, WorkerJob | str] = {}
_unpack_lock = threading.Lock()


def pack_job(job: WorkerJob, fingerprint: Fingerprint, module_names: Sequence[str], is_local: bool) -> bytes:
    import cloudpickle

    digests = {
        binding: digest for binding, digest in fingerprint.bindings.items() if binding[0] != "__main__"
    }
    values = {}
    for module_name, name in digests:
        with suppress(Exception):  # the worker's own value is still compared with the digest
            values[module_name, name] = cloudpickle.dumps(vars(sys.modules[module_name])[name])
    process_state = (os.getcwd(), sys.path, dict(os.environ)) if is_local else None
    return pickle.dumps((process_state, tuple(module_names), digests, values, cloudpickle.dumps(job)))


def _set_process_state(directory: str, path: list[str], environment: dict[str, str]) -> None:
    """Copy the caller's state, since a reused local worker still has the state from its start."""
    os.chdir(directory)
    sys.path[:] = path
    for name in {*os.environ, *environment}:
        if any(part in name for part in _WORKER_VARIABLES):
            continue
        if name in environment:
            os.environ[name] = environment[name]
        else:
            del os.environ[name]


def _find_stale_bindings(digests: Mapping[Binding, bytes]) -> list[Binding]:
    for module_name, _ in digests:
        import_module(module_name)
    fingerprint = Fingerprint(None)
    return [binding for binding, digest in digests.items() if fingerprint.hash_binding(binding) != digest]


def _update_user_modules(digests: Mapping[Binding, bytes], values: Mapping[Binding, bytes]) -> None:
    """Make this worker's copies of the user's modules equal to the caller's, or raise."""
    with suppress(ImportError):  # a new module may import a name that an old one lacks
        if not _find_stale_bindings(digests):
            return
    packages = {module_name.partition(".")[0] for module_name, _ in digests}
    for module_name, module in list(sys.modules.items()):
        # An extension module cannot be imported twice.
        if module_name.partition(".")[0] in packages and str(getattr(module, "__file__", "")).endswith(".py"):
            del sys.modules[module_name]
    for module_name, name in _find_stale_bindings(digests):
        if (module_name, name) in values:
            setattr(sys.modules[module_name], name, pickle.loads(values[module_name, name]))
    if stale := _find_stale_bindings(digests):
        raise ImportError(f"{'.'.join(stale[0])} in this process differs from what a worker imports.")


def _unpack_job(payload: Any) -> WorkerJob:
    process_state, module_names, digests, values, job = pickle.loads(payload)
    if process_state is not None:
        _set_process_state(*process_state)
    invalidate_caches()
    _update_user_modules(digests, values)
    for module_name in module_names:
        import_module(module_name)
    unpacked = pickle.loads(job)
    for column_type in unpacked.column_types:
        register_column_type(column_type)
    for scorer in {pipeline.scorer for pipeline in unpacked.prepared.plan.pipelines}:
        if isinstance(scorer, MetricScorer):
            scorer.register_definitions()
    return unpacked


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def run_packed_task(token: str, payload: Any, task_index: int, task: Task) -> Reply:
    """Return `task_index` and the pickled results, or the reason why the task must run in the caller."""
    with _unpack_lock:
        if (job := submitted_jobs.get(token) or _unpacked_jobs.get(token)) is None:
            _unpacked_jobs.clear()
            try:
                job = _unpack_job(payload)
            except Exception as error:
                job = describe_error(error)
            _unpacked_jobs[token] = job
    if isinstance(job, str):
        return task_index, job
    results = job.run_task(task)
    try:
        return task_index, dump_results(results, job.classes)
    except Exception as error:
        return task_index, describe_error(error)
