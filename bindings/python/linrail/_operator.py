"""Plans as SciPy's LinearOperator, and the caller's operators as the core's callbacks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ._arrays import NUMPY, Array, Arrays, Matrix
from ._libraries import library_of, moved


class Inverse(LinearOperator):
    """Applies an inverse to the arrays of any library.

    As an operator it serves the caller's iteration in whatever type that has, so unlike `solve` it
    rounds vectors to its own precision, and takes complex ones by parts if it is real.
    """

    def __init__(self, dtype: Any, shape: tuple[int, int]) -> None:
        super().__init__(dtype, shape)

    def _invert(self, b: Array, trans: str) -> Array:
        raise NotImplementedError

    def _apply(self, x: Any, trans: str) -> Array:
        arrays = library_of(x)
        array = arrays.adopt(x)
        if arrays.dtype(array).kind == "c" and np.dtype(self.dtype).kind != "c":
            real = self._apply(arrays.give(array.real), trans)
            return real + 1j * self._apply(arrays.give(array.imag), trans)
        result = self._invert(arrays.give(arrays.convert(array, self.dtype)), trans)
        return np.asarray(result) if arrays is NUMPY else result

    def _matvec(self, x: Any) -> Array:
        return self._apply(x, "N")

    def _rmatvec(self, x: Any) -> Array:
        return self._apply(x, "H")

    # SciPy's public methods would turn GPU arrays into NumPy's.
    matvec = matmat = _matmat = _matvec
    rmatvec = rmatmat = _rmatmat = _rmatvec

    def dot(self, x: Any) -> Any:
        return super().dot(x) if library_of(x) is NUMPY else self._matvec(x)

    def __matmul__(self, x: Any) -> Any:
        return super().__matmul__(x) if library_of(x) is NUMPY else self._matvec(x)


def is_operator(matrix: Any) -> bool:
    return hasattr(matrix, "matvec") or callable(matrix)


def as_callback(
    name: str, operator: Matrix, arrays: Arrays, length: int, dtype: Any
) -> Callable[[int, int, int], None]:
    """The operator gets a copy of the core's vector, which it is then free to keep or change."""
    if hasattr(operator, "shape") and tuple(operator.shape) != (length, length):
        raise ValueError(f"{name} must have the shape {(length, length)}, not {operator.shape}")
    if hasattr(operator, "matvec"):
        multiply = operator.matvec
    elif callable(operator):
        multiply = operator
    elif hasattr(operator, "shape") and hasattr(operator, "__matmul__"):
        multiply = operator.__matmul__
    else:
        wrapped = f"LinearOperator({name}.shape, matvec={name}.solve)"
        advice = f"; wrap it as {wrapped}" if hasattr(operator, "solve") else ""
        raise TypeError(f"{name} must be a matrix, a LinearOperator or a function{advice}")

    def apply(x: int, y: int, stream: int) -> None:
        product = multiply(arrays.give(arrays.copy(arrays.at(x, length, dtype, stream))))
        library = library_of(product)
        product = moved(library.adopt(product), library, arrays).reshape(-1)
        if len(product) != length:
            raise ValueError(f"{name} returned {len(product)} values instead of {length}")
        if not np.can_cast(arrays.dtype(product), dtype, "same_kind"):
            raise TypeError(f"{name} returned {arrays.dtype(product)} to a plan for {dtype}")
        arrays.assign(arrays.at(y, length, dtype, stream), product)
        arrays.wait()

    return apply
