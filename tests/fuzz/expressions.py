"""Random, well-typed expressions that are rich in guards and in repeated parts."""

import random
from collections.abc import Callable
from string import Formatter

from .text import Sql, joined, sql

KINDS = ["int", "int", "int", "bool", "bool", "text", "decimal", "float", "date"]

LITERALS = {
    "int": "0 0 1 1 2 3 5 (-1) 100 127 128 32767 2147483647 4294967296 9223372036854775807".split(),
    "decimal": "0.0 1.5 0.05 2.00 (-0.5) 100.994 99999999999999999999.5".split(),
    "float": [f"CAST('{x}' AS DOUBLE PRECISION)" for x in ("0", "1", "-1.5", "2", "NaN", "1e308")],
    "text": [f"CAST('{x}' AS TEXT)" for x in ("", "a", "1", "0", "ab", "a long string, one")],
    "bool": ["TRUE", "FALSE"],
    "date": ["DATE '2020-01-01'", "DATE '2020-02-29'", "DATE '1970-01-01'"],
}

SQL_TYPES = {
    "int": "INTEGER",
    "decimal": "DECIMAL(9,2)",
    "float": "DOUBLE PRECISION",
    "text": "TEXT",
    "bool": "BOOLEAN",
    "date": "DATE",
}

COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]

# A field is a new operand of that kind. `same` is the result's kind, `any` and `number` are chosen
# once for the form, and a name that ends in a digit is one operand wherever it stands.
FORMS = {
    "int": [
        *(f"({{int}} {op} {{int}})" for op in "++--*/%"),
        "(- {int})",
        "abs({int})",
        "length({text})",
        "strpos({text}, {text})",
        "CAST({number} AS SMALLINT)",
        "CAST({number} AS BIGINT)",
        "CAST({bool} AS INTEGER)",
        "CAST({text} AS INTEGER)",
        "TRY_CAST({text} AS INTEGER)",
        "({date} - {date})",
        "CAST(extract(year FROM {date}) AS INTEGER)",
        "CASE WHEN {int1} <> 0 THEN {int} / {int1} END",
        "CASE WHEN {int1} = 0 THEN {int} ELSE {int} % {int1} END",
        "CASE WHEN {int1} > 0 THEN coalesce({int}, 0) / coalesce({int1}, 0) ELSE {int} END",
        "({int} / NULLIF({int}, 0))",
    ],
    "decimal": [
        *(f"({{decimal}} {op} {{{other}}})" for op in "+-*%" for other in ("decimal", "int")),
        "abs({decimal})",
        "round({decimal}, 1)",
        "floor({decimal})",
        "CAST({number} AS DECIMAL(6,1))",
        "CAST({int} AS DECIMAL(20,0))",
    ],
    "float": [
        *(f"({{float}} {op} {{number}})" for op in "+-*/"),
        "CAST({number} AS DOUBLE PRECISION)",
        "({decimal} / NULLIF({decimal}, 0))",
        "CASE WHEN {float1} >= 0 THEN sqrt({float1}) END",
        "floor({float})",
    ],
    "text": [
        "({text} || {text})",
        "upper({text})",
        "lower({text})",
        "trim({text})",
        "concat({text}, {text})",
        "replace({text}, 'a', {text})",
        "substr({text}, 2, CAST({int} AS INTEGER))",
        "substr({text}, 1, 3)",
        "CAST({int} AS TEXT)",
        "CAST({decimal} AS TEXT)",
        "CASE WHEN {bool} THEN 'a' WHEN {bool} THEN 'a long string, two' ELSE '1' END",
        "CASE WHEN {bool} THEN '0' END",
    ],
    "bool": [
        *(f"({{any}} {op} {{any}})" for op in COMPARISONS),
        *(f"({{number}} {op} {{int}})" for op in ("=", "<", ">=")),
        *(f"({{int}} {op} {{decimal}})" for op in ("=", "<=", ">")),
        *["({bool} AND {bool})", "({bool} OR {bool})", "(NOT {bool})"] * 3,
        "({bool} AND {bool} AND {bool} AND {bool})",
        "({bool} OR {bool} OR {bool})",
        "(({bool1} AND {bool}) OR ({bool1} AND {bool}))",
        "({any} IS NULL)",
        "({any} IS NOT NULL)",
        "({bool} IS NOT TRUE)",
        "({any} IS DISTINCT FROM {any})",
        "({any} IS NOT DISTINCT FROM {any})",
        "({any} BETWEEN {any} AND {any})",
        "({any} NOT BETWEEN {any} AND {any})",
        "({any} IN ({any}, {any}))",
        "({number} IN (0, 1, 3, 100))",
        "({int} NOT IN (1, 2.5, NULL))",
        "({text} IN ('a', '1', 'a long string, one'))",
        "({text} LIKE 'a%')",
        "({text} NOT LIKE '%o_e%')",
        "({text} LIKE {text})",
        "({int1} <> 0 AND {int} / {int1} > {int})",
        "({int1} = 0 OR {int} % {int1} = 0)",
        "({text1} IN ('1', '2', '0', '30') AND CAST({text1} AS INTEGER) > {int})",
    ],
    "date": [
        "({date} + CAST({int} AS INTEGER) % 400)",
        "CAST({date} + INTERVAL '1 month' AS DATE)",
    ],
}

ANY_KIND_FORMS = [
    "CASE WHEN {bool} THEN {same} ELSE {same} END",
    "CASE WHEN {bool} THEN {same} END",
    "CASE WHEN {bool} THEN {same} WHEN {bool} THEN {same} ELSE {same} END",
    "CASE {any} WHEN {any} THEN {same} WHEN {any} THEN {same} END",
    "CASE WHEN TRY({same1}) IS NOT NULL THEN {same1} ELSE {same} END",
    "coalesce({same}, {same})",
    "coalesce({same}, {same}, {same})",
    "NULLIF({same}, {same})",
    "greatest({same}, {same})",
    "TRY({same})",
]

Subquery = Callable[[str], Sql]


class Expressions:
    """Makes expressions over some columns. `subquery` makes one of a given kind."""

    def __init__(
        self, rng: random.Random, columns: list[Sql], subquery: Subquery | None = None
    ) -> None:
        self.rng = rng
        self.columns = columns
        self.subquery = subquery
        self.made: list[Sql] = []

    def leaf(self, kind: str) -> Sql:
        columns = [column for column in self.columns if column.kind == kind]
        if columns and self.rng.random() < 0.75:
            return self.rng.choice(columns)
        if self.rng.random() < 0.06:
            return sql(kind, f"CAST(NULL AS {SQL_TYPES[kind]})")
        return sql(kind, self.rng.choice(LITERALS[kind]))

    def make(self, kind: str, depth: int) -> Sql:
        rng = self.rng
        if depth <= 0 or rng.random() < 0.1:
            return self.leaf(kind)
        earlier = [each for each in self.made if each.kind == kind]
        if earlier and rng.random() < 0.15:
            return rng.choice(earlier)
        if self.subquery and rng.random() < (0.25 if kind == "bool" else 0.1):
            return self.subquery(kind)
        general = rng.random() < (0.12 if kind == "bool" else 0.3)
        made = self.fill(rng.choice(ANY_KIND_FORMS if general else FORMS[kind]), kind, depth)
        self.made.append(made)
        return made

    def fill(self, form: str, kind: str, depth: int) -> Sql:
        kinds = {
            "same": kind,
            "any": self.rng.choice(KINDS),
            "number": self.rng.choice(["int", "int", "decimal", "float"]),
        }
        # Whether TRY catches an error from inside a subquery is not defined.
        maker = Expressions(self.rng, self.columns) if "TRY" in form and self.subquery else self
        template, parts, places = "", [], {}
        for text, field, _, _ in Formatter().parse(form):
            template += text
            if field is None:
                continue
            if field not in places or not field[-1].isdigit():
                name = field.rstrip("0123456789")
                places[field] = len(parts)
                parts.append(maker.make(kinds.get(name, name), depth - self.rng.choice([1, 1, 2])))
            template += f"{{{places[field]}}}"
        return sql(kind, template, *parts)

    def conjunction(self, depth: int) -> Sql:
        count = self.rng.choice([1, 1, 2, 2, 3])
        return joined(" AND ", [self.make("bool", depth) for _ in range(count)], "bool")
