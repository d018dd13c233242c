"""Column(..., device="gpu") and DataFrame(..., device="gpu").

The host's constructors read and check everything. What is on the device already stays there: they
are shown a blank of its length in its place.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame, frame_from_parts
from torchframe._gpu import runtime
from torchframe._gpu.data import (
    GpuColumn,
    GpuFrame,
    Table,
    cells_of,
    frame_of,
    is_long,
    parts_of,
    suits_device,
)
from torchframe._gpu.dlpack import as_column, as_columns
from torchframe._parts import nulls

__all__ = ["make_column", "make_frame"]


def make_column(data: object, dtype: dt.DType | None) -> GpuColumn:
    runtime.current()
    column = as_column(data)
    if column is None or (dtype is not None and dtype != column.dtype):
        column = GpuColumn(Column(data, dtype))
    _send([column])
    return column


def make_frame(data: Any, dtype: dt.DType | None, names: Any, index: object) -> GpuFrame:
    runtime.current()
    frame = None if dtype is not None else _keeping_cells(data, names, index)
    if frame is None:
        frame = GpuFrame(Table(DataFrame(data, dtype, columns=names, index=index)))
    if is_long(len(frame)):
        _send(parts_of(frame).columns.values())
    return frame


def _send(columns: Iterable[GpuColumn]) -> None:
    for column in columns:
        if is_long(len(column)) and suits_device(column.dtype):
            cells_of(column)


def _blank(column: GpuColumn) -> Column:
    return nulls(len(column))


def _keeping_cells(data: Any, names: Any, index: object) -> GpuFrame | None:
    """None if no column of `data` is on the GPU."""
    labels = as_column(index)
    if (matrix := as_columns(data)) is not None:
        named = DataFrame(np.empty((0, len(matrix))), columns=names).columns
        data, names = dict(zip(named, matrix, strict=True)), None
    if isinstance(data, GpuFrame):
        parts = parts_of(data)
        kept, model = parts.columns, frame_from_parts(*parts.convert(_blank, len(data)))
        labels = parts.labels if index is None else labels
    elif type(data) is dict:
        kept = {name: x for name, value in data.items() if (x := as_column(value)) is not None}
        if not kept:
            return None
        model = data | {name: _blank(column) for name, column in kept.items()}  # type: ignore[assignment]
    else:
        return None
    if index is not None and labels is not None:
        index = _blank(labels)
    made = parts_of(DataFrame(model, columns=names, index=index))
    columns = {name: kept.get(name, column) for name, column in made.columns.items()}
    return frame_of(
        made._replace(columns=columns, labels=made.labels if labels is None else labels)
    )
