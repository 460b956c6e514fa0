"""The job `knn`: from scores on the device to indices on the host, beside PyTorch."""

from argparse import Namespace
from typing import Any

import cells_peers
import cells_problems
from cells_library import find_neighbors, own_context, run_workflow
from cells_peers import GpuPeer
from devices import Array, Device, Gpu
from targets import Target

import cells

is_problem = cells.is_problem


def default_problems(_settings: Namespace) -> list[str]:
    return ["stress-50k", "atlas-200k"]


def own_scores(name: str, settings: Namespace) -> Array:
    with own_context(settings) as context:
        return run_workflow(context, cells_problems.load(name, settings), "cudacell", False).scores


def measure(name: str, settings: Namespace, peer: GpuPeer | None) -> cells.Measurement:
    device = Gpu() if settings.device == "cuda" else Device()
    scores = peer.scores if peer else own_scores(name, settings)
    points = device.place(scores)
    device.synchronize()
    with own_context(settings) as context:
        indices, _ = find_neighbors(context, points)
        measured = cells.median_run(device, lambda: find_neighbors(context, points)[1])
    measured.check_neighbors(scores, indices, peer)
    return measured


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    print("15 neighbors in 50 components. Times in ms.")
    peers = cells_peers.on_gpu(names, settings)
    results = {}
    for name in names:
        results[name] = measure(name, settings, peers.get(name))
        cells.print_measurement(name, results[name])
    return cells.summarize(results, Target("knn", "the peer's time over Linrail's", ">= 10"))
