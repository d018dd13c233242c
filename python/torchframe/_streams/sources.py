"""Where a stream's frames come from: a frame, or any iterable. Files are in file_source.py."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from torchframe import dtypes as dt
from torchframe._arguments import misfit
from torchframe._core import DataFrame
from torchframe._exchange.common import is_instance
from torchframe._parts import with_columns
from torchframe._streams.drift import declare
from torchframe._streams.reads import Columns

__all__ = ["Chunks", "FrameSource", "IterableSource", "Source", "as_frame", "is_table"]

# At least one frame, each with the fraction of the source that is then done, if that is known.
Chunks = Generator[tuple[DataFrame, float | None], None, None]

_PARTS = 64  # of a frame, unless that makes them smaller than a batch or larger than this:
_PART_ROWS = 1 << 19


class Source(Protocol):
    @property
    def names(self) -> list[str] | None:
        """None if it takes reading to know."""

    def parts(self) -> list[int | None]:
        """The rows of each part that can be read alone, where they are known."""

    def only(self, numbers: Sequence[int]) -> "Source":
        """At least one of the parts."""

    def read(self, columns: Columns, peeking: bool = False) -> Chunks:
        """It may give more columns than these. `peeking` wants few rows, and uses nothing up."""


def is_table(value: object) -> bool:
    return (
        isinstance(value, DataFrame)
        or is_instance(value, "pandas", "DataFrame")
        or is_instance(value, "polars", "DataFrame")
        or is_instance(value, "pyarrow", "Table", "RecordBatch")
    )


def as_frame(value: object, called: str) -> DataFrame:
    if not is_table(value) and not isinstance(value, Mapping):
        raise misfit(called, "a frame, another library's table, or a dict of columns", value)
    return DataFrame(value)


@dataclass(frozen=True, eq=False)
class FrameSource:
    frame: DataFrame
    spans: list[slice]
    batch_size: int

    @classmethod
    def of(cls, frame: DataFrame, batch_size: int) -> "FrameSource":
        rows = batch_size * max(1, min(len(frame) // _PARTS, _PART_ROWS) // batch_size)
        starts = range(0, max(1, len(frame)), rows)
        return cls(frame, [slice(at, min(at + rows, len(frame))) for at in starts], batch_size)

    def __str__(self) -> str:
        return f"a frame of {len(self.frame):,} rows"

    @property
    def names(self) -> list[str]:
        return self.frame.columns

    def parts(self) -> list[int | None]:
        return [span.stop - span.start for span in self.spans]

    def only(self, numbers: Sequence[int]) -> "FrameSource":
        if len(numbers) > 1:
            return replace(self, spans=[self.spans[number] for number in numbers])
        part = self.frame[self.spans[numbers[0]]]  # so that a pickle has only these rows
        return replace(self, frame=part, spans=[slice(0, len(part))])

    def read(self, columns: Columns, peeking: bool = False) -> Chunks:
        names = [name for name in self.names if columns is None or name in columns]
        frame = with_columns(self.frame, {name: self.frame[name] for name in names})
        for done, span in enumerate(self.spans, 1):
            yield frame[span], done / len(self.spans)


class IterableSource:
    """An iterable of tables, or an Arrow stream. It is read on the caller's thread."""

    names = None

    def __init__(self, tables: Any, types: Mapping[str, dt.DType]) -> None:
        is_arrow = hasattr(tables, "__arrow_c_stream__")
        self.one_shot = is_arrow or isinstance(tables, Iterator)
        self._tables = _arrow_batches(tables) if is_arrow else tables
        self._types = types
        self._peeked: list[DataFrame] = []
        self._spent = False

    def __getstate__(self) -> dict[str, Any]:
        if self.one_shot:
            raise TypeError("this stream can be read only once, so no other process can have it")
        return vars(self)

    def parts(self) -> list[int | None]:
        return [None]

    def only(self, numbers: Sequence[int]) -> "IterableSource":
        return self

    def read(self, columns: Columns, peeking: bool = False) -> Chunks:
        """What is read while `peeking` is kept, if it could not be read again."""
        if self._spent:
            raise RuntimeError(
                "this stream's source is an iterator, which has been read already or has failed; "
                "stream a list, a file, or an object whose __iter__ starts afresh"
            )
        keeping = self.one_shot and peeking
        self._spent = self.one_shot and not peeking
        gave = bool(self._peeked)
        yield from ((frame, None) for frame in self._peeked[:])
        if not keeping:
            self._peeked.clear()
        self._spent = self.one_shot  # an iterator that raises has lost its place
        for table in self._tables:
            frame, gave = declare(as_frame(table, "each batch of a source"), self._types), True
            if keeping:
                self._peeked.append(frame)
                self._spent = False
            yield frame, None
            self._spent = self.one_shot
        self._spent = self.one_shot and not peeking
        if not gave:
            yield DataFrame(), None


def _arrow_batches(exporter: Any) -> Iterable[Any]:
    import pyarrow

    reader = pyarrow.RecordBatchReader.from_stream(exporter)
    yield reader.schema.empty_table()
    yield from reader
