"""Matrices, and a comparison, that the tests share."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist

DTYPES = ["float64", "float32", "complex128", "complex64"]


def random(shape, dtype="float64", seed=0):
    generator = np.random.default_rng(seed)
    values = generator.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        return (values + 1j * generator.standard_normal(shape)).astype(dtype)
    return values.astype(dtype)


def laplacian(side, dimensions=2):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    matrix = line
    for _ in range(dimensions - 1):
        matrix = sp.kronsum(matrix, line)
    return sp.csr_matrix(matrix)


def unsymmetric(dtype="float64", side=7):
    matrix = laplacian(side).astype(dtype)
    matrix.data += 0.1 * random(matrix.nnz, dtype)
    return matrix


def counts(cells=120, genes=80):
    generator = np.random.default_rng(1)
    rates = generator.gamma(1.0, 1.5, (4, genes))[np.arange(cells) % 4]
    return sp.csr_matrix(generator.poisson(rates).astype(np.float32))


def assert_close(actual, expected, tolerance=None):
    actual = np.asarray(actual)
    assert actual.shape == np.shape(expected)
    tolerance = tolerance or (1e-3 if actual.dtype in ("float32", "complex64") else 1e-9)
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)


def reference_r(matrix):
    r = np.linalg.qr(matrix, mode="r")
    diagonal = np.diagonal(r, axis1=-2, axis2=-1)
    return (abs(diagonal) / diagonal)[..., None] * r


def reference_pca(rows, components):
    """Scores, and components whose largest entries are positive."""
    centered = rows - rows.mean(axis=0)
    vectors = np.linalg.svd(centered, full_matrices=False)[2][:components]
    vectors *= np.sign(vectors[np.arange(components), abs(vectors).argmax(axis=1)])[:, None]
    return centered @ vectors.T, vectors


def reference_neighbors(points, k, queries=None, metric="euclidean"):
    distances = cdist(points if queries is None else queries, points, metric)
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, indices, axis=1), indices


def run_python(code):
    """In a new interpreter, which can import this module."""
    path = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    command = [sys.executable, "-c", path + textwrap.dedent(code)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert process.returncode == 0, process.stderr
