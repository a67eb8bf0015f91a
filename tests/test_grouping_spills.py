"""Aggregations and recursions that go to disk give the answers that they give in memory."""

from collections.abc import Iterator

import pyarrow as pa
import pytest

import swathe
from key_shapes import ROWS, keys, load
from spilling import spilled_bytes

FOLDS = """count(*) AS n, count(late_nulls) AS m, sum(large) AS l, min(amount) AS low,
           max(name) AS last, arg_min(colour, shuffled) AS a, first(ratio) AS f"""
LISTS = """median(amount) AS m, quantile_disc(name, [0.1, NULL, 1])::text AS q, mode(few) AS o,
           md5(string_agg(colour, '/')) AS s, md5(list(many ORDER BY shuffled)::text) AS l"""
QUANTILES = """median(ratio) AS m, count(*) AS n, median(name) AS t, median(DISTINCT many) AS d,
               percentile_cont([0, 0.3, 0.3, 1]) WITHIN GROUP (ORDER BY amount DESC)::text AS p,
               median(amount) FILTER (WHERE id < 0) AS nothing"""
SKEWED = "CASE WHEN id % 3 > 0 THEN -1 - id % 2 ELSE many END"

QUERIES = [
    *(
        f"SELECT {key}, {FOLDS} FROM t GROUP BY {key}"
        for key in ["runs", "sorted_then_not", "sawtooth", "many", "sparse", "name", "few, runs"]
    ),
    f"SELECT {SKEWED} AS k, {LISTS} FROM t GROUP BY 1",
    f"SELECT id // 1000 AS k, {LISTS} FROM t GROUP BY 1",
    f"SELECT {LISTS} FROM t",
    f"SELECT {QUANTILES} FROM t",
    f"SELECT few, {QUANTILES} FROM t GROUP BY few",
    "SELECT id % 2 AS k, quantile_cont(ratio, (id % 2) / 4.0) AS q FROM t GROUP BY id % 2",
    """SELECT many // 9 AS k, count(DISTINCT name) AS a, sum(DISTINCT few) AS b,
              approx_count_distinct(id) AS c, round(var_pop(few::float8), 3) AS v
       FROM t WHERE id % 2 = 0 GROUP BY 1 HAVING count(few) IN (1, 2, 3, 5, 7)""",
    "SELECT DISTINCT colour, {'a': [many // 50, few]}::text AS s FROM t",
    "SELECT k::text AS k, n FROM (SELECT [many, few] AS k, count(*) AS n FROM t GROUP BY 1)",
    "SELECT name FROM t WHERE id % 2 = 0 EXCEPT ALL SELECT name FROM t WHERE id % 5 = 0",
    """SELECT few, colour, many // 99 AS k, grouping(few, colour, many // 99) AS g, count(*) AS n,
              count(DISTINCT runs) AS d, median(id) AS m
       FROM t
       GROUP BY GROUPING SETS ((few, colour, many // 99), (few, colour), (many // 99), ())""",
]


def sorted_rows(con: swathe.Connection, sql: str) -> pa.Table:
    rows = con.sql(sql).arrow()
    return rows.sort_by([(name, "ascending") for name in rows.column_names])


@pytest.fixture(scope="module", params=[("tables", "1B"), ("parquet", "500kB")], ids="-".join)
def limited(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[tuple[swathe.Connection, str]]:
    source, threshold = request.param
    with swathe.connect(threads=3) as con:
        load(con, source, tmp_path_factory.mktemp("keys"), t=keys(ROWS * 2 // 3, 1))
        yield con, threshold


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_same_answer_from_disk(limited: tuple[swathe.Connection, str], sql: str) -> None:
    con, threshold = limited
    con.execute("RESET spill_threshold")
    expected = sorted_rows(con, sql)
    con.execute(f"SET spill_threshold = '{threshold}'")
    assert sorted_rows(con, sql).equals(expected)
    assert spilled_bytes(con, sql).keys() & {"Aggregate", "GroupingSets"}


def test_nothing_is_written_if_it_fits(limited: tuple[swathe.Connection, str]) -> None:
    con, _ = limited
    con.execute("RESET spill_threshold")
    assert not spilled_bytes(con, f"SELECT name, {FOLDS}, {LISTS} FROM t GROUP BY name")


# Each of these rows has a different k, in no order.
SOURCE = "(SELECT i, i * 2654435761 % 4294967296 AS k FROM range(3000000) r(i))"
TOTALS = "SELECT count(*), sum(n), max(v::text), approx_count_distinct(v) FROM"


@pytest.mark.parametrize(
    "groups",
    [
        f"SELECT count(*) AS n, max(i) AS v FROM {SOURCE} GROUP BY 'customer number ' || k",
        f"SELECT count(*) AS n, min('order number ' || k) AS v FROM {SOURCE} GROUP BY i // 2",
        f"SELECT count(*) AS n, sum(k) + min(k) + max(k) AS v FROM {SOURCE} GROUP BY k % 2000000",
        f"SELECT count(DISTINCT k) AS n, count(DISTINCT k * 999) AS v FROM {SOURCE}",
        f"SELECT count(*) AS n, string_agg(k::text, ',') AS v FROM {SOURCE} GROUP BY k % 50",
        f"SELECT count(*) AS n, median(k) AS v FROM {SOURCE} GROUP BY if(i % 9 = 0, k, 0)",
        f"SELECT count(*) AS n, median('order number ' || k) AS v FROM {SOURCE}",
    ],
    ids=["text", "sorted", "array", "distinct", "lists", "skewed median", "median"],
)
def test_within_a_memory_limit(con: swathe.Connection, groups: str) -> None:
    sql = f"{TOTALS} ({groups})"
    expected = con.execute(sql).fetchall()
    with swathe.connect(threads=2, memory_limit="32MB") as small:
        assert small.execute(sql).fetchall() == expected
        assert spilled_bytes(small, sql)["Aggregate"] > 0


def test_many_workers_share_the_allowance() -> None:
    """Each worker would like an array of all keys, and those together are larger than the limit."""
    sql = """SELECT count(*), sum(n) FROM
             (SELECT count(*) AS n, min(i), max(i) FROM range(8000000) r(i)
              GROUP BY i * 2654435761 % 1000000)"""
    with swathe.connect(threads=64, memory_limit="200MB") as con:
        assert con.execute(sql).fetchall() == [(1_000_000, 8_000_000)]


def test_a_list_that_cannot_fit_is_an_error() -> None:
    with swathe.connect(threads=2, memory_limit="32MB") as con:
        with pytest.raises(swathe.Error, match=r"(?s)aggregation.*memory_limit") as caught:
            con.execute("SELECT len(list(i)) FROM range(8000000) r(i) GROUP BY i < 0").fetchall()
        assert caught.value.sqlstate == "53200"
        assert con.execute("SELECT len(list(i)) FROM range(9) r(i)").fetchall() == [(9,)]


ROUNDS = """WITH RECURSIVE r(round, i) AS (SELECT 0, i * 999999999989 FROM range(3000000) s(i)
                {} SELECT round + 1, i + 1 FROM r WHERE round < 2)
            SELECT count(*), sum(i % 999999999989) FROM r"""


def test_the_rounds_of_a_recursion_go_to_disk() -> None:
    with swathe.connect(threads=2, memory_limit="20MB") as con:
        assert con.execute(ROUNDS.format("UNION ALL")).fetchall() == [(9_000_000, 9_000_000)]
        with pytest.raises(swathe.Error, match="recursive query") as caught:
            con.execute(ROUNDS.format("UNION")).fetchall()
        assert caught.value.sqlstate == "53200"


def test_one_long_list_is_sorted_in_pieces(con: swathe.Connection) -> None:
    """How long the lists get depends on the workers' timing."""
    sql = f"SELECT max(median) FROM (SELECT median(k) FROM {SOURCE} GROUP BY if(i % 9 = 0, k, 0))"
    expected = con.execute(sql).fetchall()
    with swathe.connect(threads=2, memory_limit="24MB") as small:
        for _ in range(4):
            assert small.execute(sql).fetchall() == expected
