"""SQL text as a tree, so that a failing query can be made smaller."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

SIMPLEST = {
    "int": "1",
    "decimal": "1.5",
    "float": "CAST(1 AS DOUBLE PRECISION)",
    "text": "CAST('a' AS TEXT)",
    "bool": "TRUE",
    "date": "DATE '2020-01-01'",
    "optional": "",
}


@dataclass(frozen=True)
class Sql:
    kind: str
    """Pieces of one kind can stand for each other."""
    template: str
    parts: tuple["Sql", ...] = ()

    def __str__(self) -> str:
        return self.template.format(*self.parts)

    def descendants(self) -> Iterator["Sql"]:
        for part in self.parts:
            yield part
            yield from part.descendants()

    def simplifications(self) -> Iterator["Sql"]:
        if self.kind in SIMPLEST and (self.parts or self.kind == "optional") and self.template:
            yield Sql(self.kind, SIMPLEST[self.kind])
            yield from (each for each in self.descendants() if each.kind == self.kind)
        for i, part in enumerate(self.parts):
            for simpler in part.simplifications():
                yield replace(self, parts=(*self.parts[:i], simpler, *self.parts[i + 1 :]))


def sql(kind: str, template: str, *parts: Sql) -> Sql:
    return Sql(kind, template, parts)


def joined(separator: str, parts: list[Sql], kind: str = "list") -> Sql:
    return Sql(kind, separator.join(["{}"] * len(parts)), tuple(parts))


def shrink(query: Sql, fails: Callable[[Sql], bool]) -> Sql:
    while smaller := next(filter(fails, query.simplifications()), None):
        query = smaller
    return query
