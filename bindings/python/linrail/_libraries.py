"""Which library an array belongs to, found without importing any that the caller has not."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np

from ._arrays import NUMPY, Array, Arrays

_DLPACK_GPU_MEMORY = (2, 13)  # CUDA's own, and managed


@functools.cache
def _tensors(device: Any) -> Arrays:
    from ._torch import CudaTensors, HostTensors

    if device.type not in ("cpu", "cuda"):
        raise TypeError(f"tensors on {device} are not supported")
    return HostTensors() if device.type == "cpu" else CudaTensors(device.index)


@functools.cache
def _cupy_arrays(gpu: int) -> Arrays:
    from ._cupy import CupyArrays

    return CupyArrays(gpu)


def _is_on_gpu(matrix: Any) -> bool:
    if hasattr(matrix, "__dlpack_device__"):
        return matrix.__dlpack_device__()[0] in _DLPACK_GPU_MEMORY
    is_of_cupyx = any(kind.__module__.startswith("cupyx.") for kind in type(matrix).__mro__)
    return is_of_cupyx or hasattr(matrix, "__cuda_array_interface__")


def library_of(matrix: Any) -> Arrays:
    """GPU arrays of any other library than PyTorch pass through CuPy."""
    if isinstance(matrix, np.ndarray):
        return NUMPY
    torch = sys.modules.get("torch")
    if torch and isinstance(matrix, torch.Tensor):
        return _tensors(matrix.device)
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(matrix, cupy.ndarray):
        return _cupy_arrays(matrix.device.id)
    if not _is_on_gpu(matrix):
        return NUMPY
    from ._cupy import gpu_of

    return _cupy_arrays(gpu_of(matrix))


def on_gpu_of(options: dict[str, Any], *matrices: Any) -> dict[str, Any]:
    """The options of a one-call function, whose device follows its data unless they name one."""
    gpus = [gpu for matrix in matrices if (gpu := library_of(matrix).gpu) is not None]
    if gpus and options.get("device", "auto") in ("auto", "cuda"):
        return {**options, "device": f"cuda:{gpus[0]}"}
    return options


def moved(array: Array, source: Arrays, target: Arrays) -> Array:
    """An adopted array in another library, by way of the host if they differ."""
    return array if source is target else target.from_host(source.to_host(array))


def adopted_by(target: Arrays, given: Any) -> Array:
    """The caller's dense array of any library, as one of `target`."""
    source = library_of(given)
    return moved(source.adopt(given), source, target)
