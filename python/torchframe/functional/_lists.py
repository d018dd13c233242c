"""firstx; and how the other steps reach the items of lists, at any depth."""

from collections.abc import Callable

from torchframe import dtypes as dt
from torchframe._accessors.lists import Flattened
from torchframe._arguments import as_whole, misfit
from torchframe._core import Column
from torchframe._expressions import deferrable

__all__ = ["firstx", "item_type", "items_of", "on_items"]


@deferrable(by_row=True)
def firstx(column: Column, num_to_copy: int) -> Column:
    """The first `num_to_copy` items of each list, or all of a shorter one."""
    if item_type(column) == column.dtype != dt.null:
        raise TypeError(f"firstx() needs lists, not {column.dtype}")
    return column.list.slice(0, as_whole("num_to_copy", num_to_copy))


def item_type(column: Column) -> dt.DType:
    if not isinstance(column, Column):
        raise misfit("column", "a Column", column)
    dtype = column.dtype
    while isinstance(dtype, dt.List):
        dtype = dtype.item
    return dtype


def items_of(column: Column) -> Column:
    while isinstance(column.dtype, dt.List):
        column = column.explode(keep_empty=False)
    return column


def on_items(column: Column, step: Callable[[Column], Column]) -> Column:
    if not isinstance(column.dtype, dt.List):
        return step(column)
    flat = Flattened(column)
    return flat.refilled(on_items(flat.items, step))
