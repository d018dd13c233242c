"""A stream's groupby."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from itertools import chain, filterfalse
from typing import TYPE_CHECKING, Any, final

from torchframe import dtypes as dt
from torchframe._arguments import as_flag
from torchframe._core import Column, DataFrame
from torchframe._methods import with_hints
from torchframe._relations.grouping import Reduction, name_reductions, spell_out
from torchframe._relations.keys import listed_names
from torchframe._relations.reductions import ask
from torchframe._streams import cluster
from torchframe._streams.ends import Progress, watching
from torchframe._streams.partials import Aggregation
from torchframe._types import NUMBERS, Names

if TYPE_CHECKING:
    from torchframe._streams.lazy import Stream

__all__ = ["StreamGroupBy"]

_Method = Callable[..., DataFrame]


def _named(how: str, method: _Method) -> _Method:
    method.__name__, method.__qualname__ = how, f"StreamGroupBy.{how}"
    method.__doc__ = f"`GroupBy.{how}` of the stream."
    return method


def _plain(how: str) -> _Method:
    def reduce(
        self: "StreamGroupBy", *, progress: Progress = None, client: Any = None
    ) -> DataFrame:
        return self._each((how,), False, progress, client)

    return _named(how, reduce)


def _numeric(how: str) -> _Method:
    def reduce(
        self: "StreamGroupBy",
        *,
        numeric_only: bool = False,
        progress: Progress = None,
        client: Any = None,
    ) -> DataFrame:
        return self._each((how,), numeric_only, progress, client)

    return _named(how, reduce)


def _spread(how: str) -> _Method:
    def reduce(
        self: "StreamGroupBy",
        *,
        ddof: int = 1,
        numeric_only: bool = False,
        progress: Progress = None,
        client: Any = None,
    ) -> DataFrame:
        return self._each((how, ddof), numeric_only, progress, client)

    return _named(how, reduce)


@final
@with_hints
class StreamGroupBy:
    """What `Stream.groupby` returns. Each reduction runs the stream, and gives a frame."""

    __module__ = "torchframe"

    def __init__(self, rows: "Stream", keys: list[str], sort: bool) -> None:
        self._rows, self._keys, self._sort = rows, keys, sort

    def __repr__(self) -> str:
        return f"<StreamGroupBy by {self._keys}>"

    def __getitem__(self, names: Names) -> "StreamGroupBy":
        """The same groups, with only these columns to reduce."""
        chosen = listed_names(names, "the selection")
        return StreamGroupBy(self._rows._keep([*self._keys, *chosen]), self._keys, self._sort)

    def agg(
        self,
        by_column: Mapping[str, str] | str | None = None,
        /,
        *,
        progress: Progress | Reduction = None,
        client: Any = None,
        **named: Reduction,
    ) -> DataFrame:
        """As `GroupBy.agg`. A reduction called `progress` or `client` comes last."""
        if isinstance(progress, tuple | str):
            named["progress"], progress = progress, None
        if isinstance(client, tuple) or client == "size":
            named["client"], client = client, None
        if isinstance(by_column, str):
            by_column = dict.fromkeys(self._without_keys(self._rows.columns), by_column)
        return self._run(name_reductions(by_column, named), progress, client)

    def _without_keys(self, names: Iterable[str]) -> Iterable[str]:
        return filterfalse(set(self._keys).__contains__, names)

    def _run(
        self, reductions: Mapping[str, Reduction], progress: Progress, client: Any
    ) -> DataFrame:
        asked = spell_out(self._keys, reductions)
        for name, how, *argument in asked.values():
            ask(how, Column([]), name, *argument)
        needed = [*self._keys, *(name for name, *_ in asked.values())]
        plan = self._rows._with(self._rows._plan.unbatched())._keep(needed)._plan
        aggregation = Aggregation(self._keys, asked)
        with watching(plan, progress, "Grouping") as report:
            if client is None:
                with closing(plan.run(report)) as frames:
                    model, partial = aggregation.of_part(0, frames)
            else:
                parts = cluster.each_part(plan, aggregation.of_part, client, report)
                with closing(parts):
                    model, first = next(parts)
                    partial = aggregation.merge(chain([first], (later for _, later in parts)))
        table = aggregation.finish(model, partial)
        return table.sort(self._keys) if self._sort else table

    def _each(
        self, reduction: tuple[Any, ...], numeric_only: bool, progress: Progress, client: Any
    ) -> DataFrame:
        if as_flag("numeric_only", numeric_only):
            names = [n for n, dtype in self._rows.dtypes.items() if dtype in NUMBERS | {dt.null}]
        else:
            names = self._rows.columns
        asked: dict[str, Any] = {name: (name, *reduction) for name in self._without_keys(names)}
        return self._run(asked, progress, client)

    def size(
        self, *, name: str = "size", progress: Progress = None, client: Any = None
    ) -> DataFrame:
        """How many rows each group has."""
        return self._run({name: "size"}, progress, client)

    def quantile(
        self,
        q: float = 0.5,
        *,
        numeric_only: bool = False,
        progress: Progress = None,
        client: Any = None,
    ) -> DataFrame:
        """`GroupBy.quantile` of the stream."""
        return self._each(("quantile", q), numeric_only, progress, client)

    var, std = map(_spread, ["var", "std"])
    count, nunique, first, last = map(_plain, ["count", "nunique", "first", "last"])
    sum, mean, median, min, max = map(_numeric, ["sum", "mean", "median", "min", "max"])
    any, all, list = map(_plain, ["any", "all", "list"])
