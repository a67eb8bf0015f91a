"""Checks window functions over several morsels against DuckDB."""

import math
import time
from collections.abc import Iterator

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import swathe

ROWS = 250_000


@pytest.fixture(scope="module")
def rows() -> pa.Table:
    random = np.random.default_rng(2)

    def with_nulls(values: object, share: float = 0.1) -> pa.Array:
        return pa.array(values, mask=random.random(ROWS) < share)

    words = np.array([f"{i * 7919 % 1000} is a word that is not inline" for i in range(1000)])
    seconds = random.integers(0, 300 * 86_400, ROWS)
    return pa.table(
        {
            "id": np.arange(ROWS),
            "run": np.arange(ROWS) // 70_001,
            "tick": np.arange(ROWS) // 3,
            "many": with_nulls(random.integers(0, 40_000, ROWS), 0.001),
            "skewed": np.where(random.random(ROWS) < 0.8, 0, random.integers(0, 500, ROWS)),
            "small": with_nulls(random.integers(-50, 50, ROWS)),
            "wide": with_nulls(random.integers(-(2**62), 2**62, ROWS)),
            "x": with_nulls(random.random(ROWS) * 1000),
            "sparse": with_nulls(random.integers(0, 1000, ROWS), 0.999),
            "word": with_nulls(words[random.integers(0, 1000, ROWS)]),
            "moment": pa.array(seconds * 1_000_000, pa.timestamp("us")),
        }
    )


@pytest.fixture(scope="module")
def engines(rows: pa.Table) -> Iterator[tuple[swathe.Connection, duckdb.DuckDBPyConnection]]:
    with swathe.connect(threads=3) as ours, duckdb.connect() as theirs:
        theirs.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
        for con in (ours, theirs):
            con.register("frame", rows)
            con.execute("CREATE TABLE t AS SELECT * FROM frame")
        yield ours, theirs


RANKS = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()"]
POSITIONS = [
    "row_number()",
    "ntile(7)",
    "lag(word)",
    "lead(x, 100000, -1)",
    "lag(sparse IGNORE NULLS)",
]
TOTALS = [
    "count(*)",
    "sum(wide)",
    "avg(x)",
    "min(x)",
    "max(word)",
    "sum(small) FILTER (WHERE x < 9)",
]
VALUES = ["first_value(word)", "nth_value(x, 3)", "last_value(sparse IGNORE NULLS)"]
STATISTICS = ["stddev(small)", "var_pop(x)", "bit_xor(wide)", "arg_max(id, x)"]
DISTINCT = ["count(DISTINCT word)", "sum(DISTINCT small)", "avg(DISTINCT x)"]

CASES = {
    "": [*TOTALS, "median(x)", "count(DISTINCT word)"],
    "PARTITION BY many": [*TOTALS, "median(x)"],
    "PARTITION BY word, small": TOTALS,
    "PARTITION BY run ORDER BY tick": RANKS + TOTALS,
    "PARTITION BY word ORDER BY small DESC": RANKS + TOTALS,
    "PARTITION BY skewed ORDER BY word, small": RANKS,
    "PARTITION BY small > 40 ORDER BY x > 990, word NULLS FIRST": RANKS,
    "ORDER BY id": POSITIONS + TOTALS + VALUES,
    "PARTITION BY many ORDER BY wide, id": POSITIONS + TOTALS + VALUES,
    "PARTITION BY skewed ORDER BY x DESC, id": POSITIONS + TOTALS + DISTINCT,
    "ORDER BY moment, id ROWS BETWEEN 5 PRECEDING AND 1 FOLLOWING": [*TOTALS, "median(x)"],
    "ORDER BY id ROWS BETWEEN 110000 PRECEDING AND 300 PRECEDING": TOTALS + STATISTICS + VALUES,
    "PARTITION BY skewed ORDER BY id ROWS 700 PRECEDING": [*DISTINCT, "quantile_disc(word, 0.9)"],
    "ORDER BY moment RANGE INTERVAL '1 hour' PRECEDING": ["max(x)", "count(DISTINCT small)"],
    "ORDER BY x DESC RANGE BETWEEN 0.5 PRECEDING AND 20 FOLLOWING": ["sum(small)"],
    "PARTITION BY run ORDER BY small GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING": TOTALS,
    "ORDER BY tick RANGE BETWEEN 9 PRECEDING AND 90 FOLLOWING EXCLUDE TIES": [
        "avg(x)",
        "median(x)",
    ],
}


@pytest.mark.parametrize("window", CASES)
def test_agrees_with_duckdb(
    engines: tuple[swathe.Connection, duckdb.DuckDBPyConnection], window: str
) -> None:
    calls = ", ".join(f"{call} OVER w AS c{i}" for i, call in enumerate(CASES[window]))
    query = f"SELECT {calls} FROM t WINDOW w AS ({window}) ORDER BY id"
    ours, theirs = (pa.table(con.sql(query)) for con in engines)
    for call, got, expected in zip(CASES[window], ours.columns, theirs.columns, strict=True):
        if pa.types.is_floating(expected.type):
            np.testing.assert_allclose(got, expected, rtol=1e-9, atol=1e-7, err_msg=call)
        else:
            assert got.cast(expected.type).equals(expected), call


@pytest.mark.parametrize(
    ("partition", "order", "count"),
    [
        ("many", "x DESC", 1),
        ("skewed", "word, wide", 3),
        ("word, small", "moment DESC NULLS LAST", 2),
        ("run", "small NULLS FIRST", 900),
        ("tick", "wide", 16),
    ],
)
def test_first_rows_of_each_partition(
    engines: tuple[swathe.Connection, duckdb.DuckDBPyConnection],
    partition: str,
    order: str,
    count: int,
) -> None:
    query = f"""
        SELECT id, row_number() OVER (PARTITION BY {partition} ORDER BY {order}, id) AS place
        FROM t QUALIFY place <= {count} ORDER BY id"""
    ours, theirs = (pa.table(con.sql(query)) for con in engines)
    assert ours.equals(theirs.cast(ours.schema))


def test_peers_get_the_same_bits(engines: tuple[swathe.Connection, object]) -> None:
    query = """
        SELECT count(DISTINCT total) FROM (SELECT sum(x) OVER (ORDER BY run) AS total FROM t)"""
    assert engines[0].sql(query).fetchall() == [(math.ceil(ROWS / 70_001),)]


def test_a_huge_value_leaves_no_trace(con: swathe.Connection) -> None:
    query = """
        SELECT min(total), max(total) FROM (
            SELECT i, sum(CASE i WHEN 1 THEN 1e300::double WHEN 2 THEN 'NaN' ELSE 0.25 END)
                      OVER (ORDER BY i ROWS 999 PRECEDING) AS total
            FROM generate_series(1, 300000) g(i))
        WHERE i > 1001"""
    assert con.sql(query).fetchall() == [(250.0, 250.0)]


@pytest.mark.parametrize(
    "holds",
    [
        "median(-i) OVER w = 100000.5 - i",
        "mode(i % 199999) OVER w = (i - 1) % 199999",
        "count(DISTINCT i / 2) OVER w = 100000 + i % 2",
        "approx_count_distinct(i) OVER w BETWEEN 180000 AND 220000",
        "min((1000000 + i)::text) OVER w = (800000 + i)::text",
    ],
)
def test_wide_frames_are_not_quadratic(con: swathe.Connection, holds: str) -> None:
    con.execute("SET statement_timeout = '20s'")
    query = f"""
        SELECT count(*) FROM (
            SELECT i FROM generate_series(1, 400000) g(i)
            WINDOW w AS (ORDER BY i ROWS 200000 PRECEDING EXCLUDE CURRENT ROW)
            QUALIFY i > 200000 AND {holds})"""
    assert con.sql(query).fetchall() == [(200_000,)]


def test_a_window_stops_at_the_timeout(con: swathe.Connection) -> None:
    con.execute("SET statement_timeout = '100ms'")
    query = """
        SELECT sum(median) FROM (
            SELECT median(DISTINCT i) OVER (ORDER BY i ROWS 99999 PRECEDING)
            FROM generate_series(1, 500000) g(i))"""
    start = time.monotonic()
    with pytest.raises(swathe.Error) as caught:
        con.sql(query).arrow()
    assert caught.value.sqlstate == "57014"
    assert time.monotonic() - start < 2
