"""Times conjugate gradients in Linrail and its peers, each by the same rules."""

import math
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import cusparse_pcg
import numpy as np
import problems
from devices import Array, Device, Gpu, to_host
from library import (
    PRECONDITIONERS,
    Context,
    LinrailError,
    NotConvergedError,
    PlacedMatrix,
    dense_view,
)
from problems import Matrix, Vector

TOLERANCE = 1e-8
MAX_ITERATIONS = 20_000  # Linrail's default
OUR_BOUND = 1.01 * TOLERANCE  # SciPy rounds the residual differently
PEER_BOUND = 10 * TOLERANCE  # the peers stop on their recurrence, which drifts from the residual
PASSES = 5
SHORT_PASSES, SHORT_MS = 25, 30  # so many, for as long as they take less than this together
PATIENCE_MS = {"cuda": 1_000, "cpu": 20_000}
NOT_CONVERGED = "not converged"
FIXED_CHOICES = ("amg", "jacobi", "none", "fsai", "ic0-color", "ic0")  # likely winners first


@dataclass
class Measurement:
    setup: float = math.nan
    solve: float = math.nan
    iterations: int = 0
    failure: str = ""
    residual: float = math.nan  # computed by SciPy
    result: dict[str, Any] = field(default_factory=dict)  # of Linrail's report

    @property
    def total(self) -> float:
        return self.setup + self.solve

    @property
    def counted_time(self) -> float | None:
        return None if self.failure else self.total

    @property
    def counted_iterations(self) -> int | None:
        return None if self.failure else self.iterations


Pass: TypeAlias = tuple[Measurement, Array]  # with its solution


def best_pass(pass_once: Callable[[], Pass], patience: float, hopeless: float = math.inf) -> Pass:
    """The fastest, or else the first that fails. A first pass over `hopeless` is the only one."""
    passes: list[Pass] = []
    spent = 0.0
    while len(passes) < (SHORT_PASSES if spent < SHORT_MS else PASSES) and spent < patience:
        measured, x = pass_once()
        if measured.failure:
            return measured, x
        passes.append((measured, x))
        spent += measured.total
        if passes[0][0].total > hopeless:
            break
    return min(passes, key=lambda run: run[0].total)


def verified(run: Pass, a: Matrix, b: Vector, bound: float) -> Measurement:
    measured, x = run
    measured.residual = problems.relative_residual(a, b, to_host(x))
    if not measured.failure and not measured.residual <= bound:
        measured.failure = f"the true residual is {measured.residual:.2e}"
    return measured


def fastest(measurements: Sequence[Measurement]) -> float | None:
    return min((measured.total for measured in measurements if not measured.failure), default=None)


def warm_up_system() -> tuple[Matrix, Vector]:
    a = problems.canonical(problems.laplacian(24, 3))
    return a, problems.right_hand_side(a)


class Linrail:
    def __init__(self, settings: Namespace) -> None:
        self.device = Gpu() if settings.device == "cuda" else Device()
        self.context = Context(settings.library, settings.device)
        self.patience = PATIENCE_MS[settings.device]
        a, b = warm_up_system()
        for choice in PRECONDITIONERS:
            self.pass_once(PlacedMatrix(self.device, a), self.device.place(b), choice)

    def clock(self) -> float:
        self.device.synchronize()
        return 1e3 * time.perf_counter()

    def pass_once(self, a: PlacedMatrix, b: Array, choice: str) -> Pass:
        x = np.nan * b
        sides = dense_view(b), dense_view(x)
        number = PRECONDITIONERS[choice]
        start = self.clock()
        with self.context.krylov(preconditioner=number, relative_tolerance=TOLERANCE) as plan:
            try:
                plan.setup(a.view)
                ready = self.clock()
                plan.solve(*sides)
                measured = Measurement(ready - start, self.clock() - ready)
            except NotConvergedError:
                measured = Measurement(failure=NOT_CONVERGED)
            except LinrailError as error:
                return Measurement(failure=str(error)), x
            measured.result = plan.report()["result"]
        measured.iterations = measured.result["iterations"]
        return measured, x

    def measure(
        self, a: Matrix, b: Vector, choices: Sequence[str], skip_hopeless: bool = False
    ) -> Iterator[tuple[str, Measurement]]:
        placed = PlacedMatrix(self.device, a), self.device.place(b)
        best = math.inf
        for choice in choices:
            hopeless = max(3 * best, 50) if skip_hopeless else math.inf
            run = best_pass(partial(self.pass_once, *placed, choice), self.patience, hopeless)
            measured = verified(run, a, b, OUR_BOUND)
            best = min(best, measured.counted_time or math.inf)
            yield choice, measured


def failures_of(problem: str, ours: dict[str, Measurement]) -> list[str]:
    """A fixed choice may be too weak for a problem, if it says so."""
    return [
        f"{problem} {choice}: {measured.failure}"
        for choice, measured in ours.items()
        if measured.failure and (choice == "auto" or measured.failure != NOT_CONVERGED)
    ]


def measure_cusparse(a: Matrix, b: Vector) -> Iterator[tuple[str, Measurement]]:
    system = cusparse_pcg.System(a, b)

    def pass_once(variant: str) -> Pass:
        run = system.pass_once(variant, MAX_ITERATIONS)
        failure = NOT_CONVERGED if run.iterations == MAX_ITERATIONS else ""
        return Measurement(run.setup, run.solve, run.iterations, failure), run.x

    for variant in cusparse_pcg.VARIANTS:
        system.pass_once(variant, 10)  # warms up
        best = best_pass(partial(pass_once, variant), PATIENCE_MS["cuda"])
        yield f"cuSPARSE {variant}", verified(best, a, b, PEER_BOUND)


def measure_pyamg(a: Matrix, b: Vector) -> Iterator[tuple[str, Measurement]]:
    import pyamg

    def pass_once(a: Matrix, b: Vector) -> Pass:
        history: list[float] = []
        start = time.perf_counter()
        solver = pyamg.smoothed_aggregation_solver(a)
        ready = time.perf_counter()
        x = solver.solve(b, tol=TOLERANCE, maxiter=MAX_ITERATIONS, accel="cg", residuals=history)
        end = time.perf_counter()
        return Measurement(1e3 * (ready - start), 1e3 * (end - ready), len(history) - 1), x

    pass_once(*warm_up_system())
    best = best_pass(partial(pass_once, a, b), PATIENCE_MS["cpu"])
    yield "PyAMG", verified(best, a, b, PEER_BOUND)
