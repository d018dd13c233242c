"""Finds the threads and the functions that a user names."""

import operator
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from torchframe.prof._model import Function, Recording
from torchframe.prof._tree import Array, Tree, sum_by

__all__ = ["find_nodes", "find_threads", "opening_thread", "rank_threads", "whole_number"]

_MOST_LISTED = 8


def whole_number(name: str, value: Any, expected: str = "an int") -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be {expected}, not {type(value).__name__}")
    return operator.index(value)


def _listing(items: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(items))
    more = f" and {len(distinct) - _MOST_LISTED} more" if len(distinct) > _MOST_LISTED else ""
    return (", ".join(map(repr, distinct[:_MOST_LISTED])) or "none") + more


def rank_threads(recording: Recording, tree: Tree) -> list[int]:
    """The thread that started the profiler, and then the others by their CPU time."""
    cpu_time = sum_by(tree["thread"], tree["cpu_time"], len(recording.threads))
    cpu_time[:1] = np.inf
    return [int(i) for i in np.argsort(-cpu_time, stable=True)]


def opening_thread(recording: Recording, tree: Tree) -> Array:
    """A mask of the first thread in rank that has any lines, which `focus` may have changed."""
    present = np.bincount(tree["thread"], minlength=len(recording.threads))
    first = next((i for i in rank_threads(recording, tree) if present[i]), 0)
    return np.equal(np.arange(len(recording.threads)), first)


def find_threads(recording: Recording, thread: object, process: object) -> Array | None:
    """A mask of the threads that are asked for, or None if none is."""
    if thread is None and process is None:
        return None
    found = recording.threads
    if process is not None:
        pid = whole_number("process", process, "a pid")
        if not (found := [t for t in found if t.pid == pid]):
            pids = _listing(t.pid for t in recording.threads)
            raise ValueError(f"no process {pid} in this profile; its processes are {pids}")
    if thread is not None:
        field = "name" if isinstance(thread, str) else "id"
        if field == "id":
            thread = whole_number("thread", thread, "a name or an id")
        known = [getattr(t, field) for t in found]
        if thread not in known:
            place = "this profile" if process is None else f"process {process}"
            raise ValueError(
                f"no thread {thread!r} in {place}; its threads' {field}s are {_listing(known)}"
            )
        found = [t for t in found if getattr(t, field) == thread]
    wanted = set(found)
    return np.array([t in wanted for t in recording.threads], bool)


def find_nodes(recording: Recording, tree: Tree, target: str) -> Array:
    """A mask of the nodes in the function, or on the file:line, that `target` names."""
    if not isinstance(target, str):
        raise TypeError(
            f"focus takes a function's name or 'file:line', not {type(target).__name__}"
        )
    seen = {i: recording.functions[i] for i in np.unique(tree["function"]).tolist()}
    # The whole name comes first, or a method could not be told from a function of its name.
    named = [i for i, function in seen.items() if function.name == target]
    named = named or [i for i, function in seen.items() if function.name.endswith(f".{target}")]
    if named:
        return np.isin(tree["function"], named)
    file, _, line = target.rpartition(":")
    if file and line.isdecimal():
        return _find_line(seen, tree, file, int(line))
    names = [function.name for function in seen.values()]
    raise _not_found("function", target, [*names, *(name.rpartition(".")[2] for name in names)])


def _find_line(seen: dict[int, Function], tree: Tree, file: str, line: int) -> Array:
    ending = os.sep + os.path.normpath(file)
    inside = [i for i, f in seen.items() if f.file == file or f.file.endswith(ending)]
    if not inside:
        raise _not_found("file", file, [os.path.basename(f.file) for f in seen.values() if f.file])
    in_file = np.isin(tree["function"], inside)
    lines = np.unique(tree["line"][in_file]).tolist()
    if line not in lines:
        nearest = _listing(sorted(sorted(lines, key=lambda known: abs(known - line))[:3]))
        raise ValueError(
            f"line {line} of {file!r} is not in this profile; the nearest are {nearest}"
        )
    return in_file & np.equal(tree["line"], line)


def _not_found(kind: str, name: str, known: list[str]) -> ValueError:
    import difflib

    if near := difflib.get_close_matches(name, set(known)):
        hint = f"did you mean {' or '.join(map(repr, near))}?"
    else:
        hint = f"its {kind}s are {_listing(known)}"
    return ValueError(f"no {kind} {name!r} in this profile; {hint}")
