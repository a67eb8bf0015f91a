"""The benchmark must notice wrong answers and overruns, and survive them."""

import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from bench import tpch
from bench.answers import Answer
from bench.engines import Setup
from bench.measure import Workload, measure

ANSWER = Answer([("a", Decimal("2.50"), 0.1), ("b", Decimal("2.50"), 0.2), ("c", 1, None)], [1])
A, B, C = ANSWER.rows


@pytest.fixture(scope="module")
def files(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Path]:
    return tpch.generate("0.001", tmp_path_factory.mktemp("data"))


def test_ties_may_come_in_any_order_and_floats_may_differ_in_their_last_bits() -> None:
    assert ANSWER.difference([B, ("a", Decimal("2.5"), 0.1 + 1e-15), C]) is None


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([A, B], "3 rows"),
        ([A, C, B], "wrong order"),
        ([A, A, C], "wrong value"),
        ([("a", Decimal("2.5000001"), 0.1), B, C], "wrong value"),
        ([("a", Decimal("2.50"), None), B, C], "wrong value"),
    ],
)
def test_wrong_answers_are_noticed(rows: list[tuple], complaint: str) -> None:
    assert complaint in ANSWER.difference(rows)


def test_later_queries_run_after_an_overrun_an_error_and_a_wrong_answer(files: dict) -> None:
    queries = {
        "slow": "SELECT max(i % 7) FROM generate_series(1, 100000000000) AS g(i)",
        "broken": "SELECT 1 / 0",
        "wrong": "SELECT count(*) FROM nation",
        "right": "SELECT count(*) FROM region",
    }
    workload = Workload(files, queries, dict.fromkeys(queries, Answer([(5,)], [0])), 2, 2.0)
    timings = measure(Setup("swathe", "tables", 1), workload).queries
    assert timings["slow"].problem == "took longer than 2 s"
    assert "division by zero" in timings["broken"].problem
    assert "wrong value" in timings["wrong"].problem
    assert (timings["right"].problem, len(timings["right"].seconds)) == (None, 3)


def test_command_writes_results_and_a_report(files: dict, tmp_path: Path) -> None:
    options = "--engines swathe duckdb --scale 0.001 --source parquet --repeats 1".split()
    places = ["--data", files["region"].parents[1], "--output", tmp_path]
    subprocess.run([sys.executable, "-m", "bench", *options, *places], cwd=tpch.ROOT, check=True)
    runs = json.loads((tmp_path / "results.json").read_text())["runs"]
    assert [run["engine"] for run in runs] == ["swathe", "duckdb"]
    assert "Warm time / swathe's" in (tmp_path / "report.md").read_text()
