"""A recording as frames: by line and by thread."""

from collections.abc import Iterable

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame
from torchframe.prof._model import MEASURES, Function, Recording
from torchframe.prof._select import rank_threads
from torchframe.prof._tree import Array, Tree, group, sum_by

__all__ = ["by_line", "by_thread", "encodable", "names_and_files"]


def encodable(text: str) -> str:
    """`text` with its lone surrogates, which stand for a file name's stray bytes, spelled out."""
    return text.encode(errors="backslashreplace").decode()


def _strings(texts: Iterable[str]) -> Column:
    return Column([encodable(text) for text in texts], dt.string)


def names_and_files(functions: list[Function], rows: Array) -> tuple[Column, Column]:
    names, files = _strings(f.name for f in functions), _strings(f.file for f in functions)
    return names.take(rows), files.take(rows)


def by_line(recording: Recording, tree: Tree, heat: Array) -> DataFrame:
    """The lines, ranked by the `heat` of the nodes under them."""
    firsts, lines = group(tree["function"], tree["line"])
    outer = tree.outermost(lines)

    def total(values: Array) -> Array:
        return sum_by(lines, tree.sum_below(values) * outer)

    names, files = names_and_files(recording.functions, tree["function"][firsts])
    columns = {
        "file": files,
        "line": tree["line"][firsts],
        "function": names,
        "time": total(tree["time"]),
        "self_time": sum_by(lines, tree["time"]),
        **{measure: total(tree[measure]) for measure in MEASURES[1:]},
    }
    return DataFrame(columns).take(np.lexsort((-total(tree["alloc"]), -total(heat))))


def by_thread(recording: Recording, tree: Tree) -> DataFrame:
    threads = recording.threads
    columns = {
        "process": Column([thread.pid for thread in threads], dt.int64),
        "thread": Column([thread.id for thread in threads], dt.int64),
        "name": _strings(thread.name for thread in threads),
        **{measure: sum_by(tree["thread"], tree[measure], len(threads)) for measure in MEASURES},
    }
    return DataFrame(columns).take(rank_threads(recording, tree))
