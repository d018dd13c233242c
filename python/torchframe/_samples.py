"""Whatever users hold their numbers in, as something that the distance statistics read in place.

That is a frame, a flat column, or a plain NumPy vector or matrix of native numbers.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from torchframe import _core, dtypes
from torchframe._core import Column, DataFrame
from torchframe._exchange import arrow, dlpack, numpy_in, numpy_out, pandas_in
from torchframe._exchange.common import is_instance
from torchframe._types import Array

__all__ = ["convert"]

_Sample = Array | Column | DataFrame


def convert(data: Any, name: str) -> _Sample:
    """An error gains the name of the argument."""
    if isinstance(data, str | bytes):
        raise TypeError(f"{name} is text, but distances need numbers")
    try:
        return _convert(data)
    except (TypeError, ValueError, OverflowError) as error:
        if type(error) not in (TypeError, ValueError, OverflowError):
            raise
        cause, _, remedy = str(error).partition("; ")  # most remedies are for other calls
        remedy = f"; {remedy}" if "astype" in remedy else ""
        raise type(error)(f"cannot read {name} as numbers: {cause}{remedy}") from None


def _convert(data: Any) -> _Sample:
    if isinstance(data, DataFrame):
        return data
    if isinstance(data, Column):
        return _from_column(data)
    if isinstance(data, np.ndarray):
        return _from_array(data)
    if pandas_in.is_frame(data):
        repeated = len(set(map(str, data.columns))) < data.shape[1]
        named = data.set_axis(range(data.shape[1]), axis=1) if repeated else data
        return pandas_in.frame(named.reset_index(drop=True), copy=False)
    if pandas_in.is_column(data):
        return _from_column(pandas_in.column(data, copy=False))
    if arrow.is_exporter(data):
        imported = arrow.from_arrow(data)
        return _from_column(imported) if isinstance(imported, Column) else imported
    if dlpack.is_tensor(data):
        return _from_array(dlpack.as_array(_plain_tensor(data)))
    if hasattr(data, "__array__"):
        return _from_array(np.asanyarray(data))
    first = data[0] if isinstance(data, Sequence) and data else None
    if isinstance(data, Mapping):
        return DataFrame(data)
    if isinstance(first, list | tuple | np.ndarray):
        return _from_objects(data, DataFrame)
    if is_instance(first, "torch", "Tensor"):
        return _convert(sys.modules["torch"].stack(tuple(data)))
    return _from_objects(list(data) if isinstance(data, Iterator) else data, Column)


def _from_objects(data: Any, build: Callable[[Any], Column | DataFrame]) -> _Sample:
    """A NaN among long integers would round them all to floats, so it becomes a null."""
    built = build(data)
    columns = [built] if isinstance(built, Column) else [built[name] for name in built.columns]
    floats = (column.to_numpy(fill=0.0) for column in columns if column.dtype == dtypes.float64)
    has_objects = getattr(data, "dtype", object) == object  # noqa: E721
    if has_objects and any(
        (abs(values) >= 2.0**53).any() and np.isnan(values).any() for values in floats
    ):
        cells = np.array(data, object)
        cells[cells != cells] = None
        built = build(cells)
    return _from_column(built) if isinstance(built, Column) else built


def _plain_tensor(tensor: Any) -> Any:
    """Without what DLPack or NumPy would refuse: a gradient, or a float that NumPy lacks."""
    if not is_instance(tensor, "torch", "Tensor"):
        return tensor
    narrow = tensor.is_floating_point() and tensor.element_size() < 4
    plain = (tensor.float() if narrow else tensor).detach().resolve_neg()
    return plain.cpu() if plain.is_cuda else plain  # which needs no CuPy


def _from_array(array: Array) -> _Sample:
    if array.ndim not in (1, 2):
        raise ValueError(f"its shape must be (n,) or (n, d), not {array.shape}")
    if array.dtype.kind in "biuf" and array.itemsize <= 8 and not hasattr(array, "mask"):
        half = array.dtype.char == "e"
        return np.asarray(array, np.float32 if half else array.dtype.newbyteorder("="))
    return _from_objects(array, Column if array.ndim == 1 else DataFrame)


def _from_column(column: Column) -> _Sample:
    """Structs give an axis for each field, and lists of one length an axis for each place."""
    if (fields := _core.frame_from_struct(column)) is not None:
        return fields
    if not isinstance(column.dtype, dtypes.List):
        return column
    _, n_rows, _, values, _, children = _core.column_parts(column)
    (items,) = children.values()
    offsets = np.frombuffer(values, np.int64, n_rows + 1)
    missing = numpy_out.unpack(column)[1]
    lengths = np.diff(offsets) if missing is None else np.diff(offsets)[~missing]
    width = int(lengths.max(initial=0))
    if (lengths != width).any():
        raise ValueError(f"its lists must have one length, not from {lengths.min()} to {width}")
    places = (numpy_in.column(offsets[:-1] + k, False, missing) for k in range(width))
    axes = {str(k): _core.decode_dictionary(place, items) for k, place in enumerate(places)}
    return _core.frame_from_parts(axes, n_rows)
