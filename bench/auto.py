"""The job `auto`: the automatic preconditioner beside each fixed one, at many sizes."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

import problems
from krylov_solvers import FIXED_CHOICES, Linrail, Measurement, failures_of, fastest
from table import figure, print_row
from targets import Target, print_targets

CHOICES = ("auto", *FIXED_CHOICES)
SIZES = {
    "hex27": ["12", "24", "80"],
    "lap2d": ["50", "64", "80", "100", "300", "1400"],
    "lap3d": ["16", "50", "75", "128"],
    "elasticity": ["8", "20", "50"],
    "jumps": ["20", "40", "80"],
    "mesh2d": ["2k", "5k", "50k", "250k"],
}


def default_problems(settings: Namespace) -> list[str]:
    return [
        f"{family}-{size}{suffix}"
        for family, sizes in SIZES.items()
        for size in (sizes if settings.device == "cuda" else sizes[:-1])
        for suffix in ("", "-shuffled")
    ]


def targets_of(results: dict[str, dict[str, Measurement]]) -> list[Target]:
    best = Target("auto/best", "auto's time over that of the best fixed choice", "<= 1.5")
    plain = Target("auto/none", "auto's time over that of Linrail's plain CG", "<= 1.1")
    for problem, measured in results.items():
        ours = measured["auto"].counted_time
        best.add(problem, ours, fastest([measured[choice] for choice in FIXED_CHOICES]))
        plain.add(problem, ours, measured["none"].counted_time)
    return [best, plain]


def run(names: list[str], settings: Namespace) -> dict[str, Any]:
    linrail = Linrail(settings)
    print("Set-up + solve in ms.\n")
    print_row("", ["auto chose", *CHOICES])
    results = {}
    failures = []
    for name in names:
        problem, a = problems.label(name), problems.load(name, settings.cache)
        b = problems.right_hand_side(a)
        results[problem] = ours = dict(linrail.measure(a, b, CHOICES, skip_hopeless=True))
        times = ["-" if each.failure else figure(each.total) for each in ours.values()]
        print_row(problem, [ours["auto"].result.get("preconditioner", "-"), *times])
        failures += failures_of(problem, ours)
    return {
        "problems": {
            problem: {choice: asdict(measured) for choice, measured in ours.items()}
            for problem, ours in results.items()
        },
        "targets": print_targets(list(results), targets_of(results)),
        "failures": failures,
    }
