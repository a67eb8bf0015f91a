"""Measures the share of each query that only one core can run, and the speed-up that it allows.

The thread that calls swathe does all that is serial: planning, pipelines of one morsel, and the
work between parallel phases. Everything else runs on the pool. So that thread's CPU time is the
serial time, and the other threads' is the parallel time. The pool gets a thread for each imagined
core, so that the work is cut up, and merged again, as it would be on such a machine.

The profile divides the parallel time among pipelines, by how long each has lasted. One of m equal
morsels takes ceil(m / cores) turns. Tasks between pipelines are taken to spread evenly, and memory
to keep up, so the speed-up is an upper bound.
"""

import argparse
import json
import math
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from .data import DATA
from .engines import Setup, Swathe
from .report import format_table
from .suites import SUITES


@dataclass(frozen=True)
class Phase:
    name: str
    work: float
    """CPU seconds."""
    least: float
    """The seconds that it takes at best on all cores."""


def phases_of(serial: float, parallel: float, profile: dict[str, Any], cores: int) -> list[Phase]:
    """The serial phase comes first."""
    shared = [pipeline for pipeline in profile["pipelines"] if pipeline["morsels"] > 1]
    in_pipelines = sum(pipeline["elapsed_ns"] for pipeline in profile["pipelines"])
    between = max(profile["elapsed_ns"] - in_pipelines, 1)
    per_ns = parallel / (between + sum(pipeline["elapsed_ns"] for pipeline in shared))
    phases = [Phase("serial", serial, serial)]
    for pipeline in shared:
        work, morsels = pipeline["elapsed_ns"] * per_ns, pipeline["morsels"]
        name = f"{morsels} morsels: {pipeline['operators'][0]} to {pipeline['operators'][-1]}"
        phases.append(Phase(name, work, work / morsels * math.ceil(morsels / cores)))
    return [*phases, Phase("between pipelines", between * per_ns, between * per_ns / cores)]


def measure(engine: Swathe, sql: str, cores: int, repeats: int) -> list[Phase]:
    profile = json.loads(engine.rows(engine.run(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}"))[0][0])
    runs = []
    for _ in range(repeats):
        own, whole = time.thread_time(), time.process_time()
        engine.run(sql)
        own, whole = time.thread_time() - own, time.process_time() - whole
        runs.append((own, max(whole - own, 0)))
    return phases_of(*min(runs), profile, cores)


def speed_up(phases: list[Phase]) -> float:
    return sum(phase.work for phase in phases) / sum(phase.least for phase in phases)


def serial_share(phases: list[Phase]) -> float:
    return phases[0].work / sum(phase.work for phase in phases)


def render(queries: dict[str, list[Phase]], cores: int) -> str:
    rows = [["Query", "CPU, ms", "Serial, ms", "Share", f"Best on {cores} cores", "Longest phase"]]
    for name, phases in queries.items():
        times = [f"{sum(phase.work for phase in phases) * 1e3:.1f}", f"{phases[0].work * 1e3:.2f}"]
        limits = [f"{serial_share(phases):.1%}", f"{speed_up(phases):.1f}x"]
        rows.append([name, *times, *limits, max(phases, key=lambda phase: phase.least).name])
    every = [phase for phases in queries.values() for phase in phases]
    return (
        f"{format_table(rows)}\n\n"
        f"The median serial share is {median(map(serial_share, queries.values())):.1%}. "
        f"The best speed-ups have a geometric mean of "
        f"{geometric_mean(map(speed_up, queries.values())):.1f}x, "
        f"and that of the suite's total time is {speed_up(every):.1f}x."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.serial", description=__doc__)
    add = parser.add_argument
    add("suite", choices=SUITES)
    add("size", help="a scale factor, or a number of rows")
    add("--source", choices=Swathe.sources, default="tables")
    add("--cores", type=int, default=64, help="default: 64")
    add("--only", default="", metavar="REGEX", help="for the queries' names")
    add("--repeats", type=int, default=2, help="the least serial time counts (default: 2)")
    add("--data", type=Path, default=DATA, metavar="DIR")
    args = parser.parse_args()
    suite = SUITES[args.suite]
    queries = {name: sql for name, sql in suite.queries().items() if re.search(args.only, name)}
    if not queries:
        parser.error("there are no such queries")
    with tempfile.TemporaryDirectory() as scratch:
        engine = Swathe(Setup("swathe", args.source, args.cores), Path(scratch))
        for table, path in suite.generate(args.size, args.data).items():
            engine.load(table, path)
        phases = {
            name: measure(engine, sql, args.cores, args.repeats) for name, sql in queries.items()
        }
    print(render(phases, args.cores))


if __name__ == "__main__":
    main()
