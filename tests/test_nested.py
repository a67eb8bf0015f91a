"""Lists, structs, maps, JSON and UUIDs through Arrow, Parquet and Python."""

import datetime
import json
import random
import uuid
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import swathe

ID = uuid.UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
POINT = pa.struct({"x": pa.float64(), "tags": pa.list_(pa.string())})
KINDS = {
    "numbers": pa.list_(pa.int64()),
    "flags": pa.list_(pa.bool_()),
    "prices": pa.list_(pa.decimal128(9, 2)),
    "days": pa.list_(pa.date32()),
    "grid": pa.list_(pa.list_(pa.int16())),
    "point": POINT,
    "points": pa.list_(POINT),
    "counts": pa.map_(pa.string(), pa.int32()),
    "places": pa.map_(pa.int32(), POINT),
}


def draw(kind: pa.DataType, r: random.Random, nullable: bool = True) -> Any:
    if nullable and r.random() < 0.15:
        return None
    if pa.types.is_map(kind):
        keys = dict.fromkeys(draw(kind.key_type, r, False) for _ in range(r.randrange(4)))
        return [(key, draw(kind.item_type, r)) for key in keys]
    if pa.types.is_list(kind):
        return [draw(kind.value_type, r) for _ in range(r.randrange(5))]
    if pa.types.is_struct(kind):
        return {field.name: draw(field.type, r) for field in kind}
    number = r.randrange(-300, 300)
    plain = {
        pa.string(): r.choice(["", "a b", "NULL", 'é"\\', "{,}", "(it's)", "x" * 20]),
        pa.bool_(): number > 0,
        pa.decimal128(9, 2): Decimal(number).scaleb(-2),
    }
    return plain.get(kind, number)


@cache
def nested_table() -> pa.Table:
    r = random.Random(1)
    rows = range(9000)
    columns = {name: pa.array([draw(kind, r) for _ in rows], kind) for name, kind in KINDS.items()}
    return pa.table({"id": rows, **columns})


def load(con: swathe.Connection, table: pa.Table, source: str, folder: Path) -> None:
    if source == "parquet":
        pq.write_table(table, folder / "t.parquet", row_group_size=5000, data_page_size=2000)
        con.execute(f"CREATE VIEW t AS SELECT * FROM '{folder}/t.parquet'")
    elif source == "table":
        con.register("frame", table)
        con.execute("CREATE TABLE t AS SELECT * FROM frame")
    else:
        con.register("t", pa.Table.from_batches(table.to_batches(max_chunksize=700)))


def assert_equal(got: pa.Table, expected: pa.Table) -> None:
    got.validate(full=True)
    assert got.equals(expected.cast(got.schema))


@pytest.mark.parametrize("source", ["arrow", "parquet", "table"])
def test_values_come_back_as_they_were(con: swathe.Connection, source: str, tmp_path: Path) -> None:
    table = nested_table()
    load(con, table, source, tmp_path)
    assert_equal(con.sql("SELECT * FROM t").arrow(), table)
    few = con.sql("SELECT * FROM t WHERE id % 97 = 3 AND id > 4000 ORDER BY id DESC").arrow()
    assert_equal(few, table.take([i for i in range(8999, 4000, -1) if i % 97 == 3]))


@pytest.mark.parametrize("name", KINDS)
def test_text_and_json_read_back_the_same(con: swathe.Connection, name: str) -> None:
    con.register("t", nested_table())
    (kind,) = con.sql(f"SELECT {name} FROM t").types
    for form in ("text", "json", "jsonb"):
        again = f"CAST(CAST({name} AS {form}) AS {kind})"
        if form == "jsonb" and kind.startswith("MAP"):  # JSONB sorts the keys.
            differs = f"list_sort(map_entries({again})) <> list_sort(map_entries({name}))"
        else:
            differs = f"{again} IS DISTINCT FROM {name}"
        assert con.sql(f"SELECT count(*) FROM t WHERE {differs}").fetchall() == [(0,)]


@pytest.mark.parametrize(
    "sql",
    [
        *(f"SELECT {name}, count(*), min(id) FROM t GROUP BY 1" for name in KINDS),
        "SELECT id, list_sort(numbers), list_reverse(grid), flatten(grid), numbers[2:3] FROM t",
        "SELECT id, list_sum(prices), list_min(days), list_max(numbers), len(points) FROM t",
        "SELECT id, list_sort(list_distinct(flags)), list_contains(point.tags, 'a b') FROM t",
        "SELECT id, points[2].tags[1], counts['a b'], map_keys(places), cardinality(counts) FROM t",
        "SELECT id, CASE WHEN id % 3 = 0 THEN point ELSE coalesce(points[1], point) END FROM t",
        "SELECT id, unnest(numbers), unnest(point.tags) FROM t",
        "SELECT a.id, b.id FROM t a JOIN t b ON a.numbers = b.numbers WHERE a.numbers[1] > 250",
        "SELECT id, row_number() OVER (ORDER BY grid, id) FROM t",
    ],
)
def test_agrees_with_duckdb(con: swathe.Connection, sql: str) -> None:
    con.register("t", nested_table())
    with duckdb.connect(config={"threads": 1}) as other:
        other.register("t", nested_table())
        expected = other.sql(sql).fetchall()
    assert sorted(map(repr, con.sql(sql).fetchall())) == sorted(map(repr, expected))


PAIRS = [[1, 2], None, [3, None], [5, 6]]
WORDS = [["a", None], None, [], ["b", "a"]]


@pytest.mark.parametrize(
    "values",
    [
        pa.array(PAIRS, pa.large_list(pa.uint8())),
        pa.array(PAIRS, pa.list_(pa.int32(), 2)),
        pa.array(PAIRS, pa.large_list_view(pa.int32())),
        pa.ListViewArray.from_arrays([3, 0, 1, 1], [2, 3, 0, 4], [1, 2, 3, 4, 5]),
        pa.array(WORDS, pa.list_(pa.dictionary(pa.int8(), pa.string()))),
        pa.array(WORDS, pa.list_(pa.string_view())),
        pa.DictionaryArray.from_arrays([2, None, 1, 0], pa.array(PAIRS)),
        pa.array([[None], [], None]),
        pa.array([{"a": None}, None, {"a": None}]),
        pa.array([{}, None, {}]),
    ],
    ids=lambda values: str(values.type),
)
def test_every_layout_of_arrow(con: swathe.Connection, values: pa.Array) -> None:
    for part in (values, values.slice(1)):
        con.register("t", pa.table({"x": part}))
        assert [x for (x,) in con.sql("SELECT x FROM t").fetchall()] == part.to_pylist()


def test_parts_that_no_row_uses_raise_nothing(con: swathe.Connection) -> None:
    far = pa.array([1, 2**62, 3], pa.timestamp("s"))
    hidden = pa.array([False, True, False])
    lists = pa.ListArray.from_arrays([0, 1, 2, 3], far, mask=hidden)
    structs = pa.StructArray.from_arrays([far], ["at"], mask=hidden)
    con.register("t", pa.table({"l": lists, "s": structs}))
    assert con.sql("SELECT l[1] = s.at FROM t").fetchall() == [(True,), (None,), (True,)]


@pytest.mark.parametrize("source", ["arrow", "parquet", "table"])
def test_uuid_and_json_keep_their_types(
    con: swathe.Connection, source: str, tmp_path: Path
) -> None:
    ids = [ID, None, uuid.UUID(int=0), uuid.UUID(int=2**128 - 1)]
    texts = ['{"a": 123456789012345678901234567890}', "[]", None, "null"]
    id_array = pa.array([x and x.bytes for x in ids], pa.uuid())
    lists = pa.ListArray.from_arrays([0, 1, 2, 3, 4], id_array)
    table = pa.table({"u": id_array, "j": pa.array(texts, pa.json_()), "l": lists})
    load(con, table, source, tmp_path)
    result = con.sql("SELECT * FROM t")
    assert result.types == ["UUID", "JSON", "UUID[]"]
    assert result.fetchall() == [(u, j, [u]) for u, j in zip(ids, texts, strict=True)]
    assert result.arrow().equals(table)
    assert con.execute("SELECT count(*) FROM t WHERE u >= ?", [ID]).fetchall() == [(2,)]


@pytest.mark.parametrize("source", ["arrow", "parquet"])
def test_malformed_json_is_an_error(con: swathe.Connection, source: str, tmp_path: Path) -> None:
    load(con, pa.table({"j": pa.array(['{"a": '], pa.json_())}), source, tmp_path)
    with pytest.raises(swathe.DataError, match='column "j".*not valid JSON'):
        con.sql("SELECT j ->> 'a' FROM t").fetchall()


def test_damaged_nested_pages_never_crash(con: swathe.Connection, tmp_path: Path) -> None:
    path = tmp_path / "t.parquet"
    pq.write_table(nested_table().select(["points", "counts"])[:200], path, compression="none")
    whole, r = path.read_bytes(), random.Random(1)
    states = set()
    for _ in range(200):
        damaged = bytearray(whole)
        damaged[r.randrange(len(whole))] ^= 1 << r.randrange(8)
        path.write_bytes(damaged)
        try:
            con.sql(f"SELECT * FROM '{path}'").text()
        except swathe.Error as error:
            states.add(error.sqlstate)
    assert "XX001" in states
    assert "XX000" not in states


def test_frames(con: swathe.Connection) -> None:
    frame = pl.DataFrame({"l": [[1, None], None], "s": [{"a": "x" * 20}, {"a": None}]})
    con.register("t", frame)
    assert con.sql("SELECT * FROM t").pl().equals(frame)
    result = con.sql("SELECT [1, 2] AS l, {'a': 1} AS s, ?::uuid AS u, '[1]'::json AS j", [ID])
    row = result.df().iloc[0]
    assert (list(row["l"]), row["s"], row["u"], row["j"]) == ([1, 2], {"a": 1}, ID, "[1]")


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (ID, "UUID"),
        ([1, None, 2**40], "BIGINT[]"),
        ([1, Decimal("2.5")], "DECIMAL(11,1)[]"),
        (["a", None], "TEXT[]"),
        ([], "TEXT[]"),
        ([[], None, [datetime.date(2024, 2, 29)]], "DATE[][]"),
        ({"a": 1, "B": [ID]}, "STRUCT(a INTEGER, B UUID[])"),
        ([{"a": None}, {"a": 1.5}], "STRUCT(a DOUBLE)[]"),
        ({2: "x", 1: None}, "MAP(INTEGER, TEXT)"),
        ({}, "MAP(TEXT, TEXT)"),
    ],
    ids=str,
)
def test_parameters_come_back(con: swathe.Connection, value: object, kind: str) -> None:
    result = con.sql("SELECT ?", [value])
    assert (result.fetchall(), result.types) == ([(value,)], [kind])


def test_parameters_take_their_types_from_their_use(con: swathe.Connection) -> None:
    sql = "SELECT DATE '2024-02-29' = ANY (?), 3 = ANY (?), 3 = ANY (?)"
    assert con.execute(sql, [("2024-02-29",), np.arange(5), []]).fetchall() == [(True, True, False)]
    con.execute("CREATE TABLE t (m MAP(TEXT, BIGINT), j JSONB)")
    con.execute("INSERT INTO t VALUES (?, ?)", [{"a": 1}, {"b": [1], "a": "x"}])
    assert con.sql("SELECT * FROM t").fetchall() == [({"a": 1}, '{"a": "x", "b": [1]}')]


def test_bad_parameters(con: swathe.Connection) -> None:
    endless: list[object] = []
    endless.append(endless)
    cases = [(endless, "54001"), ([1, True], "42804"), ([1, "x"], "22P02"), ({None: 1}, "22004")]
    for value, sqlstate in [*cases, ({(1, 2): 3}, "42804")]:
        with pytest.raises(swathe.Error) as raised:
            con.execute("SELECT ?", [value])
        assert raised.value.sqlstate == sqlstate


def test_map_with_nested_keys_is_a_list_of_pairs(con: swathe.Connection) -> None:
    assert con.sql("SELECT map([[1, 2]], ['a'])").fetchall() == [([([1, 2], "a")],)]


def random_json(r: random.Random, depth: int = 0) -> object:
    def text() -> str:
        return "".join(r.choices('ab"\\/{}[],: é\n😀', k=r.choice([0, 1, 1, 2, 7, 20])))

    kind = r.randrange(6 if depth < 3 else 4) if depth else 5
    if kind == 5:
        return {
            r.choice(["a", "b", text()]): random_json(r, depth + 1) for _ in range(r.randrange(6))
        }
    if kind == 4:
        return [random_json(r, depth + 1) for _ in range(r.randrange(4))]
    return r.choice([None, True, r.randrange(-(10**25), 10**25), 0, 2.5, text(), text()])


def test_json_reads_as_in_python(con: swathe.Connection) -> None:
    r = random.Random(1)
    values: list[Any] = [random_json(r) for _ in range(2000)]
    texts = [
        json.dumps(x, ensure_ascii=r.random() < 0.5, indent=r.choice([None, 1])) for x in values
    ]
    keys = [r.choice([*x, "a"]) for x in values]
    con.register("t", pa.table({"j": texts, "k": keys}))
    rows = con.sql("SELECT j::jsonb, j -> k, j::jsonb -> k, json_keys(j) FROM t").fetchall()
    for value, key, (whole, member, normal, names) in zip(values, keys, rows, strict=True):
        assert (json.loads(whole), names) == (value, list(value))
        assert (member is None) == (normal is None) == (key not in value)
        assert json.loads(member or "null") == json.loads(normal or "null") == value.get(key)


def test_damaged_json_is_as_valid_as_in_python(con: swathe.Connection) -> None:
    def is_valid(text: str) -> bool:
        try:  # Encoding refuses half of a surrogate pair.
            return bool(
                json.dumps(json.loads(text, object_pairs_hook=list), ensure_ascii=False).encode()
            )
        except ValueError:
            return False

    r = random.Random(2)
    texts = []
    for _ in range(5000):
        text = json.dumps(random_json(r))
        at = r.randrange(len(text))
        texts.append(text[:at] + r.choice(["", *'"\\{}[],:0-.eu \t']) + text[at + r.randrange(2) :])
    con.register("t", pa.table({"j": texts}))
    assert [x for (x,) in con.sql("SELECT json_valid(j) FROM t").fetchall()] == list(
        map(is_valid, texts)
    )


def test_many_uuids_sort_group_and_join(con: swathe.Connection) -> None:
    r = random.Random(1)
    ids = [uuid.UUID(int=n) for n in (0, 2**128 - 1, *(r.getrandbits(128) for _ in range(40_000)))]
    con.register("frame", pa.table({"u": pa.array([x.bytes for x in ids], pa.uuid())}))
    con.execute("CREATE TABLE t (u UUID PRIMARY KEY); INSERT INTO t FROM frame")
    assert [u for (u,) in con.sql("SELECT u FROM t GROUP BY u ORDER BY u")] == sorted(ids)
    assert con.sql("SELECT u FROM t ORDER BY u DESC LIMIT 1").fetchall() == [(ids[1],)]
    sql = "SELECT count(*) FROM t JOIN frame USING (u) WHERE t.u < ?"
    assert con.execute(sql, [ID]).fetchall() == [(sum(x < ID for x in ids),)]


def test_nesting_has_a_limit(con: swathe.Connection) -> None:
    assert con.sql(f"SELECT cardinality({'[' * 100}1{']' * 100})").fetchall() == [(1,)]
    with pytest.raises(swathe.OperationalError, match="nested at most 100 deep"):
        con.sql(f"SELECT {'[' * 101}1{']' * 101}")


def test_large_row_group_is_shared_between_threads(con: swathe.Connection, tmp_path: Path) -> None:
    rows = np.arange(600_001, dtype="int32")
    table = pa.table({"id": rows[:-1], "l": pa.ListArray.from_arrays(rows, rows)})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=len(rows))
    sql = f"SELECT count(*) FROM '{tmp_path}/t.parquet' WHERE l[1] = id"
    assert con.sql(sql).fetchall() == [(600_000,)]
