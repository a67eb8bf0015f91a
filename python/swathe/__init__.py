"""An embeddable analytical SQL engine.

>>> import swathe
>>> swathe.connect().execute("SELECT $1 + 1", [41]).fetchall()
[(42,)]
"""

from . import _native
from ._connection import Connection, connect
from ._cursor import Cursor
from ._errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
)
from ._listeners import ExprStats, register_expr_set_listener, unregister_expr_set_listener
from ._result import Result

__version__: str = _native.version

apilevel = "2.0"
threadsafety = 2  # Threads may share a connection, but not a cursor.
paramstyle = "qmark"

__all__ = [
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Error",
    "ExprStats",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Result",
    "Warning",
    "apilevel",
    "connect",
    "paramstyle",
    "register_expr_set_listener",
    "threadsafety",
    "unregister_expr_set_listener",
]
