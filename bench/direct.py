"""The job `direct`: sparse solves beside cuDSS on the GPU, or PARDISO and CHOLMOD on the CPU."""

import importlib.util
import multiprocessing
from argparse import Namespace
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import problems
from devices import address
from direct_solvers import PHASES, Cholmod, Cudss, Linrail, Measurement, Pardiso, Solver
from library import CHOLESKY, Context, pattern_view
from table import figure, print_ratios, print_row

CPU_PROBLEMS = ["hex27-41", "lap2d-1000", "elasticity-40", "mesh2d-500k"]
GPU_PROBLEMS = [*CPU_PROBLEMS, "lap3d-100", "jumps-100"]
SOLVERS: dict[str, type[Solver]] = {
    "Linrail": Linrail,
    "cuDSS": Cudss,
    "PARDISO": Pardiso,
    "CHOLMOD": Cholmod,
}
REFINED_BOUND = 1e-14
UNREFINED_BOUND = 1e-12
UNREFINED_PIVOTED_BOUND = 1e-8  # static pivoting lets the entries grow


def default_problems(settings: Namespace) -> list[str]:
    return GPU_PROBLEMS if settings.device == "cuda" else CPU_PROBLEMS


def peers_at_hand(settings: Namespace) -> list[str]:
    if settings.device == "cuda":
        return ["cuDSS"] if settings.cudss else []
    found = {"PARDISO": settings.mkl, "CHOLMOD": importlib.util.find_spec("sksparse")}
    return [name for name, place in found.items() if place]


WARM_UPS = {
    "definite": partial(problems.hex27, 20),
    "symmetric": partial(problems.kkt, 60),
    "general": partial(problems.convection, 20),
}
warm_solvers: dict[str, Solver] = {}
warm_kinds: set[tuple[str, str]] = set()


def measure_warm(solver: str, problem: str, kind: str, settings: Namespace) -> Measurement:
    """A small problem goes first, so that no solver is timed while it loads its code."""
    if solver not in warm_solvers:
        warm_solvers[solver] = SOLVERS[solver](settings)
    a = problems.load(problem, settings.cache)
    if (kind, a.dtype.name) not in warm_kinds:
        warm_kinds.add((kind, a.dtype.name))
        small = problems.canonical(WARM_UPS[kind]().astype(a.dtype))
        warm_solvers[solver].measure(small, problems.right_hand_side(small), kind)
    return warm_solvers[solver].measure(a, problems.right_hand_side(a), kind)


def measure_in_worker(solver: str, problem: str, kind: str, settings: Namespace) -> Measurement:
    """Only an error's words leave the process, since a peer's own errors may not pickle."""
    try:
        return measure_warm(solver, problem, kind, settings)
    except Exception as error:
        raise RuntimeError(f"{type(error).__name__}: {error}") from None


def check(solver: str, kind: str, measured: Measurement) -> None:
    """A peer that pivots is timed at its defaults whatever its error, which the table shows."""
    if solver != "Linrail" and kind != "definite":
        return
    unrefined_bound = UNREFINED_BOUND if kind == "definite" else UNREFINED_PIVOTED_BOUND
    bound = REFINED_BOUND if solver == "Linrail" else UNREFINED_BOUND
    if not (measured.backward_error <= bound and measured.unrefined_error <= unrefined_bound):
        raise RuntimeError(
            f"the backward error is {measured.backward_error:.1e}, "
            f"and {measured.unrefined_error:.1e} unrefined"
        )


def print_measurement(title: str, measured: Measurement) -> None:
    times = measured.milliseconds
    stages = {stage["name"]: stage["seconds"] for stage in measured.report.get("stages", [])}
    share = 1e3 * stages.get("condition", 0) / times["once through"]
    print_row(
        title,
        [
            *map(figure, times.values()),
            f"{share:.1%}" if stages else "",
            figure(measured.flops / 1e9),
            figure(measured.flops / times["refactor"] / 1e9),
            f"{measured.backward_error:.1e}",
        ],
    )


def print_route(result: dict[str, Any]) -> None:
    """How Linrail got there, since a slow time may be that of the safe path."""
    counts = ["matchings", "perturbed_pivots", "refinement_steps", "gmres_iterations"]
    route = ", ".join(f"{key} {result[key]}" for key in ["method", "pivoting", *counts])
    print(f"  {route}")


class Sitting:
    """Runs the solvers in turn. Each has a process of its own, because they would otherwise share
    one BLAS and one OpenMP runtime, and with them each other's settings."""

    def __init__(self, settings: Namespace, workers: dict[str, Executor]) -> None:
        self.settings = settings
        self.workers = workers
        self.counter = Context(settings.library, "cpu")
        self.failures: list[str] = []

    def count_flops(self, a: problems.Matrix, kind: str, measured: Measurement) -> None:
        """Linrail's analysis counts for every ordering, so all flops mean the same."""
        with self.counter.plan(method=CHOLESKY, permutation=address(measured.permutation)) as plan:
            plan.analyze(pattern_view(a.indptr, a.indices))
            weight = (2 if kind == "general" else 1) * (4 if np.iscomplexobj(a) else 1)
            measured.flops = weight * plan.report()["result"]["flops"]
        measured.permutation = None

    def measure(self, problem: str) -> dict[str, Measurement]:
        """A solver that fails is left out, so that the others' figures are not lost."""
        measurements = {}
        a = problems.load(problem, self.settings.cache)
        kind = problems.kind_of(a)
        for solver, worker in self.workers.items():
            if solver == "CHOLMOD" and kind != "definite":
                continue
            title = f"{problems.label(problem)} {solver}"
            try:
                task = worker.submit(measure_in_worker, solver, problem, kind, self.settings)
                measured = task.result()
                if measured.permutation is not None:
                    self.count_flops(a, kind, measured)
                print_measurement(title, measured)
                if measured.report and kind != "definite":
                    print_route(measured.report["result"])
                check(solver, kind, measured)
                measurements[solver] = measured
            except RuntimeError as error:
                self.failures.append(f"{title}: {error}")
                print(self.failures[-1], flush=True)
        return measurements


def compare(results: dict[str, dict[str, Measurement]]) -> dict[str, Any]:
    speeds = {}
    flops = {}
    for problem, measurements in results.items():
        ours = measurements.get("Linrail")
        peers = [measured for measured in measurements.values() if measured is not ours]
        if not ours or not peers:
            continue
        speeds[problem] = {
            phase: min(peer.milliseconds[phase] for peer in peers) / milliseconds
            for phase, milliseconds in ours.milliseconds.items()
        }
        flops[problem] = {"flops": ours.flops / min(peer.flops for peer in peers)}
    return {
        "speed": print_ratios("The fastest peer's time over Linrail's; more is better", speeds),
        "flops": print_ratios("Linrail's flops over the best peer's; less is better", flops, max),
    }


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    peers = peers_at_hand(settings)
    print(f"Ordering: {settings.ordering}. Peers: {', '.join(peers) or 'none'}. Times in ms.\n")
    print_row("", [*PHASES, "in condition", "Gflop", "Tflop/s", "error"])
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        workers: dict[str, Executor] = {
            solver: stack.enter_context(ProcessPoolExecutor(1, spawn))
            for solver in ["Linrail", *peers]
        }
        sitting = Sitting(settings, workers)
        results = {problems.label(name): sitting.measure(name) for name in names}
    return {
        "problems": {
            problem: {solver: asdict(measured) for solver, measured in measurements.items()}
            for problem, measurements in results.items()
        },
        "ratios": compare(results),
        "failures": sitting.failures,
    }
