"""The job `cells-cpu`: the `seurat` recipe on a 10x HDF5 file's counts, beside warm scanpy."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import cells_checks
import cells_peers
import numpy as np
import problems
from cells_library import GENES, own_context, run_workflow
from devices import Device
from targets import Target

import cells

DATA = os.environ.get("LINRAIL_TEST_DATA", Path(__file__).resolve().parents[2] / "shared/data")


def default_problems(_settings: Namespace) -> list[str]:
    path = Path(DATA, "cells/pbmc3k.10x_v2.h5")
    if not path.is_file():
        sys.exit(f"Failed: there is no {path}; name a 10x HDF5 file, or set LINRAIL_TEST_DATA")
    return [str(path)]


def is_problem(name: str) -> bool:
    return Path(name).is_file()


def measure(path: str, settings: Namespace) -> cells.Measurement:
    peer_time, counts, scores = cells_peers.in_own_process(cells_peers.measure_scanpy, path)
    with own_context(settings) as context:
        outcome = run_workflow(context, counts, "seurat", True)
        measured = cells.median_run(
            Device(), lambda: run_workflow(context, counts, "seurat", False).report
        )
    assert outcome.model
    measured.peer_milliseconds = peer_time
    measured.check_neighbors(outcome.scores, outcome.indices, None)
    # scanpy breaks ties as it likes, so the selections are compared by its scores.
    ours = np.sort(scores[outcome.model.selected])
    measured.errors["genes"] = cells_checks.relative_error(ours, np.sort(scores)[-GENES:])
    return measured


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    if not cells_peers.has_packages("scanpy", "skmisc"):
        return {"failures": ["cells-cpu needs scanpy and scikit-misc"]}
    print("The seurat recipe, from counts in memory. Times in ms.")
    results = {problems.label(path): measure(path, settings) for path in names}
    for name, measured in results.items():
        cells.print_measurement(name, measured)
    return cells.summarize(results, Target("whole", "scanpy's time over Linrail's", ">= 3"))
