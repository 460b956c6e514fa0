"""What the Python package adds to a repeated call, and how soon it answers Ctrl-C.

Usage: python_calls.py [calls] [interrupts] [--arrays numpy|cupy|torch]
It needs the installed package and a C compiler. With CuPy's or PyTorch's arrays it uses the GPU.
"""

import argparse
import ctypes
import importlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import linrail
import numpy as np
import scipy.sparse as sp
from linrail._dense import Input
from linrail._knn import new_neighbors
from linrail._library import lib
from linrail._rows import RowsInput
from linrail._worker import await_interrupted_jobs
from table import figure, print_row

CALLS = 10
PASSES = 500
INTERRUPT_SECONDS = (0.3, 1.0, 3.0)


def laplacian(side: int, dimensions: int) -> Any:
    line = matrix = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    for _ in range(dimensions - 1):
        matrix = sp.kronsum(matrix, line)
    return matrix.tocsr()


def build_loops() -> ctypes.CDLL:
    source = Path(__file__).with_suffix(".c")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/loops.so"
        include = f"-I{source.parents[1]}/include"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", include, source, "-o", path], check=True)
        return ctypes.CDLL(path)


def seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def compare(title: str, call: Callable[[], object], loop: Any, *arguments: Any) -> None:
    """The best of several passes, which alternate so that both sides meet the same load."""

    def from_python() -> None:
        for _ in range(CALLS):
            call()

    def from_c() -> None:
        if loop(CALLS, *arguments) != 0:
            raise RuntimeError(f"{title} failed")

    passes = [(seconds(from_python), seconds(from_c)) for _ in range(PASSES)]
    python, c = 1e6 * np.min(passes, axis=0) / CALLS
    print_row(title, map(figure, (python, c, python - c)))


def measure_calls(place: Callable[[Any], Any], device: str) -> None:
    loops = build_loops()
    A = laplacian(10, 2)
    X = place(np.random.default_rng(0).random((100, 4)))
    b, x, R, scores = (place(np.ones(shape)) for shape in (100, 100, (4, 4), (100, 2)))

    def view(array: Any) -> Any:
        return ctypes.byref(Input("array", array).view)

    def row(title: str, plan: Any, call: Callable[[], object], name: str, *views: Any) -> None:
        has_operation = name in ("direct_solve", "triangular_solve")
        loop = loops.repeat_with_operation if has_operation else loops.repeat_with_two_views
        compare(title, call, loop, getattr(lib, f"linrail_{name}"), plan._session.plan, *views)

    print_row("microseconds a call", ("Python", "C", "difference"))
    solvers: dict[str, Any] = {
        "direct": linrail.factorize(A, device=device),
        "triangular": linrail.TriangularSolver(A, True, device=device),
        "krylov": linrail.KrylovSolver(A, device=device),
    }
    for name, solver in solvers.items():
        row(f"{name} solve", solver, partial(solver.solve, b), f"{name}_solve", view(b), view(x))
    qr = linrail.QRPlan((100, 4), device=device)
    row("qr factor", qr, partial(qr.factor, X), "qr_factor", view(X), view(R))
    pca = linrail.PCAPlan(2, device=device)
    pca.fit(X)
    given = RowsInput(pca._session, "X", X)
    rows = ctypes.byref(given.view)
    row("pca project", pca, partial(pca.project, X), "pca_project", rows, view(scores))
    knn = linrail.KNNPlan(X, device=device)
    found = ctypes.byref(new_neighbors(given.arrays, 100, 3))
    row("knn search", knn, partial(knn.search, 3, X), "knn_search", rows, found)


def longest_gap(job: Callable[..., object]) -> tuple[float, float]:
    """A whole run's seconds, and the longest time without a poll."""
    polls = [time.perf_counter()]
    job(progress=lambda stage, fraction: polls.append(time.perf_counter()))
    polls.append(time.perf_counter())
    return polls[-1] - polls[0], np.diff(polls).max()


def answer_seconds(job: Callable[..., object], delay: float) -> float:
    """From a SIGINT to its KeyboardInterrupt; NaN if the job ends first."""
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    due = time.perf_counter() + delay
    try:
        timer.start()
        job()
        timer.cancel()
        answer = np.nan
    except KeyboardInterrupt:
        answer = time.perf_counter() - due
    await_interrupted_jobs()
    return answer


def measure_interrupts(device: str) -> None:
    generator = np.random.default_rng(0)
    A = laplacian(100, 3)
    jobs: dict[str, Callable[..., object]] = {
        "analyze 100^3": partial(linrail.factorize, A, analyze_only=True),
        "the same by AMD": partial(linrail.factorize, A, analyze_only=True, ordering="amd"),
        "factor 60^3": partial(linrail.factorize, laplacian(60, 3)),
        "cg 100^3": partial(linrail.cg, A, np.ones(A.shape[0])),
        "qr 4000 x 4000": partial(linrail.qr, generator.random((4000, 4000))),
        "pca 20000 x 2000": partial(linrail.pca, generator.random((20_000, 2000))),
        "knn 50000 x 50": partial(linrail.knn, generator.random((50_000, 50))),
    }
    print_row("seconds", ("whole", "longest gap", *(f"Ctrl-C at {s}" for s in INTERRUPT_SECONDS)))
    for title, job in jobs.items():
        on_device = partial(job, device=device)
        answers = (answer_seconds(on_device, delay) for delay in INTERRUPT_SECONDS)
        print_row(title, map(figure, (*longest_gap(on_device), *answers)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["calls", "interrupts"])
    parser.add_argument("--arrays", choices=["numpy", "cupy", "torch"], default="numpy")
    arguments = parser.parse_args()
    module = importlib.import_module(arguments.arrays)
    device = "cpu" if arguments.arrays == "numpy" else "cuda"
    place = (
        partial(module.asarray, device=device) if arguments.arrays == "torch" else module.asarray
    )
    if "calls" in arguments.jobs:
        measure_calls(place, device)
    if "interrupts" in arguments.jobs:
        measure_interrupts(device)


if __name__ == "__main__":
    main()
