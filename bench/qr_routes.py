"""Linrail's R by each route that the job `qr` times."""

from dataclasses import dataclass
from functools import partial

import qr_problems
from devices import Array, Device, Gpu, to_host
from library import Context, dense_view


@dataclass
class Run:
    milliseconds: float
    method: str
    sample: Array  # of the last R


def timed_on_gpu(context: Context, a: Array, r: Array) -> Run:
    a_view, r_view = dense_view(a), dense_view(r)
    with context.qr(a_view) as plan:
        milliseconds = Gpu().time_warm(partial(plan.factor, a_view, r_view))
        return Run(milliseconds, plan.method(), qr_problems.sample(a, to_host(r)))


def from_device(context: Context, a: Array) -> Run:
    gpu = Gpu()
    return timed_on_gpu(context, gpu.place(a), gpu.place(qr_problems.unwritten_r(a)))


def from_pageable(context: Context, a: Array) -> Run:
    return timed_on_gpu(context, a, qr_problems.unwritten_r(a))


def from_pinned(context: Context, a: Array) -> Run:
    with context.pinned(a) as pinned_a, context.pinned(qr_problems.unwritten_r(a)) as pinned_r:
        return timed_on_gpu(context, pinned_a, pinned_r)


def in_place(context: Context, a: Array) -> Run:
    r_rows = min(a.shape)
    with context.qr(dense_view(a)) as plan:

        def factor(copy: Array) -> None:
            whole, top = dense_view(copy), dense_view(copy)
            top.rows, top.leading_dimension = r_rows, whole.rows
            plan.factor(whole, top)

        milliseconds, factored = Device().time_in_place(factor, a)
        return Run(milliseconds, plan.method(), qr_problems.sample(a, factored[:, :r_rows]))


ROUTES = {
    "cpu": {"in place": in_place},
    "cuda": {"device": from_device, "pageable": from_pageable, "pinned": from_pinned},
}
