"""Observations as the rows of a matrix, which is whole or comes in chunks."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _structs as c
from ._arrays import NUMPY, Arrays, Matrix, scalar_type
from ._dense import Input
from ._libraries import library_of
from ._library import ON_READ
from ._options import count
from ._plan import WORK_PER_ENTRY
from ._session import Session
from ._sparse import SparseInput, matrix_shape


class Chunks:
    """A matrix that is too large to hold.

    `read(first_row)` returns any number of rows from there on, dense or sparse. Each pass starts at
    row 0. Only QR needs `dtype`.
    """

    def __init__(
        self, shape: tuple[int, int], read: Callable[[int], Matrix], dtype: Any = np.float64
    ) -> None:
        rows, columns = shape
        self.shape = count("rows", rows), count("columns", columns)
        self.read = read
        self.dtype = scalar_type(np.dtype(dtype))

    @classmethod
    def of(cls, matrix: Any, rows: int = 4096) -> Chunks:
        """Of anything whose rows can be sliced, such as an HDF5 dataset."""
        step = count("rows", rows)
        return cls(matrix.shape, lambda first: matrix[first : first + step], matrix.dtype)


def _view_of(
    name: str, arrays: Arrays, matrix: Matrix, dtype: Any = None, waits: bool = True
) -> c.Dense | c.Sparse:
    if arrays.is_sparse(matrix):
        # The core would take a GPU's CSC to the host to rewrite it.
        return SparseInput(name, matrix, format="csr" if arrays.memory else None).view
    view = Input(name, matrix, dtype, arrays).view
    if waits:
        arrays.wait()
    return view


def _point_to(target: c.Chunk | c.Rows, view: c.Dense | c.Sparse) -> None:
    if isinstance(view, c.Dense):
        target.dense = ctypes.addressof(view)
    else:
        target.sparse = ctypes.addressof(view)


def source_of(session: Session, chunks: Chunks, dtype: Any = None) -> c.Source:
    latest: list[c.Dense | c.Sparse] = []

    def read(first_row: int, address: int) -> None:
        chunk = chunks.read(first_row)
        matrix_shape("a chunk", chunk)
        latest[:] = [_view_of("a chunk", library_of(chunk), chunk, dtype)]
        _point_to(c.Chunk.from_address(address), latest[0])

    hook = session.hook(read)
    source = c.Source(ON_READ, ctypes.addressof(hook))
    source.owner = hook
    return source


class RowsInput:
    def __init__(
        self, session: Session, name: str, matrix: Matrix | Chunks, waits: bool = True
    ) -> None:
        """Without `waits`, the caller follows the arrays' stream, once it has its output."""
        self.shape = rows, columns = matrix_shape(name, matrix)
        self.view = view = c.Rows.from_buffer_copy(c.blank(c.Rows, None, None, None, rows, columns))
        if isinstance(matrix, Chunks):
            self.arrays = NUMPY
            view.owner = source_of(session, matrix)
            view.source = ctypes.addressof(view.owner)
            self.work = 0  # so `read` is called on the caller's thread
        else:
            self.arrays = library_of(matrix)
            view.owner = _view_of(name, self.arrays, matrix, None, waits)
            _point_to(view, view.owner)
            self.work = rows * columns * WORK_PER_ENTRY
