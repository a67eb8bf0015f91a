"""Connections."""

from collections.abc import Iterable
from copy import copy
from typing import Self

from . import _native
from ._cursor import Cursor
from ._frames import stream_of
from ._parameters import Parameters, run
from ._result import Result


class Connection:
    """A connection to a database in memory. Threads may share it, and query at the same time."""

    def __init__(self, **settings: object) -> None:
        self._native = _native.Connection([(name, str(value)) for name, value in settings.items()])

    def connect(self) -> Self:
        """Another connection to the same database, with its own settings and transactions."""
        other = copy(self)
        other._native = self._native.connect()
        return other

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

    def begin(self) -> None:
        """Opens a transaction. Outside one, each statement commits when it succeeds."""
        self._native.execute("BEGIN", ())

    def commit(self) -> None:
        """Ends the open transaction, if any. One in which a statement failed is rolled back."""
        self._native.execute("COMMIT", ())

    def rollback(self) -> None:
        """Undoes the open transaction, if any."""
        self._native.execute("ROLLBACK", ())

    @property
    def in_transaction(self) -> bool:
        return self._native.in_transaction

    def close(self) -> None:
        """Cancels what is running, and rolls back. The last connection frees the tables."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(**settings: object) -> Connection:
    """Opens a new, empty database. Any setting can be a keyword, such as threads=2."""
    return Connection(**settings)
