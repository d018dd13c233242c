"""What the readers read from: a file, the files of a directory, or a file object."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from torchframe._arguments import misfit

__all__ = [
    "PathName",
    "Readable",
    "Source",
    "as_path",
    "as_source",
    "binary_format",
    "format_of",
    "list_files",
]

PathName = str | os.PathLike[str]
Readable = PathName | IO[Any]

_SUFFIXES = {
    "csv": {".csv", ".tsv"},
    "parquet": {".parquet", ".parq", ".pq"},
    "ipc": {".arrow", ".arrows", ".feather", ".ipc"},
}


@dataclass(frozen=True)
class Source:
    """Bytes that can be read any number of times: those of a regular file, or some in memory."""

    name: str  # for messages
    content: Path | bytes
    was_text: bool = False  # so the bytes are UTF-8

    def open(self) -> Any:
        """A pyarrow file, which its threads read without the GIL."""
        if isinstance(self.content, bytes):
            return pa.BufferReader(self.content)
        return pa.OSFile(os.fsencode(self.content))

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return bytes(file.read(size))

    @contextmanager
    def parsing(self, format: str) -> Iterator[None]:
        """Names the file in pyarrow's complaints, many of which are an OSError without a number."""
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise ValueError(f"cannot read {self.name} as {format}: {error}") from None


def as_path(path: object, name: str = "path") -> Path:
    if not isinstance(path, str | os.PathLike):
        raise misfit(name, "a str or a Path", path)
    return Path(os.path.expanduser(os.fsdecode(path)))


def as_source(source: object) -> Source:
    """A file object, or a pipe, is read to its end at once."""
    if hasattr(source, "read"):
        name = getattr(source, "name", None)
        name = repr(name) if isinstance(name, str) else "the file object"
        content = source.read()
        if isinstance(content, str):
            return Source(name, content.encode(), was_text=True)
        return Source(name, bytes(content))
    if not isinstance(source, str | os.PathLike):
        raise misfit("source", "a path or a file object", source)
    path = as_path(source)
    with io.FileIO(os.fspath(path)) as file:  # for Python's own errors, which name the path
        status = os.fstat(file.fileno())
        sized = stat.S_ISREG(status.st_mode) and status.st_size > 0  # unlike those of /proc
        return Source(repr(str(path)), path.absolute() if sized else file.readall())


def _is_parquet(file: Path) -> bool:
    """Hive gives its files no suffix."""
    suffix = file.suffix.lower()
    return suffix in _SUFFIXES["parquet"] or (not suffix and format_of(file) == "parquet")


def list_files(path: PathName) -> list[Path]:
    """The file itself, or the Parquet files of a directory in the order of their names."""
    path = as_path(path)
    if not stat.S_ISDIR(os.stat(os.fspath(path)).st_mode):
        return [path]
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "_")))
    for entry in entries:
        if entry.is_dir() and any(_is_parquet(x) for x in entry.rglob("*") if x.is_file()):
            raise ValueError(
                f"{str(path)!r} has Parquet files in the subdirectory {entry.name!r}, whose rows "
                "would be left out; partitioned directories are not read. A glob reads the files, "
                "but not the columns that the directories' names stand for"
            )
    files = [entry for entry in entries if entry.is_file() and _is_parquet(entry)]
    if not files:
        raise FileNotFoundError(f"the directory {str(path)!r} has no Parquet files")
    return files


def binary_format(head: bytes) -> str | None:
    """The format that a file's first eight bytes announce."""
    if head.startswith(b"PAR1\x15"):  # the first field of a Thrift header follows
        return "parquet"
    return "ipc" if head.startswith((b"ARROW1\0\0", b"\xff\xff\xff\xff")) else None


def format_of(path: Path) -> str:
    for format, suffixes in _SUFFIXES.items():
        if path.suffix.lower() in suffixes:
            return format
    if not path.is_file():
        return "csv"  # any scan says what is wrong, and a pipe must not be opened
    with path.open("rb") as file:
        return binary_format(file.read(8)) or "csv"
