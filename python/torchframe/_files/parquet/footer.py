"""What the sizes in a Parquet file's footer say of the quickest way to read it.

They come from a few row groups. A wrong guess costs time, and changes no value.
"""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from torchframe._files.sources import Source

__all__ = ["Footer"]

_LEAST_ROWS = 1 << 15  # with fewer, guessing costs more than it gains
_SAMPLED_GROUPS = 4
_SMALL_DICTIONARY = 1 << 14  # bytes; pyarrow makes it anew for each batch
_INDEX_BYTES = 3  # at most; a text that is not in the dictionary takes 4 and its own
_TEXTS = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()


class Footer:
    """Of those among `names` that are plain columns of text, which pyarrow decodes most slowly."""

    def __init__(self, source: Source, file: Any, names: Iterable[str]) -> None:
        metadata, schema = file.metadata, file.schema_arrow
        texts = {name for name in names if schema.field(name).type in _TEXTS}
        self._leaves: dict[str, int] = {}
        self._groups: list[Any] = []
        if texts and metadata.num_rows >= _LEAST_ROWS:
            for leaf, column in enumerate(map(file.schema.column, range(metadata.num_columns))):
                if column.name in texts and column.path == column.name:  # or else it is nested
                    self._leaves[column.name] = leaf
            groups = range(metadata.num_row_groups)
            step = max(1, len(groups) // _SAMPLED_GROUPS)
            if _are_legible(source, metadata, groups[::step], list(self._leaves.values())):
                self._groups = [metadata.row_group(number) for number in groups[::step]]
            else:
                self._leaves.clear()  # and reading says what is wrong

    def categories(self) -> list[int]:
        """The leaves that are stored as a few texts and their indices. We expand those sooner."""
        return [leaf for leaf in self._leaves.values() if self._has_categories(leaf)]

    def free_texts(self) -> list[str]:
        """The names of the rest."""
        return [name for name, leaf in self._leaves.items() if not self._has_categories(leaf)]

    def _has_categories(self, leaf: int) -> bool:
        chunks = (group.column(leaf) for group in self._groups)
        return all(
            chunk.has_dictionary_page
            and chunk.data_page_offset - chunk.dictionary_page_offset < _SMALL_DICTIONARY
            and chunk.total_uncompressed_size < _INDEX_BYTES * chunk.num_values
            for chunk in chunks
        )


def _are_legible(source: Source, metadata: Any, groups: range, leaves: list[int]) -> bool:
    """pyarrow aborts the process when asked about a column chunk that is damaged or encrypted.

    Its reader raises instead, and looks at all of a group's chunks before it reads from any. So
    they are sound if it gets as far as finding that its file is closed.
    """
    with source.open() as raw:
        file = pq.ParquetFile(raw, metadata=metadata, buffer_size=1, pre_buffer=False)
    for group in groups:
        try:
            file.reader.read_row_group(group, leaves, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            if " on closed " not in str(error):
                return False
    return True
