"""The job `read`: Linrail's Matrix Market reader beside SciPy's, on a file in the page cache."""

import ctypes as c
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import problems
import scipy.io
import scipy.sparse as sp
from devices import Array, Device
from library import Context, Sparse
from problems import Matrix
from table import figure, print_ratios, print_row


def default_problems(_settings: Namespace) -> list[str]:
    return ["lap3d-100"]


def file_of(name: str, cache: Path) -> Path:
    def write(path: Path) -> None:
        scipy.io.mmwrite(path, problems.load(name, cache), symmetry="symmetric")

    is_generated = problems.GENERATED_NAME.fullmatch(name)
    return problems.cached(cache / f"{name}.mtx", write) if is_generated else Path(name)


def agrees(ours: Sparse, theirs: Matrix) -> bool:
    def array(pointer: int, kind: type[Any], count: int) -> Array:
        return np.ctypeslib.as_array(c.cast(pointer, c.POINTER(kind)), (count,))

    offsets = array(ours.offsets, c.c_int64, ours.rows + 1) - ours.index_base
    indices = array(ours.indices, c.c_int32, offsets[-1]) - ours.index_base
    is_complex = theirs.dtype.kind == "c"
    parts = array(ours.values, c.c_double, offsets[-1] * (2 if is_complex else 1))
    values = parts.view(np.complex128) if is_complex else parts
    a = sp.csr_matrix((values, indices, offsets), (ours.rows, ours.columns))
    expected = sp.tril(theirs) if ours.symmetry else theirs
    return bool(a.shape == expected.shape and (a != expected).nnz == 0)


def measure(context: Context, path: Path) -> tuple[dict[str, float], bool]:
    """Both readers' times, and whether they agree. Neither time includes freeing the result."""
    ours = []
    theirs = []
    times = {
        "Linrail": Device().time_short(lambda: ours.append(context.read_sparse(path))),
        "SciPy": Device().time_short(lambda: theirs.append(scipy.io.mmread(path))),
    }
    is_right = agrees(ours[0], theirs[0])
    for matrix in ours:
        context.free_sparse(matrix)
    return times, is_right


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    context = Context(settings.library, "cpu")
    print("Times in ms.\n")
    print_row("", ["Linrail", "SciPy"])
    results = {}
    failures = []
    for name in names:
        times, is_right = measure(context, file_of(name, settings.cache))
        results[problems.label(name)] = times
        print_row(problems.label(name), map(figure, times.values()))
        if not is_right:
            failures.append(f"{name}: Linrail and SciPy read different matrices")
    speeds = {name: {"read": times["SciPy"] / times["Linrail"]} for name, times in results.items()}
    ratios = print_ratios("SciPy's time over Linrail's; more is better", speeds)
    return {"problems": results, "ratios": {"speed": ratios}, "failures": failures}
