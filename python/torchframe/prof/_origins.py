"""Whose a source file is: the user's, a library's, or the profiler's own."""

import os
import site
import sysconfig
from functools import cache

__all__ = ["LibraryFiles", "is_profilers"]

_HERE = os.path.dirname(__file__) + os.sep


def is_profilers(file: str) -> bool:
    return file.startswith(_HERE)


class LibraryFiles(dict[str, bool]):
    """Maps any file name to whether it is a library's. Those given are the user's regardless."""

    def __init__(self, *users: str) -> None:
        super().__init__(dict.fromkeys(filter(None, users), False))
        self._folders = _library_folders()

    def __missing__(self, file: str) -> bool:
        installed = "/site-packages/" in file or "/dist-packages/" in file
        self[file] = library = not file or installed or file.startswith(self._folders)
        return library


@cache
def _library_folders() -> tuple[str, ...]:
    ours = os.path.dirname(os.path.dirname(__file__))
    folders = [sysconfig.get_path("stdlib"), os.path.dirname(os.__file__), ours]
    folders += [folder for folder in site.getsitepackages() if folder]
    return ("<frozen ", *(os.path.join(folder, "") for folder in folders))
