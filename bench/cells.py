"""The job `cells`: host counts to host results, beside the same steps in CuPy and PyTorch."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import cells_checks
import cells_peers
import cells_problems
from cells_library import own_context, run_workflow, stage_milliseconds
from cells_peers import GpuPeer
from devices import Array, Device
from table import figure, print_row
from targets import Target, print_targets

LARGEST_ERROR = 1e-8
RUNS = 5  # after a warm-up


@dataclass
class Measurement:
    milliseconds: float
    report: dict[str, Any]
    peer_milliseconds: float | None = None
    equal_lists: float | None = None
    errors: dict[str, float] = field(default_factory=dict)

    def check_neighbors(self, points: Array, indices: Array, peer: GpuPeer | None) -> None:
        sampled = indices[cells_checks.sampled_cells(len(points))]
        self.errors["sampled neighbors"] = cells_checks.sampled_neighbor_error(points, sampled)
        if peer:
            self.peer_milliseconds = peer.milliseconds
            self.equal_lists = cells_checks.share_of_equal_lists(indices, peer.indices)
            self.errors["neighbors"] = cells_checks.neighbor_error(
                peer.scores, indices, peer.indices
            )


def default_problems(_settings: Namespace) -> list[str]:
    return list(cells_problems.SHAPES)


def is_problem(name: str) -> bool:
    return name in cells_problems.SHAPES


def median_run(device: Device, work: Callable[[], dict[str, Any]]) -> Measurement:
    """`work` returns its report, so that the stages shown are those of the run that counts."""
    reports: list[dict[str, Any]] = []
    times = [device.time_once(lambda: reports.append(work())) for _ in range(RUNS)]
    median = sorted(range(RUNS), key=times.__getitem__)[RUNS // 2]
    return Measurement(times[median], reports[median])


def measure(name: str, settings: Namespace, peer: GpuPeer | None) -> Measurement:
    counts = cells_problems.load(name, settings)
    with own_context(settings) as context:
        outcome = run_workflow(context, counts, "cudacell", False)
        measured = median_run(
            Device(), lambda: run_workflow(context, counts, "cudacell", False).report
        )
    measured.check_neighbors(outcome.scores, outcome.indices, peer)
    if peer:
        measured.errors["subspace"] = cells_checks.subspace_error(outcome.scores, peer.scores)
    return measured


def print_details(report: dict[str, Any], errors: dict[str, float]) -> None:
    peaks = [f"{report[f'peak_{side}_bytes'] / 2**20:,.0f} MiB" for side in ("host", "device")]
    print(f"  Linrail's own peaks: {peaks[0]} on the host, {peaks[1]} on the GPU")
    print("  " + ", ".join(f"{key} {value}" for key, value in report["result"].items()))
    print("  errors: " + ", ".join(f"{what} {error:.1e}" for what, error in errors.items()))


def print_measurement(name: str, measured: Measurement) -> None:
    stages = stage_milliseconds(measured.report)
    times = stages | {
        "the rest": measured.milliseconds - sum(stages.values()),
        "whole": measured.milliseconds,
    }
    if measured.peer_milliseconds:
        times["peer"] = measured.peer_milliseconds
    print()
    print_row("", times)
    print_row(name, map(figure, times.values()))
    print_details(measured.report, measured.errors)
    if measured.equal_lists is not None:
        print(f"  {measured.equal_lists:.4%} of the cells have the peer's very list", flush=True)


def summarize(results: dict[str, Measurement], target: Target) -> dict[str, Any]:
    failures = []
    for name, measured in results.items():
        wrong = cells_checks.failures_among(name, measured.errors, LARGEST_ERROR)
        target.add(name, None if wrong else measured.milliseconds, measured.peer_milliseconds)
        failures += wrong
    return {
        "problems": {name: asdict(measured) for name, measured in results.items()},
        "targets": print_targets(list(results), [target]),
        "failures": failures,
    }


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    print("The cudacell recipe with 50 components. Times in ms.")
    peers = cells_peers.on_gpu(names, settings)
    results = {}
    for name in names:
        results[name] = measure(name, settings, peers.get(name))
        print_measurement(name, results[name])
    return summarize(results, Target("whole", "the peer's time over Linrail's", ">= 2", ">= 4"))
