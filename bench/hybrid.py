"""The job `hybrid`: direct solves under a limit on the GPU's memory, beside the same without."""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
import problems
from devices import Gpu
from library import GENERAL, SYMMETRIC, Context, dense_view, matrix_view
from problems import Matrix, backward_error
from table import figure, print_row
from targets import Target, print_targets

MOST_ERROR = 1e-14
GIB = 2**30
COLUMNS = ["first factor", "refactor", "solve", "solve 8", "device GiB", "host GiB", "moved GiB"]


def default_problems(_settings: Namespace) -> list[str]:
    return ["lap3d-100"]


def measure(context: Context, a: Matrix) -> dict[str, Any]:
    """Times are milliseconds, from and to host memory. The solves are refined and checked."""
    gpu = Gpu()
    b = np.random.default_rng(0).standard_normal((8, a.shape[0])).astype(a.dtype)
    x = np.full_like(b, np.nan)
    is_symmetric = (a != a.T).nnz == 0
    with context.plan(skip_condition=1) as plan:
        plan.analyze(matrix_view(a, SYMMETRIC if is_symmetric else GENERAL))
        times = [gpu.time_once(partial(plan.factor, a.data)) for _ in range(4)]
        one = partial(plan.solve, dense_view(b[0]), dense_view(x[0]))
        solve = min(gpu.time_once(one) for _ in range(2))
        errors = [backward_error(a, b[0], x[0])]
        report = plan.report()
        several = gpu.time_once(partial(plan.solve, dense_view(b), dense_view(x)))
        errors += [backward_error(a, *pair) for pair in zip(b, x, strict=True)]
        peak = plan.report()["peak_device_bytes"]
    factor = next(stage for stage in report["stages"] if stage["name"] == "factor")
    sizes = peak, report["result"]["predicted_host_bytes"], factor["bytes_to_host"]
    figures = [times[0], np.median(times[1:]), solve, several, *(size / GIB for size in sizes)]
    return dict(zip(COLUMNS, map(float, figures), strict=True)) | {
        "error": float(np.max(errors)),
        "report": report,
    }


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    limit = int(settings.device_gib * GIB)
    target = Target("refactor", "its time under the limit, over that without one", "<= 3")
    figures: dict[str, Any] = {"failures": []}
    for name in names:
        a = problems.load(name, settings.cache)
        print()
        print_row(f"{name}, ms", [*COLUMNS, "error"])
        rows = figures[name] = {}
        for title, own_limit in (("no limit", 0), (f"{settings.device_gib} GiB", limit)):
            row = rows[title] = measure(Context(settings.library, "cuda", own_limit), a)
            print_row(title, [*(figure(row[column]) for column in COLUMNS), f"{row['error']:.1e}"])
            if not row["error"] <= MOST_ERROR or (own_limit and row["device GiB"] * GIB > limit):
                figures["failures"].append(f"{name} with {title}")
        unlimited, limited = rows.values()
        target.add(name, limited["refactor"], unlimited["refactor"])
    return figures | {"targets": print_targets(names, [target])}
