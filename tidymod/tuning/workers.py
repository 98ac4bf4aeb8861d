"""Runs tasks on local worker processes through joblib, or on a Dask cluster."""

import os
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, Protocol, runtime_checkable

import numpy as np

from tidymod.core.errors import TidymodError
from tidymod.core.validation import check_integer
from tidymod.core.warning_capture import get_warning_filters, suppress_warnings
from tidymod.data.column_types import get_user_column_types
from tidymod.plan.executor import PreparedPlan
from tidymod.tuning.fingerprints import Fingerprint
from tidymod.tuning.result_pickling import load_results
from tidymod.tuning.worker_jobs import (
    Reply,
    Task,
    TaskResults,
    WorkerJob,
    describe_error,
    get_sklearn_config,
    pack_job,
    run_packed_task,
    submitted_jobs,
)

_worker_setting: Any = None


@runtime_checkable
class DaskClient(Protocol):
    """A `distributed.Client`. It is described by its methods, because Dask is optional."""

    def submit(self, *args: Any, **kwargs: Any) -> Any: ...

    def scheduler_info(self) -> Any: ...


class TransferError(TidymodError):
    """A job cannot be reproduced on a worker, or its results cannot be sent back."""


def set_workers(workers: int | DaskClient | None = None) -> None:
    """Set where resampling and tuning run.

    The setting applies to every later job, unless its control has `allow_par=False`. Results never depend on
    it. A job that cannot be sent to the workers continues in this process.

    Parameters
    ----------
    workers : int or dask.distributed.Client, optional
        A number of local processes, where 1 means this process, or the client of a Dask cluster. With None,
        a job starts in this process and moves to the local cores once about ten seconds of work remain.

    Examples
    --------
    >>> set_workers(4)
    >>> set_workers(None)
    """
    global _worker_setting
    is_client = isinstance(workers, DaskClient)
    _worker_setting = workers if workers is None or is_client else check_integer("workers", workers, 1, 1024)


def get_worker_setting() -> Any:
    return _worker_setting


def run_on_workers(
    prepared: PreparedPlan, tasks: Iterator[tuple[int, Task]], workers: Any, modules: Sequence[str]
) -> Generator[tuple[int, TaskResults]]:
    """Yield each task's index and results as it finishes. After a TransferError, run the rest locally."""
    fingerprint = Fingerprint(prepared.plan.pipelines, modules)
    job = WorkerJob(
        prepared, fingerprint.classes, get_sklearn_config(), get_warning_filters(), get_user_column_types()
    )
    token, is_local = os.urandom(16).hex(), isinstance(workers, int)
    try:
        payload = pack_job(job, fingerprint, modules, is_local)
    except Exception as error:
        raise TransferError(describe_error(error)) from error
    replies = (_run_on_local_workers if is_local else _run_on_cluster)(token, payload, tasks, workers)
    submitted_jobs[token] = job
    try:
        for task_index, reply in replies:
            if isinstance(reply, str):
                raise TransferError(reply)
            try:
                results = load_results(reply, job.classes)
            except Exception as error:
                raise TransferError(describe_error(error)) from error
            yield task_index, results
    finally:
        del submitted_jobs[token]
        with suppress_warnings(UserWarning):  # joblib reports the tasks that closing cancels
            replies.close()


def _run_on_local_workers(
    token: str, payload: bytes, tasks: Iterator[tuple[int, Task]], worker_count: int
) -> Generator[Reply]:
    from joblib import Parallel, delayed

    # joblib writes an array to a shared file once, however many tasks take it.
    shared_payload = np.frombuffer(payload, dtype=np.uint8)
    pool = Parallel(
        worker_count, backend="loky", return_as="generator_unordered", max_nbytes="100K", batch_size=1
    )
    return pool(
        delayed(run_packed_task)(token, shared_payload, task_index, task) for task_index, task in tasks
    )


def _run_on_cluster(
    token: str, payload: bytes, tasks: Iterator[tuple[int, Task]], client: Any
) -> Generator[Reply]:
    # Unlike scattered data, the result of a task is recomputed after its worker dies.
    shared_payload = client.submit(bytes, payload, pure=False)
    lost_tasks = yield from _submit_tasks(token, shared_payload, dict(tasks), client)
    lost_count = len(lost_tasks)
    if lost_count > 1:
        # Dask blames every task that was assigned to a dying worker, so run each of them alone.
        for task_index, task in lost_tasks.items():
            if not (yield from _submit_tasks(token, shared_payload, {task_index: task}, client)):
                lost_count -= 1
    if lost_count:
        raise BrokenExecutor(f"The cluster lost {lost_count} tasks.")


def _submit_tasks(
    token: str, shared_payload: Any, tasks: dict[int, Task], client: Any
) -> Generator[Reply, None, dict[int, Task]]:
    """Yield each reply as it arrives, and return the tasks that were cancelled or lost their workers."""
    from distributed import KilledWorker, as_completed

    task_indices = {
        client.submit(run_packed_task, token, shared_payload, index, task, pure=False, priority=-index): index
        for index, task in tasks.items()
    }
    lost_tasks = {}
    try:
        for future, reply in as_completed(list(task_indices), with_results=True, raise_errors=False):
            task_index = task_indices.pop(future)
            if future.status == "error" and not isinstance(reply[1], KilledWorker):
                raise reply[1].with_traceback(reply[2])
            if isinstance(reply, tuple) and isinstance(reply[0], int):
                yield reply
            else:
                lost_tasks[task_index] = tasks[task_index]
    finally:
        if task_indices:
            client.cancel(list(task_indices))
    return lost_tasks
