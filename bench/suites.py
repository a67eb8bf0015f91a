"""The benchmarks: each one's data and queries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import hits, operators
from .data import ROOT, Files, corpus_queries, generate_tpc, read_queries, tpc_queries


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    """With a place for the size."""
    label: str
    """The same for a chart, and shorter."""
    generate: Callable[[str, Path], Files]
    """Takes a size, and the folder that holds all generated data."""
    queries: Callable[[], dict[str, str]]
    """Gives none if they are not at hand."""
    counts_rows: bool = False
    """Whether its size is a number of rows, rather than a scale factor."""

    def label_for(self, size: str) -> str:
        return self.label.format(f"{int(size):,}" if self.counts_rows else size)

    @property
    def missing(self) -> str:
        return f"no queries for {self.name}: they are read from $SWATHE_CORPUS/queries/{self.name}"


def _tpc(name: str, title: str) -> Suite:
    return Suite(
        name,
        title + " data at scale factor {}",
        title + " SF{}",
        partial(generate_tpc, name),
        partial(tpc_queries, name),
    )


TPCH = _tpc("tpch", "TPC-H")
TPCDS = _tpc("tpcds", "TPC-DS")
CLICKBENCH = Suite(
    "clickbench",
    "ClickBench's queries on {} synthetic rows",
    "ClickBench, {} synthetic rows",
    hits.generate,
    partial(corpus_queries, "clickbench"),
    counts_rows=True,
)
WINDOWS = Suite(
    "windows",
    "Window queries on TPC-H data at scale factor {}",
    "Window functions, SF{}",
    TPCH.generate,
    partial(read_queries, ROOT / "bench" / "queries" / "windows", "*.sql"),
)


def _arithmetic_queries() -> dict[str, str]:
    first = {name: sql for name, sql in TPCH.queries().items() if name == "q01"}
    return first | read_queries(ROOT / "bench" / "queries" / "compiled", "*.sql")


COMPILED = Suite(
    "compiled",
    "Arithmetic over TPC-H's lineitem at scale factor {}",
    "Arithmetic, SF{}",
    lambda size, folder: {"lineitem": TPCH.generate(size, folder)["lineitem"]},
    _arithmetic_queries,
)
OPERATORS = [
    Suite(
        layout.name,
        f"Operators on {{}} {layout.order} rows" + " with NULLs" * layout.nulls,
        f"Operators, {{}} {layout.order} rows" + " with NULLs" * layout.nulls,
        layout.generate,
        operators.queries,
        counts_rows=True,
    )
    for layout in operators.LAYOUTS
]
SUITES = {suite.name: suite for suite in (TPCH, TPCDS, CLICKBENCH, WINDOWS, COMPILED, *OPERATORS)}


def sample_queries() -> dict[str, str]:
    """A few queries of our own over TPC-H's tables."""
    return read_queries(ROOT / "bench" / "queries", "*.sql")
