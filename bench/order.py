"""The job `order`: the flops of Linrail's ordering beside METIS's and AMD's, and the growth of
analysis with the size of a mesh."""

import ctypes as c
import ctypes.util
import math
import multiprocessing
import os
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import problems
import scipy.sparse as sp
from devices import Array, Device, address
from library import ORDERINGS, Context, pattern_view
from problems import Matrix
from table import figure, print_ratios, print_row

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared/data"
MESHES = ["lap2d-1000", "lap2d-3163"]
COSTS = ["first, ms", "again, ms", "peak, MiB"]
METIS_OK = 1


def default_problems(_settings: Namespace) -> list[str]:
    """The test data's real positive definite matrices, and meshes of 1 and 10 million unknowns."""
    folder = Path(os.environ.get("LINRAIL_TEST_DATA", DEFAULT_DATA), "matrices")
    manifest = folder / "MANIFEST.tsv"
    if not manifest.is_file():
        print(f"There is no {manifest}; set LINRAIL_TEST_DATA, or name some files.")
        return MESHES
    rows = [line.split("\t") for line in manifest.read_text().splitlines()]
    return [str(folder / f"{row[0]}.mtx.gz") for row in rows if row[1] == "spd"] + MESHES


def order_by_metis(metis: c.CDLL, a: Matrix) -> Array:
    """METIS_NodeND at its defaults, in a build with 32-bit indices."""
    graph = problems.canonical(sp.tril(a, -1) + sp.tril(a, -1).T)
    order, inverse = np.empty((2, a.shape[0]), np.int32)
    lists = [c.c_void_p(address(array)) for array in (graph.indptr, graph.indices)]
    results = [c.c_void_p(address(array)) for array in (order, inverse)]
    if metis.METIS_NodeND(c.byref(c.c_int32(len(order))), *lists, None, None, *results) != METIS_OK:
        raise RuntimeError("METIS failed")
    return order


def count_flops(
    context: Context, a: Matrix, ordering: str, metis: c.CDLL | None
) -> dict[str, float]:
    flops = {
        "Linrail": context.order(a.indptr, a.indices, ordering).flops,
        "AMD": context.order(a.indptr, a.indices, "amd").flops,
    }
    if metis:
        order = order_by_metis(metis, a)
        with context.plan(permutation=address(order)) as plan:
            plan.analyze(pattern_view(a.indptr, a.indices))
            flops["METIS"] = plan.report()["result"]["flops"]
    return flops


def compare_flops(names: list[str], settings: Namespace) -> dict[str, Any]:
    library = ctypes.util.find_library("metis")
    metis = c.CDLL(library) if library else None
    context = Context(settings.library, "cpu")
    print(f"\nOrdering: {settings.ordering}. Millions of flops.")
    print_row("", ["Linrail", "AMD", "METIS" if metis else "(no METIS)"])
    counts = {}
    ratios = {}
    for name in names:
        label = problems.label(name)
        flops = count_flops(context, problems.load(name, settings.cache), settings.ordering, metis)
        print_row(label, (figure(count / 1e6) for count in flops.values()))
        ours, *peers = flops.values()
        counts[label] = flops
        ratios[label] = {"flops": ours / min(peers)}
    title = "Linrail's flops over the best peer's; less is better"
    return {"problems": counts, "ratios": print_ratios(title, ratios, max)}


def analyze_twice(name: str, settings: Namespace) -> dict[str, float]:
    a = problems.load(name, settings.cache)
    context = Context(settings.library, settings.device)
    with context.plan(ordering=ORDERINGS[settings.ordering]) as plan:
        first, again = (
            Device().time_once(lambda: plan.analyze(pattern_view(a.indptr, a.indices)))
            for _ in range(2)
        )
        peak = plan.report()["peak_host_bytes"] / 2**20
    return dict(zip(["unknowns", *COSTS], [a.shape[0], first, again, peak], strict=True))


def measure_analysis(name: str, settings: Namespace) -> dict[str, float]:
    """The best of three processes. In a first analysis every size pays for fresh pages; in a
    second, malloc hands the small ones their old pages."""
    runs = []
    for _ in range(3):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            runs.append(process.submit(analyze_twice, name, settings).result())
    return {key: min(figures[key] for figures in runs) for key in runs[0]}


def growth(small: dict[str, float], large: dict[str, float]) -> dict[str, float]:
    def n_log_n(figures: dict[str, float]) -> float:
        return figures["unknowns"] * math.log(figures["unknowns"] + 1)

    allowed = n_log_n(large) / n_log_n(small)
    return {cost: large[cost] / small[cost] / allowed for cost in COSTS}


def compare_growth(names: list[str], settings: Namespace) -> dict[str, Any]:
    print()
    print_row("", ["unknowns", *COSTS])
    measured = {}
    first_of_family: dict[str, str] = {}
    ratios = {}
    for name in names:
        measured[name] = measure_analysis(name, settings)
        print_row(name, map(figure, measured[name].values()))
        first = first_of_family.setdefault(name.partition("-")[0], name)
        if first != name:
            ratios[name] = growth(measured[first], measured[name])
    title = "Growth from the family's first problem, over that of n log n; less is better"
    return {"problems": measured, "ratios": print_ratios(title, ratios, max)}


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    meshes = [name for name in names if problems.GENERATED_NAME.fullmatch(name)]
    files = [name for name in names if name not in meshes]
    return {
        "flops": compare_flops(files, settings) if files else {},
        "growth": compare_growth(meshes, settings) if meshes else {},
        "failures": [],
    }
