"""What the writers write to. A file is replaced whole or not at all."""

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from torchframe._arguments import misfit
from torchframe._files.sources import PathName, as_path

__all__ = ["Writable", "writing"]

Writable = PathName | IO[Any]


@contextmanager
def writing(target: Writable) -> Iterator[IO[bytes]]:
    """A binary file for the new content. A file object is used as it is, and left open."""
    if isinstance(target, io.TextIOBase):
        raise TypeError("this format is binary; open the file with mode 'wb'")
    if not isinstance(target, str | os.PathLike):
        if not hasattr(target, "write"):
            raise misfit("path", "a path or a file object", target)
        yield target
        return
    path = os.fspath(as_path(target))
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    # A pipe or a device must stay what it is, and a directory raises.
    replaceable = old is None or stat.S_ISREG(old.st_mode)
    with _replacing(path, old) if replaceable else open(path, "wb") as file:
        yield file


@contextmanager
def _replacing(path: str, old: os.stat_result | None) -> Iterator[IO[bytes]]:
    if old and not os.access(path, os.W_OK):  # a rename would ask the directory alone
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    real = os.path.realpath(path)
    # The dot hides it from whoever lists the directory for its data.
    draft = os.path.join(os.path.dirname(real), f".torchframe-{os.urandom(8).hex()}.tmp")
    try:
        with _create(draft, path, private=old is not None) as file:
            yield file
            file.flush()
            if old:
                _inherit(file.fileno(), old)
            os.fsync(file.fileno())
        os.replace(draft, real)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def _create(draft: str, path: str, private: bool) -> IO[bytes]:
    mode = 0o600 if private else 0o666
    try:
        return open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def _inherit(descriptor: int, old: os.stat_result) -> None:
    """The mode, and as much of the ownership as this user may give away."""
    for owner, group in (-1, old.st_gid), (old.st_uid, -1):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
