"""Builds and calls cusparse_pcg.cu, the peer of the jobs `krylov` and `triangular` on the GPU."""

import ctypes as c
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from devices import Array, Gpu, address, to_host
from problems import Matrix, Vector

VARIANTS = ("none", "jacobi", "ic0")


def is_at_hand(device: str) -> bool:
    return device == "cuda" and shutil.which("nvcc") is not None


@cache
def build() -> c.CDLL:
    # CuPy loads its cuBLAS first, so that the process holds only one.
    square = Gpu().place(np.ones((8, 8)))
    square.dot(square)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(__file__).with_suffix(".cu"), Path(folder, "pcg.so")
        flags = ["-O2", "-shared", "-w", "-Xcompiler", "-fPIC,-w", "-lcusparse", "-lcublas"]
        subprocess.run(["nvcc", str(source), "-o", str(target), *flags], check=True)
        return c.CDLL(str(target))


@dataclass
class Pass:
    setup: float
    solve: float
    iterations: int
    pair: float  # with IC(0), one solve with L and one with its transpose
    x: Array


class System:
    """A x = b on the GPU, with all that the peer takes as given."""

    def __init__(self, a: Matrix, b: Vector) -> None:
        self.library = build()
        self.a, self.lower = a, sp.tril(a, format="csr")
        place = Gpu().place
        self.arrays = [place(array) for array in (a.indptr, a.indices, a.data)]
        self.lower_pattern = [place(array) for array in (self.lower.indptr, self.lower.indices)]
        self.lower_values = place(self.lower.data)
        self.factor = self.lower_values.copy()
        self.inverse_diagonal, self.b = place(1 / a.diagonal()), place(b)
        self.work = place(np.zeros((5, len(b))))

    def pass_once(self, variant: str, max_iterations: int) -> Pass:
        def pointers(*arrays: Array) -> list[c.c_void_p]:
            return [c.c_void_p(address(array)) for array in arrays]

        self.factor[:] = self.lower_values
        x, out = 0 * self.b, (c.c_double * 4)()
        self.library.pcg(
            VARIANTS.index(variant),
            max_iterations,
            len(x),
            int(self.a.nnz),
            *pointers(*self.arrays),
            int(self.lower.nnz),
            *pointers(
                *self.lower_pattern, self.factor, self.inverse_diagonal, self.b, x, self.work
            ),
            out,
        )
        return Pass(out[0], out[1], int(out[2]), out[3], x)

    def last_pair(self) -> tuple[Matrix, Vector, Vector, Vector]:
        """After a pass with IC(0): L, r, t and z, where L t = r and L^T z = t."""
        factor = self.lower.copy()
        factor.data = to_host(self.factor)
        work = to_host(self.work)
        return factor, work[0], work[3], work[4]
