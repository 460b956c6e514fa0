"""Work that is queued on any stream is waited for, in both directions."""

import linrail
import numpy as np
import pytest
import scipy.sparse as sp
from libraries import Cupy, library_for
from samples import assert_close, laplacian, random, reference_pca, reference_r

pytestmark = pytest.mark.filterwarnings("ignore:Sparse (CS. tensor|invariant)")

A = laplacian(9)
LOWER = sp.tril(A).tocsr()
SOLVERS = ["Factorization", "TriangularSolver", "KrylovSolver"]


@pytest.fixture(params=["cupy", "torch-cuda"])
def library(request):
    return library_for(request)


def with_late_input(library, function, values, stream=None):
    """The input gets its values behind a delay, and the result is read on the same stream.

    The first round leaves nothing to compile or allocate, which would make the second one wait.
    """
    source = library.dense(values)
    late = library.dense(values)
    library.synchronize()
    with library.use(library.new_stream() if stream is None else stream):
        for _ in range(2):
            result = None
            late[...] = 1
            library.synchronize()
            library.delay()
            late[...] = source
            result = function(late) * 1
        library.synchronize()
    return library.host(result)


@pytest.mark.parametrize("plan", SOLVERS)
def test_right_hand_sides(library, plan):
    matrix = LOWER if plan == "TriangularSolver" else A
    solver = getattr(linrail, plan)(library.sparse(matrix))
    assert_close(matrix @ with_late_input(library, solver.solve, random(81)), random(81), 1e-7)


def repeatable_call(job, rows, device):
    if job == "qr":
        return linrail.QRPlan(rows.shape, device=device).factor
    if job == "pca":
        pca = linrail.PCAPlan(2, device=device)
        pca.fit(rows)
        return lambda X: pca.project(X).scores
    if job == "knn":
        knn = linrail.KNNPlan(rows + 0.1, device=device)
        return lambda X: knn.search(3, X).distances
    return getattr(linrail, job)(LOWER if job == "TriangularSolver" else A, device=device).solve


@pytest.mark.parametrize("place", ["cuda", "cpu"])
@pytest.mark.parametrize("job", [*SOLVERS, "qr", "pca", "knn"])
def test_the_default_stream(library, job, place):
    """Here CUDA orders a repeated call, and the package does not wait."""
    rows = random((81, 3))
    call = repeatable_call(job, rows, place)
    assert_close(with_late_input(library, call, rows, library.default_stream()), call(rows), 1e-7)


def test_a_change_of_stream_is_seen(library):
    solver = linrail.factorize(library.sparse(A))
    for stream in (library.default_stream(), library.new_stream(), library.new_stream()):
        assert_close(A @ with_late_input(library, solver.solve, random(81), stream), random(81))


def test_new_values(library):
    factors = linrail.factorize(library.sparse(A))
    b = library.dense(random(81))
    x = with_late_input(library, lambda values: factors.refactor(values).solve(b), 2 * A.data)
    assert_close(A @ x, random(81) / 2)


def test_dense_rows(library):
    rows = random((60, 5))
    factor = linrail.QRPlan(rows.shape).factor
    assert_close(with_late_input(library, factor, rows), reference_r(rows))
    plan = linrail.PCAPlan(2)
    scores = with_late_input(library, lambda X: plan.fit(X).scores, rows)
    assert_close(scores, reference_pca(rows, 2)[0])


@pytest.mark.parametrize("is_on_own_stream", [True, False])
def test_asynchronous_solves(library, is_on_own_stream):
    stream = library.new_stream()
    with library.use(stream):
        solver = linrail.TriangularSolver(library.sparse(LOWER), asynchronous=True)
    x = with_late_input(library, solver.solve, random(81), stream if is_on_own_stream else None)
    assert_close(LOWER @ x, random(81))
    assert solver.wait().status == "ok"


def test_a_callbacks_work(library):
    factors = linrail.factorize(library.sparse(A))

    def late_inverse(r):
        z = factors.solve(r)
        library.delay()
        return z * 1

    solver = linrail.KrylovSolver(library.sparse(A), "cg", M=late_inverse, maxiter=1)
    assert_close(A @ with_late_input(library, solver.solve, random(81)), random(81))


@pytest.mark.parametrize(
    "protocol", [["__cuda_array_interface__"], ["__dlpack__", "__dlpack_device__"]]
)
def test_other_libraries_pass_through_cupy(gpu, protocol):
    library = Cupy()
    rows = random((60, 5))
    array = library.dense(rows)
    members = {name: property(lambda _, name=name: getattr(array, name)) for name in protocol}
    foreign = type("Foreign", (), {"shape": rows.shape, **members})()
    assert_close(library.host(linrail.qr(foreign)), reference_r(rows))
    assert np.array_equal(library.host(array), rows)
