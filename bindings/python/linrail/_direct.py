"""Sparse direct solves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _structs as c
from ._arrays import NUMPY, Array, Matrix
from ._libraries import adopted_by
from ._library import lib
from ._operator import Inverse
from ._options import Settings, choice, count, operation, positive
from ._plan import WORK_PER_ENTRY, Plan
from ._report import Report
from ._session import Session
from ._sparse import Pattern, SparseInput
from ._system import for_one_call, right_hand_side, solution

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_METHODS = ("auto", "cholesky", "ldl", "lu")
_ORDERINGS = ("auto", "natural", ..., "amd", "nd")  # the third is implied by a permutation
_PIVOTINGS = ("auto", "static", "delayed")
_PRECISIONS = ("auto", "double", "single")


def _permutation(given: Array, rows: int, dtype: Any) -> Array:
    order = adopted_by(NUMPY, given)
    if order.dtype.kind not in "iu":
        raise TypeError(f"permutation must hold integers, not {order.dtype}")
    if order.shape != (rows,) or ((order < 0) | (order >= rows)).any():
        raise ValueError(f"permutation must hold each of 0 to {rows - 1} once")
    return np.array(order, dtype)


class Factorization(Plan, Inverse):
    """The factors of a square sparse matrix. As a LinearOperator it is the matrix's inverse."""

    _is_reusable = True

    def __init__(
        self,
        A: Matrix,
        *,
        method: Literal["auto", "cholesky", "ldl", "lu"] = "auto",
        ordering: Literal["auto", "natural", "amd", "nd"] = "auto",
        permutation: Array | None = None,
        symmetry: Literal["symmetric", "hermitian"] | None = None,
        pivoting: Literal["auto", "static", "delayed"] = "auto",
        factor_precision: Literal["auto", "double", "single"] = "auto",
        max_backward_error: float | None = None,
        refine: bool = True,
        check: bool = True,
        condition: bool = True,
        inertia: bool = False,
        analyze_only: bool = False,
        expected_columns: int | None = None,
        dtype: Any = None,
        **settings: Unpack[Settings],
    ) -> None:
        matrix = SparseInput("A", A, dtype, symmetry=symmetry)
        Inverse.__init__(self, matrix.dtype, matrix.shape)
        options = c.DirectOptions(
            method=choice("method", method, _METHODS),
            ordering=choice("ordering", ordering, _ORDERINGS),
            max_backward_error=positive("max_backward_error", max_backward_error),
            skip_refinement=not refine,
            skip_check=not check,
            skip_condition=not condition,
            want_inertia=bool(inertia),
            pivoting=choice("pivoting", pivoting, _PIVOTINGS),
            factor_precision=choice("factor_precision", factor_precision, _PRECISIONS),
            expected_columns=count("expected_columns", expected_columns, 2**62),
        )
        self._index_type = matrix.arrays.dtype(matrix.indices)
        self._pattern = Pattern(matrix, self._is_reusable)
        self._session = Session("direct", settings, matrix.arrays.gpu)
        if permutation is not None:
            self._session.kept.append(_permutation(permutation, self.shape[0], self._index_type))
            options.permutation = self._session.kept[-1].ctypes.data
        self._session.create_plan(options)
        self._start(matrix.view, analyze_only)

    def _start(self, view: c.Sparse, analyze_only: bool) -> None:
        session = self._session

        def job() -> None:
            session.check(lib.linrail_direct_analyze(session.plan, view))
            if not analyze_only:
                session.check(
                    lib.linrail_direct_factor(session.plan, view.values, view.value_memory)
                )

        _, report = session.run(job, "analyze", self._pattern.entries * WORK_PER_ENTRY)
        self._factor_entries = report["factor_nonzeros"] or 0
        self._is_factored = not analyze_only

    def refactor(self, A: Matrix) -> Self:
        """Factors a matrix of the same pattern, or a vector of new values in the stored order."""
        work = self._pattern.entries * WORK_PER_ENTRY
        values = self._pattern.values_of(A)
        self._is_factored = False
        self._session.call(lib.linrail_direct_factor, *values, work=work, anew=True)
        self._is_factored = True
        return self

    def solve(self, b: Array, trans: str = "N", *, out: Array | None = None) -> Array:
        """Solves A x = b, or with `trans` "T" or "H" the transposed or the adjoint system."""
        given = right_hand_side(b, self.shape[0], self.dtype)
        x = given.output(self._session, given.shape, out)
        arguments = operation(trans), given.view, x.view
        work = self._factor_entries * given.view.columns

        def run() -> Report:
            return self._session.call(lib.linrail_direct_solve, *arguments, work=work)

        return solution(x, run)

    def _invert(self, b: Array, trans: str) -> Array:
        return self.solve(b, trans)

    @property
    def permutation(self) -> Array:
        """The rows in the order of their elimination, as a NumPy array."""
        order = np.empty(self.shape[0], self._index_type)
        self._session.call(lib.linrail_direct_get_permutation, order.ctypes.data)
        return order

    def slogdet(self) -> tuple[float | complex, float]:
        """The determinant's sign and the logarithm of its magnitude."""
        figures = self._session.run(lambda: None)[1].result
        sign = figures["determinant_sign"]
        if sign is None or figures["log_determinant"] is None:
            raise np.linalg.LinAlgError(
                "perturbed pivots have spoiled the determinant; factor with pivoting='delayed'"
                if self._is_factored
                else "there are no factors; refactor() must succeed first"
            )
        is_complex = np.dtype(self.dtype).kind == "c"
        unit = complex(sign["real"], sign["imaginary"]) if is_complex else sign["real"]
        return unit, figures["log_determinant"]


class _UsedOnce(Factorization):
    _is_reusable = False


def factorize(A: Matrix, **options: Any) -> Factorization:
    """Analyzes and factors `A`. The options are those of `Factorization`."""
    return Factorization(A, **options)


def solve(
    A: Matrix, b: Array, *, trans: str = "N", out: Array | None = None, **options: Any
) -> Array:
    """Solves A x = b by Cholesky, L D L^T or LU. The options are those of `Factorization`."""
    with _UsedOnce(A, **for_one_call(A, b, options)) as factors:
        return factors.solve(b, trans, out=out)
