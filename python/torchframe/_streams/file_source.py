"""Files as a stream's source. Each is opened near its turn, and read on another thread."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

from torchframe import dtypes as dt
from torchframe._arguments import repeatable
from torchframe._core import DataFrame
from torchframe._errors import no_column
from torchframe._files import Scan, list_files, scan
from torchframe._files.sources import format_of
from torchframe._files.threads import can_start_threads, reader_threads
from torchframe._parts import with_columns
from torchframe._streams import drift
from torchframe._streams.ahead import read_ahead
from torchframe._streams.reads import Columns
from torchframe._streams.sources import Chunks

__all__ = ["FileSource", "find_files"]

_LEAST_ROWS = 1 << 13  # of a chunk; small batches are cut from it
_SHORT_PART = 4  # chunks
_MOST_READERS = 4


def find_files(place: "str | os.PathLike[str]") -> list[Path]:
    """A file; or those of a directory, or that match a pattern, in the order of their names."""
    path = os.path.expanduser(place)
    if re.match(r"\w+://", path):
        raise ValueError(f"{path!r} is a URL; stream a local or mounted path, or an Arrow stream")
    if os.path.exists(path) or not glob.has_magic(path):
        return [file.absolute() for file in list_files(path)]
    found = [Path(name).absolute() for name in sorted(glob.glob(path, recursive=True))]
    if not (files := [file for file in found if file.is_file()]):
        raise FileNotFoundError(f"no file matches {path!r}")
    return files


def _for_every_file(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _for_every_file(value) if isinstance(value, Mapping) else repeatable(value)
        for name, value in options.items()
    }


class _Part(NamedTuple):
    path: Path
    pieces: range | None  # None is all of them


class FileSource:
    def __init__(
        self,
        paths: list[Path],
        batch_size: int,
        types: Mapping[str, dt.DType],
        options: Mapping[str, Any],
    ) -> None:
        self._batch_size, self._types = batch_size, types
        self._options = _for_every_file(options)
        self._files = [_Part(path, None) for path in paths]
        self._scans: dict[Path, Scan] = {}
        self._model: DataFrame | None = None  # of all columns, once parts have been handed out
        self._parts: list[_Part] = []
        self.names: list[str] = self._scan(paths[0]).names
        for name in types.keys() - {*self.names}:
            raise KeyError(no_column(name, tuple(self.names)))

    def __str__(self) -> str:
        path, pieces = self._files[0]
        return f"{path} from row group {pieces.start}" if pieces and pieces.start else str(path)

    def _is_csv(self, path: Path) -> bool:
        return (self._options.get("format") or format_of(path)) == "csv"

    def _open(self, path: Path, types: Mapping[str, dt.DType]) -> Scan:
        if self._is_csv(path):
            return scan(path, **self._options, dtype=types)
        for option in self._options.keys() - {"columns", "format"}:
            raise TypeError(f"a stream of {path} takes no option {option}=")
        return scan(path, **self._options)

    def _scan_as(self, path: Path, model: DataFrame) -> Scan:
        """What was text in an earlier CSV stays text, though it may look like numbers here.

        No other type is imposed, because a reader that is told to find numbers reads 007 as one.
        """
        file = self._scan(path)
        if not self._is_csv(path):
            return file
        guessed = file.empty(model.columns).dtypes
        texts = {n: dtype for n, dtype in model.dtypes.items() if dtype == dt.string != guessed[n]}
        return self._open(path, {**self._types, **texts}) if texts else file

    def _scan(self, path: Path) -> Scan:
        if path not in self._scans:
            found = self._open(path, self._types)
            if self._scans and (different := sorted({*found.names} ^ {*self.names})):
                has = "has" if different[0] in found.names else "lacks"
                raise ValueError(
                    f"{path} {has} the column {different[0]!r}, unlike the stream's first file; "
                    "pass columns= to read only those that all have"
                )
            self._scans[path] = found
        return self._scans[path]

    def _declare(self, frame: DataFrame) -> DataFrame:
        return drift.declare(frame, {n: dtype for n, dtype in self._types.items() if n in frame})

    def _find_model(self, names: list[str]) -> DataFrame:
        if self._model is not None:
            return with_columns(self._model, {name: self._model[name] for name in names})
        models = (self._declare(self._scan(path).empty(names)) for path, _ in self._files)
        model = next(models)
        while drift.is_open(model) and (later := next(models, None)) is not None:
            model = drift.refined(model, later)
        return model

    def _divide(self, file: _Part) -> Iterator[_Part]:
        """Runs of pieces, each with at least a batch of rows."""
        sizes = self._scan(file.path).pieces
        pieces = range(len(sizes)) if file.pieces is None else file.pieces
        start, rows = pieces.start, 0
        for piece in pieces[:-1]:
            rows += self._batch_size if (size := sizes[piece]) is None else size
            if rows >= self._batch_size:
                yield _Part(file.path, range(start, piece + 1))
                start, rows = piece + 1, 0
        yield _Part(file.path, range(start, pieces.stop))

    def parts(self) -> list[int | None]:
        self._parts = self._parts or [part for file in self._files for part in self._divide(file)]
        sizes = [[self._scan(path).pieces[k] for k in pieces or ()] for path, pieces in self._parts]
        return [None if None in some else sum(filter(None, some)) for some in sizes]

    def only(self, numbers: Sequence[int]) -> "FileSource":
        if not self._parts:
            self.parts()
        if self._model is None:
            self._model = self._find_model(self.names)
        chosen = copy(self)
        chosen._files = chosen._parts = [self._parts[number] for number in numbers]
        chosen._scans = {path: self._scans[path] for path, _ in chosen._files}
        return chosen

    def _read_part(self, number: int, names: list[str], model: DataFrame) -> Chunks:
        path, pieces = self._files[number]
        file = self._scan_as(path, model)
        pieces = range(len(file.pieces)) if pieces is None else pieces
        for frame, done in file.read(pieces, names, self._chunk_rows):
            try:
                frame = drift.conform(self._declare(frame), model, True, drift.FOR_SOURCES)
            except (TypeError, ValueError, OverflowError) as error:
                error.add_note(f"In {path}.")
                raise
            yield frame, (number + done) / len(self._files)

    @property
    def _chunk_rows(self) -> int:
        return max(self._batch_size, _LEAST_ROWS)

    def _count_readers(self) -> int:
        """pyarrow gives a column one thread. So parts that are short are read side by side."""
        if self._files is not self._parts:
            return 1
        sizes = self.parts()
        are_short = all(
            rows is not None and rows <= _SHORT_PART * self._chunk_rows for rows in sizes
        )
        return min(reader_threads(), _MOST_READERS, len(sizes)) if are_short else 1

    def read(self, columns: Columns, peeking: bool = False) -> Chunks:
        names = [name for name in self.names if columns is None or name in columns]
        model = self._find_model(names)
        parts = [self._read_part(number, names, model) for number in range(len(self._files))]
        if can_start_threads() and not peeking:
            parts = [read_ahead(parts, self._count_readers())]
        for part in parts:
            yield from part
        yield model, 1.0
