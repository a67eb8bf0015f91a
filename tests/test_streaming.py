"""Results are computed as they are pulled, and queries can be stopped and can share the workers.

The series here would take hours to finish, so a test that ends has shown that they stopped early.
"""

import os
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event, Semaphore, Timer

import pyarrow as pa
import pytest

import swathe
from swathe import Connection

ENDLESS = "generate_series(1, 10000000000000) AS g(i)"
SLOW = f"SELECT max(i % 7) FROM {ENDLESS}"


@pytest.fixture
def con() -> Iterator[Connection]:
    """A query that fails to stop runs into a limit, and so does one that holds too many rows."""
    with swathe.connect(threads=2, statement_timeout="30s", memory_limit="64MiB") as connection:
        yield connection


@contextmanager
def soon(action: Callable[[], object]) -> Iterator[None]:
    timer = Timer(0.3, action)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def test_result_far_larger_than_the_memory_limit_streams_in_order(con: Connection) -> None:
    count = 50_000_000
    result = con.sql(f"SELECT i::bigint * 100000 FROM generate_series(1, {count}) AS g(i)")
    seen = 0
    for batch in pa.RecordBatchReader.from_stream(result):
        assert batch[0][0].as_py() == (seen + 1) * 100000
        seen += batch.num_rows
    assert seen == count


def test_workers_rest_while_nobody_reads(con: Connection) -> None:
    cursor = con.execute(f"SELECT i * 100000 FROM {ENDLESS}")
    time.sleep(0.3)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.1
    assert cursor.fetchmany(2) == [(100000,), (200000,)]


def test_closing_a_cursor_frees_its_memory(con: Connection) -> None:
    cursor = con.execute(f"SELECT i * 100000 FROM {ENDLESS}")
    assert con.memory_used() > 0
    cursor.close()
    assert con.memory_used() == 0


def test_query_beyond_the_memory_limit_fails_and_frees_what_it_took(con: Connection) -> None:
    with pytest.raises(swathe.OperationalError) as caught:
        con.execute(f"CREATE TABLE t AS SELECT i * 100003 AS x FROM {ENDLESS}")
    assert (caught.value.sqlstate, con.memory_used()) == ("53200", 0)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        (f"SELECT i FROM {ENDLESS} LIMIT 2 OFFSET 300000", [300001, 300002]),
        (f"SELECT i FROM {ENDLESS} WHERE i % 1000000 = 0 LIMIT 2", [1000000, 2000000]),
        (f"SELECT i FROM {ENDLESS} LIMIT 0", []),
        (f"SELECT sum(i) FROM (SELECT i FROM {ENDLESS} LIMIT 4) s", [10]),
        (f"SELECT k FROM {ENDLESS} JOIN (VALUES (5)) v(k) ON i % 10 = k LIMIT 2", [5, 5]),
        (f"SELECT 1 FROM {ENDLESS} UNION ALL SELECT 1 FROM {ENDLESS} LIMIT 1", [1]),
        (f"SELECT EXISTS (SELECT 1 FROM {ENDLESS} WHERE i > 5)", [True]),
    ],
)
def test_limit_stops_its_source(con: Connection, sql: str, rows: list[int]) -> None:
    assert [value for (value,) in con.execute(sql)] == rows


@pytest.mark.parametrize(
    "sql",
    [
        SLOW,
        f"SELECT i FROM {ENDLESS} WHERE i % 7 = i % 5 + 7",
        f"SELECT i FROM {ENDLESS} ORDER BY i % 7, -i LIMIT 3",
        f"SELECT max(i + j) FROM {ENDLESS}, generate_series(1, 100000) AS h(j)",
        f"CREATE TABLE t AS {SLOW}",
        f"SET engine = reference; {SLOW}",
    ],
)
def test_interrupt_stops_the_running_statement_and_no_later_one(con: Connection, sql: str) -> None:
    start = time.monotonic()
    with soon(con.interrupt), pytest.raises(swathe.OperationalError, match="interrupted") as caught:
        con.execute(sql).fetchall()
    assert time.monotonic() - start < 10
    assert caught.value.sqlstate == "57014"
    assert con.execute("CREATE TABLE t AS SELECT 1").rowcount == 1


def test_close_stops_the_running_statement(con: Connection) -> None:
    with soon(con.close), pytest.raises(swathe.OperationalError, match="interrupted"):
        con.execute(SLOW)


def test_statement_timeout(con: Connection) -> None:
    with pytest.raises(swathe.OperationalError, match="statement_timeout"):
        con.execute(f"SET statement_timeout = '50ms'; {SLOW}")


def read_stream(result: swathe.Result) -> None:
    """pyarrow reports the cancelled query, and Python raises at its next chance after that."""
    with suppress(pa.ArrowInvalid):
        pa.table(result)


@pytest.mark.parametrize("read", [swathe.Result.fetchall, swathe.Result.arrow, read_stream])
def test_ctrl_c_raises_keyboard_interrupt(con: Connection, read: Callable) -> None:
    """The first rows come at once, so it is the reader that waits."""
    start = time.monotonic()
    with soon(lambda: os.kill(os.getpid(), signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        read(con.sql(f"SELECT i FROM {ENDLESS} WHERE i % 7 = i % 5 + 7 OR i < 200000"))
    assert time.monotonic() - start < 10
    assert con.execute("SELECT 1").fetchall() == [(1,)]


def test_short_queries_finish_beside_a_long_one(con: Connection) -> None:
    with ThreadPoolExecutor() as threads:
        long = threads.submit(con.execute, SLOW)
        time.sleep(0.3)
        for _ in range(10):
            short = con.execute("SELECT sum(i) FROM generate_series(1, 1000000) AS g(i)")
            assert short.fetchall() == [(500000500000,)]
        assert not long.done()
        con.interrupt()
        assert "interrupted" in str(long.exception())


def test_concurrent_writers_lose_no_rows(con: Connection) -> None:
    con.execute("CREATE TABLE t (x int)")
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda x: con.execute("INSERT INTO t VALUES (?)", [x]), range(200)))
    assert con.execute("SELECT x FROM t ORDER BY x").fetchall() == [(x,) for x in range(200)]


def test_batches_that_are_laid_out_together_keep_their_order_and_their_errors():
    """Arrow has no time 24:00:00. The pause lets the workers get ahead."""
    late = "CASE WHEN i = 300000 THEN TIME '24:00:00' ELSE TIME '12:00:00' END"
    with swathe.connect(threads=3) as con:
        rows = con.sql(f"SELECT i, 'the row ' || i * 1000003 AS s, {late} FROM range(900000) r(i)")
        reader = pa.RecordBatchReader.from_stream(rows)
        time.sleep(0.05)
        batches = []
        with pytest.raises(pa.ArrowException, match="24:00:00"):
            batches.extend(reader)
    table = pa.Table.from_batches(batches)
    assert 300_000 - 4096 <= len(table) <= 300_000
    assert table["i"].to_pylist() == list(range(len(table)))
    assert table["s"].to_pylist() == [f"the row {i * 1000003}" for i in range(len(table))]


def test_arrow_reader_stops_while_another_statement_holds_the_workers(con: Connection) -> None:
    entered, released = Semaphore(0), Event()

    def hold(values: pa.Array) -> pa.Array:
        entered.release()
        released.wait(5)
        return values

    con.create_function("hold", hold, ["bigint"], "bigint")
    reader = pa.RecordBatchReader.from_stream(con.sql(f"SELECT i FROM {ENDLESS}"))
    time.sleep(0.2)
    with ThreadPoolExecutor() as threads:
        threads.submit(con.execute, f"SELECT max(hold(i)) FROM {ENDLESS}")
        assert entered.acquire(timeout=5) and entered.acquire(timeout=5)
        start = time.monotonic()
        with soon(con.interrupt), pytest.raises(pa.ArrowException, match="interrupted"):
            reader.read_all()
        waited = time.monotonic() - start
        released.set()
    assert waited < 3


def test_timeout_ends_with_the_last_row_of_a_limit(con: Connection) -> None:
    con.execute("SET statement_timeout = '500ms'")
    result = con.execute(f"SELECT i FROM {ENDLESS} LIMIT 2")
    time.sleep(0.6)
    assert result.fetchall() == [(1,), (2,)]
