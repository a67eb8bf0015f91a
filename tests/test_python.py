"""The Python module: cursors, values, errors, settings and data frames."""

import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import swathe
from swathe import Connection


def series(count: int) -> str:
    return f"SELECT i FROM generate_series(1, {count}) AS g(i)"


def test_both_kinds_of_placeholder(con: Connection) -> None:
    assert con.execute("SELECT $2, $1 + $1", [21, "a"]).fetchall() == [("a", 42)]
    assert con.execute("SELECT ? - ?, '?'", (5, 3)).fetchall() == [(2, "?")]


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, False, 0, -(2**63), 2**63 - 1, 1.5, float("inf")),
        *("", "it's \0 é😀" * 5, b"\0\xff"),
        *(Decimal("-0.05"), Decimal("12.3400"), Decimal("9" * 38), Decimal("-0." + "9" * 38)),
        *(date.min, date.max, date(1969, 12, 31), time(23, 59, 59, 999999)),
        *(datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 5)),
        datetime(2024, 1, 1, tzinfo=UTC),
        *(timedelta(days=-3, microseconds=7), timedelta.max),
    ],
    ids=repr,
)
def test_value_comes_back_as_it_went_in(con: Connection, value: object) -> None:
    assert repr(con.execute("SELECT ?", [value]).fetchone()) == repr((value,))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (2**64, Decimal(2**64)),
        (Decimal("1E+3"), Decimal(1000)),
        (bytearray(b"ab"), b"ab"),
        (Path("a/b"), "a/b"),
        (np.int8(3), 3),
        (np.float32(0.5), 0.5),
        (np.True_, True),
        (np.datetime64("2024-01-02T03:04:05", "ns"), datetime(2024, 1, 2, 3, 4, 5)),
        (np.longdouble(1.5), 1.5),
        (np.timedelta64(2000, "ns"), timedelta(microseconds=2)),
        (np.datetime64(10**6, "ps"), datetime(1970, 1, 1, microsecond=1)),
        (np.datetime64("NaT", "ns"), None),
        (pd.Timedelta(days=-1, microseconds=3), timedelta(days=-1, microseconds=3)),
        (np.ma.array([1, 2], mask=[False, True]), [1, None]),
        (pd.Series([1.5, None]), [1.5, None]),
        (range(2), [0, 1]),
        ({"a"}, ["a"]),
        (Decimal("sNaN"), float("nan")),
        (pd.NA, None),
        (pd.NaT, None),
        (
            datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=-5))),
            datetime(2024, 1, 1, 5, tzinfo=UTC),
        ),
    ],
    ids=repr,
)
def test_value_is_converted(con: Connection, value: object, expected: object) -> None:
    assert repr(con.execute("SELECT ?", [value]).fetchone()) == repr((expected,))


def test_results_keep_the_zone_that_they_were_made_in(con: swathe.Connection) -> None:
    con.execute("SET timezone = 'Europe/Oslo'")
    result = con.sql("SELECT t, [t] FROM (SELECT TIMESTAMPTZ '2024-07-01 10:00Z') AS v(t)")
    con.execute("SET timezone = 'UTC'")
    assert result.text() == [("2024-07-01 12:00:00+02", '{"2024-07-01 12:00:00+02"}')]
    ((moment, (within,)),) = result.fetchall()
    assert moment.isoformat() == within.isoformat() == "2024-07-01T12:00:00+02:00"
    assert result.arrow().schema[0].type.tz == "Europe/Oslo"


def test_infinities_are_the_last_dates_that_python_has(con: swathe.Connection) -> None:
    rows = con.sql("SELECT DATE 'infinity', TIMESTAMP '-infinity'").fetchall()
    assert rows == [(date.max, datetime.min)]


@pytest.mark.parametrize(
    ("parameters", "sqlstate"),
    [
        *((each, "07001") for each in (None, [], [1, 2], "a", {"a": 1}, 7)),
        ([object()], "42804"),
        ([10**38], "22003"),
        ([np.timedelta64(1, "M")], "22008"),
        ([np.timedelta64(1, "ns")], "22008"),
        ([pd.Timedelta(1, "ns")], "22008"),
        ([np.datetime64(1, "ps")], "22008"),
        ([np.datetime64("20000-01-01")], "22008"),
        ([pd.Timestamp(np.datetime64("20000-01-01"))], "22008"),
        (["\ud800"], "22021"),
    ],
    ids=ascii,
)
def test_wrong_parameters(con: Connection, parameters: object, sqlstate: str) -> None:
    with pytest.raises(swathe.Error) as caught:
        con.execute("SELECT ?", parameters)
    assert caught.value.sqlstate == sqlstate


def test_allowed_paths_may_be_a_list(tmp_path: Path) -> None:
    folder = tmp_path / 'a "b", c'
    folder.mkdir()
    con = swathe.connect(allowed_paths=(folder,))
    con.execute(f"COPY (SELECT 1) TO '{folder}/in.csv'")
    with pytest.raises(swathe.ProgrammingError) as caught:
        con.execute(f"COPY (SELECT 1) TO '{tmp_path}/out.csv'")
    assert caught.value.sqlstate == "42501"
    swathe.connect(allowed_paths=None).execute(f"COPY (SELECT 1) TO '{tmp_path}/out.csv'")


def test_optional_parts_of_pep_249(con: Connection) -> None:
    assert con.execute("SELECT 1", {}).lastrowid is None
    with pytest.raises(con.ProgrammingError):
        con.execute("SELECT nothing")


@pytest.mark.parametrize("name", ["a\0b", "\ud800"], ids=ascii)
def test_name_that_sql_cannot_hold(con: Connection, name: str) -> None:
    frames = [pd.DataFrame([[1]], columns=pd.Index([name], dtype=object))]
    frames += [pa.table({name: [1]}), pl.DataFrame({name: [1]})] if name.isascii() else []
    for table, frame in (name, pa.table({"x": [1]})), *(("t", frame) for frame in frames):
        with pytest.raises(swathe.ProgrammingError, match="holds a character"):
            con.register(table, frame)


def test_arrow_text_that_is_not_utf8(con: Connection) -> None:
    con.register("t", pa.table({"s": pa.array([b"\xff"]).view(pa.string())}))
    with pytest.raises(swathe.DataError, match="not valid UTF-8"):
        con.sql("FROM t").fetchall()


@pytest.mark.parametrize("value", ["TIME '24:00'", "INTERVAL '3000000 hours'"])
def test_value_that_arrow_cannot_hold(con: Connection, value: str) -> None:
    result = con.sql(f"SELECT {value}")
    for read in result.arrow, result.df, result.pl, lambda: list(result.batches()):
        with pytest.raises(swathe.DataError, match="out of range for Arrow"):
            read()


def test_date_that_python_cannot_hold(con: Connection) -> None:
    result = con.sql("SELECT DATE '9999-12-31' + 1")
    with pytest.raises(swathe.DataError, match="out of range for Python"):
        result.fetchall()
    assert result.text() == [("10000-01-01",)]


def test_cursor_reads_each_row_once_across_batches(con: Connection) -> None:
    cursor = con.execute("SET batch_size = 4;" + series(11))
    assert cursor.description[0][:2] == ("i", "INTEGER")
    assert cursor.fetchone() == (1,)
    assert cursor.fetchmany() == [(2,)]
    assert cursor.fetchmany(4) == [(3,), (4,), (5,), (6,)]
    assert next(cursor) == (7,)
    assert cursor.fetchall() == [(8,), (9,), (10,), (11,)]
    assert (cursor.fetchone(), cursor.fetchmany(2), cursor.fetchall()) == (None, [], [])


def test_cursor_never_gives_a_frame_with_rows_missing(con: Connection) -> None:
    cursor = con.execute(series(3))
    cursor.fetchone()
    with pytest.raises(swathe.InterfaceError):
        cursor.arrow()
    assert cursor.execute(series(3)).arrow().num_rows == 3


def test_writes_count_their_rows_and_have_none_to_fetch(con: Connection) -> None:
    cursor = con.execute("CREATE TABLE t (x int, s text)")
    assert (cursor.rowcount, cursor.description) == (-1, None)
    assert cursor.executemany("INSERT INTO t VALUES (?, ?)", [(1, "a"), (2, None)]).rowcount == 2
    assert cursor.execute("INSERT INTO t SELECT * FROM t").rowcount == 2
    with pytest.raises(swathe.InterfaceError, match="no rows"):
        cursor.fetchall()


def test_result_can_be_read_again_and_keeps_its_snapshot(con: Connection) -> None:
    con.execute("CREATE TABLE t AS " + series(2))
    result = con.sql("SELECT i FROM t")
    con.execute("INSERT INTO t VALUES (3); DROP TABLE t")
    assert (result.columns, result.types) == (["i"], ["INTEGER"])
    assert result.fetchone() == (1,)
    assert result.fetchall() == list(result) == [(1,), (2,)]
    assert pa.table(result) == result.arrow() == pa.table({"i": pa.array([1, 2], pa.int32())})


def test_syntax_error_anywhere_keeps_a_script_from_starting(con: Connection) -> None:
    with pytest.raises(swathe.ProgrammingError):
        con.execute("CREATE TABLE t (x int); SELEC 1")
    assert con.execute("CREATE TABLE t AS SELECT 1").rowcount == 1


def test_failed_statement_changes_nothing(con: Connection) -> None:
    con.execute("CREATE TABLE t AS " + series(1))
    with pytest.raises(swathe.DataError):
        con.execute(f"INSERT INTO t SELECT 1 / (i - 300000) FROM ({series(300000)}) s")
    assert con.execute("SELECT * FROM t").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("sql", "kind", "sqlstate"),
    [
        ("SELECT FROM WHERE", swathe.ProgrammingError, "42601"),
        ("SELECT * FROM nowhere", swathe.ProgrammingError, "42P01"),
        ("SELECT 1 / 0", swathe.DataError, "22012"),
        ("SELECT * FROM 'missing.parquet'", swathe.OperationalError, "58P01"),
        ("SAVEPOINT s", swathe.NotSupportedError, "0A000"),
        (
            "CREATE TABLE t (x int NOT NULL); INSERT INTO t VALUES (NULL)",
            swathe.IntegrityError,
            "23502",
        ),
    ],
)
def test_error_classes(con: Connection, sql: str, kind: type, sqlstate: str) -> None:
    with pytest.raises(kind) as caught:
        con.execute(sql)
    assert caught.value.sqlstate == sqlstate


def test_error_has_its_parts_and_can_be_pickled(con: Connection) -> None:
    with pytest.raises(swathe.Error) as caught:
        con.execute("SELECT\n 'é', prise FROM (SELECT 1 AS price) t")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.message, error.hint) == ('no column named "prise"', 'did you mean "price"?')
    assert (error.sqlstate, error.position) == ("42703", (2, 7))


@pytest.mark.parametrize("reader", ["fetchall", "arrow", "df", "pl"])
def test_late_error_keeps_its_class(con: Connection, reader: str) -> None:
    with pytest.raises(swathe.DataError, match="division by zero"):
        getattr(con.sql(f"SELECT 1 / (i - 900000) FROM ({series(900000)}) s"), reader)()


def test_closed_connection_and_cursor() -> None:
    with swathe.connect() as con:
        pending = con.execute(series(10**6))
        with con.cursor() as cursor:
            pass
        with pytest.raises(swathe.InterfaceError, match="cursor is closed"):
            cursor.execute("SELECT 1")
    con.close()
    for use in (pending.fetchall, lambda: con.execute("SELECT 1")):
        with pytest.raises(swathe.InterfaceError, match="connection is closed"):
            use()


def test_result_outlives_an_abandoned_connection() -> None:
    assert len(swathe.connect().execute(series(100000)).fetchall()) == 100000


def test_reset_returns_to_the_keywords_of_connect() -> None:
    con = swathe.connect(threads=3, optimizer=False)
    assert con.execute("SHOW optimizer").fetchall() == [("off",)]
    assert con.execute("SET threads = 1; SHOW threads").fetchall() == [("1",)]
    assert con.execute("RESET threads; SHOW threads").fetchall() == [("3",)]
    with pytest.raises(swathe.DataError, match="invalid value for threads"):
        swathe.connect(threads=0)


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, pl.DataFrame])
def test_registered_frame(con: Connection, make: type) -> None:
    con.register("t", make({"x": [1.5, None, 3.0], "s": ["a", "b", None]}))
    assert con.execute("SELECT * FROM t").fetchall() == [(1.5, "a"), (None, "b"), (3.0, None)]
    con.register("T", make({"x": [7]}))
    assert con.execute("SELECT * FROM t").fetchall() == [(7,)]
    con.unregister("t")
    with pytest.raises(swathe.ProgrammingError):
        con.execute("SELECT * FROM t")


def test_registering_leaves_out_the_pandas_index_and_takes_results(con: Connection) -> None:
    con.register("t", pd.DataFrame({"x": [1, 2]}, index=[5, 9]))
    con.register("u", con.sql("SELECT * FROM t"))
    assert con.execute("SELECT * FROM u UNION ALL SELECT * FROM u").fetchall() == [(1,), (2,)] * 2


def test_what_cannot_be_registered(con: Connection) -> None:
    con.execute("CREATE TABLE t (x int)")
    with pytest.raises(swathe.ProgrammingError, match="already exists"):
        con.register("t", pa.table({"x": [1]}))
    with pytest.raises(swathe.ProgrammingError, match="cannot register a list"):
        con.register("u", [1])


def test_frames_keep_large_integers_beside_nulls(con: Connection) -> None:
    result = con.sql("SELECT * FROM (VALUES (9007199254740993, 1), (NULL, 2)) AS t(a, b)")
    assert result.df().dtypes.astype(str).tolist() == ["Int64", "int32"]
    assert result.df()["a"][0] == 9007199254740993
    assert result.pl().rows() == result.fetchall()


def test_frames_take_intervals_and_repeated_names(con: Connection) -> None:
    intervals = "VALUES (INTERVAL '1 month -1 hour'), (INTERVAL '0 days'), (NULL)"
    result = con.sql(f"SELECT 1 AS a, 2 AS a, i AS a_1 FROM ({intervals}) AS t(i)")
    lengths = [timedelta(days=30, hours=-1), timedelta()]
    assert result.pl().columns == ["a", "a_2", "a_1"]
    assert result.pl()["a_1"].to_list() == [*lengths, None]
    assert result.df()["a_1"].tolist() == [*lengths, pd.NaT]


def test_empty_result_keeps_its_columns(con: Connection) -> None:
    result = con.sql("SELECT 1 AS a WHERE false")
    assert result.arrow().schema == pa.schema({"a": pa.int32()})
    assert (result.df().shape, result.pl().shape) == ((0, 1), (0, 1))


@pytest.mark.unsanitized
def test_plain_use_imports_no_frame_library_and_exits_with_a_query_open() -> None:
    program = f"""
import sys, swathe
cursor = swathe.connect().execute("{series(10**11)}")
print(cursor.fetchone(), {{"numpy", "pandas", "polars", "pyarrow"}} & set(sys.modules))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"(1,) set()\n", b"")


@pytest.mark.unsanitized
@pytest.mark.parametrize("fetch", ["arrow()", "batches().read_all()", "pl()"])
def test_a_result_for_another_library_does_not_import_pandas(fetch) -> None:
    program = f"""
import sys, swathe
print(len(swathe.sql("SELECT 1, 'a'").{fetch}), "pandas" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (result.stdout, result.stderr) == (b"1 False\n", b"")


@pytest.mark.unsanitized
def test_exit_while_daemon_threads_run_queries() -> None:
    program = """
import swathe, threading, time
con = swathe.connect()
def loop():
    while True:
        con.execute("SELECT sum(i % 7) FROM generate_series(1, 300000) AS g(i)").fetchall()
for _ in range(4):
    threading.Thread(target=loop, daemon=True).start()
time.sleep(0.1)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")


def test_default_connection_lasts_until_it_is_closed() -> None:
    swathe.execute("CREATE TABLE t AS SELECT ? AS x", [1])
    swathe.register("u", pa.table({"y": [2]}))
    swathe.create_function("same", lambda x: x, ["bigint"], "bigint")
    assert swathe.sql("SELECT x, same(y) FROM t, u").fetchall() == [(1, 2)]
    swathe.unregister("u")
    swathe.default_connection().close()
    with pytest.raises(swathe.ProgrammingError, match="no table named"):
        swathe.sql("SELECT * FROM t")


def test_type_objects_and_constructors(con: Connection) -> None:
    values = ["a", swathe.Binary(b"a"), Decimal("1.25"), swathe.TimestampFromTicks(0), [1.5]]
    cursor = con.execute("SELECT ?, ?, ?, ?, ?", values)
    groups = [swathe.STRING, swathe.BINARY, swathe.NUMBER, swathe.DATETIME, swathe.ROWID]
    found = [[group for group in groups if column[1] == group] for column in cursor.description]
    assert found == [[group] for group in groups[:4]] + [[]]
    assert (cursor.description[2][4:6], cursor.connection) == ((3, 2), con)


def test_profile_is_a_page(con: Connection) -> None:
    page = con.profile("SELECT count(*) FROM generate_series(1, 10) g(marker) WHERE 1 < ?", [2])
    assert page.lower().startswith("<!doctype html>") and "marker" in page
