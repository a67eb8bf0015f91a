"""Transactions and snapshots, across connections and threads."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

import swathe


@pytest.fixture
def con() -> Iterator[swathe.Connection]:
    with swathe.connect(threads=2, statement_timeout="60s") as connection:
        connection.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)")
        connection.execute("INSERT INTO t VALUES (1, 10), (2, 20)")
        yield connection


def total(con: swathe.Connection) -> object:
    return con.execute("SELECT sum(n) FROM t").fetchall()[0][0]


def sqlstate_of(con: swathe.Connection, sql: str) -> str:
    with pytest.raises(swathe.Error) as caught:
        con.execute(sql).fetchall()
    return caught.value.sqlstate


def test_others_see_nothing_before_commit(con: swathe.Connection) -> None:
    other = con.connect()
    con.begin()
    con.execute("UPDATE t SET n = n + 1; CREATE TABLE u (a INTEGER)")
    assert con.in_transaction and not other.in_transaction
    assert (total(con), total(other)) == (32, 30)
    assert sqlstate_of(other, "FROM u") == "42P01"
    con.commit()
    assert not con.in_transaction
    assert total(other) == 32


def test_rollback_undoes_only_an_open_transaction(con: swathe.Connection) -> None:
    con.execute("DELETE FROM t WHERE id = 1")
    con.rollback()
    con.begin()
    con.executemany("INSERT INTO t VALUES (?, 1)", [[3], [4]])
    con.rollback()
    assert total(con) == 20


@pytest.mark.parametrize("closes", [True, False])
def test_a_connection_that_goes_away_rolls_back(con: swathe.Connection, closes: bool) -> None:
    other = con.connect()
    other.execute("BEGIN; DELETE FROM t")
    if closes:
        other.close()
    else:
        del other
    assert con.execute("UPDATE t SET n = 0").rowcount == 2


def test_one_thread_does_not_wait_for_itself(con: swathe.Connection) -> None:
    other = con.connect()
    con.execute("BEGIN; UPDATE t SET n = 1")
    assert sqlstate_of(other, "UPDATE t SET n = 2") == "40001"
    con.commit()
    other.execute("UPDATE t SET n = n + 1")
    assert total(con) == 4


def test_a_writer_waits_and_then_sees_the_commit(con: swathe.Connection) -> None:
    other = con.connect()
    with ThreadPoolExecutor(1) as pool:
        con.execute("BEGIN; UPDATE t SET n = 1")
        doubling = pool.submit(other.execute, "UPDATE t SET n = n * 2")
        assert not wait([doubling], timeout=0.1).done
        con.commit()
        doubling.result()
    assert total(con) == 4


def test_a_waiting_writer_times_out(con: swathe.Connection) -> None:
    other = con.connect()
    other.execute("SET statement_timeout = '30ms'")
    con.execute("BEGIN; DELETE FROM t")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(sqlstate_of, other, "DELETE FROM t").result() == "57014"


def test_a_failed_transaction_gives_up_its_turn(con: swathe.Connection) -> None:
    con.execute("BEGIN; DELETE FROM t")
    late_error = "SELECT 1 / (i - 900000) FROM generate_series(1, 1000000) g(i)"
    assert sqlstate_of(con, late_error) == "22012"
    assert sqlstate_of(con, "SELECT 1") == "25P02"
    assert con.connect().execute("UPDATE t SET n = 0").rowcount == 2


def test_read_committed_sees_each_commit(con: swathe.Connection) -> None:
    con.begin()
    assert total(con) == 30
    con.connect().execute("UPDATE t SET n = 1")
    assert total(con) == 2
    con.execute("UPDATE t SET n = n + 1; COMMIT")
    assert total(con) == 4


def test_repeatable_read_keeps_its_snapshot(con: swathe.Connection) -> None:
    con.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert total(con) == 30
    con.connect().execute("UPDATE t SET n = 1")
    assert total(con) == 30
    assert sqlstate_of(con, "UPDATE t SET n = n + 1") == "40001"
    con.commit()
    assert total(con) == 2


def test_a_running_query_keeps_its_snapshot(con: swathe.Connection) -> None:
    con.execute("CREATE TABLE big AS SELECT i, 'v' || i % 9 AS s FROM range(600000) r(i)")
    running = con.execute("SELECT i, s FROM big")
    assert running.fetchone() == (0, "v0")
    con.execute("UPDATE big SET s = 'new'; DELETE FROM big WHERE i % 2 = 0; DROP TABLE big")
    assert running.fetchall() == [(i, f"v{i % 9}") for i in range(1, 600000)]


def test_concurrent_transfers_keep_the_total(con: swathe.Connection) -> None:
    def transfer(source: int) -> None:
        own = con.connect()
        for _ in range(100):
            own.begin()
            own.execute("UPDATE t SET n = n - $1 WHERE id = $1", [source])
            own.execute("UPDATE t SET n = n + $1 WHERE id <> $1", [source])
            own.commit()

    with ThreadPoolExecutor(4) as pool:
        transfers = [pool.submit(transfer, source) for source in (1, 2, 1, 2)]
        while wait(transfers, timeout=0.001).not_done:
            assert total(con) == 30
        for each in transfers:
            each.result()
    assert con.execute("SELECT n FROM t").fetchall() == [(210,), (-180,)]


def test_threads_that_share_a_transaction_lose_no_writes(con: swathe.Connection) -> None:
    con.begin()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: con.execute("INSERT INTO t VALUES (?, 1)", [i]), range(3, 403)))
    con.commit()
    assert total(con) == 430
