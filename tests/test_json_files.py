"""Reading JSON files, against Python's json module."""

import gzip
import json
import random
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

import swathe
from fuzzers.run import run_fuzzer


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def read(con: swathe.Connection, text: str | bytes, options: str = "") -> swathe.Result:
    Path("f.json").write_bytes(text if isinstance(text, bytes) else text.encode())
    return con.sql(f"FROM read_json('f.json'{', ' * bool(options)}{options})")


def make_records(count: int) -> list[dict[str, Any]]:
    """Their strings and nested arrays look like the boundaries between records."""
    rng = random.Random(count)
    texts = ["", "}{", '},{"id": 1}, {', '}\n{"id": 2}\n', "é😀\\", "\0\t", "x" * 300, "] ["]
    records: list[dict[str, Any]] = []
    for number in range(count):
        record = {
            "id": number,
            "x": rng.choice([None, rng.random() * 10 ** rng.randrange(-30, 30), 1.5, -0.0]),
            'a "long" key, with escapes: é': rng.choice(texts),
            "a long key of more than thirty-two plain bytes": rng.choice([True, False, None]),
            "items": [
                {"id": rng.randrange(9), "tags": [[t]]} for t in rng.sample(texts, number % 4)
            ],
        }
        records.append(dict(rng.sample(list(record.items()), 5)) if number % 7 == 6 else record)
    return records


def layouts(records: list[dict[str, Any]]) -> dict[str, bytes]:
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    return {
        "lines": "\n".join(lines).encode(),
        "windows": ("\r\n\r\n".join(lines) + "\r\n").encode("utf-8-sig"),
        "joined": b"".join(line.encode("utf-8-sig") + b"\n" for line in lines),
        "utf-16": "\r\n".join(lines).encode("utf-16"),
        "gzip": gzip.compress("\n".join(lines).encode()),
        "documents": "".join(json.dumps(record, indent=1) for record in records).encode(),
        "array": json.dumps(records, separators=(",", ":")).encode(),
        "indented": (
            json.dumps(records, indent="\t", separators=(" ,", " : ")) + "\n" * 999
        ).encode(),
    }


RECORDS = make_records(200)
LAYOUTS = layouts(RECORDS)


@pytest.mark.parametrize("buffer_size", [7, 500, 1 << 20])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(con: swathe.Connection, layout: str, buffer_size: int) -> None:
    found = read(con, LAYOUTS[layout], f"buffer_size => {buffer_size}")
    assert found.columns == list(RECORDS[0])
    assert found.arrow().to_pylist() == RECORDS


@pytest.mark.parametrize("setting", ["batch_size = 3", "engine = reference"])
def test_filters(con: swathe.Connection, setting: str) -> None:
    Path("f.json").write_bytes(LAYOUTS["lines"])
    con.execute(f"SET {setting}")
    found = con.sql("SELECT items FROM 'f.json' WHERE id % 50 = 3").fetchall()
    assert found == [(record["items"],) for record in RECORDS[3::50]]
    assert con.sql("SELECT count(*) FROM 'f.json'").fetchone() == (200,)


@pytest.mark.parametrize(
    ("first", "last", "sql_type", "texts"),
    [
        ("null", "null", "TEXT", [None, None]),
        ("null", "false", "BOOLEAN", [None, "false"]),
        ("1", "-9223372036854775808", "BIGINT", None),
        ("1", "18446744073709551616", "DECIMAL(38,0)", None),
        ("1", "9" * 39, "TEXT", None),
        ("1", "0.30000000000000004", "DOUBLE", None),
        ("1E+2", "5e-324", "DOUBLE", ["100", "5e-324"]),
        ("1.2345678901234567e+200", "0.5", "DOUBLE", None),
        ("0.5", "9007199254740993", "DECIMAL(38,1)", ["0.5", "9007199254740993.0"]),
        ("0.25", "99999999999999.99", "DECIMAL(38,2)", None),
        (
            "1e2",
            "0.1234567890123456789",
            "DECIMAL(38,19)",
            ["100." + "0" * 19, "0.1234567890123456789"],
        ),
        ("1.5", "1e999", "TEXT", None),
        ("1", "NaN", "DOUBLE", None),
        ("1", '"-Infinity"', "DOUBLE", ["1", "-Infinity"]),
        ('"NaN"', '"007"', "TEXT", ["NaN", "007"]),
        ("1", '"1"', "JSON", None),
        ("true", "[1,  {}]", "JSON", None),
        ('"NaN"', "[NaN]", "JSON", ['"NaN"', '["NaN"]']),
        ("{}", "{}", "JSON", None),
        ('"2024-02-29"', '"0001-01-01"', "DATE", ["2024-02-29", "0001-01-01"]),
        ('"2024-02-29"', '"2023-02-29"', "TEXT", ["2024-02-29", "2023-02-29"]),
        (
            '"1969-12-31"',
            '"1969-12-31T23:59:59.5"',
            "TIMESTAMP",
            ["1969-12-31 00:00:00", "1969-12-31 23:59:59.5"],
        ),
        (
            '"2024-01-01 00:00"',
            '"2024-01-01T00:00:00.000000001"',
            "TIMESTAMP(9)",
            ["2024-01-01 00:00:00", "2024-01-01 00:00:00.000000001"],
        ),
        (
            '"2024-01-01T00:00Z"',
            '"2024-01-01T00:00:00-0530"',
            "TIMESTAMPTZ",
            ["2024-01-01 00:00:00+00", "2024-01-01 05:30:00+00"],
        ),
        (
            '"2024-01-01T00:00Z"',
            '"2024-01-01T00:00"',
            "TEXT",
            ["2024-01-01T00:00Z", "2024-01-01T00:00"],
        ),
        ("[]", "[1, null, 2.5]", "DOUBLE[]", ["{}", "{1,NULL,2.5}"]),
        (
            '{"a": 1}',
            '{"b": true, "a": 1, "a": 2}',
            "STRUCT(a BIGINT, b BOOLEAN)",
            ["(1,)", "(2,t)"],
        ),
    ],
)
def test_a_late_value_widens(
    con: swathe.Connection, first: str, last: str, sql_type: str, texts: list[str | None] | None
) -> None:
    found = read(con, f'{{"x": {first}}}\n' * 99 + f'{{"x": {last}}}', "buffer_size => 100")
    assert found.types == [sql_type]
    assert [text for (text,) in found.text()[-2:]] == (texts or [first, last])


def test_types_are_settled_across_files(con: swathe.Connection) -> None:
    Path("1.jsonl").write_text('{"a": 1, "d": "2024-01-01"}')
    Path("2.jsonl").write_text("")
    Path("3.jsonl").write_text('[{"d": "soon", "a": 100000000000000000000, "e": 1}]')
    assert con.sql("FROM '*.jsonl'").fetchall() == [
        (1, "2024-01-01", None),
        (Decimal(10**20), "soon", 1),
    ]


def test_many_keys_make_a_map(con: swathe.Connection) -> None:
    text = "".join(f'{{"m": {{"k{i}": 0, "same": 1, "k{i}": {i}}}}}\n' for i in range(300))
    found = read(con, text, "buffer_size => 1000")
    assert found.types == ["MAP(TEXT, BIGINT)"]
    assert found.text() == [(f"{{k{i}={i}, same=1}}",) for i in range(300)]


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("", "", []),
        (" [ ] ", "", []),
        ("[1, null, 3]", "", [(1,), (None,), (3,)]),
        ("[1]\n[2, 3]", "", [([1],), ([2, 3],)]),
        ("[]\n[2]", "", [([],), ([2],)]),
        ("[1, 2]", "format => 'newline_delimited'", [([1, 2],)]),
        ('{"a": 1}\nnull\n{}', "", [(1,), (None,), (None,)]),
        ('{"a": 1, "A": 2}', "", [(1, 2)]),
        ('{"a": 1}', "records => false", [({"a": 1},)]),
        ('{"a": [[1]]}', "maximum_depth => 2", [(["[1]"],)]),
        ('{"a": 1.10, "b": 2}', "types => {'a': 'DECIMAL(5,3)'}", [(Decimal("1.1"), 2)]),
        (
            '{"a": 1, "B": "2024-1-2"}',
            "columns => {'b': 'DATE', 'c': 'INT'}",
            [(date(2024, 1, 2), None)],
        ),
    ],
)
def test_records(con: swathe.Connection, text: str, options: str, rows: list[Any]) -> None:
    assert read(con, text, options).fetchall() == rows


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"é": 1 "b": 2}', "column 9: expected ',' or '}', but found '\"'"),
        ('{"a": 1,}', "column 9: expected a key"),
        ("{'a': 1}", "column 2: expected a key"),
        ('{"a": [1,]}', "column 10: expected a value"),
        ('{"a": 01}', "column 7: a number has a zero"),
        ('{"a": 1.}', "column 9: expected a digit"),
        ('{"a": tru}', "column 7: expected a value"),
        ('{"a": "open}', "column 13: expected the rest of a string, but found the end of the line"),
        ('{"a": "\\ud83d"}', "column 8: an escape is malformed"),
        ('{"a": "é\udce9"}', "column 9: the text is not valid UTF-8"),
        ("[" * 2000, "column 1001: values are nested too deeply"),
        ('{"a": 1.5}', 'column 7: 1.5 is not a valid INTEGER for "a"'),
        ("7", "column 1: expected an object"),
    ],
)
def test_errors(con: swathe.Connection, line: str, message: str) -> None:
    good = '{"a": 1}\r\n' * 500
    text = f"{good}{line}\n{good}".encode(errors="surrogateescape")
    with pytest.raises(swathe.Error) as error:
        read(con, text, "buffer_size => 300, columns => {'a': 'INTEGER'}").fetchall()
    assert f'cannot read "f.json": line 501, {message}' in str(error.value)


def test_every_truncation_of_an_array_is_an_error(con: swathe.Connection) -> None:
    text = '[{"\\"a": [1.5e3, "\\u00e9"]} , {"\\"a": null}]'
    for size in range(1, len(text)):
        with pytest.raises(swathe.DataError, match="line 1"):
            read(con, text[:size], "buffer_size => 5").fetchall()


@pytest.mark.unsanitized
def test_fuzzer(tmp_path: Path) -> None:
    seeds = tmp_path / "seeds"
    seeds.mkdir()
    for name, text in layouts(make_records(3)).items():
        (seeds / name).write_bytes(text)
    (seeds / "types").write_text('{"d": "2024-01-01T00:00:00.5+01:00", "n": [1e400, NaN, "x", {}]}')
    run_fuzzer("json", seeds, 5000)
