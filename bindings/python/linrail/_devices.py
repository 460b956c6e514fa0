"""The devices that Linrail can use."""

from __future__ import annotations

from typing import NamedTuple

from . import _structs as c
from ._library import lib
from ._options import context_options
from ._session import Session


class DeviceInfo(NamedTuple):
    name: str
    description: str
    libraries: str  # the BLAS, or the versions of the CUDA driver and runtime
    units: int  # threads, or multiprocessors
    memory_bytes: int
    free_bytes: int
    double_flops: float  # nominal peak rates, per second
    single_flops: float
    bytes_per_second: float


def device_info(device: str = "cpu") -> DeviceInfo:
    """Describes "cpu", "cuda" or "cuda:N". Without that GPU, the error says why."""
    kind = context_options({"device": device}, None).device
    session = Session(None, {"device": device}, None)
    info = c.DeviceInfo()
    session.check(lib.linrail_context_device_info(session.context, kind, info))
    values = [getattr(info, name) for name in DeviceInfo._fields]
    session.close()
    return DeviceInfo._make(
        v.decode(errors="replace") if isinstance(v, bytes) else v for v in values
    )
