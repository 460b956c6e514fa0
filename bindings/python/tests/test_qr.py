"""Dense QR."""

import linrail
import numpy as np
import pytest
from samples import DTYPES, assert_close, random, reference_r


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(60, 7), (7, 60), (9, 9), (1, 4), (4, 1), (2, 3, 8, 5)])
@pytest.mark.parametrize("order", "CF")
def test_factors(device, dtype, shape, order):
    A = random(shape, dtype).copy(order)
    R = linrail.qr(A, device=device)
    assert (R.dtype, R.report.status) == (dtype, "ok")
    assert_close(R, reference_r(A))
    for lq in (False, True):
        left, right = linrail.qr(A, "economic", lq=lq, device=device)
        assert_close(left @ right, A)
    assert np.array_equal(A, random(shape, dtype))


@pytest.mark.parametrize("method", ["householder", "wide", "cholesky-qr2", "tsqr"])
def test_methods(device, method):
    R = linrail.qr(random((9, 9)), method=method, device=device)
    assert R.report["method"] == method


def test_in_place(device):
    A = random((20, 6))
    expected = reference_r(A)
    assert linrail.qr(A, out=A, device=device) is A
    assert_close(A, np.vstack([expected, np.zeros((14, 6))]))


def test_products_and_least_squares(device):
    A = random((30, 5), "complex128")
    b = random(30, "complex128", seed=1)
    plan = linrail.QRPlan(A.shape, A.dtype, keep_q=True, device=device)
    Q = A @ np.linalg.inv(plan.factor(A))
    assert_close(plan.q(), Q)
    assert_close(plan.apply(b, "H"), Q.conj().T @ b)
    assert_close(plan.apply(b[:5]), Q @ b[:5])
    assert_close(plan.solve(b), np.linalg.pinv(A) @ b)
    assert_close(linrail.lstsq(A.T, b[:5], device=device), np.linalg.pinv(A.T) @ b[:5])
    with pytest.raises(linrail.SingularError):
        linrail.lstsq(np.ones((4, 2)), np.ones(4), device=device)


def test_chunks_and_appending(device):
    A = random((50, 6), "float32")
    assert_close(linrail.qr(linrail.Chunks.of(A, 7), device=device), reference_r(A))
    plan = linrail.QRPlan((25, 6), A.dtype, device=device)
    first = plan.factor(A[:25])
    assert_close(plan.append(first, A[25:]), reference_r(A))
    assert_close(first, reference_r(A[:25]))


def test_empty_matrices():
    assert linrail.qr(np.zeros((0, 3))).shape == (0, 3)
    assert linrail.qr(np.zeros((0, 4, 3))).shape == (0, 3, 3)
