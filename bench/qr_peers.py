"""The peers of the job `qr`, and what a GPU's copies cost. Times are in milliseconds."""

import ctypes as c
import importlib.util
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import qr_problems
from devices import Array, Device, Gpu, address
from library import Context

Times = dict[str, float]

LAPACK_PREFIXES = {"float32": "s", "float64": "d", "complex64": "c", "complex128": "z"}
GEQRT_BLOCK = 36
WORK_PER_COLUMN = 64
COPIED_BYTES = 400 * 16000 * 16


def call_lapack(context: Context, routine: str, a: Array, *arguments: int | Array) -> None:
    """A library's handle also finds the symbols of its dependencies, and so of Linrail's BLAS."""
    function = getattr(context.library, f"{LAPACK_PREFIXES[a.dtype.name]}{routine}_")
    pointers = [
        c.byref(c.c_int(argument)) if isinstance(argument, int) else c.c_void_p(address(argument))
        for argument in arguments
    ]
    info = c.c_int()
    function(*pointers, c.byref(info))
    if info.value:
        raise RuntimeError(f"{routine} refused its argument {-info.value}")


def measure_lapack(context: Context, name: str) -> Times:
    a = qr_problems.generate(name)
    columns, rows = a.shape
    block = min(GEQRT_BLOCK, rows, columns)
    factors = np.ones(block * columns, a.dtype)
    work = np.ones(WORK_PER_COLUMN * columns, a.dtype)

    def geqrf(copy: Array) -> None:
        call_lapack(context, "geqrf", a, rows, columns, copy, rows, factors, work, len(work))

    def geqrt(copy: Array) -> None:
        call_lapack(context, "geqrt", a, rows, columns, block, copy, rows, factors, block, work)

    return {run.__name__: Device().time_in_place(run, a)[0] for run in (geqrf, geqrt)}


def on_cpu(context: Context, names: list[str]) -> dict[str, Times]:
    if not hasattr(context.library, "zgeqrt_"):
        print("Linrail's BLAS holds no LAPACK, so there is no peer.")
        return {}
    if hasattr(context.library, "openblas_set_num_threads"):
        context.library.openblas_set_num_threads(context.device_info().units)
        print(f"LAPACK runs on {context.library.openblas_get_num_threads()} threads.")
    return {name: measure_lapack(context, name) for name in names}


def copy_times_per_byte(gpu: Gpu) -> Times:
    import torch

    pageable = torch.ones(COPIED_BYTES, dtype=torch.uint8)
    pinned = pageable.pin_memory()
    resident = pinned.cuda()
    copies = {
        "host copies": partial(pinned.copy_, pageable),
        "upload": partial(resident.copy_, pinned),
        "download": partial(pinned.copy_, resident),
    }
    return {name: gpu.time_warm(copy) / COPIED_BYTES for name, copy in copies.items()}


def staging_times(per_byte: Times, a: Array, r: Array) -> Times:
    """The three kinds of copy can overlap, so staging takes as long as the longest."""
    sizes = {"host copies": a.nbytes + r.nbytes, "upload": a.nbytes, "download": r.nbytes}
    times = {name: size * per_byte[name] for name, size in sizes.items()}
    return times | {"staging": max(times.values())}


def measure_cusolver(gpu: Gpu, per_byte: Times, name: str) -> Times:
    import torch

    a = qr_problems.generate(name)
    r = qr_problems.unwritten_r(a)
    host_a, host_r = torch.from_numpy(a.T), torch.from_numpy(r.T)
    resident = host_a.cuda()

    def host_to_host() -> None:
        host_r.copy_(torch.geqrf(host_a.cuda())[0][: min(a.shape)])

    return {
        "peer device": gpu.time_warm(partial(torch.geqrf, resident)),
        "peer pageable": gpu.time_warm(host_to_host),
    } | staging_times(per_byte, a, r)


def measure_with_torch(names: list[str]) -> dict[str, Times]:
    import torch

    print(f"PyTorch {torch.__version__} runs on {torch.get_num_threads()} threads.", flush=True)
    gpu = Gpu()
    per_byte = copy_times_per_byte(gpu)
    return {name: measure_cusolver(gpu, per_byte, name) for name in names}


def on_gpu(names: list[str]) -> dict[str, Times]:
    """In a process of its own PyTorch has its own CUDA libraries and threads, and Linrail too."""
    if not importlib.util.find_spec("torch"):
        print("PyTorch is not installed, so there is no peer.")
        return {}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure_with_torch, names).result()
