"""A frame's names, labels and shape, and changes to them. None of this touches a row."""

from collections.abc import Callable
from typing import Any

from torchframe import _core
from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame
from torchframe._gpu import cells, subsets
from torchframe._gpu.data import (
    GpuColumn,
    GpuFrame,
    Parts,
    Table,
    adopt,
    column_of,
    fetch,
    frame_of,
    is_long,
    parts_of,
    suits_device,
)
from torchframe._gpu.diversion import instead_of
from torchframe._gpu.dlpack import as_column
from torchframe._methods import method
from torchframe._operators import is_scalar

__all__ = ["rearrange"]

_NO_ROWS = Column([])


def rearrange(frame: GpuFrame, change: Callable[[DataFrame], DataFrame]) -> GpuFrame:
    """Applies a change that moves whole columns, by watching it move a row of their numbers."""
    if frame._table.parts is None and not is_long(len(frame)):
        return GpuFrame(Table(change(fetch(frame))))
    columns: list[GpuColumn] = []

    def number(column: GpuColumn) -> Column:
        columns.append(column)
        return Column([len(columns) - 1])

    moved = change(_core.frame_from_parts(*parts_of(frame).convert(number, 1)))
    return frame_of(Parts(*_core.frame_parts(moved)).convert(lambda x: columns[x[0]], len(frame)))


# ---- Attributes ----


def _attribute(function: Callable[[Any], Any]) -> None:
    setattr(GpuFrame, function.__name__, property(function))


@_attribute
def columns(self: GpuFrame) -> list[str]:
    return list(parts_of(self).columns)


@_attribute
def dtypes(self: GpuFrame) -> dict[str, dt.DType]:
    return {name: column.dtype for name, column in parts_of(self).columns.items()}


@_attribute
def dtype(self: Any) -> dt.Struct:
    return _core.make_struct(tuple(self.dtypes.items()))


@_attribute
def shape(self: GpuFrame) -> tuple[int, int]:
    return len(self), len(parts_of(self).columns)


@_attribute
def null_count(self: GpuFrame) -> int:
    return sum(column.null_count for column in parts_of(self).columns.values())


@_attribute
def index(self: GpuFrame) -> Any:
    return parts_of(self).labels


@_attribute
def _index_name(self: GpuFrame) -> str | None:
    return parts_of(self).labels_name


@_attribute
def loc(self: GpuFrame) -> "_Locator":
    return _Locator(fetch(self).loc)


class _Locator:
    def __init__(self, on_host: Any) -> None:
        self._on_host = on_host

    def __getitem__(self, labels: object) -> Any:
        return adopt(self._on_host[fetch(labels)])


# ---- Methods ----


@method(GpuFrame)
def __contains__(self: GpuFrame, name: object) -> bool:
    return isinstance(name, str) and name in parts_of(self).columns


@method(GpuFrame)
def copy(self: GpuFrame) -> GpuFrame:
    return GpuFrame(self._table)


@method(GpuFrame)
def set_index(self: GpuFrame, name: str, /) -> GpuFrame:
    return rearrange(self, lambda frame: frame.set_index(name))


@method(GpuFrame)
def reset_index(self: GpuFrame, *, drop: bool = False, name: str | None = None) -> GpuFrame:
    return rearrange(self, lambda frame: frame.reset_index(drop=drop, name=name))


@method(GpuFrame)
def __delitem__(self: GpuFrame, name: str) -> None:
    def without(frame: DataFrame) -> DataFrame:
        del frame[name]
        return frame

    self._table = rearrange(self, without)._table


@method(GpuFrame)
def __setitem__(self: GpuFrame, name: str, value: object) -> None:
    if is_long(len(self)):
        column = _as_rows(name, value, len(self))
        parts = parts_of(self)  # only now, as reading the value may have changed the frame
        self._table = Table(
            None, parts._replace(columns=parts.columns | {str.__str__(name): column})
        )
    else:
        frame = fetch(self)
        frame[name] = value
        self._table = Table(frame)


def _as_rows(name: str, value: object, n_rows: int) -> GpuColumn:
    """The column that assigning `value` makes."""

    def assigned(length: int) -> Column:
        holder = _core.frame_from_parts({}, length)
        holder[name] = value
        return holder[name]

    _core.frame_from_parts({}, 0)[name] = _NO_ROWS  # which checks the name
    column = as_column(value)
    if column is not None and len(column) == n_rows:
        return column
    if is_scalar(value) and suits_device((one := assigned(1)).dtype):
        return column_of(subsets.repeat(cells.upload(one), n_rows))
    return GpuColumn(assigned(n_rows))


# ---- For the methods that both devices share ----


@instead_of(_core.frame_parts)
def _frame_parts(frame: object) -> Any:
    if not isinstance(frame, GpuFrame):
        return NotImplemented
    parts = parts_of(frame)
    return dict(parts.columns), *parts[1:]


@instead_of(_core.frame_from_parts)
def _frame_from_parts(
    columns: dict[str, Any], n_rows: int, labels: Any = None, labels_name: str | None = None
) -> Any:
    given = [*columns.values(), *([] if labels is None else [labels])]
    if not all(isinstance(column, Column) and len(column) == n_rows for column in given):
        return NotImplemented
    # The host checks the names, and makes them plain strs.
    names = _core.frame_from_parts(dict.fromkeys(columns, _NO_ROWS), 0).columns
    named = dict(zip(names, map(adopt, columns.values()), strict=True))
    return frame_of(Parts(named, n_rows, adopt(labels), None if labels is None else labels_name))


@instead_of(_core.distinct_types)
def _distinct_types(data: Any) -> set[dt.DType]:
    return {data.dtype} if isinstance(data, Column) else set(data.dtypes.values())
