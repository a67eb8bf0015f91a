"""Puts the same question to either engine, and gives its answer in a common form."""

import re
from dataclasses import dataclass

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus

import swathe

#: PostgreSQL's names for swathe's types, where they are not the same.
TYPE_NAMES = {
    "boolean": "bool",
    "smallint": "int2",
    "integer": "int4",
    "bigint": "int8",
    "decimal": "numeric",
    "real": "float4",
    "double": "float8",
    "struct": "record",
}

Texts = tuple[str | None, ...]


@dataclass(frozen=True)
class Answer:
    """The type and each row's text, or else an error."""

    type: str = ""
    values: Texts = ()
    sqlstate: str = ""
    message: str = ""

    def same_as(self, other: "Answer") -> bool:
        return (self.type, self.values, self.sqlstate) == (other.type, other.values, other.sqlstate)

    def __str__(self) -> str:
        if self.sqlstate:
            return f"{self.sqlstate} {self.message.splitlines()[0][:120]}"
        return f"{self.type} {', '.join(map(repr, self.values))[:300]}"


def as_type_and_text(query: str) -> str:
    """The first column is a NULL of the result's type, which every client can fetch."""
    return f"SELECT CASE WHEN false THEN x END, x::text FROM ({query}) answer(x)"


class Postgres:
    def __init__(self, connection: psycopg.Connection) -> None:
        self.connection = connection
        names = connection.execute("SELECT oid, typname FROM pg_type").fetchall()
        self.types = {oid: f"{name[1:]}[]" if name[0] == "_" else name for oid, name in names}

    def execute(self, sql: str) -> None:
        self.connection.execute(sql.encode())

    def ask(self, query: str) -> Answer:
        result = self.connection.pgconn.exec_(as_type_and_text(query).encode())
        if result.status != ExecStatus.TUPLES_OK:
            state, message = (
                (result.error_field(field) or b"lost").decode(errors="replace")
                for field in (DiagnosticField.SQLSTATE, DiagnosticField.MESSAGE_PRIMARY)
            )
            return Answer(sqlstate=state, message=message)
        cells = (result.get_value(row, 1) for row in range(result.ntuples))
        texts = tuple(None if cell is None else cell.decode(errors="replace") for cell in cells)
        return Answer(self.types[result.ftype(0)], texts)


class Swathe:
    def __init__(self, connection: swathe.Connection) -> None:
        self.connection = connection

    def execute(self, sql: str) -> None:
        self.connection.execute(sql)

    def ask(self, query: str) -> Answer:
        try:
            cursor = self.connection.execute(as_type_and_text(query))
            texts = tuple(text for _, text in cursor.fetchall())
        except swathe.Error as error:
            return Answer(sqlstate=error.sqlstate, message=str(error))
        written = cursor.description[0][1].lower()
        name = re.match(r"\w+", written)[0]
        return Answer(TYPE_NAMES.get(name, name) + ("[]" if written.endswith("]") else ""), texts)
