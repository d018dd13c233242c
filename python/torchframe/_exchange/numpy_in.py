"""NumPy arrays to columns and frames. Masked values and NaT become nulls; NaN stays NaN."""

import sys
from typing import Any

import numpy as np

from torchframe import _core, dtypes
from torchframe._core import Column, DataFrame, DType
from torchframe._exchange.common import NUMBER_DTYPES, UNITS, each_column, field_dtypes
from torchframe._types import Array

__all__ = ["column", "fixed_width", "frame"]

_NUMBER_FORMATS = {dtype: format for format, dtype in NUMBER_DTYPES.items()}
_UNIT_LETTERS = {unit: letter for letter, unit in UNITS.items()}


def column(
    array: Array, copy: bool, missing: Array | None = None, dtype: DType | None = None
) -> Column:
    """Null where `missing` is true. An array of more dimensions gives lists."""
    if array.ndim == 0:
        raise TypeError("a column needs an array with at least one dimension, not a scalar")
    if array.dtype.names is None and type(array) is not np.ndarray:
        if _is_masked(array):
            missing = np.ma.getmaskarray(array)
        array = np.asarray(array)
    if array.ndim > 1:
        return _lists(array, copy, missing, dtype)
    if array.dtype.names is not None:
        fields = _fields(array, copy, dtype if isinstance(dtype, dtypes.Struct) else None)
        return _core.column_from_parts("+s", len(array), None, None, None, fields)

    kind = array.dtype.kind
    if kind in "biuf" and array.itemsize <= 8:
        return _numbers(array, copy, missing)
    if kind in "mM":
        return _times(array, copy, missing)
    if kind in "OUTSV":
        return _objects(array, missing, dtype)
    raise TypeError(f"a column cannot hold NumPy's {array.dtype}; convert it with astype first")


def frame(array: Array, copy: bool, dtype: DType | None = None) -> DataFrame:
    """The fields of a structured array, or the columns of a matrix, named "0", "1", ..."""
    if array.dtype.names is not None and array.ndim == 1:
        return _core.frame_from_parts(_fields(array, copy, dtype), len(array))
    if array.ndim != 2:
        raise ValueError(
            f"a DataFrame needs a 2-D or a structured array, not one of shape {array.shape}"
        )
    _core.check_width(array.shape[1])
    n_rows = len(array)
    format = _NUMBER_FORMATS.get(array.dtype)
    if format not in (None, "b") and not _is_masked(array) and (copy or not array.flags.fortran):
        # One pass over the matrix, rather than one for each column.
        columns = {
            str(k): _core.column_from_parts(format, n_rows, None, values)
            for k, values in enumerate(_core.copy_columns(array))
        }
    else:
        matrix = array if _is_masked(array) else np.asarray(array)
        width = matrix.shape[1]
        asked = (
            [f.dtype for f in dtype.fields] if isinstance(dtype, dtypes.Struct) else [dtype] * width
        )
        columns = each_column(
            lambda k: column(matrix[:, k], copy, dtype=asked[k] if k < len(asked) else None),
            {str(k): k for k in range(width)},
        )
    return _core.frame_from_parts(columns, n_rows)


def _validity(missing: Array | None) -> Array | None:
    """The Arrow bitmap of the rows that are not missing."""
    if missing is None or not missing.any():
        return None
    return ~np.packbits(missing, bitorder="little")


def fixed_width(format: str, array: Array, copy: bool, missing: Array | None = None) -> Column:
    """A column of an Arrow format whose values a vector of native numbers already holds."""
    values = _core.copy_columns(array)[0] if copy or not array.flags.c_contiguous else array
    return _core.column_from_parts(format, len(array), _validity(missing), values)


def _is_masked(array: Array) -> bool:
    # NumPy imports numpy.ma only on first use, and that takes a while.
    return "numpy.ma" in sys.modules and isinstance(array, np.ma.MaskedArray)


def _fields(array: Array, copy: bool, dtype: DType | None) -> dict[str, Column]:
    asked = field_dtypes(dtype, array.dtype.names or ())
    names = {name: name for name in asked}
    return each_column(lambda name: column(array[name], copy, dtype=asked[name]), names)


def _lists(array: Array, copy: bool, missing: Array | None, dtype: DType | None) -> Column:
    n_rows, size, *inner = array.shape
    shape = (n_rows * size, *inner)
    missing = None if missing is None else missing.reshape(shape)
    item = dtype.item if isinstance(dtype, dtypes.List) else None
    items = column(array.reshape(shape), copy, missing, item)
    offsets = np.arange(n_rows + 1, dtype=np.int64) * size
    return _core.column_from_parts("+L", n_rows, None, offsets, None, {"item": items})


def _numbers(array: Array, copy: bool, missing: Array | None) -> Column:
    if array.dtype.kind == "b":
        bits = np.packbits(array, bitorder="little")
        return _core.column_from_parts("b", len(array), _validity(missing), bits)
    if array.dtype not in _NUMBER_FORMATS:  # float16, or the other byte order
        kind = array.dtype.kind
        array = array.astype(f"{kind}{max(array.itemsize, 4 if kind == 'f' else 1)}")
    return fixed_width(_NUMBER_FORMATS[array.dtype], array, copy, missing)


def _times(array: Array, copy: bool, missing: Array | None) -> Column:
    kind = array.dtype.kind
    unit, _ = np.datetime_data(array.dtype)
    if missing is not None:
        array = np.where(missing, np.array("NaT", array.dtype), array)
    if kind == "m" and unit in ("Y", "M", "generic") and not np.isnat(array).all():
        raise TypeError(f"{array.dtype} has no fixed length; convert it with astype first")

    if kind == "M" and unit in ("Y", "M", "W", "D"):
        days, missing = _counts(array, "D"), np.isnat(array)
        narrow = days.astype(np.int32)
        if not ((narrow == days) | missing).all():
            raise OverflowError("a date is more than 2**31 days from 1970")
        return fixed_width("tdD", narrow, False, missing)
    unit = unit if unit in _UNIT_LETTERS else "ns" if unit in ("ps", "fs", "as") else "s"
    format = f"ts{_UNIT_LETTERS[unit]}:" if kind == "M" else f"tD{_UNIT_LETTERS[unit]}"
    return _core.sentinels_to_nulls(fixed_width(format, _counts(array, unit), copy))


def _counts(array: Array, unit: str) -> Array:
    """Times as int64 counts of `unit`. NumPy's casts may wrap and truncate silently."""
    converted = array.astype(f"{array.dtype.kind}8[{unit}]", copy=False)
    if converted is not array and not np.array_equal(converted.astype(array.dtype), array, True):
        raise ValueError(f"a value of {array.dtype} cannot be held exactly as {converted.dtype}")
    return converted.view(np.int64)


def _objects(array: Array, missing: Array | None, dtype: DType | None) -> Column:
    kind = array.dtype.kind
    if kind == "T" and hasattr(array.dtype, "na_object"):
        # Whatever stands for a missing string, a cast keeps it missing.
        nan_strings: Any = np.dtypes.StringDType(na_object=np.nan)
        absent = np.isnan(array.astype(nan_strings))
        missing = absent if missing is None else missing | absent
    if missing is not None and missing.any():
        array = array.astype(object)
        array[missing] = None
    dtype = dtype if kind == "O" else dtypes.string if kind in "UT" else dtypes.binary
    return Column(array.tolist(), dtype)
