"""A top-N of wide rows from Parquet finds its keys first, and gives what one pass would."""

import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import swathe
from parquet_files import damage_chunk

ROWS, GROUP = 6000, 50


def wide_table() -> pa.Table:
    r = random.Random(1)
    columns = {
        "id": range(ROWS),
        "scattered": r.sample(range(ROWS), ROWS),
        "tied": [r.randrange(700) for _ in range(ROWS)],
        "steps": [i // 130 for i in range(ROWS)],
        "sparse": [r.random() if r.random() < 0.999 else None for _ in range(ROWS)],
        "word": [f"a word of some length {r.randrange(2000)}" for _ in range(ROWS)],
    }
    return pa.table(columns | {f"p{i}": [f"{i} é {j}" for j in range(ROWS)] for i in range(12)})


@pytest.fixture
def path(con: swathe.Connection, tmp_path: Path) -> Path:
    path = tmp_path / "t.parquet"
    pq.write_table(wide_table(), path, row_group_size=GROUP)
    con.execute(f"CREATE TABLE t AS FROM '{path}'")
    return path


def finds_keys_first(con: swathe.Connection, query: str) -> bool:
    return "keys first" in str(con.execute(f"EXPLAIN ANALYZE {query}").fetchall())


@pytest.mark.parametrize(
    "order", ["id", "scattered", "tied", "steps", "sparse", "word", "steps, word", "tied, [id]"]
)
@pytest.mark.parametrize("where", ["true", "word LIKE '%7'", "word LIKE '%x'", "id / 3000 = 1"])
def test_rows_are_those_of_a_table(con, path, order, where):
    for direction in ["", "DESC"]:
        for limit in ["1", "7 OFFSET 3"]:
            keys = order.replace(",", f" {direction},") if "," in order else f"{order} {direction}"
            rest = f"WHERE {where} ORDER BY {keys} LIMIT {limit}"
            query = f"SELECT *, p1 || p2 FROM '{path}' {rest}"
            expected = con.execute(f"SELECT *, p1 || p2 FROM t {rest}").fetchall()
            assert con.execute(query).fetchall() == expected
            assert finds_keys_first(con, query)


def test_fewer_rows_than_wanted(con, path):
    query = f"SELECT * FROM '{path}' WHERE scattered % 2500 = 0 ORDER BY tied LIMIT 5"
    assert finds_keys_first(con, query)
    assert con.execute(query).fetchall() == con.execute(query.replace(f"'{path}'", "t")).fetchall()


def test_several_files_with_different_columns(con, tmp_path):
    table = wide_table()
    for i in range(3):
        part = table.slice(i * 2000, 2000).drop_columns(f"p{i}")
        pq.write_table(part, tmp_path / f"{i}.parquet", row_group_size=GROUP)
    files = f"read_parquet('{tmp_path}/*.parquet', union_by_name => true)"
    query = f"SELECT * FROM {files} ORDER BY tied DESC"
    assert finds_keys_first(con, f"{query} LIMIT 9")
    assert con.execute(f"{query} LIMIT 9").fetchall() == con.execute(query).fetchall()[:9]


def test_other_row_groups_are_read_only_for_their_keys(con, path):
    query = f"SELECT * FROM '{path}' ORDER BY scattered LIMIT 3"
    expected = con.execute(query).fetchall()
    for group in set(range(10)) - {row[0] // GROUP for row in expected}:
        damage_chunk(path, group, 8)
    assert con.execute(query).fetchall() == expected


def test_errors_of_the_result_are_raised(con, path):
    with pytest.raises(swathe.DataError, match="division by zero"):
        con.execute(f"SELECT *, 1 / scattered FROM '{path}' ORDER BY scattered LIMIT 3").fetchall()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM {} WHERE random() < 0.5 ORDER BY tied LIMIT 3",
        "SELECT * FROM {} ORDER BY tied, random() LIMIT 3",
        "SELECT * FROM {} ORDER BY tied LIMIT 120",
        "SELECT id FROM {} ORDER BY tied LIMIT 100",
        "SELECT tied FROM {} ORDER BY tied LIMIT 3",
        "SELECT * FROM t ORDER BY tied LIMIT 3",
    ],
)
def test_one_pass_where_two_are_unsound_or_useless(con, path, query):
    assert not finds_keys_first(con, query.format(f"'{path}'"))
