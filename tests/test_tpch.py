"""TPC-H's 22 queries, and our own few on the same data, against DuckDB's answers.

For other sizes: pytest tests/test_tpch.py --tpch-scale 1
"""

from collections.abc import Iterator
from pathlib import Path

import pytest

import swathe
from bench import tpch
from bench.answers import expected_answer, rows_of

STANDARD = tpch.standard_queries()
QUERIES = {**STANDARD, **tpch.sample_queries()}
MISSING = pytest.param("standard", marks=pytest.mark.skip(reason=tpch.NO_QUERIES))

MODES = {
    "all_threads": "RESET threads; RESET direct_addressing",
    "one_thread": "SET threads = 1; RESET direct_addressing",
    "no_direct_addressing": "RESET threads; SET direct_addressing = off",
}


@pytest.fixture(scope="module")
def files(pytestconfig: pytest.Config) -> dict[str, Path]:
    folder = pytestconfig.getoption("--tpch-data") or tpch.DATA
    return tpch.generate(pytestconfig.getoption("--tpch-scale"), folder)


@pytest.fixture(scope="module", params=["tables", "parquet"])
def loaded(request: pytest.FixtureRequest, files: dict[str, Path]) -> Iterator[swathe.Connection]:
    with swathe.connect() as con:
        for table, path in files.items():
            con.execute(tpch.load_statement(table, path, request.param))
        yield con


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", [*QUERIES] if STANDARD else [*QUERIES, MISSING])
def test_query(loaded: swathe.Connection, files: dict[str, Path], name: str, mode: str) -> None:
    loaded.execute(MODES[mode])
    got = rows_of(loaded.sql(QUERIES[name]).arrow())
    assert expected_answer(QUERIES[name], files).difference(got) is None
