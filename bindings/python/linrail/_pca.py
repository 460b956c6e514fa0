"""Principal components."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _structs as c
from ._arrays import Array, Arrays, Matrix, copy_from
from ._dense import Output
from ._libraries import on_gpu_of
from ._library import lib
from ._options import Settings, choice, count, positive
from ._plan import Plan
from ._report import Report
from ._rows import Chunks, RowsInput
from ._session import Session

if TYPE_CHECKING:
    from typing_extensions import Unpack

FLOAT64 = np.dtype(np.float64)
_METHODS = ("auto", "dense-gram", "sparse-gram", "operator")


@dataclass(frozen=True, eq=False)
class Projection:
    scores: Array  # rows x components
    report: Report


@dataclass(frozen=True, eq=False)
class PCAResult:
    """The scores are ((minimum(X, ceiling) - mean) / scale) @ components.T."""

    scores: Array  # rows x components
    components: Array  # components x columns
    explained_variance: Array
    explained_variance_ratio: Array
    mean: Array
    scale: Array
    ceiling: Array
    report: Report


def copy_model(result: c.PcaResult) -> list[Array]:
    """Within a job: the arrays of a `PCAResult`, from `components` on."""
    per_component = result.variances, result.ratios
    per_column = result.centers, result.scales, result.ceilings
    return [
        copy_from(result.loadings, (result.columns, result.components)).T,
        *(copy_from(address, (result.components,)) for address in per_component),
        *(copy_from(address, (result.columns,)) for address in per_column),
    ]


def pca_result(scores: Output, model: list[Array], report: Report) -> PCAResult:
    arrays = scores.arrays
    components, variance, ratio, mean, scale, ceiling = (
        arrays.give(arrays.from_host(array)) for array in model
    )
    return PCAResult(scores.result(), components, variance, ratio, mean, scale, ceiling, report)


def new_scores(
    session: Session, arrays: Arrays, rows: int, components: int, out: Array | None = None
) -> Output:
    scores = Output(arrays, (rows, components), FLOAT64, out, has_report=False)
    session.follow(arrays, scores.arrays)
    return scores


class PCAPlan(Plan):
    """Finds the components of a matrix's rows in float64, and projects other rows onto them."""

    def __init__(
        self,
        n_components: int | None = None,
        *,
        scale: bool = False,
        clip: float | None = None,
        method: Literal["auto", "dense-gram", "sparse-gram", "operator"] = "auto",
        tol: float | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        options = c.PcaOptions(
            count("n_components", n_components),
            bool(scale),
            choice("method", method, _METHODS),
            positive("clip", clip),
            positive("tol", tol),
        )
        self._components = 0
        self._session = Session("pca", settings, None)
        self._session.create_plan(options)

    def fit(self, X: Matrix | Chunks) -> PCAResult:
        session = self._session
        rows = RowsInput(session, "X", X)

        def job() -> list[Array]:
            session.check(lib.linrail_pca_fit(session.plan, rows.view))
            result = c.PcaResult()
            session.check(lib.linrail_pca_get_result(session.plan, result))
            self._components = result.components
            return copy_model(result)

        with session.turn():
            model, _ = session.run(job, "fit", rows.work, anew=True)
            scores = new_scores(session, rows.arrays, rows.shape[0], self._components)
            report = session.call(lib.linrail_pca_get_scores, scores.view)
        return pca_result(scores, model, report)

    def project(self, X: Matrix | Chunks, *, out: Array | None = None) -> Projection:
        """The scores of other rows with the same columns."""
        session = self._session
        rows = RowsInput(session, "X", X, waits=False)
        with session.turn():
            scores = new_scores(session, rows.arrays, rows.shape[0], self._components, out)
            report = session.call(lib.linrail_pca_project, rows.view, scores.view, work=rows.work)
        return Projection(scores.result(), report)


def pca(X: Matrix | Chunks, n_components: int | None = None, **options: Any) -> PCAResult:
    """The leading components of the rows of `X`. The options are those of `PCAPlan`."""
    with PCAPlan(n_components, **on_gpu_of(options, X)) as plan:
        return plan.fit(X)
