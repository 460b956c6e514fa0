"""NumPy and SciPy arrays, behind the few operations that the package needs of any array library."""

from __future__ import annotations

import ctypes
import functools
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse

from ._report import Report

Array: TypeAlias = Any  # of NumPy, CuPy or PyTorch
Matrix: TypeAlias = Any  # an Array, or a sparse matrix of SciPy, CuPy or PyTorch


class Compressed(NamedTuple):
    offsets: Array
    indices: Array
    values: Array


class ReportedArray(np.ndarray):
    """A NumPy array with the report of the call that made it. Arithmetic gives plain arrays."""

    report: Report | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array is self:
            return self
        return array[()] if array.ndim == 0 else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_report, (np.asarray(self), self.report)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _with_report(array: Array, report: Report | None) -> ReportedArray:
    result = array.view(ReportedArray)
    result.report = report
    return result


def copy_from(address: int | None, shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """A copy of one of the core's arrays in host memory."""
    array = np.empty(shape, dtype)
    if address and array.size:
        ctypes.memmove(ctypes.byref(ctypes.c_char.from_buffer(array.data)), address, array.nbytes)
    return array


class Arrays:
    """Other libraries override this. Arrays come in by `adopt`, and go out by `give`."""

    memory = 0  # a linrail_memory
    gpu: int | None = None

    def adopt(self, array: Any) -> Array:
        """The caller's dense array, without a copy if it is one already."""
        if type(array) is np.ndarray:
            return array
        if scipy.sparse.issparse(array):
            raise TypeError("a dense array is needed here; use toarray()")
        if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
            raise TypeError("masked values are not supported")
        if hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
            return np.from_dlpack(array)
        return np.asarray(array)

    def adopt_output(self, out: Any) -> Array:
        """The same, but never a copy."""
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be an array, not {type(out).__name__}")
        return self.adopt(out)

    def give(self, array: Array, report: Report | None = None) -> Array:
        """An array as the caller gets it."""
        return _with_report(array, report) if report else array

    def placement(self, array: Array) -> tuple[int, tuple[int, ...] | None]:
        """The address, and the strides in bytes unless the array is row-major without gaps."""
        interface = array.__array_interface__
        return interface["data"][0], interface["strides"]

    def address(self, array: Array) -> int:
        return array.__array_interface__["data"][0]

    def dtype(self, array: Array) -> Any:
        return array.dtype

    def convert(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, copy=False)

    def copy(self, array: Array) -> Array:
        """Row-major, and without gaps."""
        return array.copy(order="C")

    def empty(self, shape: tuple[int, ...], dtype: Any, by_columns: bool = False) -> Array:
        return np.empty(shape, dtype, "F" if by_columns else "C")

    def empty_for_report(self, shape: tuple[int, ...], dtype: Any, by_columns: bool) -> Array:
        """The same, for an array that `give` will attach a report to."""
        return self.empty(shape, dtype, by_columns)

    def assign(self, target: Array, source: Any) -> None:
        target[...] = source

    def are_equal(self, first: Array, second: Array) -> bool:
        return bool(np.array_equal(first, second))

    def from_host(self, array: Array) -> Array:
        return array

    def to_host(self, array: Array) -> Array:
        return array

    def at(self, address: int, length: int, dtype: Any, stream: int) -> Array:
        """The core's vector, once its work on `stream` is done."""
        return np.frombuffer(
            (ctypes.c_char * (length * dtype.itemsize)).from_address(address), dtype
        )

    def stream(self) -> tuple[int, Any]:
        """The handle of the current stream, and the object that keeps it alive."""
        return 0, None

    def wait(self) -> None:
        """For the work that is queued on the current stream."""

    def is_on_default_stream(self) -> bool:
        """Whether the current stream is the one that every blocking stream waits for."""
        return False

    def is_sparse(self, matrix: Matrix) -> bool:
        return not isinstance(matrix, np.ndarray) and bool(scipy.sparse.issparse(matrix))

    def format(self, matrix: Matrix) -> str | None:
        return matrix.format if self.is_sparse(matrix) else None

    def compress(self, matrix: Matrix, format: str) -> Compressed:
        if not self.is_sparse(matrix):
            dense = self.adopt(matrix)
            matrix = scipy.sparse.coo_array(self.convert(dense, scalar_type(dense.dtype)))
        matrix = matrix.asformat(format)
        return Compressed(matrix.indptr, matrix.indices, matrix.data)

    def csr(self, matrix: Any) -> Matrix:
        """SciPy's `csr_matrix` as the caller gets it."""
        return matrix


NUMPY = Arrays()

# In the order of linrail_scalar.
SCALARS = {np.dtype(name): scalar for scalar, name in enumerate(["f8", "f4", "c16", "c8"])}


@functools.cache
def scalar_type(*dtypes: Any) -> Any:
    """The type of the core's that holds all of these."""
    for dtype in dtypes:
        if dtype.kind not in "biufc" or not np.can_cast(dtype, np.complex128):
            raise TypeError(f"arrays of {dtype} are not supported")
    common = np.result_type(*dtypes)
    return np.promote_types(common, np.float32 if common.kind in "fc" else np.float64)
