"""linrail cells beside scanpy, and scanpy carrying on from its output."""

import functools
import os
import warnings

from harness import data_path, on_every_device, optional_packages

# Compiling scanpy's and UMAP's loops takes far longer than interpreting them on so few cells.
os.environ["NUMBA_DISABLE_JIT"] = "1"

with optional_packages():
    import leidenalg  # noqa: F401
    import numerics
    import numpy as np
    import scanpy as sc
    import skmisc  # noqa: F401
    from single_cell import REAL_FILES, CellsTest


@functools.cache
def scanpy_genes(name, flavor):
    """Those that it selects, and those that tie for the last place, which it leaves to chance."""
    data = sc.read_10x_h5(data_path(f"cells/{name}"), gex_only=False)
    genes = np.arange(data.n_vars)
    if "feature_types" in data.var:
        genes = np.flatnonzero(data.var["feature_types"] == "Gene Expression")
    data = data[:, genes].copy()
    data.X = data.X.astype(float)
    if flavor == "seurat":
        # normalize_total works only when it is compiled.
        data.X = data.X.multiply(1e4 / data.X.sum(1)).tocsr()
        sc.pp.log1p(data)
    sc.pp.highly_variable_genes(data, flavor=flavor, n_top_genes=2000)
    scores = data.var["dispersions_norm" if flavor == "seurat" else "variances_norm"]
    is_selected = data.var["highly_variable"]
    return genes[is_selected], genes[abs(scores - scores[is_selected].min()) < 1e-12]


class Scanpy(CellsTest):
    def setUp(self):
        super().setUp()
        warnings.simplefilter("ignore")

    def open_output(self, line):
        self.report(f"cells {line} -o out.h5ad")
        return sc.read_h5ad(self.folder / "out.h5ad")

    @on_every_device
    def test_the_genes_are_scanpys(self):
        for name in REAL_FILES:
            path = self.link(name)
            for recipe, flavor in [("seurat", "seurat_v3"), ("scanpy", "seurat")]:
                with self.subTest(name, flavor=flavor):
                    _, output = self.run_cells(f"{path} --recipe {recipe} --components 2")
                    selected, tied = scanpy_genes(name, flavor)
                    self.assertEqual(len(output.genes), 2000)
                    self.assertLessEqual(set(output.genes) ^ set(selected), set(tied))

    @on_every_device
    def test_the_connectivities_are_scanpys(self):
        data = self.open_output(self.link(REAL_FILES[1]))
        ours = data.obsp["connectivities"].toarray()
        sc.pp.neighbors(data, n_neighbors=16, use_rep="X_pca")
        numerics.assert_close(ours, data.obsp["connectivities"].toarray(), 1e-4)

    def test_umap_and_leiden_run_on_the_output_as_it_is(self):
        data = self.open_output(self.link(REAL_FILES[1]))
        self.assertEqual(data.obsm["X_pca"].dtype, np.float64)
        sc.tl.umap(data, maxiter=11)
        self.assertEqual(data.obsm["X_umap"].shape, (data.n_obs, 2))
        self.assertTrue(np.isfinite(data.obsm["X_umap"]).all())
        sc.tl.leiden(data)
        self.assertIn(data.obs["leiden"].nunique(), range(2, 20))
