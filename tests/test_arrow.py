"""Arrow data in, through register(), and out, as results."""

import datetime
import gc
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import swathe
from tables import assert_same, assert_scans_give, every_type


def round_trip(con: swathe.Connection, values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    con.register("t", pa.table({"x": values}))
    result = con.sql("SELECT x FROM t").arrow()
    result.validate(full=True)
    return result["x"]


def with_null_at_end(values: pa.Array) -> pa.Array:
    """The last row becomes NULL, and its slot keeps what it held."""
    validity = pa.array([True] * (len(values) - 1) + [False]).buffers()[1]
    return pa.Array.from_buffers(values.type, len(values), [validity, *values.buffers()[1:]])


@pytest.mark.parametrize("nulls", [0, 0.2, 1])
@pytest.mark.parametrize("chunk", [5000, 1500, 7])
def test_every_type(con, nulls, chunk):
    table = pa.Table.from_batches(every_type(nulls).to_batches(chunk))
    con.register("t", table)
    assert_scans_give(con, "t", table)


@pytest.mark.parametrize(("offset", "length"), [(1, 4000), (13, 3), (64, 1001), (9, 0)])
def test_sliced(con, offset, length):
    table = every_type().slice(offset, length)
    con.register("t", table)
    assert_scans_give(con, "t", table)


def test_sliced_struct_stream(con):
    table = every_type()
    con.register("t", table.to_struct_array().slice(11, 3000))
    assert_scans_give(con, "t", table.slice(11, 3000))


def test_polars_frame(con):
    con.register("t", pl.DataFrame(every_type()).slice(3))
    assert_scans_give(con, "t", every_type().slice(3))


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        ("prose", pa.large_string()),
        ("prose", pa.string_view()),
        ("raw", pa.large_binary()),
        ("raw", pa.binary_view()),
        ("d9", pa.decimal32(9, 2)),
        ("d15", pa.decimal64(15, 2)),
        ("d38", pa.decimal256(38, 10)),
        ("born", pa.date64()),
        ("clock", pa.time64("ns")),
        ("zoned", pa.timestamp("us", "Asia/Tokyo")),
    ],
    ids=str,
)
def test_other_layouts(con, column, kind):
    table = every_type().select(["id", column])
    con.register("t", table.set_column(1, column, table[column].cast(kind)).slice(5))
    assert_scans_give(con, "t", table.slice(5))


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (61, pa.time32("s"), datetime.time(0, 1, 1)),
        (1500, pa.time32("ms"), datetime.time(0, 0, 1, 500_000)),
        (-1, pa.timestamp("s"), datetime.datetime(1969, 12, 31, 23, 59, 59)),
        (2, pa.duration("s"), datetime.timedelta(seconds=2)),
        (-3000, pa.duration("ns"), datetime.timedelta(microseconds=-3)),
        ((1, -2, 3000), pa.month_day_nano_interval(), (1, -2, 3000)),
        (np.float16(-1.5), pa.float16(), -1.5),
        (None, pa.null(), None),
    ],
    ids=str,
)
def test_converted_values(con, value, kind, expected):
    assert round_trip(con, pa.array([value, None], kind)).to_pylist() == [expected, None]


@pytest.mark.parametrize("column", ["word", "prose", "few", "f64", "d25"])
@pytest.mark.parametrize("null_encoding", ["mask", "encode"])
def test_dictionaries(con, column, null_encoding):
    table = every_type().select(["id", column])
    values = table[column].chunk(0)
    first, second = (
        part.dictionary_encode(null_encoding) for part in (values[:3000], values[3000:])
    )
    con.register("t", table.set_column(1, column, pa.chunked_array([first[:9], first[9:], second])))
    assert_scans_give(con, "t", table)


@pytest.mark.parametrize(
    "kind", [pa.int8(), pa.uint8(), pa.uint16(), pa.uint32(), pa.int64()], ids=str
)
def test_types_of_code(con, kind):
    last = 127 if kind == pa.int8() else 255
    values = pa.DictionaryArray.from_arrays(
        pa.array([last, None, 0], kind), [str(i) for i in range(256)]
    )
    assert round_trip(con, values).to_pylist() == [str(last), None, "0"]


def test_empty_dictionary(con):
    values = pa.DictionaryArray.from_arrays(pa.array([None], pa.int32()), pa.array([], pa.string()))
    assert round_trip(con, values).to_pylist() == [None]


def test_null_slots_may_hold_anything(con):
    seconds = with_null_at_end(pa.array([0, 2**62], pa.timestamp("s")))
    assert round_trip(con, seconds).to_pylist() == [datetime.datetime(1970, 1, 1), None]
    codes = with_null_at_end(pa.array([0, -99], pa.int32()))
    words = pa.DictionaryArray.from_arrays(codes, pa.array(["a"]), safe=False)
    assert round_trip(con, words).to_pylist() == ["a", None]


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        (pa.array([[Decimal(1)]], pa.list_(pa.decimal256(50, 0))), "not supported"),
        (pa.array([Decimal(1)], pa.decimal256(50, 0)), "not supported"),
        (pa.array([1], pa.duration("ns")), "fractions of a microsecond"),
        (pa.array([2**62], pa.timestamp("s")), "out of range"),
        (
            pa.DictionaryArray.from_arrays(pa.array([1]), pa.array(["a"]), safe=False),
            "out of range",
        ),
    ],
    ids=["within a list", "wide decimal", "nanoseconds", "far timestamp", "bad code"],
)
def test_bad_column_fails_only_if_read(con, values, problem):
    con.register("t", pa.table({"odd": values, "x": [7]}))
    assert con.execute("SELECT x FROM t").fetchall() == [(7,)]
    with pytest.raises(swathe.Error, match=f'column "odd".*{problem}'):
        con.sql("SELECT * FROM t").arrow()


def test_failing_stream(con):
    def batches():
        yield pa.record_batch({"x": [1]})
        raise ValueError("the producer gave up")

    with pytest.raises(swathe.OperationalError, match="the producer gave up"):
        con.register(
            "t", pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
        )


def test_stream_without_columns(con):
    with pytest.raises(swathe.Error, match="no columns"):
        con.register("t", pa.chunked_array([[1, 2]]))


def test_many_splits_keep_their_order(con):
    table = pa.table({"id": np.arange(400_000)})
    con.register("t", pa.Table.from_batches(table.to_batches(70_001)))
    assert_scans_give(con, "t", table)


def test_numbers_are_not_copied(con):
    values = pa.array(np.arange(1000) / 2)
    assert round_trip(con, values).chunk(0).buffers()[1].address == values.buffers()[1].address


def test_input_is_held_until_the_last_result_goes():
    gc.collect()
    before = pa.total_allocated_bytes()
    with swathe.connect() as con:
        con.register("t", pa.table({"x": pa.array([0.5] * 100_000)}))
        result = con.sql("SELECT x FROM t").arrow()
    assert_same(result, pa.table({"x": np.full(100_000, 0.5)}))
    del result, con
    gc.collect()
    assert pa.total_allocated_bytes() == before


def test_result_types_do_not_depend_on_the_values(con):
    sql = "SELECT 1::BIGINT, 1::DECIMAL(4,1), NULL::DATE, 'a', true, 1::REAL, INTERVAL '1' DAY"
    result = con.sql(sql).arrow()
    result.validate(full=True)
    assert result.schema.types == [
        *(pa.int64(), pa.decimal128(4, 1), pa.date32(), pa.string(), pa.bool_(), pa.float32()),
        pa.month_day_nano_interval(),
    ]


@pytest.mark.parametrize("longest", [12, 13, 40])
@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()])
def test_strings_of_every_size_equal_their_literals(con, kind, longest):
    texts = [("0123456789" * 4)[:size] for size in range(longest + 1)]
    con.register("t", pa.table({"x": pa.array([*texts, None] * 1500 + texts, kind)}))
    assert con.execute("SELECT count(*) - count(x) FROM t").fetchall() == [(1500,)]
    for text in texts:
        assert con.execute(f"SELECT count(*) FROM t WHERE x = '{text}'").fetchall() == [(1501,)]
