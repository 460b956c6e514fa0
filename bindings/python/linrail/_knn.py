"""Exact nearest neighbors, and their graph."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _structs as c
from ._arrays import Array, Arrays, Matrix
from ._dense import check_fits, packed
from ._libraries import adopted_by, library_of, on_gpu_of
from ._library import lib
from ._options import Settings, choice, count
from ._plan import WORK_PER_ENTRY, Plan
from ._report import Report
from ._rows import Chunks, RowsInput
from ._session import Session
from ._sparse import matrix_shape, take_sparse

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_METRICS = ("euclidean", "cosine")
_DISTANCE = np.dtype(np.float64)
_INDEX = np.dtype(np.int32)


@dataclass(eq=False, slots=True)
class Neighbors:
    """Two arrays of rows x k, nearest first. It unpacks as `distances, indices`."""

    distances: Array
    indices: Array
    report: Report

    def __iter__(self) -> Iterator[Array]:
        return iter((self.distances, self.indices))


def _view_of(arrays: Arrays, rows: int, k: int, distances: Array, indices: Array) -> c.Neighbors:
    view = c.Neighbors.from_buffer_copy(c.blank(c.Neighbors, rows, k, None, None, arrays.memory))
    view.indices = arrays.address(indices)
    view.distances = arrays.address(distances)
    view.owner = distances, indices
    return view


def new_neighbors(arrays: Arrays, rows: int, k: int) -> c.Neighbors:
    shape = rows, operator.index(k)
    return _view_of(arrays, *shape, arrays.empty(shape, _DISTANCE), arrays.empty(shape, _INDEX))


def neighbors_result(arrays: Arrays, view: c.Neighbors, report: Report) -> Neighbors:
    distances, indices = view.owner
    return Neighbors(arrays.give(distances), arrays.give(indices), report)


class KNNPlan(Plan):
    """Holds a copy of the rows of `X`, among which it finds exact neighbors."""

    def __init__(
        self,
        X: Matrix | Chunks,
        *,
        metric: Literal["euclidean", "cosine"] = "euclidean",
        screening: bool = True,
        expected_queries: int | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        queries = count("expected_queries", expected_queries, 2**62)
        options = c.KnnOptions(choice("metric", metric, _METRICS), not screening, queries)
        self._session = Session("knn", settings, library_of(X).gpu)
        self._session.create_plan(options)
        self.fit(X)

    def fit(self, X: Matrix | Chunks) -> Self:
        """Replaces the points."""
        points = RowsInput(self._session, "X", X)
        with self._session.turn():
            self.shape = points.shape
            self._arrays = points.arrays
            self._session.call(lib.linrail_knn_fit, points.view, work=points.work, anew=True)
        return self

    def search(self, k: int, queries: Matrix | Chunks | None = None) -> Neighbors:
        """Without queries, each point's neighbors among the others."""
        session = self._session
        given = None if queries is None else RowsInput(session, "queries", queries, waits=False)
        with session.turn():
            points, columns = self.shape
            arrays, rows = (given.arrays, given.shape[0]) if given else (self._arrays, points)
            most = points if given else points - 1
            if not count("k", k) or k > most:
                raise ValueError(f"k must be from 1 to {most} for {points} points, not {k}")
            view = new_neighbors(arrays, rows, k)
            session.follow(arrays, arrays)
            work = 0 if isinstance(queries, Chunks) else rows * points * columns
            report = session.call(lib.linrail_knn_search, given and given.view, view, work=work)
        return neighbors_result(arrays, view, report)


def knn(
    X: Matrix | Chunks, k: int = 15, *, queries: Matrix | Chunks | None = None, **options: Any
) -> Neighbors:
    """The `k` nearest rows of `X` for each query, or else for each row, which is left out itself.

    The options are those of `KNNPlan`.
    """
    if queries is not None:
        options.setdefault("expected_queries", max(1, matrix_shape("queries", queries)[0]))
    with KNNPlan(X, **on_gpu_of(options, X, queries)) as plan:
        return plan.search(k, queries)


def connectivities(distances: Array, indices: Array, **settings: Unpack[Settings]) -> Matrix:
    """UMAP's graph of points' own neighbors, as CSR with the attribute `report`."""
    arrays = library_of(indices)
    rows, k = matrix_shape("indices", indices)
    if matrix_shape("distances", distances) != (rows, k):
        raise ValueError("distances and indices must have the same shape")
    indices = arrays.adopt(indices)
    distances = adopted_by(arrays, distances)
    check_fits("distances", arrays.dtype(distances), _DISTANCE)
    if arrays.dtype(indices).kind not in "iu":
        raise TypeError(f"indices must be integers, not {arrays.dtype(indices)}")
    if arrays.dtype(indices) != _INDEX and ((indices < 0) | (indices >= rows)).any():
        raise ValueError(f"indices must be from 0 to {rows - 1}")
    view = _view_of(
        arrays, rows, k, packed(arrays, distances, _DISTANCE)[0], packed(arrays, indices, _INDEX)[0]
    )
    arrays.wait()
    session = Session(None, settings, arrays.gpu)

    def job() -> Any:
        return take_sparse(
            session, lambda graph: lib.linrail_connectivities(session.context, view, graph)
        )

    graph, report = session.run(job, "graph", rows * k * WORK_PER_ENTRY)
    session.close()
    graph = arrays.csr(graph)
    graph.report = report
    return graph
