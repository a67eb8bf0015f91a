"""Keys of every shape that joins and grouping treat differently, over several morsels."""

from functools import cache

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 320_000


@cache
def keys(rows, seed):
    random = np.random.default_rng(seed)
    ids = np.arange(rows)
    many = random.integers(0, ROWS // 2, rows)

    def with_nulls(values):
        return pa.array(values, mask=random.random(rows) < 0.05)

    def words(numbers, prefix):
        return np.char.add(prefix, numbers.astype(str))

    return pa.table(
        {
            "id": ids,
            "gapped": ids * 7 - 1000,
            "runs": ids // 3,
            "sawtooth": ids % 98_304 // 2,
            "sorted_then_not": np.where(ids < rows * 2 // 3, ids // 2, many),
            "drifting": ids + random.integers(-500, 500, rows),
            "shuffled": random.permutation(rows),
            "few": with_nulls(random.integers(-3, 4, rows)),
            "many": with_nulls(many),
            "late_nulls": pa.array(many, mask=(ids > rows // 2) & (ids % 9 == 0)),
            "sparse": with_nulls((many - ROWS // 4) * 112_589_990_684_263),
            "huge": pa.array(words(many + 1, "9" * 24)).cast(pa.decimal128(38, 0)),
            "ratio": with_nulls(many / 8),
            "colour": with_nulls(words(random.integers(0, 40, rows), "a shade numbered ")),
            "changing": words(np.where(ids < rows // 2, many % 5, many), "w"),
            "name": with_nulls(words(many, "a rather long name ")),
            "amount": with_nulls(random.integers(-(10**6), 10**6, rows)),
            "large": random.integers(2**61, 2**62, rows),
        }
    )


def load(con, source, folder, **tables):
    """Gives the tables to swathe in the way that `source` names, and returns DuckDB with them."""
    peer = duckdb.connect()
    for name, table in tables.items():
        peer.register(name, table)
        if source == "parquet":
            pq.write_table(table, folder / name, row_group_size=50_000)
            con.execute(f"CREATE VIEW {name} AS SELECT * FROM read_parquet('{folder / name}')")
        else:
            con.register(f"{name}_frame", table)
            con.execute(f"CREATE TABLE {name} AS SELECT * FROM {name}_frame")
    return peer


def assert_same_rows(con, peer, sql):
    got = con.sql(sql).arrow()
    expected = peer.sql(sql).to_arrow_table().rename_columns(got.column_names).cast(got.schema)
    order = [(name, "ascending") for name in got.column_names]
    assert got.num_rows == expected.num_rows
    assert got.sort_by(order).equals(expected.sort_by(order))
