"""Fills forms with values, and compares the two engines' answers.

PostgreSQL is asked once, with constants. swathe is asked with constants, which it folds, then with
columns, and with a column beside constants, for which some functions have code of their own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from random import Random

from .differences import Case, explain
from .engines import Answer, Postgres, Swathe, Texts
from .forms import ARRAYS, ELEMENTS, Catalog, Form
from .precedence import expression
from .values import SCALAR_TYPES, concrete, pool_for

ROWS = 6
EXPRESSIONS = 2500
ZONES = ("UTC", "America/New_York", "Australia/Lord_Howe")
ELEMENT_TYPES = [*(each for each in SCALAR_TYPES if "json" not in each), *["int4", "text"] * 4]


@dataclass
class Report:
    cases: int = 0
    #: The names that were compared on a case that PostgreSQL has a value for.
    covered: set[str] = field(default_factory=set)
    allowed: Counter[str] = field(default_factory=Counter)
    problems: dict[str, list[Case]] = field(default_factory=lambda: defaultdict(list))

    def describe(self, examples: int = 2) -> str:
        lines = []
        for name, cases in self.problems.items():
            lines.append(f"{name}: {len(cases)} differences")
            shortest: dict[tuple[str, ...], Case] = {}
            for case in sorted(cases, key=lambda case: len(case.sql)):
                kind = (case.ours.sqlstate, case.ours.type, case.theirs.sqlstate, case.theirs.type)
                shortest.setdefault(kind, case)
            for case in list(shortest.values())[:examples]:
                lines += [
                    f"  {case.sql}",
                    f"    swathe      {case.ours}",
                    f"    PostgreSQL  {case.theirs}",
                ]
        return "\n".join(lines)


def quoted(text: str | None) -> str:
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


def typed(text: str | None, type_name: str) -> str:
    return f"{quoted(text)}::{type_name}"


def as_people_write(text: str | None, type_name: str) -> str:
    """A literal that leaves its type to be worked out, where that is usual."""
    if text is None or type_name == "text":
        return quoted(text)
    if type_name == "bool" or re.fullmatch(r"int\d|numeric\(.*\)", type_name):
        return f"({text})" if text.startswith("-") else text
    return typed(text, type_name)


def rows_of(rows: list[Texts], types: list[str]) -> str:
    """A table with the columns id, c0, c1 and so on."""
    lines = (", ".join([str(i), *map(typed, row, types)]) for i, row in enumerate(rows))
    names = ", ".join(["id", *(f"c{i}" for i in range(len(types)))])
    return f"(VALUES ({'), ('.join(lines)})) t({names})"


class Comparison:
    def __init__(self, postgres: Postgres, swathe: Swathe, seed: int) -> None:
        self.postgres, self.swathe, self.seed = postgres, swathe, seed
        self.catalog = Catalog(postgres, swathe)
        self.report = Report()
        self.zone = "UTC"

    def run(self, rounds: int = 1, only: str = ".*") -> Report:
        """A form's cases depend only on the seed, so `only` repeats those of a whole run."""
        for form in self.catalog.forms():
            if not re.fullmatch(only, form.name):
                continue
            random = Random(f"{self.seed} {form.label}")
            for _ in range(rounds * max(form.weight, 1)):
                self.compare_form(form, random)
        if re.fullmatch(only, "precedence"):
            self.set_zone("UTC")
            random = Random(self.seed)
            for _ in range(rounds * EXPRESSIONS):
                self.compare(Case("precedence", (), ()), f"SELECT {expression(random)}")
        return self.report

    def set_zone(self, zone: str) -> None:
        if zone != self.zone:
            for engine in (self.postgres, self.swathe):
                engine.execute(f"SET timezone = '{zone}'")
        self.zone = zone

    def judge(self, case: Case, sql: str, ours: Answer, theirs: Answer) -> None:
        self.report.cases += 1
        if case.volatile:
            ours, theirs = replace(ours, values=()), replace(theirs, values=())
        if not theirs.sqlstate:
            self.report.covered.add(case.name)
        if ours.same_as(theirs):
            return
        note = "" if self.zone == "UTC" else f" -- in {self.zone}"
        case = replace(case, sql=sql + note, ours=ours, theirs=theirs)
        if rule := explain(case):
            self.report.allowed[rule] += 1
        else:
            self.report.problems[case.name].append(case)

    def compare(self, case: Case, query: str) -> Answer:
        theirs = self.postgres.ask(query)
        self.judge(case, query, self.swathe.ask(query), theirs)
        return theirs

    def choose_types(self, form: Form, random: Random) -> Iterator[str]:
        element = concrete(random.choice(ELEMENT_TYPES), random)
        for i, parameter in enumerate(form.parameters):
            narrower = self.catalog.narrower[parameter]
            if parameter in ELEMENTS | ARRAYS:
                yield element + "[]" * (parameter in ARRAYS)
            elif parameter == "any":
                yield concrete(random.choice(ELEMENT_TYPES), random)
            elif narrower and i not in form.pools and form.weight and random.random() < 0.15:
                yield concrete(random.choice(narrower), random)
            else:
                yield concrete(parameter, random)

    def compare_form(self, form: Form, random: Random) -> None:
        types = list(self.choose_types(form, random))
        pools = [form.pools.get(i) or pool_for(each) for i, each in enumerate(types)]

        def draw_row() -> Texts:
            row = [None if random.random() < 0.06 else pool(random) for pool in pools]
            # Equal arguments are an edge of their own.
            if len(row) > 1 and pools[0] is pools[1] and random.random() < 0.15:
                row[1] = row[0]
            return tuple(row)

        rows = [draw_row() for _ in range(ROWS if form.weight and types else 2)]
        self.set_zone(random.choice(ZONES) if "timestamp" in form.label else "UTC")
        case = Case(form.name, tuple(types), (), volatile=form.volatile)
        if form.kind in ("aggregate", "window"):
            self.compare_over_rows(form, case, [*rows, rows[0]], random)
        else:
            self.compare_row_by_row(form, case, rows)

    def compare_over_rows(self, form: Form, case: Case, rows: list[Texts], random: Random) -> None:
        types = list(case.types)
        arguments = [
            typed(rows[0][i], each) if i in form.fixed else f"c{i}" for i, each in enumerate(types)
        ]
        call = form.template.format(*arguments)
        order = " ORDER BY id" * (form.kind == "window")
        for count in (len(rows), random.randrange(4)):
            query = f"SELECT {call} FROM {rows_of(rows, types)} WHERE id < {count}{order}"
            self.compare(replace(case, values=sum(rows[:count], ())), query)

    def compare_row_by_row(self, form: Form, case: Case, rows: list[Texts]) -> None:
        def call(write: Callable[[str | None, str], str], row: Texts) -> str:
            return form.template.format(*map(write, row, case.types))

        answers = []
        for row in rows:
            answers.append(self.compare(replace(case, values=row), f"SELECT {call(typed, row)}"))
            if answers[-1].sqlstate.startswith("42") and form.name not in ("to_char", "to_number"):
                return  # The types are wrong, whatever the values.
        for row in rows[:2]:
            if call(as_people_write, row) != call(typed, row):
                self.compare(
                    replace(case, values=row, untyped=True), f"SELECT {call(as_people_write, row)}"
                )
        if case.types:
            self.compare_columns(form, case, rows, answers)

    def compare_columns(
        self, form: Form, case: Case, rows: list[Texts], answers: list[Answer]
    ) -> None:
        table = rows_of(rows, list(case.types))
        columns = [f"c{i}" for i in range(len(case.types))]

        def check(arguments: list[str], wanted: dict[int, tuple[Texts, Answer]]) -> None:
            """Asks for the rows that succeed all at once, and for others one by one."""
            query = f"SELECT {form.template.format(*arguments)} FROM {table} WHERE id IN "
            good = [i for i, (_, answer) in wanted.items() if len(answer.values) == 1]
            ids = ", ".join(map(str, good))
            together = self.swathe.ask(f"{query}({ids}) ORDER BY id") if good else Answer()
            for i, (row, theirs) in wanted.items():
                if i in good and len(together.values) == len(good):
                    ours = Answer(together.type, (together.values[good.index(i)],))
                else:
                    ours = self.swathe.ask(f"{query}({i})")
                self.judge(
                    replace(case, values=row, in_columns=True), f"{query}({i})", ours, theirs
                )

        check(columns, dict(enumerate(zip(rows, answers, strict=True))))
        if len(columns) > 1:
            constants = list(map(typed, rows[0], case.types))[1:]
            mixed = [(row[0], *rows[0][1:]) for row in rows[:3]]
            calls = (form.template.format(*map(typed, row, case.types)) for row in mixed)
            theirs = (self.postgres.ask(f"SELECT {each}") for each in calls)
            check(["c0", *constants], dict(enumerate(zip(mixed, theirs, strict=True))))
