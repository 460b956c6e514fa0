"""The structs of include/linrail. The tests compare their layout with the headers."""

import ctypes
import functools
from typing import Any

_TYPES: dict[str, Any] = {
    "i32": ctypes.c_int32,
    "i64": ctypes.c_int64,
    "f64": ctypes.c_double,
    "pointer": ctypes.c_void_p,
    "text": ctypes.c_char_p,
}


def _fields(*groups: str) -> list[tuple[str, Any]]:
    """Each group is a type followed by names."""
    fields: list[tuple[str, Any]] = [("struct_size", ctypes.c_size_t)]
    for kind, *names in map(str.split, groups):
        fields += [(name, _TYPES[kind]) for name in names]
    return fields


class Struct(ctypes.Structure):
    owner: Any = None  # whatever the pointers lead to, kept alive with them

    def __init__(self, *values: Any, **named: Any) -> None:
        ctypes.Structure.__init__(self, ctypes.sizeof(self), *values, **named)


@functools.lru_cache(maxsize=256)
def blank(kind: type[Struct], *values: Any) -> bytes:
    """For `from_buffer_copy`, which takes a fraction of the constructor's time."""
    return bytes(kind(*values))


class Hook(ctypes.Structure):
    """The data of the callbacks in native.c."""

    _fields_ = [
        ("function", ctypes.py_object),
        ("failures", ctypes.py_object),
        ("interval", ctypes.c_double),
        ("due", ctypes.c_double),
    ]


class ContextOptions(Struct):
    _fields_ = _fields(
        "i32 device device_index",
        "i64 threads memory_limit device_memory_limit",
        "pointer progress progress_data cuda_stream",
    )


class DeviceInfo(Struct):
    _fields_ = _fields(
        "text name description libraries",
        "i64 units memory_bytes free_bytes",
        "f64 double_flops single_flops bytes_per_second",
    )


class Sparse(Struct):
    _fields_ = _fields(
        "i64 rows columns",
        "pointer offsets indices values",
        "i32 scalar format symmetry index_base offset_type index_type index_memory value_memory",
    )


class Dense(Struct):
    _fields_ = _fields(
        "i64 rows columns",
        "pointer values",
        "i64 leading_dimension",
        "i32 scalar layout memory reserved",
    )


class Chunk(Struct):
    _fields_ = _fields("pointer dense sparse")


class Source(Struct):
    _fields_ = _fields("pointer read data")


class Rows(Struct):
    _fields_ = _fields("pointer sparse dense source", "i64 rows columns")


class DirectOptions(Struct):
    _fields_ = _fields(
        "i32 method ordering",
        "pointer permutation",
        "f64 max_backward_error",
        "i32 skip_refinement skip_check skip_condition want_inertia pivoting factor_precision",
        "i64 expected_columns",
    )


class TriangularOptions(Struct):
    _fields_ = _fields("i32 triangle unit_diagonal asynchronous reserved", "i64 expected_columns")


class KrylovOptions(Struct):
    _fields_ = _fields(
        "i32 method preconditioner",
        "f64 relative_tolerance absolute_tolerance",
        "i64 max_iterations",
        "i32 restart use_initial_guess",
        "pointer apply_preconditioner direct_preconditioner preconditioner_data",
        "i32 callback_memory smoother smoother_degree block_size",
        "pointer near_null_space",
        "i64 expected_columns",
    )


class KrylovResult(Struct):
    _fields_ = _fields(
        "i32 method preconditioner",
        "i64 iterations trial_iterations",
        "f64 relative_residual",
        "pointer history",
        "i64 history_length",
        "f64 shift",
        "i64 levels",
    )


class QrOptions(Struct):
    _fields_ = _fields("i32 method lq keep_q reserved", "i64 expected_calls")


class PcaOptions(Struct):
    _fields_ = _fields("i64 components", "i32 scale method", "f64 clip tolerance")


class PcaResult(Struct):
    _fields_ = _fields(
        "i64 rows columns components",
        "pointer loadings variances ratios centers scales ceilings",
        "f64 residual",
        "i64 products constant_columns",
        "i32 method reserved",
    )


class KnnOptions(Struct):
    _fields_ = _fields("i32 metric skip_screening", "i64 expected_queries")


class Neighbors(Struct):
    _fields_ = _fields("i64 rows k", "pointer indices distances", "i32 memory reserved")


class CellsOptions(Struct):
    _fields_ = _fields(
        "i32 recipe gene_score scaling skip_log skip_screening reserved",
        "i64 genes components k",
        "f64 target_sum clip minimum_mean",
    )


class Counts(Struct):
    _fields_ = _fields("pointer matrix is_gene cell_names feature_names")


class CellsResult(Struct):
    _fields_ = _fields(
        "pointer options",
        "i64 cells features genes selected_genes empty_cells",
        "pointer totals means variances scores ranks selected pca knn",
    )
