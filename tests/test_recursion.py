"""Recursive queries that are deep, wide or endless."""

import json
import threading

import pytest

import swathe

ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1::bigint UNION ALL SELECT n + 1 FROM r) SELECT n FROM r"


@pytest.mark.parametrize("condition", ["here = n", "there = n + 1"])
def test_a_long_chain_builds_its_join_once(con, condition):
    con.execute("CREATE TABLE links AS SELECT x AS here, x + 1 AS there FROM range(20000) s(x)")
    sql = f"""WITH RECURSIVE r(n) AS (
               SELECT 0::bigint UNION ALL SELECT there FROM links JOIN r ON {condition})
             SELECT count(*), max(n) FROM r"""
    assert con.execute(sql).fetchall() == [(20_001, 20_000)]
    [(text,)] = con.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}").fetchall()
    pipelines = json.loads(text)["pipelines"]
    assert len(pipelines) < 10
    assert [each["morsels"] for each in pipelines if each["operators"][0] == "Scan links"] == [1]


def test_wide_rounds_visit_each_node_of_a_cyclic_graph_once(con):
    con.execute("""CREATE TABLE edges AS SELECT 'n' || x AS a, 'n' || (2 * x + bit) % 500000 AS b
                   FROM range(500000) s(x), range(2) t(bit)""")
    sql = """WITH RECURSIVE r(node) AS (SELECT 'n1' UNION SELECT b FROM r JOIN edges ON a = node)
             SELECT count(*), count(DISTINCT node) FROM r"""
    assert con.execute(sql).fetchall() == [(500_000, 500_000)]


def test_a_limit_ends_an_endless_recursion(con):
    assert con.execute(f"{ENDLESS} WHERE n % 1000 = 0 LIMIT 2").fetchall() == [(1000,), (2000,)]
    assert con.execute(f"SELECT sum(n) FROM ({ENDLESS} LIMIT 100)").fetchall() == [(5050,)]


def test_an_endless_recursion_can_be_cancelled(con):
    threading.Timer(0.1, con.interrupt).start()
    with pytest.raises(swathe.Error) as caught:
        con.execute(f"SELECT max(n) FROM ({ENDLESS})").fetchall()
    assert caught.value.sqlstate == "57014"
