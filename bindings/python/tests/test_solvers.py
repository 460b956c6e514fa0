"""Direct and triangular solves."""

import json
import pickle

import linrail
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from samples import DTYPES, assert_close, laplacian, random, unsymmetric


def transposed(matrix, trans):
    return {"N": matrix, "T": matrix.T, "H": matrix.conj().T}[trans]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("trans", "NTH")
def test_solves_each_type_and_operation(device, dtype, trans):
    A = unsymmetric(dtype)
    b = random((49, 3), dtype)
    x = linrail.solve(A, b, trans=trans, device=device)
    assert x.dtype == dtype
    assert x.report.device.startswith(device)
    assert_close(x, np.linalg.solve(transposed(A.toarray(), trans), b))
    x = linrail.solve_triangular(A, b, lower=False, trans=trans, device=device)
    assert_close(x, np.linalg.solve(transposed(np.triu(A.toarray()), trans), b))


@pytest.mark.parametrize("kind", ["matrix", "array"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
def test_takes_every_format(format, kind):
    A = getattr(sp, f"{format}_{kind}")(unsymmetric())
    b = random(49)
    factors = linrail.factorize(A)
    assert_close(A @ factors.solve(b), b)
    assert_close(A @ factors.refactor(2 * A).solve(b), b / 2)


def test_takes_lists_integers_and_mixed_types():
    assert_close(linrail.solve([[2, 1], [1, 3]], [3, 4]), [1, 1])
    A = unsymmetric("float32")
    b = random(49, "complex128")
    assert_close(A @ linrail.solve(A, b), b)


def test_leaves_unsorted_duplicates_as_they_are(device):
    parts = np.array([1.0, 2, 2, 5]), np.array([1, 0, 0, 1]), np.array([0, 3, 4])
    A = sp.csr_array(tuple(part.copy() for part in parts))
    assert_close(linrail.solve(A, [5.0, 5.0], device=device), [1, 1])
    assert all(map(np.array_equal, (A.data, A.indices, A.indptr), parts))


@pytest.mark.parametrize(
    "view",
    [
        lambda b: b[:49, :3],
        lambda b: b.T[:49, :3],
        lambda b: b[::2, 1],
        lambda b: b[::-2, ::-5],
        lambda b: b[:49, :0],
        lambda b: np.broadcast_to(b[0, :3], (49, 3)),
        lambda b: b[:49].astype(">f8"),
        lambda b: np.frombuffer(b"." + b[:49, 0].tobytes(), offset=1),
    ],
)
def test_takes_any_strides(device, view):
    A = unsymmetric()
    b = view(random((98, 98)))
    assert_close(linrail.solve(A, b, device=device), np.linalg.solve(A.toarray(), b))


def test_writes_to_out(device):
    A = unsymmetric()
    b = random((49, 2))
    factors = linrail.factorize(A, device=device)
    wide = np.zeros((49, 5))
    factors.solve(b, out=wide[:, 1:3])
    assert_close(A @ wide[:, 1:3], b)
    assert not wide[:, [0, 3, 4]].any()
    assert factors.solve(b, out=b) is b
    assert_close(b, wide[:, 1:3])


def test_refactors_values_and_other_formats(device):
    A = unsymmetric()
    b = random(49)
    factors = linrail.factorize(A, analyze_only=True, device=device)
    assert "factor" not in factors.report.stages
    assert_close(A @ factors.refactor(4 * A.data).solve(b), b / 4)
    assert_close(A @ factors.refactor(A.tocsc()).solve(b), b)
    solver = linrail.TriangularSolver(sp.tril(A).tocsc(), device=device)
    assert_close(sp.tril(A) @ solver.update(2 * sp.tril(A)).solve(b), b / 2)


@pytest.mark.parametrize(
    ("options", "figure", "value"),
    [
        ({"method": "cholesky"}, "method", "cholesky"),
        ({"method": "ldl"}, "method", "ldl"),
        ({"method": "lu", "pivoting": "delayed"}, "pivoting", "delayed"),
        ({"method": "lu", "pivoting": "static"}, "pivoting", "static"),
        ({"ordering": "natural"}, "ordering", "natural"),
        ({"ordering": "amd"}, "ordering", "amd"),
        ({"ordering": "nd"}, "ordering", "nd"),
        ({"permutation": np.arange(49)[::-1]}, "ordering", "given"),
        ({"factor_precision": "single"}, "factor_precision", "single"),
        ({}, "memory", "resident"),
        ({"check": False}, "backward_error", None),
        ({"condition": False}, "condition_estimate", None),
        ({"inertia": True}, "inertia", {"positive": 49, "negative": 0, "zero": 0}),
    ],
)
def test_options_reach_the_core(device, options, figure, value):
    A = laplacian(7)
    x = linrail.solve(A, A @ np.ones(49), device=device, **options)
    assert x.report[figure] == value
    assert_close(x, np.ones(49))


def test_hybrid_memory(gpu):
    A = laplacian(22, 3)
    b = random(22**3)
    whole = linrail.factorize(A, analyze_only=True, ordering="nd", device=gpu).report
    assert (whole["memory"], whole["predicted_host_bytes"]) == ("resident", 0)
    x = linrail.solve(
        A, b, ordering="nd", device=gpu, device_memory_limit=whole["predicted_bytes"] - 1
    )
    assert_close(A @ x, b)
    assert x.report["memory"] == "hybrid"
    assert x.report["predicted_host_bytes"] > 0
    assert x.report["solve_route"] in ("host", "streamed")


def test_one_triangle_and_unit_diagonal():
    A = laplacian(7)
    b = random(49)
    assert_close(A @ linrail.solve(sp.tril(A), b, symmetry="symmetric"), b)
    x = linrail.solve_triangular(A, b, True, unit_diagonal=True)
    assert_close(x, np.linalg.solve(np.tril(A.toarray(), -1) + np.eye(49), b))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_determinant_and_permutation(dtype):
    A = -unsymmetric(dtype)
    factors = linrail.factorize(A)
    assert_close(factors.slogdet(), tuple(np.linalg.slogdet(A.toarray())))
    assert sorted(factors.permutation) == list(range(49))


def test_factors_are_operators():
    A = laplacian(7)
    smallest = spla.eigsh(A, 1, sigma=0, OPinv=linrail.factorize(A))[0]
    assert_close(smallest, np.linalg.eigvalsh(A.toarray())[:1])
    A = unsymmetric()
    b = random((49, 2), "complex128")
    factors = linrail.factorize(A)
    assert_close(A @ (factors @ b), b)
    assert_close(A.T @ (factors.H @ b), b)
    assert_close(A @ (linrail.factorize(A.astype("float32")) @ b), b, 1e-4)


def test_a_report_stays_with_its_result():
    factors = linrail.factorize(laplacian(7))
    x = factors.solve(random(49))
    before = x.report.to_json()
    factors.refactor(3 * laplacian(7)).close()
    assert pickle.loads(pickle.dumps(x)).report.to_json() == before
    assert json.loads(before)["result"]["method"] == "cholesky"
    assert "cholesky" in str(x.report)
    assert x.report.stages["factor"].flops > 0
    assert type(x + 1) is np.ndarray
    assert type(x.sum()) is np.float64


def test_statuses_become_exceptions(device):
    with pytest.raises(linrail.SingularError) as caught:
        linrail.solve(sp.diags([1.0, 0.0]), [1, 1], device=device)
    assert caught.value.report.status == "singular"
    assert pickle.loads(pickle.dumps(caught.value)).report.message == str(caught.value)
    with pytest.raises(linrail.NotPositiveDefiniteError):
        linrail.factorize(-laplacian(3), method="cholesky", device=device)
    with pytest.raises(linrail.InaccurateError) as inaccurate:
        linrail.solve(unsymmetric(), random(49), max_backward_error=1e-30, device=device)
    assert_close(unsymmetric() @ inaccurate.value.x, random(49))
    with pytest.raises(MemoryError):
        linrail.factorize(laplacian(100), device=device, memory_limit=500_000)


def test_warnings_are_given_once_at_the_callers_line():
    A = sp.csr_array([[1.0, 1.0], [1.0, 1.0 + 1e-15]])
    with pytest.warns(linrail.LinrailWarning, match="singular") as caught:
        factors = linrail.factorize(A)
        factors.solve([1.0, 1.0])
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(linrail.LinrailWarning, match="singular"):
        factors.refactor(A)


@pytest.mark.parametrize("solve", [linrail.solve, linrail.cg, linrail.solve_triangular])
def test_integers_widen_a_single_precision_call(solve):
    x = solve(sp.identity(1, np.float32, "csr"), np.array([2**24 + 1]))
    assert float(x[0]) == pytest.approx(2**24 + 1, abs=1e-3)


def test_repeated_booleans_stay_true():
    A = sp.csr_matrix(([False, True, True, True], [0, 0, 0, 1], [0, 3, 4]))
    assert np.allclose(A.toarray() @ linrail.solve(A, [2.0, 3.0]), [2, 3])
    assert A.data.tolist() == [False, True, True, True]
