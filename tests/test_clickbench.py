"""ClickBench's 43 queries on synthetic rows, against DuckDB's answers.

For other sizes: pytest tests/test_clickbench.py --clickbench-rows 1000000
"""

import re
from collections.abc import Iterator

import pytest

import swathe
from bench.answers import expected_answer, rows_of
from bench.data import Files
from bench.suites import CLICKBENCH
from benchmarks import check_in_all_modes, load, queries_of


@pytest.fixture(scope="module")
def files(pytestconfig: pytest.Config) -> Files:
    return CLICKBENCH.generate(*map(pytestconfig.getoption, ["--clickbench-rows", "--bench-data"]))


@pytest.fixture(scope="module", params=["tables", "parquet"])
def loaded(request: pytest.FixtureRequest, files: Files) -> Iterator[swathe.Connection]:
    yield from load(files, request.param)


@pytest.mark.parametrize("sql", queries_of(CLICKBENCH))
def test_query(loaded: swathe.Connection, files: Files, sql: str) -> None:
    check_in_all_modes(loaded, sql, files)


@pytest.mark.parametrize("sql", queries_of(CLICKBENCH))
def test_filters_match_rows(pytestconfig: pytest.Config, files: Files, sql: str) -> None:
    if int(pytestconfig.getoption("--clickbench-rows")) < 10**6:
        sql = re.split(" HAVING | OFFSET ", sql)[0]  # These ask for more rows than there are.
    answer = expected_answer(sql, files)
    assert len(answer) > 0
    assert rows_of(answer.ties[0].rows[:1]) != [(0,)]
