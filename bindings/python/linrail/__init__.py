"""Sparse solvers, QR, PCA and exact neighbors on GPUs and CPUs."""

from typing import TYPE_CHECKING, Any

from ._anndata import cells
from ._arrays import ReportedArray
from ._cells import CellsPlan, CellsResult, Genes
from ._devices import DeviceInfo, device_info
from ._direct import Factorization, factorize, solve
from ._errors import (
    BreakdownError,
    DeviceError,
    DeviceUnavailableError,
    InaccurateError,
    InvalidInputError,
    LinrailError,
    LinrailWarning,
    NotConvergedError,
    NotPositiveDefiniteError,
    OutOfMemoryError,
    SingularError,
)
from ._knn import KNNPlan, Neighbors, connectivities, knn
from ._krylov import KrylovSolver, Preconditioner, bicgstab, cg, gmres, minres, preconditioner
from ._library import VERSION
from ._options import Settings
from ._pca import PCAPlan, PCAResult, Projection, pca
from ._qr import QRPlan, lstsq, qr
from ._report import Report, Stage
from ._rows import Chunks
from ._triangular import TriangularSolver, solve_triangular

if TYPE_CHECKING:
    from ._estimators import PCA as PCA
    from ._estimators import KNeighborsTransformer as KNeighborsTransformer

__version__ = VERSION

# Without the two estimators, which need scikit-learn.
__all__ = [
    "BreakdownError",
    "CellsPlan",
    "CellsResult",
    "Chunks",
    "DeviceError",
    "DeviceInfo",
    "DeviceUnavailableError",
    "Factorization",
    "Genes",
    "InaccurateError",
    "InvalidInputError",
    "KNNPlan",
    "KrylovSolver",
    "LinrailError",
    "LinrailWarning",
    "Neighbors",
    "NotConvergedError",
    "NotPositiveDefiniteError",
    "OutOfMemoryError",
    "PCAPlan",
    "PCAResult",
    "Preconditioner",
    "Projection",
    "QRPlan",
    "Report",
    "ReportedArray",
    "Settings",
    "SingularError",
    "Stage",
    "TriangularSolver",
    "bicgstab",
    "cells",
    "cg",
    "connectivities",
    "device_info",
    "factorize",
    "gmres",
    "knn",
    "lstsq",
    "minres",
    "pca",
    "preconditioner",
    "qr",
    "solve",
    "solve_triangular",
]


def __getattr__(name: str) -> Any:
    if name not in ("PCA", "KNeighborsTransformer"):
        raise AttributeError(f"module 'linrail' has no attribute {name!r}")
    try:
        from . import _estimators
    except ImportError as error:
        raise ImportError(f"linrail.{name} needs scikit-learn 1.6 or later") from error
    return getattr(_estimators, name)
