"""A column's values in device memory."""

from functools import cache
from typing import NamedTuple

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import TYPE_NAMES, Column, column_from_parts, column_parts
from torchframe._exchange.common import NUMBER_DTYPES, unpack_bits
from torchframe._gpu import runtime
from torchframe._gpu.runtime import Vector
from torchframe._types import Array

__all__ = ["Cells", "download", "layout_of", "model_of", "storage_of", "upload"]


@cache
def _format(dtype: dt.DType) -> str:
    return column_parts(Column([], dtype))[0]


@cache
def storage_of(dtype: dt.DType) -> np.dtype[np.generic] | None:
    """How a device holds values of this type; None if they stay on the host."""
    if isinstance(dtype, dt.Timestamp | dt.Duration):
        return np.dtype(np.int64)
    return np.dtype(np.int32) if dtype == dt.date else NUMBER_DTYPES.get(_format(dtype))


@cache
def layout_of(storage: np.dtype[np.generic]) -> int:
    """The tf_type_id by which tf_number_get and tf_number_set handle such values."""
    return TYPE_NAMES.index("uint8" if storage.kind == "b" else storage.name)


def model_of(dtype: dt.DType, has_nulls: bool) -> Column:
    """Two rows on the host, for which anything compiles as it does for all such columns."""
    return column_from_parts(_format(dtype), 2, b"\x01" if has_nulls else None, bytes(16))


class Cells(NamedTuple):
    """They never change once filled. Under a null is anything."""

    dtype: dt.DType
    values: Vector
    valid: Vector | None = None  # of booleans; None exactly if there are no nulls
    null_count: int = 0

    @property
    def length(self) -> int:
        return len(self.values)

    @property
    def layout(self) -> int:
        return layout_of(self.values.dtype)


def upload(column: Column) -> Cells:
    _, length, validity, values, _, _ = column_parts(column)
    storage = storage_of(column.dtype)
    assert storage is not None
    array = (
        unpack_bits(values, length)
        if storage.kind == "b"
        else np.frombuffer(values, storage, length)
    )
    valid = runtime.upload(unpack_bits(validity, length)) if column.null_count else None
    return Cells(column.dtype, runtime.upload(array), valid, column.null_count)


def download(cells: Cells) -> Column:
    values = runtime.download(cells.values)
    validity = None if cells.valid is None else _pack(runtime.download(cells.valid))
    stored = _pack(values) if cells.dtype == dt.boolean else values
    return column_from_parts(_format(cells.dtype), cells.length, validity, stored)


def _pack(flags: Array) -> Array:
    return np.packbits(flags, bitorder="little")
