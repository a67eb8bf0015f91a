"""One seed of the comparison with PostgreSQL. `python -m postgres --help` shows how to run more."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

import swathe
from postgres.compare import Comparison
from postgres.differences import RULES
from postgres.engines import Postgres, Swathe
from postgres.server import find_programs, running_server


@pytest.fixture(scope="module")
def comparison() -> Iterator[Comparison]:
    programs = find_programs() or pytest.skip("Debian's postgresql package is not installed")
    with running_server(programs) as server, swathe.connect() as connection:
        comparison = Comparison(Postgres(server), Swathe(connection), seed=1)
        comparison.run(rounds=3)
        yield comparison


def test_only_documented_differences(comparison: Comparison) -> None:
    if comparison.report.problems:
        pytest.fail(comparison.report.describe(), pytrace=False)


def test_every_shared_function_is_compared(comparison: Comparison) -> None:
    assert len(comparison.catalog.shared_names) > 150
    assert comparison.catalog.shared_names - comparison.report.covered == set()


def test_most_cases_need_no_rule(comparison: Comparison) -> None:
    assert comparison.report.allowed.total() < comparison.report.cases / 8


def test_rules_are_those_of_the_manual() -> None:
    page = (Path(__file__).parents[1] / "docs" / "postgresql.md").read_text()
    assert set(re.findall(r"\| `([a-z-]+)` \|$", page, re.MULTILINE)) == set(RULES)
