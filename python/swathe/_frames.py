"""Results for pyarrow, pandas and Polars, none of which is imported before it is needed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from . import _native
from ._errors import make_error
from ._originals import Original, originals_of

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from ._arrow_types import Frame

Whole = TypeVar("Whole")


class _Stream:
    """An error that passes through it takes the reader's exception class, and loses ours."""

    def __init__(self, result: _native.Result) -> None:
        self._result = result

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._result.arrow_stream()


def _as_our_error(error: Exception) -> Exception:
    """For a value that Arrow cannot hold. The stream puts the SQLSTATE at the end of its text."""
    text, mark, rest = str(error).rpartition(" [SQLSTATE ")
    return make_error(rest[:5], text) if mark else error


def _read_all(read: Callable[[_Stream], Whole], result: _native.Result) -> Whole:
    result.materialize()  # Raises the query's own errors, with their positions and causes.
    try:
        return read(_Stream(result))
    except Exception as error:
        raise _as_our_error(error) from None


def _batches(
    result: _native.Result, reader: pyarrow.RecordBatchReader
) -> Iterator[pyarrow.RecordBatch]:
    import pyarrow

    try:
        yield from reader
    except pyarrow.ArrowException as error:
        failure = error
    else:
        return
    result.next_rows(as_text=True)  # A result that has failed raises its error again.
    raise _as_our_error(failure)


def _regrouped(batches: Iterator[pyarrow.RecordBatch], size: int) -> Iterator[pyarrow.RecordBatch]:
    import pyarrow

    parts, missing = [], size
    for batch in batches:
        while len(batch) >= missing:
            parts.append(batch[:missing])
            yield pyarrow.concat_batches(parts)
            batch, parts, missing = batch[missing:], [], size
        if len(batch):
            parts.append(batch)
            missing -= len(batch)
    if parts:
        yield pyarrow.concat_batches(parts)


def _restored(
    result: _native.Result, originals: list[Original | None], frame: Frame = None
) -> pyarrow.Table:
    import pyarrow

    from ._arrow_types import Restorer

    def read(stream: _Stream) -> pyarrow.Table:
        # pyarrow.table() would import pandas, which takes longer than most queries.
        return pyarrow.RecordBatchReader.from_stream(stream).read_all()

    return Restorer(originals, frame).restore(_read_all(read, result))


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
        """Streams the rows as they are read, in their SQL types."""
        return self._take_rows().arrow_stream()

    def arrow(self) -> pyarrow.Table:
        result = self._take_rows()
        return _restored(result, originals_of(result))

    def batches(self, size: int | None = None) -> pyarrow.RecordBatchReader:
        """Record batches, computed as they are read. With a size, only the last has fewer rows."""
        import pyarrow

        from ._arrow_types import Restorer

        if size is not None and size < 1:
            raise ValueError("a batch must have at least one row")
        result = self._take_rows()
        restore = Restorer(originals_of(result)).restore
        reader = pyarrow.RecordBatchReader.from_stream(_Stream(result))
        batches = _batches(result, reader)
        sized = _regrouped(batches, size) if size else batches
        tables = (restore(pyarrow.Table.from_batches([batch])) for batch in sized)
        return pyarrow.RecordBatchReader.from_batches(
            restore(pyarrow.Table.from_batches([], reader.schema)).schema,
            (batch for table in tables for batch in table.to_batches()),
        )

    def df(self) -> pandas.DataFrame:
        """A pandas frame. Integer and boolean columns with NULLs get a nullable type."""
        from ._pandas_out import make_frame

        result = self._take_rows()
        originals = originals_of(result)
        dtypes = [each.dtype_in("pandas") if each else None for each in originals]
        return make_frame(_restored(result, originals, "pandas"), dtypes)

    def pl(self) -> polars.DataFrame:
        """A Polars frame. Repeated column names get a number."""
        import polars

        result = self._take_rows()
        names, types = zip(*result.columns, strict=True)
        originals = originals_of(result)
        foreign = [each if each and each.library != "polars" else None for each in originals]
        dtypes = [each.dtype_in("polars") if each else None for each in originals]
        if any(foreign) or len(set(names)) < len(names) or any("INTERVAL" in t for t in types):
            from ._arrow_types import ordered_texts

            table = _restored(result, foreign, "polars")
            frame = polars.DataFrame(table.rename_columns(_distinct(list(names))))
            for place, categories in enumerate(map(ordered_texts, table.columns)):
                if categories is not None:
                    dtypes[place] = polars.Enum(categories)
        else:
            frame = _read_all(polars.DataFrame, result)  # This needs no pyarrow.
        for place, dtype in enumerate(dtypes):
            if dtype is not None:
                frame.replace_column(place, frame.to_series(place).cast(dtype))
        return frame
