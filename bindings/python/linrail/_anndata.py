"""The workflow on an AnnData, under the names that `linrail cells` writes."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse

from ._arrays import NUMPY, Array, Matrix
from ._cells import CellsPlan, CellsResult
from ._errors import warn
from ._knn import Neighbors
from ._libraries import library_of, on_gpu_of
from ._library import VERSION
from ._options import count
from ._rows import Chunks

_GENE_TYPES = ("Gene Expression", "GEX")
_SCORE_COLUMNS = ("variances_norm", "dispersions", "dispersions_norm")


def _counts(matrix: Any) -> Matrix | Chunks:
    """A matrix that stays in its file is read in chunks."""
    if matrix is None:
        raise ValueError("adata has no X; name a layer")
    if isinstance(matrix, np.ndarray) or scipy.sparse.issparse(matrix):
        return matrix
    if library_of(matrix) is not NUMPY:
        return matrix
    return matrix.to_memory() if getattr(matrix, "format", None) == "csc" else Chunks.of(matrix)


def _gene_mask(var: Any) -> Array | None:
    if "feature_types" in var:
        types = var["feature_types"]
    elif "feature_type" in var and var["feature_type"].isin(_GENE_TYPES[:1]).any():
        types = var["feature_type"]
    else:
        return None
    is_gene = types.isin(_GENE_TYPES).to_numpy(bool)
    if not is_gene.any():
        raise ValueError("no feature has the type 'Gene Expression'; pass all_features=True")
    return is_gene


def _gene_columns(result: CellsResult) -> dict[str, Array]:
    genes = result.genes
    score = result.params["gene_score"]
    columns = {
        "highly_variable": np.isin(np.arange(len(genes.ranks)), genes.selected),
        "highly_variable_rank": genes.ranks,
        "means": np.log1p(genes.means) if score == "seurat" else genes.means,
        "variances": genes.variances,
    }
    if score == "vst":
        return columns | {"variances_norm": genes.scores}
    dispersions = genes.scores.copy()
    if score == "seurat":
        varies = (genes.variances > 0) & (genes.means > 0)
        dispersions[~varies] = 0
        dispersions[varies] = np.log(genes.variances[varies] / genes.means[varies])
    return columns | {"dispersions": dispersions, "dispersions_norm": genes.scores}


def _store_genes(holder: Any, result: CellsResult) -> list[str]:
    """Returns the columns of an earlier analysis that no longer go with the others."""
    columns = _gene_columns(result)
    for name, column in columns.items():
        holder.var[name] = column
    loadings = np.zeros((len(holder.var), result.params["components"]))
    loadings[result.genes.selected] = result.pca.components.T
    holder.varm["PCs"] = loadings
    return [name for name in _SCORE_COLUMNS if name in holder.var and name not in columns]


def _distance_graph(neighbors: Neighbors) -> Matrix:
    cells, k = neighbors.indices.shape
    parts = neighbors.distances.ravel(), neighbors.indices.ravel(), np.arange(cells + 1) * k
    return scipy.sparse.csr_matrix(parts, (cells, cells))


def _scanpy_settings(result: CellsResult) -> dict[str, Any]:
    score = result.params["gene_score"]
    return {
        "hvg": {"flavor": "seurat_v3" if score == "vst" else score},
        "pca": {
            "variance": result.pca.explained_variance,
            "variance_ratio": result.pca.explained_variance_ratio,
            "params": {
                "zero_center": True,
                "use_highly_variable": True,
                "mask_var": "highly_variable",
            },
        },
        "neighbors": {
            "connectivities_key": "connectivities",
            "distances_key": "distances",
            "params": {
                "n_neighbors": result.params["k"] + 1,
                "method": "umap",
                "metric": "euclidean",
                "use_rep": "X_pca",
                "n_pcs": result.params["components"],
                "random_state": 0,
            },
        },
    }


def _store(adata: Any, result: CellsResult, reading: dict[str, Any]) -> None:
    adata.obs["total_counts"] = result.genes.totals
    adata.obsm["X_pca"] = result.pca.scores
    adata.obsp["distances"] = _distance_graph(result.neighbors)
    adata.obsp["connectivities"] = result.connectivities.astype(np.float32)
    adata.uns.update(_scanpy_settings(result))
    adata.uns["linrail"] = {
        "version": VERSION,
        "report": result.report.to_json(),
        "params": result.params | reading,
    }
    stale = _store_genes(adata.raw, result) if reading["raw"] else []
    if not reading["raw"] or adata.raw.var_names.equals(adata.var_names):
        stale += _store_genes(adata, result)
    elif "highly_variable" in adata.var or "PCs" in adata.varm:
        warn("var has other genes than raw, so its selection and loadings do not go with X_pca")
    for name in dict.fromkeys(stale):
        warn(f"var[{name!r}] is left from an earlier analysis, and does not go with the new genes")


def cells(
    adata: Any,
    recipe: Any = "seurat",
    *,
    n_top_genes: int | None = None,
    n_comps: int | None = None,
    n_neighbors: int | None = None,
    layer: str | None = None,
    use_raw: bool = False,
    all_features: bool = False,
    copy: bool = False,
    **options: Any,
) -> Any:
    """Takes an AnnData's counts through PCA to the neighbor graph, and stores them as scanpy does.

    `X` is left as it is. `n_neighbors` counts the cell itself, as in scanpy. With `copy` a filled
    copy is returned. The other options are those of `CellsPlan`.
    """
    if not (hasattr(adata, "obsp") and hasattr(adata, "var")):
        raise TypeError(f"adata must be an AnnData, not {type(adata).__name__}; see CellsPlan")
    if adata.isbacked and adata.is_view and not copy:
        raise ValueError("a view of a backed AnnData cannot be filled in place; pass copy=True")
    if use_raw and (layer is not None or adata.raw is None):
        raise ValueError("use_raw needs adata.raw, and no layer")
    if count("n_neighbors", n_neighbors) == 1:
        raise ValueError("n_neighbors counts the cell itself, so it must be at least 2")
    holder = adata.raw if use_raw else adata
    counts = _counts(holder.X if layer is None else adata.layers[layer])
    is_gene = None if all_features else _gene_mask(holder.var)
    sizes = {"genes": n_top_genes, "components": n_comps, "k": n_neighbors and n_neighbors - 1}
    given: dict[str, Any] = {name: size for name, size in sizes.items() if size is not None}
    with CellsPlan(recipe, **given, **on_gpu_of(options, counts)) as plan:
        result = plan.run(counts, is_gene, feature_names=holder.var_names, to_numpy=True)
    if copy:
        adata = adata.to_memory(copy=True) if adata.isbacked else adata.copy()
    reading: dict[str, Any] = {"raw": bool(use_raw), "all_features": bool(all_features)}
    _store(adata, result, reading if layer is None else reading | {"layer": layer})
    return adata if copy else None
