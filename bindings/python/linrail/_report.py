"""What a call did and what it cost."""

from __future__ import annotations

import json
import math
import sys
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ._library import status_name
from ._native import read_snapshot

_SCHEMA = 1


class Stage(NamedTuple):
    """The latest run of one stage."""

    name: str
    device: str | None
    seconds: float
    flops: float
    bytes_to_device: int
    bytes_to_host: int


class Contents(NamedTuple):
    """In the order in which snapshot.c writes them."""

    stages: tuple[tuple[Any, ...], ...]
    figures: tuple[tuple[str, Any], ...]
    status: int
    message: str
    device: str | None
    device_reason: str | None
    precision: str | None
    peak_host_bytes: int
    peak_device_bytes: int


def _as_dict(figures: tuple[tuple[str, Any], ...]) -> dict[str, Any]:
    return {name: _as_dict(value) if isinstance(value, tuple) else value for name, value in figures}


def _for_json(value: Any) -> Any:
    """JSON has no infinity, so the largest float stands for it, as in the command's report."""
    if isinstance(value, dict):
        return {name: _for_json(member) for name, member in value.items()}
    if isinstance(value, float) and math.isinf(value):
        return math.copysign(sys.float_info.max, value)
    return value


class Report:
    """A plan's state after one call. `report["iterations"]` is `report.result["iterations"]`."""

    _history: bytes | None = None

    def __init__(self, snapshot: tuple[tuple[str, ...], bytes]) -> None:
        """Every call makes a report and few are read, so it is decoded on first use."""
        self.warnings, self._snapshot = snapshot

    @cached_property
    def _contents(self) -> Contents:
        return Contents(*read_snapshot(self._snapshot))

    def __getstate__(self) -> dict[str, Any]:
        """Decoded, since the snapshot's format belongs to one build."""
        return {**vars(self), "_contents": self._contents, "_snapshot": b""}

    @cached_property
    def history(self) -> Any:
        """Of an iterative solve: its relative residuals, as a NumPy array. Otherwise None."""
        return None if self._history is None else np.frombuffer(self._history).copy()

    @property
    def message(self) -> str:
        return self._contents.message

    @property
    def device(self) -> str | None:
        return self._contents.device

    @property
    def device_reason(self) -> str | None:
        return self._contents.device_reason

    @property
    def precision(self) -> str | None:
        return self._contents.precision

    @property
    def peak_host_bytes(self) -> int:
        return self._contents.peak_host_bytes

    @property
    def peak_device_bytes(self) -> int:
        return self._contents.peak_device_bytes

    @property
    def status(self) -> str:
        return status_name(self._contents.status)

    @property
    def stages(self) -> dict[str, Stage]:
        return {stage[0]: Stage(*stage) for stage in self._contents.stages}

    @property
    def result(self) -> dict[str, Any]:
        """The job's figures; None where one was not measured."""
        return _as_dict(self._contents.figures)

    @property
    def bytes_to_device(self) -> int:
        return sum(stage.bytes_to_device for stage in self.stages.values())

    @property
    def bytes_to_host(self) -> int:
        return sum(stage.bytes_to_host for stage in self.stages.values())

    def __getitem__(self, figure: str) -> Any:
        return self.result[figure]

    def to_dict(self) -> dict[str, Any]:
        """With the keys of the command's `--json`."""
        return {
            "schema": _SCHEMA,
            "status": self.status,
            "message": self.message,
            "warnings": list(self.warnings),
            "device": self.device,
            "device_reason": self.device_reason,
            "precision": self.precision,
            "stages": [stage._asdict() for stage in self.stages.values()],
            "peak_host_bytes": self.peak_host_bytes,
            "peak_device_bytes": self.peak_device_bytes,
            "result": self.result,
        }

    def to_json(self) -> str:
        return json.dumps(_for_json(self.to_dict()))

    def __repr__(self) -> str:
        return f"<linrail.Report: {self.status} on {self.device or 'no device'}>"

    def __str__(self) -> str:
        rows = [("status", f"{self.status} {self.message}".strip())]
        if self.device:
            rows.append(("device", f"{self.device} ({self.device_reason})"))
        rows += [(name, value) for name, value in self.result.items() if value is not None]
        rows += [(f"stage {name}", f"{s.seconds:.3g} s") for name, s in self.stages.items()]
        rows += [("warning", warning) for warning in self.warnings]
        return "\n".join(f"{name:22} {value}" for name, value in rows)
