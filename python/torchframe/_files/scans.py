"""A file that is to be read later and a part at a time, perhaps by another process."""

import os
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from torchframe._arguments import as_whole
from torchframe._core import DataFrame
from torchframe._files.fields import Fields
from torchframe._files.sources import PathName, as_path, as_source
from torchframe._types import Names

__all__ = ["Batches", "Scan"]

Batches = Generator[tuple[DataFrame, float], None, None]


class Scan(ABC):
    """What is known of a file without reading its rows. It holds nothing open, and pickles."""

    _fields: Fields
    pieces: Sequence[int | None]
    """The rows of each part that can be read by itself, or None where counting them is costly."""

    def __init__(self, path: PathName) -> None:
        self.path: Path = as_path(path).absolute()
        self._stamp = self._read_stamp()
        if not self.path.is_file():
            raise ValueError(f"a stream needs a regular file, and {str(path)!r} is not one")
        self._source = as_source(path)

    @property
    def names(self) -> list[str]:
        """Of the columns, without the row labels."""
        return list(self._fields.names)

    def empty(self, columns: Names | None = None) -> DataFrame:
        """No rows, with the types and the labels that `read` gives."""
        self._check_unchanged()
        return self._empty(self._fields.select(columns))

    def read(self, pieces: range, columns: Names | None, batch_rows: int) -> Batches:
        """Frames of about `batch_rows`, none empty, each with the fraction of the work done."""
        fields = self._fields.select(columns)
        batch_rows = as_whole("batch_rows", batch_rows, least=1)
        if not pieces:
            return
        if not all(0 <= end < len(self.pieces) for end in (pieces[0], pieces[-1])):
            raise IndexError(f"{self._source.name} has {len(self.pieces)} pieces, not {pieces}")
        self._check_unchanged()
        with closing(self._read(pieces, fields, batch_rows)) as batches:
            try:
                for frame, done in batches:
                    if len(frame):
                        yield frame, done
                        self._check_unchanged()
            except ValueError:
                self._check_unchanged()  # which would be the real cause
                raise
        self._check_unchanged()

    @abstractmethod
    def _empty(self, fields: Fields) -> DataFrame: ...

    @abstractmethod
    def _read(self, pieces: range, fields: Fields, batch_rows: int) -> Batches: ...

    def _read_stamp(self) -> tuple[int, int]:
        """Without the inode, which differs between the machines that mount one file system."""
        status = os.stat(os.fspath(self.path))
        return status.st_size, status.st_mtime_ns

    def _check_unchanged(self) -> None:
        if self._read_stamp() != self._stamp:
            raise RuntimeError(
                f"{self._source.name} has changed since the stream was made; make a new stream"
            )
