"""Runs a large fit or prediction on the machine's cores.

The caller divides its work into items that do not depend on the thread count, and each item calls code that
releases the GIL, such as a `nogil` kernel. The results then equal those of one thread.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextvars import copy_context
from functools import cache

from tidymod.core.thread_limits import get_thread_limit, limit_threads

# Starting a thread and passing it the GIL costs about as much as this many operations of a kernel.
_MIN_OPERATIONS_PER_THREAD = 5_000_000


@cache
def count_local_cores() -> int:
    """Return the number of cores, within the CPU affinity and a container's quota."""
    from joblib import cpu_count

    return cpu_count()


def get_thread_count() -> int:
    """Return the core count, capped by `OMP_NUM_THREADS`, threadpoolctl and `limit_threads`."""
    setting = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    requested_count = int(setting) if setting.isdecimal() else 0
    if requested_count == 1:
        return 1
    return min(count for count in (requested_count, get_thread_limit(), count_local_cores()) if count)


def choose_thread_count(operation_count: float, requested_count: int | None = None) -> int:
    """Return the thread count for about `operation_count` operations of a nanosecond each.

    A user's `requested_count`, unless it is 0, replaces `get_thread_count()` as the maximum.
    """
    max_count = int(operation_count // _MIN_OPERATIONS_PER_THREAD)
    return min(max_count, requested_count or get_thread_count()) if max_count > 1 else 1


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T], thread_count: int) -> Iterator[R]:
    """Yield `function(item)` in the order of `items`. In the threads, BLAS and nested work use one thread.

    At most two items for each thread are pending, which bounds the memory and the wait after an interrupt.
    """
    if thread_count == 1:
        yield from map(function, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    def run_item(item: T) -> R:
        with limit_threads():
            return function(item)

    pool, pending = ThreadPoolExecutor(thread_count), deque[Future[R]]()
    try:
        for item in items:
            if len(pending) == 2 * thread_count:
                yield pending.popleft().result()
            pending.append(pool.submit(copy_context().run, run_item, item))  # keeps `np.errstate`
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def split_range(length: int, part_count: int) -> list[slice]:
    """Return at most `part_count` consecutive slices of nearly equal size that cover `range(length)`."""
    part_count = max(min(part_count, length), 1)
    return [slice(length * i // part_count, length * (i + 1) // part_count) for i in range(part_count)]
