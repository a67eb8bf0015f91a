"""Exchange with pyarrow, pandas and Polars, none of which is imported before it is needed."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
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

        table = self.arrow()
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
        import polars

        return polars.DataFrame(_Computed(self._take_rows()))
