"""read_parquet, and a Parquet file for a stream."""

import base64
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from torchframe._core import DataFrame
from torchframe._files.fields import Fields
from torchframe._files.parquet.footer import Footer
from torchframe._files.scans import Batches, Scan
from torchframe._files.sources import PathName, Readable, Source, as_source, list_files
from torchframe._files.threads import reader_threads
from torchframe._tables.stacking import concat
from torchframe._types import Names

__all__ = ["ParquetScan", "read_parquet"]

_CELLS_AT_ONCE = 1 << 24  # pyarrow does not answer to Ctrl-C within a call
_TEXT_CELLS = 8  # what a text counts as, among those

_Opener = Callable[..., Any]  # of one more ParquetFile, with the given options


def read_parquet(source: Readable, *, columns: Names | None = None) -> DataFrame:
    """The rows of a Parquet file, or of a directory's Parquet files in the order of their names.

    `columns` reads only these, in this order. An index stored by pandas becomes the row labels.
    """
    if not isinstance(source, str | os.PathLike):
        return _read_file(as_source(source), columns)
    if isinstance(columns, Iterator):
        columns = list(columns)
    paths = list_files(source)
    frames = [_read_file(as_source(path), columns) for path in paths]
    try:
        return frames[0] if len(frames) == 1 else concat(frames)
    except (TypeError, ValueError, OverflowError) as error:
        error.add_note(f"the parts are the files of {os.fspath(source)!r}, from {paths[0].name!r}")
        raise


def _read_file(source: Source, columns: Names | None) -> DataFrame:
    with _opening(source) as (file, opener):
        fields = Fields.of(file.schema_arrow, source.name).select(columns)
        if not fields.stored:
            return fields.frame({}, file.metadata.num_rows)
        table = _read_all(file, opener, fields, Footer(source, file, fields.stored))
        _check_count(source, table.num_rows, file.metadata.num_rows)
        return _as_frame(source, fields, table, _types_in_seconds(file))


def _check_count(source: Source, found: int, promised: int) -> None:
    """A damaged count can make pyarrow stop early, and say nothing."""
    if found < promised:
        raise ValueError(
            f"{source.name} is damaged: it gives {found:,} rows where its footer has {promised:,}"
        )


def _as_frame(source: Source, fields: Fields, table: Any, types: dict[str, Any]) -> DataFrame:
    """pyarrow checks neither that a category exists nor that text is UTF-8, so we may refuse."""
    try:
        return fields.from_arrow(_in_seconds(table, types))
    except ValueError as error:
        raise ValueError(f"cannot read {source.name} as Parquet: {error}") from None


def _read_all(file: Any, opener: _Opener, fields: Fields, footer: Footer) -> Any:
    """pyarrow gives a column one thread, so all would wait for one of text. We divide those."""

    @cache  # as making one takes a step for each column of the file
    def reader_of(thread: int) -> Any:
        return opener(read_dictionary=categories)

    def read(names: list[str], groups: range, **options: Any) -> Any:
        return reader_of(threading.get_ident()).read_row_groups(groups, names, **options)

    threads, categories = reader_threads(), footer.categories()
    texts = set(footer.free_texts() if threads > 1 and file.num_row_groups > 1 else ())
    others = [name for name in fields.stored if name not in texts]
    rest = (read(others, run) for run in _runs(file, len(others)))  # on this thread, when asked
    if not texts:
        return pa.concat_tables(list(rest))
    pool = ThreadPoolExecutor(threads, "torchframe-parquet")
    try:
        runs = _runs(file, _TEXT_CELLS * len(texts), least=4 * threads)
        coming = [pool.submit(read, list(texts), run, use_threads=False) for run in runs]
        parts = [list(rest)] if others else []
        parts.append([part.result() for part in coming])
    finally:
        pool.shutdown(cancel_futures=True)
    # Asked for "a.b", pyarrow also gives a column "a" with only its field "b".
    tables = [pa.concat_tables(part) for part in parts]
    return pa.table({name: tables[-1 if name in texts else 0][name] for name in fields.stored})


def _runs(file: Any, cells_a_row: int, least: int = 1) -> list[range]:
    """Of row groups, to read at one call. There is at least one."""
    groups = range(file.num_row_groups)
    count = max(least, -(-file.metadata.num_rows * cells_a_row // _CELLS_AT_ONCE))
    step = max(1, len(groups) // count)
    return [groups[start : start + step] for start in groups[::step]] or [groups]


class ParquetScan(Scan):
    def __init__(self, path: PathName, *, columns: Names | None = None) -> None:
        super().__init__(path)
        with _opening(self._source) as (file, _):
            self._fields = Fields.of(file.schema_arrow, self._source.name).select(columns)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            self.pieces: tuple[int, ...] = tuple(group.num_rows for group in groups)
            _check_count(self._source, sum(self.pieces), file.metadata.num_rows)

    def _empty(self, fields: Fields) -> DataFrame:
        with _opening(self._source) as (file, _):
            table = pa.Table.from_batches([], file.schema_arrow)
            return fields.from_arrow(_in_seconds(table, _types_in_seconds(file)))

    def _read(self, pieces: range, fields: Fields, batch_rows: int) -> Batches:
        done, total = 0, sum(self.pieces[piece] for piece in pieces)
        if not fields.stored:
            for start in range(0, total, batch_rows):
                done = min(start + batch_rows, total)
                yield fields.frame({}, done - start), done / total
            return
        with _opening(self._source) as (file, opener):
            types, footer = _types_in_seconds(file), Footer(self._source, file, fields.stored)
            # Unbuffered, pyarrow holds the whole of a row group, however large its writer made it.
            reader = opener(buffer_size=1 << 18, read_dictionary=footer.categories())
            for batch in reader.iter_batches(batch_rows, list(pieces), fields.stored):
                done += batch.num_rows
                yield _as_frame(self._source, fields, batch, types), done / max(total, 1)
        _check_count(self._source, done, total)


@contextmanager
def _opening(source: Source) -> Iterator[tuple[Any, _Opener]]:
    """All readers share one descriptor, since the path may come to name another file."""
    with source.open() as raw, source.parsing("Parquet"):
        size = raw.size()
        if raw.read_at(4, max(size - 4, 0)) not in (b"PAR1", b"PARE"):
            if raw.read_at(4, 0) != b"PAR1":
                raise ValueError(f"{source.name} is not a Parquet file: it does not start as one")
            raise ValueError(
                f"{source.name} is truncated: it ends at byte {size:,} without the footer that "
                "locates a Parquet file's rows; write or copy it again"
            )
        opener = partial(
            pq.ParquetFile,
            raw,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # Spark's. As nanoseconds, the year 9999 would wrap
        )
        file = opener()
        yield file, partial(opener, metadata=file.metadata)


def _types_in_seconds(file: Any) -> dict[str, Any]:
    """The types written as seconds. Parquet has no such unit, and pyarrow gives milliseconds."""
    note = (file.metadata.metadata or {}).get(b"ARROW:schema")
    written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(note))) if note else []
    return {entry.name: entry.type for entry in written if _has_seconds(entry.type)}


def _has_seconds(type: Any) -> bool:
    if pa.types.is_timestamp(type) or pa.types.is_time32(type):
        return bool(type.unit == "s")
    return any(_has_seconds(type.field(i).type) for i in range(type.num_fields))


def _in_seconds(table: Any, types: dict[str, Any]) -> Any:
    for position, name in enumerate(table.schema.names if types else ()):
        if name in types:
            table = table.set_column(position, name, table.column(position).cast(types[name]))
    return table
