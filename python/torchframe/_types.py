"""The families of dtypes, and the aliases that annotations share."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame

__all__ = ["FLOATS", "INTEGERS", "NUMBERS", "Array", "Data", "Names", "is_time"]

Array = np.ndarray[Any, np.dtype[Any]]
Data = TypeVar("Data", Column, DataFrame)
Names = str | Iterable[str]

INTEGERS = frozenset(
    [dt.int8, dt.int16, dt.int32, dt.int64, dt.uint8, dt.uint16, dt.uint32, dt.uint64]
)
FLOATS = frozenset([dt.float32, dt.float64])
NUMBERS = INTEGERS | FLOATS | {dt.boolean}


def is_time(dtype: dt.DType) -> bool:
    return dtype == dt.date or isinstance(dtype, dt.Timestamp | dt.Duration)
