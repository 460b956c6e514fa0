"""Threads, interrupts, forks, imports and the interpreter's exit."""

import gc
import importlib.util
import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import linrail
import numpy as np
import pytest
from samples import assert_close, laplacian, random, run_python

LARGE = laplacian(100)  # enough for a worker thread
PATIENCE = 60


@pytest.fixture
def interrupts():
    """A background job starts with SIGINT ignored, and so would its children without a handler."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_threads_take_turns_at_a_plan(device):
    A = laplacian(20)
    factors = linrail.factorize(A, device=device)
    sides = random((64, 400))
    with ThreadPoolExecutor(4) as pool:
        solutions = np.array(list(pool.map(factors.solve, sides)))
    assert_close(solutions @ A, sides)


def test_other_threads_run_during_a_call():
    """The core writes `out` column by column, so a mixture shows that it is in the call."""
    solver = linrail.KrylovSolver(LARGE, M=None, device="cpu", threads=1)
    b = random((8, 10_000)).T
    out = np.zeros_like(b)
    # Without polls for signals, which would let another thread in as well.
    solver._session.hooks[0].due = np.inf
    was_within = False
    with ThreadPoolExecutor(1) as pool:
        solve = pool.submit(solver.solve, b, out=out)
        while not was_within and not solve.done():
            was_within = bool(out[0, 0] and not out[0, -1])
    assert was_within


@pytest.mark.parametrize("resumes_at", [0.0, 1.0])
def test_an_interrupt_does_not_wait_for_the_core(interrupts, resumes_at):
    """The callback stands for a long slice of work; the last one leaves nothing to cancel."""
    is_armed = threading.Event()
    has_returned = threading.Event()
    outcomes = []

    def hold(stage, fraction):
        if is_armed.is_set() and stage == "factor" and fraction >= resumes_at:
            is_armed.clear()
            os.kill(os.getpid(), signal.SIGINT)
            outcomes.append(has_returned.wait(PATIENCE))

    factors = linrail.factorize(LARGE, progress=hold, condition=False, device="cpu")
    is_armed.set()
    with pytest.raises(KeyboardInterrupt):
        factors.refactor(LARGE)
    has_returned.set()
    b = random(10_000)
    assert_close(LARGE @ factors.refactor(2 * LARGE).solve(b), b / 2)
    assert outcomes == [True]


def test_a_late_cancellation_spares_the_next_call(interrupts):
    factors = linrail.factorize(laplacian(3))
    has_returned = threading.Event()

    def finish_after_the_interrupt():
        os.kill(os.getpid(), signal.SIGINT)
        has_returned.wait(PATIENCE)

    with pytest.raises(KeyboardInterrupt):
        factors._session.run(finish_after_the_interrupt, work=np.inf)
    has_returned.set()
    assert factors.refactor(laplacian(3)).report.status == "ok"


def test_an_interrupt_stops_a_call_on_the_main_thread(interrupts):
    solver = linrail.KrylovSolver(laplacian(70), M=None, device="cpu")
    b = random((1000, 4900)).T
    out = np.zeros_like(b)

    def interrupt_once_started():
        while not out[0, 0]:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_once_started, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        solver.solve(b, out=out)
    assert not out[:, -1].any()
    assert solver.solve(b[:, 0]).report.status == "ok"


def test_the_exit_waits_for_an_interrupted_job(interrupts):
    run_python("""
        import atexit, os, signal, time

        steps = []
        atexit.register(lambda: os._exit(steps != ["ended"]))
        import linrail

        def job():
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)
            steps.append("ended")

        linrail.PCAPlan()._session.run(job, work=1e99)
    """)


def test_an_error_in_progress_cancels():
    with pytest.raises(ZeroDivisionError):
        linrail.factorize(LARGE, progress=lambda stage, fraction: 1 / 0)


def test_a_cycle_through_a_callback_is_collected():
    holder = []
    holder.append(linrail.KrylovSolver(laplacian(3), M=holder.count))
    reference = weakref.ref(holder[0])
    del holder
    gc.collect()
    assert reference() is None


def test_forked_workers():
    run_python("""
        import multiprocessing, threading
        import linrail, numpy as np
        from samples import laplacian

        A, b = laplacian(100), np.ones(10_000)
        idle = linrail.factorize(A, device="cpu", threads=2)
        entered, released = threading.Event(), threading.Event()

        def hold(r):
            entered.set()
            released.wait()
            return idle.solve(r)

        busy = linrail.KrylovSolver(A, M=hold, device="cpu")
        threading.Thread(target=busy.solve, args=(b,)).start()
        entered.wait()

        def work(_):
            # Not by a norm, since NumPy's own BLAS may hang after a fork.
            assert np.allclose(A @ idle.refactor(A).solve(b), b)
            assert np.allclose(A @ linrail.solve(A, b), b)
            try:
                busy.solve(b)
            except ValueError as error:
                return str(error)

        try:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                assert "forked" in pool.map(work, [0])[0]
        finally:
            released.set()
    """)


def test_an_inherited_gpu_plan_gives_an_error(gpu):
    run_python("""
        import multiprocessing
        import linrail, numpy as np
        from samples import assert_close, laplacian

        A, b = laplacian(9), np.ones(81)
        factors = linrail.factorize(A, device="cuda")

        def work(_):
            assert_close(A @ linrail.solve(A, b), b)
            try:
                factors.solve(b)
            except linrail.DeviceUnavailableError as error:
                factors.close()
                return str(error)

        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert "forked" in pool.map(work, [0])[0]
    """)


def test_imports_no_optional_library_and_works_at_exit():
    run_python("""
        import atexit, os, sys
        import linrail, numpy as np
        from samples import laplacian

        factors = linrail.factorize(laplacian(9))
        assert not {"cupy", "torch", "sklearn", "anndata", "h5py"} & set(sys.modules)
        atexit.register(os._exit, 1)
        atexit.register(lambda: linrail.factorize(laplacian(100)) and os._exit(0))
    """)


USES = {
    "h5py": "h5py.File('a', 'w', driver='core', backing_store=False).create_dataset('x', data=x)",
    "torch": "torch.linalg.qr(torch.rand(300, 300))",
}


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("library", USES)
def test_either_import_order(library, is_first):
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    run_python(f"""
        import {f"linrail, {library}" if is_first else f"{library}, scipy.linalg, linrail"}
        from samples import assert_close, random, reference_r

        x = random((400, 300))
        for _ in range(2):
            assert_close(linrail.qr(x), reference_r(x))
            {USES[library]}
    """)
