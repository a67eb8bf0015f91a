"""The benchmark must notice wrong answers and overruns, and survive them."""

import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench.answers import expected_answer, expected_answers
from bench.chart import draw
from bench.data import ROOT, Files
from bench.engines import DuckDB, Setup
from bench.measure import Measurement, Timing, Workload, measure
from bench.report import WARM
from bench.serial import phases_of, speed_up
from bench.standings import standings_of
from bench.suites import TPCH

ROWS = """
SELECT name, price, share::DOUBLE FROM (VALUES
    ('a', 2.50, 0.1, 1), ('b', 2.50, 0.2, 1), ('c', 1, NULL, 2), ('d', 3, 0.4, 3), ('e', 3, 0.5, 3)
) t(name, price, share, place)
"""
A, B = ("a", Decimal("2.50"), 0.1), ("b", Decimal("2.50"), 0.2)
C, D, E = ("c", 1, None), ("d", 3, 0.4), ("e", 3, 0.5)


@pytest.fixture(scope="module")
def files(tmp_path_factory: pytest.TempPathFactory) -> Files:
    return TPCH.generate("0.001", tmp_path_factory.mktemp("data"))


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        ("", [E, D, C, B, A]),
        ("ORDER BY place", [B, ("a", Decimal("2.5"), 0.1 + 1e-15), C, E, D]),
        ("ORDER BY place LIMIT 3 OFFSET 1", [A, C, E]),
        ("ORDER BY place LIMIT 3 OFFSET 1", [B, C, D]),
        ("ORDER BY place LIMIT 3 OFFSET 5", []),
        ("ORDER BY 3 DESC LIMIT 1", [C]),
        ("LIMIT 2", [E, B]),
    ],
)
def test_ties_may_fall_either_way(files: Files, ending: str, rows: list[tuple]) -> None:
    assert expected_answer(ROWS + ending, files).difference(rows) is None


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([A, B], "4 rows"),
        ([row[:2] for row in (A, B, C, D)], "3 columns"),
        ([A, C, B, D], "wrong row after 0"),
        ([A, A, C, D], "wrong row after 0"),
        ([A, B, D, E], "wrong row after 2"),
        ([A, B, C, ("f", 3, 0.5)], "wrong row after 3"),
        ([("a", Decimal("2.5000001"), 0.1), B, C, D], "wrong row"),
        ([("a", Decimal("2.50"), None), B, C, D], "wrong row"),
    ],
)
def test_wrong_answers_are_noticed(files: Files, rows: list[tuple], complaint: str) -> None:
    assert complaint in expected_answer(ROWS + "ORDER BY place LIMIT 4", files).difference(rows)


def test_a_limit_may_keep_any_rows_of_a_large_tie(files: Files) -> None:
    answer = expected_answer("SELECT i, i + 1 FROM range(5000) t(i) LIMIT 2", files)
    assert answer.difference([(4000, 4001), (7, 8)]) is None
    assert "got (4000, 8)" in answer.difference([(4000, 8), (7, 4001)])


@pytest.mark.unsanitized
def test_later_queries_run_after_an_overrun_an_error_and_a_wrong_answer(files: dict) -> None:
    queries = {
        "slow": "SELECT max(i % 7) FROM generate_series(1, 100000000000) AS g(i)",
        "broken": "SELECT 1 / 0",
        "wrong": "SELECT count(*) FROM nation",
        "right": "SELECT count(*) FROM region",
    }
    answers = dict.fromkeys(queries, expected_answer("SELECT 5", files))
    workload = Workload(files, queries, answers, 2, 2.0)
    timings = measure(Setup("swathe", "tables", 1), workload).queries
    assert timings["slow"].problem == "took longer than 2 s"
    assert "division by zero" in timings["broken"].problem
    assert "wrong row" in timings["wrong"].problem
    assert (timings["right"].problem, len(timings["right"].seconds)) == (None, 3)


@pytest.mark.unsanitized
def test_command_writes_results_and_a_report(files: dict, tmp_path: Path) -> None:
    options = "--suites tpch --engines swathe duckdb --scale 0.001 --source parquet --repeats 1"
    places = ["--data", files["region"].parents[1], "--output", tmp_path]
    subprocess.run([sys.executable, "-m", "bench", *options.split(), *places], cwd=ROOT, check=True)
    runs = json.loads((tmp_path / "results.json").read_text())["suites"]["tpch"]["runs"]
    assert [run["engine"] for run in runs] == ["swathe", "duckdb"]
    assert "Warm time / swathe's" in (tmp_path / "report.md").read_text()
    assert "Lowest over DuckDB" in (tmp_path / "report.md").read_text()
    assert ElementTree.parse(tmp_path / "chart.svg").findall("{*}circle")


def test_a_tie_that_ends_soon_after_the_limit_is_whole(files: Files) -> None:
    answer = expected_answer("SELECT i FROM range(99000) t(i) ORDER BY i / 100 LIMIT 1", files)
    assert answer.difference([(99,)]) is None
    assert answer.difference([(100,)])


def test_a_tie_that_ends_long_after_the_limit_is_whole(files: Files) -> None:
    answer = expected_answer("SELECT i FROM range(99000) t(i) ORDER BY i / 90000 LIMIT 1", files)
    assert answer.difference([(89999,)]) is None
    assert answer.difference([(90000,)])


def test_a_query_that_duckdb_fails_is_left_out(files: Files) -> None:
    queries = {"none": "SELECT 1 WHERE false", "broken": "SELECT 'a'::INTEGER", "one": "SELECT 1"}
    assert list(expected_answers(queries, files)) == ["none", "one"]


def test_names_are_respelled_outside_quotes(tmp_path: Path) -> None:
    engine = DuckDB(Setup("duckdb", "tables", 1), tmp_path)
    engine.spellings = {"url": "URL", "id": "id"}
    assert engine.respell("SELECT url, ID, urls, 'url'") == "SELECT \"URL\", id, urls, 'url'"


def test_the_fastest_peer_must_answer_most_queries() -> None:
    def run(engine: str, *seconds: float) -> Measurement:
        timings = [Timing([each]) if each else Timing(problem="wrong") for each in seconds]
        return Measurement(engine, "tables", 1, queries=dict(zip("abc", timings, strict=True)))

    peers = [run("duckdb", 8, 2, 0.5), run("duckdb-file", 3, 9, 9), run("polars", 0.1, 0, 0)]
    (standing,) = standings_of({"suite": [run("swathe", 1, 1, 1), *peers]})
    assert standing.fastest_peer(WARM) == ("duckdb", {"a": 8, "b": 2, "c": 0.5})
    assert standing.lowest_ratios("duckdb") == {"a": 3, "b": 2, "c": 0.5}
    assert "1 of 3" in draw([standing], "a machine")


def test_few_morsels_cap_the_speed_up() -> None:
    pipeline = {"morsels": 65, "elapsed_ns": 10**9, "operators": ["Scan t"]}
    profile = {"pipelines": [pipeline], "elapsed_ns": 10**9}
    assert speed_up(phases_of(0, 65, profile, 64)) == pytest.approx(65 / 2)
    assert speed_up(phases_of(2, 65, profile, 64)) == pytest.approx(67 / 4)
