"""Keys that are chosen by their hashes, to reach what hash tables seldom meet."""

from collections import Counter

import pyarrow as pa
import pytest

import swathe

MASK = 2**64 - 1
NULL_HASH = 0x6A09E667F3BCC909


def hash_word(x):
    x = (x ^ x >> 32) * 0x9E3779B97F4A7C15 & MASK
    x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9 & MASK
    return x ^ x >> 32


def word_with_hash(x):
    x = (x ^ x >> 32) * pow(0xBF58476D1CE4E5B9, -1, 2**64) & MASK
    x = (x ^ x >> 29 ^ x >> 58) * pow(0x9E3779B97F4A7C15, -1, 2**64) & MASK
    x ^= x >> 32
    return x - 2**64 if x >= 2**63 else x


def partner(a):
    """The b that gives the pair (a, b) a hash of zero."""
    first = hash_word(a)
    return word_with_hash(-((first << 27 | first >> 37) & MASK) * 0x94D049BB133111EB & MASK)


def test_keys_with_the_same_hash_stay_apart(con):
    pairs = [(a, partner(a)) for a in range(1, 21)]
    rows = ", ".join(f"({a}, {b})" for a, b in pairs * 3)
    con.execute(f"CREATE TABLE t AS SELECT * FROM (VALUES {rows}) v(a, b)")
    grouped = con.execute("SELECT a, b, count(*) FROM t GROUP BY a, b ORDER BY a").fetchall()
    assert grouped == [(a, b, 3) for a, b in pairs]
    assert con.execute("SELECT count(*) FROM t JOIN t u USING (a, b)").fetchall() == [(180,)]
    semi = "SELECT count(*) FROM t SEMI JOIN (SELECT * FROM t WHERE a < 6) u USING (a, b)"
    assert con.execute(semi).fetchall() == [(15,)]


def test_keys_with_the_same_hash_stay_apart_in_partitions(con):
    numbers = [*range(1, 21), *range(10**6, 10**6 + 150_000)] * 2
    others = [partner(a) if a < 21 else word_with_hash(a * 7919) for a in numbers]
    con.register("t", pa.table({"a": numbers, "b": others, "s": ["some long text"] * len(others)}))
    counts = "SELECT n, count(*) FROM (SELECT count(*) AS n FROM t GROUP BY a, b, s) GROUP BY n"
    assert con.execute(counts).fetchall() == [(2, 150_020)]


@pytest.mark.parametrize("batch_size", [2, 4096])
@pytest.mark.parametrize("step", [1, -1])
def test_null_is_not_the_word_with_its_hash(batch_size, step):
    wide = [-(2**63), 2**63 - 1]
    keys = [*wide, *[None, None, 5, 5, word_with_hash(NULL_HASH), 0, 0, 0][::step] * 3]
    with swathe.connect(batch_size=batch_size) as con:
        con.register("t", pa.table({"k": keys}))
        assert dict(con.execute("SELECT k, count(*) FROM t GROUP BY k").fetchall()) == Counter(keys)


@pytest.mark.parametrize("engine", ["vector", "jit"])
@pytest.mark.parametrize("spread", [100, 120_000])
def test_words_run_over_from_full_buckets(engine, spread):
    """A hash's low half picks the bucket: the first, the last, and the last of one part."""
    ends = [0, 2**32 - 1, *(2**32 * part // 11 - 1 for part in range(1, 11))]
    crowded = [word_with_hash(high << 32 | low) for low in ends for high in range(80)]
    built = crowded[::2] * 2 + [(i + 1) << 30 for i in range(spread)]
    probes = crowded * 200
    with swathe.connect(threads=3, engine=engine, optimizer="off") as con:
        con.register("b", pa.table({"k": built}))
        con.register("p", pa.table({"k": probes}))
        joined = con.execute("SELECT k, count(*) FROM p JOIN b USING (k) GROUP BY k").fetchall()
        assert dict(joined) == dict.fromkeys(crowded[::2], 400)
        absent = con.execute("SELECT k, count(*) FROM p ANTI JOIN b USING (k) GROUP BY k")
        assert dict(absent.fetchall()) == dict.fromkeys(crowded[1::2], 200)


def test_long_strings_differ_in_any_one_byte(con):
    texts = [
        "a" * at + letter + "a" * (size - at - 1)
        for size in range(1, 100)
        for at in range(size)
        for letter in "bc"
    ]
    con.register("t", pa.table({"s": texts * 2}))
    assert con.execute("SELECT count(DISTINCT s) FROM t").fetchall() == [(len(texts),)]
    assert con.execute("SELECT count(*) FROM t JOIN t u USING (s)").fetchall() == [
        (4 * len(texts),)
    ]


@pytest.mark.parametrize("source", ["frame", "copied"])
def test_dictionaries_change_under_a_hashed_key(source):
    """The first is too large to be numbered, so the later ones are looked up by their codes."""

    def coded(codes, entries):
        return pa.DictionaryArray.from_arrays(pa.array(codes, "int32"), pa.array(entries, "string"))

    keys = pa.chunked_array(
        [
            coded(range(0, 200_000, 1000), [f"w{i}" for i in range(200_000)]),
            coded([None] * 5000, []),
            coded([0, 1, 2] * 3000, ["w0", "new", "w0"]),
            coded([0, 1, None, 2] * 3000, ["new", None, "w1000"]),
        ]
    )
    with swathe.connect(threads=1) as con:
        con.register("frame", pa.table({"k": keys}))
        con.execute("CREATE TABLE copied AS FROM frame")
        counts = con.execute(f"SELECT k, count(*) FROM {source} GROUP BY k").fetchall()
    assert dict(counts) == Counter(keys.to_pylist())
