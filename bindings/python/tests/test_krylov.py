"""Iterative solves."""

import linrail
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from samples import DTYPES, assert_close, laplacian, random, unsymmetric


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("method", ["cg", "minres", "gmres", "bicgstab"])
def test_methods(device, method, dtype):
    A = laplacian(7).astype(dtype) if method in ("cg", "minres") else unsymmetric(dtype)
    b = random((49, 2), dtype)
    x = getattr(linrail, method)(A, b, device=device)
    assert (x.dtype, x.report["method"]) == (dtype, method)
    assert_close(A @ x, b, 1e-7 if dtype in ("float64", "complex128") else 1e-4)


def test_the_default_method_goes_by_the_matrix(device):
    b = random(49)
    for A, method in (laplacian(7), "cg"), (unsymmetric("float64"), "gmres"):
        x = linrail.KrylovSolver(A, device=device).solve(b)
        assert x.report["method"] == method
        assert_close(A @ x, b, 1e-7)


@pytest.mark.parametrize(
    "M",
    ["none", "jacobi", "ic0", "ilu0", "ic0-color", "ilu0-color", "fsai", "amg", "ilu0-matched"],
)
def test_built_in_preconditioners(device, M):
    A = laplacian(15)
    b = random(225)
    x = linrail.gmres(A, b, M=M, rtol=1e-11, restart=60, device=device)
    assert x.report["preconditioner"] == M
    assert_close(A @ x, b, 2e-11)


def test_amg_options(device):
    A = laplacian(20)
    scales = 10 ** np.random.default_rng(0).uniform(-1, 1, 400)
    scaled = sp.diags(scales) @ A @ sp.diags(scales)
    options = {"M": "amg", "smoother": "l1-jacobi", "smoother_degree": 2, "device": device}
    plain = linrail.cg(scaled, random(400), **options)
    told = linrail.cg(scaled, random(400), near_null_space=1 / scales, **options)
    assert told.report["iterations"] < plain.report["iterations"]


def test_operators_and_functions(device):
    A = laplacian(7)
    b = random(49)
    assert_close(A @ linrail.cg(spla.aslinearoperator(A), b, device=device), b, 1e-7)
    for M in (linrail.factorize(A), np.linalg.inv(A.toarray()), spla.splu(A.tocsc()).solve):
        x = linrail.gmres(A, b, M=M, device=device)
        assert x.report["iterations"] == 1
        assert_close(A @ x, b)


def test_a_preconditioner_serves_scipy(device):
    A = laplacian(30)
    b = random(900)
    M = linrail.preconditioner(A, "amg", device=device)
    x, info = spla.cg(A, b, M=M, maxiter=20)
    assert info == 0
    assert_close(A @ x, b, 1e-4)


def test_guess_and_new_values(device):
    A = laplacian(7)
    b = A @ np.ones(49)
    guess = np.ones(49)
    solver = linrail.KrylovSolver(A, warm_start=True, rtol=1e-12, device=device)
    assert solver.solve(b, guess).report["iterations"] == 0
    assert_close(solver.update(2 * A).solve(b, guess), np.full(49, 0.5))
    assert_close(solver.solve(b), np.full(49, 0.5))
    assert (guess == 1).all()


def test_failures_keep_the_best_iterate(device):
    A = laplacian(15)
    b = random(225)
    with pytest.raises(linrail.NotConvergedError) as caught:
        linrail.minres(A, b, M=None, maxiter=5, device=device)
    x = caught.value.x
    assert len(x.report.history) == 6
    assert_close(x.report.history[-1], np.linalg.norm(b - A @ x) / np.linalg.norm(b))
    with pytest.raises(linrail.BreakdownError):
        linrail.cg(-A, b, M=None, device=device)


def test_a_callbacks_error_reaches_the_caller(device):
    A = laplacian(7)
    behaviours = [lambda r: 1 / 0, lambda r: r[:3], lambda r: 1j * r, lambda r: solver.solve(r)]
    solver = linrail.KrylovSolver(A, "cg", M=lambda r: behaviours[0](r), device=device)
    for error in (ZeroDivisionError, ValueError, TypeError, RuntimeError):
        with pytest.raises(error):
            solver.solve(random(49))
        behaviours.pop(0)
    behaviours.append(lambda r: r)
    assert_close(A @ solver.solve(random(49)), random(49), 1e-7)
