"""Values of every type, as text that PostgreSQL reads: edges, and random everyday ones."""

import json
import uuid
from collections.abc import Callable, Sequence
from random import Random

Draw = Callable[[Random], str]


def one_of(*choices: str | Draw) -> Draw:
    def draw(random: Random) -> str:
        choice = random.choice(choices)
        return choice if isinstance(choice, str) else choice(random)

    return draw


def words(text: str) -> Draw:
    return one_of(*text.split())


def between(low: int, high: int) -> Draw:
    return lambda random: str(random.randint(low, high))


def joined(part: Draw, most: int, separator: str = "", least: int = 0) -> Draw:
    return lambda random: separator.join(part(random) for _ in range(random.randint(least, most)))


def filled(template: str, *parts: Draw) -> Draw:
    return lambda random: template.format(*(part(random) for part in parts))


def integers(bits: int) -> Draw:
    top = 2 ** (bits - 1)
    edges = one_of(*map(str, (0, 1, -1, top - 1, top - 2, -top, 1 - top)))
    return one_of(between(-3, 6), between(0, 12), between(-400, 400), between(-top, top - 1), edges)


def decimals(precision: int, scale: int) -> Draw:
    def draw(random: Random) -> str:
        top, unit = 10**precision - 1, 10**scale
        small = random.randint(-20 * unit, 20 * unit)
        edges = (0, 1, top, -top, unit, -unit, unit // 2, 5 * unit // 2, -3 * unit // 2)
        choices = (small, small // unit * unit, random.randint(-top, top), random.choice(edges))
        digits = random.choice(choices)
        whole, fraction = divmod(min(abs(digits), top), unit)
        return f"{'-' * (digits < 0)}{whole}" + (f".{fraction:0{scale}}" if scale else "")

    return draw


def floats(edges: str) -> Draw:
    return one_of(
        words(f"0 -0 1 -1 0.5 -0.5 2.5 -1.5 NaN Infinity -Infinity {edges}"),
        words("30 45 60 90 180 -270 0.1 1e-7 123456789 1e15 2147483647.5"),
        lambda random: repr(random.uniform(-1.1, 1.1)),
        lambda random: f"{random.uniform(-2000, 2000):.2f}",
        between(-5, 12),
    )


def _date(random: Random) -> str:
    return f"{random.randint(1950, 2060)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"


def _time(random: Random) -> str:
    fraction = random.choice(("", "", ".5", f".{random.randrange(10**6):06}"))
    return (
        f"{random.randrange(24):02}:{random.randrange(60):02}:{random.randrange(60):02}{fraction}"
    )


def _json(random: Random, depth: int = 0) -> object:
    kind = random.randrange(5 if depth < 2 else 2) + (depth == 0)
    if kind < 2:
        return random.choice((None, True, False, 0, 7, -1.5, 1e30, "", "a", "b", 'é"\n', "12"))
    parts = [_json(random, depth + 1) for _ in range(random.randrange(4))]
    return parts if kind < 4 else {random.choice(("a", "b", "ab", "0", "é")): x for x in parts}


def _json_text(random: Random) -> str:
    separators = random.choice(((",", ":"), (", ", ": ")))
    return json.dumps(_json(random), separators=separators, ensure_ascii=random.random() < 0.3)


def array_text(elements: Sequence[str | None]) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "{" + ",".join("NULL" if each is None else quoted(each) for each in elements) + "}"


def arrays(element: Draw, nulls: float = 0.15) -> Draw:
    return lambda random: array_text(
        [None if random.random() < nulls else element(random) for _ in range(random.randrange(5))]
    )


DATES = one_of(
    _date,
    _date,
    words("2024-02-29 2023-12-31 2024-01-31 2021-01-03 2024-03-10 2024-11-03 2000-01-01"),
    words("1970-01-01 1969-12-31 1900-03-01 1582-10-10 0001-01-01 9999-12-31 12345-06-07"),
)
TIMES = one_of(_time, _time, words("00:00:00 12:00:00 23:59:59.999999 02:30:00 01:30:00"))
MOMENTS = filled("{} {}", DATES, TIMES)
FAR_OFF = one_of("0044-03-15 BC", "0001-12-31 BC", "infinity", "-infinity")
TEXTS = one_of(
    joined(one_of(*"aab,"), 2),
    joined(one_of(*"aabbcAB ,1"), 8),
    joined(one_of(*"abcXY é€ßÉ😀.,-_%\\'\"\n\t 012"), 24),
    one_of("", " ", "a", "hello world", "  padded  ", "Thomas O'Neil-smith 3rd", "NULL", "user"),
)

DECIMAL_TYPES = {
    f"numeric({p},{s})": decimals(p, s) for p, s in ((4, 2), (12, 3), (18, 0), (38, 9))
}

POOLS: dict[str, Draw] = {
    "bool": words("true false"),
    "int2": integers(16),
    "int4": integers(32),
    "int8": integers(64),
    **DECIMAL_TYPES,
    "float4": floats("3.4028235e38 1e-45 16777216"),
    "float8": floats("1.7976931348623157e308 5e-324 9223372036854775808 1e300"),
    "text": TEXTS,
    "bytea": filled(
        "\\x{}", one_of(*(joined(words("00 61 61 62 5c ff c3a9 25"), n) for n in (2, 9, 150)))
    ),
    "uuid": one_of(
        lambda random: str(uuid.UUID(int=random.getrandbits(128))), str(uuid.UUID(int=0))
    ),
    "date": one_of(*[DATES] * 9, FAR_OFF),
    "time": one_of(*[TIMES] * 9, "24:00:00"),
    "timestamp": one_of(*[MOMENTS] * 9, FAR_OFF),
    "timestamptz": one_of(
        *[filled("{}{}", MOMENTS, one_of("", "+00", "-08", "+05:30"))] * 9, FAR_OFF
    ),
    "interval": one_of(
        filled("{} mons {} days {}{}", between(-30, 30), between(-40, 40), one_of("", "-"), _time),
        filled("{} {}", between(-3, 100), words("seconds minutes hours days weeks months years")),
        one_of("0", "1 mon", "30 days", "24:00:00", "-1 day 24:00:00", "0.000001 seconds"),
    ),
    "json": _json_text,
    "jsonb": _json_text,
}

#: Every type but arrays, as PostgreSQL names it.
SCALAR_TYPES = list(dict.fromkeys(name.split("(")[0] for name in POOLS))


def concrete(type_name: str, random: Random) -> str:
    """Gives a decimal its digits, so that constants and columns hold the same values."""
    return type_name.replace("numeric", random.choice(list(DECIMAL_TYPES)))


def pool_for(type_name: str) -> Draw:
    if not type_name.endswith("[]"):
        return POOLS[type_name]
    return arrays(POOLS[type_name[:-2]])
