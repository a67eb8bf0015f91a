"""Expressions over all operators, without the parentheses that would keep their shape.

Each is built as a tree whose types fit. Written flat, it means whatever precedence makes of it,
which may also be a type error or a syntax error.
"""

from random import Random

#: For each type, the ways to make it. `{i}` is an integer, `{b}` a boolean, `{t}` text, `{f}` a
#: double, `{a}` an array, `{j}` JSON, `{m}` a timestamp and `{v}` an interval.
PRODUCTIONS = {
    "i": [
        *(f"{{i}} {op} {{i}}" for op in "+ - * / % & | # << >> + - *".split()),
        *("- {i}", "+ {i}", "~ {i}", "@ {i}", "{i}::int", "{b}::int", "{f}::int", "({i})"),
        *("{i}*-{i}", "{i}+-{i}", "({a})[{i}]", "CASE WHEN {b} THEN {i} ELSE {i} END"),
    ],
    "f": [
        "{f} ^ {i}",
        "{i} ^ {i}",
        "{f} * {i}",
        "{i} - {f}",
        "|/ {i}",
        "||/ {f}",
        "- {f}",
        "@ {f}",
    ],
    "t": [
        "{t} || {t}",
        "{t} || {i}",
        "{i} || {t}",
        "{b} || {t}",
        "{i}::text",
        "{j} ->> {i}",
        '{t} COLLATE "C"',
    ],
    "b": [
        *(f"{{{x}}} {op} {{{x}}}" for op in "= <> < <= > >= !=".split() for x in "iib"),
        *("{b} AND {b}", "{b} OR {b}", "NOT {b}") * 4,
        *(f"{{b}} IS {test}" for test in ("TRUE", "NOT TRUE", "FALSE", "UNKNOWN", "NOT NULL")),
        *(
            "{i} IS NULL",
            "{i} ISNULL",
            "{t} NOTNULL",
            "{f} > {i}",
            "{t} = {t}",
            "{m} < {m}",
            "({b})",
        ),
        *(f"{{{x}}} IS {test} FROM {{{x}}}" for test in ("DISTINCT", "NOT DISTINCT") for x in "ib"),
        *(f"{{{x}}} {op} {{{x}}} AND {{{x}}}" for op in ("BETWEEN", "NOT BETWEEN") for x in "ib"),
        *("{i} IN ({i}, {i})", "{b} NOT IN ({b})", "{i} = ANY ({a})", "{i} < ALL ({a})"),
        *(f"{{t}} {op} {{t}}" for op in "LIKE|NOT LIKE|ILIKE|SIMILAR TO|~|!~*|~~|^@".split("|")),
        *("{t} LIKE {t} ESCAPE '' || '#'", "{a} @> {a}", "{a} && {a}", "{a} <@ {a}"),
    ],
    "a": ["{a} || {i}", "{a} || {a}", "ARRAY[{i}, {i}]"],
    "j": ["{j} -> {i}"],
    "m": ["{m} + {v}", "{m} - {v}", "{m} AT TIME ZONE 'Asia/Tokyo'"],
    "v": ["{v} * {i}", "- {v}", "{m} - {m}", "{v} + {v}"],
}
LEAVES = {
    "i": ["0", "1", "2", "2", "3", "3", "5", "7", "NULL::int"],
    "f": ["2::float8", "0.5::float8", "8::float8"],
    "t": ["'1'::text", "'a'::text", "'a%'::text", "'12'::text", "'true'::text"],
    "b": ["true", "false", "true", "false", "NULL::bool"],
    "a": ["ARRAY[1, 2]", "ARRAY[3]"],
    "j": ["'[[1, 2], [3], 4]'::json"],
    "m": ["TIMESTAMP '2024-01-31 12:00'", "TIMESTAMP '2023-06-01'"],
    "v": ["INTERVAL '1 month'", "INTERVAL '5 hours'"],
}


def expression(random: Random, kind: str | None = None, depth: int = 3) -> str:
    kind = kind or random.choice("iiibbbbftamv")
    if depth == 0 or (depth < 3 and random.random() < 0.35):
        return random.choice(LEAVES[kind])
    first, *pieces = random.choice(PRODUCTIONS[kind]).split("{")
    return first + "".join(expression(random, piece[0], depth - 1) + piece[2:] for piece in pieces)
