"""What the solvers of square systems share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ._arrays import Array, Matrix
from ._dense import Input, Output, dtype_of
from ._errors import BreakdownError, InaccurateError, NotConvergedError
from ._libraries import on_gpu_of
from ._report import Report
from ._sparse import shape_of


def right_hand_side(b: Array, rows: int, dtype: Any) -> Input:
    given = Input("b", b, dtype)
    if given.shape[0] != rows:
        raise ValueError(f"b must have {rows} rows, not {given.shape[0]}")
    return given


def solution(x: Output, solve: Callable[[], Report]) -> Array:
    """Also hands the best solution to the errors that leave one."""
    try:
        return x.result(solve())
    except (InaccurateError, NotConvergedError, BreakdownError) as error:
        error.x = x.result(error.report)
        raise


def for_one_call(A: Matrix, b: Array, options: dict[str, Any]) -> dict[str, Any]:
    """A plan's options, with the type, the columns and the GPU that `b` calls for too."""
    implied = {"dtype": dtype_of(b), "expected_columns": math.prod(shape_of(b)[1:]) or None}
    return on_gpu_of(implied | options, A, b)
