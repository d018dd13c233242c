"""[], take, head and tail. A key that is at fault goes to the host, which words the error."""

import operator
from typing import Any

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import Column, frame_from_parts
from torchframe._gpu import subsets
from torchframe._gpu.data import GpuColumn, GpuFrame, cells_of, fetch, is_long, parts_of
from torchframe._gpu.dlpack import as_column
from torchframe._gpu.frames import rearrange
from torchframe._gpu.methods import call_on_host
from torchframe._methods import method
from torchframe._types import INTEGERS

__all__ = ["choose"]

_NO_ROWS = Column([])

_Data = GpuColumn | GpuFrame


@method(GpuColumn, GpuFrame)
def __getitem__(self: _Data, key: Any) -> Any:
    if isinstance(self, GpuFrame):
        if isinstance(key, str):
            columns = parts_of(self).columns
            return columns[key] if key in columns else rearrange(self, lambda x: x[key])  # type: ignore[arg-type, return-value]
        if isinstance(key, list) and key and isinstance(key[0], str):
            return rearrange(self, lambda frame: frame[key])
    if not is_long(len(self)):
        return call_on_host("__getitem__", self, key)
    if isinstance(key, slice):
        _NO_ROWS[key]  # the CPU words the error of a bad slice
        return _by_range(self, range(len(self))[key])
    if isinstance(key, int | np.integer) and not isinstance(key, bool):
        return _at(self, int(key))
    rows = _as_rows(key)
    if rows is not None and rows.dtype == dt.boolean and len(rows) == len(self):
        return choose(self, rows)
    taken = _by_positions(self, rows)
    return call_on_host("__getitem__", self, key) if taken is None else taken


@method(GpuColumn, GpuFrame)
def take(self: _Data, positions: object, /) -> Any:
    taken = _by_positions(self, _as_rows(positions)) if is_long(len(self)) else None
    return call_on_host("take", self, positions) if taken is None else taken


@method(GpuColumn, GpuFrame)
def head(self: Any, n: int = 5) -> Any:
    return self[: operator.index(n)]


@method(GpuColumn, GpuFrame)
def tail(self: Any, n: int = 5) -> Any:
    count = operator.index(n)
    return self[-count:] if count else self[:0]


def choose(data: _Data, mask: GpuColumn | Column) -> Any:
    """The rows in which a boolean column of as many is true."""
    flags = cells_of(mask)
    return subsets.take(data, subsets.find_flags(flags.values, flags.valid))


def _as_rows(key: Any) -> GpuColumn | Column | None:
    """A mask or positions, from a key that can be read twice."""
    if isinstance(key, list | range | np.ndarray) and getattr(key, "ndim", 1) == 1:
        return Column(key)
    return key if type(key) is Column else as_column(key)


def _at(data: _Data, position: int) -> Any:
    frame_from_parts({}, len(data))[position]  # an IndexError, if there is no such row
    host = data._host if isinstance(data, GpuColumn) else data._table.host
    if host is not None:
        return host[position]
    row = position % len(data)
    return fetch(subsets.cut(data, row, row + 1))[0]


def _by_range(data: _Data, rows: range) -> Any:
    if rows.step == 1 or len(rows) <= 1:
        start = rows.start if rows else 0
        return subsets.cut(data, start, start + len(rows))
    return subsets.take(data, subsets.count_up(rows))


def _by_positions(data: _Data, rows: GpuColumn | Column | None) -> Any:
    if rows is None or rows.dtype not in INTEGERS or rows.null_count:
        return None
    positions = subsets.check_positions(cells_of(rows), len(data))
    return None if positions is None else subsets.take(data, positions)
