"""Dense QR."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _structs as c
from ._arrays import NUMPY, SCALARS, Array, Arrays, scalar_type
from ._dense import ROW_MAJOR, Input, Output, check_fits, dtype_of, packed
from ._libraries import library_of, moved, on_gpu_of
from ._library import lib
from ._options import LARGEST_DIMENSION, Settings, choice, count, operation
from ._plan import Plan
from ._rows import Chunks, source_of
from ._session import Session
from ._sparse import matrix_shape, shape_of
from ._system import right_hand_side

if TYPE_CHECKING:
    from typing_extensions import Unpack

_METHODS = ("auto", "householder", "wide", "cholesky-qr2", "tsqr")
_MODES = ("r", "economic", "reduced")


class QRPlan(Plan):
    """A = Q R, or with `lq` A = L Q, for matrices of one shape and type.

    For m x n and k = min(m, n), Q is m x k and R is k x n; or L is m x k and Q is k x n.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        dtype: Any = np.float64,
        *,
        method: Literal["auto", "householder", "wide", "cholesky-qr2", "tsqr"] = "auto",
        lq: bool = False,
        keep_q: bool = False,
        expected_calls: int | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        m, n = shape
        if not (0 <= m <= LARGEST_DIMENSION and 0 <= n <= LARGEST_DIMENSION):
            raise ValueError(f"{shape} is not the shape of a matrix")
        k = min(m, n)
        self.shape = m, n
        self.dtype = scalar_type(np.dtype(dtype))
        self._q_shape, self._r_shape = ((k, n), (m, k)) if lq else ((m, k), (k, n))
        self._lq = lq
        self._work = float(m) * n * k
        self._arrays = NUMPY  # of the latest matrix
        options = c.QrOptions(choice("method", method, _METHODS), bool(lq), bool(keep_q))
        options.expected_calls = count("expected_calls", expected_calls, 2**62)
        self._session = Session("qr", settings, None)
        self._session.create_plan(options, m, n, SCALARS[self.dtype])

    def factor(self, A: Array | Chunks, *, out: Array | None = None) -> Array:
        """Returns R, or L. `out` may be `A` or its first k rows; more rows than k become zero."""
        if isinstance(A, Chunks):
            return self._factor_chunks(A, out)
        a = self._matrix(A)
        is_whole = out is not None and shape_of(out) == self.shape
        r = a.output(self._session, self.shape if is_whole else self._r_shape, out)
        self._arrays = a.arrays
        call = lib.linrail_qr_factor
        return r.result(self._session.call(call, a.view, r.view, work=self._work))

    def _factor_chunks(self, chunks: Chunks, out: Array | None) -> Array:
        self._check_shape(chunks.shape)
        r = Output(NUMPY, self._r_shape, self.dtype, out)
        r.arrays.wait()
        source = source_of(self._session, chunks, self.dtype)
        return r.result(self._session.call(lib.linrail_qr_factor_source, source, r.view))

    def append(self, R: Array, A: Array, *, out: Array | None = None) -> Array:
        """The R of the square `R` with the rows `A` below it. `out` may be `R`, but not `A`."""
        a = self._matrix(A)
        earlier = Input("R", R, self.dtype)
        matrix_shape("R", R)
        r = earlier.output(self._session, earlier.shape, out)
        r.check_apart("A", a)
        r.check_apart("R", earlier, may_be_it=True)
        r.arrays.assign(r.array, moved(earlier.view.owner, earlier.arrays, r.arrays))
        r.arrays.wait()
        a.arrays.wait()
        work = self._work + float(max(earlier.shape)) ** 3
        return r.result(self._session.call(lib.linrail_qr_append, a.view, r.view, work=work))

    def factor_batch(self, A: Array, mode: str = "r") -> Any:
        """The factors of a stack of matrices, as `qr` gives them."""
        wants_q = choice("mode", mode, _MODES) > 0
        arrays = library_of(A)
        stack = arrays.adopt(A)
        self._check_shape(tuple(stack.shape[-2:]))
        check_fits("A", arrays.dtype(stack), self.dtype)
        leading = tuple(stack.shape[:-2])
        r = arrays.empty(leading + self._r_shape, self.dtype)
        q = arrays.empty(leading + self._q_shape, self.dtype) if wants_q else None
        views = [self._first_of(arrays, matrices) for matrices in (stack, r, q)]
        arrays.wait()
        size = int(np.prod(leading))
        call = lib.linrail_qr_factor_batch
        report = self._session.call(call, size, *views, work=self._work * size)
        if q is None:
            return arrays.give(r, report)
        return self._in_order(arrays.give(q, report), arrays.give(r, report))

    def q(self, *, out: Array | None = None) -> Array:
        """The thin Q. This and the next two need `keep_q`."""
        q = Output(self._arrays, self._q_shape, self.dtype, out, by_columns=True)
        q.arrays.wait()
        return q.result(self._session.call(lib.linrail_qr_get_q, q.view, work=self._work))

    def apply(self, b: Array, trans: str = "N", *, out: Array | None = None) -> Array:
        """Q b, or with `trans` "T" or "H" the product with its transpose or adjoint."""
        rows, columns = self._q_shape[::-1] if operation(trans) else self._q_shape
        given = right_hand_side(b, columns, self.dtype)
        y = given.output(self._session, (rows, *given.shape[1:]), out)
        arguments = operation(trans), given.view, y.view
        work = rows * columns * given.view.columns
        return y.result(self._session.call(lib.linrail_qr_apply, *arguments, work=work))

    def solve(self, b: Array, *, out: Array | None = None) -> Array:
        """The least-squares solution; with `lq`, the least solution of a wide system."""
        given = right_hand_side(b, self.shape[0], self.dtype)
        x = given.output(self._session, (self.shape[1], *given.shape[1:]), out)
        work = self.shape[0] * self.shape[1] * given.view.columns
        return x.result(self._session.call(lib.linrail_qr_solve, given.view, x.view, work=work))

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != self.shape:
            raise ValueError(f"the plan is for the shape {self.shape}, not {shape}")

    def _matrix(self, A: Array) -> Input:
        a = Input("A", A, self.dtype)
        self._check_shape(a.shape)
        return a

    def _first_of(self, arrays: Arrays, stack: Array | None) -> c.Dense | None:
        if stack is None:
            return None
        stack, address = packed(arrays, stack, self.dtype)
        view = c.Dense(*stack.shape[-2:], address, 0, SCALARS[self.dtype], ROW_MAJOR, arrays.memory)
        view.owner = stack
        return view

    def _in_order(self, q: Array, r: Array) -> tuple[Array, Array]:
        return (r, q) if self._lq else (q, r)


def qr(
    A: Array | Chunks,
    mode: Literal["r", "economic", "reduced"] = "r",
    *,
    out: Array | None = None,
    **options: Any,
) -> Any:
    """R, or with mode "economic" (Q, R), of a matrix or a stack of them; with `lq`, L or (L, Q).

    R's diagonal is real and not negative. The options are those of `QRPlan`.
    """
    wants_q = choice("mode", mode, _MODES) > 0
    dtype = A.dtype if isinstance(A, Chunks) else dtype_of(A)
    shape = shape_of(A)
    if len(shape) < 2:
        raise ValueError(f"A must have at least two dimensions, not {len(shape)}")
    is_stack = len(shape) > 2
    if is_stack and out is not None:
        raise ValueError("a stack of matrices takes no out")
    options = on_gpu_of(options, A)
    with QRPlan((shape[-2], shape[-1]), dtype, keep_q=wants_q and not is_stack, **options) as plan:
        if is_stack:
            return plan.factor_batch(A, mode)
        r = plan.factor(A, out=out)
        return plan._in_order(plan.q(), r) if wants_q else r


def lstsq(A: Array, b: Array, **options: Any) -> Array:
    """For `A` of full rank, the x that minimizes |A x - b|; if it is wide, the least solution."""
    m, n = matrix_shape("A", A)
    dtype = scalar_type(dtype_of(A), dtype_of(b))
    with QRPlan((m, n), dtype, lq=m < n, keep_q=True, **on_gpu_of(options, A, b)) as plan:
        plan.factor(A)
        return plan.solve(b)
