"""From the columns of a frame to the tensors of a batch.

That takes two steps. A frame is *packed* once into parts: checked, converted, and laid out row by
row. The rows of a batch are then gathered from each part, and *unpacked* into tensors.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from torch import as_tensor, from_numpy

from torchframe import dtypes as dt
from torchframe._accessors.lists import Flattened
from torchframe._arguments import as_whole, misfit
from torchframe._core import Column, DataFrame, column_parts, pad_lists, stack_columns
from torchframe._tensors import (
    ZERO,
    as_filler,
    as_number_type,
    first_null,
    refuse_nulls,
    require_numbers,
    stack,
)
from torchframe._types import NUMBERS, Array
from torchframe.pytorch._batches import Batch, PackedList, WithPresence
from torchframe.pytorch._fields import Field, Matrix, Padded, Request, convert_each, read_fields

__all__ = ["Layout", "Parts", "to_batch"]


Parts: TypeAlias = tuple[Array | Column, ...]  # on a GPU, the arrays are tensors already
_Wrap: TypeAlias = Callable[[Any], Any]  # from an array to a tensor

_ASK_FOR_PRESENCE = "use fill_null or drop_null, or ask for the field as WithPresence(...)"


def to_batch(frame: DataFrame, *, fields: Mapping[str, Field]) -> Batch:
    """All the rows of a frame as one batch, like those of a `Dataset` with these `fields`."""
    if not isinstance(frame, DataFrame):
        raise misfit("frame", "a DataFrame", frame)
    layout = Layout(read_fields(fields), frame)
    return layout.unpack(layout.pack(frame))


class Layout:
    """The fields of a batch, checked against the types of a frame."""

    def __init__(self, requests: Mapping[str, Request], schema: DataFrame) -> None:
        self._packers = convert_each(lambda request: _packer(request, schema), requests)
        self.device: str | None = None  # torch's name for a GPU
        if schema.device == "gpu":
            from torchframe._gpu.tensors import torch_device

            self.device = torch_device()

    def pack(self, frame: DataFrame) -> Parts:
        return tuple(part for packer in self._packers.values() for part in packer.pack(frame))

    def unpack(self, parts: Iterable[Array | Column]) -> Batch:
        """The tensors take over the arrays."""
        batch, remaining = Batch(), iter(parts)
        wrap = partial(as_tensor, device=self.device) if self.device else from_numpy
        for key, packer in self._packers.items():
            batch[key] = packer.unpack(remaining, wrap)
        return batch


# ---- Numbers ----


class _Numbers(NamedTuple):
    names: list[str]
    dtype: dt.DType
    is_vector: bool
    with_presence: bool

    def pack(self, frame: DataFrame) -> list[Array]:
        columns = frame[self.names]
        if not self.with_presence:
            refuse_nulls(columns, _ASK_FOR_PRESENCE)
        parts = [stack(columns, self.dtype, ZERO)]
        if self.with_presence:
            parts.append(_presence(columns))
        return [part.reshape(-1) for part in parts] if self.is_vector else parts

    def unpack(self, parts: Iterator[Any], wrap: _Wrap) -> Any:
        values = wrap(next(parts))
        return WithPresence(values, wrap(next(parts))) if self.with_presence else values


def _presence(data: DataFrame | Column) -> Array:
    flags = stack_columns(data.is_null(), dt.boolean, ZERO)
    flags ^= True
    return flags


# ---- Lists ----


class _Lists(NamedTuple):
    """They stay a column until they are unpacked, since padding could multiply their size."""

    name: str
    dtype: dt.DType
    length: int | None  # to pad to
    filler: bytes
    with_presence: bool

    def pack(self, frame: DataFrame) -> list[Column]:
        if not self.with_presence:
            refuse_nulls(frame[[self.name]], _ASK_FOR_PRESENCE)
        lists = Column(frame[self.name])  # on the host
        flat = Flattened(lists if self.length is None else lists.list.slice(0, self.length))
        if flat.items.null_count and not (self.with_presence and self.length is not None):
            ends = flat.lists.list.length().fill_null(0).cumsum().to_numpy()
            row = np.searchsorted(ends, first_null(flat.items), side="right")
            raise ValueError(
                f"column {self.name!r}: the list in row {row} has a null item, which a tensor "
                "cannot be; replace such items with .list.map, or ask for the field as "
                "WithPresence(Padded(...))"
            )
        return [flat.lists]

    def unpack(self, parts: Iterator[Any], wrap: _Wrap) -> Any:
        lists = next(parts)
        _, n_rows, _, offsets, _, children = column_parts(lists)
        (items,) = children.values()
        values = stack_columns(items, self.dtype, self.filler)
        if self.length is None:
            offsets = np.frombuffer(offsets, np.int64, n_rows + 1).copy()
            packed = PackedList(wrap(offsets), wrap(values))
            return WithPresence(packed, wrap(_presence(lists))) if self.with_presence else packed
        matrix = wrap(pad_lists(lists, values, self.length, self.filler))
        if not self.with_presence:
            return matrix
        return WithPresence(matrix, wrap(pad_lists(lists, _presence(items), self.length, ZERO)))


# ---- Types ----


def _packer(request: Request, schema: DataFrame) -> _Numbers | _Lists:
    field, names, with_presence = request
    types = schema[names].dtypes
    if isinstance(field, Matrix):
        require_numbers(types)
        return _Numbers(names, as_number_type(field.dtype), False, with_presence)
    ((name, dtype),) = types.items()
    if not isinstance(dtype, dt.List):
        if isinstance(field, Padded):
            raise TypeError(f"column {name!r}: Padded needs lists, not {dtype}")
        return _Numbers(names, _own_type(name, dtype), True, with_presence)
    if isinstance(dtype.item, dt.List):
        raise TypeError(f"column {name!r}: a field's lists hold numbers, not {dtype.item}")
    item = _own_type(name, dtype.item)
    if not isinstance(field, Padded):
        return _Lists(name, item, None, ZERO, with_presence)
    length = as_whole("length", field.length, least=1)
    return _Lists(name, item, length, as_filler(field.fill, item), with_presence)


def _own_type(name: str, dtype: dt.DType) -> dt.DType:
    require_numbers({name: dtype})
    if dtype not in NUMBERS:
        raise TypeError(f"column {name!r} has no values to show its type; cast it to one")
    return dtype
