"""Rows laid out group after group, as the kernels of csrc/window take them, and back again."""

from collections.abc import Callable
from typing import cast

from torchframe import dtypes as dt
from torchframe._cached import cached_property
from torchframe._core import Column, DataFrame, Groups, frame_from_parts, frame_parts, invert_rows
from torchframe._expressions.columns import choose
from torchframe._parts import row_numbers

__all__ = ["Kernel", "Partition", "on_host"]

Runs = tuple[Column, Column]  # values, and where each group's end
Kernel = Callable[[Runs], Column]


def on_host(column: Column) -> Column:
    return column if column.device == "cpu" else column.to("cpu")


def _frame(**columns: Column) -> DataFrame:
    return frame_from_parts(columns, len(next(iter(columns.values()))))


class Partition:
    """The groups that `keys` make, or without keys one group of all the rows.

    With `drop_null`, a row that has a null key is in no group, and its result is null.
    """

    def __init__(self, keys: DataFrame | None = None, drop_null: bool = False) -> None:
        self._keys = None if keys is None else DataFrame(keys)  # on the host
        self._drop_null = drop_null

    @cached_property
    def _groups(self) -> Groups:
        assert self._keys is not None
        return Groups(self._keys)

    @cached_property
    def _rows(self) -> Column:
        assert self._keys is not None
        return self._groups.gather(_frame(row=row_numbers(len(self._keys))))["row"]

    @cached_property
    def _places(self) -> Column:
        return invert_rows(self._rows)

    @cached_property
    def _sizes(self) -> Column:
        return self._groups.reduce(("size", self._rows, 0, ""))[0]

    @cached_property
    def _dropped(self) -> Column | None:
        dropped = None
        if self._drop_null and self._keys is not None:
            for key in frame_parts(self._keys)[0].values():
                if key.null_count:
                    dropped = key.is_null() if dropped is None else dropped | key.is_null()
        return dropped

    @property
    def is_whole(self) -> bool:
        return self._keys is None

    @property
    def drops_rows(self) -> bool:
        return self._dropped is not None

    def _ends(self, length: int) -> Column:
        if self._keys is None or not length:
            return Column([length] if length else [], dt.int64)
        return self._sizes.cumsum()

    def _without_dropped(self, column: Column) -> Column:
        if self._dropped is None:
            return column
        return cast(Column, choose(self._dropped, None, column))

    def run(self, kernel: Kernel, column: Column) -> Column:
        """Gives `kernel` each group's values in the order of their rows."""
        values, ends = self._without_dropped(on_host(column)), self._ends(len(column))
        if len(ends) <= 1:
            result = kernel((values, ends))
        else:
            result = kernel((values.take(self._rows), ends)).take(self._places)
        return result.to(column.device)

    def run_sorted(self, kernel: Kernel, column: Column, ascending: bool) -> Column:
        """Gives `kernel` each group's values in their own order, with the nulls last."""
        values, ends = self._without_dropped(on_host(column)), self._ends(len(column))
        table = _frame(value=values, row=row_numbers(len(column)))
        if len(ends) <= 1:
            table = table.sort("value", ascending=ascending)
        else:
            table["group"] = self._groups.spread(_frame(group=row_numbers(len(ends))))["group"]
            table = table.sort(["group", "value"], ascending=[True, ascending])
        return kernel((table["value"], ends)).take(invert_rows(table["row"])).to(column.device)

    def count_earlier(self) -> Column:
        """For each row, how many of its group's come before it."""
        starts = self._groups.spread(_frame(start=self._sizes.cumsum() - self._sizes))["start"]
        return self._without_dropped(self._places - starts)
