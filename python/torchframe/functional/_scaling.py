"""scale_to_0_1 and standardize: some reductions, and then one pass that shifts and divides."""

import math

from torchframe import _core
from torchframe import dtypes as dt
from torchframe._arguments import as_real
from torchframe._core import Column
from torchframe._expressions import deferrable
from torchframe._types import FLOATS, NUMBERS
from torchframe.functional._lists import item_type, on_items

__all__ = ["scale_to_0_1", "standardize"]


@deferrable(by_row=False)
def scale_to_0_1(
    column: Column,
    *,
    min: float | None = None,
    max: float | None = None,
    dtype: dt.DType | None = None,
) -> Column:
    """`(value - min) / (max - min)`. By default those are the column's own; a constant gives 0.

    The result is float32 for float32 and otherwise float64, unless `dtype` says which.
    """
    result = _result_type("scale_to_0_1", column, dtype)
    low = None if min is None else as_real("min", min)
    high = None if max is None else as_real("max", max)
    return on_items(column, lambda items: _to_0_1(items, low, high, result))


@deferrable(by_row=False)
def standardize(
    column: Column,
    *,
    mean: float | None = None,
    std: float | None = None,
    dtype: dt.DType | None = None,
) -> Column:
    """`(value - mean) / std`. By default those are the column's own; a constant gives 0.

    The result is float32 for float32 and otherwise float64, unless `dtype` says which.
    """
    result = _result_type("standardize", column, dtype)
    if mean is None and std is None:
        return on_items(column, lambda items: _standardized(items, result))
    if mean is None or std is None:
        raise TypeError("standardize() takes both mean= and std=, or neither")
    centre, spread = as_real("mean", mean), as_real("std", std)
    if spread < 0:
        raise ValueError(f"std cannot be negative, as {std} is")
    return on_items(column, lambda items: _rescale(items, centre, spread, result))


def _result_type(step: str, column: Column, dtype: dt.DType | None) -> dt.DType:
    given = item_type(column)
    if given not in NUMBERS and given != dt.null:
        raise TypeError(f"{step}() needs numbers, not {column.dtype}")
    if dtype not in (None, *FLOATS):
        raise TypeError(f"dtype must be torchframe's float32 or float64, not {dtype!r}")
    return dtype or (given if given in FLOATS else dt.float64)


def _to_0_1(items: Column, low: float | None, high: float | None, result: dt.DType) -> Column:
    if low is None or high is None:
        extremes = _extremes(items)
        if extremes is None:
            return _rescale(items, 0, 1, result)
        low = extremes[0] if low is None else low
        high = extremes[1] if high is None else high
    if math.isinf(low) or math.isinf(high):
        raise ValueError("cannot scale a column that holds an infinity; clip it first")
    if high < low:
        raise ValueError(f"min cannot be above max, but they are {low} and {high}")
    if math.isinf(high - low):
        items, low, high = _rescale(items, 0, 2, dt.float64), low / 2, high / 2
    return _rescale(items, low, high - low, result)


def _standardized(items: Column, result: dt.DType) -> Column:
    mean, std = _moments(items)
    # Squares must stay in range, and the mean's rounding must be small beside the spread.
    # Otherwise scale first, which changes no standard score.
    if not (1e-140 < std < 1e140 and abs(mean) < std * 2**12):
        items = _to_0_1(items, None, None, dt.float64)
        mean, std = _moments(items)
    return _rescale(items, mean, std, result)


# ---- Statistics, without NaN ----


def _extremes(items: Column) -> tuple[float, float] | None:
    least, most = items.min(), items.max()
    if least != least or most != most:
        return _extremes(items[items == items])
    return None if least is None else (least, most)


def _moments(items: Column) -> tuple[float, float]:
    mean = items.mean() or 0
    if mean != mean and len(numbers := items[items == items]) < len(items):
        return _moments(numbers)
    return mean, items.std() or 0


# ---- The pass ----


def _rescale(items: Column, centre: float, spread: float, result: dt.DType) -> Column:
    """The whole part of `centre` is subtracted from integers exactly. A spread of 0 counts as 1."""
    origin = 0
    if items.dtype not in FLOATS:
        least = 0 if items.dtype == dt.uint64 else -(2**63)
        origin = min(max(round(centre), least), least + 2**64 - 1)
    return _core.rescale(items, origin, centre - origin, spread or 1, result == dt.float32)
