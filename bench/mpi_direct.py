"""Direct solves over MPI from blocks of rows, beside the plain solver."""

import json
import os
import shlex
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import problems
from library import ORDERINGS
from table import figure, print_row

Figures: TypeAlias = dict[str, Any]

FLOAT64, COMPLEX128 = 0, 2
LARGEST_BACKWARD_ERROR = 1e-14
BYTE_COLUMNS = ["sent", "host peak", "GPU peak", "resident peak"]


def default_problems(_: Namespace) -> list[str]:
    return ["elasticity-40"]


def launch(a: problems.Matrix, folder: Path, solver: str, ranks: int, settings: Namespace) -> None:
    libraries = settings.library.resolve().parent
    program = libraries.parent / "bin/mpi_direct"
    scalar = COMPLEX128 if np.iscomplexobj(a) else FLOAT64
    ordering = ORDERINGS[settings.ordering]
    arguments = [solver, settings.device, settings.threads, ordering, a.shape[0], scalar, folder]
    search_path = filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")])
    subprocess.run(
        [*shlex.split(settings.mpirun), "-np", str(ranks), program, *map(str, arguments)],
        env=os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(search_path)},
        check=True,
    )


def measure(a: problems.Matrix, solver: str, ranks: int, settings: Namespace) -> Figures:
    b = problems.right_hand_side(a)
    arrays = {"offsets": a.indptr, "indices": a.indices, "values": a.data, "b": b}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, array in arrays.items():
            array.tofile(folder / title)
        launch(a, folder, solver, ranks, settings)
        parts = [json.loads((folder / f"{rank}.json").read_text()) for rank in range(ranks)]
        error = problems.backward_error(a, b, np.fromfile(folder / "x", a.dtype))
    if not error <= LARGEST_BACKWARD_ERROR:
        raise RuntimeError(f"the backward error is {error:.1e}")
    seconds = [part.pop("seconds") for part in parts]
    return {"seconds": seconds[0], "backward error": error, "ranks": parts}


def largest(measured: Figures, key: str) -> float:
    return float(max(part[key] for part in measured["ranks"]))


def print_times(runs: dict[str, Figures]) -> None:
    print_row("milliseconds", [*next(iter(runs.values()))["seconds"], "error"])
    for title, measured in runs.items():
        times = [figure(1e3 * seconds) for seconds in measured["seconds"].values()]
        print_row(title, [*times, f"{measured['backward error']:.1e}"])


def print_ranks(runs: dict[str, Figures]) -> None:
    print_row("\nGflop and MiB".ljust(25), ["flops", *BYTE_COLUMNS])
    for title, measured in runs.items():
        for rank, part in enumerate(measured["ranks"]):
            sizes = [f"{part[key] / 2**20:,.0f}" for key in BYTE_COLUMNS]
            print_row(f"{title}: {rank}", [figure(part["flops"] / 1e9), *sizes])


def print_comparison(runs: dict[str, Figures]) -> None:
    """Speedups over the plain solver, and the largest rank's peaks as a part of its peaks."""
    plain = runs["plain"]
    calls = ["first factor", "refactor", "solve"]
    peaks = ["host peak", "resident peak"]
    print_row("\nbeside plain".ljust(25), calls + peaks)
    for title, measured in list(runs.items())[1:]:
        speedups = [f"{plain['seconds'][call] / measured['seconds'][call]:.2f}x" for call in calls]
        shares = [f"{largest(measured, key) / largest(plain, key):.1%}" for key in peaks]
        print_row(title, speedups + shares)


def run(names: Sequence[str], settings: Namespace) -> Figures:
    figures: Figures = {"problems": {}, "failures": []}
    for name in names:
        print(f"\n{problems.label(name)}, threads a rank: {settings.threads}", flush=True)
        a = problems.load(name, settings.cache)
        try:
            runs = {"plain": measure(a, "plain", 1, settings)}
            runs |= {f"MPI on {n}": measure(a, "mpi", n, settings) for n in settings.ranks}
        except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
            figures["failures"].append(f"{name}: {error}")
            continue
        print_times(runs)
        print_ranks(runs)
        print_comparison(runs)
        figures["problems"][problems.label(name)] = runs
    return figures
