"""Checks of scores and neighbors. Each error is relative, and NaN if anything is not finite."""

import math

import numpy as np
from devices import Array

SAMPLED_CELLS = 48
CANDIDATES = 256


def subspace_error(scores: Array, theirs: Array) -> float:
    """The largest share of a column of either that lies outside the span of the other."""

    def outside(columns: Array, orthogonal: Array) -> float:
        basis = orthogonal / np.linalg.norm(orthogonal, axis=0)
        rest = columns - basis @ (basis.T @ columns)
        return np.max(np.linalg.norm(rest, axis=0) / np.linalg.norm(columns, axis=0))

    return float(np.maximum(outside(scores, theirs), outside(theirs, scores)))


def squared_distances(queries: Array, points: Array, indices: Array) -> Array:
    differences = (queries - points[column] for column in indices.T)
    return np.column_stack([np.einsum("ij,ij->i", each, each) for each in differences])


def are_distinct_others(cells: Array, indices: Array, count: int) -> bool:
    ordered = np.sort(np.column_stack([cells, indices]), axis=1)
    return bool(ordered.min() >= 0 and ordered.max() < count and np.diff(ordered).all())


def neighbor_error(points: Array, indices: Array, theirs: Array) -> float:
    """A peer lists the cell itself too, and orders near ties by its rounding errors. So the two
    lists are compared by their squared distances, relative to the terms that the peer sums."""
    if not are_distinct_others(np.arange(len(points)), indices, len(points)):
        return math.inf
    found = squared_distances(points, points, indices)
    expected = np.sort(squared_distances(points, points, theirs), axis=1)[:, 1:]
    return float(np.max(abs(found - expected) / (expected + (points**2).sum(1, keepdims=True))))


def share_of_equal_lists(indices: Array, theirs: Array) -> float:
    return float((indices == theirs[:, 1:]).all(1).mean())


def sampled_cells(cells: int) -> Array:
    return np.linspace(0, cells - 1, SAMPLED_CELLS).astype(int)


def sampled_neighbor_error(points: Array, indices: Array) -> float:
    """Against brute force for the sampled cells, whose neighbors `indices` lists in any order."""
    cells = sampled_cells(len(points))
    if not are_distinct_others(cells, indices, len(points)):
        return math.inf
    queries = points[cells]
    rough = np.einsum("ij,ij->i", points, points) - 2 * queries @ points.T
    candidates = np.argpartition(rough, CANDIDATES)[:, :CANDIDATES]
    found = np.sort(squared_distances(queries, points, indices))
    expected = np.sort(squared_distances(queries, points, candidates))[:, 1 : indices.shape[1] + 1]
    return relative_error(found, expected)


def relative_error(found: Array, expected: Array) -> float:
    return float(np.max(abs(found - expected)) / np.max(abs(expected)))


def failures_among(name: str, errors: dict[str, float], bound: float) -> list[str]:
    return [
        f"{name}: the error of the {what} is {error:.1e}"
        for what, error in errors.items()
        if not error <= bound
    ]
