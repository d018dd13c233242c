"""Other tools' formats. They hold wall time alone."""

import json
import marshal
from collections.abc import Iterator
from typing import Any

import numpy as np

from torchframe.prof._model import Function, Recording, Thread
from torchframe.prof._select import rank_threads
from torchframe.prof._tables import encodable
from torchframe.prof._tree import Array, Tree, group, sum_by

__all__ = ["folded", "pstats", "speedscope"]

_Tally = tuple[int, int, float, float]  # calls, calls not made by recursion, own and total time


def _walk(tree: Tree) -> Iterator[tuple[int, int, int, int, float]]:
    """The thread, depth, function, line and own time of each node that took time, depth first."""
    order = np.argsort(tree.span[0])
    order = order[tree.sum_below(tree["time"])[order] > 0]
    columns = (tree["thread"], tree.depth, tree["function"], tree["line"], tree["time"])
    return zip(*(column[order].tolist() for column in columns), strict=True)


def _thread_name(thread: Thread) -> str:
    return f"{thread.name} (process {thread.pid}, thread {thread.id})"


class _Timeline:
    """One thread's tree as speedscope's events. Unlike its samples, they do not grow with depth."""

    def __init__(self) -> None:
        self._events: list[dict[str, Any]] = []
        self._stack: list[int] = []
        self._now = 0.0

    def enter(self, frame: int, depth: int, time: float) -> None:
        self._leave(depth - 1)
        self._events.append({"type": "O", "frame": frame, "at": self._now})
        self._stack.append(frame)
        self._now += time

    def finish(self, name: str) -> dict[str, Any]:
        self._leave(0)
        ends = {"startValue": 0, "endValue": self._now}
        return {"type": "evented", "name": name, "unit": "seconds", **ends, "events": self._events}

    def _leave(self, depth: int) -> None:
        while len(self._stack) > depth:
            self._events.append({"type": "C", "frame": self._stack.pop(), "at": self._now})


def speedscope(recording: Recording) -> Iterator[bytes]:
    """A profile for each thread, with a frame for each line."""
    tree = Tree.of(recording)
    timelines = {thread: _Timeline() for thread in rank_threads(recording, tree)}
    frames: dict[tuple[int, int], int] = {}
    for thread, depth, function, line, time in _walk(tree):
        timelines[thread].enter(frames.setdefault((function, line), len(frames)), depth, time)

    def describe(function: Function, line: int) -> dict[str, Any]:
        place = {"file": encodable(function.file), "line": line} if function.file else {}
        return {"name": encodable(function.name), **place}

    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "exporter": "torchframe",
        "name": encodable(recording.title or "torchframe profile"),
        "activeProfileIndex": 0,
        "shared": {"frames": [describe(recording.functions[i], line) for i, line in frames]},
        "profiles": [
            timeline.finish(encodable(_thread_name(recording.threads[thread])))
            for thread, timeline in timelines.items()
        ],
    }
    yield json.dumps(document, separators=(",", ":")).encode() + b"\n"


def folded(recording: Recording) -> Iterator[bytes]:
    """A line of `frame;frame;frame microseconds` for each stack, under its thread if many ran."""
    roots = [_frame(_thread_name(thread)) for thread in recording.threads]
    many = len(roots) > 1
    stack: list[bytes] = []
    for thread, depth, index, line, time in _walk(Tree.of(recording)):
        name, file, *_ = recording.functions[index]
        stack[depth - 1 :] = [_frame(f"{name} ({file}:{line})" if file else name)]
        if microseconds := round(time * 1e6):
            yield b"%b %d\n" % (b";".join([roots[thread], *stack] if many else stack), microseconds)


def _frame(text: str) -> bytes:
    """The format has no quoting, so whatever would end a frame or a line is spelled out."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return text.replace(";", r"\x3b").encode()


def pstats(recording: Recording) -> Iterator[bytes]:
    """What cProfile dumps. A sampler sees no calls, so its samples are counted in their place."""
    tree = Tree.of(recording)
    keys = [
        (encodable(function.file) or "~", function.line, encodable(function.name))
        for function in recording.functions
    ]
    callee = tree["function"]
    caller = np.where(tree["parent"] >= 0, callee[tree["parent"]], -1)
    callers: dict[int, dict[object, _Tally]] = {}
    for node, tally in _tallies(recording, tree, callee, caller):
        if caller[node] >= 0:
            callers.setdefault(callee[node], {})[keys[caller[node]]] = tally
    stats = {
        # A function's entry has its two counts the other way round from a caller's.
        keys[callee[node]]: (primitive, calls, own, total, callers.get(callee[node], {}))
        for node, (calls, primitive, own, total) in _tallies(recording, tree, callee)
    }
    # pstats refuses a file with no entries.
    yield marshal.dumps(stats or {("~", 0, "<nothing recorded>"): (0, 0, 0.0, 0.0, {})})


def _tallies(recording: Recording, tree: Tree, *keys: Array) -> Iterator[tuple[int, _Tally]]:
    """A node of each group of nodes with the same `keys`, and the group's tally."""
    firsts, groups = group(*keys)
    outer = tree.outermost(groups)
    own = sum_by(groups, tree["time"])
    total = sum_by(groups, tree.sum_below(tree["time"]) * outer)
    if recording.mode == "calls":
        calls, primitive = (sum_by(groups, tree["calls"] * mask).tolist() for mask in (1, outer))
    else:
        interval = max(recording.interval, 1e-9)
        calls = primitive = [max(1, round(time / interval)) for time in total.tolist()]
    tallies = zip(calls, primitive, own.tolist(), total.tolist(), strict=True)
    return zip(firsts.tolist(), tallies, strict=True)
