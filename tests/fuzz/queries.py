"""Random queries whose results SQL defines fully, apart from the order of unsorted rows."""

import random
import re
from itertools import count
from typing import NamedTuple

from .aggregates import aggregate_call
from .data import COLUMNS
from .expressions import COMPARISONS, KINDS, SQL_TYPES, Expressions
from .text import Sql, joined, sql
from .windows import Windows

TABLES = ["a", "b", "c"]
JOINS = ["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
NOTHING = sql("optional", "")


class Case(NamedTuple):
    query: Sql
    ordered: bool


class Relation(NamedTuple):
    text: Sql
    columns: list[Sql]


def table_columns(alias: str) -> list[Sql]:
    kinds = {"id": "int"} | {name: domain.kind for name, domain in COLUMNS.items()}
    return [sql(kind, f"{alias}.{name}") for name, kind in kinds.items()]


def hazard_columns(alias: str) -> list[Sql]:
    """Faults and their guards in place of most columns, so that they meet in any two clauses."""
    kinds = {
        "int": ["@.id", "@.k", "@.k", "@.k", "@.i", "(6 / @.k)", "(@.id % @.k)"],
        "bool": [
            "(@.k <> 0)",
            "(@.k > 0)",
            "(@.k > 1)",
            "(6 / @.k > 2)",
            "(@.id % @.k = 0)",
            "@.p",
        ],
        "text": ["@.s"],
        "decimal": ["@.d"],
    }
    return [sql(kind, text.replace("@", alias)) for kind in kinds for text in kinds[kind]]


def unique_columns(columns: list[Sql]) -> list[Sql]:
    """A table's id, and all the columns of anything else."""
    return [column for column in columns if re.fullmatch(r"\w+\.(id|c\d)", str(column))]


def expression_case(rng: random.Random) -> Case:
    """A scan of one table, which keeps its order."""
    columns = table_columns("a")
    maker = Expressions(rng, rng.sample(columns, rng.choice([1, 2, 4, len(columns)])))
    where = sql("optional", " WHERE {}", maker.conjunction(3)) if rng.random() < 0.5 else NOTHING
    items = [
        sql("optional", ", {}", maker.make(rng.choice(KINDS), rng.randint(1, 4)))
        for _ in range(rng.randint(1, 3))
    ]
    limit = sql("optional", f" LIMIT {rng.randint(1, 9)}") if rng.random() < 0.1 else NOTHING
    return Case(sql("query", "SELECT id{} FROM a{}{}", joined("", items), where, limit), True)


def guard_case(rng: random.Random) -> Case:
    return query_case(rng, hazards=True)


def join_case(rng: random.Random) -> Case:
    """Shallow enough for the reference engine's nested loops over larger tables."""
    kinds = rng.choices(KINDS, k=rng.randint(1, 4))
    return Case(Queries(rng, hazards=False).select(kinds, [], 0), False)


def window_case(rng: random.Random) -> Case:
    columns = table_columns("a")
    windows = Windows(rng, columns, unique_columns(columns))
    items = [sql("optional", ", {}", windows.call(kind)) for kind in rng.choices(KINDS, k=3)]
    return Case(sql("query", "SELECT id{} FROM a", joined("", items)), False)


def query_case(rng: random.Random, hazards: bool = False) -> Case:
    maker = Queries(rng, hazards)
    kinds = rng.choices(KINDS, k=rng.randint(1, 3))
    prefix = maker.common_table() if rng.random() < 0.15 else NOTHING
    query = maker.query(kinds, [], 2)
    if rng.random() < 0.25:
        return Case(sql("query", "{}{}" + maker.order_by(kinds), prefix, query), True)
    return Case(sql("query", "{}{}", prefix, query), False)


class Queries:
    def __init__(self, rng: random.Random, hazards: bool) -> None:
        self.rng = rng
        self.hazards = hazards
        self.aliases = (f"t{i}" for i in count())
        self.common_kinds: list[str] = []

    def maybe(self, chance: float) -> bool:
        return self.rng.random() < chance

    def common_table(self) -> Sql:
        kinds = ["int", *self.rng.choices(KINDS, k=2)]
        if self.maybe(0.3):
            text = sql("optional", "WITH RECURSIVE common AS ({}) ", self.recursion(kinds))
        else:
            text = sql("optional", "WITH common AS ({}) ", self.query(kinds, [], 1))
        self.common_kinds = kinds
        return text

    def recursion(self, kinds: list[str]) -> Sql:
        """The first column counts the rounds, and the others keep their first types."""

        def row(first: str, columns: list[Sql]) -> Sql:
            maker = Expressions(self.rng, columns)
            rest = [
                sql("item", f", CAST({{}} AS {SQL_TYPES[kind]}) AS c{i}", maker.make(kind, 1))
                for i, kind in enumerate(kinds[1:], 1)
            ]
            return sql("list", f"{first} AS c0{{}}", joined("", rest))

        start, joined_to = self.relation([], 0), self.relation([], 0)
        last = [sql(kind, f"common.c{i}") for i, kind in enumerate(kinds)]
        source = sql("from", "common")
        if self.maybe(0.5):
            on = self.link(last, joined_to.columns)
            source = sql("from", "common JOIN {} ON {}", joined_to.text, on)
            last += joined_to.columns
        template = (
            f"SELECT {{}} FROM {{}} {self.rng.choice(['UNION', 'UNION ALL'])} "
            "SELECT {} FROM {} WHERE common.c0 < 2 AND {}"
        )
        step = row("common.c0 + 1", last), source, Expressions(self.rng, last).conjunction(1)
        return sql("query", template, row("0", start.columns), start.text, *step)

    def order_by(self, kinds: list[str]) -> str:
        """By every column, so that a LIMIT keeps known rows."""
        ways = ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
        positions = self.rng.sample(range(1, len(kinds) + 1), len(kinds))
        keys = ", ".join(f"{i}{self.rng.choice(ways)}" for i in positions)
        return f" ORDER BY {keys}" + self.rng.choice(
            ["", " LIMIT 1", " LIMIT 4", " LIMIT 3 OFFSET 2"]
        )

    def query(self, kinds: list[str], outer: list[Sql], depth: int) -> Sql:
        """Its columns are named c0, c1 and so on. It may read the `outer` columns."""
        if depth == 0 or not self.maybe(0.1):
            return self.select(kinds, outer, depth)
        operator = self.rng.choice(["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"])
        arms = (self.select(kinds, outer, depth - 1) for _ in range(2))
        return sql("query", f"{{}} {operator} {{}}", *arms)

    def select(self, kinds: list[str], outer: list[Sql], depth: int) -> Sql:
        source = self.from_clause(outer, depth)
        maker = self.expressions(source.columns + outer, depth)
        conjuncts = [self.link(source.columns, outer)] if outer and self.maybe(0.8) else []
        if self.maybe(0.6):
            conjuncts.insert(self.rng.randint(0, 1), maker.conjunction(2))
        where = sql("optional", " WHERE {}", joined(" AND ", conjuncts, "bool"))
        grouping = NOTHING
        if self.maybe(0.3):
            maker, grouping = self.grouping(source.columns, kinds, outer, depth)
        elif self.maybe(0.15):
            maker, grouping = self.windows(source.columns, kinds, outer, depth)
        items = [
            sql("item", f"{{}} AS c{i}", maker.make(kind, self.rng.choice([0, 0, 1, 2])))
            for i, kind in enumerate(kinds)
        ]
        template = f"SELECT {'DISTINCT ' if self.maybe(0.1) else ''}{{}} FROM {{}}{{}}{{}}"
        clauses = source.text, where if conjuncts else NOTHING, grouping
        return sql("query", template, joined(", ", items), *clauses)

    def grouping(
        self, columns: list[Sql], kinds: list[str], outer: list[Sql], depth: int
    ) -> tuple[Expressions, Sql]:
        keys = self.rng.sample(columns, min(len(columns), self.rng.choice([0, 1, 1, 2])))
        calls = [aggregate_call(self.rng, columns, kind, False).finished() for kind in kinds]
        calls.append(sql("int", "count(*)"))
        listed = ", ".join(map(str, keys))
        if keys and self.maybe(0.3):
            calls.append(sql("int", f"grouping({listed})"))
            sets = f"({listed}), (), ({keys[-1]}), ({keys[0]})"
            listed = self.rng.choice(
                [f"ROLLUP ({listed})", f"CUBE ({listed})", f"GROUPING SETS ({sets})"]
            )
        maker = self.expressions(keys + calls, depth, keys + outer)
        having = sql("optional", " HAVING {}", maker.conjunction(2)) if self.maybe(0.3) else NOTHING
        return maker, sql("clause", f" GROUP BY {listed}{{}}" if keys else "{}", having)

    def windows(
        self, columns: list[Sql], kinds: list[str], outer: list[Sql], depth: int
    ) -> tuple[Expressions, Sql]:
        windows = Windows(self.rng, columns, unique_columns(columns))
        calls = [windows.call(kind) for kind in kinds]
        maker = self.expressions(calls + self.rng.sample(columns, 2), depth, columns + outer)
        if self.maybe(0.6):
            return maker, NOTHING
        test = self.rng.choice(["= 1", "<= 2", "< 4", "BETWEEN 2 AND 3"])
        more = sql("optional", " AND {}", maker.conjunction(1)) if self.maybe(0.3) else NOTHING
        return maker, sql("optional", f" QUALIFY {{}} {test}{{}}", windows.rank(), more)

    def expressions(
        self, columns: list[Sql], depth: int, visible: list[Sql] | None = None
    ) -> Expressions:
        """`visible` is what their subqueries may read, if that is not `columns`."""
        if depth == 0:
            return Expressions(self.rng, columns)
        outer = columns if visible is None else visible
        return Expressions(self.rng, columns, lambda k: self.subquery(k, columns, outer, depth - 1))

    def subquery(self, kind: str, columns: list[Sql], outer: list[Sql], depth: int) -> Sql:
        outer = outer if self.maybe(0.75) else []
        if kind == "bool" and self.maybe(0.4):
            template = self.rng.choice(["EXISTS ({})", "(NOT EXISTS ({}))"])
            return sql(kind, template, self.query(["int"], outer, depth))
        if kind == "bool":
            of = self.rng.choice(KINDS)
            comparison = self.rng.choice(COMPARISONS)
            test = self.rng.choice(["IN", "NOT IN", f"{comparison} ANY", f"{comparison} ALL"])
            operand = Expressions(self.rng, columns).make(of, 1)
            return sql(kind, f"({{}} {test} ({{}}))", operand, self.query([of], outer, depth))
        template = self.rng.choice(
            ["({})", "({} ORDER BY 1 LIMIT 1)", "(SELECT max(c0) FROM ({}) AS rows_found)"]
            + ["(SELECT count(c0) FROM ({}) AS rows_found)"] * (kind == "int")
        )
        return sql(kind, template, self.query([kind], outer, depth))

    def link(self, left: list[Sql], right: list[Sql]) -> Sql:
        kind = self.rng.choice(["int"] * 4 + KINDS)
        sides = (
            Expressions(self.rng, columns).make(kind, self.rng.choice([0, 0, 0, 1]))
            for columns in (left, right)
        )
        if self.maybe(0.1):
            limit = Expressions(self.rng, right).make(kind, self.rng.choice([0, 1]))
            form = self.rng.choice(["({0} BETWEEN {1} AND {2})", "({0} > {1} AND {2} > {0})"])
            return sql("bool", form, *sides, limit)
        operator = self.rng.choice(["="] * 9 + ["IS NOT DISTINCT FROM", "<", ">=", "<>"])
        return sql("bool", f"({{}} {operator} {{}})", *sides)

    def from_clause(self, outer: list[Sql], depth: int) -> Relation:
        text, columns = self.relation(outer, depth)
        for _ in range(self.rng.choice([[0, 0, 0, 1], [0, 0, 1], [0, 1, 1, 2]][depth])):
            if self.maybe(0.12):
                add = self.rng.choice([self.unnested, self.nearest])
                text, columns = add(Relation(text, columns))
                continue
            join = self.rng.choice([*JOINS, "CROSS JOIN", "SEMI JOIN", "ANTI JOIN"])
            lateral = depth > 0 and join in ("JOIN", "LEFT JOIN") and self.maybe(0.15)
            right = self.derived(outer + columns, depth, "LATERAL ") if lateral else None
            right = right or self.relation(outer, depth)
            conjuncts = [
                self.link(columns, right.columns) for _ in range(self.rng.choice([1, 1, 2]))
            ]
            if self.maybe(0.4):
                maker = Expressions(self.rng, columns + right.columns + outer)
                conjuncts.insert(self.rng.randint(0, 1), maker.make("bool", 2))
            on = joined(" AND ", conjuncts, "bool")
            ending = "" if join == "CROSS JOIN" else " ON {}"
            text = sql("from", f"{{}} {join} {{}}{ending}", text, right.text, on)
            if join not in ("SEMI JOIN", "ANTI JOIN"):
                columns = columns + right.columns
        return Relation(text, columns)

    def unnested(self, left: Relation) -> Relation:
        alias, kind = next(self.aliases), self.rng.choice(KINDS)
        maker = Expressions(self.rng, left.columns)
        form = self.rng.choice(
            [
                "[{same}, {same}]",
                "CASE WHEN {bool} THEN [{same}] END",
                "[{same}, {same}][{int} % 4:]",
            ]
        )
        items = maker.fill(form, kind, 2)
        join = self.rng.choice(["JOIN", "LEFT JOIN"])
        template = f"{{}} {join} unnest({{}}) WITH ORDINALITY AS {alias}(c0, c1) ON TRUE"
        text = sql("from", template, left.text, sql("items", items.template, *items.parts))
        return Relation(text, [*left.columns, sql(kind, f"{alias}.c0"), sql("int", f"{alias}.c1")])

    def nearest(self, left: Relation) -> Relation:
        """An ASOF join, by a time that does not tie."""
        alias = next(self.aliases)
        columns = hazard_columns(alias) if self.hazards else table_columns(alias)
        own = self.rng.choice([column for column in left.columns if column.kind == "int"])
        equal = self.rng.choice([column for column in left.columns if column.kind == "int"])
        time = self.rng.choice([f"{alias}.id", f"{alias}.id * 3 - 4"])
        template = (
            f"{{}} ASOF {self.rng.choice(['', 'LEFT '])}JOIN {self.rng.choice(TABLES)} AS {alias} "
            f"ON {{}}{own} {self.rng.choice(['<', '<=', '>', '>='])} {time}"
        )
        key = sql("optional", f"{equal} = {alias}.k AND ") if self.maybe(0.6) else NOTHING
        return Relation(sql("from", template, left.text, key), left.columns + columns)

    def relation(self, outer: list[Sql], depth: int) -> Relation:
        if depth > 0 and self.maybe(0.25):
            return self.derived(outer, depth, "")
        alias = next(self.aliases)
        if self.common_kinds and self.maybe(0.5):
            columns = [sql(kind, f"{alias}.c{i}") for i, kind in enumerate(self.common_kinds)]
            return Relation(sql("from", f"common AS {alias}"), columns)
        columns = hazard_columns(alias) if self.hazards else table_columns(alias)
        return Relation(sql("from", f"{self.rng.choice(TABLES)} AS {alias}"), columns)

    def derived(self, outer: list[Sql], depth: int, prefix: str) -> Relation:
        alias = next(self.aliases)
        kinds = ["int", *self.rng.choices(KINDS, k=2)]
        order = self.order_by(kinds) if self.maybe(0.15) else ""
        text = sql("from", f"{prefix}({{}}{order}) AS {alias}", self.query(kinds, outer, depth - 1))
        return Relation(text, [sql(kind, f"{alias}.c{i}") for i, kind in enumerate(kinds)])
