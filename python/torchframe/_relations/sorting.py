"""sort."""

from collections.abc import Iterable
from typing import Literal

from torchframe._arguments import as_flag
from torchframe._core import Column, DataFrame, sort_rows
from torchframe._methods import method
from torchframe._parts import side_by_side
from torchframe._relations.keys import keys_of
from torchframe._types import Names

__all__: list[str] = []


@method(DataFrame)
def sort(
    self: DataFrame,
    by: Names,
    *,
    ascending: bool | Iterable[bool] = True,
    na_position: Literal["first", "last"] = "last",
) -> DataFrame:
    """The rows in the order of one or more columns. Rows that tie keep their order.

    `ascending` is one flag, or one for each column. NaN is greater than every number, and nulls
    go where `na_position` says in either direction.
    """
    frame = self.copy()
    keys = keys_of(frame, by, "by")
    n_keys = keys.shape[1]
    several = isinstance(ascending, Iterable) and not isinstance(ascending, str)
    flags = list(ascending) if several else [ascending] * n_keys  # type: ignore[arg-type]
    if len(flags) != n_keys:
        raise ValueError(f"ascending has {len(flags)} flags, but by has {n_keys} names")
    if na_position not in ("first", "last"):
        raise ValueError(f"na_position must be 'first' or 'last', not {na_position!r}")
    descending = bytes(not as_flag("ascending", flag) for flag in flags)
    return sort_rows(frame, keys, descending, na_position == "first")


@method(Column, name="sort")
def sort_values(
    self: Column, *, ascending: bool = True, na_position: Literal["first", "last"] = "last"
) -> Column:
    """The values in order. NaN is greater than every number."""
    return sort(side_by_side(self), "0", ascending=ascending, na_position=na_position)["0"]
