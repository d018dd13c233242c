"""to_csv. Text is quoted and nothing else is, which is all that a CSV file can say of types."""

import bz2
import codecs
import gzip
import io
import os
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from torchframe import dtypes as dt
from torchframe._arguments import as_flag
from torchframe._core import Column, DataFrame, column_parts, concat_columns, frame_parts
from torchframe._exchange.common import each_column
from torchframe._expressions import if_else
from torchframe._files.csv.durations import write_durations
from torchframe._files.csv.formulas import escape
from torchframe._files.csv.layout import NEEDS_QUOTES, quoted_by_choice
from torchframe._files.csv.notations import map_text
from torchframe._files.csv.options import as_encoding, as_mark
from torchframe._files.targets import Writable, writing
from torchframe._methods import method

__all__: list[str] = []

_BATCH_CELLS = 1 << 18

# Each batch is compressed by itself. Readers of these formats take any number in a row.
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, compresslevel=6, mtime=0),
    ".bz2": bz2.compress,
    ".zst": partial(pa.compress, codec="zstd", asbytes=True),
}


@method(DataFrame)
def to_csv(
    self: DataFrame,
    path: Writable | None = None,
    *,
    sep: str | None = None,
    header: bool = True,
    index: bool = True,
    encoding: str = "utf-8",
    escape_formulas: bool = True,
) -> str | None:
    """Writes a CSV file from which `read_csv` gets the same values; without a path, returns it.

    A suffix of .gz, .bz2 or .zst compresses it, and .tsv makes `sep` a tab in place of a comma.
    Row labels come first, unless `index=False`. Text that a spreadsheet would run as a formula
    gets an apostrophe before it, unless `escape_formulas=False`.
    """
    name = os.fspath(path).lower() if isinstance(path, str | os.PathLike) else ""
    stem, suffix = os.path.splitext(name)
    if suffix in (".xz", ".zip", ".7z", ".lz4"):
        raise ValueError(
            f"to_csv cannot write {suffix}; it compresses to {', '.join(_COMPRESSORS)}"
        )
    if sep is None:
        sep = "\t" if (stem if suffix in _COMPRESSORS else name).endswith(".tsv") else ","
    if as_mark("sep", sep) in '"+-.: ':
        raise ValueError(f"sep cannot be {sep!r}, which numbers, dates or quoted text contain")
    encoding, escapes = as_encoding(encoding), as_flag("escape_formulas", escape_formulas)
    columns = _with_labels(self) if as_flag("index", index) else frame_parts(self)[0]
    chunks = _chunks(columns, sep, as_flag("header", header), escapes)

    if path is None:
        return b"".join(chunks).decode()
    if isinstance(path, io.TextIOBase) or hasattr(path, "encoding"):
        for chunk in chunks:
            path.write(chunk.decode())  # type: ignore[union-attr]
        return None
    compress = _COMPRESSORS.get(suffix, bytes)
    with writing(path) as file:
        for chunk in chunks if encoding == "utf-8" else _encoded(chunks, encoding):
            file.write(compress(chunk))
    return None


def _with_labels(frame: DataFrame) -> dict[str, Column]:
    columns, _, labels, name = frame_parts(frame)
    if labels is None:
        return columns
    levels = {name or "": labels}
    if isinstance(labels.dtype, dt.Struct):
        levels = frame_parts(DataFrame(labels))[0]
    for name, level in reversed(levels.items()):
        while name in columns:
            name += "_"
        columns = {name: level, **columns}
    return columns


def _chunks(columns: dict[str, Column], sep: str, header: bool, escapes: bool) -> Iterator[bytes]:
    if not columns:
        raise ValueError("a CSV file needs at least one column")
    n_rows, size = len(next(iter(columns.values()))), max(1024, _BATCH_CELLS // len(columns))
    for start in range(0, n_rows or 1, size):
        batch = {name: column[start : start + size] for name, column in columns.items()}
        cells = list(each_column(partial(_as_cells, escapes=escapes), batch).values())
        if all(column.null_count for column in cells):
            cells[0] = _mark_empty_rows(cells)
        if header and not start:
            yield _header(list(columns), cells, sep, escapes).encode()
        if n_rows:
            yield _join(cells, sep)


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _as_cells(column: Column, escapes: bool) -> Column:
    dtype = column.dtype
    if dtype == dt.string:
        return map_text(column, (lambda text: _quote(escape(text))) if escapes else _quote)
    if isinstance(dtype, dt.Duration):
        return write_durations(column, dtype.unit)
    if isinstance(dtype, dt.Carried):
        return Column(column.to_arrow().cast(pa.large_string()))
    if dtype == dt.binary or isinstance(dtype, dt.List | dt.Map | dt.Struct):
        raise TypeError(f"a CSV file cannot hold {dtype}; map it to text, or use to_parquet")
    return column.cast(dt.string)


def _mark_empty_rows(cells: list[Column]) -> Column:
    """The first column, with NA where a row would be empty, since readers skip such a row."""
    empty = cells[0].is_null()
    for column in cells[1:]:
        empty &= column.is_null()
    marked: Column = if_else(empty, "NA", cells[0])
    return marked


def _header(names: list[str], cells: list[Column], sep: str, escapes: bool) -> str:
    """The quotes of the first two lines must show a reader that text is quoted, and no more."""
    names = [escape(name) for name in names] if escapes else names
    first = [column[0] for column in cells if len(column) and column[0] is not None]
    bare = []
    if first and all(cell.startswith('"') for cell in first):
        bare = [name for name in names if not NEEDS_QUOTES.search(name) and sep not in name]
        if not any(quoted_by_choice(cell[1:-1]) for cell in first):
            bare = bare[-1:]
    return sep.join(name if name in bare else _quote(name) for name in names) + "\n"


def _join(cells: list[Column], sep: str) -> bytes:
    """Takes cells and separators in the order of the file, which is then the column's bytes."""
    n_rows, width = len(cells[0]), len(cells)
    filled = (column.fill_null("") if column.null_count else column for column in cells)
    pieces = concat_columns(*filled, Column([sep, "\n"]))
    order = np.full((n_rows, 2 * width), n_rows * width)
    order[:, ::2] = np.arange(n_rows * width).reshape(width, n_rows).T
    order[:, -1] += 1
    _, length, _, offsets, data, _ = column_parts(pieces.take(order.ravel()))
    return bytes(memoryview(data)[: np.frombuffer(offsets, np.int64)[length]])


def _encoded(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    encoder, line = codecs.getincrementalencoder(encoding)(), 1
    for chunk in chunks:
        try:
            yield encoder.encode(chunk.decode())
        except UnicodeEncodeError as error:
            line += error.object.count("\n", 0, error.start)
            raise ValueError(
                f"line {line} would have {error.object[error.start]!r}, which {encoding} lacks; "
                "encoding='utf-8-sig' holds any text, and Excel reads it"
            ) from None
        line += chunk.count(b"\n")
