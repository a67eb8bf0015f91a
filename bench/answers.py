"""DuckDB's answers, and how another engine's are compared with them."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from . import tpch

Row = tuple[Any, ...]

# Sums of floating-point numbers depend on the order of the rows.
FLOAT_TOLERANCE = 1e-9


def rows_of(table: pyarrow.Table) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _same(got: Any, expected: Any, tolerance: float) -> bool:
    if got is None or not isinstance(expected, float | Decimal):
        return bool(got == expected)
    if isinstance(expected, float):
        tolerance = max(tolerance, FLOAT_TOLERANCE)
    if not tolerance:
        return bool(got == expected)
    return math.isclose(got, expected, rel_tol=tolerance, abs_tol=tolerance)


@dataclass(frozen=True)
class Answer:
    rows: list[Row]
    order: list[int]
    """The columns of ORDER BY. Rows that tie on them may come in any order."""

    def difference(self, got: Sequence[Row], tolerance: float = 0) -> str | None:
        """How `got` is wrong, if it is. Without a tolerance, decimals must be equal."""
        if len(got) != len(self.rows):
            return f"expected {len(self.rows)} rows, got {len(got)}"
        if not got:
            return None
        everything = range(len(self.rows[0]))
        if len(got[0]) != len(everything):
            return f"expected {len(everything)} columns, got {len(got[0])}"
        # Line rows up by their exact columns first, since the others may differ a little.
        keys = sorted(everything, key=lambda i: isinstance(self.rows[0][i], float | Decimal))

        def aligned(rows: Sequence[Row]) -> list[Row]:
            return sorted(rows, key=lambda row: [(row[i] is None, row[i]) for i in keys])

        checks: list[tuple[str, Sequence[int], Sequence[Row], Sequence[Row]]] = [
            ("value", everything, aligned(got), aligned(self.rows)),
            ("order", self.order, got, self.rows),
        ]
        for what, columns, mine, theirs in checks:
            for a, b in zip(mine, theirs, strict=True):
                if not all(_same(a[i], b[i], tolerance) for i in columns):
                    return f"wrong {what}: expected {b}, got {a}"
        return None


def _order_columns(sql: str, names: list[str]) -> list[int]:
    """Takes all columns, unless the query ends with an ORDER BY of plain output names."""
    clause = re.search(r"ORDER BY([\w\s,]+?)(LIMIT\s+\d+)?\s*$", sql, re.IGNORECASE)
    keys = [key.split()[0] for key in clause[1].split(",")] if clause else []
    known = keys and all(key in names for key in keys)
    return [names.index(key) for key in keys] if known else list(range(len(names)))


def expected_answer(sql: str, files: Mapping[str, Path]) -> Answer:
    """DuckDB's answer, which is kept beside the data after the first time."""
    name = hashlib.sha256(sql.encode()).hexdigest()[:16]
    kept = files["lineitem"].parent / "answers" / f"{name}.parquet"
    if not kept.exists():
        import duckdb

        with duckdb.connect() as con:
            for table, path in files.items():
                con.execute(tpch.load_statement(table, path, "parquet"))
            kept.parent.mkdir(exist_ok=True)
            pyarrow.parquet.write_table(pyarrow.table(con.sql(sql)), kept.with_suffix(".partial"))
        kept.with_suffix(".partial").rename(kept)
    answer = pyarrow.parquet.ParquetFile(kept).read()
    return Answer(rows_of(answer), _order_columns(sql, answer.column_names))
