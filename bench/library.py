"""As much of Linrail's C interface as the benchmarks need, through ctypes."""

import ctypes as c
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from devices import Array, Device, address, is_on_gpu

DEVICES = {"cpu": 1, "cuda": 2}
ORDERINGS = {"auto": 0, "natural": 1, "amd": 3, "nd": 4}
GENERAL, SYMMETRIC = 0, 1
CHOLESKY = 1
SCALARS = {"float64": 0, "float32": 1, "complex128": 2, "complex64": 3}
PLAIN, TRANSPOSE = 0, 1
LOWER = 1
PRECONDITIONERS = {"auto": 0, "none": 1, "jacobi": 2, "ic0": 3, "ic0-color": 5, "fsai": 7, "amg": 8}
NOT_CONVERGED = 4


class LinrailError(RuntimeError):
    pass


class NotConvergedError(LinrailError):
    pass


class Sized(c.Structure):
    """The library takes missing fields at the end as zero, so a struct may stop early."""

    _fields_ = [("struct_size", c.c_size_t)]

    def __init__(self, **fields: object) -> None:
        super().__init__(c.sizeof(self), **fields)


def fields(kind: type[Any], names: str) -> list[tuple[str, type[Any]]]:
    return [(name, kind) for name in names.split()]


class ContextOptions(Sized):
    _fields_ = fields(c.c_int32, "device device_index") + fields(
        c.c_int64, "threads memory_limit device_memory_limit"
    )


class DeviceInfo(Sized):
    _fields_ = fields(c.c_char_p, "name description libraries") + fields(c.c_int64, "units")


class DirectOptions(Sized):
    _fields_ = (
        fields(c.c_int32, "method ordering")
        + fields(c.c_void_p, "permutation")
        + fields(c.c_double, "max_backward_error")
        + fields(c.c_int32, "skip_refinement skip_check skip_condition reserved")
    )


class KrylovOptions(Sized):
    _fields_ = fields(c.c_int32, "method preconditioner") + fields(c.c_double, "relative_tolerance")


class TriangularOptions(Sized):
    _fields_ = fields(c.c_int32, "triangle unit_diagonal asynchronous reserved")


class QrOptions(Sized):
    _fields_ = fields(c.c_int32, "method lq")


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
    def __init__(self, library: Path, device: str, device_limit: int = 0) -> None:
        self.library = c.CDLL(str(library.resolve()))
        self.library.linrail_context_message.restype = c.c_char_p
        self.library.linrail_report_json.restype = c.c_size_t
        self.device = DEVICES[device]
        self.handle = c.c_void_p()
        options = ContextOptions(device=self.device, device_memory_limit=device_limit)
        self.call("context_create", c.byref(options), c.byref(self.handle))

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, f"linrail_{function}")(*arguments):
            raise self.error(status)

    def error(self, status: int) -> LinrailError:
        kind = NotConvergedError if status == NOT_CONVERGED else LinrailError
        return kind(self.library.linrail_context_message(self.handle).decode())

    def device_info(self) -> DeviceInfo:
        info = DeviceInfo()
        self.call("context_device_info", self.handle, self.device, c.byref(info))
        return info

    def describe_device(self) -> str:
        info = self.device_info()
        return f"{info.description.decode()}, {info.units} units; {info.libraries.decode()}"

    @contextmanager
    def created(self, kind: str, options: Sized, *arguments: object) -> Iterator[c.c_void_p]:
        handle = c.c_void_p()
        self.call(f"{kind}_create", self.handle, c.byref(options), *arguments, c.byref(handle))
        try:
            yield handle
        finally:
            getattr(self.library, f"linrail_{kind}_destroy")(handle)

    @contextmanager
    def plan(self, **options: int) -> Iterator["Plan"]:
        with self.created("direct", DirectOptions(**options)) as handle:
            yield Plan(self, handle)

    @contextmanager
    def krylov(self, **options: float) -> Iterator["Krylov"]:
        with self.created("krylov", KrylovOptions(**options)) as handle:
            yield Krylov(self, handle)

    @contextmanager
    def triangular(self, **options: int) -> Iterator["Triangular"]:
        with self.created("triangular", TriangularOptions(**options)) as handle:
            yield Triangular(self, handle)

    @contextmanager
    def qr(self, a: Dense) -> Iterator["Qr"]:
        """A plan at its defaults, for the shape and type of `a`."""
        with self.created(
            "qr", QrOptions(), c.c_int64(a.rows), c.c_int64(a.columns), a.scalar
        ) as handle:
            yield Qr(self, handle)

    @contextmanager
    def pinned(self, array: Array) -> Iterator[Array]:
        """A copy in pinned memory, which must not be used after the block."""
        memory = c.c_void_p()
        self.call("allocate_pinned", self.handle, c.c_size_t(array.nbytes), c.byref(memory))
        try:
            contents = c.cast(memory, c.POINTER(c.c_char * array.nbytes)).contents
            copy = np.frombuffer(memoryview(contents), array.dtype).reshape(array.shape)
            copy[...] = array
            yield copy
        finally:
            self.library.linrail_free_pinned(self.handle, memory)

    def report(self, kind: str, handle: c.c_void_p) -> dict[str, Any]:
        report = Report()
        self.call(f"{kind}_report", handle, c.byref(report))
        write = self.library.linrail_report_json
        text = c.create_string_buffer(write(c.byref(report), None, c.c_size_t(0)) + 1)
        write(c.byref(report), text, c.c_size_t(len(text)))
        return dict(json.loads(text.value))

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


class PlacedMatrix:
    """A CSR matrix of SciPy's on a device. The view lasts as long as this object."""

    def __init__(self, device: Device, a: Any) -> None:
        self.indptr, self.indices, self.data = map(device.place, (a.indptr, a.indices, a.data))
        self.dtype = a.dtype
        self.view = matrix_view(self, GENERAL)
        self.view.value_memory = is_on_gpu(self.data)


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


@dataclass
class Plan:
    """A direct solve."""

    context: Context
    handle: c.c_void_p

    def analyze(self, a: Sparse) -> None:
        self.context.call("direct_analyze", self.handle, c.byref(a))

    def factor(self, values: Array) -> None:
        pointer = c.c_void_p(address(values))
        self.context.call("direct_factor", self.handle, pointer, int(is_on_gpu(values)))

    def solve(self, b: Dense, x: Dense) -> None:
        self.context.call("direct_solve", self.handle, PLAIN, c.byref(b), c.byref(x))

    def report(self) -> dict[str, Any]:
        return self.context.report("direct", self.handle)


@dataclass
class Krylov:
    context: Context
    handle: c.c_void_p

    def setup(self, a: Sparse) -> None:
        self.context.call("krylov_setup", self.handle, c.byref(a))

    def solve(self, b: Dense, x: Dense) -> None:
        self.context.call("krylov_solve", self.handle, c.byref(b), c.byref(x))

    def report(self) -> dict[str, Any]:
        return self.context.report("krylov", self.handle)


@dataclass
class Qr:
    context: Context
    handle: c.c_void_p

    def factor(self, a: Dense, r: Dense) -> None:
        self.context.call("qr_factor", self.handle, c.byref(a), c.byref(r))

    def method(self) -> str:
        return str(self.context.report("qr", self.handle)["result"]["method"])


@dataclass
class Triangular:
    context: Context
    handle: c.c_void_p

    def analyze(self, t: Sparse) -> None:
        self.context.call("triangular_analyze", self.handle, c.byref(t))

    def prepare(self, solves: Sequence[tuple[int, Dense, Dense]]) -> Callable[[], None]:
        """A function that queues each (operation, b, x), and then waits once."""
        solve = self.context.library.linrail_triangular_solve
        calls = [(self.handle, operation, c.byref(b), c.byref(x)) for operation, b, x in solves]

        def run() -> None:
            for arguments in calls:
                if status := solve(*arguments):
                    raise self.context.error(status)
            self.context.call("triangular_wait", self.handle)

        return run
