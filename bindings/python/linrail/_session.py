"""One context with its one plan: whose turn it is, interrupts, forks, errors and reports."""

from __future__ import annotations

import ctypes
import os
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from . import _structs as c
from ._arrays import Arrays
from ._errors import LinrailError, error_for, warn
from ._library import ON_PROGRESS, address_of, lib
from ._native import take_snapshot
from ._options import Settings, context_options
from ._report import Report
from ._worker import Worker

T = TypeVar("T")

_SIGNAL_SECONDS = 0.05  # between looks for a signal
_QUICK_SECONDS = 0.2  # a job that took less is repeated without a worker
_QUICK_WORK = 2e7  # operations, roughly, that need no worker in the first place
_CONTEXT_REPORT = address_of("linrail_context_report")

_sessions: weakref.WeakSet[Session] = weakref.WeakSet()


def _destroy(area: str | None, plan: ctypes.c_void_p, context: ctypes.c_void_p, _: Any) -> None:
    if area:
        getattr(lib, f"linrail_{area}_destroy")(plan)
    lib.linrail_context_destroy(context)


class Session:
    """`area` is the plan's part of the C interface, such as "direct"; None makes no plan."""

    def __init__(
        self, area: str | None, settings: Settings, gpu: int | None, stream: int = 0
    ) -> None:
        options = context_options(settings, gpu)
        progress = settings.get("progress")
        if progress is not None and not callable(progress):
            raise TypeError("progress must be callable")
        self.plan = ctypes.c_void_p()
        self.context = ctypes.c_void_p()
        self.report: Report | None = None
        self.kept: list[Any] = []  # what the core points to, until it is destroyed
        self.hooks: list[c.Hook] = []  # not in `kept`, where a cycle through them would be immortal
        self._area = area
        self._has_callers_stream = stream != 0
        self._has_own_stream = False
        self._lock = threading.RLock()
        self._runner: int | None = None  # the thread that is in the core
        self._worker: Worker | None = None
        self._quick: dict[str, float] = {}
        self._warned: tuple[str, ...] = ()
        self._failures: list[BaseException] = []
        self._closed_because = "the plan is closed"
        self._report_of_plan = address_of(f"linrail_{area}_report") if area else 0
        self._finalizer = weakref.finalize(self, _destroy, area, self.plan, self.context, self.kept)
        self._finalizer.atexit = False  # a daemon thread may still be using the plan
        _sessions.add(self)
        self.hooks.append(self.hook(progress, 0 if progress else _SIGNAL_SECONDS))
        options.progress = ON_PROGRESS
        options.progress_data = ctypes.addressof(self.hooks[0])
        options.cuda_stream = stream
        self.check(lib.linrail_context_create(options, self.context))

    def create_plan(self, *arguments: Any) -> None:
        create = getattr(lib, f"linrail_{self._area}_create")
        self.check(create(self.context, *arguments, self.plan))

    def hook(self, function: Callable[..., object] | None, interval: float = 0) -> c.Hook:
        """The data for a callback, whose exceptions `check` then raises."""
        return c.Hook(function, self._failures, interval)

    def check(self, status: int) -> None:
        if self._failures:
            del self._failures[1:]
            raise self._failures.pop()
        if status:
            message = lib.linrail_context_message(self.context)
            raise error_for(status, message.decode(errors="replace"))

    def follow(self, of_input: Arrays, of_output: Arrays) -> None:
        """Puts the next call after the queued work, which may still use even a new output's memory.

        CUDA itself does so for the default stream, once the core has made a stream of its own.
        """
        if of_input is not of_output:
            of_input.wait()
            of_output.wait()
        elif of_input.memory:
            if not self._has_own_stream and not self._has_callers_stream and self.report:
                self._has_own_stream = "start" in self.report.stages
            if not (self._has_own_stream and of_input.is_on_default_stream()):
                of_input.wait()

    def turn(self) -> threading.RLock:
        """The lock to hold over several calls that belong together."""
        if self._runner == threading.get_ident():
            raise RuntimeError("a plan cannot be used from within its own callback")
        return self._lock

    def call(self, function: Any, *arguments: Any, work: float = 0, anew: bool = False) -> Report:
        """One function of the plan."""

        def job() -> None:
            status = function(self.plan, *arguments)
            if status or self._failures:
                self.check(status)

        return self.run(job, function.__name__, work, anew)[1]

    def run(
        self, job: Callable[[], T], name: str = "", work: float = 0, anew: bool = False
    ) -> tuple[T, Report]:
        """Runs `job`, which alone may use the handles.

        With much `work` it may be on another thread, so it must not touch GPU array libraries,
        whose streams belong to a thread. `anew` gives even the warnings that were given before.
        """
        with self.turn():
            if self._worker:
                self._await_worker()
            if not self._finalizer.alive:
                raise ValueError(self._closed_because)
            if anew:
                self._warned = ()
            if work <= self._quick.get(name, _QUICK_WORK):
                value, report = self._run_here(job)
            else:
                value, report = self._run_on_worker(job, name, work)
            if report.warnings != self._warned:
                self._give_warnings(report)
            return value, report

    def close(self) -> None:
        with self.turn():
            self._await_worker()
            self._finalizer()

    def is_busy(self) -> bool:
        worker = self._worker
        return self._runner is not None or (worker is not None and not worker.is_done)

    def _await_worker(self) -> None:
        """An interrupted job keeps the plan until its cancellation has landed."""
        if self._worker:
            self._worker.wait()
            self._worker = None
            self._failures.clear()

    def _run_here(self, job: Callable[[], T]) -> tuple[T, Report]:
        try:
            self._runner = threading.get_ident()
            return job(), self._take_report()
        except LinrailError as error:
            error.report = error.report or self._take_report()
            raise
        finally:
            self._runner = None

    def _run_on_worker(self, job: Callable[[], T], name: str, work: float) -> tuple[T, Report]:
        start = time.monotonic()
        worker = Worker(lambda: self._run_here(job), self.context)
        try:
            self._worker = worker
            outcome = worker.run()
        finally:
            worker.cancel()
        if time.monotonic() - start < _QUICK_SECONDS:
            self._quick[name] = work
        return outcome

    def _take_report(self) -> Report:
        context, plan = self.context.value, self.plan.value
        self.report = Report(take_snapshot(_CONTEXT_REPORT, context, self._report_of_plan, plan))
        return self.report

    def _give_warnings(self, report: Report) -> None:
        earlier, self._warned = self._warned, report.warnings
        for message in report.warnings:
            if message not in earlier:
                warn(message)

    def _recover_from_fork(self) -> None:
        """A plan that was in use is in no known state, so it is not even destroyed."""
        if not self.is_busy() and self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._finalizer.detach()
            self._closed_because = "the plan was in use when this process forked; make a new one"
            self._lock = threading.RLock()
            self._runner = None
        self._worker = None


def _recover_all_from_fork() -> None:
    for session in list(_sessions):
        session._recover_from_fork()


os.register_at_fork(after_in_child=_recover_all_from_fork)
