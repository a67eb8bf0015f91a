"""Random window calls whose results do not depend on how ties are broken."""

import random

from .aggregates import Call, aggregate_call
from .expressions import Expressions
from .text import Sql, joined, sql

DIRECTIONS = ["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
EXCLUSIONS = ["", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"]
COUNTS = ["0", "1", "1", "2", "3", "20", "40", "9223372036854775807"]
INTERVALS = [
    f"INTERVAL '{x}'"
    for x in ("0", "1 hour", "59 days", "1 day 12 hours", "2 months", "20 years 2 months 1 day")
]

# What a RANGE frame can be ordered by: the operand's kind, the key, and the offsets that suit it.
RANGE_KEYS = [
    ("int", "{}", COUNTS),
    ("int", "{}", COUNTS),
    ("decimal", "{}", ["0", "1", "0.5", "1.05", "0.0001", "9" * 30]),
    ("float", "{}", ["0", "1", "0.25", "1e308", "CAST('Infinity' AS DOUBLE PRECISION)"]),
    ("date", "{}", INTERVALS),
    ("int", "(TIMESTAMP '2020-01-31' + {} % 100 * INTERVAL '1 day')", INTERVALS),
    ("int", "(TIME '22:00' + {} % 100 * INTERVAL '30 minutes')", INTERVALS),
    ("int", "({} % 100 * INTERVAL '1 month -29 days')", INTERVALS),
]

NESTED_KEYS = [
    "[{any}, {any}]",
    "[{any}, {any}][:{int} % 3]",
    "CASE WHEN {bool} THEN ROW({any}, [{text}]) END",
    "[ROW({bool}, {any})]",
]

SHARES = {"int": ["ntile(3)", "ntile(50)"], "float": ["percent_rank()", "cume_dist()"]}


class Windows:
    """Makes calls over `columns`. Rows that agree on the `unique` ones are equal."""

    def __init__(self, rng: random.Random, columns: list[Sql], unique: list[Sql]) -> None:
        self.rng = rng
        self.maker = Expressions(rng, columns)
        self.unique = unique

    def operand(self, kind: str) -> Sql:
        return self.maker.make(kind, self.rng.choice([0, 0, 0, 1]))

    def keys(self) -> list[Sql]:
        forms = self.rng.choices(["{any}"] * 20 + NESTED_KEYS, k=self.rng.choice([0, 1, 1, 2]))
        return [self.maker.fill(form, "key", self.rng.choice([1, 1, 2])) for form in forms]

    def call(self, kind: str) -> Sql:
        choice = self.rng.random()
        if kind == "int" and choice < 0.2:
            return self.rank()
        if kind in SHARES and choice < 0.25:
            text = self.rng.choice(SHARES[kind])
            return self.over(Call(sql("call", text), kind), self.order(kind == "int"))
        if choice < 0.5:
            return self.value(kind)
        call = aggregate_call(self.rng, self.maker.columns, kind, windowed=True)
        if self.rng.random() < 0.15:
            return self.over(call, sql("clause", ""))
        return self.over(call, self.order_and_frame(self.rng.random() < 0.4))

    def rank(self) -> Sql:
        name = self.rng.choice(["row_number", "row_number", "rank", "dense_rank"])
        return self.over(Call(sql("call", f"{name}()"), "int"), self.order(name == "row_number"))

    def value(self, kind: str) -> Sql:
        ignore = " IGNORE NULLS" if self.rng.random() < 0.3 else ""
        count = self.rng.choice([sql("int", "1"), sql("int", "2"), self.operand("int")])
        name, rest = self.rng.choice(
            [(name, rest) for name in ("lag", "lead") for rest in ("", ", {1}", ", {1}, {2}")]
            + [("first_value", ""), ("last_value", ""), ("nth_value", ", {1}")] * 2
        )
        operands = self.operand(kind), count, self.operand(kind)
        call = Call(sql("call", f"{name}({{0}}{rest}){ignore}", *operands), kind)
        is_framed = name.endswith("value")
        return self.over(call, self.order_and_frame(True) if is_framed else self.order(True))

    def over(self, call: Call, rest: Sql) -> Sql:
        keys = self.keys()
        partition = sql("optional", "PARTITION BY {}" if keys else "", joined(", ", keys))
        return call.finished(sql("clause", "{}{}", partition, rest))

    def order(self, without_ties: bool) -> Sql:
        keys = self.keys()
        # A key that the shrinker could simplify would leave ties.
        keys += [sql("key", str(key)) for key in self.unique] if without_ties else []
        if not keys:
            keys = [self.operand("int")]
        items = [sql("item", "{}" + self.rng.choice(DIRECTIONS), key) for key in keys]
        return sql("clause", " ORDER BY {}", joined(", ", items))

    def order_and_frame(self, without_ties: bool) -> Sql:
        if self.rng.random() < 0.15:
            return self.order(without_ties)
        if without_ties:
            return sql("clause", "{}" + self.frame("ROWS", COUNTS), self.order(True))
        if self.rng.random() < 0.4:
            return sql("clause", "{}" + self.frame("GROUPS", COUNTS), self.order(False))
        kind, key, offsets = self.rng.choice(RANGE_KEYS)
        template = f" ORDER BY {key}{self.rng.choice(DIRECTIONS)}{self.frame('RANGE', offsets)}"
        return sql("clause", template, self.operand(kind))

    def frame(self, unit: str, offsets: list[str]) -> str:
        bounds = [
            "UNBOUNDED PRECEDING",
            "{} PRECEDING",
            "CURRENT ROW",
            "{} FOLLOWING",
            "UNBOUNDED FOLLOWING",
        ]
        start = self.rng.choice([0, 0, 1, 1, 1, 2, 3])
        end = self.rng.randint(max(start, 1), 4)
        first, last = (bounds[i].format(self.rng.choice(offsets)) for i in (start, end))
        return f" {unit} BETWEEN {first} AND {last}{self.rng.choice(EXCLUSIONS)}"
