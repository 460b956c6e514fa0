"""The single-cell workflow on a matrix of cells x features."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _structs as c
from ._arrays import NUMPY, Array, Arrays, Matrix, copy_from
from ._knn import Neighbors, neighbors_result, new_neighbors
from ._libraries import adopted_by
from ._library import lib
from ._options import Settings, choice, count, positive
from ._pca import PCAResult, Projection, copy_model, new_scores, pca_result
from ._plan import Plan
from ._report import Report
from ._rows import Chunks, RowsInput
from ._session import Session
from ._sparse import take_sparse

if TYPE_CHECKING:
    from typing_extensions import Unpack

_RECIPES = ("seurat", "scanpy", "cudacell")
_GENE_SCORES = (None, "vst", "seurat", "dispersion")
_NO_SCALING = 1
_UNIT_SCALING = 2
_GeneArrays = tuple[Array, Array, Array, Array, Array, Array]


@dataclass(frozen=True, eq=False)
class Genes:
    """The selection of genes, in NumPy's arrays. The last four have a value for each feature."""

    totals: Array  # of each cell's counts of genes
    selected: Array  # the selected features, ascending: the columns of the PCA
    means: Array
    variances: Array
    scores: Array
    ranks: Array  # by falling score from 0; -1 for features that are not genes
    report: Report


@dataclass(frozen=True, eq=False)
class CellsResult:
    genes: Genes
    pca: PCAResult
    neighbors: Neighbors
    connectivities: Matrix
    params: dict[str, Any]  # the options as they were applied
    report: Report


def _copy_genes(result: c.CellsResult) -> _GeneArrays:
    features = (result.features,)
    return (
        copy_from(result.totals, (result.cells,)),
        copy_from(result.selected, (result.selected_genes,), np.int32),
        copy_from(result.means, features),
        copy_from(result.variances, features),
        copy_from(result.scores, features),
        copy_from(result.ranks, features, np.int32),
    )


def _params(options: c.CellsOptions) -> dict[str, Any]:
    return {
        "recipe": _RECIPES[options.recipe],
        "gene_score": _GENE_SCORES[options.gene_score],
        "genes": options.genes,
        "components": options.components,
        "k": options.k,
        "target_sum": options.target_sum,
        "log": not options.skip_log,
        "scale": options.scaling == _UNIT_SCALING,
        "clip": options.clip,
        "minimum_mean": options.minimum_mean,
    }


def _mask(is_gene: Array, features: int) -> Array:
    mask = adopted_by(NUMPY, is_gene)
    if mask.dtype != bool or mask.shape != (features,):
        raise ValueError(f"is_gene must be {features} booleans, one for each feature")
    return mask.copy()


def _names(names: Sequence[str], length: int) -> Any:
    if len(names) != length:
        raise ValueError(f"there are {len(names)} names instead of {length}")
    return (ctypes.c_char_p * length)(*(str(name).encode(errors="replace") for name in names))


class CellsPlan(Plan):
    """Normalization, variable genes, PCA, exact neighbors and their graph, in float64.

    An option of None takes the recipe's value. `k` does not count the cell itself.
    """

    def __init__(
        self,
        recipe: Literal["seurat", "scanpy", "cudacell"] = "seurat",
        *,
        genes: int | None = None,
        components: int | None = None,
        k: int | None = None,
        gene_score: Literal["vst", "seurat", "dispersion"] | None = None,
        target_sum: float | None = None,
        log: bool = True,
        scale: bool | None = None,
        clip: float | None = None,
        minimum_mean: float = 0.0,
        screening: bool = True,
        **settings: Unpack[Settings],
    ) -> None:
        options = c.CellsOptions(
            recipe=choice("recipe", recipe, _RECIPES),
            gene_score=choice("gene_score", gene_score, _GENE_SCORES),
            scaling=0 if scale is None else _UNIT_SCALING if scale else _NO_SCALING,
            skip_log=not log,
            skip_screening=not screening,
            genes=count("genes", genes),
            components=count("components", components),
            k=count("k", k),
            target_sum=positive("target_sum", target_sum),
            clip=positive("clip", clip),
            minimum_mean=minimum_mean,
        )
        self._components = 0
        self._session = Session("cells", settings, None)
        self._session.create_plan(options)

    def run(
        self,
        X: Matrix | Chunks,
        is_gene: Array | None = None,
        *,
        feature_names: Sequence[str] | None = None,
        to_numpy: bool = False,
    ) -> CellsResult:
        """All steps. Features that are not genes are left out, and names serve the messages."""
        session = self._session
        rows, counts = self._counts(X, is_gene, feature_names)
        arrays = NUMPY if to_numpy else rows.arrays

        def job() -> tuple[dict[str, Any], list[Array], _GeneArrays, Matrix]:
            result = self._result_of(lib.linrail_cells_run, counts)
            params = _params(c.CellsOptions.from_address(result.options))
            self._components = params["components"]
            model = copy_model(c.PcaResult.from_address(result.pca))
            genes = _copy_genes(result)
            graph = take_sparse(session, lambda to: lib.linrail_cells_get_graph(session.plan, to))
            return params, model, genes, graph

        with session.turn():
            (params, model, genes, graph), _ = session.run(job, "run", rows.work, anew=True)
            scores = new_scores(session, arrays, rows.shape[0], params["components"])
            session.call(lib.linrail_cells_get_scores, scores.view)
            neighbors, report = self._neighbors(arrays, rows.shape[0], params["k"])
        pca = pca_result(scores, model, report)
        return CellsResult(Genes(*genes, report), pca, neighbors, arrays.csr(graph), params, report)

    def normalize(self, X: Matrix | Chunks, is_gene: Array | None = None) -> Matrix:
        """The first step alone, as CSR with the attribute `report`."""
        session = self._session
        rows, counts = self._counts(X, is_gene)

        def job() -> Any:
            return take_sparse(
                session, lambda to: lib.linrail_cells_normalize(session.plan, counts, to)
            )

        normalized, report = session.run(job, "normalize", rows.work, anew=True)
        normalized = rows.arrays.csr(normalized)
        normalized.report = report
        return normalized

    def select_genes(self, X: Matrix | Chunks, is_gene: Array | None = None) -> Genes:
        """The first two steps alone."""
        rows, counts = self._counts(X, is_gene)
        genes, report = self._session.run(
            lambda: _copy_genes(self._result_of(lib.linrail_cells_select_genes, counts)),
            "select",
            rows.work,
            anew=True,
        )
        return Genes(*genes, report)

    def project(self, X: Matrix | Chunks, *, out: Array | None = None) -> Projection:
        """After `run`, the scores of new cells with the same features."""
        session = self._session
        rows, counts = self._counts(X, None)
        with session.turn():
            scores = new_scores(session, rows.arrays, rows.shape[0], self._components, out)
            report = session.call(lib.linrail_cells_project, counts, scores.view, work=rows.work)
        return Projection(scores.result(), report)

    def _counts(
        self, X: Matrix | Chunks, is_gene: Array | None, feature_names: Sequence[str] | None = None
    ) -> tuple[RowsInput, c.Counts]:
        rows = RowsInput(self._session, "X", X)
        counts = c.Counts(ctypes.addressof(rows.view))
        counts.owner = [rows]
        if is_gene is not None:
            counts.owner.append(_mask(is_gene, rows.shape[1]))
            counts.is_gene = counts.owner[-1].ctypes.data
        if feature_names is not None:
            counts.owner.append(_names(feature_names, rows.shape[1]))
            counts.feature_names = ctypes.addressof(counts.owner[-1])
        return rows, counts

    def _result_of(self, step: Any, counts: c.Counts) -> c.CellsResult:
        session = self._session
        session.check(step(session.plan, counts))
        result = c.CellsResult()
        session.check(lib.linrail_cells_get_result(session.plan, result))
        return result

    def _neighbors(self, arrays: Arrays, cells: int, k: int) -> tuple[Neighbors, Report]:
        view = new_neighbors(arrays, cells, k)
        self._session.follow(arrays, arrays)
        report = self._session.call(lib.linrail_cells_get_neighbors, view)
        return neighbors_result(arrays, view, report), report
