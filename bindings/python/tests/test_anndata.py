"""`linrail.cells` and the transformer, beside scanpy."""

import json
import warnings

import linrail
import numpy as np
import pytest
import scipy.sparse as sp
from samples import assert_close, counts

anndata = pytest.importorskip("anndata")
sc = pytest.importorskip("scanpy")

SIZES = {"n_top_genes": 40, "n_comps": 6, "n_neighbors": 8}


def by_scanpy(recipe):
    adata = anndata.AnnData(counts().toarray().astype(float))
    if recipe == "seurat":
        sc.pp.highly_variable_genes(adata, flavor="seurat_v3", n_top_genes=40)
    sc.pp.normalize_total(adata, target_sum=1e4)
    sc.pp.log1p(adata)
    if recipe == "seurat":
        sc.pp.scale(adata, max_value=10)
    else:
        sc.pp.highly_variable_genes(adata, n_top_genes=40)
    sc.pp.pca(adata, 6, svd_solver="full", dtype="float64")
    sc.pp.neighbors(adata, 8)
    return adata


@pytest.mark.parametrize("recipe", ["seurat", "scanpy"])
def test_fills_what_scanpy_would(device, recipe, tmp_path):
    expected = by_scanpy(recipe)
    adata = anndata.AnnData(counts())
    assert linrail.cells(adata, recipe, device=device, **SIZES) is None
    adata.write_h5ad(tmp_path / "cells.h5ad")
    adata = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert (counts() != adata.X).nnz == 0
    assert adata.var["highly_variable"].equals(expected.var["highly_variable"])
    scores = ["variances_norm"] if recipe == "seurat" else ["dispersions", "dispersions_norm"]
    for column in ["means", *scores]:
        assert_close(adata.var[column], expected.var[column].to_numpy(), 1e-5)
    assert_close(abs(adata.obsm["X_pca"]), abs(expected.obsm["X_pca"]), 1e-6)
    assert_close(abs(adata.varm["PCs"]), abs(expected.varm["PCs"]), 1e-6)
    assert_close(adata.uns["pca"]["variance"], expected.uns["pca"]["variance"], 1e-6)
    for graph in ("distances", "connectivities"):
        assert_close(adata.obsp[graph].toarray(), expected.obsp[graph].toarray(), 1e-4)
    assert adata.uns["hvg"] == expected.uns["hvg"]
    assert expected.uns["neighbors"]["params"].items() <= adata.uns["neighbors"]["params"].items()
    assert json.loads(adata.uns["linrail"]["report"])["result"]["k"] == 7


def test_other_places_for_the_counts(tmp_path):
    plain = anndata.AnnData(counts())
    expected = linrail.cells(plain, copy=True, **SIZES).obsm["X_pca"]
    assert not plain.obsm
    layered = anndata.AnnData(sp.csr_matrix(plain.shape), layers={"counts": counts()})
    with_raw = anndata.AnnData(np.zeros((120, 3)), raw=plain)
    cases = [(layered, {"layer": "counts"}), (with_raw, {"use_raw": True}), (plain[:, :], {})]
    for number, X in enumerate([counts(), counts().tocsc(), counts().toarray()]):
        anndata.AnnData(X).write_h5ad(tmp_path / f"{number}.h5ad")
        cases.append((anndata.read_h5ad(tmp_path / f"{number}.h5ad", backed="r"), {}))
    for adata, options in cases:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", anndata.ImplicitModificationWarning)
            linrail.cells(adata, **SIZES, **options)
        assert_close(adata.obsm["X_pca"], expected)
    assert with_raw.raw.var["highly_variable"].sum() == 40


def test_a_backed_view_needs_a_copy(tmp_path):
    anndata.AnnData(counts()).write_h5ad(tmp_path / "cells.h5ad")
    view = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")[:100]
    with pytest.raises(ValueError, match="copy=True"):
        linrail.cells(view, **SIZES)
    expected = linrail.cells(anndata.AnnData(counts()[:100]), copy=True, **SIZES)
    assert_close(linrail.cells(view, copy=True, **SIZES).obsm["X_pca"], expected.obsm["X_pca"])


def test_other_features_and_earlier_scores():
    adata = anndata.AnnData(counts())
    adata.var["feature_types"] = ["Antibody Capture"] * 10 + ["Gene Expression"] * 70
    with pytest.warns(linrail.LinrailWarning, match="features"):
        linrail.cells(adata, **SIZES)
    assert (adata.var["highly_variable_rank"][:10] == -1).all()
    with pytest.warns(linrail.LinrailWarning, match="variances_norm"):
        linrail.cells(adata, "scanpy", all_features=True, **SIZES)
    assert (adata.var["highly_variable_rank"] >= 0).all()


def test_serves_as_scanpys_transformer(device):
    expected = by_scanpy("scanpy")
    adata = expected.copy()
    del adata.obsp["connectivities"]
    sc.pp.neighbors(adata, transformer=linrail.KNeighborsTransformer(8, device=device))
    graphs = (data.obsp["connectivities"].toarray() for data in (adata, expected))
    assert_close(*graphs, 1e-5)
