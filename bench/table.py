"""Tables for people, and the summary of a column of ratios."""

import statistics
from collections.abc import Callable, Iterable, Sequence


def print_row(title: str, cells: Iterable[str]) -> None:
    print(f"{title:24}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:#.4g}"


def print_ratios(
    title: str,
    ratios: dict[str, dict[str, float]],
    worst: Callable[[Sequence[float]], float] = min,
) -> dict[str, dict[str, float]]:
    """Prints ratios[problem][measure], and returns them with their summary's rows added."""
    if not ratios:
        return {}
    columns = {key: [row[key] for row in ratios.values()] for key in next(iter(ratios.values()))}
    rows = ratios | {
        "geometric mean": {key: statistics.geometric_mean(v) for key, v in columns.items()},
        "worst": {key: worst(values) for key, values in columns.items()},
    }
    print(f"\n{title}")
    print_row("", columns)
    for name, row in rows.items():
        print_row(name, (f"{ratio:.2f}x" for ratio in row.values()))
    return rows
