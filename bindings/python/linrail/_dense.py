"""Dense arrays as the core's views, copied only if their type or strides demand it."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from . import _structs as c
from ._arrays import SCALARS, Array, Arrays, scalar_type
from ._libraries import library_of
from ._report import Report
from ._session import Session

COLUMN_MAJOR = 0
ROW_MAJOR = 1


def _layout(rows: int, columns: int, down: float, across: float) -> tuple[int, int] | None:
    """The layout and leading dimension that give these steps, counted in values."""
    if rows == 0 or columns == 0:
        return COLUMN_MAJOR, 0
    if rows == 1 or down == 1:
        if columns == 1:
            return COLUMN_MAJOR, 0
        if across >= rows and across % 1 == 0:
            return COLUMN_MAJOR, int(across)
    if (columns == 1 or across == 1) and down >= columns and down % 1 == 0:
        return ROW_MAJOR, int(down)
    return None


def _alignment(memory: int, dtype: Any) -> int:
    return dtype.itemsize if memory else min(dtype.itemsize, 8)


@functools.lru_cache(maxsize=256)
def _blank_view(
    shape: tuple[int, ...], strides: tuple[int, ...] | None, dtype: Any, memory: int
) -> tuple[bytes | None, int]:
    """All of a view but its address, or None for strides that the core lacks; and the alignment."""
    rows, columns = shape if len(shape) == 2 else (shape[0], 1)
    size = dtype.itemsize
    strides = strides or (columns * size, size)
    layout = _layout(rows, columns, strides[0] / size, strides[-1] / size)
    if layout is None:
        return None, 1
    view = c.Dense(rows, columns, None, layout[1], SCALARS[dtype], layout[0], memory)
    return bytes(view), _alignment(memory, dtype)


def _view(arrays: Arrays, array: Array, shape: tuple[int, ...], dtype: Any) -> c.Dense | None:
    address, strides = arrays.placement(array)
    blank, alignment = _blank_view(shape, strides, dtype, arrays.memory)
    if blank is None or address % alignment:
        return None
    view = c.Dense.from_buffer_copy(blank)
    view.values = address
    view.owner = array
    return view


def _lines(view: c.Dense) -> tuple[int, int, int]:
    """The bytes of one contiguous line, between the starts of two, and of the whole span."""
    by_rows = view.layout == ROW_MAJOR
    lines, length = (view.rows, view.columns) if by_rows else (view.columns, view.rows)
    size = list(SCALARS)[view.scalar].itemsize
    pitch = view.leading_dimension or length
    return length * size, pitch * size, ((lines - 1) * pitch + length) * size


def _overlap(first: c.Dense, second: c.Dense) -> bool:
    """Views of one layout and leading dimension may interleave, as blocks of one matrix do."""
    if first.memory != second.memory or 0 in (first.rows, first.columns, second.rows):
        return False
    low, high = sorted((first, second), key=lambda view: view.values)
    length, pitch, span = _lines(low)
    high_length, high_pitch, _ = _lines(high)
    distance = high.values - low.values
    in_step = low.layout == high.layout and pitch == high_pitch
    return distance < span and not (in_step and length <= distance % pitch <= pitch - high_length)


def packed(arrays: Arrays, array: Array, dtype: Any) -> tuple[Array, int]:
    """The array as `dtype`, row-major and without gaps, and its address."""
    if arrays.dtype(array) != dtype:
        array = arrays.convert(array, dtype)
    address, strides = arrays.placement(array)
    if strides or address % _alignment(arrays.memory, dtype):
        array = arrays.copy(array)
        address = arrays.address(array)
    return array, address


def check_fits(name: str, given: Any, dtype: Any) -> None:
    """Floating-point precision is never lowered unasked. Integers take the plan's type."""
    if given != dtype and given.kind not in "biu" and scalar_type(given, dtype) != dtype:
        raise TypeError(f"{name} is {given}, but the plan is for {dtype}; convert one of them")


def dtype_of(array: Any) -> Any:
    arrays = library_of(array)
    return arrays.dtype(arrays.adopt(array))


class Input:
    """A vector or matrix that the core reads."""

    def __init__(
        self, name: str, given: Any, dtype: Any = None, arrays: Arrays | None = None
    ) -> None:
        self.arrays = arrays = arrays or library_of(given)
        array = arrays.adopt(given)
        own_type = arrays.dtype(array)
        self.dtype = dtype = scalar_type(own_type) if dtype is None else dtype
        if own_type != dtype:
            check_fits(name, own_type, dtype)
            array = arrays.convert(array, dtype)
        shape: tuple[int, ...] = tuple(array.shape)
        if len(shape) not in (1, 2):
            raise ValueError(f"{name} must have one or two dimensions, not {len(shape)}")
        self.shape = shape
        view = _view(arrays, array, shape, dtype) or _view(arrays, arrays.copy(array), shape, dtype)
        assert view is not None
        self.view = view

    def output(self, session: Session, shape: tuple[int, ...], out: Array | None = None) -> Output:
        """Of the same library, type and layout, unless `out` is given. The plan follows both."""
        by_columns = self.view.layout == COLUMN_MAJOR
        output = Output(self.arrays, shape, self.dtype, out, by_columns)
        session.follow(self.arrays, output.arrays)
        return output


class Output:
    """A vector or matrix that the core writes: the caller's `out`, or else a new one."""

    def __init__(
        self,
        arrays: Arrays,
        shape: tuple[int, ...],
        dtype: Any,
        out: Array | None = None,
        by_columns: bool = False,
        has_report: bool = True,
    ) -> None:
        self._out = out
        self.arrays = arrays if out is None else library_of(out)
        if out is not None:
            self.array = self._adopt(out, shape, dtype)
        elif has_report:
            self.array = arrays.empty_for_report(shape, dtype, by_columns)
        else:
            self.array = arrays.empty(shape, dtype, by_columns)
        view = _view(self.arrays, self.array, shape, dtype)
        if view is None:
            raise ValueError("out must be aligned, with contiguous rows or contiguous columns")
        self.view = view

    def _adopt(self, out: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        array = self.arrays.adopt_output(out)
        if self.arrays.dtype(array) != dtype:
            raise TypeError(f"out must be {dtype}, not {self.arrays.dtype(array)}")
        if array.shape != shape:
            raise ValueError(f"out must have the shape {shape}, not {tuple(array.shape)}")
        if isinstance(array, np.ndarray) and array.__array_interface__["data"][1]:
            raise ValueError("out is read-only")
        return array

    def check_apart(self, name: str, given: Input, may_be_it: bool = False) -> None:
        """For calls that write here before the core has seen their arguments."""
        if self._out is None:
            return
        places = {(view.values, view.layout, _lines(view)) for view in (self.view, given.view)}
        if _overlap(self.view, given.view) and not (may_be_it and len(places) == 1):
            remedy = f"{name} itself, or separate memory" if may_be_it else "separate memory"
            raise ValueError(f"out overlaps {name}; pass {remedy}")

    def result(self, report: Report | None = None) -> Array:
        return self.arrays.give(self.array, report) if self._out is None else self._out
