"""Python's arguments as the core's options, in which zero means the default."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from . import _structs as c

LARGEST_DIMENSION = 2**31 - 2
_DEVICES = ("auto", "cpu", "cuda")
_OPERATIONS = {"N": 0, "T": 1, "H": 2, "C": 2, 0: 0, 1: 1, 2: 2}


class Settings(TypedDict, total=False):
    """The keywords that every function and plan takes."""

    device: str
    threads: int | None
    memory_limit: int | None
    device_memory_limit: int | None
    progress: Callable[[str, float], object] | None


def choice(name: str, value: Any, names: Sequence[Any]) -> int:
    """The position of `value` among `names`, which are in the order of a C enumeration."""
    if isinstance(value, str | None) and value in names:
        return names.index(value)
    listed = ", ".join(repr(option) for option in names if isinstance(option, str | None))
    raise ValueError(f"{name} must be one of {listed}, not {value!r}")


def count(name: str, value: int | None, largest: int = LARGEST_DIMENSION) -> int:
    """Checks the range too, since ctypes would wrap around."""
    if value is None:
        return 0
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    number = operator.index(value)
    if not 0 < number <= largest:
        raise ValueError(f"{name} must be from 1 to {largest}, not {value}")
    return number


def positive(name: str, value: float | None) -> float:
    if value is None:
        return 0.0
    if not value > 0:
        raise ValueError(f"{name} must be positive, not {value}")
    return float(value)


def operation(trans: str | int) -> int:
    if trans not in _OPERATIONS:
        raise ValueError(f"trans must be 'N', 'T' or 'H', not {trans!r}")
    return _OPERATIONS[trans]


def context_options(settings: Settings, gpu_of_data: int | None) -> c.ContextOptions:
    """`auto` follows the data to its GPU, and so does `cuda` without a number."""
    for name in settings:
        if name not in Settings.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
    device = str(settings.get("device", "auto"))
    numbered = re.fullmatch(r"cuda:([0-9]{1,4})", device)
    if numbered or (device == "auto" and gpu_of_data is not None):
        device = "cuda"
    return c.ContextOptions(
        choice("device", device, _DEVICES),
        int(numbered[1]) if numbered else gpu_of_data or 0,
        count("threads", settings.get("threads")),
        count("memory_limit", settings.get("memory_limit"), 2**62),
        count("device_memory_limit", settings.get("device_memory_limit"), 2**62),
    )
