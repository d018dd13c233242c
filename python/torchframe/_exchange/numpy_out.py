"""Columns and frames to NumPy arrays. A value that an array would change is an error."""

import datetime
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from torchframe import _core, dtypes
from torchframe._core import Column, DataFrame
from torchframe._exchange.common import NUMBER_DTYPES, UNITS, each_column, unpack_bits
from torchframe._methods import method
from torchframe._types import Array

__all__ = ["objects", "unpack", "writable"]

_NAT = -(2**63)
_OBJECTS_AT_ONCE = 1 << 20  # NumPy does not answer to Ctrl-C while it reads a list

# A column, and what `unpack` gives for it.
_Unpacked = tuple[Column, Array | None, Array | None]


def unpack(column: Column) -> tuple[Array | None, Array | None]:
    """The values, unless NumPy has no type for them, and the mask of the nulls, if any.

    Under a null is anything. An array that is writable is the caller's own.
    """
    format, length, validity, values, _, _ = _core.column_parts(column)
    missing = None if validity is None else ~unpack_bits(validity, length)
    if values is None:
        return None, np.ones(length, bool) if format == "n" and length else missing
    if format == "b":
        return unpack_bits(values, length), missing
    if format in NUMBER_DTYPES:
        return np.frombuffer(values, NUMBER_DTYPES[format], length), missing
    if format == "tdD":
        return np.frombuffer(values, np.int32, length).astype("M8[D]"), missing
    if not format.startswith(("ts", "tD")):
        return None, missing
    counts = np.frombuffer(values, np.int64, length)
    if length and counts.min() == _NAT and _any_present(counts == _NAT, missing):
        raise OverflowError("NumPy would read the value -2**63 as NaT; use to_arrow()")
    return counts.view(f"{'M' if format[1] == 's' else 'm'}8[{UNITS[format[2]]}]"), missing


def objects(column: Column) -> Array:
    """The Python values, with None for null."""
    if _has_nanoseconds(column):
        raise ValueError("Python objects would lose the nanoseconds of a value; use to_arrow()")
    starts = range(0, len(column), _OBJECTS_AT_ONCE)
    pieces = (column[start : start + _OBJECTS_AT_ONCE].to_pylist() for start in starts)
    return np.fromiter(chain.from_iterable(pieces), object, len(column))


def writable(array: Array) -> Array:
    """The array itself, or a copy of it if it is a view of a column."""
    return array if array.flags.writeable else _core.join_arrays(array).view(array.dtype)


def _any_present(flags: Array, missing: Array | None) -> bool:
    return bool((flags if missing is None else flags & ~missing).any())


def _has_nanoseconds(column: Column) -> bool:
    format, length, validity, values, _, children = _core.column_parts(column)
    if values is not None and format.startswith(("tsn", "tDn", "ttn")):
        missing = None if validity is None else ~unpack_bits(validity, length)
        return _any_present(np.frombuffer(values, np.int64, length) % 1000 != 0, missing)
    return any(map(_has_nanoseconds, children.values()))


def _cast(values: Array, dtype: np.dtype[Any], missing: Array | None) -> Array:
    """Widen to a type that NumPy promotes to, which for 64 bits may still not be exact."""
    if values.dtype == dtype:
        return values
    result = values.astype(dtype)
    if values.itemsize < 8:
        return result
    with np.errstate(invalid="ignore"):
        changed = result.astype(values.dtype) != values
    if dtype.kind == "f":  # a cast back may saturate, which hides the rounding of the largest
        changed |= result >= float(np.iinfo(values.dtype).max)
    if _any_present(changed, missing):
        row = np.argmax(changed if missing is None else changed & ~missing)
        raise ValueError(f"{dtype} cannot hold the value {values[row]}, in row {row}, exactly")
    return result


def _filler(fill: Any, dtype: np.dtype[Any]) -> Array:
    """`fill` as a scalar of `dtype`. Only a float may round."""
    given = np.asarray(fill)
    if dtype.kind in "mM" and given.ndim == 0:
        if fill != fill:  # NaN, or anyone's NaT
            return np.array(_NAT).view(dtype)
        if isinstance(fill, datetime.date | datetime.timedelta):
            given = Column([fill]).to_numpy().reshape(())  # which minds zones and overflow
    if given.ndim or given.dtype.kind not in (dtype.kind if dtype.kind in "mM" else "biuf"):
        raise TypeError(f"fill={fill!r} cannot stand in an array of {dtype}")
    with np.errstate(all="ignore"):
        result = given.astype(dtype)
    if dtype.kind == "f":
        fits = np.isfinite(result) == np.isfinite(given)
    else:
        fits = result == given and result.astype(given.dtype) == given
    if not fits:
        raise ValueError(f"fill={fill!r} does not fit in {dtype}")
    return result


def _result_type(columns: Iterable[_Unpacked], fill: object) -> np.dtype[Any]:
    """It depends on the types and on `fill`, never on whether there are nulls."""
    found = {
        np.dtype(object) if values is None else values.dtype
        for column, values, _ in columns
        if column.dtype != dtypes.null
    }
    if not found:
        return np.dtype(np.float64) if fill is ... else _type_of_fill(fill)
    kinds = {dtype.kind for dtype in found}
    if fill is None or not (kinds <= set("biuf") or kinds in ({"M"}, {"m"})):
        return np.dtype(object)
    dtype = np.result_type(*found)
    if dtype.kind in "biu" and isinstance(fill, float | np.floating):
        return np.dtype(np.float64)
    return dtype


def _type_of_fill(fill: object) -> np.dtype[Any]:
    is_number = isinstance(fill, int | float | np.bool_ | np.integer | np.floating)
    return np.asarray(fill).dtype if is_number else np.dtype(object)


def _convert(unpacked: _Unpacked, dtype: np.dtype[Any], fill: object) -> Array:
    column, values, missing = unpacked
    if missing is not None and fill is ...:
        raise ValueError(
            f"{column.null_count} of {len(column)} values are null (the first in row "
            f"{np.argmax(missing)}), which an array cannot be; pass fill= to stand for them"
        )
    if dtype.kind == "O":
        result = objects(column)
        if missing is not None:
            result[missing] = np.fromiter([fill], object, 1)  # so that a list stays one value
        return result
    result = np.empty(len(column), dtype) if values is None else _cast(values, dtype, missing)
    return result if missing is None else np.where(missing, _filler(fill, dtype), result)


@method(Column, name="to_numpy")
def _column_to_numpy(self: Column, *, fill: object = ...) -> Array:
    """A 1-D array, which may be a read-only view. Nulls raise unless `fill` replaces them.

    A float `fill` turns integers into float64, and None turns any values into objects.
    """
    values, missing = unpack(self)
    if values is not None and missing is None and fill is ...:
        return values
    unpacked = self, values, missing
    return _convert(unpacked, _result_type([unpacked], fill), fill)


@method(DataFrame, name="to_numpy")
def _frame_to_numpy(self: DataFrame, *, fill: object = ...) -> Array:
    """A new column-major matrix of the columns' common type, or of objects if they have none.

    Nulls raise unless `fill` replaces them, as does a value that the common type would change.
    """
    columns, n_rows, _, _ = _core.frame_parts(self)
    unpacked = each_column(lambda column: (column, *unpack(column)), columns)
    dtype = _result_type(unpacked.values(), fill)
    ready = [v for _, v, missing in unpacked.values() if v is not None and missing is None]
    if ready and len(ready) == len(columns) and all(values.dtype == dtype for values in ready):
        return _core.join_arrays(*ready).view(dtype).reshape(len(columns), n_rows).T
    matrix = np.empty((n_rows, len(columns)), dtype, order="F")
    targets = iter(matrix.T)
    each_column(lambda parts: np.copyto(next(targets), _convert(parts, dtype, fill)), unpacked)
    return matrix


@method(DataFrame, Column)
def __array__(self: DataFrame | Column, dtype: Any = None, copy: bool | None = None) -> Array:
    """`to_numpy()`, for NumPy's own constructors."""
    try:
        array = self.to_numpy()
    except ValueError as error:
        if self.null_count:
            error.add_note(
                "NumPy asked for this array. Call fill_null() or to_numpy(fill=...) first; "
                "in place of np.where, ta.if_else takes nulls."
            )
        raise
    is_view = not array.flags.writeable
    if copy is False and not is_view:
        raise ValueError(f"an array of {self.dtype} cannot be had without a copy")
    return np.array(array, dtype, copy=copy if is_view else None)
