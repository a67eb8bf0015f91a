"""Reads and checks the .test files under tests/sql. CONTRIBUTING.md describes their format."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import swathe


@dataclass(frozen=True)
class Record:
    line: int
    conditions: list[list[str]]
    """Each is "skipif" or "onlyif", and then names of modes."""
    head: list[str]
    sql: str
    expected: list[str]

    def runs_in(self, mode: str) -> bool:
        return all((mode in modes) == (word == "onlyif") for word, *modes in self.conditions)


def read_records(path: Path) -> Iterator[Record]:
    numbered = enumerate(path.read_text(encoding="utf-8").split("\n"), 1)
    for filled, group in groupby(numbered, key=lambda entry: entry[1] != ""):
        block = list(group)
        conditions = []
        while block and block[0][1].startswith(("#", "skipif ", "onlyif ")):
            if not (line := block.pop(0)[1]).startswith("#"):
                conditions.append(line.partition("#")[0].split())
        if filled and block:
            head, *body = (line for _, line in block)
            cut = body.index("----") if "----" in body else len(body)
            sql = "\n".join(body[:cut])
            yield Record(block[0][0], conditions, head.split(), sql, body[cut + 1 :])


def _same_value(kind: str, got: str, expected: str) -> bool:
    if got == expected or kind != "R":
        return got == expected
    try:
        return math.isclose(float(got), float(expected), rel_tol=1e-9)
    except ValueError:
        return False


def _same_row(kinds: str, got: Sequence[str], expected: Sequence[str]) -> bool:
    return len(got) == len(expected) and all(map(_same_value, kinds, got, expected))


def _shown(value: str | None) -> str:
    if value is None:
        return "NULL"
    return value.replace("\n", "\\n").replace("\t", "\\t") or "(empty)"


def _check_query(con: swathe.Connection, record: Record) -> str | None:
    _, kinds, *options = record.head
    result = con.sql(record.sql)
    if len(result.columns) != len(kinds):
        return f"expected {len(kinds)} columns, got {len(result.columns)}"
    got = [[_shown(value) for value in row] for row in result.text()]
    expected = [line.split("\t") for line in record.expected]
    if options == ["rowsort"]:
        got, expected = sorted(got), sorted(expected)
    elif options:
        return f"unknown options {options}"
    pairs = zip(got, expected, strict=False)
    if len(got) == len(expected) and all(_same_row(kinds, *pair) for pair in pairs):
        return None
    return "\n".join(["expected:", *record.expected, "got:", *map("\t".join, got[:40])])


def _run_to_end(con: swathe.Connection, sql: str) -> None:
    result = con.sql(sql)
    if result.columns:
        result.text()


def _check_error(con: swathe.Connection, record: Record) -> str | None:
    try:
        _run_to_end(con, record.sql)
    except swathe.InternalError:
        raise
    except swathe.Error as error:
        # The line of SQL is left out, since the expected words might be found in it.
        text = f"{error.sqlstate}: {str(error).splitlines()[0]} {error.hint or ''}"
        missing = [part for part in record.head[2:] + record.expected if part not in text]
        return f"expected an error with {missing}, got {text}" if missing else None
    return "expected an error"


def check(con: swathe.Connection, record: Record) -> str | None:
    """Runs a record, and returns what is wrong with its outcome, if anything."""
    try:
        match record.head:
            case ["statement", "ok"]:
                return _run_to_end(con, record.sql)
            case ["statement" | "query", "error", *_]:
                return _check_error(con, record)
            case ["query", _, *_]:
                return _check_query(con, record)
            case _:
                return f"unknown record {' '.join(record.head)!r}"
    except swathe.Error as error:
        return f"{error.sqlstate}: {error}"
