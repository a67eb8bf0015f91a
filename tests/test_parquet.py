"""Parquet files from pyarrow, DuckDB and Polars read back as they were written."""

import datetime
import math
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import swathe
from tables import assert_same, assert_scans_give, every_type


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "t.parquet"


def check(con: swathe.Connection, path: Path, table: pa.Table, **options: Any) -> None:
    pq.write_table(table, path, **options)
    assert_scans_give(con, f"'{path}'", table)


@pytest.mark.parametrize("nulls", [0, 0.2, 0.999, 1])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("dictionary", [False, True])
def test_page_layouts(con, path, nulls, version, dictionary):
    options = {"data_page_size": 500, "write_batch_size": 170, "row_group_size": 3000}
    check(
        con,
        path,
        every_type(nulls),
        data_page_version=version,
        use_dictionary=dictionary,
        **options,
    )


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_codecs(con, path, codec, version):
    check(con, path, every_type(), compression=codec, data_page_version=version)


@pytest.mark.parametrize(
    "options",
    [
        {"dictionary_pagesize_limit": 300, "write_batch_size": 100, "data_page_size": 400},
        {"store_decimal_as_integer": True},
        {"write_statistics": False},
        {"write_page_index": True, "write_page_checksum": True},
        {"row_group_size": 37},
    ],
    ids=lambda options: next(iter(options)),
)
def test_writer_options(con, path, options):
    check(con, path, every_type(), **options)


def test_required_columns(con, path):
    table = every_type(0)
    check(con, path, table.cast(pa.schema(field.with_nullable(False) for field in table.schema)))


@pytest.mark.parametrize("nulls", [0, 0.2])
@pytest.mark.parametrize(
    ("encoding", "columns"),
    [
        ("DELTA_BINARY_PACKED", "i8 i32 i64 u32 u64 born ms"),
        ("DELTA_LENGTH_BYTE_ARRAY", "word prose raw"),
        ("DELTA_BYTE_ARRAY", "word prose raw fixed d15 d38"),
        ("BYTE_STREAM_SPLIT", "f32 f64 i32 i64 fixed d25"),
        ("RLE", "flag"),
    ],
)
def test_encodings(con, path, encoding, columns, nulls):
    encodings = dict.fromkeys(columns.split(), encoding)
    table = every_type(nulls).select(["id", *encodings])
    check(con, path, table, use_dictionary=False, column_encoding=encodings, data_page_size=2000)


@pytest.mark.parametrize("bits", range(19))
def test_every_width_of_dictionary_code(con, path, bits):
    codes = np.concatenate(
        [np.arange(2**bits), np.random.default_rng(bits).integers(2**bits, size=9001)]
    )
    codes[-500:-400] = codes[-500]
    table = pa.table(
        {"id": np.arange(len(codes)), "a": codes - 64, "b": codes * 100, "c": codes / 2}
    )
    check(con, path, table, dictionary_pagesize_limit=2**23)


@pytest.mark.parametrize("version", ["V1", "V2"])
@pytest.mark.parametrize("nulls", [0, 0.2])
def test_written_by_duckdb(con, path, version, nulls):
    table = every_type(nulls)
    with duckdb.connect() as writer:
        writer.register("t", table)
        writer.execute(f"COPY t TO '{path}' (PARQUET_VERSION {version}, ROW_GROUP_SIZE 2048)")
    assert_scans_give(con, f"'{path}'", table)


@pytest.mark.parametrize("codec", ["zstd", "snappy", "lz4", "uncompressed"])
@pytest.mark.parametrize("nulls", [0, 0.2])
def test_written_by_polars(con, path, codec, nulls):
    table = every_type(nulls)
    pl.DataFrame(table).write_parquet(
        path, compression=codec, row_group_size=2000, data_page_size=999
    )
    assert_scans_give(con, f"'{path}'", table)


def test_sql_types(con, path):
    pq.write_table(every_type().select("i8 u8 u32 u64 d15 ms ns zoned prose fixed".split()), path)
    assert [column[1] for column in con.execute(f"SELECT * FROM '{path}'").description] == [
        *("TINYINT", "SMALLINT", "BIGINT", "DECIMAL(20,0)", "DECIMAL(15,2)"),
        *("TIMESTAMP", "TIMESTAMP(9)", "TIMESTAMPTZ", "TEXT", "BYTEA"),
    ]


def test_int96(con, path):
    check(con, path, every_type().select(["id", "us"]), use_deprecated_int96_timestamps=True)


def test_every_half_float(con, path):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    pq.write_table(pa.table({"x": halves}), path, use_dictionary=False)
    expected = pa.table({"x": halves.astype(np.float32)})
    assert_same(con.sql(f"SELECT * FROM '{path}'").arrow(), expected)


def test_interval(con, path):
    duckdb.execute(f"COPY (SELECT INTERVAL '14 months 3 days 1.5 seconds' AS x) TO '{path}'")
    got = con.sql(f"SELECT x FROM '{path}'").arrow()
    assert got["x"].to_pylist() == [pa.MonthDayNano([14, 3, 1_500_000_000])]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("threads", [1, 2])
def test_lists_in_one_large_row_group(path, version, threads):
    count = 200_000
    sizes = np.arange(count) % 4
    sizes[[5, 70_000, -1]] = 30_000
    offsets = np.concatenate([[0], np.cumsum(sizes)]).astype("int32")
    items = pa.StructArray.from_arrays([pa.arange(0, int(offsets[-1]))], ["n"])
    lists = pa.ListArray.from_arrays(offsets, items, mask=pa.array(np.arange(count) % 8 == 4))
    table = pa.table({"id": pa.arange(0, count), "lists": lists})
    pq.write_table(table, path, data_page_version=version, data_page_size=20_000)
    with swathe.connect(threads=threads) as con:
        assert_scans_give(con, f"'{path}'", table)


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BINARY_PACKED"])
def test_durations(con, path, encoding):
    spans = [datetime.timedelta(seconds=-90), None, datetime.timedelta(hours=2)]
    table = pa.table({u: pa.array(spans, pa.duration(u)) for u in ["s", "ms", "us", "ns"]})
    pq.write_table(table, path, use_dictionary=not encoding, column_encoding=encoding)
    assert con.execute(f"FROM '{path}'").fetchall() == [(span,) * 4 for span in spans]
    assert con.execute(f"SELECT s FROM '{path}' WHERE ns = '2 hours'").fetchall() == [(spans[2],)]


def test_durations_finer_than_an_interval(con, path):
    pq.write_table(pa.table({"d": pa.array([1, 2], pa.duration("ns"))}), path)
    with pytest.raises(swathe.Error, match="raw_durations"):
        con.execute(f"FROM '{path}'").fetchall()
    raw = f"FROM read_parquet('{path}', raw_durations => true) WHERE d = 2"
    assert con.execute(raw).fetchall() == [(2,)]


def test_durations_within_a_list(con, path):
    spans = [datetime.timedelta(seconds=-90), None]
    units = ["s", "ms", "us", "ns"]
    pq.write_table(pa.table({u: pa.array([spans], pa.list_(pa.duration(u))) for u in units}), path)
    assert con.execute(f"FROM '{path}'").fetchall() == [(spans,) * 4]


def test_no_rows(con, path):
    check(con, path, every_type().slice(0, 0))
    assert con.execute(f"SELECT count(*), max(prose) FROM '{path}'").fetchall() == [(0, None)]


@pytest.mark.parametrize("threads", [1, 4])
def test_large_row_group_is_read_in_order(path, threads):
    ids = np.arange(900_001)
    table = pa.table({"id": ids, "x": pa.array(ids % 1000, mask=ids % 7 == 0)})
    with swathe.connect(threads=threads) as con:
        check(con, path, table, row_group_size=len(ids))


def test_grouping_across_differently_ordered_dictionaries(con, path):
    words = ["a", "b", "c", "c", "b", "a", "b", "d", None, "a", "a", "d"]
    pq.write_table(pa.table({"w": words}), path, row_group_size=3)
    got = con.execute(f"SELECT w, count(*) FROM '{path}' GROUP BY w ORDER BY w").fetchall()
    assert got == [("a", 4), ("b", 3), ("c", 2), ("d", 2), (None, 1)]


@pytest.mark.parametrize(
    ("values", "condition", "count"),
    [
        (pa.array([1.0, math.nan, 2.0, 3.0]), "x > 100", 1),
        (pa.array([1.0, math.nan, 1.0, 1.0]), "x <> 1", 1),
        (pa.array([math.nan, math.nan, 2.0, 3.0]), "x = 'NaN'::DOUBLE PRECISION", 2),
        (pa.array([-0.0, -0.0, 0.0, 0.0]), "x = 0", 4),
        (pa.array([1, 2**64 - 1, 2, 3], pa.uint64()), "x > 9223372036854775807", 1),
        (pa.array([1, 2**32 - 1, 2, 3], pa.uint32()), "x > 5", 1),
        (pa.array(["a", "é", "b", "c"]), "x > 'z'", 1),
        (pa.array(["a" * 5000, "z" * 5000, "b", "c"]), "x > 'y'", 1),
        (pa.array([Decimal(-1), Decimal(1), Decimal(2), Decimal(3)]), "x < 0", 1),
        (pa.array([None, None, 1, 2]), "x IS NULL", 2),
        (pa.array([None, None, 1, None]), "x < 2", 1),
        (
            pa.array([0, 1, 2000, 3000], pa.timestamp("ms")),
            "x >= TIMESTAMP '1970-01-01 00:00:03'",
            1,
        ),
    ],
)
def test_pruning_loses_no_rows(con, path, values, condition, count):
    pq.write_table(pa.table({"x": values}), path, row_group_size=2)
    assert con.execute(f"SELECT count(*) FROM '{path}' WHERE {condition}").fetchall() == [(count,)]


@pytest.mark.parametrize(
    "values",
    [
        pa.array([[Decimal(1)], []], pa.list_(pa.decimal256(50, 0))),
        pa.array([Decimal(1), None], pa.decimal256(50, 0)),
    ],
    ids=["within a list", "wide decimal"],
)
def test_unsupported_column_fails_only_if_read(con, path, values):
    day = datetime.date(2020, 1, 2)
    pq.write_table(pa.table({"odd": values, "born": [day, None]}), path)
    assert con.execute(f"SELECT born FROM '{path}'").fetchall() == [(day,), (None,)]
    with pytest.raises(swathe.NotSupportedError, match=f'column "odd" of "{path}"'):
        con.execute(f"SELECT * FROM '{path}'").fetchall()


def test_snappy_literals_and_copies_of_every_shape(con, path):
    random = np.random.default_rng(1)
    repeats = [random.bytes(period) * times for period in range(1, 80) for times in (2, 3, 50)]
    literals = [random.bytes(size) for size in (59, 60, 61, 255, 257, 70_000)]
    values = [*repeats, *literals, *repeats[::-1]]
    table = pa.table({"id": range(len(values)), "x": values})
    check(con, path, table, compression="snappy", use_dictionary=False)


def test_snappy_with_long_moves(con, path):
    """Most elements are over 16 bytes, and among them are some of every other shape."""
    random = np.random.default_rng(2)
    phrases = [random.bytes(size) for size in range(1, 140)]
    values = [
        phrases[i] * (1 + i % 3) + random.bytes(random.integers(70) * (i % 2))
        for i in random.integers(len(phrases), size=20_000)
    ]
    table = pa.table({"id": range(len(values)), "x": values})
    check(con, path, table, compression="snappy", use_dictionary=False)


@pytest.mark.parametrize("dictionary", [False, True])
def test_text_whose_lengths_are_not_ascii(con, path, dictionary):
    sizes = [*range(300), *range(8170, 8200), 0xC3A9, 0]
    values = ["é" * (size // 2) + "x" * (size % 2) for size in sizes]
    check(con, path, pa.table({"id": range(len(values)), "x": values}), use_dictionary=dictionary)


@pytest.mark.parametrize("before", [0, 1, 511, 512, 513, 1500])
@pytest.mark.parametrize(
    "bad",
    [
        [b"\xff"],
        [b"cut \xc3", b"\xa9 in two"],
        [b"the next length would complete it \xc3", b"x" * 0xA9],
        [b"x" * 9000 + b"\xe2\x82"],
    ],
)
def test_text_that_is_not_utf8(con, path, before, bad):
    for after in (0, 600):
        values = pa.array(["twelve byté".encode()] * before + bad + [b"fine"] * after)
        table = pa.table({"x": values.view(pa.string())})
        pq.write_table(table, path, use_dictionary=False, write_statistics=False)
        with pytest.raises(swathe.DataError, match="UTF-8"):
            con.execute(f"SELECT * FROM '{path}'").fetchall()
