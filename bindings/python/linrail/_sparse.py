"""Sparse matrices as the core's views, and the core's own as SciPy's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from . import _structs as c
from ._arrays import NUMPY, SCALARS, Array, Matrix, copy_from, scalar_type
from ._dense import check_fits, packed
from ._libraries import library_of, moved
from ._library import lib
from ._options import choice
from ._session import Session

_FORMATS = ("csr", "csc")
_INDEX_TYPES = (np.dtype(np.int32), np.dtype(np.int64))
_SYMMETRIES = (None, "symmetric", "hermitian")


def shape_of(matrix: Matrix) -> tuple[int, ...]:
    shape = getattr(matrix, "shape", None)
    return tuple(np.shape(matrix) if shape is None else shape)


def matrix_shape(name: str, matrix: Matrix) -> tuple[int, int]:
    shape = shape_of(matrix)
    if len(shape) != 2:
        raise ValueError(f"{name} must have two dimensions, not {len(shape)}")
    return int(shape[0]), int(shape[1])


class SparseInput:
    """CSR and CSC are taken as they are, unless `format` differs; the rest become CSR."""

    def __init__(
        self,
        name: str,
        matrix: Matrix,
        dtype: Any = None,
        format: str | None = None,
        symmetry: str | None = None,
    ) -> None:
        self.arrays = arrays = library_of(matrix)
        self.shape = matrix_shape(name, matrix)
        stored = arrays.format(matrix)
        self.format = format or ("csc" if stored == "csc" else "csr")
        self.is_as_stored = stored == self.format
        offsets, indices, values = arrays.compress(matrix, self.format)
        self.dtype = scalar_type(
            arrays.dtype(values), *([] if dtype is None else [np.dtype(dtype)])
        )
        self.entries = self._count_entries(name, offsets, indices, values)
        self.view = view = c.Sparse(*self.shape)
        self.offsets, view.offsets, view.offset_type = self._pack_integers(name, offsets)
        self.indices, view.indices, view.index_type = self._pack_integers(name, indices)
        if arrays.dtype(values).kind == "b":
            values = self._true_once(values)
        self.values, view.values = packed(arrays, values, self.dtype)
        view.scalar = SCALARS[self.dtype]
        view.format = _FORMATS.index(self.format)
        view.symmetry = choice("symmetry", symmetry, _SYMMETRIES)
        view.index_memory = view.value_memory = arrays.memory
        view.owner = self.offsets, self.indices, self.values
        arrays.wait()

    def _count_entries(self, name: str, offsets: Array, indices: Array, values: Array) -> int:
        """The core checks all else, but cannot know the arrays' lengths."""
        lines = self.shape[_FORMATS.index(self.format)]
        if tuple(offsets.shape) != (lines + 1,) or indices.ndim != 1 or values.ndim != 1:
            raise ValueError(f"the arrays of {name} do not fit its shape {self.shape}")
        entries = int(offsets[-1])
        if not 0 <= entries <= min(len(indices), len(values)):
            raise ValueError(f"the offsets of {name} end at {entries}, outside its entries")
        return entries

    def _true_once(self, values: Array) -> Array:
        """The core adds up entries that share a place, but True and True make True."""
        parts = self.offsets, self.indices, values[: self.entries]
        offsets, indices, flags = (moved(part, self.arrays, NUMPY) for part in parts)
        true = np.flatnonzero(flags)
        places = np.searchsorted(offsets, true, "right") * max(self.shape) + indices[true]
        if (places[1:] > places[:-1]).all():
            return values
        once = np.zeros_like(flags)
        once[true[np.unique(places, return_index=True)[1]]] = True
        return moved(once, NUMPY, self.arrays)

    def _pack_integers(self, name: str, array: Array) -> tuple[Array, int, int]:
        dtype = self.arrays.dtype(array)
        if dtype.kind not in "iu":
            raise TypeError(f"the indices of {name} must be integers, not {dtype}")
        index_type = int(dtype != _INDEX_TYPES[0])
        return *packed(self.arrays, array, _INDEX_TYPES[index_type]), index_type


class Pattern:
    """What new values are checked against. It is a copy, since the caller's may change."""

    def __init__(self, matrix: SparseInput, is_needed: bool = True) -> None:
        self.entries = matrix.entries
        self._arrays = matrix.arrays
        self._shape = matrix.shape
        self._dtype = matrix.dtype
        self._format = matrix.format
        self._is_as_stored = matrix.is_as_stored
        self._parts = [self._arrays.copy(part) for part in _parts(matrix)] if is_needed else []
        self._arrays.wait()

    def values_of(self, given: Matrix) -> tuple[Any, int]:
        """The arguments for the core's call that takes new values."""
        arrays = library_of(given)
        values = self._of_vector(given) if len(shape_of(given)) == 1 else self._of_matrix(given)
        check_fits("A", arrays.dtype(values), self._dtype)
        values, address = packed(arrays, values, self._dtype)
        arrays.wait()
        return _Address(address, values), arrays.memory

    def _of_vector(self, given: Array) -> Array:
        if not self._is_as_stored:
            raise ValueError("values alone need a plan that was made of CSR or CSC; pass a matrix")
        if len(given) != self.entries:
            raise ValueError(f"the plan has {self.entries} entries, not {len(given)}")
        return library_of(given).adopt(given)

    def _of_matrix(self, given: Matrix) -> Array:
        matrix = SparseInput("A", given, self._dtype, self._format)
        theirs = (moved(part, matrix.arrays, self._arrays) for part in _parts(matrix))
        if matrix.shape != self._shape or not all(map(self._arrays.are_equal, self._parts, theirs)):
            raise ValueError(
                "A does not store the same entries in the same order as the plan's matrix; "
                "make a new plan"
            )
        return matrix.values


def _parts(matrix: SparseInput) -> tuple[Array, Array]:
    return matrix.offsets, matrix.indices[: matrix.entries]


class _Address:
    """An argument for ctypes that keeps its array alive."""

    def __init__(self, address: int, owner: Array) -> None:
        self._as_parameter_ = address
        self._owner = owner


def take_sparse(session: Session, fill: Callable[[c.Sparse], int]) -> Any:
    """Within a job: the matrix that `fill` makes the core allocate, as a `csr_matrix`."""
    view = c.Sparse()
    try:
        session.check(fill(view))
        offsets = copy_from(view.offsets, (view.rows + 1,), np.int64)
        indices = copy_from(view.indices, (offsets[-1],), np.int32)
        values = copy_from(view.values, (offsets[-1],))
        return scipy.sparse.csr_matrix((values, indices, offsets), (view.rows, view.columns))
    finally:
        lib.linrail_sparse_free(session.context, view)
