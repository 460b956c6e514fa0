"""Preconditioned iterative solves."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from . import _structs as c
from ._arrays import SCALARS, Array, Arrays, Matrix, scalar_type
from ._dense import Input, Output
from ._errors import LinrailError
from ._libraries import library_of, moved
from ._library import ON_APPLY, lib
from ._operator import Inverse, as_callback, is_operator
from ._options import Settings, choice, count
from ._plan import WORK_PER_ENTRY, Plan
from ._report import Report
from ._session import Session
from ._sparse import Pattern, SparseInput, matrix_shape
from ._system import for_one_call, right_hand_side, solution

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Method = Literal["auto", "cg", "minres", "gmres", "bicgstab"]

_METHODS = get_args(Method)
_PRECONDITIONERS = (
    *("auto", "none", "jacobi", "ic0", "ilu0", "ic0-color", "ilu0-color"),
    *("fsai", "amg", "ilu0-matched"),
)
_SMOOTHERS = ("chebyshev", "l1-jacobi")
_WORK_PER_SOLVED_ENTRY = 20  # between two polls, which come after each batch of iterations


class KrylovSolver(Plan):
    """A matrix or operator with its preconditioner, ready to iterate.

    `method` is "cg", "minres", "gmres" or "bicgstab"; "auto" goes by the matrix's symmetry and
    diagonal, and takes GMRES for an operator or for a preconditioner of the caller's.
    `M` is a built-in preconditioner's name, or an operator that approximates the inverse of `A`.
    Operators are given vectors of the library of `like`, which defaults to `A`.
    """

    _is_reusable = True

    def __init__(
        self,
        A: Matrix,
        method: Method = "auto",
        *,
        M: Any = "auto",
        rtol: float | None = None,
        atol: float = 0.0,
        maxiter: int | None = None,
        restart: int | None = None,
        warm_start: bool = False,
        symmetry: Literal["symmetric", "hermitian"] | None = None,
        smoother: Literal["chebyshev", "l1-jacobi"] = "chebyshev",
        smoother_degree: int | None = None,
        block_size: int | None = None,
        near_null_space: Array | None = None,
        expected_columns: int | None = None,
        dtype: Any = None,
        like: Array | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        if rtol == 0 and atol == 0:
            raise ValueError("rtol and atol cannot both be zero")
        if is_operator(A) and not hasattr(A, "shape"):
            raise TypeError("A has no shape; wrap it as LinearOperator((n, n), matvec=A)")
        options = c.KrylovOptions(
            method=choice("method", method, _METHODS),
            relative_tolerance=rtol or 0.0,
            absolute_tolerance=atol,
            max_iterations=count("maxiter", maxiter, 2**62),
            restart=count("restart", restart),
            use_initial_guess=bool(warm_start),
            smoother=choice("smoother", smoother, _SMOOTHERS),
            smoother_degree=count("smoother_degree", smoother_degree),
            block_size=count("block_size", block_size),
            expected_columns=count("expected_columns", expected_columns, 2**62),
        )
        matrix = None if is_operator(A) else SparseInput("A", A, dtype, symmetry=symmetry)
        arrays = library_of(A if like is None else like)
        self.shape = matrix_shape("A", A)
        self.dtype = matrix.dtype if matrix else _operator_type(A, dtype)
        self._warm_start = warm_start
        self._result = c.KrylovResult()  # of the latest solve
        self._pattern = Pattern(matrix, self._is_reusable) if matrix else None
        # Callbacks stay on the caller's thread, where signals reach them at every iteration.
        self._entries = matrix.entries if matrix and isinstance(M, str | None) else 0
        self._session = Session("krylov", settings, arrays.gpu)
        options.callback_memory = arrays.memory
        self._set_preconditioner(options, M, arrays, near_null_space)
        self._session.create_plan(options)
        self._set_up(matrix, A, arrays)

    def _set_preconditioner(
        self, options: c.KrylovOptions, M: Any, arrays: Arrays, near_null_space: Array | None
    ) -> None:
        if isinstance(M, str | None):
            options.preconditioner = choice("M", "none" if M is None else M, _PRECONDITIONERS)
        else:
            options.apply_preconditioner = ON_APPLY
            options.preconditioner_data = self._callback("M", M, arrays)
        if near_null_space is not None:
            vectors = Input("near_null_space", near_null_space, self.dtype)
            vectors.arrays.wait()
            self._session.kept.append(vectors.view)
            options.near_null_space = ctypes.addressof(vectors.view)

    def _callback(self, name: str, operator: Any, arrays: Arrays) -> int:
        hook = self._session.hook(as_callback(name, operator, arrays, self.shape[0], self.dtype))
        self._session.hooks.append(hook)
        return ctypes.addressof(hook)

    def _set_up(self, matrix: SparseInput | None, operator: Any, arrays: Arrays) -> None:
        if matrix:
            work = self._entries * WORK_PER_ENTRY
            self._session.call(lib.linrail_krylov_setup, matrix.view, work=work)
            return
        data = self._callback("A", operator, arrays)
        arguments = self.shape[0], SCALARS[self.dtype], ON_APPLY, data
        self._session.call(lib.linrail_krylov_setup_operator, *arguments)

    def update(self, A: Matrix) -> Self:
        """Takes a matrix of the same pattern, or a vector of new values in the stored order."""
        if self._pattern is None:
            raise TypeError("a plan for an operator has no values to update")
        values = self._pattern.values_of(A)
        work = self._entries * WORK_PER_ENTRY
        self._session.call(lib.linrail_krylov_set_values, *values, work=work, anew=True)
        return self

    def solve(self, b: Array, x0: Array | None = None, *, out: Array | None = None) -> Array:
        """Solves A x = b, column by column. `x0` needs a plan with `warm_start`."""
        given = right_hand_side(b, self.shape[0], self.dtype)
        x = given.output(self._session, given.shape, out)
        if self._warm_start:
            self._write_guess(x0, given, x)
        elif x0 is not None:
            raise ValueError("x0 needs a plan that was made with warm_start=True")
        return solution(x, lambda: self._iterate(given.view, x.view))

    def _write_guess(self, x0: Array | None, b: Input, x: Output) -> None:
        if x.view.values and x.view.values == b.view.values:
            raise ValueError("with a guess, out cannot be b")
        x.check_apart("b", b)
        if x0 is None:
            x.arrays.assign(x.array, 0)
        else:
            guess = Input("x0", x0, self.dtype)
            if guess.shape != b.shape:
                raise ValueError(f"x0 must have the shape {b.shape}, not {guess.shape}")
            x.check_apart("x0", guess, may_be_it=True)
            guess.arrays.wait()
            x.arrays.assign(x.array, moved(guess.view.owner, guess.arrays, x.arrays))
        x.arrays.wait()

    def _iterate(self, b: c.Dense, x: c.Dense) -> Report:
        session, result = self._session, self._result
        history = None

        def job() -> None:
            nonlocal history
            status = lib.linrail_krylov_solve(session.plan, b, x)
            lib.linrail_krylov_get_result(session.plan, result)
            length = result.history_length
            history = ctypes.string_at(result.history, 8 * length) if length > 0 else b""
            session.check(status)

        try:
            _, report = session.run(job, "solve", self._entries * _WORK_PER_SOLVED_ENTRY)
        except LinrailError as error:
            if error.report:
                error.report._history = history
            raise
        report._history = history
        return report

    @property
    def preconditioner(self) -> Preconditioner:
        """The one in use."""
        return Preconditioner(self)

    def _precondition(self, r: Array) -> Array:
        given = right_hand_side(r, self.shape[0], self.dtype)
        z = given.output(self._session, given.shape)
        work = self._entries * given.view.columns
        call = lib.linrail_krylov_precondition
        return z.result(self._session.call(call, given.view, z.view, work=work))


class Preconditioner(Plan, Inverse):
    """A Krylov plan's preconditioner, for another iteration. It has no adjoint."""

    def __init__(self, solver: KrylovSolver) -> None:
        Inverse.__init__(self, solver.dtype, solver.shape)
        self._solver = solver
        self._session = solver._session

    def _invert(self, b: Array, trans: str) -> Array:
        if trans != "N":
            raise NotImplementedError("a preconditioner has no adjoint")
        return self._solver._precondition(b)


class _UsedOnce(KrylovSolver):
    _is_reusable = False


def _operator_type(operator: Any, dtype: Any) -> Any:
    known = [np.dtype(own) for own in (getattr(operator, "dtype", None), dtype) if own is not None]
    return scalar_type(*known or [np.dtype(np.float64)])


def preconditioner(A: Matrix, M: str, **options: Any) -> Preconditioner:
    """The built-in preconditioner `M` of `A`, as a LinearOperator."""
    return _UsedOnce(A, "gmres", M=M, restart=1, **options).preconditioner


def _iterate(
    method: Method, A: Matrix, b: Array, x0: Array | None, out: Array | None, **options: Any
) -> Array:
    options = for_one_call(A, b, options)
    if is_operator(A):
        options.setdefault("like", b)
    with _UsedOnce(A, method, warm_start=x0 is not None, **options) as solver:
        return solver.solve(b, x0, out=out)


def cg(A: Matrix, b: Array, x0: Array | None = None, *, out: Array = None, **options: Any) -> Array:
    """Conjugate gradients, for Hermitian positive definite `A`, with `KrylovSolver`'s options."""
    return _iterate("cg", A, b, x0, out, **options)


def minres(
    A: Matrix, b: Array, x0: Array | None = None, *, out: Array = None, **options: Any
) -> Array:
    """MINRES, for Hermitian `A`, with `KrylovSolver`'s options."""
    return _iterate("minres", A, b, x0, out, **options)


def gmres(
    A: Matrix, b: Array, x0: Array | None = None, *, out: Array = None, **options: Any
) -> Array:
    """Restarted flexible GMRES, with `KrylovSolver`'s options."""
    return _iterate("gmres", A, b, x0, out, **options)


def bicgstab(
    A: Matrix, b: Array, x0: Array | None = None, *, out: Array = None, **options: Any
) -> Array:
    """BiCGStab, with `KrylovSolver`'s options."""
    return _iterate("bicgstab", A, b, x0, out, **options)
