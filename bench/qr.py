"""The job `qr`: R of a dense matrix, beside cuSOLVER on a GPU and LAPACK on the CPU."""

import math
from argparse import Namespace
from dataclasses import asdict, dataclass
from typing import Any

import qr_peers
import qr_problems
from library import Context, LinrailError
from qr_peers import Times
from qr_routes import ROUTES
from table import figure, print_row
from targets import Target, keeps, print_targets

WIDE = "400x16000-complex128"
PROBLEMS = [WIDE, "400x16000-complex64", "16000x400-complex128", "1000000x64-float64"]
ERROR_FACTOR = 10  # over LAPACK's
MANY_THREADS = 16


@dataclass
class Measurement:
    milliseconds: float = math.nan
    method: str = "-"
    error: float = math.nan
    lapack_error: float = math.nan
    failure: str = ""

    @property
    def counted_time(self) -> float | None:
        return None if self.failure else self.milliseconds


Results = dict[str, dict[str, Measurement]]  # by problem, and then by route


def default_problems(_settings: Namespace) -> list[str]:
    return PROBLEMS


def is_problem(name: str) -> bool:
    return bool(qr_problems.NAME.fullmatch(name))


def measure(context: Context, device: str, name: str) -> dict[str, Measurement]:
    """All routes are timed before any is checked, since a check leaves BLAS threads spinning."""
    a = qr_problems.generate(name)
    runs, measurements = {}, {}
    for route, timed in ROUTES[device].items():
        try:
            runs[route] = timed(context, a)
        except LinrailError as error:
            measurements[route] = Measurement(failure=str(error))
    samples = {route: timing.sample for route, timing in runs.items()}
    errors = qr_problems.gram_errors(a, samples | {"LAPACK": qr_problems.lapack_sample(a)})
    for route, timing in runs.items():
        measured = Measurement(timing.milliseconds, timing.method, errors[route], errors["LAPACK"])
        if not measured.error <= ERROR_FACTOR * measured.lapack_error:
            measured.failure = f"the error is {measured.error:.1e}"
        measurements[route] = measured
    return measurements


def print_measurements(name: str, measurements: dict[str, Measurement]) -> None:
    for route, measured in measurements.items():
        errors = [f"{measured.error:.1e}", f"{measured.lapack_error:.1e}"]
        print_row(name, [route, measured.method, figure(measured.milliseconds), *errors])


def print_peers(peers: dict[str, Times]) -> None:
    if peers:
        print_row("", next(iter(peers.values())))
    for name, times in peers.items():
        print_row(name, map(figure, times.values()))


def cpu_targets(results: Results, peers: dict[str, Times], threads: int) -> list[Target]:
    bound = ">= 3" if threads >= MANY_THREADS else ">= 1.15"
    target = Target("LAPACK/ours", f"the faster of geqrf and geqrt over Linrail, on {WIDE}", bound)
    if WIDE in peers:
        target.add(WIDE, results[WIDE]["in place"].counted_time, min(peers[WIDE].values()))
    return [target]


def gpu_targets(results: Results, peers: dict[str, Times]) -> list[Target]:
    device = Target("device", "cuSOLVER's time over Linrail's", ">= 2.5", ">= 3.5")
    pageable = Target("pageable", "the same from and to pageable memory", ">= 3", ">= 4")
    ceiling = Target("ceiling", "cuSOLVER's time over staging", pageable.worst, pageable.mean)
    staging = Target("ours/staging", "replaces `pageable` where `ceiling` is missed", "<= 1.3")
    for name, times in peers.items():
        from_host = results[name]["pageable"].counted_time
        device.add(name, results[name]["device"].counted_time, times["peer device"])
        pageable.add(name, from_host, times["peer pageable"])
        ceiling.add(name, times["staging"], times["peer pageable"])
        staging.add(name, from_host, times["staging"])
    is_ruled_out = not all(keeps(*pair) for pair in ceiling.summary().values())
    return [device, pageable, ceiling, *([staging] if is_ruled_out else [])]


def error_target(results: Results) -> Target:
    target = Target("error", "the worst route's over LAPACK's", f"<= {ERROR_FACTOR}")
    for name, measurements in results.items():
        errors = [measured.error for measured in measurements.values()]
        worst = max(errors) if all(map(math.isfinite, errors)) else None
        target.add(name, worst, next(iter(measurements.values())).lapack_error)
    return target


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    context = Context(settings.library, settings.device)
    is_on_gpu = settings.device == "cuda"
    print("R alone. Times in ms.")
    peers = qr_peers.on_gpu(names) if is_on_gpu else qr_peers.on_cpu(context, names)
    print_peers(peers)
    print()
    print_row("", ["route", "method", "Linrail", "error", "LAPACK's"])
    results = {}
    for name in names:
        results[name] = measure(context, settings.device, name)
        print_measurements(name, results[name])
    threads = context.device_info().units
    targets = gpu_targets(results, peers) if is_on_gpu else cpu_targets(results, peers, threads)
    return {
        "problems": {
            name: {route: asdict(measured) for route, measured in measurements.items()}
            for name, measurements in results.items()
        },
        "peers": peers,
        "targets": print_targets(names, [*targets, error_target(results)]),
        "failures": [
            f"{name} {route}, qr: {measured.failure}"
            for name, measurements in results.items()
            for route, measured in measurements.items()
            if measured.failure
        ],
    }
