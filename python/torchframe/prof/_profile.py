"""What a run of the profiler gives its user."""

import dataclasses
import os
from typing import Any

import numpy as np

from torchframe._cached import cached_property
from torchframe._core import DataFrame
from torchframe.prof import _files, _json, _report, _tables
from torchframe.prof._model import Recording
from torchframe.prof._select import find_nodes, find_threads, opening_thread, whole_number
from torchframe.prof._summary import Summary, summarise
from torchframe.prof._tree import Tree

__all__ = ["Profile", "load"]


class Profile:
    """Where a run spent its time and memory. It prints as its `report`.

    `result` is the value of the function that `lineprof` ran.

    Several methods take a `thread`, by name or id, and a `process`, by pid; `threads` lists them.
    Where these match several threads, their measures are summed.
    """

    result: Any

    def __init__(self, recording: Recording, result: Any = None) -> None:
        self._recording = recording
        self.result = result

    @cached_property
    def _tree(self) -> Tree:
        return Tree.of(self._recording)

    def lines(self, *, thread: str | int | None = None, process: int | None = None) -> DataFrame:
        """The measures of each line in seconds and bytes, over all threads unless one is asked for.

        The columns are `file`, `line`, `function`, `time`, `self_time`, `cpu_time`, `alloc`,
        `release` and `dups`. All but `self_time` include what the line called; a line that is on
        a stack several times counts once. The hottest line comes first: by wall time in the
        threads asked for, or else by wall time in the first thread and CPU time in the others.
        """
        tree = self._tree
        if (chosen := find_threads(self._recording, thread, process)) is not None:
            tree = tree.of_threads(chosen)
            return _tables.by_line(self._recording, tree, tree["time"])
        opening = opening_thread(self._recording, tree)[tree["thread"]]
        heat = np.where(opening, tree["time"], tree["cpu_time"])
        return _tables.by_line(self._recording, tree, heat)

    def threads(self) -> DataFrame:
        """The `process`, `thread` (its id), `name` and measures of each thread.

        The one that started the profiler comes first, and then the others by `cpu_time`.
        """
        return _tables.by_thread(self._recording, self._tree)

    def summary(self, *, thread: str | int | None = None, process: int | None = None) -> Summary:
        """Time by function, in the thread that started the profiler unless another is asked for."""
        if (chosen := find_threads(self._recording, thread, process)) is None:
            chosen = opening_thread(self._recording, self._tree)
        scope = _report.scope(self._recording, chosen)
        return summarise(self._recording, self._tree.of_threads(chosen), scope)

    def report(
        self, *, depth: int = 2, thread: str | int | None = None, process: int | None = None
    ) -> str:
        """As text: `depth` levels of calls from where the time is, and the hottest lines."""
        chosen = find_threads(self._recording, thread, process)
        return _report.report_text(self._recording, self._tree, chosen, _checked_depth(depth))

    def focus(self, target: str, /) -> "Profile":
        """The part that lies under a function ("fit", "Model.fit") or a line ("train.py:12")."""
        inside = self._tree.sum_above(find_nodes(self._recording, self._tree, target)) > 0
        return self._part(self._tree.fold(inside), f"Focused on {target}.")

    def reduce_depth(self, depth: int = 2) -> "Profile":
        """The profile with its stacks cut to `depth` frames. The last takes on what lay deeper."""
        shallow = self._tree.depth <= _checked_depth(depth)
        if shallow.all():
            return Profile(self._recording, self.result)
        return self._part(self._tree.fold(shallow), f"Stacks are cut to depth {depth}.")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.json`, `.html`, `.speedscope.json`, `.folded` or `.pstats` file, by suffix.

        `load` reads the first kind. A file that is there already is replaced whole or not at all.
        """
        _files.save(self._recording, path)

    def _part(self, tree: Tree, note: str) -> "Profile":
        notes = [*self._recording.notes, note]
        nodes, functions = tree.to_list(), self._recording.functions
        # A tree has one number for a function that was compiled twice.
        left = {(node.thread, functions[node.function][:3], node.line): node for node in nodes}
        fallbacks = [
            each._replace(function=node.function)
            for each in self._recording.fallbacks
            if (node := left.get((each.thread, functions[each.function][:3], each.line)))
        ]
        recording = dataclasses.replace(
            self._recording, nodes=nodes, notes=notes, fallbacks=fallbacks
        )
        return Profile(recording, self.result)

    def __repr__(self) -> str:
        return self.report()

    def __reduce__(self) -> tuple[Any, ...]:
        return Profile, (self._recording, self.result)


def load(path: str | os.PathLike[str]) -> Profile:
    """Read a profile that was saved as `.json`. Any other or a damaged file is a ValueError."""
    return Profile(_json.read(path))


def _checked_depth(value: object) -> int:
    if (depth := whole_number("depth", value)) < 1:
        raise ValueError(f"depth must be at least 1, not {depth}")
    return depth
