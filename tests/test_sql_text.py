"""What the .test files cannot show of the parser and binder: names, places, parameters and size."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import swathe


def failure(
    con: swathe.Connection, sql: str, parameters: list[object] | None = None
) -> swathe.Error:
    with pytest.raises(swathe.Error) as caught:
        con.execute(sql, parameters or []).fetchall()
    return caught.value


def test_column_names(con: swathe.Connection) -> None:
    con.execute("CREATE TABLE t (Price INTEGER)")
    names = {
        "price": "Price",
        "t.price AS Cost": "Cost",
        "ABS(price)": "abs",
        "-price": "?column?",
        "price::TEXT": "price",
        "1::BIGINT": "int8",
        "DATE '2024-01-01'": "date",
        "INTERVAL 1 DAY": "interval",
        "trim(' a')": "btrim",
        "'a' LIKE 'b'": "?column?",
        "CASE WHEN true THEN 1 ELSE price END": "price",
        "(SELECT 1 AS one)": "one",
    }
    assert con.sql(f"SELECT {', '.join(names)} FROM t").columns == list(names.values())
    assert con.sql("VALUES (1, 2) UNION SELECT 3 AS a, 4").columns == ["column1", "column2"]


def test_long_names_are_kept(con: swathe.Connection) -> None:
    a, b = "é" * 500 + "a", "é" * 500 + "b"
    assert con.execute(f"SELECT {b} FROM (SELECT 1 AS {a}, 2 AS {b})").fetchall() == [(2,)]


@pytest.mark.parametrize(
    "marked",
    [
        "SELECT 1; SELECT a, «bb» FROM t",
        "SELECT a FROM t t2 «t3»",
        "SELECT a FROM t «WHERE»",
        "SELECT a FROM «missing» m",
        "SELECT 1 FROM t WHERE 1 < «count(*) OVER ()»",
        "SELECT «a» FROM t GROUP BY a + 1",
        "SELECT 1 + «1 / a» FROM t",
        "SELECT 1 FROM t WHERE true AND «a + 1»",
        "CREATE TABLE u (a INTEGER NOT NULL «REFERENCES» t (a))",
        "SELECT * FROM «failing» f",  # An error within a view points at the view.
        "SELECT * FROM «'no such file.parquet'»",
    ],
)
def test_errors_point_at_their_cause(con: swathe.Connection, marked: str) -> None:
    con.execute("CREATE TABLE t AS SELECT 0 AS a; CREATE VIEW failing AS SELECT 1 / a FROM t")
    start, end = marked.index("«"), marked.index("»") - 1
    message = str(failure(con, marked.replace("«", "").replace("»", "")))
    assert f"column {start + 1})" in message
    assert message.count("^") == end - start


def test_parameters(con: swathe.Connection) -> None:
    assert con.execute("SELECT $2, $1 + $1, '$3 ?'", [1, "x"]).fetchall() == [("x", 2, "$3 ?")]
    sql = "SELECT i FROM generate_series(?, 9) g(i) WHERE i<>? ORDER BY i LIMIT ?"
    assert con.execute(sql, [3, 4, 2]).fetchall() == [(3,), (5,)]
    assert failure(con, "SELECT $1, ?", [1]).sqlstate == "42601"
    assert failure(con, "SELECT $0").sqlstate == "42P02"
    assert failure(con, "CREATE VIEW v AS SELECT $1", [1]).sqlstate == "42P02"


def test_files_as_tables(con: swathe.Connection, tmp_path: Path) -> None:
    a, b = tmp_path / "a.parquet", tmp_path / "b.parquet"
    pq.write_table(pa.table({"x": [1, 2]}), a)
    pq.write_table(pa.table({"x": [2, 3]}), b)
    assert con.execute(f"SELECT a.x FROM '{a}' JOIN '{b}' ON a.x = b.x").fetchall() == [(2,)]
    for table in f"'{tmp_path}/*.parquet'", f"read_parquet(['{a}', '{b}'])":
        assert con.execute(f"SELECT sum(x) FROM {table}").fetchall() == [(8,)]
    assert con.execute("SELECT max(x) FROM read_parquet($1)", [str(b)]).fetchall() == [(3,)]


def chain(joiner: str, count: int, term: Callable[[int], str]) -> str:
    return f" {joiner} ".join(map(term, range(count)))


def nest(prefix: str, core: str, suffix: str, depth: int) -> str:
    return prefix * depth + core + suffix * depth


def common_tables(count: int, body: str) -> str:
    later = chain(",", count, lambda i: f"c{i + 1} AS {body.format(f'c{i}')}")
    return f"WITH c0 AS (SELECT x FROM t), {later} SELECT x FROM c{count}"


LARGE = {
    "or": f"SELECT x FROM t WHERE {chain('OR', 10_000, lambda i: f'x + {i} = 10000')}",
    "and": f"SELECT x FROM t WHERE {chain('AND', 10_000, lambda i: f'x <> {i + 2}')}",
    "in": f"SELECT x FROM t WHERE x IN ({chain(',', 100_000, str)})",
    "case": f"SELECT CASE x {chain('', 5_000, lambda i: f'WHEN {i} THEN {i}')} END FROM t",
    "union": f"SELECT count(*) - 999 FROM ({chain('UNION ALL', 1_000, lambda i: f'SELECT {i}')})",
    "values": f"SELECT count(*) - 49999 FROM (VALUES {chain(',', 50_000, lambda i: f'({i})')})",
    "parentheses": f"SELECT {nest('(', 'x', ')', 100_000)} FROM t",
    "sum": f"SELECT {chain('+', 900, lambda _: 'x')} - 899 FROM t",
    "derived tables": nest("SELECT x FROM (", "SELECT x FROM t", ")", 150),
    "subqueries": nest("SELECT (", "SELECT x FROM t", ")", 150),
}

TOO_LARGE = {
    "sum": f"SELECT {chain('+', 100_000, lambda _: 'x')} FROM t",
    "not": f"SELECT {'NOT ' * 100_000} true",
    "signs": f"SELECT {'+' * 100_000} x FROM t",
    "casts": f"SELECT x{'::INT' * 100_000} FROM t",
    "calls": f"SELECT {nest('abs(', 'x', ')', 100_000)} FROM t",
    "conjuncts": f"SELECT 1 WHERE {nest('true AND (', 'true', ')', 100_000)}",
    "subqueries": nest("SELECT (", "SELECT 1", ")", 50_000),
    "derived tables": nest("FROM (", "SELECT 1", ")", 50_000),
    "joins": f"SELECT 1 FROM {chain('CROSS JOIN', 20_000, lambda i: f't t{i}')}",
    "tables": f"SELECT 1 FROM {chain(',', 20_000, lambda i: f't t{i}')}",
    "intersect": chain("INTERSECT", 20_000, lambda _: "SELECT 1"),
    "many subqueries": f"SELECT {chain(',', 20_000, lambda _: '(SELECT 1)')}",
    "common tables": common_tables(20_000, "(SELECT x FROM {})"),
    "doubling tables": common_tables(60, "NOT MATERIALIZED (FROM {0} UNION ALL FROM {0})"),
    "doubling aliases": f"SELECT 1 a0, {chain(',', 60, lambda i: f'a{i} + a{i} a{i + 1}')}",
}


@pytest.mark.parametrize("name", LARGE)
def test_large_statements(con: swathe.Connection, name: str) -> None:
    con.execute("CREATE TABLE t AS SELECT 1 AS x")
    assert con.execute(LARGE[name]).fetchall() == [(1,)]


@pytest.mark.parametrize("name", TOO_LARGE)
def test_limits(con: swathe.Connection, name: str) -> None:
    con.execute("CREATE TABLE t AS SELECT 1 AS x")
    assert failure(con, TOO_LARGE[name]).sqlstate == "54001"


def test_limits_shrink_with_the_stack(con: swathe.Connection) -> None:
    con.execute("CREATE TABLE t AS SELECT 1 AS x")
    usual = threading.stack_size(256 * 1024)
    try:
        with ThreadPoolExecutor(1) as thread:
            for sql in LARGE["sum"], LARGE["subqueries"], TOO_LARGE["tables"]:
                assert thread.submit(failure, con, sql).result().sqlstate == "54001"
    finally:
        threading.stack_size(usual)
