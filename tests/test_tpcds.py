"""TPC-DS's 99 queries against DuckDB's answers.

For other sizes: pytest tests/test_tpcds.py --tpcds-scale 1
"""

from collections.abc import Iterator

import pytest

import swathe
from bench.data import Files
from bench.suites import TPCDS
from benchmarks import check_in_all_modes, load, queries_of


@pytest.fixture(scope="module")
def files(pytestconfig: pytest.Config) -> Files:
    return TPCDS.generate(*map(pytestconfig.getoption, ["--tpcds-scale", "--bench-data"]))


@pytest.fixture(scope="module", params=["tables", "parquet"])
def loaded(request: pytest.FixtureRequest, files: Files) -> Iterator[swathe.Connection]:
    yield from load(files, request.param)


@pytest.mark.parametrize("sql", queries_of(TPCDS))
def test_query(loaded: swathe.Connection, files: Files, sql: str) -> None:
    check_in_all_modes(loaded, sql, files)
