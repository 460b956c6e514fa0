"""Arrays and wall-clock timing on either device. Times are in milliseconds."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any  # NumPy's or CuPy's
Work: TypeAlias = Callable[[], object]


def is_on_gpu(array: Array) -> bool:
    return not isinstance(array, np.ndarray)


def address(array: Array) -> int:
    return int(array.data.ptr if is_on_gpu(array) else array.ctypes.data)


def to_host(array: Array) -> NDArray[Any]:
    return np.asarray(array.get() if is_on_gpu(array) else array)


class Device:
    """The CPU. Other work on the machine only ever adds time, so the best run counts."""

    def place(self, array: NDArray[Any]) -> Array:
        return array

    def synchronize(self) -> None:
        pass

    def time_once(self, work: Work) -> float:
        self.synchronize()
        start = time.perf_counter()
        work()
        self.synchronize()
        return 1e3 * (time.perf_counter() - start)

    def time_long(self, work: Work) -> tuple[float, float]:
        """The first run's time and that of a repeat, for work such as a factorization."""
        first = self.time_once(work)
        return first, min(first, self.time_once(work))

    def time_short(self, work: Work) -> float:
        return min(self.time_once(work) for _ in range(3))

    def time_in_place(self, work: Callable[[Array], object], array: Array) -> tuple[float, Array]:
        """The best of four runs, each on a fresh copy that is not timed, and the last copy."""
        times = []
        for _ in range(4):
            copy = array.copy()
            times.append(self.time_once(partial(work, copy)))
        return min(times), copy


class Gpu(Device):
    """The median after a first run counts."""

    def __init__(self) -> None:
        import cupy

        self.cupy = cupy

    def place(self, array: NDArray[Any]) -> Array:
        return self.cupy.asarray(array)

    def synchronize(self) -> None:
        self.cupy.cuda.runtime.deviceSynchronize()

    def time_long(self, work: Work) -> tuple[float, float]:
        return self.time_once(work), statistics.median(self.time_once(work) for _ in range(3))

    def time_short(self, work: Work) -> float:
        work()
        return statistics.median(self.time_once(work) for _ in range(5))

    def time_warm(self, work: Work) -> float:
        """The median of seven runs after two warm-ups."""
        return statistics.median([self.time_once(work) for _ in range(2 + 7)][2:])
