#!/usr/bin/env python3
"""Runs Linrail beside its peers, checks the answers, and prints times and ratios."""

import argparse
import json
import sys
from pathlib import Path

import auto
import cells_cpu
import cells_scale
import hybrid
import mpi_direct
import pivoted
import problems
import read
import sweep
from library import DEVICES, ORDERINGS, Context, LinrailError

import cells
import direct
import knn
import krylov
import order
import qr
import triangular

# A job is a module with default_problems(settings) and run(problems, settings). The latter returns
# its figures, with a list of "failures" among them. It may have an is_problem(name) of its own.
JOBS = {
    "direct": direct,
    "pivoted": pivoted,
    "hybrid": hybrid,
    "mpi": mpi_direct,
    "krylov": krylov,
    "auto": auto,
    "triangular": triangular,
    "qr": qr,
    "cells": cells,
    "knn": knn,
    "cells-scale": cells_scale,
    "cells-cpu": cells_cpu,
    "sweep": sweep,
    "order": order,
    "read": read,
}
BUILD = Path(__file__).resolve().parent.parent / "build"


def installed(pattern: str) -> Path | None:
    """A library of the environment that this Python belongs to."""
    return min(Path(sys.prefix, "lib").glob(pattern), default=None)


def counts(text: str) -> list[int]:
    return [int(count) for count in text.split(",")]


def make_parser() -> argparse.ArgumentParser:
    cudss = installed("libcudss.so.0")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "problems",
        nargs="*",
        metavar=f"[{'|'.join(JOBS)}] PROBLEM",
        help=f"a Matrix Market file, or FAMILY-SIZE[-shuffled] of {', '.join(problems.FAMILIES)}"
        "; for qr, a shape such as 400x16000-complex128; for the single-cell jobs, see README.md",
    )
    add("--device", choices=DEVICES, default="cpu")
    add("--ordering", choices=ORDERINGS, default="auto")
    add("--device-gib", type=float, default=3, help="the limit of the job `hybrid`")
    add("--ranks", type=counts, default=[1, 8], metavar="N,N", help="of the job `mpi`")
    add("--threads", type=int, default=1, help="of each of its ranks")
    add("--mpirun", default="mpirun", metavar="COMMAND", help="its launcher, with any options")
    add("--cudss", type=Path, default=cudss and cudss.parent, metavar="LIBDIR", help="of cuDSS")
    add("--mkl", type=Path, default=installed("libmkl_rt.so*"), metavar="LIB", help="libmkl_rt")
    add("--yardstick", type=Path, metavar="DIR", help="with problems.py and cupy_cells.py to use")
    add("--library", type=Path, default=BUILD / "lib/liblinrail.so", metavar="LIB")
    add("--cache", type=Path, default=BUILD / "problems", metavar="DIR", help="for the matrices")
    add("--json", type=Path, metavar="FILE", help="write every figure there too")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = make_parser()
    settings = parser.parse_intermixed_args()
    names_a_job = settings.problems and settings.problems[0] in JOBS
    settings.job = settings.problems.pop(0) if names_a_job else "direct"
    is_problem = getattr(JOBS[settings.job], "is_problem", problems.is_problem)
    for name in settings.problems:
        if not is_problem(name):
            parser.error(f"{name} is neither a job nor a problem for {settings.job}; see --help")
    if not settings.library.is_file():
        parser.error(f"there is no {settings.library}; run make, or give --library")
    return settings


def main() -> int:
    settings = parse_arguments()
    job = JOBS[settings.job]
    device = Context(settings.library, settings.device).describe_device()
    print(device, flush=True)
    names = settings.problems or job.default_problems(settings)
    problems.fill_cache(names, settings.cache)
    figures = job.run(names, settings)
    if settings.json:
        heading = {"job": settings.job, "device": device}
        settings.json.write_text(json.dumps(heading | figures, indent=2) + "\n")
    for failure in figures["failures"]:
        print(f"Failed: {failure}", file=sys.stderr)
    return 1 if figures["failures"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except LinrailError as error:
        sys.exit(f"Failed: {error}")
