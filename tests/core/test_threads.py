"""The thread count of a large fit, and the ordered map on a thread pool."""

import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from tidymod.core import threads
from tidymod.core.thread_limits import limit_threads
from tidymod.core.threads import choose_thread_count, get_thread_count, map_in_threads, split_range


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(threads, "count_local_cores", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with limit_threads(64):
        yield


def test_thread_count_grows_with_the_work_up_to_the_core_count(eight_cores):
    assert [choose_thread_count(count) for count in (0, 1e6, 1.5e7, 1e12)] == [1, 1, 3, 8]


@pytest.mark.parametrize(("setting", "expected"), [("1", 1), ("3,2", 3), ("99", 8), ("0", 8), ("many", 8)])
def test_omp_num_threads_caps_the_thread_count(eight_cores, monkeypatch, setting, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert get_thread_count() == expected


def test_requested_count_replaces_the_core_count(eight_cores):
    assert [choose_thread_count(1e12, count) for count in (1, 20, 0)] == [1, 20, 8]


def test_threadpoolctl_caps_the_thread_count(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with threadpool_limits(1):
        assert get_thread_count() == 1


def test_nested_work_uses_one_thread(eight_cores):
    assert list(map_in_threads(lambda _: get_thread_count(), range(3), 2)) == [1, 1, 1]
    with limit_threads():
        assert get_thread_count() == 1
    assert get_thread_count() == 8


def test_map_runs_items_concurrently_and_keeps_their_order():
    barrier = threading.Barrier(2, timeout=60)

    def square_after_barrier(value):
        barrier.wait()
        return value**2

    assert list(map_in_threads(square_after_barrier, range(10), 2)) == [value**2 for value in range(10)]


def test_map_stops_reading_items_after_an_error():
    items = iter(range(100))
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        list(map_in_threads(np.log, items, 2))
    assert next(items) == 5


@pytest.mark.parametrize(("length", "expected"), [(0, [0]), (2, [1, 1]), (10, [3, 3, 4])])
def test_split_range_covers_the_range(length, expected):
    assert [part.stop - part.start for part in split_range(length, 3)] == expected
