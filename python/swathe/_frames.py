"""Exchange with pyarrow, pandas and Polars, none of which is imported before it is needed."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from datetime import timedelta
from itertools import count
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import make_error

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


def stream_of(data: Any) -> object:
    """An Arrow stream capsule over a frame or table."""
    loaded_pandas = sys.modules.get("pandas")
    if loaded_pandas and isinstance(data, loaded_pandas.DataFrame):
        import pyarrow

        data = pyarrow.Table.from_pandas(data, preserve_index=False)
    if not hasattr(data, "__arrow_c_stream__"):
        kind = type(data).__name__
        raise make_error("42804", f"cannot register a {kind}: it has no __arrow_c_stream__")
    return data.__arrow_c_stream__()


class _Computed:
    """A result with all its rows computed.

    An error that passes through an Arrow stream takes the reader's exception class, and loses ours.
    """

    def __init__(self, result: _native.Result) -> None:
        result.materialize()
        self._result = result

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._result.arrow_stream()


def _with_durations(table: pyarrow.Table) -> pyarrow.Table:
    """Frames have no intervals with months, so a month becomes 30 days."""
    import pyarrow

    for index, column in enumerate(table.columns):
        if pyarrow.types.is_interval(column.type):
            lengths = [
                x and timedelta(x.months * 30 + x.days, microseconds=x.nanoseconds // 1000)
                for x in column.to_pylist()
            ]
            durations = pyarrow.array(lengths, pyarrow.duration("us"))
            table = table.set_column(index, table.column_names[index], durations)
    return table


def _distinct(names: list[str]) -> list[str]:
    """Adds _1, _2 and so on to repeated names."""
    taken: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in count(1))
        free = (each for each in numbered if each not in names and each not in taken)
        taken.append(next(free) if name in taken else name)
    return taken


class FrameSource(ABC):
    """Rows that can be had as Arrow data or as a data frame."""

    @abstractmethod
    def _take_rows(self) -> _native.Result:
        """A result for the caller to read to its end."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Streams the rows as they are read. A reader that wants other types must cast."""
        return self._take_rows().arrow_stream()

    def arrow(self) -> pyarrow.Table:
        import pyarrow

        return pyarrow.table(_Computed(self._take_rows()))

    def df(self) -> pandas.DataFrame:
        """A pandas frame. Integer and boolean columns with NULLs get a nullable type."""
        import pandas
        import pyarrow

        table = _with_durations(self.arrow())
        frame: pandas.DataFrame = table.to_pandas(date_as_object=False)
        nullable_types = {
            pyarrow.bool_(): pandas.BooleanDtype(),
            pyarrow.int8(): pandas.Int8Dtype(),
            pyarrow.int16(): pandas.Int16Dtype(),
            pyarrow.int32(): pandas.Int32Dtype(),
            pyarrow.int64(): pandas.Int64Dtype(),
        }
        for index, column in enumerate(table.columns):
            if column.null_count and column.type in nullable_types:
                frame.isetitem(index, column.to_pandas(types_mapper=nullable_types.get))
        return frame

    def pl(self) -> polars.DataFrame:
        """A Polars frame. Repeated column names get a number."""
        import polars

        result = self._take_rows()
        names, types = zip(*result.columns, strict=True)
        if len(set(names)) == len(names) and "INTERVAL" not in types:
            return polars.DataFrame(_Computed(result))  # This needs no pyarrow.
        import pyarrow

        table = _with_durations(pyarrow.table(_Computed(result)))
        return polars.DataFrame(table.rename_columns(_distinct(list(names))))
