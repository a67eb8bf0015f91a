"""Runs the queries on one engine, from one source, and checks the answers."""

import math
import statistics
import sys
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from .answers import Answer, Row
from .engines import ENGINES, Setup
from .worker import QueryFailed, Worker, WorkerLost


@dataclass(frozen=True)
class Workload:
    files: Mapping[str, Path]
    queries: Mapping[str, str]
    answers: Mapping[str, Answer]
    repeats: int
    time_limit: float
    enough_seconds: float = math.inf
    """A query is not run again once its runs have taken this long in all."""


@dataclass
class Timing:
    seconds: list[float] = field(default_factory=list)
    """The first run, then the warm ones."""
    problem: str | None = None

    @property
    def first(self) -> float:
        return self.seconds[0]

    @property
    def warm(self) -> float:
        return statistics.median(self.seconds[1:] or self.seconds)


@dataclass
class Measurement:
    engine: str
    source: str
    threads: int
    version: str = ""
    load_seconds: float | None = None
    loaded_bytes: int = 0
    peak_bytes: int = 0
    queries: dict[str, Timing] = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        queries = {name: Timing(**timing) for name, timing in data["queries"].items()}
        return cls(**{**data, "queries": queries})


def _time_query(worker: Worker, name: str, workload: Workload, engine: str) -> Timing:
    """Checks the answer of each of swathe's runs, and of a peer's first."""
    timing, sql = Timing(), workload.queries[name]
    checked: list[Row] | None = None
    while len(timing.seconds) <= workload.repeats and not timing.problem:
        if timing.seconds and sum(timing.seconds) >= workload.enough_seconds:
            break
        if timing.seconds and not engine.startswith("swathe"):
            timing.seconds.append(worker.time(sql, workload.time_limit))
            continue
        seconds, rows = worker.run(sql, workload.time_limit)
        timing.seconds.append(seconds)
        if rows != checked:
            timing.problem = workload.answers[name].difference(rows, ENGINES[engine].tolerance)
            checked = rows
    return timing


def _record(result: Measurement, name: str, timing: Timing) -> None:
    result.queries[name] = timing
    outcome = (
        timing.problem or f"{timing.first * 1e3:9.1f} ms first {timing.warm * 1e3:9.1f} ms warm"
    )
    print(f"{result.engine} {result.source} x{result.threads} {name} {outcome}", file=sys.stderr)


def _use_worker(worker: Worker, result: Measurement, workload: Workload) -> None:
    """Runs the remaining queries, or those up to one that the worker does not survive."""
    remaining = [name for name in workload.queries if name not in result.queries]
    try:
        result.version = worker.version()
        result.load_seconds = worker.load(workload.files)
    except (QueryFailed, WorkerLost) as error:
        for name in remaining:
            _record(result, name, Timing(problem=f"could not load: {error}"))
        return
    result.loaded_bytes = worker.resident_memory()
    for name in remaining:
        try:
            timing = _time_query(worker, name, workload, result.engine)
        except QueryFailed as error:
            timing = Timing(problem=str(error))
        except WorkerLost as error:
            return _record(result, name, Timing(problem=str(error)))
        _record(result, name, timing)
        result.peak_bytes = max(result.peak_bytes, worker.peak_memory())


def _read_into_page_cache(path: Path) -> None:
    with path.open("rb", buffering=0) as file:
        while file.read(1 << 22):
            pass


def measure(setup: Setup, workload: Workload) -> Measurement:
    result = Measurement(setup.engine, setup.source, setup.threads)
    paths = list(workload.files.values())
    for path in paths:
        _read_into_page_cache(path)
    while len(result.queries) < len(workload.queries):
        with closing(Worker(setup, paths[0].parent)) as worker:
            _use_worker(worker, result, workload)
    return result


def least_time(con: Any, sql: str, repeats: int) -> tuple[float, Any]:
    """In seconds, on a connection in this process, and the rows."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = con.execute(sql).fetchall()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer
