"""Counts of cells x genes from 20 cell types, the same on every machine, and their cache."""

import importlib.util
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import numpy as np
import problems
import scipy.sparse as sp
from devices import Array
from problems import Matrix

# Cells, genes, and the mean number of nonzeros in a cell.
SHAPES = {
    "stress-50k": (50_000, 10_000, 51),
    "pbmc-shape": (11_769, 33_538, 2_109),
    "atlas-200k": (200_000, 20_000, 1_000),
}
TYPES = 20
CELLS_IN_A_TASK = 1000


def all_cores() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def type_profiles(random: np.random.Generator, genes: int) -> Array:
    """Each type's share of reads for each gene. A type raises one gene in twenty."""
    levels = random.lognormal(0, 1.5, genes)
    is_marker = random.random((TYPES, genes)) < 0.05
    profiles = levels * np.where(is_marker, random.lognormal(1.5, 0.5, (TYPES, genes)), 1)
    return profiles / profiles.sum(1, keepdims=True)


def reads_for(profiles: Array, nonzeros: int) -> float:
    """The reads in a cell that hit so many genes on average, by a fixed-point iteration."""
    reads = float(nonzeros)
    for _ in range(30):
        reads *= nonzeros / (1 - np.exp(-reads * profiles)).sum(1).mean()
    return reads


def count_reads(profile: Array, depths: Array, draws: Array) -> Matrix:
    """Turns each cell's uniform draws into genes, and adds up those that repeat."""
    genes = np.searchsorted(np.cumsum(profile), draws).clip(max=len(profile) - 1)
    offsets = np.concatenate([[0], np.cumsum(depths)])
    block = sp.csr_matrix((np.ones(len(draws)), genes, offsets), (len(depths), len(profile)))
    block.sum_duplicates()
    return block


def generate(cells: int, genes: int, nonzeros: int) -> Matrix:
    """One generator draws everything in order, while threads sort and sum."""
    random = np.random.default_rng(4)
    profiles = type_profiles(random, genes)
    reads = reads_for(profiles, nonzeros)

    def submit_blocks(threads: ThreadPoolExecutor) -> Iterator[Future[Matrix]]:
        for position, profile in enumerate(profiles):
            members = cells // TYPES + (position < cells % TYPES)
            depths = 1 + random.poisson(reads * random.lognormal(-0.045, 0.3, members))
            for part in np.split(depths, range(CELLS_IN_A_TASK, members, CELLS_IN_A_TASK)):
                yield threads.submit(count_reads, profile, part, random.random(part.sum()))

    with all_cores() as threads:
        blocks = [block.result() for block in list(submit_blocks(threads))]
    return sp.vstack(blocks, format="csr")[random.permutation(cells)]


def yardstick_module(folder: Path, name: str) -> ModuleType:
    """A script of another folder, which may import its neighbors."""
    specification = importlib.util.spec_from_file_location(f"other_{name}", folder / f"{name}.py")
    assert specification and specification.loader
    module = importlib.util.module_from_spec(specification)
    sys.path.append(str(folder))
    specification.loader.exec_module(module)
    return module


def cached_counts(name: str, settings: Namespace) -> Path:
    def write(path: Path) -> None:
        folder = settings.yardstick
        generator = yardstick_module(folder, "problems").counts if folder else generate
        counts = generator(*SHAPES[name])
        counts.sort_indices()
        sp.save_npz(path, counts, compressed=False)

    origin = "-yardstick" if settings.yardstick else ""
    return problems.cached(settings.cache / f"{name}{origin}.npz", write)


def load(name: str, settings: Namespace) -> Matrix:
    """SciPy's CSR of float64, with sorted 32-bit indices."""
    return sp.load_npz(cached_counts(name, settings))
