"""`column.list`. The items of all the lists are one column, so work on them is work on a column."""

import builtins
import re
from collections.abc import Callable
from typing import Any, Literal, SupportsIndex

import numpy as np

from torchframe import dtypes as dt
from torchframe._arguments import NotOfThisType, as_integer, as_slice, as_text, misfit
from torchframe._core import (
    Column,
    DataFrame,
    column_from_parts,
    column_parts,
    frame_from_struct,
    lists_count,
    lists_filter,
    lists_get,
    lists_slice,
)
from torchframe._transform import as_rows

__all__ = ["Flattened", "ListMethods"]

_Compile = Literal["auto", "always", "never"]
_NaAction = Literal["ignore"] | None

_WITHOUT_OPERATORS = (dt.List, dt.Map, dt.Struct, dt.Carried)


class Flattened:
    """Lists as their items, without any that Arrow lets a null list hide."""

    def __init__(self, lists: Column) -> None:
        self.lists = lists_slice(lists, slice(None)) if lists.null_count else lists
        self._format, _, self._validity, self._offsets, _, children = column_parts(self.lists)
        (self.items,) = children.values()

    def refilled(self, items: Column | DataFrame) -> Column:
        """The same lists, of other items."""
        if isinstance(items, DataFrame):
            items = Column(items.reset_index(drop=True))
        layout = self._format, len(self.lists), self._validity, self._offsets
        return column_from_parts(*layout, None, {"item": items})

    def map(self, function: Callable[[Any], Any], **options: Any) -> Any:
        try:
            return self.items.map(function, **options)
        except Exception as error:
            self._locate(error)
            raise

    def _locate(self, error: Exception) -> None:
        """`map` names a row of the items, and the caller knows only those of the lists."""
        named = re.match(r"(?:In )?row (\d+)", getattr(error, "__notes__", [str(error)])[-1])
        if named and (position := int(named[1])) < len(self.items):
            offsets = np.frombuffer(self._offsets, np.int64, len(self.lists) + 1)
            row = int(np.searchsorted(offsets, position, side="right")) - 1
            error.add_note(
                f"Row {position} of all the items is item {position - offsets[row]} "
                f"of the list in row {row}."
            )


class ListMethods:
    """Operations on a column of lists. A null list gives null."""

    __slots__ = ("_column",)
    __iter__ = None  # or __getitem__ would make it an endless sequence

    def __init__(self, column: Column) -> None:
        if column.dtype == dt.null:
            column = Column(column, dt.List(dt.null))
        if not isinstance(column.dtype, dt.List):
            raise NotOfThisType(f".list needs a column of lists, not of {column.dtype}")
        self._column = column

    # ---- Positions ----

    def length(self) -> Column:
        """The number of items, null ones included."""
        return lists_count(self._column)

    len = length

    def get(self, i: SupportsIndex) -> Column:
        """The item at position `i`, or null if there is none."""
        return lists_get(self._column, as_integer("i", i))

    def slice(
        self,
        start: SupportsIndex | None = None,
        stop: SupportsIndex | None = None,
        step: SupportsIndex | None = None,
    ) -> Column:
        """`items[start:stop:step]` of each list."""
        return lists_slice(self._column, as_slice(start, stop, step))

    def __getitem__(self, key: SupportsIndex | builtins.slice) -> Column:
        if isinstance(key, builtins.slice):
            return self.slice(key.start, key.stop, key.step)
        return self.get(key)

    # ---- Values ----

    def join(self, sep: str) -> Column:
        """Each list's strings with `sep` between them; null if one of them is."""
        sep, flat = as_text("sep", sep), Flattened(self._column)
        if flat.items.dtype not in (dt.string, dt.null):
            raise TypeError(
                f"join needs lists of strings, not of {flat.items.dtype}; use .list.map(str) first"
            )
        lists = flat.refilled(Column(flat.items, dt.string))
        has_nulls = flat.items.null_count > 0
        joined: Column = lists.map(
            lambda items: None if has_nulls and None in items else sep.join(items),
            dtype=dt.string,
            na_action="ignore",
        )
        return joined

    def contains(self, item: object) -> Column:
        """Whether each list has an item equal to this one. `None` looks for a null item."""
        flat = Flattened(self._column)
        return lists_count(flat.lists, _equal(flat.items, item)) > 0

    # ---- Functions ----

    def map(
        self,
        fn: Callable[[Any], Any] | dict[Any, Any],
        *,
        dtype: dt.DType | None = None,
        na_action: _NaAction = None,
        compile: _Compile = "auto",
    ) -> Column:
        """`[fn(item) for item in items]` of each list. `dtype` is the result's, so it is a List.

        `na_action` is about null items. Tuples and dicts become structs.
        """
        flat, options = Flattened(self._column), {"na_action": na_action, "compile": compile}
        return flat.refilled(flat.map(fn, dtype=_item_type(dtype), **options))  # type: ignore[arg-type]

    def filter(
        self, fn: Callable[[Any], Any], *, na_action: _NaAction = None, compile: _Compile = "auto"
    ) -> Column:
        """`[item for item in items if fn(item)]` of each list. "ignore" drops null items."""
        _require_callable(fn)
        flat, options = Flattened(self._column), {"na_action": na_action, "compile": compile}
        return lists_filter(
            flat.lists, flat.map(lambda x: bool(fn(x)), dtype=dt.boolean, **options)
        )

    def vmap(self, fn: Callable[[Any], Any], *, dtype: dt.DType | None = None) -> Column:
        """Calls `fn` once, with the items of all the lists, for as many again.

        It gets a column, or a frame if the items are structs.
        """
        _require_callable(fn)
        flat, item_type = Flattened(self._column), _item_type(dtype)
        frame = frame_from_struct(flat.items)
        value = fn(flat.items if frame is None else frame)
        return flat.refilled(as_rows("vmap", value, len(flat.items), item_type))


def _require_callable(fn: object) -> None:
    if not callable(fn):
        raise misfit("fn", "a function", fn)


def _item_type(dtype: object) -> dt.DType | None:
    if dtype is None or isinstance(dtype, dt.List):
        return dtype and dtype.item
    if isinstance(dtype, dt.DType):
        raise TypeError(f"dtype is that of the result, which has lists; write List({dtype})")
    raise misfit("dtype", "a List type", dtype)


def _equal(items: Column, item: object) -> Column:
    """A boolean for each item."""
    equal: Column
    if item is None:
        equal = items.map(lambda x: x is None, dtype=dt.boolean)
    elif isinstance(items.dtype, _WITHOUT_OPERATORS):
        equal = items.map(lambda x: x == item, dtype=dt.boolean, na_action="ignore")
    elif hasattr(item, "__len__") and not isinstance(item, str | bytes):
        raise misfit("item", "one value", item)
    else:
        try:
            equal = items == item
        except TypeError:
            raise TypeError(
                f"cannot look for {item!r} ({type(item).__name__}) in lists of {items.dtype}"
            ) from None
    return equal
