"""Text with a grammar of its own: patterns, formats, and what casts read."""

from random import Random

from .values import DATES, MOMENTS, POOLS, TIMES, Draw, between, filled, joined, one_of, words


def _regex(random: Random, depth: int = 0) -> str:
    def atom() -> str:
        if depth < 2 and random.random() < 0.25:
            inner = _regex(random, depth + 1)
            if random.random() < 0.4:
                inner = f"{inner}|{_regex(random, depth + 1)}"
            return random.choice(("({})", "({})", "(?:{})")).format(inner)
        return _REGEX_ATOMS(random)

    def piece() -> str:
        if random.random() < 0.12:
            return _REGEX_ANCHORS(random)
        return atom() + (_QUANTIFIERS(random) if random.random() < 0.4 else "")

    return "".join(piece() for _ in range(random.randint(1, 3)))


_REGEX_ATOMS = one_of(
    words("a a b b c A , . . é 1"),
    words(r"a b \d \w \s \W \D [ab] [^a] [^,] [a-c] [[:alpha:]] [[:upper:]] [\w,] \. \n []a] [a-]"),
)
_REGEX_ANCHORS = words(r"^ $ ^ $ \A \Z \m \M \y \Y (?=a) (?!b) (?<=a) (?<![ab]c?) [[:<:]]")
_QUANTIFIERS = words("* + ? * + ? *? +? ?? {2} {1,2} {0,1}? {2,}")
_REGEX_JUNK = joined(
    one_of(*"ab()[]{}^$*+?|\\-,.1:=", "(?i)", "***=", "{1,", "[:", r"\x61", r"\b"), 5
)
REGEXES = one_of(
    *[_regex] * 6,
    _REGEX_JUNK,
    one_of(
        "",
        "a|ab",
        "(a)|(b)",
        r"(\w)\1",
        r"(a|b)+\1",
        "(?i)A",
        "(?x) a b # c",
        "(a*)*",
        "(.*?)(b+)(.*)",
    ),
)
REGEX_FLAGS = one_of("", "", "", words("i g gi n p w x q c s m ng z"))
REPLACEMENTS = one_of("", "X", r"<\1>", r"\2\1", r"[\&]", r"\\", "é\\", r"\0\9\x")
SEARCHED = one_of(joined(one_of(*"aaabbc,"), 10), joined(one_of(*"aabbcAé1 ,.\n_"), 16))

LIKE_PATTERNS = joined(one_of(*"aabA%%%__é, ", "\\%", "\\\\", "\\a", "#%"), 5)
SIMILAR_PATTERNS = one_of(
    joined(words("a b % % _ (a|b) (ab)* [a-c]+ b? a{2} . \\% #% [%_] [^a] é | * ("), 4),
    filled('%#"{}#"{}', words("a+ b_ (a|b)* %"), words("% %c b%")),
)
ESCAPES = one_of("#", "#", "#", "\\", "", "é", "##")

FORMATS = joined(one_of(" ", "é", words("%s %s %s %I %L %% %1$s %2$L %5s %-5s %0$s %d %")), 3)
ENCODINGS = words("UTF8 utf-8 LATIN1 SQL_ASCII nonsense")
BYTE_FORMATS = words("hex base64 escape HEX other")
ENCODED = one_of(
    joined(words("61 Ff 00 0a"), 6),
    joined(one_of("YWJj", "YQ==", "YWI=", "\n", "=", "Y"), 3),
    joined(one_of("a", "\\\\", "\\101", "\\", "é", " "), 4),
)

_PLACES = one_of(joined(words("9 9 9 0"), 6, least=1), words("9,999 9G999G990 99,990 999999999999"))
_NUMBER = filled("{}{}", _PLACES, one_of("", words(".99 D9 .00 .90 .0999 ."), words(".99 V99 V9")))
NUMBER_PATTERNS = one_of(
    filled("{}{}", one_of("", "FM"), _NUMBER),
    filled(
        "{}{}{}{}",
        one_of("", "FM", "fm"),
        one_of("", words('S MI SG PL L $ "No."')),
        _NUMBER,
        one_of("", words("S MI PR th TH PL % SG L")),
    ),
    one_of("", "RN", "FMrn", "9.99EEEE", "9EEEE", "FM9EEEE", "9.9.9", "PR9", "x", '"9"9\\"', ".99"),
)
NUMBER_TEXTS = filled(
    "{}{}{}{}",
    one_of("", "", " ", "-", "+", "<", "$"),
    one_of(between(0, 999), "1,234", "12,345,678", ""),
    one_of("", ".5", ".25", ".12345"),
    one_of("", "", "-", ">", "%"),
)

FIELDS = one_of(
    words("year month day hour minute second week quarter epoch dow doy"),
    words("millennium century decade milliseconds microseconds isodow isoyear julian"),
    words("YEAR days mon timezone timezone_hour timezone_minute nonsense"),
)
ZONES = words(
    "UTC America/New_York Europe/London Asia/Kolkata Australia/Lord_Howe asia/tokyo EST PDT "
    "+05:30 UTC-3 Nowhere/Land"
)
_MOMENT_FIELDS = words(
    "YYYY YY Y,YYY IYYY MM MON Mon month Month DD DDD D ID IW WW W DY Day Q CC J HH HH12 HH24 MI "
    'SS MS US FF3 SSSS AM p.m. BC RM TZ OF TZH FMDD FMMonth DDth FMHH24 "at"'
)
MOMENT_PATTERNS = joined(filled("{}{}", _MOMENT_FIELDS, one_of(" ", "-", ":", "/", ", ")), 4)
#: Patterns with text that they more or less fit.
WRITTEN_MOMENTS: list[tuple[str, Draw]] = [
    ("YYYY-MM-DD", one_of(DATES, "2023-02-29", "2024-13-01", "2024-1-5", "24-01-05", "x", "")),
    ("YYYY-MM-DD HH24:MI:SS", one_of(MOMENTS, DATES, "2024-01-01 25:00:00")),
    ('YYYY-MM-DD"T"HH24:MI:SS.US', filled("{}T{}", DATES, TIMES)),
    ("YYYYMMDD", filled("20{}0{}{}", between(10, 40), between(1, 9), between(10, 31))),
    ("DD Mon YYYY", filled("{} {} {}", between(0, 31), words("Jan feb DEC Foo"), between(1, 2100))),
    ("Month DD, YY", filled("{} {}, {}", words("May March june"), between(1, 31), between(0, 99))),
    (
        "MM/DD/YYYY HH12:MI AM",
        filled("{}/5/2024 {}:07 {}", between(1, 13), between(0, 13), words("AM pm")),
    ),
    ("IYYY-IW-ID", filled("{}-{}-{}", between(2000, 2030), between(1, 53), between(1, 7))),
    ("YYYY DDD", filled("{} {}", between(2000, 2030), between(1, 366))),
    ("YYYY-MM-DD HH24:MI TZH:TZM", filled("{} 10:30 {}", DATES, words("+05:30 -08:00 +00"))),
]

KEYS = words("a b ab 0 1 -1 é x")


def _padded(text: Draw) -> Draw:
    return one_of(text, text, filled(" {} ", text))


_NUMBERS = _padded(
    one_of(
        POOLS["int4"],
        POOLS["int8"],
        POOLS["numeric(12,3)"],
        words("+1 -0 .5 5. 1e3 1E-2 1e 1e400 1e-400 NaN inf -Infinity 1,000 --1 abc 32768 00012"),
        one_of("", "1 2", "- 1", "+-1", "."),
    )
)
_MOMENTS = _padded(
    one_of(
        DATES,
        POOLS["timestamptz"],
        filled(
            "{}T{}{}", DATES, TIMES, one_of("", "Z", " UTC", "+0530", " America/New_York", " PST")
        ),
        one_of("2023-02-29", "2024-13-01", "20240229", "2024/02/29", "Feb 29, 2024", "29-Feb-2024"),
        one_of(
            "2024-1-5", "2024-01-05 1:2", "2024-01-05 24:00", "2024-01-05 23:59:60", "epoch", ""
        ),
        one_of("January 8 1999 4:05 PM", "2024-01-05 10:00+16", "0000-01-01", "03/04/2025", "soon"),
    )
)
#: For each type, text that a cast to it may or may not read.
CAST_TEXTS: dict[str, Draw] = {
    "bool": _padded(words("t f TRUE false yes n on off o 1 0 2 tr nope")),
    **dict.fromkeys(("int2", "int4", "int8", "numeric", "float4", "float8"), _NUMBERS),
    **dict.fromkeys(("date", "timestamp", "timestamptz"), _MOMENTS),
    "bytea": one_of(POOLS["bytea"], ENCODED, filled("\\x{}", ENCODED)),
    "uuid": one_of(
        POOLS["uuid"],
        "{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}",
        "a0eebc999c0b4ef8bb6d6bb9bd380a11",
        "a0eebc99",
        "",
    ),
    "time": _padded(
        one_of(TIMES, "1:2", "4:05 PM", "12:00 am", "24:00:01", "040506", "10:00+02", "x")
    ),
    "interval": _padded(
        one_of(
            POOLS["interval"],
            joined(
                filled("{} {}", words("1 -2 1.5 0.25 100"), words("y mon w d h min s ms")), 3, " "
            ),
            one_of(
                "1-2", "3 4:05:06", "P1Y2M3DT4H5M6S", "PT1.5H", "@ 1 day ago", "1", "1:2", "day"
            ),
        )
    ),
    **dict.fromkeys(
        ("json", "jsonb"),
        _padded(
            one_of(POOLS["json"], words('{ [1,] {"a":1,"a":2} 01 1.50 1e2 nul "\\u00e9" \'a\''))
        ),
    ),
    "int4[]": _padded(words('{} {1,2} {1,NULL,null} {1,,2} {1 {a} 1,2 {"3"} {99999999999}')),
    "text[]": one_of('{a, b c ,""}', '{"a\\"b",NULL,"NULL"}', "{a\\,b}", "{a}b", '{"a}', "{ }"),
}
