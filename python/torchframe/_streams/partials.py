"""A group-by in pieces: what is kept of some rows, how two such merge, and the final result.

Groups keep the order of their first rows throughout, so all that is kept lists them in one order.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from torchframe._core import (
    Column,
    DataFrame,
    Groups,
    finish_moments,
    frame_from_parts,
    frame_parts,
)
from torchframe._parts import side_by_side
from torchframe._relations.grouping import Asked
from torchframe._relations.reductions import Request, ask, run
from torchframe._streams.batches import joined

__all__ = ["Aggregation", "Partial"]

Partial = list[DataFrame]  # the totals, and then a frame for each column that needs its values

_LEAST_ROWS = 1 << 16  # of partial results that wait to be merged

# What is kept of each batch, and the reduction that merges those.
_TOTALS = {
    **{how: (how, how) for how in ("min", "max", "any", "all", "first", "last")},
    **{how: (how, "sum") for how in ("size", "count")},
    **dict.fromkeys(("sum", "mean"), ("sums", "moments")),
    **dict.fromkeys(("var", "std"), ("squares", "moments")),
}


class _Values(NamedTuple):
    """Reductions without totals need a column's values, beside the keys."""

    column: str
    distinct: bool


class Aggregation:
    """Its frames name their columns by position, with the keys first."""

    def __init__(self, keys: Sequence[str], asked: Mapping[str, Asked]) -> None:
        self._keys, self._asked = list(keys), asked
        pairs = [(name, how) for name, how, *_ in asked.values()]
        self._totals = [*dict.fromkeys((n, *_TOTALS[how]) for n, how in pairs if how in _TOTALS)]
        values = (_Values(name, how == "nunique") for name, how in pairs if how not in _TOTALS)
        self._values = [*dict.fromkeys(values)]

    def _requests(self, frame: DataFrame) -> dict[str, Request]:
        return {
            result: ask(how, frame[name], name, *argument)
            for result, (name, how, *argument) in self._asked.items()
        }

    def _split(self, frame: DataFrame) -> tuple[DataFrame, list[Column]]:
        columns = [*frame_parts(frame)[0].values()]
        return side_by_side(*columns[: len(self._keys)]), columns[len(self._keys) :]

    def _thinned(self, frames: Sequence[DataFrame]) -> Iterator[DataFrame]:
        for values, frame in zip(self._values, frames, strict=True):
            yield frame.drop_duplicates() if values.distinct else frame

    def _start(self, frame: DataFrame) -> Partial:
        key_columns = [frame[name] for name in self._keys]
        keys = side_by_side(*key_columns)
        requests = [Request(kept, frame[name], 0, "") for name, kept, _ in self._totals]
        groups, totals = run(keys, requests)
        firsts = frame_parts(groups.firsts(keys))[0].values()
        values = [side_by_side(*key_columns, frame[each.column]) for each in self._values]
        return [side_by_side(*firsts, *totals), *self._thinned(values)]

    def _merge(self, partials: list[Partial]) -> Partial:
        if len(partials) == 1:
            return partials[0]
        totals, *values = (joined(list(frames)) for frames in zip(*partials, strict=True))
        keys, columns = self._split(totals)
        groups = Groups(keys)
        merged = [
            groups.merge_moments(column)
            if how == "moments"
            else groups.reduce((how, column, 0, ""))[0]
            for column, (_, _, how) in zip(columns, self._totals, strict=True)
        ]
        firsts = frame_parts(groups.firsts(keys))[0].values()
        return [side_by_side(*firsts, *merged), *self._thinned(values)]

    def merge(self, partials: Iterable[Partial]) -> Partial:
        """It waits for as many rows as it has, so that each is merged a few times at most."""
        held: list[Partial] = []
        rows, due = 0, _LEAST_ROWS
        for partial in partials:
            held.append(partial)
            rows += sum(map(len, partial)) + _LEAST_ROWS // 256
            if rows >= due:
                held = [self._merge(held)]
                rows = sum(map(len, held[0]))
                due = 2 * rows + _LEAST_ROWS
        return self._merge(held)

    def of_part(self, _: int, frames: Iterator[DataFrame]) -> tuple[DataFrame, Partial]:
        """Also a frame without rows, for the types."""
        first = next(frames)
        self._requests(first)
        model = DataFrame({name: Column([], dtype) for name, dtype in first.dtypes.items()})
        return model, self.merge(map(self._start, chain([first], frames)))

    def finish(self, model: DataFrame, partial: Partial) -> DataFrame:
        keys, columns = self._split(partial[0])
        totals = dict(zip(self._totals, columns, strict=True))
        values = dict(zip(self._values, partial[1:], strict=True))
        results = dict(zip(self._keys, frame_parts(keys)[0].values(), strict=True))
        for result, request in self._requests(model).items():
            name = self._asked[result][0]
            if request.how in _TOTALS:
                kept, how = _TOTALS[request.how]
                total = totals[name, kept, how]
                results[result] = finish_moments(request, total) if how == "moments" else total
            else:
                own_keys, (column,) = self._split(values[_Values(name, request.how == "nunique")])
                results[result] = run(own_keys, [request._replace(column=column)])[1][0]
        return frame_from_parts(results, len(keys))
