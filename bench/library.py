"""As much of Linrail's C interface as the benchmarks need, through ctypes."""

import ctypes as c
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from devices import Array, address, is_on_gpu

DEVICES = {"cpu": 1, "cuda": 2}
ORDERINGS = {"auto": 0, "natural": 1, "amd": 3, "nd": 4}
GENERAL, SYMMETRIC = 0, 1
CHOLESKY = 1
SCALARS = {"float64": 0, "complex128": 2}
PLAIN = 0


class LinrailError(RuntimeError):
    pass


class Sized(c.Structure):
    """The library takes missing fields at the end as zero, so a struct may stop early."""

    _fields_ = [("struct_size", c.c_size_t)]

    def __init__(self, **fields: object) -> None:
        super().__init__(c.sizeof(self), **fields)


def fields(kind: type[Any], names: str) -> list[tuple[str, type[Any]]]:
    return [(name, kind) for name in names.split()]


class ContextOptions(Sized):
    _fields_ = fields(c.c_int32, "device device_index")


class DeviceInfo(Sized):
    _fields_ = fields(c.c_char_p, "name description libraries") + fields(c.c_int64, "units")


class DirectOptions(Sized):
    _fields_ = (
        fields(c.c_int32, "method ordering")
        + fields(c.c_void_p, "permutation")
        + fields(c.c_double, "max_backward_error")
        + fields(c.c_int32, "skip_refinement skip_check skip_condition reserved")
    )


class OrderResult(Sized):
    _fields_ = (
        fields(c.c_int32, "ordering reserved")
        + fields(c.c_int64, "factor_nonzeros")
        + fields(c.c_double, "flops")
    )


class Sparse(Sized):
    _fields_ = (
        fields(c.c_int64, "rows columns")
        + fields(c.c_void_p, "offsets indices values")
        + fields(c.c_int32, "scalar format symmetry index_base offset_type index_type")
        + fields(c.c_int32, "index_memory value_memory")
    )


class Dense(Sized):
    _fields_ = (
        fields(c.c_int64, "rows columns")
        + fields(c.c_void_p, "values")
        + fields(c.c_int64, "leading_dimension")
        + fields(c.c_int32, "scalar layout memory reserved")
    )


class Report(Sized):
    """Read only as JSON, so all it needs is room."""

    _fields_ = fields(c.c_int64 * 64, "contents")


class Context:
    def __init__(self, library: Path, device: str) -> None:
        self.library = c.CDLL(str(library.resolve()))
        self.library.linrail_context_message.restype = c.c_char_p
        self.library.linrail_report_json.restype = c.c_size_t
        self.device = DEVICES[device]
        self.handle = c.c_void_p()
        options = ContextOptions(device=self.device)
        self.call("context_create", c.byref(options), c.byref(self.handle))

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self.library, f"linrail_{function}")(*arguments) != 0:
            raise LinrailError(self.library.linrail_context_message(self.handle).decode())

    def describe_device(self) -> str:
        info = DeviceInfo()
        self.call("context_device_info", self.handle, self.device, c.byref(info))
        return f"{info.description.decode()}, {info.units} units; {info.libraries.decode()}"

    @contextmanager
    def plan(self, **options: int) -> Iterator["Plan"]:
        plan = Plan(self)
        self.call(
            "direct_create", self.handle, c.byref(DirectOptions(**options)), c.byref(plan.handle)
        )
        try:
            yield plan
        finally:
            self.library.linrail_direct_destroy(plan.handle)

    def order(self, offsets: Array, indices: Array, ordering: str) -> OrderResult:
        pattern = c.byref(pattern_view(offsets, indices))
        permutation = (c.c_int32 * (len(offsets) - 1))()
        result = OrderResult()
        self.call("order", self.handle, pattern, ORDERINGS[ordering], permutation, c.byref(result))
        return result

    def read_sparse(self, path: Path) -> Sparse:
        matrix = Sparse()
        self.call("read_sparse", self.handle, bytes(path), None, c.byref(matrix))
        return matrix

    def free_sparse(self, matrix: Sparse) -> None:
        self.library.linrail_sparse_free(self.handle, c.byref(matrix))


def pattern_view(offsets: Array, indices: Array) -> Sparse:
    return Sparse(
        rows=len(offsets) - 1,
        columns=len(offsets) - 1,
        offsets=address(offsets),
        indices=address(indices),
        symmetry=SYMMETRIC,
        index_memory=is_on_gpu(indices),
    )


def matrix_view(a: Any, symmetry: int) -> Sparse:
    """A CSR matrix of SciPy's, with 32-bit indices."""
    view = pattern_view(a.indptr, a.indices)
    view.values, view.scalar, view.symmetry = address(a.data), SCALARS[a.dtype.name], symmetry
    return view


def dense_view(array: Array) -> Dense:
    """A vector is one column, and so is each row of a two-dimensional array."""
    rows = array.shape[-1]
    return Dense(
        rows=rows,
        columns=array.size // rows,
        values=address(array),
        scalar=SCALARS[array.dtype.name],
        memory=is_on_gpu(array),
    )


class Plan:
    """A direct solve."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.handle = c.c_void_p()

    def analyze(self, a: Sparse) -> None:
        self.context.call("direct_analyze", self.handle, c.byref(a))

    def factor(self, values: Array) -> None:
        pointer = c.c_void_p(address(values))
        self.context.call("direct_factor", self.handle, pointer, int(is_on_gpu(values)))

    def solve(self, b: Dense, x: Dense) -> None:
        self.context.call("direct_solve", self.handle, PLAIN, c.byref(b), c.byref(x))

    def report(self) -> dict[str, Any]:
        report = Report()
        self.context.call("direct_report", self.handle, c.byref(report))
        write = self.context.library.linrail_report_json
        text = c.create_string_buffer(write(c.byref(report), None, c.c_size_t(0)) + 1)
        write(c.byref(report), text, c.c_size_t(len(text)))
        return dict(json.loads(text.value))
