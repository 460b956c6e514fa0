"""`auto` hears of the right-hand sides and the queries."""

import linrail
import pytest
from samples import laplacian, random


@pytest.mark.parametrize(
    ("once", "plan"),
    [
        (linrail.solve, linrail.Factorization),
        (linrail.cg, lambda A, **options: linrail.KrylovSolver(A, "cg", **options)),
        (
            lambda A, b: linrail.solve_triangular(A, b, True),
            lambda A, **options: linrail.TriangularSolver(A, True, **options),
        ),
    ],
)
def test_one_call_expects_its_own_columns(once, plan):
    A = laplacian(6)
    reason = once(A, random((A.shape[0], 5))).report.device_reason
    assert reason == plan(A, expected_columns=5).report.device_reason
    assert reason != plan(A).report.device_reason
    with pytest.raises(ValueError, match="expected_columns"):
        plan(A, expected_columns=-1)


def test_one_call_expects_its_own_queries():
    X = random((40, 3))
    reason = linrail.knn(X, 2, queries=X[:5]).report.device_reason
    assert reason == linrail.KNNPlan(X, expected_queries=5).report.device_reason
    assert reason != linrail.KNNPlan(X).report.device_reason
