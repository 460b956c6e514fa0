"""The job `triangular`: a solve with L and one with its transpose, beside cuSPARSE's SpSV."""

import math
from argparse import Namespace
from dataclasses import asdict, dataclass
from typing import Any

import cusparse_pcg
import numpy as np
import problems
import scipy.sparse as sp
from devices import Device, Gpu, to_host
from library import LOWER, PLAIN, TRANSPOSE, Context, LinrailError, PlacedMatrix, dense_view
from problems import Matrix, Vector, backward_error
from table import figure, print_row
from targets import Target, print_targets

PROBLEMS = ["hex27-41", "lap2d-1000", "lap3d-100", "elasticity-40", "jumps-100", "mesh2d-500k"]
PAIRS = 20  # queued before one wait, as in cusparse_pcg.cu
PASSES = 5
BOUND = 1e-14


@dataclass
class Measurement:
    milliseconds: float = math.nan  # of one pair
    backward_error: float = math.nan  # the worse of the two solves
    failure: str = ""

    @property
    def counted_time(self) -> float | None:
        return None if self.failure else self.milliseconds


def default_problems(_settings: Namespace) -> list[str]:
    return PROBLEMS


def verified(times: list[float], lower: Matrix, r: Vector, t: Vector, z: Vector) -> Measurement:
    """Checks L t = r and L^T z = t. The first of the times is the warm-up's."""
    error = float(np.max([backward_error(lower, r, t), backward_error(lower.T, t, z)]))
    failure = "" if error <= BOUND else f"the backward error is {error:.1e}"
    return Measurement(min(times[1:]), error, failure)


def measure_linrail(context: Context, device: Device, a: Matrix, b: Vector) -> Measurement:
    lower = problems.canonical(sp.tril(a))
    placed, r = PlacedMatrix(device, lower), device.place(b)
    t, z = 0 * r, 0 * r
    pair = [(PLAIN, dense_view(r), dense_view(t)), (TRANSPOSE, dense_view(t), dense_view(z))]
    times = []
    device.synchronize()
    try:
        with context.triangular(triangle=LOWER, asynchronous=1) as plan:
            plan.analyze(placed.view)
            solves = plan.prepare(PAIRS * pair)
            for _ in range(1 + PASSES):
                t[:] = z[:] = np.nan
                times.append(device.time_once(solves) / PAIRS)
    except LinrailError as error:
        return Measurement(failure=str(error))
    return verified(times, lower, b, to_host(t), to_host(z))


def measure_cusparse(a: Matrix, b: Vector) -> Measurement:
    """One iteration of CG goes before each pass's pairs, so that none is a first solve."""
    system = cusparse_pcg.System(a, b)
    times = [system.pass_once("ic0", 1).pair for _ in range(1 + PASSES)]
    return verified(times, *system.last_pair())


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    device = Gpu() if settings.device == "cuda" else Device()
    context = Context(settings.library, settings.device)
    has_peer = cusparse_pcg.is_at_hand(settings.device)
    print("One solve with L and one with its transpose. Times in ms.\n")
    print_row("", ["Linrail", "error", *(["cuSPARSE", "error"] if has_peer else [])])
    target = Target("peer/pair", "SpSV's time over Linrail's", ">= 1.3", ">= 3")
    results = {}
    failures = []
    for name in names:
        problem, a = problems.label(name), problems.load(name, settings.cache)
        b = problems.right_hand_side(a)
        measurements = {"Linrail": measure_linrail(context, device, a, b)}
        if has_peer and np.isrealobj(a):
            measurements["cuSPARSE"] = measure_cusparse(a, b)
            target.add(problem, *(measured.counted_time for measured in measurements.values()))
        cells = []
        for solver, measured in measurements.items():
            time = "-" if measured.failure else figure(measured.milliseconds)
            cells += [time, f"{measured.backward_error:.1e}"]
            if measured.failure:
                failures.append(f"{problem} {solver}, triangular: {measured.failure}")
        print_row(problem, cells)
        results[problem] = {solver: asdict(measured) for solver, measured in measurements.items()}
    targets = print_targets(list(results), [target])
    return {"problems": results, "targets": targets, "failures": failures}
