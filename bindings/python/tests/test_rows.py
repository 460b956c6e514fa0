"""PCA, neighbors, and the single-cell steps on a matrix."""

import linrail
import numpy as np
import pytest
import scipy.sparse as sp
from samples import assert_close, counts, random, reference_neighbors, reference_pca

FORMS = [
    np.asarray,
    np.asfortranarray,
    sp.csr_array,
    sp.csc_matrix,
    sp.coo_array,
    lambda rows: linrail.Chunks.of(rows, 17),
    lambda rows: linrail.Chunks.of(sp.csr_matrix(rows), 17),
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", ["float64", "float32", "int16"])
def test_pca(device, form, dtype):
    rows = counts().toarray().astype(float)
    scores, components = reference_pca(rows, 4)
    plan = linrail.PCAPlan(4, device=device)
    result = plan.fit(form(rows.astype(dtype)))
    assert_close(result.scores, scores)
    assert_close(result.components, components)
    assert_close(result.mean, rows.mean(axis=0))
    assert_close(result.explained_variance, scores.var(axis=0, ddof=1))
    assert_close(result.explained_variance_ratio, scores.var(axis=0) / rows.var(axis=0).sum())
    assert_close(plan.project(form(rows[:30].astype(dtype))).scores, scores[:30])


@pytest.mark.parametrize("method", ["dense-gram", "sparse-gram", "operator"])
def test_pca_options(device, method):
    rows = counts().toarray().astype(float)
    result = linrail.pca(counts(), 3, scale=True, clip=2, method=method, device=device)
    scaled = (rows - rows.mean(axis=0)) / rows.std(axis=0, ddof=1)
    assert_close(result.scores, reference_pca(np.minimum(scaled, 2), 3)[0])
    assert result.report["method"] == method


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_neighbors(device, form, metric):
    points = random((70, 6))
    for queries in (None, random((20, 6), seed=1)):
        given = None if queries is None else form(queries)
        distances, indices = linrail.knn(
            form(points), 4, queries=given, metric=metric, device=device
        )
        expected = reference_neighbors(points, 4, queries, metric)
        assert_close(distances, expected[0])
        assert np.array_equal(indices, expected[1])


def test_connectivities(device):
    distances, indices = reference_neighbors(random((40, 3)), 5)
    graph = linrail.connectivities(distances, indices, device=device)
    assert "graph" in graph.report.stages
    weights = graph.toarray()
    assert np.array_equal(weights, weights.T)
    assert_close(weights[np.arange(40), indices[:, 0]], np.ones(40))
    linked = np.zeros((40, 40), bool)
    np.put_along_axis(linked, indices, True, axis=1)
    assert np.array_equal(weights > 0, linked | linked.T)


def test_a_readers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        linrail.pca(linrail.Chunks((9, 3), lambda first: 1 / 0))
    with pytest.raises(ValueError):
        linrail.pca(linrail.Chunks((9, 3), lambda first: np.ones((4, 2))))


def test_workflow(device):
    X = counts()
    is_gene = np.arange(80) >= 5
    genes = X.toarray().astype(float) * is_gene
    normalized = np.log1p(100 * genes / genes.sum(axis=1, keepdims=True))
    dispersions = normalized[:, 5:].var(axis=0, ddof=1) / normalized[:, 5:].mean(axis=0)
    selected = 5 + np.sort(np.argsort(-dispersions)[:30])
    scores, _ = reference_pca(normalized[:, selected], 5)
    options = {"genes": 30, "components": 5, "k": 6, "target_sum": 100, "scale": False}
    plan = linrail.CellsPlan("cudacell", device=device, **options)
    with pytest.warns(linrail.LinrailWarning, match="features"):
        assert_close(plan.normalize(X, is_gene).toarray(), normalized)
        assert np.array_equal(plan.select_genes(X, is_gene).selected, selected)
        result = plan.run(X, is_gene)
    assert_close(result.genes.totals, genes.sum(axis=1))
    assert_close(result.genes.scores[5:], dispersions)
    assert_close(result.pca.scores, scores)
    assert np.array_equal(result.neighbors.indices, reference_neighbors(scores, 6)[1])
    assert_close(plan.project(X[:9]).scores, scores[:9])
    assert options.items() <= result.params.items()
