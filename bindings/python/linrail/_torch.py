"""PyTorch's tensors. This module is imported only once one is met."""

from __future__ import annotations

import functools
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from ._arrays import Array, Arrays, Compressed, Matrix
from ._report import Report

_FORMATS = {torch.sparse_csr: "csr", torch.sparse_csc: "csc"}

# It is private, but takes a fraction of the time of making a Stream.
_current_handle = getattr(torch._C, "_cuda_getCurrentRawStream", None)


@functools.cache
def _torch_type(dtype: Any) -> Any:
    return getattr(torch, np.dtype(dtype).name)


@functools.cache
def _numpy_type(dtype: Any) -> Any:
    return np.dtype(str(dtype).removeprefix("torch."))


def _plain(tensor: Array) -> Array:
    """A tensor whose memory holds its values, in a type that NumPy has."""
    if tensor.layout != torch.strided:
        raise TypeError("a dense tensor is needed here; use to_dense()")
    if tensor.requires_grad:
        if torch.is_grad_enabled():
            raise ValueError("Linrail computes no gradients; use detach() or torch.no_grad()")
        tensor = tensor.detach()
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.float()
    return tensor.resolve_conj().resolve_neg() if tensor.is_conj() or tensor.is_neg() else tensor


class _Tensors(Arrays):
    def adopt_output(self, out: Any) -> Array:
        if _plain(out).data_ptr() != out.data_ptr():
            raise ValueError("out cannot be a conjugated view, or of half precision")
        return self.adopt(out)

    def is_sparse(self, matrix: Matrix) -> bool:
        return bool(matrix.layout != torch.strided)

    def format(self, matrix: Matrix) -> str | None:
        return _FORMATS.get(matrix.layout)

    def compress(self, matrix: Matrix, format: str) -> Compressed:
        if not self.is_sparse(matrix):
            matrix = _plain(matrix)
        if self.format(matrix) != format:
            matrix = matrix.to_sparse_csr() if format == "csr" else matrix.to_sparse_csc()
        if format == "csr":
            parts = matrix.crow_indices(), matrix.col_indices(), matrix.values()
        else:
            parts = matrix.ccol_indices(), matrix.row_indices(), matrix.values()
        return Compressed(*map(self.adopt, parts))

    def csr(self, matrix: Any) -> Matrix:
        parts = matrix.indptr, matrix.indices, matrix.data
        offsets, indices, values = (self.give(self.from_host(part)) for part in parts)
        return torch.sparse_csr_tensor(
            offsets, indices, values, matrix.shape, device=values.device, check_invariants=False
        )


class HostTensors(_Tensors):
    """Adopted as NumPy's arrays, which share their memory."""

    def adopt(self, array: Any) -> Array:
        return _plain(array).numpy()

    def give(self, array: Array, report: Report | None = None) -> Array:
        tensor: Any = torch.from_numpy(array)
        if report:
            tensor.report = report
        return tensor


class CudaTensors(_Tensors):
    memory = 1

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu
        self._device = torch.device("cuda", gpu)
        self._latest_stream: tuple[int, Any] = -1, None

    def adopt(self, array: Any) -> Array:
        return _plain(array)

    def give(self, array: Array, report: Report | None = None) -> Array:
        if report:
            array.report = report
        return array

    def placement(self, array: Array) -> tuple[int, tuple[int, ...] | None]:
        if array.is_contiguous():
            return array.data_ptr(), None
        return array.data_ptr(), tuple(step * array.element_size() for step in array.stride())

    def address(self, array: Array) -> int:
        return array.data_ptr()

    def dtype(self, array: Array) -> Any:
        return _numpy_type(array.dtype)

    def convert(self, array: Array, dtype: Any) -> Array:
        return array.to(_torch_type(dtype))

    def copy(self, array: Array) -> Array:
        return array.clone(memory_format=torch.contiguous_format)

    def empty(self, shape: tuple[int, ...], dtype: Any, by_columns: bool = False) -> Array:
        if by_columns and len(shape) == 2:
            steps = 1, max(shape[0], 1)
            return torch.empty_strided(shape, steps, dtype=_torch_type(dtype), device=self._device)
        return torch.empty(*shape, dtype=_torch_type(dtype), device=self._device)

    def are_equal(self, first: Array, second: Array) -> bool:
        return bool(torch.equal(first, second.to(first.dtype)))

    def from_host(self, array: Array) -> Array:
        return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(self._device)

    def to_host(self, array: Array) -> Array:
        return array.cpu().numpy()

    def at(self, address: int, length: int, dtype: Any, stream: int) -> Array:
        torch.cuda.ExternalStream(stream, self._device).synchronize()
        interface = {
            "shape": (length,),
            "typestr": dtype.str,
            "data": (address, False),
            "strides": None,
            "version": 2,
        }
        vector = SimpleNamespace(__cuda_array_interface__=interface)
        return torch.as_tensor(vector, device=self._device)

    def stream(self) -> tuple[int, Any]:
        latest = self._latest_stream
        if _current_handle is None or _current_handle(self.gpu) != latest[0]:
            stream = torch.cuda.current_stream(self._device)
            latest = self._latest_stream = stream.cuda_stream, stream
        return latest

    def wait(self) -> None:
        self.stream()[1].synchronize()

    def is_on_default_stream(self) -> bool:
        return self.stream()[0] == 0
