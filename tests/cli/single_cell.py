"""Inputs and outputs of `linrail cells`, through h5py alone."""

from dataclasses import dataclass

import h5py
import numerics
import numpy as np
import scipy.sparse as sp
from harness import CommandTest, data_path

REAL_FILES = ["pbmc3k.10x_v2.h5", "eccite_rna_adt.10x_v3.h5"]


@dataclass
class Output:
    genes: np.ndarray  # the selected ones
    loadings: np.ndarray  # of those
    variances: np.ndarray
    scores: np.ndarray
    distances: sp.csr_matrix
    connectivities: sp.csr_matrix

    def neighbors(self):
        """Each cell's, by distance and then by position, and their distances."""
        indices = self.distances.indices.reshape(len(self.scores), -1)
        distances = self.distances.data.reshape(indices.shape)
        order = np.lexsort((indices, distances))
        return np.take_along_axis(indices, order, 1), np.take_along_axis(distances, order, 1)


def read_csr(group, shape):
    return sp.csr_matrix((group["data"][:], group["indices"][:], group["indptr"][:]), tuple(shape))


def read_output(path):
    with h5py.File(path) as file:
        genes = np.flatnonzero(file["var/highly_variable"][:])
        graphs = [file[f"obsp/{name}"] for name in ("distances", "connectivities")]
        return Output(
            genes,
            file["varm/PCs"][:][genes],
            file["uns/pca/variance"][:],
            file["obsm/X_pca"][:],
            *(read_csr(group, group.attrs["shape"]) for group in graphs),
        )


def read_10x(path):
    """Cells x features, and the positions of the genes."""
    with h5py.File(path) as file:
        (group,) = file.values()
        counts = read_csr(group, group["shape"][:][::-1]).astype(float)
        if "features" not in group:
            return counts, np.arange(counts.shape[1])
        return counts, np.flatnonzero(group["features/feature_type"][:] == b"Gene Expression")


def small_counts(cells=90, genes=200):
    """Cells of three types, as rows."""
    random = np.random.default_rng(1)
    rates = random.lognormal(0, 1, genes) * random.lognormal(0, 0.7, (3, genes))
    return random.poisson(rates[np.arange(cells) % 3]).astype(float)


class CellsTest(CommandTest):
    def link(self, name):
        """Gives a file of the single-cell test data a name without spaces in the folder."""
        path = data_path(f"cells/{name}")
        (self.folder / path.name).symlink_to(path)
        return path.name

    def save(self, counts):
        np.save(self.folder / "X.npy", counts.T)

    def run_cells(self, line):
        report = self.report(f"cells {line} -o out.h5ad")
        output = read_output(self.folder / "out.h5ad")
        for values in [
            output.scores,
            output.loadings,
            output.distances.data,
            output.connectivities.data,
        ]:
            self.assertTrue(np.isfinite(values).all())
        return report, output

    def check(self, output, expected):
        np.testing.assert_array_equal(output.genes, expected.genes)
        projectors = [v @ v.T for v in (output.loadings, expected.loadings)]
        self.assertLessEqual(abs(projectors[0] - projectors[1]).max(), 1e-8)
        numerics.assert_close(output.variances, expected.variances, 1e-10)
        numerics.assert_close(output.scores, expected.scores, 1e-8)
        indices, distances = output.neighbors()
        np.testing.assert_array_equal(indices, expected.indices)
        numerics.assert_close(distances, expected.distances, 1e-8)


class Expected:
    """A dense SVD and brute force, from the selected genes' standardized values."""

    def __init__(self, genes, z, components, k=15):
        self.genes = genes
        self.loadings, self.variances, _ = numerics.principal_components(z, components)
        self.scores = z @ self.loadings
        self.indices, self.distances = numerics.nearest(self.scores, k)
