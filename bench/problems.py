"""The benchmark's matrices, the same on every machine, and their cache."""

import multiprocessing
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.io
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.spatial import Delaunay

Matrix: TypeAlias = Any  # a SciPy sparse matrix
Vector: TypeAlias = NDArray[Any]  # of float64 or complex128


def tridiagonal(n: int, below: float, on: float, above: float) -> Matrix:
    return sp.diags([below, on, above], [-1, 0, 1], shape=(n, n), format="csr", dtype=float)


def on_grid(stencil: Matrix, dimensions: int) -> Matrix:
    return reduce(partial(sp.kronsum, format="csr"), [stencil] * dimensions)


def laplacian(n: int, dimensions: int) -> Matrix:
    """The 5-point or 7-point Dirichlet Laplacian on n points a side."""
    return on_grid(tridiagonal(n, -1, 2, -1), dimensions)


def hex27(n: int) -> Matrix:
    """A 27-point stencil. At n = 41 it has the size and density of Oberwolfach/gas_sensor."""
    return 27 * sp.identity(n**3) - reduce(sp.kron, [tridiagonal(n, 1, 1, 1)] * 3)


def derivative_pair(n: int, i: int, j: int) -> Matrix:
    """Integrals of a trilinear element's derivative along axis i times another's along j."""

    def along(axis: int) -> Matrix:
        if axis == i == j:
            return tridiagonal(n, -1, 2, -1)
        if axis == i:
            return tridiagonal(n, 0.5, 0, -0.5)
        if axis == j:
            return tridiagonal(n, -0.5, 0, 0.5)
        return tridiagonal(n, 1 / 6, 4 / 6, 1 / 6)

    return sp.kron(sp.kron(along(0), along(1)), along(2), format="csr")


def elasticity(n: int) -> Matrix:
    """Isotropic elasticity (lambda = 1.5, mu = 1) on a clamped cube, with three unknowns a node."""
    pairs = {(i, j): derivative_pair(n, i, j) for i in range(3) for j in range(3)}
    trace = pairs[0, 0] + pairs[1, 1] + pairs[2, 2]

    def coupling(i: int, j: int) -> Matrix:
        block = 1.5 * pairs[i, j] + pairs[j, i] + (i == j) * trace
        return sp.kron(block, sp.csr_matrix(([1.0], ([i], [j])), shape=(3, 3)), format="csr")

    return sum(coupling(i, j) for i, j in pairs)


def graph_laplacian(weights: Matrix, shift: Vector | float) -> Matrix:
    return sp.diags(np.asarray(weights.sum(1)).ravel() + shift) - weights


def jumps(n: int) -> Matrix:
    """3-D diffusion whose coefficient is constant on blocks of 5^3 points and spans six decades."""
    if n % 5 != 0:
        raise ValueError("the size of jumps must be a multiple of 5")
    coarse = 10.0 ** np.random.default_rng(1).uniform(-3, 3, (n // 5,) * 3)
    coefficient = np.kron(coarse, np.ones((5, 5, 5))).ravel()
    edges = sp.triu(laplacian(n, 3), 1).tocoo()
    edges.data = 2 / (1 / coefficient[edges.row] + 1 / coefficient[edges.col])
    weights = (edges + edges.T).tocsr()
    walls = 6 - np.diff(weights.indptr)
    return graph_laplacian(weights, walls * coefficient)


def mesh2d(points: int) -> Matrix:
    """The shifted graph Laplacian of a Delaunay mesh of random points, in random order."""
    cells = Delaunay(np.random.default_rng(2).random((points, 2))).simplices
    first, second = (cells[:, corners].ravel() for corners in np.triu_indices(3, 1))
    edges = sp.coo_matrix((np.ones(len(first)), (first, second)), (points, points))
    return graph_laplacian(((edges + edges.T) > 0).astype(float), 1e-4)


def kkt(n: int) -> Matrix:
    """The KKT system of 2-D Poisson control: symmetric indefinite, with a zero block."""
    stiffness, eye = laplacian(n, 2), sp.identity(n * n)
    return sp.bmat([[eye, None, stiffness], [None, 1e-2 * eye, -eye], [stiffness, -eye, None]])


def convection(n: int) -> Matrix:
    """3-D convection-diffusion: unsymmetric values on a symmetric pattern."""
    return on_grid(tridiagonal(n, -1.6, 2, -0.4), 3)


def helmholtz(n: int) -> Matrix:
    """2-D damped Helmholtz at ten points a wavelength: complex symmetric."""
    return laplacian(n, 2) - (2 * np.pi / 10) ** 2 * (1 + 0.01j) * sp.identity(n * n)


FAMILIES: dict[str, Callable[[int], Matrix]] = {
    "hex27": hex27,
    "lap2d": partial(laplacian, dimensions=2),
    "lap3d": partial(laplacian, dimensions=3),
    "elasticity": elasticity,
    "jumps": jumps,
    "mesh2d": mesh2d,
    "kkt": kkt,
    "convection": convection,
    "helmholtz": helmholtz,
}
GENERATED_NAME = re.compile(rf"({'|'.join(FAMILIES)})-([1-9]\d*)(k?)(-shuffled)?")


def is_problem(name: str) -> bool:
    """A problem is FAMILY-SIZE, FAMILY-SIZE-shuffled, or the path of a Matrix Market file."""
    return GENERATED_NAME.fullmatch(name) is not None or Path(name).is_file()


def label(name: str) -> str:
    return Path(name).name.partition(".")[0]


def canonical(matrix: Matrix) -> Matrix:
    """Both triangles as CSR, with sorted 32-bit indices and double-precision values."""
    a = sp.csr_matrix(matrix)
    a.eliminate_zeros()
    a.sort_indices()
    values = a.data.astype(np.result_type(a.dtype, np.float64))
    return sp.csr_matrix((values, a.indices.astype(np.int32), a.indptr.astype(np.int32)), a.shape)


def shuffled(a: Matrix) -> Matrix:
    """The same system with its unknowns in a random order."""
    order = np.random.default_rng(4).permutation(a.shape[0])
    return canonical(a[order][:, order])


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """Writes the file if it is missing, so that an interrupted run leaves no part of it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_stem(f"{path.stem}-unfinished")
        write(unfinished)
        unfinished.rename(path)
    return path


def generate(name: str, path: Path) -> None:
    family, size, *suffix = name.split("-")
    a = canonical(FAMILIES[family](int(size.replace("k", "000"))))
    sp.save_npz(path, shuffled(a) if suffix else a, compressed=False)


def cached_matrix(name: str, cache: Path) -> Path:
    return cached(cache / f"{name}.npz", partial(generate, name))


def fill_cache(names: Sequence[str], cache: Path) -> None:
    """Generates the missing matrices side by side."""
    generated = {name for name in names if GENERATED_NAME.fullmatch(name)}
    missing = [name for name in generated if not (cache / f"{name}.npz").exists()]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as processes:
        list(processes.map(partial(cached_matrix, cache=cache), missing))


def load(name: str, cache: Path) -> Matrix:
    if GENERATED_NAME.fullmatch(name):
        return sp.load_npz(cached_matrix(name, cache))
    return canonical(scipy.io.mmread(name))


def kind_of(a: Matrix) -> str:
    """What the solvers are told. Real, symmetric and a positive diagonal pass for definite."""
    if (a != a.T).nnz > 0:
        return "general"
    return "definite" if np.isrealobj(a) and a.diagonal().min() > 0 else "symmetric"


def right_hand_side(a: Matrix) -> Vector:
    return np.random.default_rng(3).standard_normal(int(a.shape[0])).astype(a.dtype)


def relative_residual(a: Matrix, b: Vector, x: Vector) -> float:
    """|b - Ax| / |b| in the 2-norm. It avoids the BLAS, whose threads would go on spinning."""
    return float(np.sqrt(np.sum(abs(b - a @ x) ** 2) / np.sum(abs(b) ** 2)))


def backward_error(a: Matrix, b: Vector, x: Vector) -> float:
    """|b - Ax| / (|A| |x| + |b|) in the infinity norm."""
    return float(abs(b - a @ x).max() / (abs(a).sum(1).max() * abs(x).max() + abs(b).max()))
