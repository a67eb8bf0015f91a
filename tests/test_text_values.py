"""Compares what is done with JSON, numbers and text with what Python does."""

import json
import random
from decimal import Decimal

import pyarrow as pa
import pytest

import swathe

KEYS = ["", "a", "ab", "b", 'a"', "a\\", "é", "}", "a key that is longer than a block"]


def random_json(chance: random.Random, depth: int) -> str:
    """Keys repeat, and escapes and brackets fall at every place in a block."""

    def string(text: str) -> str:
        written = json.dumps(text, ensure_ascii=chance.random() < 0.5)
        return written.replace("a", "\\u0061") if chance.random() < 0.1 else written

    def space() -> str:
        return chance.choice(["", "", "", " ", "\n\t"])

    def value() -> str:
        return space() + random_json(chance, depth - 1) + space()

    count = range(chance.randrange(5))
    kind = chance.randrange(5 if depth else 3)
    if kind == 0:
        return chance.choice(["null", "true", "false", "0", "-12.5e+3", "7" * 70])
    if kind <= 2:
        letters = chance.choice(["ab{}[],: ", 'ab"\\{]é'])
        return string("".join(chance.choices(letters, k=chance.randrange(30 * kind**2))))
    if kind == 3 and depth < 3:
        return "[" + ",".join(value() for _ in count) + "]"
    return "{" + ",".join(f"{string(chance.choice(KEYS))}{space()}:{value()}" for _ in count) + "}"


def is_json(text: str) -> bool:
    try:
        json.dumps(json.loads(text), ensure_ascii=False).encode()
    except ValueError:
        return False
    return True


def test_json_with_one_character_changed(con: swathe.Connection) -> None:
    chance = random.Random(1)
    texts = []
    for _ in range(10_000):
        text = random_json(chance, chance.randrange(4))
        at = chance.randrange(len(text))
        new = chance.choice(["", *'{}[]",:\\0-.e \x01'])
        texts.append(text[:at] + new + chance.choice([text[at:], text[at + 1 :], ""]))
    con.register("t", pa.table({"x": texts}))
    verdicts = con.execute("SELECT x, json_valid(x) FROM t").fetchall()
    assert verdicts == [(text, is_json(text)) for text in texts]


@pytest.mark.parametrize("key", KEYS)
def test_json_members(con: swathe.Connection, key: str) -> None:
    chance = random.Random(2)
    texts = [random_json(chance, 3) for _ in range(2000)]
    con.register("t", pa.table({"x": texts}))
    rows = con.execute("SELECT (x::json -> $1::text)::text, x::json ->> $1::text FROM t", [key])
    for text, (member, as_text) in zip(texts, rows.fetchall(), strict=True):
        value = json.loads(text)
        if not isinstance(value, dict) or key not in value:
            assert member is None, text
            continue
        assert json.loads(member) == value[key], text
        assert as_text == (value[key] if isinstance(value[key], str | None) else member), text


@pytest.mark.parametrize("kind", ["json", "jsonb"])
@pytest.mark.parametrize("stored", ["bb\nb", 'bb":', "bb\\b"])
def test_json_key_is_not_its_escaped_form(con: swathe.Connection, kind: str, stored: str) -> None:
    """The escape falls at every place in a block."""
    texts = [json.dumps({"a": "x" * size, stored: 1}) for size in range(140)]
    con.register("t", pa.table({"x": texts}))
    written = json.dumps(stored)[1:-1]
    for key in (stored, written, written[:3]):
        rows = con.execute(f"SELECT DISTINCT x::{kind} ->> $1::text FROM t", [key]).fetchall()
        assert rows == [("1" if key == stored else None,)], key


@pytest.mark.parametrize("scale", [0, 1, 2, 4, 8, 9, 18, 19, 20, 37])
def test_numbers_of_every_length(con: swathe.Connection, scale: int) -> None:
    sizes = [0, 2**63 - 1, 2**64 - 1, 2**64] + [10**n - k for n in range(38) for k in (0, 1)]
    texts = [f"{Decimal(f'{sign * size}e-{scale}'):f}" for size in sizes for sign in (1, -1)]
    con.register("t", pa.table({"x": texts}))
    rows = con.execute(f"SELECT x::decimal(38, {scale})::text, try_cast(x AS bigint)::text FROM t")
    assert rows.fetchall() == [
        (text, text if scale == 0 and abs(int(text)) < 2**63 else None) for text in texts
    ]


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 40])
def test_last_characters(con: swathe.Connection, count: int) -> None:
    texts = [("aé😀" * 10)[:size] for size in range(30)]
    con.register("t", pa.table({"x": texts}))
    rows = con.execute(f"SELECT right(x, {count}) FROM t").fetchall()
    assert rows == [(text[max(len(text) - count, 0) :],) for text in texts]
