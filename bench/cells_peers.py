"""The peers of the single-cell jobs, each in a process of its own. Times are in milliseconds."""

import importlib.util
import multiprocessing
import statistics
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import cells_problems
import numpy as np
from cells_library import COMPONENTS, GENES, K
from devices import Array, Device, Gpu, Work
from problems import Matrix

Result = TypeVar("Result")

QUERIES_IN_A_BLOCK = 4096


@dataclass
class GpuPeer:
    milliseconds: float
    scores: Array
    indices: Array  # K + 1 for each cell, itself among them


def in_own_process(function: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def has_packages(*names: str) -> bool:
    missing = [name for name in names if not importlib.util.find_spec(name)]
    if missing:
        print(f"There is no peer without {' and '.join(missing)}.")
    return not missing


def select(counts: Matrix) -> Array:
    """The `cudacell` recipe's genes as a dense, standardized matrix."""
    import cupy as cp

    cells, genes = counts.shape
    entries = cp.arange(counts.nnz, dtype=cp.int32)
    cell_of = cp.searchsorted(counts.indptr, entries, side="right") - 1
    factors = 1e4 / (counts @ cp.ones(genes))
    logs = cp.log1p(counts.data * factors[cell_of])
    means = cp.bincount(counts.indices, logs, genes) / cells
    variances = (cp.bincount(counts.indices, logs**2, genes) - cells * means**2) / (cells - 1)
    selected = cp.argsort(-variances / cp.maximum(means, 1e-12))[:GENES]
    places = cp.full(genes, -1, cp.int32)
    places[selected] = cp.arange(GENES)
    column_of = places[counts.indices]
    wanted = cp.flatnonzero(column_of >= 0)
    z = cp.zeros((cells, GENES))
    z[cell_of[wanted], column_of[wanted]] = logs[wanted]
    z -= means[selected]
    z /= cp.sqrt(variances[selected])
    return z


def pca_gram(z: Array) -> Array:
    import cupy as cp

    _, vectors = cp.linalg.eigh(z.T @ z)
    return z @ vectors[:, -COMPONENTS:]


def neighbours(scores: Array) -> Any:
    """Orders by |y|^2 - 2 x.y, from one matrix product for each block of queries."""
    import cupy as cp
    import torch

    points = torch.from_dlpack(cp.ascontiguousarray(scores))
    squares = (points * points).sum(1)
    nearest = [
        torch.addmm(squares, queries, points.T, alpha=-2).topk(K + 1, largest=False).indices
        for queries in points.split(QUERIES_IN_A_BLOCK)
    ]
    return torch.cat(nearest).cpu()


def time_warm(device: Device, work: Work) -> tuple[float, Any]:
    """The median of three runs after a warm-up, and the warm-up's result."""
    result = work()
    return statistics.median(device.time_once(work) for _ in range(3)), result


def measure_on_gpu(name: str, settings: Namespace, steps: Any) -> GpuPeer:
    import cupyx.scipy.sparse

    counts = cells_problems.load(name, settings)
    counts.sort_indices()

    def find_scores() -> Array:
        return steps.pca_gram(steps.select(cupyx.scipy.sparse.csr_matrix(counts)))

    def whole() -> tuple[Array, Any]:
        scores = find_scores()
        return scores.get(), steps.neighbours(scores)

    if settings.job == "knn":
        resident = find_scores()
        milliseconds, indices = time_warm(Gpu(), partial(steps.neighbours, resident))
        scores = resident.get()
    else:
        milliseconds, (scores, indices) = time_warm(Gpu(), whole)
    return GpuPeer(milliseconds, np.ascontiguousarray(scores), indices.numpy())


def measure_all_on_gpu(names: list[str], settings: Namespace) -> dict[str, GpuPeer]:
    steps = sys.modules[__name__]
    if settings.yardstick:
        steps = cells_problems.yardstick_module(settings.yardstick, "cupy_cells")
    return {name: measure_on_gpu(name, settings, steps) for name in names}


def on_gpu(names: list[str], settings: Namespace) -> dict[str, GpuPeer]:
    """Times the neighbors alone for the job `knn`, and otherwise the whole workflow."""
    if settings.device != "cuda" or not has_packages("cupy", "torch"):
        return {}
    return in_own_process(measure_all_on_gpu, names, settings)


def measure_scanpy(path: str) -> tuple[float, Matrix, Array]:
    """The best warm time of the `seurat` recipe's steps, the counts, and the genes' scores."""
    import scanpy as sc

    original = sc.read_10x_h5(path)
    original.var_names_make_unique()
    warnings.filterwarnings("ignore", "zero-centering a sparse")

    def whole(data: Any) -> None:
        sc.pp.highly_variable_genes(data, flavor="seurat_v3", n_top_genes=GENES)
        sc.pp.normalize_total(data, target_sum=1e4)
        sc.pp.log1p(data)
        data = data[:, data.var["highly_variable"]].copy()
        sc.pp.scale(data, max_value=10)
        sc.pp.pca(data, n_comps=COMPONENTS)
        sc.pp.neighbors(data, n_neighbors=K + 1, use_rep="X_pca")

    milliseconds, last = Device().time_in_place(whole, original)
    return milliseconds, original.X, last.var["variances_norm"].to_numpy()
