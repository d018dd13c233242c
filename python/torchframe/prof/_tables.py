"""A recording as frames: by line, by function and by thread."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame
from torchframe.prof._model import MEASURES, Function, Recording
from torchframe.prof._select import rank_threads
from torchframe.prof._tree import Array, Tree, group, sum_by

__all__ = ["Summary", "by_function", "by_line", "by_thread", "encodable"]


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Time by function, in seconds and in percent of `sampling_time`, as R's summaryRprof has it.

    `by_self` ranks the functions that took time themselves; `by_total` ranks all, with callees.
    """

    by_self: DataFrame
    by_total: DataFrame
    sample_interval: float
    sampling_time: float
    _scope: str = field(kw_only=True)

    def __repr__(self) -> str:
        from torchframe.prof._report import summary_text

        return summary_text(self, self._scope)


def encodable(text: str) -> str:
    """`text` with its lone surrogates, which stand for a file name's stray bytes, spelled out."""
    return text.encode(errors="backslashreplace").decode()


def _strings(texts: Iterable[str]) -> Column:
    return Column([encodable(text) for text in texts], dt.string)


def _names_and_files(functions: list[Function], rows: Array) -> tuple[Column, Column]:
    names, files = _strings(f.name for f in functions), _strings(f.file for f in functions)
    return names.take(rows), files.take(rows)


def by_line(recording: Recording, tree: Tree, heat: Array) -> DataFrame:
    """The lines, ranked by the `heat` of the nodes under them."""
    firsts, lines = group(tree["function"], tree["line"])
    outer = tree.outermost(lines)

    def total(values: Array) -> Array:
        return sum_by(lines, tree.sum_below(values) * outer)

    names, files = _names_and_files(recording.functions, tree["function"][firsts])
    columns = {
        "file": files,
        "line": tree["line"][firsts],
        "function": names,
        "time": total(tree["time"]),
        "self_time": sum_by(lines, tree["time"]),
        **{measure: total(tree[measure]) for measure in MEASURES[1:]},
    }
    return DataFrame(columns).take(np.lexsort((-total(tree["alloc"]), -total(heat))))


def by_function(recording: Recording, tree: Tree, scope: str) -> Summary:
    firsts, groups = group(tree["function"])
    functions = tree["function"][firsts]
    own = sum_by(groups, tree["time"])
    total = sum_by(groups, tree.sum_below(tree["time"]) * tree.outermost(groups))
    whole = float(own.sum())
    names, files = _names_and_files(recording.functions, functions)
    lines = np.array([function.line for function in recording.functions], int)[functions]
    of_self = {"self_time": own, "self_pct": own / (whole or 1) * 100}
    of_total = {"total_time": total, "total_pct": total / (whole or 1) * 100}
    calls = {"calls": sum_by(groups, tree["calls"])} if recording.mode == "calls" else {}
    rest = {**calls, "file": files, "line": lines}
    by_self = DataFrame({"function": names, **of_self, **of_total, **rest})
    by_total = DataFrame({"function": names, **of_total, **of_self, **rest})
    return Summary(
        by_self.take(np.lexsort((-total, -own))[: np.count_nonzero(own)]),
        by_total.take(np.lexsort((own, -total))),
        recording.interval,
        whole,
        _scope=scope,
    )


def by_thread(recording: Recording, tree: Tree) -> DataFrame:
    threads = recording.threads
    columns = {
        "process": Column([thread.pid for thread in threads], dt.int64),
        "thread": Column([thread.id for thread in threads], dt.int64),
        "name": _strings(thread.name for thread in threads),
        **{measure: sum_by(tree["thread"], tree[measure], len(threads)) for measure in MEASURES},
    }
    return DataFrame(columns).take(rank_threads(recording, tree))
