"""Range, merge and ASOF joins and nested loops, over several morsels and beside DuckDB."""

import pytest

import swathe
from key_shapes import assert_same_rows, keys, load

RANGES = [
    "l.many BETWEEN r.drifting AND r.id - 450",
    "r.many BETWEEN l.id - 2 AND l.id + 2",
    "l.many + 1 >= r.many AND l.many + 1 <= r.many + 1",
    "l.ratio > r.ratio AND l.ratio < r.ratio + 0.3",
    "l.id < r.many + 2 AND r.many < l.id + 3 AND l.amount <> r.amount",
    "l.many <= r.id - 129000 AND l.amount > r.amount + 1900000",
    "l.name >= r.name AND l.name <= r.name || '0'",
    "l.huge >= r.huge AND l.huge < r.huge + 2",
]
KEYED_RANGE = "l.runs % 50 = r.runs % 50 AND l.many BETWEEN r.id AND r.id + 40"


@pytest.fixture(scope="module", params=["on", "off"])
def engines(request):
    with swathe.connect(threads=3, optimizer=request.param) as con:
        yield con, load(con, "tables", None, l=keys(20_000, 2), r=keys(130_000, 1))


def profile(con, sql):
    return "\n".join(line for (line,) in con.execute(f"EXPLAIN ANALYZE {sql}").fetchall())


def totals(source):
    return f"""SELECT count(*) AS n, count(l.id) AS a, count(r.id) AS b,
                      sum(coalesce(l.id, 1) * coalesce(r.id, 2)) AS c FROM {source}"""


@pytest.mark.parametrize("condition", [*RANGES, KEYED_RANGE])
def test_range_pairs(engines, condition):
    for kind in ["INNER", "FULL"]:
        assert_same_rows(*engines, totals(f"l {kind} JOIN r ON {condition}"))
    assert "sorted ranges" in profile(engines[0], totals(f"l JOIN r ON {condition}"))


@pytest.mark.parametrize(
    ("guard", "point"),
    [("true", "l.many + 1"), ("l.id > r.few", "l.many"), ("l.few <> 0", "l.many // l.few")],
)
def test_a_band_among_other_conditions(engines, guard, point):
    con, _ = engines
    sql = totals(f"l LEFT JOIN r ON {guard} AND {point} BETWEEN r.id AND r.id + 0")
    keyed = totals(f"l LEFT JOIN r ON {guard} AND TRY({point}) = r.id")
    assert con.execute(sql).fetchall() == con.execute(keyed).fetchall()
    assert "sorted ranges" in profile(con, sql)


@pytest.mark.parametrize("test", ["EXISTS", "NOT EXISTS"])
@pytest.mark.parametrize("comparison", ["<>", ">"])
def test_existence_among_many_rows_of_a_key(engines, test, comparison):
    con, _ = engines
    sql = f"""SELECT count(*) FROM l WHERE few = few AND amount = amount AND {test} (
                SELECT 1 FROM r WHERE r.few = l.few AND r.amount {comparison} l.amount)"""
    extremes = "SELECT few, min(amount) AS low, max(amount) AS high FROM r GROUP BY few"
    found = f"low {comparison} amount OR high {comparison} amount"
    by_extremes = f"""SELECT count(*) FROM l JOIN ({extremes}) USING (few)
                      WHERE ({found}) = {test == "EXISTS"}"""
    assert con.execute(sql).fetchall() == con.execute(by_extremes).fetchall()


@pytest.mark.parametrize("condition", RANGES)
def test_range_existence(engines, condition):
    con, _ = engines
    [(matched,)] = con.execute(f"SELECT sum(DISTINCT l.id) FROM l JOIN r ON {condition}").fetchall()
    exists = f"EXISTS (SELECT 1 FROM r WHERE {condition})"
    for predicate in [exists, f"id < 0 OR {exists}"]:
        assert con.execute(f"SELECT sum(id) FROM l WHERE {predicate}").fetchall() == [(matched,)]
    rest = con.execute(f"SELECT sum(id) FROM l WHERE NOT {exists}").fetchall()
    assert rest == [(sum(range(20_000)) - matched,)]


@pytest.mark.parametrize("kind", ["", "LEFT"])
@pytest.mark.parametrize("comparison", [">=", ">", "<=", "<"])
@pytest.mark.parametrize("key", ["", "l.few = r.few AND", "l.colour = r.colour AND"])
def test_as_of(engines, kind, comparison, key):
    assert_same_rows(
        *engines, totals(f"l ASOF {kind} JOIN r ON {key} l.many {comparison} r.gapped")
    )


@pytest.mark.parametrize("kind", ["INNER", "LEFT", "FULL", "SEMI", "ANTI"])
@pytest.mark.parametrize("step", [1, 3])
def test_merge(con, kind, step):
    """The probe side is out of order here and there."""
    ids = "SELECT x AS id, {} * 1000003 AS k FROM range(300000) s(x)"
    left = ids.format("CASE WHEN x = 7 THEN NULL WHEN x = 200001 THEN 10 ELSE x // 2 END")
    peer = load(con, "tables", None)
    for engine in con, peer:
        engine.execute(f"CREATE TABLE l AS {left}")
        engine.execute(f"CREATE TABLE r AS {ids.format(f'(x // {step} * 5)')} WHERE x < 100000")
    total = "l.id" if kind in {"SEMI", "ANTI"} else "l.id + r.id"
    sql = f"SELECT count(*) AS n, sum({total}) AS s FROM l {kind} JOIN r ON l.k = r.k"
    assert_same_rows(con, peer, sql)
    assert "merge join" in profile(con, sql)


def test_a_short_probe_side_is_shared_out(engines):
    sql = totals("(FROM l WHERE id < 2000) l FULL JOIN (FROM r WHERE id < 5000) r")
    sql += " ON (l.many + r.many) % 9973 = 0"
    assert_same_rows(*engines, sql)
    assert "nested loop" in profile(engines[0], sql)


def test_a_nested_loop_stops_under_a_limit(con):
    sql = "SELECT * FROM range(10000000000) a(x), range(1000000) b(y) WHERE x + y <> 5 LIMIT 3"
    assert len(con.execute(sql).fetchall()) == 3
