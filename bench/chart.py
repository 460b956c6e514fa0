"""Draws the README's chart, docs/speed.svg, from the tables of docs/performance.md.

Run it after changing that page: python3 bench/chart.py
"""

import math
import re
import statistics
from dataclasses import dataclass
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
MEAN_ROW = "Times better"


@dataclass(frozen=True)
class Series:
    """One column of a table, from the row `first` down to the next mean or the table's end."""

    label: str
    peer: str
    heading: str
    first: str
    column: str


CUDSS = "GPU, beside cuDSS"
CUSPARSE = "GPU, beside cuSPARSE"
CUSOLVER = "GPU, beside cuSOLVER"
CUPY = "GPU, beside CuPy"
PARDISO = "CPU, beside MKL PARDISO"
WIDE = "400 x 16,000 complex128"
GROUPS = {
    "On an H100": [
        Series("Cholesky, matrix to solution", "cuDSS", CUDSS, "hex27-41", "Once through"),
        Series("Cholesky, new values", "cuDSS", CUDSS, "hex27-41", "Factor again"),
        Series("LDL and LU, matrix to solution", "cuDSS", CUDSS, "kkt-400", "Once through"),
        Series("LDL and LU, new values", "cuDSS", CUDSS, "kkt-400", "Factor again"),
        Series("CG with its set-up", "cuSPARSE", CUSPARSE, "hex27-41", "`auto`"),
        Series("Triangular solves", "cuSPARSE", CUSPARSE, "hex27-41", "L and its transpose"),
        Series("R of a QR, on the GPU", "cuSOLVER", CUSOLVER, WIDE, "On the GPU"),
        Series("R of a QR, host to host", "cuSOLVER", CUSOLVER, WIDE, "Pageable, both ways"),
        Series("Counts to neighbors", "CuPy, PyTorch", CUPY, "stress-50k", "Whole"),
        Series("Neighbors alone", "CuPy, PyTorch", CUPY, "stress-50k", "kNN alone"),
    ],
    "On two CPU cores": [
        Series("Cholesky, matrix to solution", "PARDISO, CHOLMOD", PARDISO, "hex27-41", "Once"),
        Series("LDL and LU, matrix to solution", "PARDISO", PARDISO, "kkt-400", "Once"),
        Series("CG with its set-up", "PyAMG", "CPU, beside PyAMG", "lap2d-1000", "`auto`"),
        Series("R of a QR", "LAPACK", "CPU, beside LAPACK", WIDE, "Two cores"),
        Series("Counts to neighbors", "scanpy", "CPU, beside scanpy", "pbmc3k", "Whole"),
    ],
}

WIDTH = 820
MARGIN = 20
ROW_HEIGHT = 24
ROWS_TOP = 72
PEER_LEFT = 250
AXIS_LEFT = 400
AXIS_RIGHT = 740
LEAST_RATIO = 0.8
TICKS = [1, 2, 5, 10, 20, 50]

# The chart brings its own background, so it is legible whichever theme surrounds it.
LIGHT = {"paper": "#ffffff", "ink": "#1f2328", "faint": "#59636e", "bar": "#9cc7f5"}
DARK = {"paper": "#0d1117", "ink": "#f0f6fc", "faint": "#9198a1", "bar": "#1f5fae"}


def first_table(page: str, heading: str) -> list[list[str]]:
    """The cells of the first table under the heading that starts so."""
    found = re.search(rf"(?m)^#+ {re.escape(heading)}.*\n(?:[^|\n].*\n|\n)*?((?:\|.*\n)+)", page)
    if not found:
        raise ValueError(f"performance.md has no table under a heading '{heading}'")
    return [[cell.strip(" *") for cell in row.split("|")[1:-1]] for row in found[1].splitlines()]


def measured(page: str, series: Series) -> tuple[list[float], float]:
    """Each problem's ratio, and their geometric mean: as the page states it, if it does."""
    table = first_table(page, series.heading)
    column = [title.startswith(series.column) for title in table[0]].index(True)
    ratios: list[float] = []
    for row in table[[row[0] for row in table].index(series.first) :]:
        if row[0].startswith(MEAN_ROW):
            return ratios, checked_mean(float(row[column]), ratios, series)
        if row[column]:
            ours, theirs = (float(time.replace(",", "")) for time in row[column].split("/"))
            ratios.append(theirs / ours)
    return ratios, statistics.geometric_mean(ratios)


def checked_mean(stated: float, ratios: list[float], series: Series) -> float:
    mean = statistics.geometric_mean(ratios)
    if not math.isclose(stated, mean, rel_tol=0.05):
        raise ValueError(f"{series.label}: the page says {stated}, but its times give {mean:.3g}")
    return stated


def shape(tag: str, paint: str, content: str = "", **attributes: float | str) -> str:
    listed = " ".join(f'{name.replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f'<{tag} class="{paint}" fill="{LIGHT[paint]}" {listed}>{escape(content)}</{tag}>'


@dataclass(frozen=True)
class Axis:
    """Logarithmic, from LEAST_RATIO or less to the last tick or more."""

    least: float
    most: float

    def place(self, ratio: float) -> int:
        share = math.log(ratio / self.least) / math.log(self.most / self.least)
        return round(AXIS_LEFT + share * (AXIS_RIGHT - AXIS_LEFT))


def draw_row(series: Series, ratios: list[float], mean: float, axis: Axis, y: int) -> list[str]:
    left, right = sorted([axis.place(1), axis.place(mean)])
    figure = f"{mean:.0f}×" if mean >= 10 else f"{mean:.1f}×"
    return [
        shape("text", "ink", series.label, x=MARGIN + 12, y=y),
        shape("text", "faint", series.peer, x=PEER_LEFT, y=y),
        shape("rect", "bar", x=left, y=y - 12, width=right - left, height=15),
        *(shape("circle", "ink", cx=axis.place(ratio), cy=y - 4.5, r=2.5) for ratio in ratios),
        shape("text", "ink", figure, x=WIDTH - MARGIN, y=y, text_anchor="end", font_weight="bold"),
    ]


def draw_frame(axis: Axis, bottom: int) -> list[str]:
    legend = "Bars are geometric means and dots single problems, on a logarithmic scale."
    parts = [
        shape("rect", "paper", width=WIDTH, height=bottom + 32, rx=8),
        shape("text", "ink", "Times faster than the peer", x=MARGIN, y=30, font_size=17),
        shape("text", "faint", legend, x=MARGIN, y=50),
    ]
    for tick in TICKS:
        x = axis.place(tick)
        line = {"x": x, "y": ROWS_TOP, "width": 1, "height": bottom - ROWS_TOP}
        parts.append(shape("rect", "faint", "", **line, fill_opacity=1 if tick == 1 else 0.25))
        parts.append(shape("text", "faint", f"{tick}×", x=x, y=bottom + 18, text_anchor="middle"))
    return parts


def chart(page: str) -> str:
    figures = {series: measured(page, series) for group in GROUPS.values() for series in group}
    every = [ratio for ratios, _ in figures.values() for ratio in ratios]
    axis = Axis(min(LEAST_RATIO, *every), max(TICKS[-1], *every))
    rows = []
    y = ROWS_TOP - 12
    for title, group in GROUPS.items():
        y += ROW_HEIGHT + 4
        rows.append(shape("text", "ink", title, x=MARGIN, y=y, font_weight="bold"))
        for series in group:
            y += ROW_HEIGHT
            rows += draw_row(series, *figures[series], axis, y)
    bottom = y + 12
    dark = " ".join(f".{paint} {{ fill: {color} }}" for paint, color in DARK.items())
    size = f'width="{WIDTH}" height="{bottom + 32}" viewBox="0 0 {WIDTH} {bottom + 32}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        "<title>Times faster than the peer; drawn by bench/chart.py from performance.md</title>",
        f"<style>@media (prefers-color-scheme: dark) {{ {dark} }}</style>",
    ]
    return "\n".join([*head, *draw_frame(axis, bottom), *rows, "</svg>\n"])


if __name__ == "__main__":
    drawing = chart((DOCS / "performance.md").read_text(encoding="utf-8"))
    (DOCS / "speed.svg").write_text(drawing, encoding="utf-8")
