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


def test_keys_with_the_same_hash_stay_apart(con):
    """combine_hashes(hash(a), hash(b)) can be made equal, because both steps can be undone."""
    mask = 2**64 - 1

    def hash_word(x):
        x = (x ^ x >> 32) * 0x9E3779B97F4A7C15 & mask
        x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9 & mask
        return x ^ x >> 32

    def unhash_word(x):
        x = (x ^ x >> 32) * pow(0xBF58476D1CE4E5B9, -1, 2**64) & mask
        x = (x ^ x >> 29 ^ x >> 58) * pow(0x9E3779B97F4A7C15, -1, 2**64) & mask
        return x ^ x >> 32

    def partner(a):
        first = hash_word(a)
        b = unhash_word(-((first << 27 | first >> 37) & mask) * 0x94D049BB133111EB & mask)
        return b - 2**64 if b >= 2**63 else b

    pairs = [(a, partner(a)) for a in range(1, 21)]
    rows = ", ".join(f"({a}, {b})" for a, b in pairs * 3)
    con.execute(f"CREATE TABLE t AS SELECT * FROM (VALUES {rows}) v(a, b)")
    grouped = con.execute("SELECT a, b, count(*) FROM t GROUP BY a, b ORDER BY a").fetchall()
    assert grouped == [(a, b, 3) for a, b in pairs]
    assert con.execute("SELECT count(*) FROM t JOIN t u USING (a, b)").fetchall() == [(180,)]
    semi = "SELECT count(*) FROM t SEMI JOIN (SELECT * FROM t WHERE a < 6) u USING (a, b)"
    assert con.execute(semi).fetchall() == [(15,)]


def test_a_sideways_filter_leaves_no_part_of_a_group(con):
    """Every group has four rows, so the division fails only if a filter takes some of them."""
    con.execute("CREATE TABLE t AS SELECT x % 100000 AS k FROM generate_series(0, 399999) s(x)")
    con.execute(
        "CREATE TABLE u AS SELECT x AS k FROM generate_series(0, 99999) s(x) WHERE x % 9 > 0"
    )
    sql = """SELECT sum(share) FROM u
             JOIN (SELECT k, 1 / (count(*) / 4) AS share FROM t GROUP BY k) g USING (k)"""
    assert con.execute(sql).fetchall() == [(88888,)]
