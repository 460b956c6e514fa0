"""The job `krylov`: conjugate gradients beside cuSPARSE on the GPU, or PyAMG on the CPU."""

import importlib.util
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import auto
import cusparse_pcg
import numpy as np
import problems
from krylov_solvers import (
    Linrail,
    Measurement,
    failures_of,
    fastest,
    measure_cusparse,
    measure_pyamg,
)
from table import figure, print_row
from targets import Target, print_targets

import triangular

PEERS = {"cuSPARSE": measure_cusparse, "PyAMG": measure_pyamg}
ABSENT = Measurement(failure="not installed")


def default_problems(settings: Namespace) -> list[str]:
    if settings.device == "cuda":
        return triangular.default_problems(settings)
    return ["lap2d-1000", "jumps-100"]


def peer_at_hand(settings: Namespace) -> str | None:
    if settings.device == "cuda":
        return "cuSPARSE" if cusparse_pcg.is_at_hand(settings.device) else None
    return "PyAMG" if importlib.util.find_spec("pyamg") else None


def printed(measurements: Iterable[tuple[str, Measurement]]) -> dict[str, Measurement]:
    kept = {}
    for solver, measured in measurements:
        kept[solver] = measured
        times = (measured.setup, measured.solve, measured.total)
        cells = ["-" if measured.failure else figure(time) for time in times]
        print_row(f"  {solver}", [*cells, f"{measured.iterations:,}", f"{measured.residual:.1e}"])
        if measured.failure:
            print(f"    {measured.failure}")
        elif solver == "auto":
            route = "    chose {preconditioner} after {trial_iterations} trial iterations"
            print(route.format_map(measured.result))
    return kept


def gpu_targets(results: dict[str, dict[str, Measurement]]) -> list[Target]:
    best = Target("peer/auto", "cuSPARSE's best time over auto's", ">= 1.5", ">= 4")
    natural = Target("peer/ic0", "cuSPARSE's time with IC(0) over ic0's", "> 1", ">= 2")
    colored = Target("peer/color", "cuSPARSE's time with IC(0) over ic0-color's", "> 1", ">= 4")
    same = Target("ic0 steps", "1 + how far ic0's iterations are from cuSPARSE's", "<= 1.02")
    fsai = Target("fsai steps", "FSAI's iterations over Jacobi's", "< 1")
    for problem, measured in results.items():
        peers = {name: measured.get(f"cuSPARSE {name}", ABSENT) for name in cusparse_pcg.VARIANTS}
        best.add(problem, measured["auto"].counted_time, fastest(list(peers.values())))
        natural.add(problem, measured["ic0"].counted_time, peers["ic0"].counted_time)
        colored.add(problem, measured["ic0-color"].counted_time, peers["ic0"].counted_time)
        ours, theirs = measured["ic0"].counted_iterations, peers["ic0"].counted_iterations
        if ours and theirs:
            ours = theirs + abs(ours - theirs)  # too few count as much as too many
        same.add(problem, ours, theirs)
        fsai.add(problem, *(measured[choice].counted_iterations for choice in ("fsai", "jacobi")))
    return [best, *auto.targets_of(results), natural, colored, same, fsai]


def cpu_targets(results: dict[str, dict[str, Measurement]]) -> list[Target]:
    target = Target("peer/auto", "PyAMG's time over auto's", ">= 2")
    for problem, measured in results.items():
        theirs = measured.get("PyAMG", ABSENT)
        target.add(problem, measured["auto"].counted_time, theirs.counted_time)
    return [target]


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    is_on_gpu = settings.device == "cuda"
    linrail, peer = Linrail(settings), peer_at_hand(settings)
    print(f"Peer: {peer or 'none'}. Times in ms.\n")
    print_row("", ["set-up", "solve", "both", "iterations", "residual"])
    results = {}
    failures = []
    for name in names:
        problem, a = problems.label(name), problems.load(name, settings.cache)
        b = problems.right_hand_side(a)
        print(problem)
        ours = printed(linrail.measure(a, b, auto.CHOICES if is_on_gpu else ["auto"]))
        theirs = printed(PEERS[peer](a, b)) if peer and np.isrealobj(a) else {}
        results[problem] = ours | theirs
        failures += failures_of(problem, ours)
        if theirs and fastest(list(theirs.values())) is None:
            failures.append(f"{problem}: {peer} found no solution")
    targets = gpu_targets(results) if is_on_gpu else cpu_targets(results)
    figures: dict[str, Any] = {
        "problems": {
            problem: {solver: asdict(measured) for solver, measured in measurements.items()}
            for problem, measurements in results.items()
        },
        "targets": print_targets(list(results), targets),
    }
    if is_on_gpu:
        print()
        figures["triangular"] = triangular.run(names, settings)
        failures += figures["triangular"].pop("failures")
    return figures | {"failures": failures}
