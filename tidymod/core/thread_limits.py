"""Limits BLAS and OpenMP to one thread, including libraries that are first imported under the limit."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

type ThreadCounts = dict[str, tuple[Any, int]]  # by library file: its controller and its original count


class _ThreadState(threading.local):
    local_counts: ThreadCounts | None = None  # None outside `limit_threads`
    kernel_thread_count = 0  # the argument of `limit_threads`; 0 outside it
    is_importing = False


# Each block restores the limits that are per thread. The last one to end restores those of the process.
_state = _ThreadState()
_process_counts: ThreadCounts = {}
_active_count = 0
_lock = threading.RLock()


@lru_cache(maxsize=1)
def _find_controllers(module_count: int) -> list[Any]:
    """Return the loaded libraries' controllers. The scan is slow, so it is cached by `module_count`."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().lib_controllers


def _is_per_thread(controller: Any) -> bool:
    return (
        controller.internal_api in ("openmp", "mkl") or getattr(controller, "threading_layer", "") == "openmp"
    )


def _set_thread_count(controller: Any, thread_count: int) -> None:
    controller.set_num_threads(thread_count)
    # threadpoolctl ignores every other thread's calls on OpenBLAS until this thread gives up control.
    if controller.internal_api == "openblas":
        controller.clear_controlling_thread()


def _apply_limits(local_counts: ThreadCounts) -> None:
    controllers = _find_controllers(len(sys.modules))
    with _lock:
        for controller in controllers:
            counts = local_counts if _is_per_thread(controller) else _process_counts
            counts.setdefault(controller.filepath, (controller, controller.num_threads))
        for controller in controllers:
            _set_thread_count(controller, 1)


def _restore_limits(counts: ThreadCounts) -> None:
    for controller, thread_count in reversed(counts.values()):  # two libraries may share one setting
        _set_thread_count(controller, thread_count)
    counts.clear()


class _LimitingLoader:
    """Runs a module's own loader, and then limits the libraries that the import has loaded."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__spec__.loader = module.__loader__ = self.loader
        was_importing, _state.is_importing = _state.is_importing, True
        try:
            self.loader.exec_module(module)
            if _state.local_counts is not None:
                _apply_limits(_state.local_counts)
        finally:
            _state.is_importing = was_importing


class _ImportHook:
    """Wraps the loader of each outermost import that a thread makes inside `limit_threads`."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if _state.local_counts is None or _state.is_importing:
            return None
        for finder in sys.meta_path:
            if (
                finder is not self
                and hasattr(finder, "find_spec")
                and (spec := finder.find_spec(name, path, target))
            ):
                if spec.has_location and hasattr(spec.loader, "exec_module"):
                    spec.loader = _LimitingLoader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


_hook = _ImportHook()


def get_thread_limit() -> int:
    """Return the limit of the enclosing `limit_threads`, or else threadpoolctl's lowest; 0 if none exists."""
    return _state.kernel_thread_count or min(
        (controller.num_threads or 1 for controller in _find_controllers(len(sys.modules))), default=0
    )


@contextmanager
def limit_threads(kernel_thread_count: int = 1) -> Iterator[None]:
    """Run BLAS and OpenMP on one thread, since the summation order affects floating-point results.

    `kernel_thread_count` limits the work of `core.threads`, whose results do not depend on it.
    """
    global _active_count
    local_counts: ThreadCounts = {}
    outer_state = _state.local_counts, _state.kernel_thread_count
    with _lock:
        _active_count += 1
        if _active_count == 1:  # a new list, since another thread's import may be iterating over the old one
            sys.meta_path = [_hook, *sys.meta_path]
    try:
        _apply_limits(local_counts)
        _state.local_counts, _state.kernel_thread_count = local_counts, kernel_thread_count
        yield
    finally:
        _state.local_counts, _state.kernel_thread_count = outer_state
        with _lock:
            _active_count -= 1
            _restore_limits(local_counts)
            if not _active_count:
                _restore_limits(_process_counts)
                sys.meta_path = [finder for finder in sys.meta_path if finder is not _hook]
