"""The job `cells-scale`: time and peak memory of large runs, each in a process of its own."""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import cells_atlas
import cells_checks
import cells_peers
import cells_problems
import numpy as np
import problems
from cells_atlas import CELLS_IN_A_BLOCK, ENTRIES, Atlas
from cells_library import COMPONENTS, K, Outcome, own_context, run_workflow, stage_milliseconds
from library import LinrailError
from table import figure, print_row
from targets import Target, print_targets

import cells

ATLAS_NAME = re.compile(r"(memory|h5ad|gzip)-([1-9]\d*)k")
GIB = 2**30


@dataclass
class Measurement:
    seconds: float
    resident_bytes: int
    report: dict[str, Any]
    errors: dict[str, float]
    repeat_seconds: float | None = None


def default_problems(_settings: Namespace) -> list[str]:
    return ["stress-50k", "memory-1000k", "h5ad-1000k", "gzip-1000k", "memory-2200k"]


def is_problem(name: str) -> bool:
    return name in cells_problems.SHAPES or bool(ATLAS_NAME.fullmatch(name))


def cells_of(name: str) -> int:
    return 1000 * int(name.partition("-")[2].removesuffix("k"))


def own_peak_resident_bytes() -> int:
    found = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * (int(found[1]) if found else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def check_outcome(atlas: Atlas, outcome: Outcome) -> dict[str, float]:
    """Every total and gene mean by SciPy, and the sampled cells' scores and neighbors."""

    def sums(first: int) -> tuple[Any, Any]:
        block = atlas.block(first, CELLS_IN_A_BLOCK)
        return block @ np.ones(block.shape[1]), block.T @ np.ones(block.shape[0])

    model, count = outcome.model, atlas.shape[0]
    assert model
    with cells_problems.all_cores() as threads:
        by_cell, by_gene = zip(*threads.map(sums, range(0, count, CELLS_IN_A_BLOCK)), strict=True)
    sampled = cells_checks.sampled_cells(count)
    rows = np.vstack([atlas.block(cell, 1).toarray() for cell in sampled])
    logs = np.log1p(1e4 * rows / rows.sum(1, keepdims=True))[:, model.selected]
    scores = (np.minimum(logs, model.ceilings) - model.centers) / model.scales @ model.loadings
    return {
        "totals": cells_checks.relative_error(model.totals, np.concatenate(by_cell)),
        "gene means": cells_checks.relative_error(model.means, sum(by_gene) / count),
        "sampled scores": cells_checks.relative_error(outcome.scores[sampled], scores),
        "sampled neighbors": cells_checks.sampled_neighbor_error(
            outcome.scores, outcome.indices[sampled]
        ),
    }


def measure_from_memory(name: str, settings: Namespace) -> Measurement:
    """Past 2^31 entries the counts are float32, and there is no second run."""
    is_huge = cells_of(name) * ENTRIES > 2**31
    scalar = np.float32 if is_huge else np.float64
    atlas = cells_atlas.generate(cells_of(name), scalar, settings.device == "cuda")
    times = []
    with own_context(settings) as context:
        for _ in range(1 if is_huge else 2):
            start = time.perf_counter()
            outcome = run_workflow(context, atlas, "seurat", True)
            times.append(time.perf_counter() - start)
    peak = own_peak_resident_bytes()
    return Measurement(times[0], peak, outcome.report, check_outcome(atlas, outcome), *times[1:])


def cached_file(name: str, settings: Namespace) -> Path:
    def write(path: Path) -> None:
        if name in cells_problems.SHAPES:
            counts = cells_problems.load(name, settings)
        else:
            counts = cells_atlas.generate(cells_of(name), np.float32, settings.device == "cuda")
        cells_atlas.write_h5ad(path, counts, name.startswith("gzip"))

    return problems.cached(settings.cache / f"{name}.h5ad", write)


def check_file(path: Path) -> dict[str, float]:
    import h5py

    with h5py.File(path) as file:
        scores = file["obsm/X_pca"][:]
        indices = file["obsp/distances/indices"][:].reshape(-1, K)
    sampled = indices[cells_checks.sampled_cells(len(scores))]
    return {"sampled neighbors": cells_checks.sampled_neighbor_error(scores, sampled)}


def measure_command(name: str, settings: Namespace) -> Measurement:
    program = settings.library.resolve().parent.parent / "bin/linrail"
    recipe = "cudacell" if name in cells_problems.SHAPES else "seurat"
    command = [sys.executable, Path(__file__).with_name("peak_memory.py"), program, "cells"]
    command += [cached_file(name, settings), "--recipe", recipe, f"--components={COMPONENTS}"]
    with tempfile.TemporaryDirectory(dir=settings.cache) as folder:
        output = Path(folder, "output.h5ad")
        command += ["--device", settings.device, "--json", "-o", output]
        start = time.perf_counter()
        finished = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if finished.returncode:
            raise LinrailError(f"exit code {finished.returncode}: {finished.stderr.strip()}")
        report, peak = finished.stdout.rsplit(maxsplit=1)
        return Measurement(seconds, int(peak), json.loads(report), check_file(output))


def print_measurement(name: str, measured: Measurement) -> None:
    stages = stage_milliseconds(measured.report)
    repeat = f", and {measured.repeat_seconds:.2f} s again" if measured.repeat_seconds else ""
    print(f"\n{name}: {measured.seconds:.2f} s{repeat}")
    print_row("", stages)
    print_row("  ms in the last run", map(figure, stages.values()))
    print(f"  the whole process peaks at {measured.resident_bytes / GIB:.3f} GiB")
    cells.print_details(measured.report, measured.errors)
    sys.stdout.flush()


def make_targets(results: dict[str, Measurement], device: str) -> list[Target]:
    seconds = Target("time", "a million cells from host memory, over 5 s", "< 1")
    host = Target("host", "the process's peak over 0.66 GiB, or 4 GiB for a million cells", "< 1")
    gpu = Target("device", "the peak on the GPU over 0.4 GiB", "< 1")
    for name, measured in results.items():
        if name == "stress-50k":
            host.add(name, measured.resident_bytes, 0.66 * GIB)
            gpu.add(name, measured.report["peak_device_bytes"], 0.4 * GIB)
        elif name in ("h5ad-1000k", "gzip-1000k"):
            host.add(name, measured.resident_bytes, 4 * GIB)
        elif name == "memory-1000k" and device == "cuda":
            seconds.add(name, measured.seconds, 5)
    return [seconds, host, gpu]


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    results = {}
    failures = []
    for name in names:
        measure = measure_from_memory if name.startswith("memory") else measure_command
        try:
            results[name] = cells_peers.in_own_process(measure, name, settings)
        except LinrailError as error:
            failures.append(f"{name}: {error}")
            continue
        print_measurement(name, results[name])
        failures += cells_checks.failures_among(name, results[name].errors, cells.LARGEST_ERROR)
    return {
        "problems": {name: asdict(measured) for name, measured in results.items()},
        "targets": print_targets(names, make_targets(results, settings.device)),
        "failures": failures,
    }
