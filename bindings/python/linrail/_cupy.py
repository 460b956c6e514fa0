"""CuPy's arrays. This module is imported only once one is met."""

from __future__ import annotations

import contextlib
import os
from typing import Any

import cupy
import cupyx.scipy.sparse

from ._arrays import Array, Arrays, Compressed, Matrix, scalar_type
from ._report import Report

_NO_CHANGE = contextlib.nullcontext()
_current_gpu = cupy.cuda.runtime.getDevice
# With this setting, CuPy's null stream stands for each thread's own.
_IS_PER_THREAD = os.environ.get("CUPY_CUDA_PER_THREAD_DEFAULT_STREAM", "0") != "0"


class ReportedArray(cupy.ndarray):
    """CuPy's own class takes no attribute."""

    report: Report | None = None


class CupyArrays(Arrays):
    """Each operation runs on the arrays' own GPU, whichever is current."""

    memory = 1

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu

    def _device(self) -> Any:
        is_current = _current_gpu() == self.gpu
        return _NO_CHANGE if is_current else cupy.cuda.Device(self.gpu)

    def adopt(self, array: Any) -> Array:
        if isinstance(array, cupy.ndarray):
            return array
        if self.is_sparse(array):
            raise TypeError("a dense array is needed here; use toarray()")
        with self._device():
            return view_of(array)

    def adopt_output(self, out: Any) -> Array:
        if not isinstance(out, cupy.ndarray):
            raise TypeError(f"out must be of NumPy, CuPy or PyTorch, not {type(out).__name__}")
        return out

    def give(self, array: Array, report: Report | None = None) -> Array:
        if report:
            if type(array) is not ReportedArray:
                array = array.view(type=ReportedArray)
            array.report = report
        return array

    def placement(self, array: Array) -> tuple[int, tuple[int, ...] | None]:
        return array.data.ptr, None if array.flags.c_contiguous else array.strides

    def address(self, array: Array) -> int:
        return array.data.ptr

    def convert(self, array: Array, dtype: Any) -> Array:
        with self._device():
            return array.astype(dtype, copy=False)

    def copy(self, array: Array) -> Array:
        with self._device():
            return array.copy(order="C")

    def empty(self, shape: tuple[int, ...], dtype: Any, by_columns: bool = False) -> Array:
        if _current_gpu() == self.gpu:
            return cupy.ndarray(shape, dtype, None, None, "F" if by_columns else "C")
        with self._device():
            return self.empty(shape, dtype, by_columns)

    def empty_for_report(self, shape: tuple[int, ...], dtype: Any, by_columns: bool) -> Array:
        if _current_gpu() == self.gpu:
            return ReportedArray(shape, dtype, None, None, "F" if by_columns else "C")
        return self.empty(shape, dtype, by_columns)

    def assign(self, target: Array, source: Any) -> None:
        with self._device():
            target[...] = source

    def are_equal(self, first: Array, second: Array) -> bool:
        with self._device():
            return bool(cupy.array_equal(first, second))

    def from_host(self, array: Array) -> Array:
        with self._device():
            return cupy.asarray(array)

    def to_host(self, array: Array) -> Array:
        with self._device():
            return cupy.asnumpy(array)

    def at(self, address: int, length: int, dtype: Any, stream: int) -> Array:
        with self._device():
            cupy.cuda.runtime.streamSynchronize(stream)
            memory = cupy.cuda.UnownedMemory(address, length * dtype.itemsize, None, self.gpu)
            return cupy.ndarray((length,), dtype, cupy.cuda.MemoryPointer(memory, 0))

    def stream(self) -> tuple[int, Any]:
        with self._device():
            stream = cupy.cuda.get_current_stream()
        return stream.ptr, stream

    def wait(self) -> None:
        if _current_gpu() == self.gpu:
            return cupy.cuda.get_current_stream().synchronize()
        with self._device():
            return self.wait()

    def is_on_default_stream(self) -> bool:
        if _IS_PER_THREAD or _current_gpu() != self.gpu:
            return False
        return cupy.cuda.get_current_stream().ptr == 0

    def is_sparse(self, matrix: Matrix) -> bool:
        return not isinstance(matrix, cupy.ndarray) and bool(cupyx.scipy.sparse.issparse(matrix))

    def compress(self, matrix: Matrix, format: str) -> Compressed:
        with self._device():
            if not self.is_sparse(matrix):
                dense = self.adopt(matrix)
                dense = self.convert(dense, scalar_type(dense.dtype))
                matrix = cupyx.scipy.sparse.csr_matrix(dense)
            if matrix.format != format:
                matrix = matrix.asformat(format)
        return Compressed(matrix.indptr, matrix.indices, matrix.data)

    def csr(self, matrix: Any) -> Matrix:
        with self._device():
            return cupyx.scipy.sparse.csr_matrix(matrix)


def view_of(array: Any) -> Array:
    """Another library's GPU array. Either protocol makes CuPy wait for the producer's stream."""
    return cupy.from_dlpack(array) if hasattr(array, "__dlpack__") else cupy.asarray(array)


def gpu_of(matrix: Any) -> int:
    if cupyx.scipy.sparse.issparse(matrix):
        return matrix.data.device.id
    if hasattr(matrix, "__dlpack_device__"):
        return matrix.__dlpack_device__()[1]
    if hasattr(matrix, "__cuda_array_interface__"):
        return cupy.asarray(matrix).device.id
    return cupy.cuda.runtime.getDevice()  # of an operator
