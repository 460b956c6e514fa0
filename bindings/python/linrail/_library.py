"""The core library and its functions' signatures. ctypes releases the GIL around each call."""

import ctypes
from pathlib import Path
from typing import Any

from . import _structs as c
from ._native import callbacks

ON_PROGRESS, ON_APPLY, ON_READ = callbacks()

_pointer = ctypes.c_void_p
_enum = ctypes.c_int
_count = ctypes.c_int64
_dense = ctypes.POINTER(c.Dense)
_sparse = ctypes.POINTER(c.Sparse)
_rows = ctypes.POINTER(c.Rows)
_counts = ctypes.POINTER(c.Counts)
_neighbors = ctypes.POINTER(c.Neighbors)
_created = ctypes.POINTER(_pointer)

# The arguments after the first, which is a context or a plan.
_ARGUMENTS: dict[str, list[Any]] = {
    "context_cancel": [],
    "context_destroy": [],
    "context_device_info": [_enum, ctypes.POINTER(c.DeviceInfo)],
    "context_message": [],
    "sparse_free": [_sparse],
    "order": [_sparse, _enum, _pointer, _pointer],
    "connectivities": [_neighbors, _sparse],
    "direct_create": [ctypes.POINTER(c.DirectOptions), _created],
    "direct_analyze": [_sparse],
    "direct_factor": [_pointer, _enum],
    "direct_solve": [_enum, _dense, _dense],
    "direct_get_permutation": [_pointer],
    "triangular_create": [ctypes.POINTER(c.TriangularOptions), _created],
    "triangular_analyze": [_sparse],
    "triangular_set_values": [_pointer, _enum],
    "triangular_solve": [_enum, _dense, _dense],
    "triangular_wait": [],
    "krylov_create": [ctypes.POINTER(c.KrylovOptions), _created],
    "krylov_setup": [_sparse],
    "krylov_setup_operator": [_count, _enum, _pointer, _pointer],
    "krylov_set_values": [_pointer, _enum],
    "krylov_solve": [_dense, _dense],
    "krylov_precondition": [_dense, _dense],
    "krylov_get_result": [ctypes.POINTER(c.KrylovResult)],
    "qr_create": [ctypes.POINTER(c.QrOptions), _count, _count, _enum, _created],
    "qr_factor": [_dense, _dense],
    "qr_factor_source": [ctypes.POINTER(c.Source), _dense],
    "qr_factor_batch": [_count, _dense, _dense, _dense],
    "qr_append": [_dense, _dense],
    "qr_get_q": [_dense],
    "qr_apply": [_enum, _dense, _dense],
    "qr_solve": [_dense, _dense],
    "pca_create": [ctypes.POINTER(c.PcaOptions), _created],
    "pca_fit": [_rows],
    "pca_get_scores": [_dense],
    "pca_project": [_rows, _dense],
    "pca_get_result": [ctypes.POINTER(c.PcaResult)],
    "knn_create": [ctypes.POINTER(c.KnnOptions), _created],
    "knn_fit": [_rows],
    "knn_search": [_rows, _neighbors],
    "cells_create": [ctypes.POINTER(c.CellsOptions), _created],
    "cells_run": [_counts],
    "cells_normalize": [_counts, _sparse],
    "cells_select_genes": [_counts],
    "cells_get_scores": [_dense],
    "cells_get_neighbors": [_neighbors],
    "cells_get_graph": [_sparse],
    "cells_project": [_counts, _dense],
    "cells_get_result": [ctypes.POINTER(c.CellsResult)],
}
for _area in ("direct", "triangular", "krylov", "qr", "pca", "knn", "cells"):
    _ARGUMENTS[f"{_area}_destroy"] = []


def _load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "liblinrail.so"))
    except OSError as error:
        raise ImportError(
            f"Linrail's core did not load: {error}. It needs the libraries that it was built with; "
            "on Debian or Ubuntu, install libgomp1 libopenblas-dev libsuitesparse-dev zlib1g"
        ) from error
    for name, arguments in _ARGUMENTS.items():
        getattr(library, f"linrail_{name}").argtypes = [_pointer, *arguments]
    library.linrail_context_create.argtypes = [ctypes.POINTER(c.ContextOptions), _created]
    library.linrail_context_message.restype = ctypes.c_char_p
    library.linrail_status_name.restype = ctypes.c_char_p
    library.linrail_version.restype = ctypes.c_char_p
    return library


lib = _load()
VERSION: str = lib.linrail_version().decode()


def address_of(function: str) -> int:
    return ctypes.cast(getattr(lib, function), _pointer).value or 0


def status_name(status: int) -> str:
    return lib.linrail_status_name(status).decode()
