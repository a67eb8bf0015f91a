"""Random tables, and the ways in which an engine can be given them."""

import math
import random
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import swathe


class Domain(NamedTuple):
    kind: str
    type: pa.DataType
    usual: list[Any]
    edges: list[Any]


def integers(type: pa.DataType) -> Domain:
    limits = [2 ** (bits - 1) for bits in (8, 16, 32, 64) if bits <= type.bit_width]
    edges = [x for limit in limits for x in (-limit, limit - 1, math.isqrt(limit) + 1)]
    return Domain("int", type, [-2, -1, 0, 0, 1, 1, 2, 3, 5, 7, 100], edges)


def decimals(*texts: str) -> list[Decimal]:
    return [Decimal(text) for text in texts]


WORDS = ["", "a", "A", "ab", "1", "0", "-7", "é€", "a%", "a long string, one", "a long string, two"]

COLUMNS = {
    "k": Domain("int", pa.int32(), [0, 1, 2, 3, 4], [1_000_000]),
    "h": integers(pa.int16()),
    "i": integers(pa.int32()),
    "j": integers(pa.int64()),
    "d": Domain(
        "decimal",
        pa.decimal128(9, 2),
        decimals("0", "1", "1.5", "-0.05", "2", "100.99"),
        decimals("9999999.99", "-9999999.99"),
    ),
    "w": Domain(
        "decimal",
        pa.decimal128(38, 4),
        decimals("0", "1", "2.5", "-0.0001"),
        decimals("9" * 34 + ".9999", "-" + "9" * 34, "922337203685477.5808"),
    ),
    "f": Domain(
        "float", pa.float64(), [0.0, 1.0, -1.5, 2.0, 0.25], [math.nan, math.inf, -math.inf, 1e308]
    ),
    "s": Domain("text", pa.string(), WORDS, ["x" * 300, "\\"]),
    "n": Domain("text", pa.string(), ["1", "2", "0", "30", "-4"], ["n/a", "", "99999999999"]),
    "p": Domain("bool", pa.bool_(), [True, False], [True]),
    "y": Domain(
        "date",
        pa.date32(),
        [date(2020, 1, 1), date(2020, 2, 29), date(1999, 12, 31), date(1970, 1, 1)],
        [date(1, 1, 1), date(9999, 12, 31)],
    ),
}

SOURCES = ["table", "parquet", "arrow", "dictionary"]


def random_column(rng: random.Random, domain: Domain, rows: int) -> pa.Array:
    values = rng.sample(domain.usual, min(len(domain.usual), rng.choice([1, 2, 4, 99, 99, 99])))
    if rng.random() < 0.3:
        values += rng.choices(domain.edges, k=2)
    nulls = rng.choices([0, 0.2, 0.7, 1], [10, 10, 2, 1])[0]
    drawn = [None if rng.random() < nulls else rng.choice(values) for _ in range(rows)]
    if rng.random() < 0.2:
        drawn.sort(key=str)  # Runs give batches in which all rows, or none, take a branch.
    return pa.array(drawn, domain.type)


def random_table(rng: random.Random, rows: int) -> pa.Table:
    columns = {name: random_column(rng, domain, rows) for name, domain in COLUMNS.items()}
    return pa.table({"id": pa.array(range(rows), pa.int32()), **columns})


def encoded(column: pa.Array, domain: Domain) -> pa.Array:
    """A dictionary array whose dictionary also holds the edge values, used or not."""
    plain = column.dictionary_encode()
    entries = pa.concat_arrays([plain.dictionary, pa.array(domain.edges, domain.type)])
    return pa.DictionaryArray.from_arrays(plain.indices, entries)


def load(con: swathe.Connection, name: str, table: pa.Table, source: str, folder: Path) -> None:
    chunk = max(table.num_rows // 3, 1)
    if source == "parquet":
        path = folder / f"{name}.parquet"
        pq.write_table(table, path, row_group_size=chunk)
        con.execute(f"CREATE VIEW {name} AS SELECT * FROM read_parquet('{path}')")
    elif source == "table":
        con.register("staged", table)
        con.execute(f"CREATE TABLE {name} AS SELECT * FROM staged")
    elif source == "arrow":
        con.register(name, pa.Table.from_batches(table.to_batches(chunk), table.schema))
    else:
        columns = {c: encoded(table[c].combine_chunks(), COLUMNS[c]) for c in COLUMNS}
        con.register(name, pa.table({"id": table["id"], **columns}))
