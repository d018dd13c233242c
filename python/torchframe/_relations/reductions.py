"""Reductions: checked when asked for, then run together over some groups."""

from collections.abc import Collection, Mapping
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any, NamedTuple

from torchframe import dtypes as dt
from torchframe._arguments import as_flag, misfit
from torchframe._core import Column, DataFrame, Groups, can_reduce, frame_parts, group_and_reduce
from torchframe._parts import side_by_side
from torchframe._types import NUMBERS

__all__ = ["Request", "ask", "ask_each", "run", "value_at"]

_NAMES = (
    "sum mean min max std var median quantile count nunique any all first last size list"
).split()
_WINDOWS = "bfill cumcount cummax cummin cumsum diff ffill rank shift".split()
_SAME_KERNEL = {"median": "quantile", "nunique": "count"}


class Request(NamedTuple):
    how: str
    column: Column
    argument: float  # a quantile's fraction, or a variance's ddof
    subject: str  # what an error calls the column


def _check_argument(how: str, argument: object) -> float:
    if how == "quantile":
        if not isinstance(argument, Real) or isinstance(argument, bool):
            raise misfit(
                "a quantile's fraction, as in ('v', 'quantile', 0.9),", "a number", argument
            )
        if not 0 <= float(argument) <= 1:
            raise ValueError(f"a quantile's fraction must be from 0 to 1, not {argument}")
        return float(argument)
    if argument is None:
        return 0.5 if how == "median" else 1
    if how not in ("std", "var"):
        raise TypeError(f"{how} takes no argument, but was given {argument!r}")
    if not isinstance(argument, Integral) or int(argument) not in (0, 1):
        raise ValueError(f"ddof must be 0 or 1, not {argument!r}")
    return int(argument)


def ask(how: object, column: Column, name: str | None, argument: object = None) -> Request:
    """A reduction of the column called `name`, or the reason why there can be none."""
    if callable(how):
        raise TypeError(
            "a reduction is given by name, such as 'sum'; to apply a function to each group, "
            "ask for 'list' and map over the lists. Groups also have shift(), rank() and rolling()"
        )
    if not isinstance(how, str) or how not in _NAMES:
        if how in _WINDOWS:
            raise ValueError(f"{how} is no reduction; write groupby(...)[{name!r}].{how}()")
        raise ValueError(f"no reduction {how!r}; the reductions are {', '.join(_NAMES)}")
    subject = "this column" if name is None else f"column {name!r}"
    if not can_reduce(_SAME_KERNEL.get(how, how), column):
        raise TypeError(f"{subject} is {column.dtype}, which has no {how}")
    return Request(how, column, _check_argument(how, argument), subject)


def ask_each(
    how: str, columns: Mapping[str, Column], argument: object, numeric_only: bool
) -> dict[str, Request]:
    _check_argument(how, argument)
    if as_flag("numeric_only", numeric_only):
        columns = {name: c for name, c in columns.items() if c.dtype in NUMBERS | {dt.null}}
    try:
        return {name: ask(how, column, name, argument) for name, column in columns.items()}
    except TypeError as error:
        raise TypeError(f"{error}; select the other columns first") from None


def value_at(column: Column, row: int) -> Any:
    """`column[row]`, but a time keeps its nanoseconds, so that it equals what it came from."""
    value = column[row]
    if value is None or getattr(column.dtype, "unit", None) != "ns":
        return value
    one = column[row : row + 1]
    if one.cast(dt.int64)[0] % 1000 == 0:
        return value
    return one.to_pandas().iloc[0] if find_spec("pandas") else one.to_numpy()[0]


def _count_distinct(keys: DataFrame, column: Column) -> Column:
    """The distinct pairs of key and value keep the keys' order of first appearance."""
    pairs = side_by_side(column, *frame_parts(keys)[0].values())
    distinct = Groups(pairs).firsts(pairs)
    values = distinct["0"]
    del distinct["0"]
    return Groups(distinct).reduce(("count", values, 0, ""))[0]


def run(
    keys: DataFrame, requests: Collection[Request], groups: Groups | None = None
) -> tuple[Groups, list[Column]]:
    """The groups that `keys` make, unless they are known, and each request's values for them."""
    shared = tuple(
        r._replace(how=_SAME_KERNEL.get(r.how, r.how)) for r in requests if r.how != "nunique"
    )
    if groups is None:
        groups, columns = group_and_reduce(keys, shared)
    else:
        columns = groups.reduce(*shared)
    results = iter(columns)
    return groups, [
        _count_distinct(keys, request.column) if request.how == "nunique" else next(results)
        for request in requests
    ]
