"""Arrow's own files: the file format, which is also Feather 2, and the stream format."""

import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import pyarrow as pa

from torchframe._arguments import as_flag
from torchframe._core import DataFrame
from torchframe._files.fields import Fields
from torchframe._files.scans import Batches, Scan
from torchframe._files.sources import PathName, Readable, Source, as_source, binary_format
from torchframe._files.targets import Writable, writing
from torchframe._methods import method
from torchframe._types import Names

__all__ = ["IpcScan", "read_ipc"]

_MAGIC = b"ARROW1"
_COMPRESSIONS = None, "lz4", "zstd"
_COMPRESSED_ROWS = 1 << 16  # a compressed batch can only be read whole
_PIECE_ROWS = 1 << 18  # any other is divided into pieces of this many


def read_ipc(
    source: Readable, *, columns: Names | None = None, memory_map: bool = False
) -> DataFrame:
    """The rows of an Arrow IPC or Feather file. `columns` reads only these, in this order.

    With `memory_map=True`, an uncompressed file of one batch is not copied. It must then not be
    written to while its columns live. Replacing it, as `to_ipc` does, is safe.
    """
    origin = as_source(source)
    mapped = as_flag("memory_map", memory_map) and isinstance(origin.content, Path)
    with (
        pa.BufferReader(_map(origin)) if mapped else origin.open() as file,
        origin.parsing("Arrow IPC"),
    ):
        fields = Fields.of(_open(file, origin).schema, origin.name).select(columns)
        table = _read_all(_open(file, origin, None if mapped else fields))
        return fields.from_arrow(_checked(table, fields))


def _read_all(reader: Any) -> Any:
    """A batch at a time, since pyarrow's own `read_all` does not answer to Ctrl-C."""
    is_stream = isinstance(reader, pa.ipc.RecordBatchStreamReader)
    batches = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
    return pa.Table.from_batches([batch for batch in batches], reader.schema)


class IpcScan(Scan):
    """Maps the file, so that a batch of any size can be read a part at a time."""

    def __init__(
        self, path: PathName, *, columns: Names | None = None, memory_map: bool = False
    ) -> None:
        super().__init__(path)
        self._shares = as_flag("memory_map", memory_map)
        self._places: list[tuple[int, int]] = []  # of each piece: its batch, and its first row
        self.pieces: list[int | None] = []
        with self._mapping() as (file, release):
            reader = _open(file, self._source)
            self._fields = Fields.of(reader.schema, self._source.name).select(columns)
            if isinstance(reader, pa.ipc.RecordBatchStreamReader):
                self.pieces.append(None)
                return
            plain = True
            for number in range(reader.num_record_batches):
                if plain:
                    batch = reader.get_batch(number)
                    plain = _lies_in(file, batch)
                    release()
                for start in range(0, batch.num_rows or 1, _PIECE_ROWS) if plain else [0]:
                    self._places.append((number, start))
                    self.pieces.append(min(batch.num_rows - start, _PIECE_ROWS) if plain else None)

    def _empty(self, fields: Fields) -> DataFrame:
        with self._mapping() as (file, _):
            return fields.from_arrow(pa.Table.from_batches([], _open(file, self._source).schema))

    def _read(self, pieces: range, fields: Fields, batch_rows: int) -> Batches:
        with self._mapping() as (file, release):
            before = 0.0
            for batch, after in self._batches(file, pieces, fields):
                for start in range(0, batch.num_rows, batch_rows):
                    part = batch.slice(start, batch_rows)
                    part.validate()
                    frame = fields.from_arrow(part)
                    frame = frame if self._shares else deepcopy(frame)
                    release()
                    left = 1 - (start + part.num_rows) / batch.num_rows
                    yield frame, after - (after - before) * left
                before = after

    def _batches(self, file: Any, pieces: range, fields: Fields) -> Iterator[tuple[Any, float]]:
        """Each with the fraction of the work that is done after it."""
        reader = _open(file, self._source, fields if None in self.pieces else None)
        if isinstance(reader, pa.ipc.RecordBatchStreamReader):
            yield from ((_checked(batch, fields), file.tell() / file.size()) for batch in reader)
            return
        at = None
        for done, piece in enumerate(pieces, 1):
            number, start = self._places[piece]
            if at != number:
                at, batch = number, _checked(reader.get_batch(number), fields)
            yield batch.slice(start, self.pieces[piece]), done / len(pieces)

    @contextmanager
    def _mapping(self) -> Iterator[tuple[Any, Callable[[], None]]]:
        """The file, and a function that gives back the pages read so far."""
        memory = _map(self._source)
        with pa.BufferReader(memory) as file, self._source.parsing("Arrow IPC"):
            yield file, lambda: memory.madvise(mmap.MADV_DONTNEED)


def _map(source: Source) -> mmap.mmap:
    """It lasts as long as any buffer in it."""
    if isinstance(source.content, bytes):
        raise ValueError(f"{source.name} is empty, and so not an Arrow IPC file")
    with source.content.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _open(file: Any, source: Source, fields: Fields | None = None) -> Any:
    """A reader of all the fields, or of these. The latter copies them, even from a mapped file."""
    head, size = file.read_at(8, 0), file.size()
    if binary_format(head) != "ipc":
        raise ValueError(f"{source.name} is not an Arrow IPC file: it does not start as one")
    has_footer = head.startswith(_MAGIC)
    if has_footer and file.read_at(len(_MAGIC), size - len(_MAGIC)) != _MAGIC:
        raise ValueError(
            f"{source.name} is truncated: it ends at byte {size:,} without the footer that "
            "locates an Arrow file's rows; write or copy it again"
        )
    options = pa.ipc.IpcReadOptions()
    if fields:
        schema = _open(file, source).schema
        # An empty list would mean all, and one field is enough to count the rows.
        wanted = fields.stored or schema.names[:1]
        options.included_fields = sorted(map(schema.get_field_index, wanted))
    file.seek(0)
    return (pa.ipc.open_file if has_footer else pa.ipc.open_stream)(file, options=options)


def _checked(table: Any, fields: Fields) -> Any:
    """Arrow's C interface has no sizes of buffers, so our import cannot see a damaged one.

    The quick check covers a column's first and last offsets, and ours those between. A child may
    be read from any row to any other, so a nested column gets the full check.
    """
    table = table.select(fields.stored)
    table.validate()
    for column in table.columns:
        if column.type.num_fields:
            column.validate(full=True)
    return table


def _lies_in(file: Any, batch: Any) -> bool:
    """Whether a batch points into the mapped file, as it does unless it was compressed."""
    file.seek(0)
    whole = file.read_buffer()
    buffers = (buffer for column in batch.columns for buffer in column.buffers() if buffer)
    return all(0 <= buffer.address - whole.address < whole.size for buffer in buffers)


@method(DataFrame)
def to_ipc(
    self: DataFrame, path: Writable, *, index: bool = True, compression: str | None = None
) -> None:
    """Writes an Arrow IPC file that keeps the types and, unless `index=False`, the row labels.

    Without `compression`, which is "lz4" or "zstd", `read_ipc` can map it into memory.
    """
    if compression not in _COMPRESSIONS:
        raise ValueError(f"compression must be one of {_COMPRESSIONS}, not {compression!r}")
    batch = pa.record_batch(self if as_flag("index", index) else self.reset_index(drop=True))
    size = _COMPRESSED_ROWS if compression else max(batch.num_rows, 1)
    options = pa.ipc.IpcWriteOptions(compression=compression, allow_64bit=True)
    with writing(path) as file, pa.ipc.new_file(file, batch.schema, options=options) as writer:
        for start in range(0, batch.num_rows, size):
            writer.write_batch(batch.slice(start, size))
