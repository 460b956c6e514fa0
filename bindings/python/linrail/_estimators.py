"""scikit-learn's estimators. This module is imported only once one of them is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import NUMPY, Array, Matrix
from ._knn import KNNPlan, Neighbors
from ._libraries import adopted_by, library_of, moved, on_gpu_of
from ._options import choice, count
from ._pca import PCAPlan
from ._sparse import SparseInput, matrix_shape

if TYPE_CHECKING:
    from typing_extensions import Self

_MODES = ("connectivity", "distance")


def _on_host(matrix: Matrix) -> Matrix:
    arrays = library_of(matrix)
    if arrays is NUMPY:
        return matrix
    if not arrays.is_sparse(matrix):
        return adopted_by(NUMPY, matrix)
    csr = SparseInput("X", matrix, format="csr")
    parts = tuple(moved(part, arrays, NUMPY) for part in (csr.values, csr.indices, csr.offsets))
    return scipy.sparse.csr_matrix(parts, csr.shape)


class _Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A pickle leaves out the plan, and holds NumPy's arrays in place of any others."""

    device: str
    threads: int | None
    memory_limit: int | None
    device_memory_limit: int | None
    _plan: Any = None

    def _settings(self, X: Matrix) -> dict[str, Any]:
        names = "device", "threads", "memory_limit", "device_memory_limit"
        return on_gpu_of({name: getattr(self, name) for name in names}, X)

    def _validate(self, X: Matrix, reset: bool, least_rows: int = 1) -> Matrix:
        if library_of(X) is not NUMPY:
            matrix_shape("X", X)
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=("csr", "csc"),
            dtype=(np.float64, np.float32),
            ensure_min_samples=least_rows,
        )

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: _on_host(value) for name, value in state.items() if name != "_plan"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class PCA(_Transformer):
    """Exact PCA in float64, of dense or sparse rows. The parameters are those of `PCAPlan`."""

    def __init__(
        self,
        n_components: int | None = None,
        *,
        scale: bool = False,
        clip: float | None = None,
        method: Any = "auto",
        tol: float | None = None,
        device: str = "auto",
        threads: int | None = None,
        memory_limit: int | None = None,
        device_memory_limit: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.clip = clip
        self.method = method
        self.tol = tol
        self.device = device
        self.threads = threads
        self.memory_limit = memory_limit
        self.device_memory_limit = device_memory_limit

    def fit(self, X: Matrix, y: object = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: Matrix, y: object = None, **_: Any) -> Array:
        return self._fit(X)

    def _fit(self, X: Matrix) -> Array:
        X = self._validate(X, reset=True, least_rows=2)
        options = {name: getattr(self, name) for name in ("scale", "clip", "method", "tol")}
        plan = PCAPlan(self.n_components, **options, **self._settings(X))
        result = plan.fit(X)
        self._plan = plan
        self.components_ = result.components
        self.explained_variance_ = result.explained_variance
        self.explained_variance_ratio_ = result.explained_variance_ratio
        self.singular_values_ = (result.explained_variance * (X.shape[0] - 1)) ** 0.5
        self.mean_ = result.mean
        self.scale_ = result.scale
        self.ceiling_ = result.ceiling
        self.n_samples_ = X.shape[0]
        self.n_components_ = self._n_features_out = result.components.shape[0]
        self.report_ = result.report
        return result.scores

    def transform(self, X: Matrix) -> Array:
        check_is_fitted(self, "components_")
        X = self._validate(X, reset=False)
        if self._plan is not None:
            return self._plan.project(X).scores
        arrays = library_of(X)
        return arrays.give(arrays.from_host(self._project_without_plan(_on_host(X))))

    def inverse_transform(self, X: Array) -> Array:
        """The rows that have these scores and lie in the span of the components."""
        check_is_fitted(self, "components_")
        arrays = library_of(X)
        scores = arrays.convert(arrays.adopt(X), np.float64)
        components, scale, mean = (
            adopted_by(arrays, part) for part in (self.components_, self.scale_, self.mean_)
        )
        return arrays.give(scores @ components * scale + mean)

    def _project_without_plan(self, X: Matrix) -> Array:
        """For an estimator from a pickle: the core cannot take a fitted model back."""
        weights = (self.components_ / self.scale_).T
        if not scipy.sparse.issparse(X):
            return (np.minimum(X, self.ceiling_) - self.mean_) @ weights
        rows = scipy.sparse.csr_matrix(X, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        clipped_zero = np.minimum(0, self.ceiling_)
        rows.data = np.minimum(rows.data, self.ceiling_[rows.indices]) - clipped_zero[rows.indices]
        return rows @ weights + (clipped_zero - self.mean_) @ weights


class KNeighborsTransformer(_Transformer):
    """Turns rows into the sparse graph of their exact neighbors among the fitted ones.

    As in scikit-learn, a fitted row is its own neighbor, and the mode "distance" gives
    `n_neighbors` + 1 in each row.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: str = "distance",
        metric: Any = "euclidean",
        screening: bool = True,
        device: str = "auto",
        threads: int | None = None,
        memory_limit: int | None = None,
        device_memory_limit: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.metric = metric
        self.screening = screening
        self.device = device
        self.threads = threads
        self.memory_limit = memory_limit
        self.device_memory_limit = device_memory_limit

    def fit(self, X: Matrix, y: object = None) -> Self:
        self._row_length()
        X = self._validate(X, reset=True)
        search: dict[str, Any] = {"metric": self.metric, "screening": self.screening}
        self._plan = KNNPlan(X, **search, **self._settings(X))
        # For a pickle, whose plan must not follow a later `set_params`.
        self._points = X
        self._search_options = search
        self.n_samples_fit_ = self._n_features_out = X.shape[0]
        self.report_ = self._plan.report
        return self

    def kneighbors(
        self, X: Matrix | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Distances and indices. Without `X` they are the fitted rows', which are left out."""
        found = self._search(X, self.n_neighbors if n_neighbors is None else n_neighbors)
        return tuple(found) if return_distance else found.indices

    def transform(self, X: Matrix) -> Matrix:
        distances, indices = self._search(X, self._row_length())
        return library_of(X).csr(self._graph(_on_host(distances), _on_host(indices)))

    def fit_transform(self, X: Matrix, y: object = None, **_: Any) -> Matrix:
        """Each row comes first among its neighbors, even beside duplicates, as scanpy expects."""
        self.fit(X)
        rows = self.n_samples_fit_
        distances = np.zeros((rows, self._row_length()))
        indices = np.empty(distances.shape, np.int32)
        indices[:, 0] = np.arange(rows)
        if self._row_length() > 1:
            found = self._search(None, self._row_length() - 1)
            distances[:, 1:] = _on_host(found.distances)
            indices[:, 1:] = _on_host(found.indices)
            self.report_ = found.report
        return library_of(X).csr(self._graph(distances, indices))

    def _row_length(self) -> int:
        if self.n_neighbors is None:
            raise TypeError("n_neighbors must be an integer, not None")
        return count("n_neighbors", self.n_neighbors) + choice("mode", self.mode, _MODES)

    def _search(self, X: Matrix | None, k: int) -> Neighbors:
        check_is_fitted(self, "n_samples_fit_")
        queries = None if X is None else self._validate(X, reset=False)
        if self._plan is None:
            self._plan = KNNPlan(
                self._points, **self._search_options, **self._settings(self._points)
            )
        return self._plan.search(k, queries)

    def _graph(self, distances: Array, indices: Array) -> Matrix:
        rows, length = indices.shape
        values = distances.ravel() if self.mode == "distance" else np.ones(rows * length)
        parts = values, indices.ravel(), np.arange(rows + 1) * length
        return scipy.sparse.csr_matrix(parts, (rows, self.n_samples_fit_))
