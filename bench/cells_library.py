"""The C interface of the single-cell workflow and of nearest neighbors, through ctypes."""

import ctypes as c
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from devices import Array, address
from library import GENERAL, Context, Dense, Sized, Sparse, dense_view, fields, matrix_view
from problems import Matrix

RECIPES = {"seurat": 0, "scanpy": 1, "cudacell": 2}
ROW_MAJOR = 1
GENES, COMPONENTS, K = 2000, 50, 15


class Rows(Sized):
    _fields_ = fields(c.POINTER(Sparse), "sparse") + fields(c.POINTER(Dense), "dense")


class Counts(Sized):
    _fields_ = fields(c.POINTER(Rows), "matrix")


class Neighbors(Sized):
    _fields_ = (
        fields(c.c_int64, "rows k")
        + fields(c.c_void_p, "indices distances")
        + fields(c.c_int32, "memory reserved")
    )


class KnnOptions(Sized):
    _fields_ = fields(c.c_int32, "metric skip_screening")


class CellsOptions(Sized):
    _fields_ = (
        fields(c.c_int32, "recipe gene_score scaling skip_log skip_screening reserved")
        + fields(c.c_int64, "genes components k")
        + fields(c.c_double, "target_sum clip minimum_mean")
    )


class PcaResult(Sized):
    _fields_ = (
        fields(c.c_int64, "rows columns components")
        + fields(c.POINTER(c.c_double), "loadings variances ratios centers scales ceilings")
        + fields(c.c_double, "residual")
        + fields(c.c_int64, "products constant_columns")
        + fields(c.c_int32, "method reserved")
    )


class CellsResult(Sized):
    _fields_ = (
        fields(c.c_void_p, "options")
        + fields(c.c_int64, "cells features genes selected_genes empty_cells")
        + fields(c.POINTER(c.c_double), "totals means variances scores")
        + fields(c.POINTER(c.c_int32), "ranks selected")
        + fields(c.POINTER(PcaResult), "pca")
        + fields(c.c_void_p, "knn")
    )


@dataclass
class Model:
    """What a run found out about cells and genes, as in linrail_cells_result."""

    totals: Array
    means: Array
    selected: Array
    loadings: Array
    centers: Array
    scales: Array
    ceilings: Array


@dataclass
class Outcome:
    scores: Array
    indices: Array
    distances: Array
    report: dict[str, Any]
    model: Model | None


def row_major_view(array: Array) -> Dense:
    view = dense_view(array)
    view.rows, view.columns = array.shape
    view.layout = ROW_MAJOR
    return view


def counts_view(counts: Matrix) -> Counts:
    """A CSR matrix with 32-bit indices and offsets of either width."""
    view = matrix_view(counts, GENERAL)
    view.columns = counts.shape[1]
    view.offset_type = counts.indptr.dtype == np.int64
    return Counts(matrix=c.pointer(Rows(sparse=c.pointer(view))))


def neighbors_view(indices: Array, distances: Array | None = None) -> Neighbors:
    view = Neighbors(rows=len(indices), k=indices.shape[1], indices=address(indices))
    view.distances = None if distances is None else address(distances)
    return view


def copy_model(context: Context, plan: c.c_void_p) -> Model:
    def copy(pointer: Any, *shape: int) -> Array:
        return np.ctypeslib.as_array(pointer, shape).copy()

    result = CellsResult()
    context.call("cells_get_result", plan, c.byref(result))
    pca = result.pca.contents
    return Model(
        copy(result.totals, result.cells),
        copy(result.means, result.features),
        copy(result.selected, pca.columns),
        copy(pca.loadings, pca.columns, pca.components),
        *(copy(pointer, pca.columns) for pointer in (pca.centers, pca.scales, pca.ceilings)),
    )


def run_workflow(context: Context, counts: Matrix, recipe: str, keeps_model: bool) -> Outcome:
    """From host counts to host scores, neighbors and graph, on a fresh plan and in fresh arrays."""
    cells = counts.shape[0]
    scores = np.empty((cells, COMPONENTS))
    indices = np.empty((cells, K), np.int32)
    distances = np.empty((cells, K))
    graph = Sparse()
    options = CellsOptions(recipe=RECIPES[recipe], genes=GENES, components=COMPONENTS, k=K)
    with context.created("cells", options) as plan:
        context.call("cells_run", plan, c.byref(counts_view(counts)))
        context.call("cells_get_scores", plan, c.byref(row_major_view(scores)))
        context.call("cells_get_neighbors", plan, c.byref(neighbors_view(indices, distances)))
        context.call("cells_get_graph", plan, c.byref(graph))
        context.free_sparse(graph)
        model = copy_model(context, plan) if keeps_model else None
        return Outcome(scores, indices, distances, context.report("cells", plan), model)


def find_neighbors(context: Context, points: Array) -> tuple[Array, dict[str, Any]]:
    """From points on either device to indices on the host, with the fresh plan's report."""
    indices = np.empty((len(points), K), np.int32)
    with context.created("knn", KnnOptions()) as plan:
        context.call("knn_fit", plan, c.byref(Rows(dense=c.pointer(row_major_view(points)))))
        context.call("knn_search", plan, None, c.byref(neighbors_view(indices)))
        return indices, context.report("knn", plan)


@contextmanager
def own_context(settings: Any) -> Iterator[Context]:
    """Peaks of memory belong to a context, so each problem gets its own."""
    context = Context(settings.library, settings.device)
    try:
        yield context
    finally:
        context.library.linrail_context_destroy(context.handle)


def stage_milliseconds(report: dict[str, Any]) -> dict[str, float]:
    return {stage["name"]: 1e3 * stage["seconds"] for stage in report["stages"]}
