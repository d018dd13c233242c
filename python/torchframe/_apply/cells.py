"""One column of pandas', as the objects that a function would get and as columns of ours."""

from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from torchframe import _core, dtypes
from torchframe._cached import cached_property
from torchframe._compiler.for_pandas.row import Parts
from torchframe._compiler.missing import MARKERS
from torchframe._compiler.values import NUMPY
from torchframe._exchange import arrow, numpy_in
from torchframe._signals import is_from_handler
from torchframe._types import Array

__all__ = ["Cells", "array_of"]

_CLASSES: dict[type, _core.DType | None] = {
    **dict.fromkeys((bool, np.bool_), dtypes.boolean),
    **dict.fromkeys((int, np.int64), dtypes.int64),
    **dict.fromkeys((float, np.float64), dtypes.float64),
    str: dtypes.string,
    date: dtypes.date,
    datetime: dtypes.Timestamp("us"),
    timedelta: dtypes.Duration("us"),
    list: dtypes.List(dtypes.null),
    **dict.fromkeys(MARKERS),
}
_PYTHON_NUMBERS: dict[str, type] = {"b": bool, "i": int, "u": int, "f": float}


def array_of(values: Any) -> Any:
    """The array of a Series or an Index: NumPy's, unless its items are not what pandas gives."""
    is_plain = isinstance(values.dtype, np.dtype) and values.dtype.kind not in "mM"
    return values.to_numpy() if is_plain else values.array


class Cells:
    """With a `dtype` they are its scalars, as in a row of numbers. Else, pandas' own objects."""

    def __init__(self, array: Any, dtype: np.dtype[Any] | None = None) -> None:
        self._array = array
        self._dtype = dtype
        self._is_frozen = False

    def freeze(self) -> None:
        """Keeps the values as they are now, whatever a function then does to the column."""
        if not self._is_frozen:
            self._array, self._is_frozen = self._array.copy(), True
            vars(self).pop("_whole", None)

    def vector(self, rows: Array | None = None) -> Array:
        """An array whose items are what a function gets."""
        if rows is None:
            return self._whole
        if isinstance(self._array, np.ndarray) or self._is_text or self._is_time:
            return self._convert(self._array[rows])
        return self._whole[rows]  # others may convert a part otherwise than the whole

    @cached_property
    def parts(self) -> Parts | None:
        array, dtype = self._array, self._array.dtype
        if self._dtype is not None:
            kind = self._dtype.type
            return Parts({kind: numpy_in.column(self._whole, False)}) if kind in NUMPY else None
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.itemsize <= 8:
            return Parts({_PYTHON_NUMBERS[dtype.kind]: numpy_in.column(array, False)})
        if self._is_time:
            kind = pd.Timestamp if dtype.kind == "M" else pd.Timedelta
            return Parts({kind: numpy_in.column(array.to_numpy(), False)}, pd.NaT)
        if self._is_text and dtype.storage != "python":
            return Parts({str: arrow.column(array.__arrow_array__())}, dtype.na_value)
        if isinstance(dtype, pd.DatetimeTZDtype | pd.PeriodDtype | pd.IntervalDtype):
            return None
        try:
            columns = _core.split_objects(self._whole, _CLASSES)
        except (OverflowError, TypeError, ValueError) as error:
            if is_from_handler(error):
                raise
            return None
        return None if columns is None else Parts(columns)

    @property
    def has_lists(self) -> bool:
        """Whether compiled code has read lists here, which other code could change in place."""
        parts = vars(self).get("parts")
        return parts is not None and list in parts.columns

    @cached_property
    def _whole(self) -> Array:
        return self._convert(self._array)

    @property
    def _is_text(self) -> bool:
        return isinstance(self._array.dtype, pd.StringDtype)

    @property
    def _is_time(self) -> bool:
        return isinstance(self._array.dtype, np.dtype) and self._array.dtype.kind in "mM"

    def _convert(self, array: Any) -> Array:
        return np.asarray(array.astype(object if self._dtype is None else self._dtype, copy=False))
