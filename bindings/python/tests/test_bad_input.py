"""Each mistake gives Python's usual error."""

import copy

import linrail
import numpy as np
import pytest
import scipy.sparse as sp
from samples import laplacian, random
from scipy.sparse.linalg import spilu

A = laplacian(3)
b = np.ones(9)
X = random((9, 4))


def damaged(part, change):
    matrix = A.copy()
    setattr(matrix, part, change(getattr(matrix, part)))
    return matrix


def closed():
    with linrail.factorize(A) as factors:
        return factors


VALUE_ERRORS = {
    "short b": lambda: linrail.solve(A, b[:5]),
    "scalar b": lambda: linrail.solve(A, 1.0),
    "deep b": lambda: linrail.solve(A, np.ones((9, 1, 1))),
    "NaN in b": lambda: linrail.solve(A, b * np.nan),
    "oblong A": lambda: linrail.solve(A[:, :5], b),
    "no A": lambda: linrail.solve(None, b),
    "short values": lambda: linrail.solve(damaged("data", lambda data: data[:4]), b),
    "short offsets": lambda: linrail.solve(damaged("indptr", lambda offsets: offsets[:4]), b),
    "wild indices": lambda: linrail.cg(damaged("indices", lambda indices: indices + 10**6), b),
    "wild rows": lambda: linrail.pca(damaged("indices", lambda indices: -indices)),
    "read-only out": lambda: linrail.solve(A, b, out=np.frombuffer(bytes(72))),
    "short out": lambda: linrail.solve(A, b, out=np.ones(5)),
    "reversed out": lambda: linrail.solve(A, b, out=np.ones(9)[::-1]),
    "overlapping out": lambda: linrail.solve(A, (both := np.ones(10))[:9], out=both[1:]),
    "closed plan": lambda: closed().solve(b),
    "other pattern": lambda: linrail.factorize(A).refactor(sp.eye(9)),
    "too few values": lambda: linrail.factorize(A).refactor(b),
    "values of COO": lambda: linrail.factorize(A.tocoo()).refactor(A.data),
    "no factors": lambda: linrail.factorize(A, analyze_only=True).solve(b),
    "short permutation": lambda: linrail.factorize(A, permutation=[0, 1]),
    "wrapping permutation": lambda: linrail.factorize(A, permutation=np.arange(9) + 2**32),
    "unknown method": lambda: linrail.factorize(A, method="qr"),
    "unknown device": lambda: linrail.factorize(A, device="tpu"),
    "unknown trans": lambda: linrail.solve(A, b, trans="X"),
    "negative threads": lambda: linrail.factorize(A, threads=-1),
    "both triangles": lambda: linrail.solve_triangular(A, b),
    "no tolerance": lambda: linrail.cg(A, b, rtol=0),
    "negative tolerance": lambda: linrail.cg(A, b, rtol=-1),
    "wrapping restart": lambda: linrail.gmres(A, b, restart=2**32 + 1),
    "short guess": lambda: linrail.cg(A, b, b[:1]),
    "unplanned guess": lambda: linrail.KrylovSolver(A).solve(b, b),
    "small M": lambda: linrail.cg(A, b, M=np.eye(2)),
    "other shape": lambda: linrail.QRPlan((3, 3)).factor(X),
    "no Q": lambda: linrail.QRPlan((3, 3)).q(),
    "vector for QR": lambda: linrail.qr(b),
    "complex PCA": lambda: linrail.pca(1j * X),
    "no components": lambda: linrail.pca(X, 0),
    "many components": lambda: linrail.pca(X, 5),
    "no fit": lambda: linrail.PCAPlan().project(X),
    "many neighbors": lambda: linrail.knn(X, 9),
    "narrow queries": lambda: linrail.knn(X, 2, queries=X[:, :2]),
    "wild neighbors": lambda: linrail.connectivities(np.ones((2, 1)), [[1], [2**32]]),
    "short mask": lambda: linrail.CellsPlan().run(abs(X), [True]),
    "negative counts": lambda: linrail.CellsPlan().run(X),
}
TYPE_ERRORS = {
    "text": lambda: linrail.solve(A, ["a"] * 9),
    "objects": lambda: linrail.qr(X.astype(object)),
    "long double": lambda: linrail.solve(A.astype(np.longdouble), b),
    "sparse b": lambda: linrail.solve(A, A),
    "masked b": lambda: linrail.solve(A, np.ma.masked_equal(b, 1)),
    "complex b": lambda: linrail.factorize(A).solve(1j * b),
    "lowered b": lambda: linrail.factorize(A.astype("float32")).solve(b),
    "complex values": lambda: linrail.factorize(A).refactor(1j * A),
    "real indices": lambda: linrail.solve(damaged("indices", lambda indices: 1.0 * indices), b),
    "list as out": lambda: linrail.solve(A, b, out=[0.0] * 9),
    "narrow out": lambda: linrail.solve(A, b, out=np.ones(9, "float32")),
    "unknown keyword": lambda: linrail.solve(A, b, thread=1),
    "fraction of k": lambda: linrail.knn(X, 2.5),
    "number as M": lambda: linrail.cg(A, b, M=3),
    "number as progress": lambda: linrail.cg(A, b, progress=3),
    "copied plan": lambda: copy.copy(linrail.factorize(A)),
    "matrix as AnnData": lambda: linrail.cells(X),
}


@pytest.mark.parametrize("mistake", VALUE_ERRORS)
def test_value_errors(mistake):
    with pytest.raises(ValueError):
        VALUE_ERRORS[mistake]()


@pytest.mark.parametrize("mistake", TYPE_ERRORS)
def test_type_errors(mistake):
    with pytest.raises(TypeError):
        TYPE_ERRORS[mistake]()


def test_a_missing_gpu_is_an_error():
    with pytest.raises(linrail.DeviceUnavailableError):
        linrail.solve(A, b, device="cuda:999")


def test_an_overlapping_out_is_refused_before_it_is_written():
    z = np.arange(1.0, 101.0)
    M = z[:36].reshape(6, 6)
    for call in (
        lambda: linrail.QRPlan((6, 6)).append(np.eye(6), M, out=M),
        lambda: linrail.QRPlan((6, 6)).append(M, np.eye(6), out=M.T),
        lambda: linrail.cg(A, z[:9], x0=np.zeros(9), out=z[1:10]),
        lambda: linrail.cg(A, b, x0=z[:9], out=z[1:10]),
    ):
        with pytest.raises(ValueError, match="out overlaps"):
            call()
        assert np.array_equal(z, np.arange(1.0, 101.0))


def test_blocks_of_one_matrix_do_not_overlap():
    both = np.ones((9, 4))
    linrail.cg(A, both[:, :2], x0=both[:, 2:], out=both[:, 2:], rtol=1e-12)
    assert np.allclose(A @ both[:, 2:], 1)


def test_asks_for_a_linear_operator():
    with pytest.raises(TypeError, match="wrap it as LinearOperator"):
        linrail.cg(lambda v: A @ v, b)
    with pytest.raises(TypeError, match="wrap it as LinearOperator"):
        linrail.gmres(A, b, M=spilu(A.tocsc()))


def test_slogdet_says_that_a_failure_left_no_factors():
    factors = linrail.factorize(A)
    with pytest.raises(np.linalg.LinAlgError):
        factors.refactor(np.zeros(A.nnz))
    with pytest.raises(np.linalg.LinAlgError, match="no factors; refactor"):
        factors.slogdet()
