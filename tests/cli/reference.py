"""Answers that owe nothing to the program. A sparse matrix is a list of {column: value} rows."""

import gzip
import math


def read_sparse(path):
    """A Matrix Market coordinate file, with its mirror image filled in."""
    data = path.read_bytes()
    banner, *lines = (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()
    sizes, *entries = [line.split() for line in lines if not line.startswith("%")]
    symmetry = banner.split()[-1]
    rows = [{} for _ in range(int(sizes[0]))]
    for i, j, *words in entries:
        value = complex(*map(float, words)) if len(words) == 2 else float(words[0])
        if symmetry != "general":
            rows[int(j) - 1][int(i) - 1] = value.conjugate() if symmetry == "hermitian" else value
        rows[int(i) - 1][int(j) - 1] = value
    return rows


def multiply(matrix, x):
    return [sum(value * x[column] for column, value in row.items()) for row in matrix]


def dot(x, y):
    return sum(a.conjugate() * b for a, b in zip(x, y, strict=True))


def norm(x):
    """NaN if any entry is."""
    return math.sqrt(dot(x, x).real)


def add_multiple(x, factor, y):
    return [a + factor * b for a, b in zip(x, y, strict=True)]


def relative_residual(matrix, x, b):
    return norm(add_multiple(b, -1, multiply(matrix, x))) / norm(b)


def cg_history(matrix, b, iterations):
    """The relative residuals of textbook conjugate gradients from x = 0."""
    r = p = b
    history = [1.0]
    for _ in range(iterations):
        q = multiply(matrix, p)
        rho = dot(r, r)
        r = add_multiple(r, -rho / dot(p, q), q)
        p = add_multiple(r, dot(r, r) / rho, p)
        history.append(norm(r) / norm(b))
    return history


def gram_schmidt(vectors):
    """An orthonormal basis, with each vector orthogonalized twice."""
    basis = []
    for vector in vectors:
        for unit in 2 * basis:
            vector = add_multiple(vector, -dot(unit, vector), unit)
        length = norm(vector)
        basis.append([value / length for value in vector])
    return basis
