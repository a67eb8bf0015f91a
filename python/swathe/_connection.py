"""Connections."""

from collections.abc import Iterable
from typing import Self

from . import _native
from ._cursor import Cursor
from ._errors import make_error
from ._frames import stream_of
from ._parameters import Parameters, run
from ._result import Result


class Connection:
    """A database in memory. Threads may share it, and their queries run at the same time."""

    def __init__(self, **settings: object) -> None:
        self._native = _native.Connection([(name, str(value)) for name, value in settings.items()])

    def cursor(self) -> Cursor:
        return Cursor(self._native)

    def execute(self, sql: str, parameters: Parameters = None) -> Cursor:
        """Runs one or more statements on a new cursor. Placeholders are $1, $2, ... or ?."""
        return self.cursor().execute(sql, parameters)

    def executemany(self, sql: str, parameter_sets: Iterable[Parameters]) -> Cursor:
        return self.cursor().executemany(sql, parameter_sets)

    def sql(self, sql: str, parameters: Parameters = None) -> Result:
        """Like execute(), but the result can be read more than once."""
        return Result(run(self._native, sql, parameters))

    def register(self, name: str, data: object) -> None:
        """Makes a table of a pyarrow, pandas or Polars object, or any with __arrow_c_stream__."""
        self._native.register(name, stream_of(data))

    def unregister(self, name: str) -> None:
        self._native.unregister(name)

    def memory_used(self) -> int:
        """The bytes that count against memory_limit now."""
        return self._native.memory_used()

    def interrupt(self) -> None:
        """Cancels the running statements and unfinished results, from any thread."""
        self._native.interrupt()

    def commit(self) -> None:
        """Does nothing: each statement commits when it succeeds."""

    def rollback(self) -> None:
        raise make_error("0A000", "there is no transaction: each statement commits by itself")

    def close(self) -> None:
        """Cancels what is running, and frees the tables."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(**settings: object) -> Connection:
    """Opens a new, empty database. Any setting can be a keyword, such as threads=2."""
    return Connection(**settings)
