"""Times Linrail and its peers on one positive definite system, each by the same rules."""

import ctypes as c
from argparse import Namespace
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
from devices import Device, Gpu, address, to_host
from library import ORDERINGS, Context, column_view
from numpy.typing import NDArray
from problems import Matrix, Vector, backward_error

PHASES = ("analyze", "first factor", "refactor", "solve", "once through")
ANALYSIS_RUNS = 2  # the best counts, since analysis runs on the host for every solver


@dataclass
class Measurement:
    milliseconds: dict[str, float]
    backward_error: float  # of the solve that "once through" includes
    unrefined_error: float
    flops: float = float("nan")  # that the solver's ordering implies
    permutation: NDArray[np.int32] | None = None  # a peer's, from which the flops are counted
    report: dict[str, Any] = field(default_factory=dict)  # Linrail's, of its run once through


class Solver(Protocol):
    def __init__(self, settings: Namespace) -> None: ...

    def measure(self, a: Matrix, b: Vector) -> Measurement: ...


def phase_times(
    analyze: float, factor: tuple[float, float], solve: float, once_through: float
) -> dict[str, float]:
    return dict(zip(PHASES, (analyze, *factor, solve, once_through), strict=True))


def peer_measurement(
    analyze: float,
    factor: tuple[float, float],
    solve: float,
    error: float,
    permutation: NDArray[np.int32],
) -> Measurement:
    """A peer's time once through is the sum of its warm phases, without any copy."""
    times = phase_times(analyze, factor, solve, analyze + factor[1] + solve)
    return Measurement(times, error, error, permutation=permutation)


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

    def pass_once(self, a: Matrix, b: Vector) -> Pass:
        x = np.full_like(b, np.nan)
        with self.context.plan(ordering=self.ordering) as plan:
            calls = (
                partial(plan.analyze, a.indptr, a.indices),
                partial(plan.factor, a.data),
                partial(plan.solve, column_view(b), column_view(x)),
            )
            times = [self.device.time_once(call) for call in calls]
            return Pass(times[0], sum(times), backward_error(a, b, x), plan.report())

    def measure(self, a: Matrix, b: Vector) -> Measurement:
        passes = [self.pass_once(a, b) for _ in range(ANALYSIS_RUNS)]
        best = min(passes, key=lambda run: run.whole)
        values, placed_b, x = map(self.device.place, (a.data, b, np.full_like(b, np.nan)))
        with self.context.plan(ordering=self.ordering, skip_check=1, skip_condition=1) as plan:
            plan.analyze(a.indptr, a.indices)
            factor = self.device.time_long(partial(plan.factor, values))
            solve = self.device.time_short(
                partial(plan.solve, column_view(placed_b), column_view(x))
            )
        return Measurement(
            phase_times(min(run.analyze for run in passes), factor, solve, best.whole),
            backward_error=float(np.max([run.error for run in passes])),
            unrefined_error=backward_error(a, b, to_host(x)),
            flops=best.report["result"]["flops"],
            report=best.report,
        )


class Cudss:
    """cuDSS 0.7 with its own threaded ordering, the matrix on the device, and no refinement."""

    ANALYSIS, FACTOR, SOLVE = 0b11, 0b100, 0b1111110000
    INT32, FLOAT64, POSITIVE_DEFINITE, PERMUTATION = 10, 1, 3, 4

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

    def describe(self, a: Matrix, addresses: list[int]) -> list[c.c_void_p]:
        """cuDSS's A, x and b, from the addresses of offsets, indices, values, x and b."""
        offsets, indices, values, *vectors = map(c.c_void_p, addresses)
        n = c.c_int64(a.shape[0])
        arrays = (offsets, None, indices, values)
        kinds = (self.INT32, self.FLOAT64, self.POSITIVE_DEFINITE, 0, 0)
        matrix = self.create("MatrixCreateCsr", n, n, c.c_int64(a.nnz), *arrays, *kinds)
        column = partial(self.create, "MatrixCreateDn", n, c.c_int64(1), n)
        return [matrix, *(column(vector, self.FLOAT64, 0) for vector in vectors)]

    def permutation(self, handle: c.c_void_p, data: c.c_void_p, n: int) -> NDArray[np.int32]:
        order = np.zeros(n, np.int32)
        room = (c.c_void_p(address(order)), c.c_size_t(order.nbytes), c.byref(c.c_size_t()))
        self.call("DataGet", handle, data, self.PERMUTATION, *room)
        return order

    def measure(self, a: Matrix, b: Vector) -> Measurement:
        arrays = [self.device.place(v) for v in (a.indptr, a.indices, a.data, np.zeros_like(b), b)]
        handle = self.create("Create")
        self.call("SetThreadingLayer", handle, bytes(self.folder / "libcudss_mtlayer_gomp.so.0"))
        config = self.create("ConfigCreate")
        system = self.describe(a, [address(array) for array in arrays])
        data = c.c_void_p()

        def phase(which: int) -> partial[None]:
            return partial(self.call, "Execute", handle, which, config, data, *system)

        analyses = []
        for _ in range(ANALYSIS_RUNS):
            if data:
                self.call("DataDestroy", handle, data)
            self.call("DataCreate", handle, c.byref(data))
            analyses.append(self.device.time_once(phase(self.ANALYSIS)))
        factor = self.device.time_long(phase(self.FACTOR))
        solve = self.device.time_short(phase(self.SOLVE))
        permutation = self.permutation(handle, data, len(b))
        error = backward_error(a, b, to_host(arrays[3]))
        self.call("DataDestroy", handle, data)
        self.call("Destroy", handle)
        return peer_measurement(min(analyses), factor, solve, error, permutation)


class Pardiso:
    """MKL's PARDISO with its threaded nested dissection."""

    ANALYSIS, FACTOR, SOLVE, RELEASE = 11, 22, 33, -1
    POSITIVE_DEFINITE = 2
    ORDERING, RETURN_PERMUTATION, ZERO_BASED = 1, 4, 34  # positions in its `iparm`

    def __init__(self, settings: Namespace) -> None:
        self.library = c.CDLL(str(settings.mkl.resolve()))

    def measure(self, a: Matrix, b: Vector) -> Measurement:
        upper = sp.triu(a, format="csr")
        x = np.zeros_like(b)
        permutation = np.zeros(len(b), np.int32)
        state = (c.c_void_p * 64)()
        iparm = (c.c_int * 64)()
        kind, one, n, quiet = (c.byref(c.c_int(v)) for v in (self.POSITIVE_DEFINITE, 1, len(b), 0))
        self.library.pardisoinit(state, kind, iparm)
        iparm[self.ORDERING] = 3
        iparm[self.ZERO_BASED] = 1
        matrix = (n, upper.data.ctypes, upper.indptr.ctypes, upper.indices.ctypes)
        rest = (permutation.ctypes, one, iparm, quiet, b.ctypes, x.ctypes)

        def run(phase: int) -> None:
            error = c.c_int()
            which = c.byref(c.c_int(phase))
            self.library.pardiso(state, one, one, kind, which, *matrix, *rest, c.byref(error))
            if error.value != 0:
                raise RuntimeError(f"PARDISO's phase {phase} returned {error.value}")

        cpu = Device()
        analyze = min(cpu.time_once(partial(run, self.ANALYSIS)) for _ in range(ANALYSIS_RUNS))
        factor = cpu.time_long(partial(run, self.FACTOR))
        solve = cpu.time_short(partial(run, self.SOLVE))
        iparm[self.RETURN_PERMUTATION] = 2  # outside the timed runs, in case it slows them
        run(self.ANALYSIS)
        run(self.RELEASE)
        return peer_measurement(analyze, factor, solve, backward_error(a, b, x), permutation)


class Cholmod:
    """CHOLMOD at its defaults, through scikit-sparse 0.4."""

    def __init__(self, _settings: Namespace) -> None:
        import sksparse.cholmod

        self.analyze = sksparse.cholmod.analyze

    def measure(self, a: Matrix, b: Vector) -> Measurement:
        columns = a.tocsc()
        cpu = Device()
        plans = []
        analyze = min(
            cpu.time_once(lambda: plans.append(self.analyze(columns))) for _ in range(ANALYSIS_RUNS)
        )
        plan = plans[0]
        factor = cpu.time_long(partial(plan.cholesky_inplace, columns))
        solve = cpu.time_short(partial(plan, b))
        error = backward_error(a, b, plan(b))
        return peer_measurement(analyze, factor, solve, error, plan.P().astype(np.int32))
