"""The job `sweep`: `--device auto` beside both devices, over sizes of every job, in a cold process
and in a warm context."""

import math
import os
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from table import figure, print_row

MOST_RATIO = 1.25
MOST_EXCESS_MS = 2
LEAST_START_MS = 120  # no cold GPU is faster than this, so it is not run against less
LONGEST_MS = 600  # a series ends once the CPU takes this long, well past where a cold GPU wins
REPEATED_MS = 200
STATES = ["warm", "cold"]


class Series(NamedTuple):
    first: int
    growth: float
    last: int


SERIES = {
    "cholesky-2d": Series(1000, 3, 2_200_000),
    "cholesky-3d": Series(1000, 2, 600_000),
    "lu-3d": Series(1000, 2, 600_000),
    "cholesky-columns": Series(4, 4, 5000),
    "cg-2d": Series(1000, 2.5, 10_000_000),
    "cg-3d": Series(1000, 2.5, 10_000_000),
    "cg-columns": Series(2, 3, 500),
    "gmres-3d": Series(1000, 2.5, 10_000_000),
    "triangular": Series(1000, 4, 5_000_000),
    "triangular-columns": Series(4, 4, 300),
    "qr-tall": Series(400, 2.5, 1_600_000),
    "qr-wide": Series(25, 1.45, 2000),
    "qr-square": Series(100, 1.45, 12_000),
    "pca-dense": Series(200, 3, 500_000),
    "pca-sparse": Series(200, 3, 1_400_000),
    "pca-wide-dense": Series(1000, 3, 30_000),
    "pca-wide-sparse": Series(3000, 3, 250_000),
    "knn": Series(250, 1.8, 1_000_000),
    "knn-many-queries": Series(500, 4, 2_100_000),
    "knn-few-queries": Series(1000, 4, 1_100_000),
    "graph": Series(250, 3, 2_000_000),
    "cells": Series(200, 2.2, 300_000),
}


class Timing(NamedTuple):
    milliseconds: float
    has_used_gpu: bool


def default_problems(_settings: Namespace) -> list[str]:
    return list(SERIES)


def is_problem(name: str) -> bool:
    return name in SERIES


@contextmanager
def built_program(library: Path) -> Iterator[Path]:
    bench = Path(__file__).parent
    sources = [bench / "sweep.c", bench / "sweep_jobs.c"]
    flags = ["-O2", f"-I{bench.parent}/include", "-lm", f"-Wl,-rpath,{library.resolve().parent}"]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "sweep")
        subprocess.run(["cc", *sources, library, *flags, "-o", program], check=True)
        yield program


def parse_timing(line: str) -> Timing:
    milliseconds, has_used_gpu = line.split()
    return Timing(float(milliseconds), has_used_gpu == "1")


class Timer:
    def __init__(self, program: Path) -> None:
        self.program = program
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([program, "warm"], stdin=pipe, stdout=pipe, text=True)

    def cold(self, request: str) -> Timing:
        """Without OpenBLAS's idle threads, which the command ends too."""
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        command = [str(self.program), "cold"]
        answer = subprocess.check_output(command, input=request, text=True, env=environment)
        return parse_timing(answer)

    def warm(self, request: str) -> Timing:
        assert self.process.stdin and self.process.stdout
        print(request, file=self.process.stdin, flush=True)
        return parse_timing(self.process.stdout.readline())


def best_of(time_once: Callable[[str], Timing], request: str) -> Timing:
    """Of up to five runs, while they are short."""
    runs: list[Timing] = []
    while len(runs) < 5 and sum(run.milliseconds for run in runs) < REPEATED_MS:
        runs.append(time_once(request))
    return min(runs)


def measure(timer: Timer, name: str, size: int, devices: list[str]) -> dict[str, Any]:
    warm = {device: best_of(timer.warm, f"{name} {size} {device}") for device in devices}
    runs: dict[str, Timing] = {}
    for device in devices:
        is_hopeless = device == "cuda" and runs["cpu"].milliseconds < LEAST_START_MS
        request = f"{name} {size} {device}"
        runs[device] = Timing(math.inf, True) if is_hopeless else best_of(timer.cold, request)
    return {
        "size": size,
        "warm": {device: timing.milliseconds for device, timing in warm.items()},
        "cold": {device: timing.milliseconds for device, timing in runs.items()},
        "auto started CUDA": "auto" in runs and runs["auto"].has_used_gpu,
    }


def settled(timer: Timer, name: str, size: int, devices: list[str]) -> dict[str, Any]:
    """One long run is noisy. Where `auto` seems to lose, every device gets two more tries."""
    point = measure(timer, name, size, devices)
    if any(loss(point[state]) > MOST_RATIO for state in STATES):
        tries = [point, *(measure(timer, name, size, devices) for _ in range(2))]
        for state in STATES:
            point[state] = {key: min(each[state][key] for each in tries) for key in devices}
    return point


def sweep(timer: Timer, name: str, devices: list[str]) -> Iterator[dict[str, Any]]:
    series = SERIES[name]
    size = float(series.first)
    while size <= series.last:
        point = settled(timer, name, round(size), devices)
        yield point
        if point["warm"]["cpu"] > LONGEST_MS:
            return
        size *= series.growth


def loss(times: dict[str, float]) -> float:
    """Auto's time over the better device's, or 1 if it is within the allowed excess."""
    best = min(times["cpu"], times["cuda"])
    return 1 if times["auto"] <= best + MOST_EXCESS_MS else times["auto"] / best


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    devices = ["cpu", "cuda", "auto"]
    figures: dict[str, Any] = {"failures": []}
    print_row("ms", [f"{state} {key}" for state in STATES for key in (*devices, "loss")])
    with built_program(settings.library) as program:
        timer = Timer(program)
        for name in names:
            figures[name] = []
            for point in sweep(timer, name, devices):
                figures[name].append(point)
                cells = [[*point[state].values(), loss(point[state])] for state in STATES]
                print_row(f"{name} {point['size']}", map(figure, cells[0] + cells[1]))
        timer.process.communicate()
    losses = [loss(point[state]) for name in names for point in figures[name] for state in STATES]
    misses = sum(value > MOST_RATIO for value in losses)
    print(f"\n{misses} of {len(losses)} above {MOST_RATIO}x; the worst is {max(losses):.2f}x")
    started = [p["cold"]["cpu"] for n in names for p in figures[n] if p["auto started CUDA"]]
    if started:
        print(
            f"The least job for which a cold process started CUDA: {min(started):.0f} ms on the CPU"
        )
    return figures
