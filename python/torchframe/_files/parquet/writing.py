"""to_parquet, and the writer behind it, which streams use too."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from torchframe._arguments import as_flag, as_whole
from torchframe._core import DataFrame
from torchframe._files.targets import Writable, writing
from torchframe._methods import method

__all__ = ["write_parquet"]

# A row group is the least that a worker takes, and what a writer holds in memory.
_GROUP_ROWS = 1 << 17
_GROUP_BYTES = 32 << 20
_MOST_LOOSE_FRAMES = 32

_COMPRESSIONS = None, "snappy", "zstd", "gzip", "brotli", "lz4"


@method(DataFrame)
def to_parquet(
    self: DataFrame,
    path: Writable,
    *,
    index: bool = True,
    compression: str | None = "snappy",
    row_group_size: int | None = None,
) -> None:
    """Writes a Parquet file that keeps the types and, unless `index=False`, the row labels.

    A row group has `row_group_size` rows; by default 131,072, or fewer if those exceed 32 MB.
    """
    write_parquet([self], path, index=index, compression=compression, row_group_size=row_group_size)


def write_parquet(
    frames: Iterable[DataFrame],
    path: Writable,
    *,
    index: bool = True,
    compression: str | None = "snappy",
    row_group_size: int | None = None,
) -> None:
    """Writes frames of one schema as one file, holding no more than a row group of them."""
    if compression not in _COMPRESSIONS:
        raise ValueError(f"compression must be one of {_COMPRESSIONS}, not {compression!r}")
    if row_group_size is not None:
        row_group_size = as_whole("row_group_size", row_group_size, least=1)
    if not as_flag("index", index):
        frames = (frame.reset_index(drop=True) for frame in frames)
    with writing(path) as file:
        groups = _row_groups(frames, row_group_size)
        first = next(groups)
        options = {"compression": compression or "none", "write_page_checksum": True}
        try:
            writer = pq.ParquetWriter(file, first.schema, **options)
        except pa.ArrowNotImplementedError as error:
            raise TypeError(f"Parquet cannot hold this frame: {error}; use to_ipc") from None
        with writer:
            for group in itertools.chain([first], groups):
                if group.num_rows:
                    writer.write_table(group, row_group_size=group.num_rows)


def _row_groups(frames: Iterable[DataFrame], size: int | None) -> Iterator[Any]:
    """Tables of a row group each. The last may be empty, so there is at least one."""
    held: list[Any] = []
    schema, n_rows, n_bytes, n_joined = None, 0, 0, 0
    for number, frame in enumerate(frames):
        batch = pa.record_batch(frame)
        if schema is None:
            schema = batch.schema
        elif not batch.schema.equals(schema, check_metadata=True):
            raise TypeError(f"frame {number} has other columns, types or labels than the first")
        if len(frame) and not batch.num_columns:
            raise ValueError("Parquet cannot hold rows that have no columns; use to_ipc")
        held.append(batch)
        n_rows, n_bytes = n_rows + batch.num_rows, n_bytes + batch.nbytes
        full = size or min(_GROUP_ROWS, max(1, _GROUP_BYTES * (n_rows + 1) // (n_bytes + 1)))
        if n_rows >= full:
            table = pa.Table.from_batches(held, schema)
            starts = range(0, n_rows - full + 1, full)
            yield from (table.slice(start, full) for start in starts)
            rest = table.slice(len(starts) * full)
            held, n_rows, n_bytes, n_joined = rest.to_batches(), rest.num_rows, rest.nbytes, 0
        elif len(held) - n_joined == _MOST_LOOSE_FRAMES:
            # A small frame costs more than its rows, and may be a slice that keeps a large one.
            loose = pa.Table.from_batches(held[n_joined:], schema)
            held[n_joined:] = loose.combine_chunks().to_batches()
            n_joined = len(held)
    if schema is None:
        raise ValueError("a Parquet file needs at least one frame, for its types")
    yield pa.Table.from_batches(held, schema)
