"""Pages with megabytes of strings under Snappy, which are decompressed a piece at a time."""

import random
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import swathe
from parquet_files import rows
from tables import assert_scans_give

ONE_PAGE = {"data_page_size": 1 << 30, "max_rows_per_page": 1 << 30, "use_dictionary": False}


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "t.parquet"


def texts(count: int, nulls: float = 0) -> list[str | None]:
    r = random.Random(1)
    return [None if r.random() < nulls else f"é{i} " * r.randrange(40) for i in range(count)]


def table_of(values: Any) -> pa.Table:
    return pa.table({"id": range(len(values)), "x": values})


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("nulls", [0, 0.3])
@pytest.mark.parametrize("page_size", [1 << 30, 2 << 20])
def test_layouts(con, path, version, nulls, page_size):
    table = table_of(texts(50_000, nulls))
    options = ONE_PAGE | {"data_page_size": page_size}
    pq.write_table(table, path, data_page_version=version, **options)
    assert_scans_give(con, f"'{path}'", table)


def test_required_column_and_field_of_a_struct(con, path):
    structs = [None if i % 7 == 0 else {"s": text} for i, text in enumerate(texts(30_000, 0.1))]
    schema = pa.schema([pa.field("x", pa.string(), nullable=False), ("y", pa.array(structs).type)])
    pq.write_table(pa.table([texts(30_000), structs], schema), path, **ONE_PAGE)
    assert rows(con, path) == list(zip(texts(30_000), structs, strict=True))


def test_row_group_of_several_splits_from_duckdb(con, path):
    table = table_of(texts(200_000, 0.5))
    duckdb.from_arrow(table).to_parquet(str(path), row_group_size=200_000)
    assert_scans_give(con, f"'{path}'", table)


def test_strings_longer_than_a_piece_between_runs_of_nulls(con, path):
    r = random.Random(1)
    nulls = [None] * 5000
    values = [*nulls, b"a" * 900_000, b"", *nulls, r.randbytes(2_000_000), b"z", *nulls]
    pq.write_table(table_of(values), path, **ONE_PAGE)
    assert rows(con, path, "x") == [(value,) for value in values]


def test_levels_longer_than_a_piece(con, path):
    count = 3_400_000
    values = pa.array([None, "a", None] * 1000)
    table = pa.table({"x": pa.chunked_array([values] * (count // 3000)).combine_chunks()})
    pq.write_table(table, path, row_group_size=count, **ONE_PAGE)
    con.execute("SET threads = 1")
    assert rows(con, path, "count(x), min(x), max(x)") == [(table.num_rows // 3, "a", "a")]


def literal(data: bytes) -> bytes:
    return b"\xfc" + (len(data) - 1).to_bytes(4, "little") + data


@pytest.mark.parametrize("shape", ["long literal", "far copy"])
def test_elements_that_no_piece_holds(con, path, shape):
    """The usual compressor writes neither, so its output is replaced by as many bytes of ours."""
    r = random.Random(1)
    values = [r.randbytes(96) for _ in range(20_000)]
    values[15_000] = values[3]
    schema = pa.schema([pa.field("x", pa.binary(), nullable=False)])
    pq.write_table(pa.table([values], schema), path, data_page_version="1.0", **ONE_PAGE)
    plain = b"".join(b"\x60\0\0\0" + value for value in values)
    usual = pa.compress(plain, "snappy", asbytes=True)
    if shape == "long literal":
        ours, rest = literal(plain[:1_000_000]), plain[1_000_000:]
    else:
        ours = b"".join(literal(plain[at : at + 250_000]) for at in range(0, 1_500_000, 250_000))
        ours, rest = ours + b"\xff" + (1_499_700).to_bytes(4, "little"), plain[1_500_064:]
    # Each literal of one byte, with a tag of one byte, makes the data one byte longer.
    spare = len(usual) - 3 - len(ours) - len(literal(rest))
    ours += b"".join(bytes([0, byte]) for byte in rest[:spare]) + literal(rest[spare:])
    assert len(ours) == len(usual) - 3 and usual in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(usual, usual[:3] + ours))
    assert rows(con, path) == [(value,) for value in values]


def test_damage_gives_valid_rows_or_an_error(con, path):
    pq.write_table(pa.table({"x": texts(20_000, 0.1)}), path, **ONE_PAGE)
    intact, r, errors = path.read_bytes(), random.Random(1), 0
    for _ in range(100):
        damaged = bytearray(intact)
        damaged[r.randrange(len(damaged))] = r.randrange(256)
        path.write_bytes(damaged)
        try:
            con.sql(f"SELECT * FROM '{path}'").arrow().validate(full=True)
        except swathe.Error as error:
            assert error.sqlstate != "XX000" and str(path) in error.message
            errors += 1
    assert errors > 0
