"""Tasks run on one thread, and the original thread counts return afterwards."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tidymod

SCRIPT = """
import threading
from threadpoolctl import threadpool_info
from tidymod.core.thread_limits import limit_threads

def get_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info()}

def run_overlapping_block():
    with limit_threads():
        entered.set()
        first_ended.wait()
        print(get_thread_counts())

entered, first_ended = threading.Event(), threading.Event()
thread = threading.Thread(target=run_overlapping_block)
with limit_threads():
    import sklearn.svm
    print(get_thread_counts())
    thread.start()
    entered.wait()
first_ended.set()
thread.join()
print(get_thread_counts(), type(sklearn.__loader__).__name__)
"""


@pytest.mark.skipif(os.process_cpu_count() < 2, reason="BLAS uses one thread on one core.")
def test_limit_covers_new_imports_and_overlapping_blocks():
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT],
        cwd=Path(tidymod.__file__).parents[1],
        env=os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"},
        text=True,
    )
    assert output.splitlines() == ["{1}", "{1}", "{2} SourceFileLoader"]
