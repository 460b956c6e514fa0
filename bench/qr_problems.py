"""Dense matrices named ROWSxCOLUMNS-TYPE, and the accuracy of their R.

A matrix is held as its columns: each row of the array is one, as `dense_view` has it.
"""

import math
import re

import numpy as np
import scipy.linalg
from devices import Array

NAME = re.compile(r"([1-9]\d*)x([1-9]\d*)-(float32|float64|complex64|complex128)")
MOST_SAMPLES = 64
MOST_PRODUCTS = 10**8  # in one sampled Gram matrix, since long double is slow


def generate(name: str) -> Array:
    rows, columns, scalar = re.split("[x-]", name, maxsplit=2)
    shape = (int(columns), int(rows))
    random = np.random.default_rng(5).random
    values = random(shape) + 1j * random(shape) if "complex" in scalar else random(shape)
    return values.astype(scalar, copy=False)


def unwritten_r(a: Array) -> Array:
    """Full of NaN, so that an entry that is left out shows."""
    return np.full((len(a), min(a.shape)), np.nan, a.dtype)


def sampled_columns(a: Array) -> Array:
    columns, rows = a.shape
    count = min(columns, MOST_SAMPLES, max(2, math.isqrt(MOST_PRODUCTS // rows)))
    return np.linspace(0, columns - 1, count).round().astype(int)


def sample(a: Array, r: Array) -> Array:
    """A copy of R's sampled columns, which is NaN if any entry of R is not finite."""
    return r[sampled_columns(a)] * (1 if np.isfinite(r).all() else math.nan)


def lapack_sample(a: Array) -> Array:
    _, r = scipy.linalg.qr(a.T, mode="raw", check_finite=False)
    return sample(a, r.T)


def gram(columns: Array) -> Array:
    extended = np.ascontiguousarray(columns, np.result_type(columns.dtype, np.longdouble))
    return np.dot(extended.conj(), extended.T)


def gram_errors(a: Array, samples: dict[str, Array]) -> dict[str, float]:
    """|R^H R - A^H A| / |A^H A| in the Frobenius norm, for each sample of an R."""
    exact = gram(a[sampled_columns(a)])
    return {
        route: float(np.linalg.norm(gram(columns) - exact) / np.linalg.norm(exact))
        for route, columns in samples.items()
    }
