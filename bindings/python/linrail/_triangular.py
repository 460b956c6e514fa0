"""Sparse triangular solves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _structs as c
from ._arrays import Array, Arrays, Matrix
from ._dense import COLUMN_MAJOR, Output
from ._library import lib
from ._operator import Inverse
from ._options import Settings, count, operation
from ._plan import Plan
from ._report import Report
from ._session import Session
from ._sparse import Pattern, SparseInput
from ._system import for_one_call, right_hand_side

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_PER_THREAD_STREAM = 2  # cudaStreamPerThread, which names another stream on each thread
_WORK_PER_ENTRY = 20


class TriangularSolver(Plan, Inverse):
    """A sparse triangular matrix, ready to solve with. As a LinearOperator it is the inverse.

    With `lower` True or False the other triangle is ignored; with None it must be empty.
    """

    _is_reusable = True

    def __init__(
        self,
        A: Matrix,
        lower: bool | None = None,
        *,
        unit_diagonal: bool = False,
        asynchronous: bool = False,
        expected_columns: int | None = None,
        dtype: Any = None,
        **settings: Unpack[Settings],
    ) -> None:
        columns = count("expected_columns", expected_columns, 2**62)
        matrix = SparseInput("A", A, dtype)
        Inverse.__init__(self, matrix.dtype, matrix.shape)
        handle, stream = matrix.arrays.stream() if asynchronous else (0, None)
        is_asynchronous = stream is not None and handle != _PER_THREAD_STREAM
        self._stream = (matrix.arrays.gpu, handle) if is_asynchronous else None
        self._pattern = Pattern(matrix, self._is_reusable)
        self._work = matrix.entries * _WORK_PER_ENTRY
        # For the default stream the core makes one of its own, which CUDA orders with it both ways.
        self._session = Session(
            "triangular", settings, matrix.arrays.gpu, handle if is_asynchronous else 0
        )
        self._session.kept.append(stream)
        triangle = 0 if lower is None else 1 if lower else 2
        options = c.TriangularOptions(
            triangle, bool(unit_diagonal), is_asynchronous, expected_columns=columns
        )
        self._session.create_plan(options)
        self._session.call(lib.linrail_triangular_analyze, matrix.view, work=self._work)

    def update(self, A: Matrix) -> Self:
        """Takes a matrix of the same pattern, or a vector of new values in the stored order."""
        values = self._pattern.values_of(A)
        self._session.call(lib.linrail_triangular_set_values, *values, work=self._work, anew=True)
        return self

    def solve(self, b: Array, trans: str = "N", *, out: Array | None = None) -> Array:
        """Solves A x = b, or with `trans` "T" or "H" the transposed or the adjoint system."""
        given = right_hand_side(b, self.shape[0], self.dtype)
        by_columns = given.view.layout == COLUMN_MAJOR
        x = Output(given.arrays, given.shape, self.dtype, out, by_columns)
        arguments = operation(trans), given.view, x.view
        if (
            self._stream
            and self._is_on_own_stream(given.arrays)
            and self._is_on_own_stream(x.arrays)
        ):
            return x.result(self._session.call(lib.linrail_triangular_solve, *arguments))
        session = self._session
        session.follow(given.arrays, x.arrays)

        def job() -> None:
            session.check(lib.linrail_triangular_solve(session.plan, *arguments))
            if self._stream:
                session.check(lib.linrail_triangular_wait(session.plan))

        return x.result(session.run(job, "solve", self._work * given.view.columns)[1])

    def wait(self) -> Report:
        """Waits for asynchronous solves, and raises their error if they had one."""
        return self._session.call(lib.linrail_triangular_wait)

    def _is_on_own_stream(self, arrays: Arrays) -> bool:
        return self._stream == (arrays.gpu, arrays.stream()[0])

    def _invert(self, b: Array, trans: str) -> Array:
        return self.solve(b, trans)


class _UsedOnce(TriangularSolver):
    _is_reusable = False


def solve_triangular(
    A: Matrix,
    b: Array,
    lower: bool | None = None,
    *,
    trans: str = "N",
    out: Array | None = None,
    **options: Any,
) -> Array:
    """Solves A x = b by substitution. The options are those of `TriangularSolver`."""
    with _UsedOnce(A, lower, asynchronous=False, **for_one_call(A, b, options)) as solver:
        return solver.solve(b, trans, out=out)
