"""Each recipe on real counts and on each device, against a dense SVD and brute force."""

import functools

from harness import data_path, on_every_device, optional_packages

with optional_packages():
    import numerics
    import numpy as np
    from single_cell import REAL_FILES, CellsTest, Expected, read_10x


@functools.cache
def expected_of(name, recipe):
    """Genes without counts are left out to save memory, but for one that anchors the bins."""
    features, genes = read_10x(data_path(f"cells/{name}"))
    is_seen = features[:, genes].getnnz(axis=0) > 0
    is_seen[np.argmin(is_seen)] = True
    genes = genes[is_seen]
    counts = features[:, genes].toarray()
    if recipe == "seurat":
        scores = numerics.vst_scores(counts)
    elif recipe == "scanpy":
        scores = numerics.binned_scores(numerics.normalized(counts))
    else:
        scores = numerics.dispersion_scores(np.log1p(numerics.normalized(counts)))
    selected = numerics.top_genes(scores, 2000)
    logs = np.log1p(counts[:, selected] / counts.sum(1, keepdims=True) * 1e4)
    z = numerics.standardized(logs, recipe != "scanpy", 10 if recipe == "seurat" else np.inf)
    return Expected(genes[selected], z, 30 if recipe == "cudacell" else 50)


class RealCounts(CellsTest):
    def check_recipe(self, recipe):
        for name in REAL_FILES:
            with self.subTest(name):
                _, output = self.run_cells(f"{self.link(name)} --recipe {recipe}")
                self.check(output, expected_of(name, recipe))

    @on_every_device
    def test_seurat(self):
        self.check_recipe("seurat")

    @on_every_device
    def test_scanpy(self):
        self.check_recipe("scanpy")

    @on_every_device
    def test_cudacell(self):
        self.check_recipe("cudacell")
