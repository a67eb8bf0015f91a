"""Draws results as an SVG chart: swathe's speed over the fastest peer's, with a dot for each query.

To draw and sum up several runs together: python -m bench.chart CHART.svg RESULTS.json...
"""

import argparse
import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

from . import standings
from .report import FIRST, WARM
from .results import read_results
from .standings import Standing

WIDTH, MARGIN, TOP, ROW = 880, 18, 122, 22
PLOT_LEFT, PLOT_RIGHT = 140, 560
WARM_AT, PEER_AT, FIRST_AT, LOST_AT = 626, 636, 786, WIDTH - MARGIN
TICKS = [1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 32]
NAMES = {
    "parquet": "Parquet",
    "duckdb": "DuckDB",
    "duckdb-file": "DuckDB, file",
    "duckdb-cli": "DuckDB",
    "datafusion": "DataFusion",
    "chdb": "chDB",
}
# The chart has its own background, since a page's theme need not be the one that the browser asks
# for. Blue and orange stay distinct for readers who confuse red and green.
LIGHT = {"page": "#fff", "ink": "#1f2328", "faint": "#59636e", "grid": "#d1d9e0"}
LIGHT |= {"win": "#0969da", "loss": "#c93c00"}
DARK = {"page": "#0d1117", "ink": "#f0f6fc", "faint": "#9198a1", "grid": "#3d444d"}
DARK |= {"win": "#4493f8", "loss": "#ff8c42"}


def _style(colours: dict[str, str]) -> str:
    return "".join(f".{name}{{fill:{colour}}}" for name, colour in colours.items())


def _x(ratio: float) -> float:
    place = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * min(max(place, 0), 1), 1)


def _text(x: float, y: float, text: str, kind: str = "ink", anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(text)}</text>'


def _box(x: float, y: float, width: float, height: float, kind: str) -> str:
    return f'<rect x="{x:g}" y="{y}" width="{width:g}" height="{height}" class="{kind}"/>'


def _name(name: str) -> str:
    return NAMES.get(name, name.capitalize())


def _outcome(ratio: float) -> str:
    return "win" if ratio >= 1 else "loss"


def _figure(x: float, y: float, ratio: float) -> str:
    digits = 2 if ratio < 1.1 else 1
    return _text(x, y, f"{ratio:.{digits}f}x", f"{_outcome(ratio)} bold", "end")


def _heading(machine: str) -> Iterator[str]:
    yield _text(MARGIN, 30, "swathe's speed over the fastest peer's", "ink title")
    legend = "A dot is one query's warm time, and the bar is their geometric mean."
    yield _text(MARGIN, 51, f"{legend} A dot on an edge may lie beyond it.", "faint")
    yield _text(MARGIN, 69, machine, "faint")
    yield _text(_x(1) - 8, TOP - 26, "swathe is slower", "loss bold", "end")
    yield _text(_x(1) + 8, TOP - 26, "swathe is faster", "win bold")
    for tick in TICKS:
        label = f"{tick:g}x" if tick >= 1 else f"1/{1 / tick:g}"
        yield _text(_x(tick), TOP - 8, label, "faint", "middle")
    yield _text(WARM_AT, TOP - 8, "Warm", "faint", "end")
    yield _text(PEER_AT, TOP - 8, "Peer", "faint")
    yield _text(FIRST_AT, TOP - 8, "First run", "faint", "end")
    yield _text(LOST_AT, TOP - 8, "Lost", "faint", "end")


def _row(standing: Standing, top: int) -> Iterator[str]:
    peer, each = standing.fastest_peer(WARM)
    mean, middle, baseline = geometric_mean(each.values()), top + ROW // 2, top + ROW // 2 + 4
    yield _text(MARGIN + 10, baseline, _name(standing.source))
    yield _box(PLOT_LEFT, top, _x(1) - PLOT_LEFT, ROW, "loss shade")
    for tick in TICKS:
        yield _box(_x(tick) - 0.5, top, 1, ROW, "faint" if tick == 1 else "grid")
    for place, ratio in enumerate(each.values()):
        at = f'cx="{_x(ratio)}" cy="{middle + place * 5 % 13 - 6}"'
        yield f'<circle {at} r="2.6" class="{_outcome(ratio)} dot"/>'
    yield _box(_x(mean) - 1.5, top + 1, 3, ROW - 2, "ink")
    yield _figure(WARM_AT, baseline, mean)
    yield _text(PEER_AT, baseline, _name(peer))
    yield _figure(FIRST_AT, baseline, geometric_mean(standing.fastest_peer(FIRST)[1].values()))
    # A query that swathe fails has no dot, but is lost all the same.
    lost = sum(ratio < 1 for ratio in each.values()) + standing.failures
    tally = f"{lost} of {len(each) + standing.failures}"
    yield _text(LOST_AT, baseline, tally, "loss" if lost else "faint", "end")


def draw(rows: Sequence[Standing], machine: str) -> str:
    parts, y = list(_heading(machine)), TOP
    for suite, members in groupby(rows, lambda standing: standing.suite):
        parts.append(_text(MARGIN, y + ROW - 5, suite, "ink bold"))
        y += ROW + 2
        for standing in members:
            parts += _row(standing, y)
            y += ROW
    height = y + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" font-size="12.5" '
            'font-family="Helvetica, Arial, DejaVu Sans, sans-serif">',
            "<style>.bold,.title{font-weight:bold}.title{font-size:17px}"
            f".dot{{opacity:.7}}.shade{{opacity:.08}}{_style(LIGHT)}",
            f"@media (prefers-color-scheme: dark){{{_style(DARK)}}}</style>",
            f'<rect width="{WIDTH}" height="{height}" rx="8" class="page"/>',
            *parts,
            "</svg>\n",
        ]
    )


def sum_up(results: Sequence[Path], chart: Path) -> str:
    """Draws the chart, and gives the summary in Markdown."""
    machine, suites = read_results(results)
    rows = list(standings.standings_of(suites))
    chart.write_text(draw(rows, machine))
    return standings.render(rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.chart", description=__doc__)
    parser.add_argument("chart", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    args = parser.parse_args()
    print(sum_up(args.results, args.chart))


if __name__ == "__main__":
    main()
