"""Picks a file's format by its suffix, and writes it whole or not at all."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from torchframe.prof import _exports, _json
from torchframe.prof._model import Recording
from torchframe.prof._tables import encodable

__all__ = ["check_writable", "save"]

_Writer = Callable[[Recording], Iterable[bytes]]


def _page(recording: Recording) -> Iterator[bytes]:
    from torchframe.prof._page import render

    yield encodable(render(recording)).encode()


_WRITERS: dict[str, _Writer] = {
    ".html": _page,
    ".speedscope.json": _exports.speedscope,  # ahead of the suffix that it ends with
    ".json": _json.write,
    ".folded": _exports.folded,
    ".pstats": _exports.pstats,
}


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise the ValueError or OSError that `save` would, before there is a profile to lose."""
    name = os.fsdecode(path)
    _writer(name)
    with _draft(name):
        pass


def save(recording: Recording, path: str | os.PathLike[str]) -> None:
    name = os.fsdecode(path)
    write = _writer(name)
    with _draft(name) as (draft, target):
        draft.writelines(write(recording))
        draft.flush()
        os.fsync(draft.fileno())
        with contextlib.suppress(FileNotFoundError):  # a private file stays so: it holds sources
            os.fchmod(draft.fileno(), stat.S_IMODE(os.stat(target).st_mode))
        os.replace(draft.name, target)


def _writer(name: str) -> _Writer:
    for suffix, write in _WRITERS.items():
        if name.lower().endswith(suffix):
            return write
    *others, last = _WRITERS
    raise ValueError(f"cannot write {name!r}: its name must end in {', '.join(others)} or {last}")


@contextlib.contextmanager
def _draft(name: str) -> Iterator[tuple[BinaryIO, str]]:
    """A new file beside the one that `name` leads to, and that one's path."""
    try:
        target = os.path.realpath(name)
        _check_target(target)
        path = os.path.join(os.path.dirname(target), f".torchframe-{os.urandom(8).hex()}.tmp")
        with open(path, "xb") as draft:
            try:
                yield draft, target
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(path)
    except OSError as error:
        reworded = type(error)(f"cannot write {name!r}: {error.strerror or error}")
        reworded.errno = error.errno
        raise reworded from None


def _check_target(target: str) -> None:
    try:
        mode = os.stat(target).st_mode
    except FileNotFoundError:
        if not os.path.isdir(folder := os.path.dirname(target)):
            raise OSError(errno.ENOENT, f"there is no folder {folder!r}") from None
        return
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, "it is a folder")
    # Renaming asks only the folder's leave, and would replace either of these.
    if not stat.S_ISREG(mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
