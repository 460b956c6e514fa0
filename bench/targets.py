"""Ratios beside the bounds that they are meant to keep."""

import math
import operator
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from table import print_row

RELATIONS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
}


@dataclass
class Target:
    heading: str
    meaning: str
    worst: str  # such as ">= 1.5" or "< 1"
    mean: str = ""  # the same for the geometric mean
    ratios: dict[str, float] = field(default_factory=dict)
    failed: list[str] = field(default_factory=list)

    def add(self, problem: str, ours: float | None, other: float | None) -> None:
        """None stands for a failed solve. Ours misses the target; the other's leaves no ratio.
        A ratio with a lower bound is a speed-up, so it has ours below the line."""
        if ours is None:
            self.failed.append(problem)
        elif ours and other:
            self.ratios[problem] = other / ours if self.is_speed_up() else ours / other

    def is_speed_up(self) -> bool:
        return self.worst.startswith(">")

    def summary(self) -> dict[str, tuple[float, str]]:
        """Each figure reached, with its bound."""
        values = list(self.ratios.values()) or [math.nan]
        figures = {
            "geometric mean": (statistics.geometric_mean(values), self.mean),
            "worst": ((min if self.is_speed_up() else max)(values), self.worst),
        }
        return {name: pair for name, pair in figures.items() if pair[1]}


def keeps(value: float, bound: str) -> bool:
    relation, number = bound.split()
    return RELATIONS[relation](value, float(number))


def print_verdict(target: Target) -> dict[str, Any]:
    summary = target.summary()
    is_met = not target.failed and all(keeps(*pair) for pair in summary.values())
    reached = [f"{name} {value:.3f}x (target {bound}x)" for name, (value, bound) in summary.items()]
    parts = reached if target.ratios else []
    if target.failed:
        parts.append(f"no solution of {', '.join(target.failed)}")
    print(f"{target.heading}: {target.meaning}")
    print(f"  {'met' if is_met else 'MISSED'}: {'; '.join(parts)}")
    figures = {name: value for name, (value, _) in summary.items() if target.ratios}
    return {"problems": target.ratios, **figures, "failed": target.failed, "met": is_met}


def print_targets(problems: list[str], targets: list[Target]) -> dict[str, Any]:
    """Prints the ratios and the verdicts, and returns them. A target without any is left out."""

    def cell(target: Target, problem: str) -> str:
        if problem in target.ratios:
            return f"{target.ratios[problem]:.2f}x"
        return "failed" if problem in target.failed else "-"

    measured = [target for target in targets if target.ratios or target.failed]
    if not measured:
        return {}
    print()
    print_row("", (target.heading for target in measured))
    for problem in problems:
        print_row(problem, (cell(target, problem) for target in measured))
    print()
    return {target.heading: print_verdict(target) for target in measured}
