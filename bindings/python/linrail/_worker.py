"""Long calls on a thread of their own, so that the main thread can answer Ctrl-C at once.

The core heeds a cancellation only between slices of work, and some slices take many seconds.
The threads are reused and never end: LLVM's OpenMP, which conda may put in place of GCC's, crashes
once a thread that ran tasks has ended.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import os
import queue
import threading
from collections.abc import Callable
from typing import Any

from . import _structs as c
from ._library import lib

_WAKE_SECONDS = 0.1  # a signal that another thread receives does not end a wait
_NATURAL_ORDERING = 1

_idle: list[queue.SimpleQueue[Worker]] = []  # the inboxes of threads that have no job
_winding_down: set[Worker] = set()


def _use_up_cancellation(context: ctypes.c_void_p) -> None:
    """A request that came too late would stop the next call, so a trivial one takes it."""
    offsets = (ctypes.c_int32 * 2)(0, 1)
    permutation = ctypes.c_int32()
    matrix = c.Sparse(1, 1, ctypes.addressof(offsets), ctypes.addressof(offsets))
    lib.linrail_order(context, matrix, _NATURAL_ORDERING, ctypes.byref(permutation), None)


def _serve(inbox: queue.SimpleQueue[Worker]) -> None:
    while True:
        worker = inbox.get()
        worker.work()
        _idle.append(inbox)
        worker.finish()
        del worker


def _idle_inbox() -> queue.SimpleQueue[Worker]:
    try:
        return _idle.pop()
    except IndexError:
        inbox: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), name="linrail", daemon=True).start()
        return inbox


class Worker:
    """Runs one job, which keeps its arrays alive until it ends, however early the caller leaves."""

    def __init__(self, job: Callable[[], Any], context: ctypes.c_void_p) -> None:
        self._job: Callable[[], Any] | None = job
        self._context = context
        self._lock = threading.Lock()
        self._is_running = False
        self._is_cancelled = False
        self._values: list[Any] = []
        self._errors: list[BaseException] = []
        # Not an Event, which is written in Python: an interrupt can leave its lock held.
        self._wake: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.is_done = False

    def run(self) -> Any:
        """The caller must follow this with `cancel`, in case it was interrupted."""
        self._start()
        self.wait()
        if self._errors:
            raise self._errors.pop()
        return self._values.pop()

    def wait(self) -> None:
        while not self.is_done:
            with contextlib.suppress(queue.Empty):
                self._wake.get(timeout=_WAKE_SECONDS)

    def finish(self) -> None:
        self.is_done = True
        self._wake.put(None)

    def _start(self) -> None:
        try:
            _idle_inbox().put(self)
        except RuntimeError:  # no thread can start while the interpreter exits
            self.work()
            self.finish()

    def work(self) -> None:
        with self._lock:
            job, self._job = self._job, None
            if job is None:
                return
            self._is_running = True
        try:
            self._values.append(job())
        except BaseException as error:
            self._errors.append(error)
        with self._lock:
            if self._is_cancelled:
                _use_up_cancellation(self._context)
                self._values.clear()
                self._errors.clear()
            self._is_running = False
            _winding_down.discard(self)

    def cancel(self) -> None:
        """Does nothing to a job that has ended."""
        with self._lock:
            self._job = None
            self._is_cancelled = True
            if self._is_running:
                lib.linrail_context_cancel(self._context)
                _winding_down.add(self)
            else:
                self.finish()


@atexit.register
def await_interrupted_jobs() -> None:
    """The libraries' own exit handlers must not run beside a job."""
    for worker in list(_winding_down):
        worker.wait()


os.register_at_fork(after_in_child=_idle.clear)
os.register_at_fork(after_in_child=_winding_down.clear)
