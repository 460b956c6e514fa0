"""The model problems, against their definitions as Kronecker products."""

import functools
import gzip
import math

from formats import parse_coordinate, transposed
from harness import CommandTest


def tridiagonal(n, below, on, above):
    return [[{-1: below, 0: on, 1: above}.get(j - i, 0) for j in range(n)] for i in range(n)]


def identity(n):
    return tridiagonal(n, 0, 1, 0)


def unit(n, row, column):
    return [[int((i, j) == (row, column)) for j in range(n)] for i in range(n)]


def kron(*factors):
    def pair(left, right):
        return [[a * b for a in upper for b in lower] for upper in left for lower in right]

    return functools.reduce(pair, factors)


def add(*terms):
    return [list(map(sum, zip(*rows, strict=True))) for rows in zip(*terms, strict=True)]


def scaled(factor, matrix):
    return kron([[factor]], matrix)


def kron_sum(line, dimensions):
    axes = range(dimensions)
    return add(
        *(kron(*(line if d == axis else identity(len(line)) for d in axes)) for axis in axes)
    )


def laplacian(n, dimensions):
    return kron_sum(tridiagonal(n, -1, 2, -1), dimensions)


def elasticity(n):
    slope = tridiagonal(n, -0.5, 0, 0.5)
    by_derivatives = {
        (True, True): laplacian(n, 1),
        (True, False): transposed(slope),
        (False, True): slope,
        (False, False): tridiagonal(n, 1 / 6, 4 / 6, 1 / 6),
    }

    def pair(i, j):
        return kron(*(by_derivatives[axis == i, axis == j] for axis in range(3)))

    def block(i, j):
        trace = add(pair(0, 0), pair(1, 1), pair(2, 2))
        return add(scaled(1.5, pair(i, j)), pair(j, i), scaled(i == j, trace))

    return add(*(kron(block(i, j), unit(3, i, j)) for i in range(3) for j in range(3)))


def kkt(n):
    pattern = [[1, 0, 0], [0, 1e-2, -1], [0, -1, 0]]
    corners = add(unit(3, 0, 2), unit(3, 2, 0))
    return add(kron(pattern, identity(n * n)), kron(corners, laplacian(n, 2)))


def arrow(n):
    return [[2 * (i == j) for j in range(n - 1)] + [1] for i in range(n - 1)] + [dense(n)[-1]]


def dense(n):
    return [[1 + n * (i == j) for j in range(n)] for i in range(n)]


DAMPED_SHIFT = (2 * math.pi / 10) ** 2 * (1 + 0.01j)
DEFINITIONS = {
    "lap2d": lambda n: laplacian(n, 2),
    "lap3d": lambda n: laplacian(n, 3),
    "hex27": lambda n: add(
        scaled(27, identity(n**3)), scaled(-1, kron(*3 * [tridiagonal(n, 1, 1, 1)]))
    ),
    "elasticity": elasticity,
    "tridiagonal": lambda n: laplacian(n, 1),
    "arrow": arrow,
    "dense": dense,
    "kkt": kkt,
    "convection": lambda n: kron_sum(tridiagonal(n, -1.6, 2, -0.4), 3),
    "helmholtz": lambda n: add(laplacian(n, 2), scaled(-DAMPED_SHIFT, identity(n * n))),
}


class Generate(CommandTest):
    def test_each_kind_equals_its_definition(self):
        for kind, define in DEFINITIONS.items():
            for size in [1, 2, 4]:
                with self.subTest(kind=kind, size=size):
                    result = self.report(f"generate {kind} {size} -o A.mtx")["result"]
                    symmetry, matrix = parse_coordinate(self.read("A.mtx"))
                    error = add(matrix, scaled(-1, define(size)))
                    self.assertLess(max(abs(value) for row in error for value in row), 1e-15)
                    self.assertEqual(symmetry, "general" if kind == "convection" else "symmetric")
                    self.assertEqual(result["rows"], len(matrix))

    def test_the_name_selects_gzip(self):
        self.generate("lap2d 5")
        self.text("generate lap2d 5 -o A.mtx.gz --repeat 2")
        packed = (self.folder / "A.mtx.gz").read_bytes()
        self.assertEqual(gzip.decompress(packed).decode(), self.read("A.mtx"))

    def test_huge_sizes_are_refused(self):
        self.write("A.mtx", "precious")
        self.assert_refused("generate lap3d 1291 -o A.mtx", "rows")
        self.assert_refused("generate elasticity 2147483646 -o A.mtx", "rows")
        self.assert_refused("generate tridiagonal 2147483647 -o A.mtx", "SIZE")
        self.assert_refused("generate dense 2147483646 -o A.mtx", "EiB", status="out_of_memory")
        line = "generate lap3d 100 -o A.mtx --memory-limit 1.5MiB"
        self.assert_refused(line, "53.4 MiB", "1.50 MiB", status="out_of_memory")
