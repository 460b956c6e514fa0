"""Times Linrail and its peers on one system, each by the same rules."""

import ctypes as c
from argparse import Namespace
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Protocol

import numpy as np
import scipy.sparse as sp
from devices import Array, Device, Gpu, address, to_host
from library import GENERAL, ORDERINGS, SYMMETRIC, Context, Sparse, dense_view, matrix_view
from numpy.typing import NDArray
from problems import Matrix, Vector, backward_error

MANY = 64  # right-hand sides in the wide solve
PHASES = ("analyze", "first factor", "refactor", "solve", f"solve {MANY}", "once through")
ANALYSIS_RUNS = 2  # the best counts, since analysis runs on the host for every solver


@dataclass
class Measurement:
    milliseconds: dict[str, float]
    backward_error: float  # of the solve that "once through" includes
    unrefined_error: float  # the worse of the two timed solves
    flops: float = float("nan")  # that the solver's ordering implies
    permutation: NDArray[np.int32] | None = None  # a peer's, from which the flops are counted
    report: dict[str, Any] = field(default_factory=dict)  # Linrail's, of its run once through


class Solver(Protocol):
    def __init__(self, settings: Namespace) -> None: ...

    def measure(self, a: Matrix, b: Vector, kind: str, /) -> Measurement: ...


class Sides:
    """Right-hand sides and room for their solutions on a device: b, and then MANY multiples of it,
    each a row of one array."""

    def __init__(self, device: Device, b: Vector) -> None:
        one = device.place(b)
        many = device.place(np.arange(1.0, MANY + 1)[:, None]) * one
        self.pairs: list[tuple[Array, Array]] = [(sides, 0 * sides) for sides in (one[None], many)]

    def errors(self, a: Matrix) -> list[float]:
        """Of each solve's last column."""
        return [backward_error(a, to_host(b[-1]), to_host(x[-1])) for b, x in self.pairs]


def phase_times(
    analyze: float, factor: tuple[float, float], solves: list[float], once_through: float
) -> dict[str, float]:
    return dict(zip(PHASES, (analyze, *factor, *solves, once_through), strict=True))


def peer_measurement(
    analyze: float,
    factor: tuple[float, float],
    solves: list[float],
    errors: list[float],
    permutation: NDArray[np.int32],
) -> Measurement:
    """A peer's time once through is the sum of its warm phases, without any copy."""
    times = phase_times(analyze, factor, solves, analyze + factor[1] + solves[0])
    return Measurement(times, errors[0], float(np.max(errors)), permutation=permutation)


@dataclass
class Pass:
    """Linrail's way from a matrix in host memory to a refined solution there."""

    analyze: float
    whole: float
    error: float
    report: dict[str, Any]


class Linrail:
    def __init__(self, settings: Namespace) -> None:
        self.device = Gpu() if settings.device == "cuda" else Device()
        self.context = Context(settings.library, settings.device)
        self.ordering = ORDERINGS[settings.ordering]

    def pass_once(self, a: Matrix, view: Sparse, b: Vector) -> Pass:
        x = np.full_like(b, np.nan)
        with self.context.plan(ordering=self.ordering) as plan:
            calls = (
                partial(plan.analyze, view),
                partial(plan.factor, a.data),
                partial(plan.solve, dense_view(b), dense_view(x)),
            )
            times = [self.device.time_once(call) for call in calls]
            return Pass(times[0], sum(times), backward_error(a, b, x), plan.report())

    def measure(self, a: Matrix, b: Vector, kind: str) -> Measurement:
        view = matrix_view(a, GENERAL if kind == "general" else SYMMETRIC)
        passes = [self.pass_once(a, view, b) for _ in range(ANALYSIS_RUNS)]
        best = min(passes, key=lambda run: run.whole)
        values, sides = self.device.place(a.data), Sides(self.device, b)
        with self.context.plan(ordering=self.ordering, skip_check=1, skip_condition=1) as plan:
            plan.analyze(view)
            factor = self.device.time_long(partial(plan.factor, values))
            solves = [
                self.device.time_short(partial(plan.solve, *map(dense_view, pair)))
                for pair in sides.pairs
            ]
        return Measurement(
            phase_times(min(run.analyze for run in passes), factor, solves, best.whole),
            backward_error=float(np.max([run.error for run in passes])),
            unrefined_error=float(np.max(sides.errors(a))),
            flops=best.report["result"]["flops"],
            report=best.report,
        )


class Cudss:
    """cuDSS 0.7 with its own threaded ordering, the matrix on the device, and no refinement."""

    ANALYSIS, FACTOR, SOLVE = 0b11, 0b100, 0b1111110000
    INT32, PERMUTATION = 10, 4
    SCALARS: ClassVar = {"float64": 1, "complex128": 5}
    KINDS: ClassVar = {"general": 0, "symmetric": 1, "definite": 3}

    def __init__(self, settings: Namespace) -> None:
        self.device = Gpu()
        ones = self.device.place(np.ones((8, 8)))
        ones.dot(ones)  # loads the cuBLAS that cuDSS links to
        self.folder = settings.cudss.resolve()
        self.library = c.CDLL(str(self.folder / "libcudss.so.0"))

    def call(self, function: str, *arguments: object) -> None:
        status = getattr(self.library, f"cudss{function}")(*arguments)
        if status != 0:
            raise RuntimeError(f"cudss{function} returned {status}")

    def create(self, function: str, *arguments: object) -> c.c_void_p:
        created = c.c_void_p()
        self.call(function, c.byref(created), *arguments)
        return created

    def sparse(self, offsets: Array, indices: Array, values: Array, kind: str) -> c.c_void_p:
        n, entries = c.c_int64(len(offsets) - 1), c.c_int64(len(values))
        starts, *rest = (c.c_void_p(address(array)) for array in (offsets, indices, values))
        types = (self.INT32, self.SCALARS[values.dtype.name], self.KINDS[kind], 0, 0)
        return self.create("MatrixCreateCsr", n, n, entries, starts, None, *rest, *types)

    def dense(self, array: Array) -> c.c_void_p:
        columns, n = map(c.c_int64, array.shape)
        values, scalar = c.c_void_p(address(array)), self.SCALARS[array.dtype.name]
        return self.create("MatrixCreateDn", n, columns, n, values, scalar, 0)

    def permutation(self, handle: c.c_void_p, data: c.c_void_p, n: int) -> NDArray[np.int32]:
        order = np.zeros(n, np.int32)
        room = (c.c_void_p(address(order)), c.c_size_t(order.nbytes), c.byref(c.c_size_t()))
        self.call("DataGet", handle, data, self.PERMUTATION, *room)
        return order

    def measure(self, a: Matrix, b: Vector, kind: str) -> Measurement:
        offsets, indices, values = map(self.device.place, (a.indptr, a.indices, a.data))
        sides = Sides(self.device, b)
        handle = self.create("Create")
        self.call("SetThreadingLayer", handle, bytes(self.folder / "libcudss_mtlayer_gomp.so.0"))
        config = self.create("ConfigCreate")
        matrix = self.sparse(offsets, indices, values, kind)
        systems = [(matrix, self.dense(x), self.dense(given)) for given, x in sides.pairs]
        data = c.c_void_p()

        def phase(which: int, system: tuple[c.c_void_p, ...] = systems[0]) -> partial[None]:
            return partial(self.call, "Execute", handle, which, config, data, *system)

        analyses = []
        for _ in range(ANALYSIS_RUNS):
            if data:
                self.call("DataDestroy", handle, data)
            self.call("DataCreate", handle, c.byref(data))
            analyses.append(self.device.time_once(phase(self.ANALYSIS)))
        factor = self.device.time_long(phase(self.FACTOR))
        solves = [self.device.time_short(phase(self.SOLVE, system)) for system in systems]
        permutation = self.permutation(handle, data, len(b))
        self.call("DataDestroy", handle, data)
        self.call("Destroy", handle)
        return peer_measurement(min(analyses), factor, solves, sides.errors(a), permutation)


def integer(value: int) -> object:
    """As Fortran takes one."""
    return c.byref(c.c_int(value))


class Pardiso:
    """MKL's PARDISO with its threaded nested dissection."""

    ANALYSIS, FACTOR, SOLVE, RELEASE = 11, 22, 33, -1
    KINDS: ClassVar = {
        "float64": {"definite": 2, "symmetric": -2, "general": 11},
        "complex128": {"symmetric": 6, "general": 13},
    }
    ORDERING, RETURN_PERMUTATION, ZERO_BASED = 1, 4, 34  # positions in its `iparm`

    def __init__(self, settings: Namespace) -> None:
        self.library = c.CDLL(str(settings.mkl.resolve()))

    @staticmethod
    def upper_triangle(a: Matrix) -> Matrix:
        """PARDISO needs every diagonal entry to be stored."""
        upper, rows = sp.triu(a, format="coo"), np.arange(a.shape[0], dtype=np.int32)
        places = (np.r_[upper.row, rows], np.r_[upper.col, rows])
        return sp.csr_matrix((np.r_[upper.data, np.zeros(len(rows))], places))

    def measure(self, a: Matrix, b: Vector, kind: str) -> Measurement:
        stored = a if kind == "general" else self.upper_triangle(a)
        cpu = Device()
        sides = Sides(cpu, b)
        permutation = np.zeros(len(b), np.int32)
        state = (c.c_void_p * 64)()
        iparm = (c.c_int * 64)()
        code, one, n, quiet = map(integer, (self.KINDS[a.dtype.name][kind], 1, len(b), 0))
        self.library.pardisoinit(state, code, iparm)
        iparm[self.ORDERING] = 3
        iparm[self.ZERO_BASED] = 1
        matrix = (n, stored.data.ctypes, stored.indptr.ctypes, stored.indices.ctypes)

        def run(phase: int, pair: tuple[Array, Array] = sides.pairs[0]) -> None:
            error = c.c_int()
            given, x = pair
            job = (state, one, one, code, integer(phase), *matrix, permutation.ctypes)
            rest = (integer(len(given)), iparm, quiet, given.ctypes, x.ctypes, c.byref(error))
            self.library.pardiso(*job, *rest)
            if error.value != 0:
                raise RuntimeError(f"PARDISO's phase {phase} returned {error.value}")

        analyze = min(cpu.time_once(partial(run, self.ANALYSIS)) for _ in range(ANALYSIS_RUNS))
        factor = cpu.time_long(partial(run, self.FACTOR))
        solves = [cpu.time_short(partial(run, self.SOLVE, pair)) for pair in sides.pairs]
        iparm[self.RETURN_PERMUTATION] = 2  # outside the timed runs, in case it slows them
        run(self.ANALYSIS)
        run(self.RELEASE)
        return peer_measurement(analyze, factor, solves, sides.errors(a), permutation)


class Cholmod:
    """CHOLMOD at its defaults, through scikit-sparse 0.4."""

    def __init__(self, _settings: Namespace) -> None:
        import sksparse.cholmod

        self.analyze = sksparse.cholmod.analyze

    def measure(self, a: Matrix, b: Vector, _kind: str) -> Measurement:
        columns = a.tocsc()
        cpu = Device()
        plans = []
        analyze = min(
            cpu.time_once(lambda: plans.append(self.analyze(columns))) for _ in range(ANALYSIS_RUNS)
        )
        plan = plans[0]
        factor = cpu.time_long(partial(plan.cholesky_inplace, columns))
        sides = Sides(cpu, b)
        solves = [cpu.time_short(partial(plan, given.T)) for given, _ in sides.pairs]
        for given, x in sides.pairs:
            x[-1] = plan(given[-1])
        return peer_measurement(analyze, factor, solves, sides.errors(a), plan.P().astype(np.int32))
