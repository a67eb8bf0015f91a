"""Aggregate functions and grouping sets over several morsels, beside DuckDB."""

from collections.abc import Iterator
from fractions import Fraction

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import swathe
from key_shapes import ROWS, keys, load

Engines = tuple[swathe.Connection, duckdb.DuckDBPyConnection]

KEYS = ["0 + 0", "few", "colour", "id // 1000", "runs", "many", "sparse", "name", "sorted_then_not"]


@pytest.fixture(scope="module", params=["tables", "parquet"])
def engines(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Engines]:
    with swathe.connect(threads=3) as con:
        peer = load(con, request.param, tmp_path_factory.mktemp("keys"), t=keys(ROWS, 1))
        peer.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
        yield con, peer


def assert_agree(
    engines: Engines, key: str, calls: list[str | tuple[str, str]], by: str = ""
) -> None:
    """A pair of calls is ours and DuckDB's. Doubles may differ in their last digits."""

    def query(side: int) -> str:
        items = [call if isinstance(call, str) else call[side] for call in calls]
        named = ", ".join(f"{item} AS c{i}" for i, item in enumerate(items))
        grouping = "" if key == KEYS[0] else f"GROUP BY {by or key}"
        return f"SELECT {key}, {named} FROM t {grouping} ORDER BY {key}" + (
            f", GROUPING({key})" if by else ""
        )

    got = engines[0].sql(query(0)).arrow()
    expected = engines[1].sql(query(1)).to_arrow_table()
    assert got.num_rows == expected.num_rows
    for name, mine, theirs in zip(got.column_names, got.columns, expected.columns, strict=True):
        theirs = theirs.cast(mine.type)
        if pa.types.is_floating(mine.type):
            np.testing.assert_allclose(mine.to_numpy(), theirs.to_numpy(), 1e-7, 1e-7, err_msg=name)
        else:
            assert mine.equals(theirs), name


@pytest.mark.parametrize("key", KEYS)
def test_statistics(engines: Engines, key: str) -> None:
    calls: list[str | tuple[str, str]] = [
        "stddev_samp(amount)",
        "var_pop(ratio)",
        "stddev_pop(id::double)",
        "stddev_pop(large)",
        "covar_samp(ratio, amount)",
        "regr_count(ratio, amount)",
        "regr_avgx(amount, ratio) FILTER (WHERE few > 0)",
        "var_samp(DISTINCT few)",
        "bit_xor(large)",
    ]
    assert_agree(engines, key, calls)


@pytest.mark.parametrize("key", KEYS)
def test_percentiles(engines: Engines, key: str) -> None:
    calls: list[str | tuple[str, str]] = [
        "median(amount)",
        "quantile_cont(ratio, 0.875)",
        "median(DISTINCT few)",
        "percentile_disc(0.25) WITHIN GROUP (ORDER BY name)",
        "percentile_disc([0.75, 0.125]) WITHIN GROUP (ORDER BY large)",
    ]
    assert_agree(engines, key, calls)


@pytest.mark.parametrize("key", KEYS)
def test_order_within_groups(engines: Engines, key: str) -> None:
    calls: list[str | tuple[str, str]] = [
        ("string_agg(name, ';')", "string_agg(name, ';' ORDER BY id)"),
        ("array_agg(amount)", "array_agg(amount ORDER BY id)"),
        ("array_agg(id ORDER BY colour DESC)", "array_agg(id ORDER BY colour DESC, id)"),
        ("array_agg(DISTINCT few)", "array_agg(DISTINCT few ORDER BY few)"),
        "array_agg(name ORDER BY shuffled) FILTER (WHERE few > 0)",
        ("last(name)", "last(name ORDER BY id)"),
        "first(colour ORDER BY few NULLS FIRST, shuffled DESC)",
        "arg_max(name, shuffled)",
        "min([few, amount])",
    ]
    assert_agree(engines, key, calls)


@pytest.mark.parametrize("key", ["[few, many]", "{'c': colour, 'l': [few]}", "[name]"])
def test_nested_keys(engines: Engines, key: str) -> None:
    assert_agree(engines, key, ["count(*)", "sum(amount)", "count(DISTINCT [few])"])


@pytest.mark.parametrize(
    ("key", "by"),
    [
        ("colour, few, many", "ROLLUP (colour, few, many)"),
        ("runs, few", "CUBE (runs, few)"),
        ("name, few, sparse", "GROUPING SETS ((name), (few), (sparse), ())"),
    ],
)
def test_grouping_sets(engines: Engines, key: str, by: str) -> None:
    calls: list[str | tuple[str, str]] = [
        "count(*)",
        "sum(amount) FILTER (WHERE id % 3 = 0)",
        "count(DISTINCT changing)",
        "stddev(ratio)",
        "median(amount)",
        ("array_agg(id)", "array_agg(id ORDER BY id)"),
    ]
    assert_agree(engines, key, calls, by)


def test_mode_is_the_least_of_the_most_frequent(engines: Engines) -> None:
    con, peer = engines
    expected = peer.sql(
        """SELECT few, first(name ORDER BY n DESC, name)
           FROM (SELECT few, name, count(name) AS n FROM t GROUP BY ALL)
           GROUP BY few ORDER BY few"""
    ).fetchall()
    got = con.execute("SELECT few, mode(name) FROM t GROUP BY few ORDER BY few").fetchall()
    assert got == expected


@pytest.mark.parametrize("key", ["id * 0", "few", "id % 700", "id // 5000"])
def test_estimates_are_close_and_do_not_depend_on_workers(engines: Engines, key: str) -> None:
    sql = f"""SELECT approx_count_distinct(name), count(DISTINCT name),
                     approx_count_distinct(id), count(*) FROM t GROUP BY {key} ORDER BY {key}"""
    con = engines[0]
    counts = np.array(con.execute(sql).fetchall())
    np.testing.assert_allclose(counts[:, ::2], counts[:, 1::2], rtol=0.06)
    con.execute("SET threads = 1")
    alone = np.array(con.execute(sql).fetchall())
    con.execute("SET threads = 3")
    assert (alone == counts).all()


@pytest.mark.parametrize("groups", [1, 3, 100_000])
def test_variance_keeps_a_small_spread_among_large_values(
    con: swathe.Connection, groups: int
) -> None:
    rows = 400_000
    values = 1e9 + np.random.default_rng(1).normal(0, 0.001, rows)
    con.register("t", pa.table({"g": np.arange(rows) % groups, "x": values}))
    got = con.execute("SELECT g, var_pop(x) FROM t GROUP BY g ORDER BY g LIMIT 1").fetchall()[0][1]
    steps = [int(step) for step in (values[::groups] - 1e9) * 2**23]
    count = len(steps)
    exact = Fraction(count * sum(s * s for s in steps) - sum(steps) ** 2, count**2 * 2**46)
    assert got == pytest.approx(float(exact), rel=1e-11, abs=0)
