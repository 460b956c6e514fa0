"""Arrays of CuPy and PyTorch come back as such, and a GPU's stay there."""

import pickle

import linrail
import numpy as np
import pytest
import scipy.sparse as sp
from libraries import library_for
from samples import (
    DTYPES,
    assert_close,
    counts,
    laplacian,
    random,
    reference_neighbors,
    reference_pca,
    reference_r,
    unsymmetric,
)

pytestmark = pytest.mark.filterwarnings("ignore:Sparse (CS. tensor|invariant)")


@pytest.fixture(params=["cupy", "torch-cuda", "torch-cpu"])
def library(request):
    return library_for(request)


def assert_stayed(library, report, data, allowed=0):
    """Beyond what is allowed, under a tenth of the data's bytes came to the host."""
    if library.is_on_gpu:
        assert report.device.startswith("cuda")
        assert report.bytes_to_host < allowed + data.nbytes / 10, report.stages


def pattern_bytes(matrix):
    return matrix.indices.nbytes + matrix.indptr.nbytes


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_solves(library, dtype, format):
    A = unsymmetric(dtype)
    b = random((49, 3), dtype)
    matrix = library.sparse(A, format)
    x = linrail.solve(matrix, library.dense(b), trans="H")
    assert_close(library.host(x), np.linalg.solve(A.toarray().conj().T, b))
    x = linrail.solve_triangular(matrix, library.dense(b)[:, 1], lower=True)
    assert_close(library.host(x), np.linalg.solve(np.tril(A.toarray()), b[:, 1]))
    x = linrail.gmres(matrix, library.dense(b.T).T, library.dense(b))
    assert_close(A @ library.host(x), b, 1e-4)
    assert x.report["method"] == "gmres"


def test_values_and_vectors_stay(library):
    A = laplacian(150)
    b = random(22_500)
    for plan, update, matrix in [
        (linrail.Factorization, "refactor", A),
        (linrail.TriangularSolver, "update", sp.tril(A).tocsr()),
        (linrail.KrylovSolver, "update", A),
    ]:
        with plan(library.sparse(matrix)) as solver:
            assert_stayed(library, solver.report, A.data, allowed=pattern_bytes(matrix))
            getattr(solver, update)(library.dense(3 * matrix.data))
            getattr(solver, update)(library.sparse(2 * matrix))
            x = solver.solve(library.dense(b))
        assert_close(matrix @ library.host(x), b / 2, 1e-7)
        assert_stayed(library, x.report, A.data, allowed=pattern_bytes(matrix))


def test_a_host_matrix_follows_its_right_hand_side(library):
    A = laplacian(500)  # beside which the norms' partial sums are few
    b = random(250_000)
    x = linrail.solve(A, library.dense(b))
    assert_close(A @ library.host(x), b)
    assert_stayed(library, x.report, b)


def test_operators(library):
    A = laplacian(7)
    b = random(49)
    factors = linrail.factorize(library.sparse(A))
    assert_close(A @ library.host(factors @ library.dense(b)), b)
    for operator in (library.sparse(A), library.dense(A.toarray())):
        x = linrail.cg(operator, library.dense(b), M=factors)
        assert x.report["iterations"] == 1
        assert_close(A @ library.host(x), b)
    diagonal = library.dense(A.diagonal())
    x = linrail.cg(library.sparse(A), library.dense(b), M=lambda r: r / diagonal)
    assert_close(A @ library.host(x), b, 1e-7)


@pytest.mark.parametrize("shape", [(20_000, 30), (30, 20_000), (500, 12, 8)])
def test_qr(library, shape):
    A = random(shape, "complex128")
    R = linrail.qr(library.dense(A).conj())
    assert_close(library.host(R), reference_r(A.conj()))
    assert_stayed(library, R.report, A)
    Q, R = linrail.qr(library.dense(A), "economic")
    assert_close(library.host(Q) @ library.host(R), A)


def test_out(library):
    A = random((6, 40))
    array = library.dense(A)
    assert linrail.qr(array, out=array) is array
    assert_close(library.host(array), reference_r(A))


@pytest.mark.parametrize("format", ["dense", "csr", "csc"])
def test_pca_and_neighbors(library, format):
    rows = random((3000, 20)) * np.arange(1, 21)
    X = library.dense(rows) if format == "dense" else library.sparse(sp.csr_matrix(rows), format)
    offsets = 3001 * 8
    result = linrail.pca(X, 3)
    scores, components = reference_pca(rows, 3)
    assert_close(library.host(result.scores), scores)
    assert_close(library.host(result.components), components)
    assert_stayed(library, result.report, rows, allowed=offsets)
    found = linrail.knn(X, 4)
    assert np.array_equal(library.host(found.indices), reference_neighbors(rows, 4)[1])
    assert_stayed(library, found.report, rows, allowed=offsets)


def test_workflow(library):
    options = {"genes": 30, "components": 5, "k": 6}
    expected = linrail.CellsPlan(**options).run(counts())
    result = linrail.CellsPlan(**options).run(library.sparse(counts()))
    assert_close(library.host(result.pca.scores), expected.pca.scores)
    graph = expected.connectivities.toarray()
    assert_close(library.host(result.connectivities), graph, 1e-6)
    assert_close(library.host(linrail.connectivities(*result.neighbors)), graph, 1e-6)


@pytest.mark.parametrize("name", ["PCA", "KNeighborsTransformer"])
def test_estimators(library, name):
    pytest.importorskip("sklearn", "1.6")
    rows = random((40, 6))
    expected = sp.csr_matrix(getattr(linrail, name)(3).fit_transform(rows)).toarray()
    estimator = getattr(linrail, name)(3)
    assert_close(library.host(estimator.fit_transform(library.dense(rows))), expected)
    for fitted in (estimator, pickle.loads(pickle.dumps(estimator))):
        assert_close(library.host(fitted.transform(library.dense(rows))), expected)


def test_gradients_are_not_dropped_in_silence():
    torch = pytest.importorskip("torch")
    tensor = torch.eye(3, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        linrail.qr(tensor)
    with torch.no_grad():
        assert_close(linrail.qr(tensor), np.eye(3))
