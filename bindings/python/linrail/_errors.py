"""Statuses as exceptions, and the core's warnings as Python's."""

from __future__ import annotations

import sys
import warnings
from types import FrameType
from typing import Any

from numpy.linalg import LinAlgError

from ._library import status_name
from ._report import Report


class LinrailWarning(UserWarning):
    """A result was given, but deserves a second look."""


class LinrailError(Exception):
    """A call to the core failed."""

    report: Report | None = None
    x: Any = None  # the best solution found, if a solve got that far


class SingularError(LinrailError, LinAlgError):
    """The matrix is singular."""


class NotPositiveDefiniteError(LinrailError, LinAlgError):
    """Cholesky was asked for, and a pivot was not positive."""


class InaccurateError(LinrailError, LinAlgError):
    """The backward error stayed above its tolerance, or a result overflowed."""


class NotConvergedError(LinrailError, LinAlgError):
    """An iteration did not reach its tolerance."""


class BreakdownError(LinrailError, LinAlgError):
    """An iteration or its preconditioner could not go on."""


class InvalidInputError(LinrailError, ValueError):
    """The core refused an argument."""


class OutOfMemoryError(LinrailError, MemoryError):
    """The job needs more memory than its limit or the device allows."""


class DeviceUnavailableError(LinrailError, RuntimeError):
    """There is no usable GPU."""


class DeviceError(LinrailError, RuntimeError):
    """The GPU failed."""


_BY_STATUS: dict[str, type[LinrailError]] = {
    "singular": SingularError,
    "not_positive_definite": NotPositiveDefiniteError,
    "inaccurate": InaccurateError,
    "not_converged": NotConvergedError,
    "breakdown": BreakdownError,
    "invalid_input": InvalidInputError,
    "out_of_memory": OutOfMemoryError,
    "device_unavailable": DeviceUnavailableError,
    "device_error": DeviceError,
}


def error_for(status: int, message: str) -> LinrailError:
    return _BY_STATUS.get(status_name(status), LinrailError)(message)


def warn(message: str) -> None:
    """Points at the nearest line outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, LinrailWarning, stacklevel=level)
