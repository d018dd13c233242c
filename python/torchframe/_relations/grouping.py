"""groupby."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from torchframe._arguments import as_flag, misfit
from torchframe._cached import cached_property
from torchframe._core import Column, DataFrame, Groups, frame_from_parts, frame_parts, join_rows
from torchframe._methods import method, with_hints
from torchframe._parts import side_by_side
from torchframe._relations.keys import keys_of
from torchframe._relations.reductions import Request, ask, ask_each, run, value_at
from torchframe._types import Names
from torchframe._windows.groups import GroupWindows

__all__ = ["Asked", "GroupBy", "Reduction", "groupby", "name_reductions", "spell_out"]

Asked = tuple[str, str] | tuple[str, str, float]  # a column, a reduction, and its argument
Reduction = Asked | str


def name_reductions(
    by_column: Mapping[str, str] | None, named: Mapping[str, Reduction]
) -> dict[str, Reduction]:
    """From the arguments of `agg`."""
    several = list(by_column.values()) if isinstance(by_column, Mapping) else [by_column]
    if any(isinstance(how, list) for how in several):
        raise TypeError("give each reduction a name, as in agg(low=('v', 'min'), top=('v', 'max'))")
    if by_column is not None and not isinstance(by_column, Mapping):
        raise misfit("agg's one positional argument", "a dict of names to reductions", by_column)
    reductions: dict[str, Reduction] = {n: (n, how) for n, how in (by_column or {}).items()}
    if repeated := [name for name in named if name in reductions]:
        raise ValueError(f"two reductions are called {repeated[0]!r}")
    return {**reductions, **named}


def _spell(keys: list[str], reduction: Reduction) -> Asked:
    if isinstance(reduction, str) and reduction == "size":
        return keys[0], "size"
    if not isinstance(reduction, tuple) or len(reduction) not in (2, 3):
        raise misfit("a reduction", "a tuple such as ('price', 'sum')", reduction)
    if not isinstance(reduction[0], str):
        raise misfit("a reduction's column", "a name", reduction[0])
    return reduction


def _refuse_clashes(keys: list[str], results: Iterable[str]) -> None:
    taken = set(keys)
    if clashes := [name for name in results if name in taken]:
        raise ValueError(f"{clashes[0]!r} is a key already; give its reduction another name")


def spell_out(keys: list[str], reductions: Mapping[str, Reduction]) -> dict[str, Asked]:
    _refuse_clashes(keys, reductions)
    return {name: _spell(keys, reduction) for name, reduction in reductions.items()}


@method(DataFrame)
def groupby(
    self: DataFrame, by: Names, *, sort: bool = False, drop_null: bool = False
) -> "GroupBy":
    """The groups of rows that have the same values in one or more columns.

    They come in the order in which they first appear, or with `sort` in that of their keys. Null
    is a key like any other, unless `drop_null` leaves out the rows that have one.
    """
    frame = self.copy()
    names = keys_of(frame, by, "by").columns
    return GroupBy(
        frame,
        by if isinstance(by, str) else names,
        as_flag("sort", sort),
        as_flag("drop_null", drop_null),
    )


@with_hints
class GroupBy(GroupWindows):
    """What `DataFrame.groupby` returns. Each reduction gives a frame that starts with the keys."""

    __module__ = "torchframe"

    def __init__(self, frame: DataFrame, by: str | list[str], sort: bool, drop_null: bool) -> None:
        self._frame, self._by, self._sort, self._drop_null = frame, by, sort, drop_null
        self._names = [by] if isinstance(by, str) else by
        keys = set(self._names)
        self._values = [name for name in frame.columns if name not in keys]
        self._known: Groups | None = None

    @cached_property
    def _rows(self) -> DataFrame:
        return self._frame.drop_null(self._names) if self._drop_null else self._frame

    @cached_property
    def _keys(self) -> DataFrame:
        return keys_of(self._rows, self._names, "by")

    @property
    def _groups(self) -> Groups:
        if self._known is None:
            self._known = Groups(self._keys)
        return self._known

    def _run(self, requests: Collection[Request]) -> list[Column]:
        self._known, results = run(self._keys, requests, self._known)
        return results

    def __repr__(self) -> str:
        return f"<GroupBy of {len(self._frame)} rows by {self._by!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"_values": self._values}
        return GroupBy, (self._frame, self._by, self._sort, self._drop_null), state

    def __len__(self) -> int:
        return len(self._groups)

    def __getitem__(self, names: Names) -> "GroupBy":
        """The same groups, with only these columns to reduce."""
        values = keys_of(self._frame, names, "the selection").columns
        frame = self._frame[[*{**dict.fromkeys(self._names), **dict.fromkeys(values)}]]
        chosen = GroupBy(frame, self._by, self._sort, self._drop_null)
        chosen._values = values
        return chosen

    def __iter__(self) -> Iterator[tuple[Any, DataFrame]]:
        """Each key and its rows. The key is a tuple if the columns were given as a list."""
        rows = self._groups.gather(self._rows)
        (sizes,) = self._groups.reduce(("size", self._keys[self._names[0]], 0, ""))
        keys = frame_parts(self._groups.firsts(self._keys))[0].values()
        spans = side_by_side(*keys, sizes, sizes.cumsum())
        spans = spans.sort(spans.columns[:-2]) if self._sort else spans
        columns = frame_parts(spans)[0].values()
        for group in range(len(spans)):
            *key, size, end = (value_at(column, group) for column in columns)
            yield key[0] if isinstance(self._by, str) else tuple(key), rows[end - size : end]

    def _ask(self, reduction: Reduction) -> Request:
        name, how, *argument = _spell(self._names, reduction)
        return ask(how, self._rows[name], name, *argument)

    def _tabulate(self, requests: Mapping[str, Request]) -> DataFrame:
        _refuse_clashes(self._names, requests)
        results = self._run(requests.values())
        columns = frame_parts(self._groups.firsts(self._keys))[0]
        table = frame_from_parts(columns | dict(zip(requests, results, strict=True)), len(self))
        return table.sort(self._names) if self._sort else table

    def _each(self, how: str, numeric_only: bool = False, argument: object = None) -> DataFrame:
        columns = {name: self._rows[name] for name in self._values}
        return self._tabulate(ask_each(how, columns, argument, numeric_only))

    def agg(
        self, by_column: Mapping[str, str] | str | None = None, /, **named: Reduction
    ) -> DataFrame:
        """Several reductions at once: `agg(total=("v", "sum"), top=("v", "quantile", 0.9))`.

        `agg({"v": "sum"})` keeps the columns' names, and `agg("sum")` does that for each column.
        """
        if isinstance(by_column, str):
            by_column = dict.fromkeys(self._values, by_column)
        reductions = name_reductions(by_column, named)
        return self._tabulate({name: self._ask(r) for name, r in reductions.items()})

    def transform(
        self, column: str, reduction: str | None = None, argument: float | None = None, /
    ) -> Column:
        """For each row of the frame, a reduction of its group; null if the row was dropped.

        `transform("v", "mean")` may also be written `["v"].transform("mean")`.
        """
        if reduction is None:
            if len(self._values) != 1:
                raise TypeError("transform() takes a column and a reduction, as in ('v', 'mean')")
            column, reduction = self._values[0], column
        request = self._ask((column, reduction, argument))  # type: ignore[arg-type]
        results = side_by_side(*self._run([request]))
        if len(self._rows) == len(self._frame):
            return self._groups.spread(results)["0"]
        keys = keys_of(self._frame, self._names, "by")
        return join_rows(keys, keys, results, self._groups.firsts(self._keys), True)[1]["0"]

    def size(self, *, name: str = "size") -> DataFrame:
        """How many rows each group has."""
        return self._tabulate({name: self._ask("size")})

    def count(self) -> DataFrame:
        """How many values are not null."""
        return self._each("count")

    def nunique(self) -> DataFrame:
        """How many distinct values there are, other than null."""
        return self._each("nunique")

    def sum(self, *, numeric_only: bool = False) -> DataFrame:
        """The sum, or 0."""
        return self._each("sum", numeric_only)

    def mean(self, *, numeric_only: bool = False) -> DataFrame:
        """The mean of the values that are not null."""
        return self._each("mean", numeric_only)

    def var(self, *, ddof: int = 1, numeric_only: bool = False) -> DataFrame:
        """The variance, with n - `ddof` as the divisor."""
        return self._each("var", numeric_only, ddof)

    def std(self, *, ddof: int = 1, numeric_only: bool = False) -> DataFrame:
        """The standard deviation, with n - `ddof` as the variance's divisor."""
        return self._each("std", numeric_only, ddof)

    def min(self, *, numeric_only: bool = False) -> DataFrame:
        """The least value; NaN if there is one."""
        return self._each("min", numeric_only)

    def max(self, *, numeric_only: bool = False) -> DataFrame:
        """The greatest value; NaN if there is one."""
        return self._each("max", numeric_only)

    def median(self, *, numeric_only: bool = False) -> DataFrame:
        """The middle value, or the mean of the middle two."""
        return self._each("median", numeric_only)

    def quantile(self, q: float = 0.5, *, numeric_only: bool = False) -> DataFrame:
        """The value that a fraction `q` of the others lie below, interpolated linearly."""
        return self._each("quantile", numeric_only, q)

    def any(self) -> DataFrame:
        """Whether some boolean is true."""
        return self._each("any")

    def all(self) -> DataFrame:
        """Whether no boolean is false."""
        return self._each("all")

    def first(self) -> DataFrame:
        """The first value that is not null."""
        return self._each("first")

    def last(self) -> DataFrame:
        """The last value that is not null."""
        return self._each("last")

    def list(self) -> DataFrame:
        """The values as a list, nulls included."""
        return self._each("list")
