"""DuckDB's answers, and how another engine's are compared with them.

Rows that tie under ORDER BY may come in any order, and a LIMIT or OFFSET that cuts through a tie
may keep any of its rows. So an answer is a sequence of ties, each with all its rows. They are found
by running the query twice, with ties broken in opposite ways: a tie ends wherever both runs have
given the same rows so far. The runs go a little past the limit, or to the end if the last tie does.
"""

import hashlib
import math
import os
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy
import psutil
import pyarrow
import pyarrow.compute
import pyarrow.parquet

from .data import load_statement

if TYPE_CHECKING:
    import duckdb

Row = tuple[Any, ...]

# Sums of floating-point numbers depend on the order of the rows.
FLOAT_TOLERANCE = 1e-9
# Most ties end within this many rows after a LIMIT.
ROWS_PAST_LIMIT = 20_000
# Each answer that is being made needs the memory of a whole query.
MOST_AT_ONCE = 4
# Makes DuckDB order NULLs and divide integers as PostgreSQL does.
LIKE_POSTGRESQL = (
    "SET default_null_order = 'nulls_last_on_asc_first_on_desc'; SET integer_division = true"
)


def rows_of(table: pyarrow.Table) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _same(got: Any, expected: Any, tolerance: float) -> bool:
    if got is None or not isinstance(expected, float | Decimal):
        return bool(got == expected)
    if isinstance(expected, float) or isinstance(got, float):
        tolerance = max(tolerance, FLOAT_TOLERANCE)
    if not tolerance:
        return bool(got == expected)
    return math.isclose(got, expected, rel_tol=tolerance, abs_tol=tolerance)


def _is_exact(column: pyarrow.ChunkedArray) -> bool:
    return not (pyarrow.types.is_floating(column.type) or pyarrow.types.is_decimal(column.type))


@dataclass(frozen=True)
class Tie:
    rows: pyarrow.Table
    count: int
    """How many of them are in the result."""

    def stranger(self, got: Sequence[Row], tolerance: float) -> Row | None:
        """A row of `got` that is not one of the tie's, each of which may be used once."""
        exact = [i for i, column in enumerate(self.rows.columns) if _is_exact(column)]
        rows = self.rows
        for i in exact if len(rows) > 1000 + len(got) else []:
            # Only a shortcut, which values of another type can do without.
            with suppress(pyarrow.ArrowException, OverflowError):
                values = pyarrow.array([row[i] for row in got], rows.column(i).type)
                rows = rows.filter(pyarrow.compute.is_in(rows.column(i), values))
        unused = defaultdict(list)
        for row in rows_of(rows):
            unused[tuple(row[i] for i in exact)].append(row)
        for row in got:
            alike = unused[tuple(row[i] for i in exact)]
            for other in alike:
                if all(_same(a, b, tolerance) for a, b in zip(row, other, strict=True)):
                    alike.remove(other)
                    break
            else:
                return row
        return None


@dataclass(frozen=True)
class Answer:
    ties: list[Tie]

    def __len__(self) -> int:
        return sum(tie.count for tie in self.ties)

    def difference(self, got: Sequence[Row], tolerance: float = 0) -> str | None:
        """How `got` is wrong, if it is. Without a tolerance, decimals must be equal."""
        if len(got) != len(self):
            return f"expected {len(self)} rows, got {len(got)}"
        start = 0
        for tie in self.ties:
            if len(got[start]) != tie.rows.num_columns:
                return f"expected {tie.rows.num_columns} columns, got {len(got[start])}"
            if row := tie.stranger(got[start : start + tie.count], tolerance):
                others = f" or one of {len(tie.rows) - 1} more" * (len(tie.rows) > 1)
                expected = rows_of(tie.rows[:1])[0]
                return f"wrong row after {start}: expected {expected}{others}, got {row}"
            start += tie.count
        return None


def _has_order_by(sql: str) -> bool:
    """At the end, and not within parentheses."""
    *before, after = re.split(r"\bORDER\s+BY\b", sql, flags=re.IGNORECASE)
    return bool(before) and after.count("(") == after.count(")")


def _find_ties(con: "duckdb.DuckDBPyConnection", body: str, end: int | None) -> tuple[Any, Any]:
    """A query's rows, at least to the tie that has row `end`, and the number of each one's tie."""
    positions = range(1, len(con.sql(body).columns) + 1)

    def fetch(sql: str) -> pyarrow.Table:
        return pyarrow.table(con.sql(sql)).rename_columns([f"c{i}" for i in positions])

    def run(direction: str, limit: int | None) -> tuple[pyarrow.Table, Any]:
        keys = "".join(f", {i} {direction}" for i in positions)
        rows = fetch(f"{body}\n{keys}" + (f" LIMIT {limit}" if limit else ""))
        hashed = con.from_arrow(rows).select(f"hash(hash({', '.join(rows.column_names)}))")
        return rows, numpy.cumsum(pyarrow.table(hashed).column(0).to_numpy())

    if not _has_order_by(body):
        rows = fetch(body)
        return rows, numpy.zeros(len(rows), int)
    for limit in [end + ROWS_PAST_LIMIT, None] if end else [None]:
        rows, forward = run("ASC NULLS LAST", limit)
        ends = forward == run("DESC NULLS FIRST", limit)[1]
        if not len(rows) or ends[min(end or len(rows), len(rows)) - 1 :].any():
            return rows, numpy.cumsum(ends) - ends
    raise ValueError(f"DuckDB gave different rows in two runs of {body}")


def _run_with_ties(con: "duckdb.DuckDBPyConnection", sql: str) -> pyarrow.Table:
    """The rows of the result's ties, then each one's tie and whether it is within the limit."""
    limit = re.search(r"\bLIMIT\s+(\d+)(?:\s+OFFSET\s+(\d+))?\s*$", sql, re.IGNORECASE)
    offset = int(limit[2] or 0) if limit else 0
    end = offset + int(limit[1]) if limit else None
    rows, tie = _find_ties(con, sql[: limit.start()] if limit else sql, end)
    within = numpy.zeros(len(rows), bool)
    within[offset:end] = True
    marked = rows.append_column("tie", [tie]).append_column("within", [within])
    return marked.filter(numpy.isin(tie, tie[within]))


def _keep_answer(sql: str, files: Mapping[str, Path], kept: Path, at_once: int) -> None:
    import duckdb

    kept.parent.mkdir(exist_ok=True)
    memory = f"{psutil.virtual_memory().total * 2 // 3 // at_once}B"
    with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
        # On one thread, two runs add floating-point numbers in the same order.
        config: dict[str, Any] = {"threads": 1, "memory_limit": memory, "temp_directory": scratch}
        with duckdb.connect(config=config) as con:
            con.execute(f"{LIKE_POSTGRESQL}; SET enable_progress_bar = false")
            for table, path in files.items():
                if table.lower() in sql.lower():
                    con.execute(load_statement(table, path, "parquet"))
            partial = Path(scratch) / kept.name
            pyarrow.parquet.write_table(_run_with_ties(con, sql), partial)
        partial.rename(kept)


def expected_answers(queries: Mapping[str, str], files: Mapping[str, Path]) -> dict[str, Answer]:
    """Makes several at a time. Leaves out the queries on which DuckDB fails, and says so."""
    import duckdb

    at_once = min(len(os.sched_getaffinity(0)), MOST_AT_ONCE)

    def attempt(name: str) -> Answer | None:
        try:
            return expected_answer(queries[name], files, at_once)
        except duckdb.Error as error:
            print(f"Leaving out {name}, on which DuckDB fails: {error}", file=sys.stderr)
            return None

    with ThreadPoolExecutor(at_once) as pool:
        answers = zip(queries, pool.map(attempt, queries), strict=True)
        return {name: answer for name, answer in answers if answer is not None}


def expected_answer(sql: str, files: Mapping[str, Path], at_once: int = 1) -> Answer:
    """DuckDB's answer, which is kept beside the data after the first time."""
    name = hashlib.sha256(sql.encode()).hexdigest()[:16]
    kept = next(iter(files.values())).parent / "ties" / f"{name}.parquet"
    if not kept.exists():
        _keep_answer(sql, files, kept, at_once)
    marked = pyarrow.parquet.ParquetFile(kept).read()
    rows, within = marked.drop_columns(["tie", "within"]), marked["within"].to_numpy()
    _, starts, sizes = numpy.unique(marked["tie"].to_numpy(), return_index=True, return_counts=True)
    spans = map(slice, starts.tolist(), (starts + sizes).tolist())
    return Answer([Tie(rows[span], int(within[span].sum())) for span in spans])
