"""Time by function, as frames and as text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from torchframe._core import DataFrame
from torchframe.prof._layout import Line, Table, lay_out, left_out, ref, seconds
from torchframe.prof._model import Recording
from torchframe.prof._tables import names_and_files
from torchframe.prof._tree import Tree, group, sum_by

__all__ = ["Summary", "summarise"]

_MOST_ROWS = 20
_STYLES = {"time": ".3f", "pct": ".1f", "calls": ","}  # by the last word of a column's name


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
        return lay_out(
            [
                *_table(f"by_self, in {self._scope}", self.by_self),
                *_table(f"by_total, in {self._scope}", self.by_total),
                Line(f"sample_interval: {self.sample_interval:g} s"),
                Line(f"sampling_time: {seconds(self.sampling_time)} s"),
            ]
        )


def summarise(recording: Recording, tree: Tree, scope: str) -> Summary:
    firsts, groups = group(tree["function"])
    functions = tree["function"][firsts]
    own = sum_by(groups, tree["time"])
    total = sum_by(groups, tree.sum_below(tree["time"]) * tree.outermost(groups))
    whole = float(own.sum())
    names, files = names_and_files(recording.functions, functions)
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


def _table(title: str, frame: DataFrame) -> Iterator[Line | Table]:
    names = frame.columns[1:-2]
    styles = [_STYLES[name.rpartition("_")[2]] for name in names]
    rows = [
        [*map(format, numbers, styles), ref(file, line), function]
        for function, *numbers, file, line in frame.head(_MOST_ROWS).to_pylist()
    ]
    yield Line(title, "bold")
    yield Table([*names, "ref", "function"], rows, len(names))
    yield from left_out(len(frame) - len(rows), "more function")
    yield Line()
