"""Reacts to numba's compilation of a cached kernel. Loading a kernel from the cache triggers no event."""

import gc
import multiprocessing
import os
import sys
from contextlib import suppress
from typing import Any

from numba.core import event

NOTICE = "tidymod: compiling numerical code. This happens once for each method, and takes a few seconds."


class CompileListener(event.Listener):
    """Prints `NOTICE` once, and pauses garbage collection while one of `kernels` compiles.

    numba holds a global lock during each event, so the attributes need no lock.
    """

    def __init__(self) -> None:
        self.kernels: set[Any] = set()
        self.is_notice_pending = True
        self.pausing_event_data: Any = None

    def on_start(self, compile_event: Any) -> None:
        if compile_event.data["dispatcher"] not in self.kernels:
            return
        if self.is_notice_pending:
            self.is_notice_pending = False
            _print_notice()
        # The compiler allocates many long-lived objects, so collections add about 6% to its time.
        if gc.isenabled():
            self.pausing_event_data = compile_event.data
            gc.disable()

    def on_end(self, compile_event: Any) -> None:
        if compile_event.data is self.pausing_event_data:
            self.pausing_event_data = None
            gc.enable()


def _print_notice() -> None:
    is_worker = multiprocessing.parent_process() is not None
    if is_worker or sys.stderr is None or os.environ.get("TIDYMOD_COMPILE_NOTICE") == "0":
        return
    with suppress(OSError, ValueError):  # a closed stream must not abort the compilation
        print(NOTICE, file=sys.stderr, flush=True)


listener = CompileListener()
event.register("numba:compile", listener)
