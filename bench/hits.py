"""Synthetic page views in the shape of ClickBench's table, for any number of rows.

They are not ClickBench's data, so times on them cannot be compared with published ones. Sites,
pages, users and search phrases follow power laws, rows are clustered by site and visit, and text
is partly Cyrillic. The values that the queries ask for are common enough that, from a million rows,
each query has an answer after its HAVING and OFFSET.

Every value is a function of the row's number and the row count, which DuckDB computes.
"""

import random
from pathlib import Path

from .data import Files, corpus_folder, generate_once, quoted

WORDS = 4096


def _words(consonants: str, vowels: str) -> str:
    """A list literal of pronounceable words."""
    chance = random.Random(consonants)

    def word() -> str:
        syllables = range(chance.randint(1, 4))
        return "".join(chance.choice(consonants) + chance.choice(vowels) for _ in syllables)

    return str([word() for _ in range(WORDS)])


# `salt` tells apart the random values that come from one `seed`.
MACROS = f"""
CREATE MACRO bits(seed, salt) AS (hash(seed::BIGINT * 1024 + salt) >> 1)::BIGINT;
CREATE MACRO uniform(seed, salt) AS bits(seed, salt) / 9223372036854775808.0::DOUBLE;
CREATE MACRO chance(seed, salt, p) AS uniform(seed, salt) < p;
CREATE MACRO zipf(seed, salt, n) AS floor(pow(n + 1, uniform(seed, salt)))::BIGINT - 1;
CREATE MACRO pick(seed, salt, options) AS options[1 + zipf(seed, salt, len(options))];
CREATE MACRO latin(seed, salt) AS
    ({_words("bcdfghklmnprstvz", "aeiou")})[1 + bits(seed, salt) % {WORDS}];
CREATE MACRO cyrillic(seed, salt) AS
    ({_words("бвгдзклмнпрстфчш", "аеиоуыя")})[1 + zipf(seed, salt, {WORDS})];
CREATE MACRO phrase(seed, salt, most) AS array_to_string(
    [cyrillic(seed, salt + k) FOR k IN range(2 + bits(seed, salt + 20) % (most - 1))], ' ');
CREATE MACRO host(site) AS
    CASE WHEN chance(site, 100, 0.4) THEN 'www.' ELSE '' END || latin(site, 101) || site % 97
    || pick(site, 102, ['.example', '.test', '.invalid']);
CREATE MACRO address(site, page) AS
    'http://' || host(site) || '/' || CASE WHEN page = 0 THEN '' ELSE
    array_to_string([latin(page, 110 + k) FOR k IN range(1 + bits(page, 109) % 6)], '/')
    || '/' || page
    || CASE WHEN chance(page, 120, 0.002) THEN '?from=www.google.test'
            WHEN chance(page, 121, 0.002) THEN '?utm_source=google'
            WHEN chance(page, 122, 0.5) THEN '?' || latin(page, 123) || '='
                || repeat(hex(bits(page, 124)), 1 + zipf(page, 125, 12))
            ELSE '.html' END END;
"""

# What the columns are made from. A visit is six rows, and site 1 has over a quarter of them.
EVENTS = """
SELECT i, i // 6 AS visit,
    floor(pow(6500, pow(visit * 6 / $rows, 2)))::BIGINT AS site,
    floor(pow(uniform(visit, 1), 3) * $rows / 2)::BIGINT AS person,
    CASE WHEN chance(i, 2, 0.25) THEN 0 ELSE 1 + zipf(i, 3, $rows * 4) END AS page,
    CASE WHEN chance(i, 4, 0.2) THEN NULL WHEN chance(i, 5, 0.25) THEN 0
        ELSE zipf(i, 6, 20000) END AS source,
    zipf(i, 7, $rows) AS source_page,
    chance(i, 8, 0.13) AS searched,
    chance(person, 9, 0.06) AS mobile,
    pick(person, 10, [1366, 1920, 1280, 1024, 1600, 1440, 1680, 1360, 320, 768, 2560]) AS screen,
    chance(visit, 11, 0.5) AS maximized,
    TIMESTAMP '2013-07-01' + to_seconds(bits(visit, 12) % (31 * 86400 - 600) + i % 6 * 90) AS moment
FROM range($rows) AS numbers(i)
"""

COLUMNS = {
    "WatchID": "bits(i, 20)",
    "EventTime": "moment",
    "EventDate": "moment",
    "CounterID": "25 + site * 37",
    "UserID": "CASE WHEN person = 1 THEN 435090932899640449 ELSE bits(person, 21) END",
    "ClientIP": "bits(person * 2 + chance(visit, 22, 0.1)::INT, 23) % 4294967296 - 2147483640",
    "RegionID": "1 + zipf(person, 24, 9000)",
    "URL": "CASE WHEN chance(i, 25, 0.001) THEN '' ELSE address(site, page) END",
    "URLHash": "CASE WHEN site = 1 AND page = 0 THEN 2868770270353813622 "
    "ELSE bits(page * 6500 + site, 26) END",
    "Referer": "coalesce(address(source + 1, source_page), '')",
    "RefererHash": "CASE WHEN source = 0 AND source_page < 8 THEN 3594120000172545465 "
    "ELSE coalesce(bits(source_page * 20000 + source, 27), 0) END",
    "Title": "CASE WHEN chance(page, 28, 0.1) AND page > 0 THEN '' ELSE phrase(page // 2, 200, 12) "
    "|| CASE WHEN chance(page, 29, 0.004) THEN ' - Google' ELSE ' | ' || latin(site, 101) END END",
    "SearchPhrase": "CASE WHEN NOT searched THEN '' WHEN chance(i, 30, 0.3) THEN phrase(i, 300, 6) "
    "ELSE phrase(zipf(i, 31, $rows), 400, 5) END",
    "SearchEngineID": "CASE WHEN searched THEN 2 + zipf(visit, 32, 90) ELSE 0 END",
    "AdvEngineID": "CASE WHEN chance(i, 33, 0.007) THEN 2 + zipf(i, 34, 20) ELSE 0 END",
    "TraficSourceID": "CASE WHEN searched THEN 3 ELSE pick(i, 35, [-1, 0, 1, 5, 6, 2, 4, 8]) END",
    "MobilePhone": "CASE WHEN mobile THEN 1 + zipf(person, 36, 40) ELSE 0 END",
    "MobilePhoneModel": "CASE WHEN mobile THEN latin(zipf(person, 37, 160), 38) ELSE '' END",
    "ResolutionWidth": "screen",
    "WindowClientWidth": "screen - CASE WHEN maximized THEN 17 ELSE bits(i, 39) % 300 END",
    "WindowClientHeight": "screen // 2 + CASE WHEN maximized THEN 0 ELSE bits(i, 40) % 200 END",
    "IsRefresh": "chance(i, 41, 0.07)",
    "IsLink": "chance(i, 42, 0.06)",
    "IsDownload": "chance(i, 43, 0.005)",
    "DontCountHits": "chance(i, 44, 0.1)",
}


def _filler(position: int, sql_type: str) -> str:
    """For a column that only SELECT * reads."""
    salt = 500 + position
    if sql_type == "TIMESTAMP":
        return f"moment + to_hours(zipf(person, {salt}, 12))"
    if sql_type == "VARCHAR":
        return f"if(chance(visit, {salt}, 0.1), latin(zipf(visit, 0, 99), {salt}), '')"
    values = {"SMALLINT": 1 << position % 7, "INTEGER": 10 ** (2 + position % 6)}
    return f"zipf(visit, {salt}, {values.get(sql_type, 10**15)})"


def _write(rows: int, schema: str, folder: Path) -> None:
    import duckdb

    with duckdb.connect() as con:
        con.execute(f"SET enable_progress_bar = false; {schema}; {MACROS}")
        described = con.execute("DESCRIBE hits").fetchall()
        columns = ", ".join(
            f"({COLUMNS.get(name) or _filler(position, sql_type)})::{sql_type} AS {name}"
            for position, (name, sql_type, *_) in enumerate(described)
        )
        query = f"SELECT {columns} FROM ({EVENTS})".replace("$rows", f"{rows}::BIGINT")
        con.execute(f"COPY ({query}) TO {quoted(folder / 'hits.parquet')}")


def generate(rows: str, parent: Path) -> Files:
    """The columns' names and types are read from the corpus, as the queries are."""
    corpus = corpus_folder("clickbench")
    if not corpus:
        raise FileNotFoundError("$SWATHE_CORPUS/queries/clickbench/schema.sql")
    schema = (corpus / "schema.sql").read_text()
    return generate_once(
        parent / f"synthetic-hits-{rows}", lambda folder: _write(int(rows), schema, folder)
    )
