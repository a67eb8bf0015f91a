"""Large aggregations beside DuckDB, through each grouping method and each change between them."""

import pytest

import swathe
from key_shapes import ROWS, assert_same_rows, keys, load

KEYS = [
    *(name for name in keys(1, 0).column_names if name not in ("amount", "large")),
    "runs, few",
    "few, runs",
    "colour, few",
    "colour, many, ratio",
    "sparse, shuffled",
    "id // 100000",
]


@pytest.fixture(scope="module", params=["tables", "parquet", "hashed"])
def engines(request, tmp_path_factory):
    direct = "off" if request.param == "hashed" else "on"
    with swathe.connect(threads=3, direct_addressing=direct) as con:
        yield con, load(con, request.param, tmp_path_factory.mktemp("keys"), t=keys(ROWS, 1))


@pytest.mark.parametrize("key", KEYS)
def test_groups(engines, key):
    assert_same_rows(
        *engines,
        f"""SELECT {key}, count(*) AS n, count(late_nulls) AS m, sum(amount) AS s, sum(large) AS l,
                   min(amount) AS low, max(name) AS last, sum(ratio) FILTER (WHERE few > 0) AS r
            FROM t GROUP BY {key}""",
    )


@pytest.mark.parametrize("key", ["few", "runs", "colour", "id * 0"])
def test_several_distinct_calls(engines, key):
    assert_same_rows(
        *engines,
        f"""SELECT {key} AS k, count(DISTINCT many) AS a, count(DISTINCT colour) AS b,
                   sum(DISTINCT few) FILTER (WHERE id % 2 = 0) AS c, count(*) AS n, sum(amount) AS s
            FROM t GROUP BY 1""",
    )


@pytest.mark.parametrize("key", ["id * 0", "id % 3", "few"])
@pytest.mark.parametrize("value", ["ratio", "few", "sparse", "id", "huge"])
def test_percentiles_of_large_groups(engines, key, value):
    calls = ", ".join(
        f"percentile_disc({share}) WITHIN GROUP (ORDER BY {value}) AS p{i}"
        for i, share in enumerate([0, 0.001, 0.25, 0.5, 0.9, 1])
    )
    both = f"percentile_cont(ARRAY[0.25, 0.5]) WITHIN GROUP (ORDER BY {value} % 4096 + 0e0)"
    assert_same_rows(*engines, f"SELECT {key} AS k, {calls}, ({both})[2] AS m FROM t GROUP BY 1")


def test_a_sideways_filter_leaves_no_part_of_a_group(con):
    """Every group has four rows, so the division fails only if a filter takes some of them."""
    con.execute("CREATE TABLE t AS SELECT x % 100000 AS k FROM generate_series(0, 399999) s(x)")
    con.execute(
        "CREATE TABLE u AS SELECT x AS k FROM generate_series(0, 99999) s(x) WHERE x % 9 > 0"
    )
    sql = """SELECT sum(share) FROM u
             JOIN (SELECT k, 1 / (count(*) / 4) AS share FROM t GROUP BY k) g USING (k)"""
    assert con.execute(sql).fetchall() == [(88888,)]
