"""drop_null and explode: fewer rows, and more."""

from collections.abc import Iterable
from typing import Literal

from torchframe import _core
from torchframe import dtypes as dt
from torchframe._arguments import as_flag
from torchframe._core import Column, DataFrame
from torchframe._methods import method
from torchframe._parts import on_rows, with_columns
from torchframe._tables.names import as_names

__all__: list[str] = []


@method(DataFrame)
def drop_null(
    self: DataFrame,
    columns: str | Iterable[str] | None = None,
    *,
    how: Literal["any", "all"] = "any",
) -> DataFrame:
    """Without the rows where any of `columns` is null, or all are. The default is every column."""
    if how not in ("any", "all"):
        raise ValueError(f"how must be 'any' or 'all', not {how!r}")
    tested = self
    if columns is not None:
        tested = with_columns(self, {name: self[name] for name in as_names(self, columns)})
    return self[_core.rows_present(tested, how == "any")] if tested.null_count else self.copy()


@method(Column, name="drop_null")
def drop_null_values(self: Column) -> Column:
    """Without the nulls. NaN is not null."""
    return on_rows(self, drop_null)


@method(DataFrame)
def explode(self: DataFrame, columns: str | Iterable[str], *, keep_empty: bool = True) -> DataFrame:
    """A row for each item of a column of lists, with the other columns and the labels repeated.

    Several columns go side by side, so in each row their lists must be equally long. An empty or
    null list gives one row with a null, or none unless `keep_empty`.
    """
    keep_empty = as_flag("keep_empty", keep_empty)
    lists = {name: _as_lists(self[name], f"column {name!r}") for name in as_names(self, columns)}
    if not lists:
        raise ValueError("explode() needs at least one column")
    first, *others = lists
    for other in others:
        if (row := _core.explode_mismatch(lists[first], lists[other])) is not None:
            raise ValueError(
                f"columns {first!r} and {other!r} have lists of different lengths in row {row}; "
                "for every pair of items, explode one and then the other"
            )
    repeated = _core.explode_rows(self.drop(lists), lists[first], keep_empty)
    items = {name: _core.explode_items(column, keep_empty) for name, column in lists.items()}
    return with_columns(
        repeated, {name: items[name] if name in items else repeated[name] for name in self.columns}
    )


@method(Column, name="explode")
def explode_values(self: Column, *, keep_empty: bool = True) -> Column:
    """The items of all the lists. An empty or null list gives a null, or nothing."""
    return _core.explode_items(_as_lists(self, "this column"), as_flag("keep_empty", keep_empty))


def _as_lists(column: Column, called: str) -> Column:
    if column.dtype == dt.null:
        return Column(column, dt.List(dt.null))
    if not isinstance(column.dtype, dt.List | dt.Map):
        raise TypeError(f"explode() needs lists or maps, but {called} is {column.dtype}")
    return column
