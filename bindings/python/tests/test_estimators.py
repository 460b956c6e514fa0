"""The estimators, beside scikit-learn's."""

import pickle

import linrail
import numpy as np
import pytest
import scipy.sparse as sp
from samples import assert_close, counts, random

checks = pytest.importorskip("sklearn.utils.estimator_checks")
decomposition = pytest.importorskip("sklearn.decomposition")
neighbors = pytest.importorskip("sklearn.neighbors")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", ["PCA", "KNeighborsTransformer"])
def test_estimator_checks(name):
    checks.check_estimator(getattr(linrail, name)())


def test_pca(device):
    rows = random((40, 8))
    ours = linrail.PCA(3, device=device).fit(rows)
    theirs = decomposition.PCA(3).fit(rows)
    for name in ("components_", "explained_variance_ratio_", "singular_values_", "mean_"):
        assert_close(getattr(ours, name), getattr(theirs, name))
    scores = theirs.transform(rows)
    assert_close(ours.transform(rows), scores)
    assert_close(ours.inverse_transform(scores), theirs.inverse_transform(scores))


@pytest.mark.parametrize("form", [np.asarray, sp.csc_array])
def test_a_pickled_pca_still_scales_and_clips(device, form):
    rows = counts().toarray()
    rows[:, 0] = np.where(np.arange(120) < 3, 0, -50 - rows[:, 0])  # its zeros are clipped
    estimator = linrail.PCA(3, scale=True, clip=1.5, device=device)
    scores = estimator.fit_transform(form(rows))
    assert_close(pickle.loads(pickle.dumps(estimator)).transform(form(rows)), scores)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_neighbors(device, mode):
    points = random((40, 3))
    queries = random((9, 3), seed=1)
    ours = linrail.KNeighborsTransformer(4, mode=mode, device=device)
    theirs = neighbors.KNeighborsTransformer(n_neighbors=4, mode=mode)
    assert_close(ours.fit_transform(points).toarray(), theirs.fit_transform(points).toarray())
    ours = pickle.loads(pickle.dumps(ours))
    assert_close(ours.transform(queries).toarray(), theirs.transform(queries).toarray())
    assert_close(ours.kneighbors(), theirs.kneighbors())


def test_a_pickle_keeps_the_fitted_metric():
    points = random((40, 3))
    expected = neighbors.NearestNeighbors(n_neighbors=4).fit(points).kneighbors()
    estimator = linrail.KNeighborsTransformer(4).fit(points).set_params(metric="cosine")
    assert_close(pickle.loads(pickle.dumps(estimator)).kneighbors(), expected)


def test_neighbors_need_a_number():
    with pytest.raises(TypeError, match="n_neighbors"):
        linrail.KNeighborsTransformer(None).fit(random((40, 3)))
