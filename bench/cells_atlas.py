"""Counts of millions of cells, made in seconds on a GPU, and their h5ad files."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cells_problems
import numpy as np
import scipy.sparse as sp
from cells_problems import TYPES, all_cores
from devices import Array, Gpu, is_on_gpu
from problems import Matrix

GENES = 20_000
ENTRIES = 1000  # in every cell
QUANTILES = 512
CELLS_IN_A_BLOCK = 10_000
VALUES_IN_A_CHUNK = 2**18


@dataclass
class Atlas:
    """CSR. SciPy's own would widen the indices along with the offsets."""

    data: Array
    indices: Array
    indptr: Array
    shape: tuple[int, int]

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    def block(self, first: int, count: int) -> Matrix:
        offsets = self.indptr[first : first + count + 1]
        entries = slice(offsets[0], offsets[-1])
        arrays = (self.data[entries].astype(float), self.indices[entries], offsets - offsets[0])
        return sp.csr_matrix(arrays, (len(offsets) - 1, GENES))


def choices_of(rates: Array) -> Array:
    """Cuts the genes into ENTRIES runs, in each of which a cell with these Poisson rates expects
    one nonzero, and lists each run's genes by quantile. One draw from each run is then a cell."""
    chances = -np.expm1(-rates)
    reached = np.cumsum(chances) * ENTRIES / chances.sum()
    steps = np.arange(ENTRIES)
    lasts = steps + np.maximum.accumulate(np.searchsorted(reached, steps + 1 - 1e-6) - steps)
    bounds = np.concatenate([[0], reached[lasts]])
    quantiles = (np.arange(QUANTILES) + 0.5) / QUANTILES
    return np.searchsorted(reached, bounds[:-1, None] + np.diff(bounds)[:, None] * quantiles)


def touched(count: int, scalar: Any) -> Array:
    """All cores take the page faults, which would otherwise outlast the copies."""
    array = np.empty(count, scalar)
    with all_cores() as threads:
        list(threads.map(lambda part: part.fill(0), np.array_split(array, 64)))
    return array


def copy_to_host(source: Array, target: Array) -> None:
    flat = source.astype(target.dtype).ravel()
    if is_on_gpu(flat):
        flat.get(out=target)
    else:
        target[:] = flat


def generate(cells: int, scalar: Any, uses_gpu: bool) -> Atlas:
    """Each cell has a random type and depth. Its counts are 1 plus a geometric number."""
    xp: Any = Gpu().cupy if uses_gpu else np
    random = np.random.default_rng(6)
    profiles = cells_problems.type_profiles(random, GENES)
    host_rates = profiles * cells_problems.reads_for(profiles, ENTRIES)
    choices = xp.asarray(np.array([choices_of(each) for each in host_rates], np.int32).ravel())
    rates = xp.asarray(host_rates.ravel())
    types = xp.asarray(random.integers(TYPES, size=(cells, 1)))
    depths = xp.asarray(random.lognormal(0, 0.3, (cells, 1)))
    draw = xp.random.default_rng(7).random
    data, indices = touched(cells * ENTRIES, scalar), touched(cells * ENTRIES, np.int32)
    for first in range(0, cells, CELLS_IN_A_BLOCK):
        block = slice(first, first + CELLS_IN_A_BLOCK)
        entries = slice(block.start * ENTRIES, block.stop * ENTRIES)
        runs = types[block] * ENTRIES + xp.arange(ENTRIES)
        quantiles = (draw(runs.shape) * QUANTILES).astype(np.int64) % QUANTILES
        genes = choices.take(runs * QUANTILES + quantiles)
        means = rates.take(types[block] * GENES + genes) * depths[block]
        copy_to_host(genes, indices[entries])
        copy_to_host(1 + xp.floor(-means * xp.log(draw(runs.shape) + 1e-12)).clip(0), data[entries])
    if uses_gpu:
        xp.get_default_memory_pool().free_all_blocks()
    return Atlas(data, indices, np.arange(cells + 1) * ENTRIES, (cells, GENES))


def mark(element: Any, kind: str, version: str) -> Any:
    element.attrs["encoding-type"] = kind
    element.attrs["encoding-version"] = version
    return element


def write_gzipped(group: Any, name: str, values: Array) -> None:
    def compress(first: int) -> bytes:
        chunk = values[first : first + size]
        return zlib.compress(np.pad(chunk, (0, size - len(chunk))).tobytes(), 1)

    size = min(VALUES_IN_A_CHUNK, len(values))
    dataset = group.create_dataset(
        name, values.shape, values.dtype, chunks=(size,), compression="gzip"
    )
    firsts = range(0, len(values), size)
    with all_cores() as threads:
        for first, compressed in zip(firsts, threads.map(compress, firsts), strict=True):
            dataset.id.write_direct_chunk((first,), compressed)


def write_h5ad(path: Path, counts: Matrix, is_gzipped: bool) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        mark(file, "anndata", "0.1.0")
        matrix = mark(file.create_group("X"), "csr_matrix", "0.1.0")
        matrix.attrs["shape"] = counts.shape
        for name in ("data", "indices", "indptr"):
            if is_gzipped:
                write_gzipped(matrix, name, getattr(counts, name))
            else:
                matrix[name] = getattr(counts, name)
        for name, count in zip(("obs", "var"), counts.shape, strict=True):
            frame = mark(file.create_group(name), "dataframe", "0.2.0")
            frame.attrs["_index"] = "_index"
            frame.attrs["column-order"] = np.empty(0)
            labels = [f"{name}{position}" for position in range(count)]
            index = frame.create_dataset("_index", data=labels, dtype=h5py.string_dtype())
            mark(index, "string-array", "0.2.0")
