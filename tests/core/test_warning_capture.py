"""Collecting and suppressing warnings affects only the calling thread."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from tidymod.core.errors import warn
from tidymod.core.warning_capture import collect_warnings, suppress_warnings


def issue_warning(message):
    warnings.warn(message, RuntimeWarning, stacklevel=1)


def test_each_thread_collects_its_own_warnings():
    barrier = threading.Barrier(3, timeout=30)

    def collect(name):
        messages = []
        with collect_warnings(messages.append):
            barrier.wait()
            for message in (name, "shared", "shared"):
                issue_warning(message)
            warn("from tidymod")
            barrier.wait()
        return messages

    with warnings.catch_warnings(record=True) as caught, ThreadPoolExecutor(2) as executor:
        warnings.resetwarnings()
        showwarning = warnings.showwarning
        collected = executor.map(collect, "ab")
        barrier.wait()
        issue_warning("application")
        barrier.wait()
        assert list(collected) == [[name, "shared", "from tidymod"] for name in "ab"]
        assert warnings.filters == []
        assert warnings.showwarning is showwarning
    assert [str(warning.message) for warning in caught] == ["application"]


def test_suppression_overrides_error_filter_only_in_its_thread():
    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(1) as executor:
        with suppress_warnings(RuntimeWarning):
            issue_warning("suppressed")
            with pytest.raises(RuntimeWarning):
                executor.submit(issue_warning, "other thread").result()
            with pytest.raises(UserWarning):
                warnings.warn("other category", stacklevel=1)
        with pytest.raises(RuntimeWarning):
            issue_warning("after the block")


def test_filter_that_a_library_leaks_is_removed():
    filters = list(warnings.filters)
    with collect_warnings(print):
        warnings.simplefilter("ignore")
    assert warnings.filters == filters
