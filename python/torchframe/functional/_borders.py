"""The borders of buckets, restated in the terms of the column that they cut."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from torchframe import dtypes as dt
from torchframe._arguments import misfit
from torchframe._core import Column, column_parts
from torchframe._types import FLOATS, is_time

__all__ = ["restate"]


def restate(borders: Any, dtype: dt.DType, right: bool) -> tuple[Column, int]:
    """Borders that a value of `dtype` passes by being greater; and how many more they all pass."""
    if isinstance(borders, str | bytes) or not isinstance(borders, Iterable):
        raise misfit("borders", "a list", borders)
    numbers = _ticks(borders, dtype) if is_time(dtype) else [_number(b) for b in borders]
    for position, (before, border) in enumerate(pairwise(numbers), 1):
        if border < before:
            raise ValueError(f"borders must ascend, but border {position} is below the one before")
    if dtype in FLOATS:
        return _for_floats(numbers, dtype, right)
    return _for_integers(numbers, dtype, right)


def _number(border: Any) -> int | float:
    if not isinstance(border, Real):
        raise misfit("a border", "a number", border)
    if border != border:
        raise ValueError("a border cannot be NaN")
    return int(border) if isinstance(border, Integral) else float(border)


def _ticks(borders: Any, dtype: dt.DType) -> list[int | float]:
    try:
        times = Column(borders, dtype)
    except (TypeError, OverflowError) as error:
        error.add_note("while reading the borders")
        raise
    if times.null_count:
        raise ValueError("a border cannot be null")
    storage = np.int32 if dtype == dt.date else np.int64
    return [int(tick) for tick in np.frombuffer(column_parts(times)[3], storage, len(times))]


def _for_floats(numbers: list[int | float], dtype: dt.DType, right: bool) -> tuple[Column, int]:
    """Borders round to the column's type, as the operand of `<` does."""
    with np.errstate(over="ignore"):
        limits = np.array(numbers, np.float64).astype(str(dtype)).astype(np.float64)
        if not right:
            return Column(limits), 0
        passed = int(np.searchsorted(limits, -math.inf, side="right"))
        return Column(np.nextafter(limits[passed:], -math.inf)), passed


def _for_integers(numbers: list[int | float], dtype: dt.DType, right: bool) -> tuple[Column, int]:
    wide, least = (dt.uint64, 0) if dtype == dt.uint64 else (dt.int64, -(2**63))
    most = least + 2**64 - 1
    near = (min(max(border, least - 1), most + 1) for border in numbers)
    limits = [math.ceil(border) - 1 if right else math.floor(border) for border in near]
    passed = bisect_left(limits, least)
    return Column([min(limit, most) for limit in limits[passed:]], wide), passed
