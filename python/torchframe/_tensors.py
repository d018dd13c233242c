"""`to_tensor`, and the arrays behind every tensor. torch is imported only once one is asked for."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from torchframe import dtypes as dt
from torchframe._accessors.lists import Flattened
from torchframe._arguments import misfit
from torchframe._core import Column, DataFrame, distinct_types, stack_columns
from torchframe._methods import method
from torchframe._types import FLOATS, NUMBERS, Array, is_time

__all__ = [
    "ZERO",
    "as_filler",
    "as_number_type",
    "first_null",
    "import_torch",
    "refuse_nulls",
    "require_numbers",
    "stack",
]

ZERO = bytes(8)  # as a filler, of any type

_BY_NAME = {"bool" if dtype == dt.boolean else str(dtype): dtype for dtype in NUMBERS}
_STACKABLE = NUMBERS | {dt.null}
_PASS_FILL = "pass fill= to stand for them"


@cache
def import_torch() -> Any:
    try:
        import torch
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise ModuleNotFoundError(
            "tensors need PyTorch; install it with: pip install torch", name="torch"
        ) from None
    return torch


@cache
def _by_torch_type() -> dict[object, dt.DType]:
    torch = import_torch()
    return {getattr(torch, name): dtype for name, dtype in _BY_NAME.items() if hasattr(torch, name)}


# ---- Checks ----


def as_number_type(dtype: object) -> dt.DType:
    """Our type for a torch.dtype, or for one of ours."""
    if isinstance(dtype, import_torch().dtype):
        found = _by_torch_type().get(dtype)
    elif isinstance(dtype, dt.DType):
        found = dtype
    else:
        raise misfit("dtype", "a type such as torch.float32 or dt.float32", dtype)
    if found is None or found not in NUMBERS:
        raise TypeError(
            f"dtype must be boolean, an integer type, float32 or float64, not {dtype}; "
            "a tensor's .to() gives the others"
        )
    return found


def as_filler(fill: object, dtype: dt.DType) -> bytes:
    """The bytes of `fill` as a value of `dtype`. Only a float may round."""
    if not isinstance(fill, int | float | np.bool_ | np.integer | np.floating):
        raise misfit("fill", "a number", fill)
    value = Column([None], dtype).to_numpy(fill=fill)
    if _BY_NAME[value.dtype.name] != dtype:
        raise ValueError(f"fill={fill!r} is a float, and cannot stand in a tensor of {dtype}")
    return value.tobytes()


def require_numbers(types: Mapping[Any, dt.DType]) -> None:
    """`types` is by column name, which is None for a lone column."""
    for name, dtype in types.items():
        if dtype in _STACKABLE:
            continue
        if isinstance(dtype, dt.List):
            remedy = "; lists need a field of their own in torchframe.pytorch"
        elif is_time(dtype):
            remedy = "; cast it to dt.int64, or take its parts with .dt"
        elif dtype in (dt.string, dt.binary):
            remedy = "; use functional.encode or functional.hash_bucket"
        else:
            remedy = ""
        raise TypeError(f"{_about(name)}a tensor holds numbers, not {dtype}{remedy}")


def first_null(column: Column) -> int:
    return int(np.argmax(column.is_null().to_numpy()))


def refuse_nulls(data: DataFrame | Column, remedy: str) -> None:
    for name in _types(data) if data.null_count else ():
        column = data if isinstance(data, Column) else data[str(name)]
        if column.null_count:
            raise ValueError(
                f"{_about(name)}{column.null_count} of {len(column)} values are null (the first "
                f"in row {first_null(column)}), which a tensor cannot be; {remedy}"
            )


def _types(data: DataFrame | Column) -> Mapping[Any, dt.DType]:
    return {None: data.dtype} if isinstance(data, Column) else data.dtypes


def _about(name: str | None) -> str:
    return "" if name is None else f"column {name!r}: "


# ---- Arrays ----


def stack(data: DataFrame | Column, dtype: dt.DType, filler: bytes) -> Array:
    """A new vector or row-major matrix: an array, or on the GPU a tensor. Only floats may round."""
    if dtype not in FLOATS and distinct_types(data) != {dtype}:
        data = data.cast(dtype)
    return stack_columns(data, dtype, filler)


@method(DataFrame, Column)
def to_tensor(self: DataFrame | Column, *, dtype: object = None, fill: object = ...) -> Any:
    """A new tensor: a matrix for a frame or for lists of one length, and otherwise a vector.

    Its type is that of `to_numpy`, or `dtype`. Nulls raise unless `fill` replaces them.
    """
    torch = import_torch()
    found = distinct_types(self)
    if not found <= _STACKABLE:
        if isinstance(self, Column) and isinstance(self.dtype, dt.List):
            return _from_lists(self, dtype, fill)
        require_numbers(_types(self))
    if fill is ... and self.null_count:
        refuse_nulls(self, _PASS_FILL)
    target = _common_type(self, found, fill) if dtype is None else as_number_type(dtype)
    filler = ZERO if fill is ... else as_filler(fill, target)
    if dtype is None and found != {target}:  # nobody asked for rounding, and a cast refuses it
        stacked = stack_columns(self.cast(target), target, filler)
    else:
        stacked = stack(self, target, filler)
    return torch.from_numpy(stacked) if type(stacked) is np.ndarray else stacked


def _common_type(data: DataFrame | Column, found: set[dt.DType], fill: object) -> dt.DType:
    if fill is ... and len(found) == 1 and dt.null not in found:
        return next(iter(found))
    # A `fill` that is no number gives objects here, and is refused later.
    return _BY_NAME.get(data[:0].to_numpy(fill=fill).dtype.name, dt.float64)


def _from_lists(lists: Column, dtype: object, fill: object) -> Any:
    refuse_nulls(lists, "drop those rows, or give them lists with fill_null")
    lengths = lists.list.length()
    least, most = lengths.min() or 0, lengths.max() or 0
    if least != most:
        raise ValueError(
            f"lists of {least} to {most} items make no matrix; torchframe.pytorch.to_batch packs "
            "or pads them"
        )
    try:
        items = to_tensor(Flattened(lists).items, dtype=dtype, fill=fill)
    except (ValueError, OverflowError) as error:
        error.add_note(f"Rows are counted among all the items, of which each list has {most}.")
        raise
    return items.reshape(len(lists), most, *items.shape[1:])
