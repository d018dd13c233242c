"""pandas objects to columns and frames. Whatever pandas calls missing becomes null."""

from typing import Any

import numpy as np

from torchframe import _core, _zones
from torchframe._core import Column, DataFrame, DType
from torchframe._exchange import arrow, numpy_in, pickling
from torchframe._exchange.common import each_column, field_dtypes, is_instance
from torchframe._types import Array

__all__ = ["column", "frame", "from_pandas", "is_column", "is_frame"]

# For so many columns, of up to so many rows, a Series each costs more than a second copy does.
_LEAST_COLUMNS = 32
_MOST_ROWS = 4096


def is_frame(obj: object) -> bool:
    return is_instance(obj, "pandas", "DataFrame")


def is_column(obj: object) -> bool:
    return is_instance(obj, "pandas", "Series", "Index") or is_instance(
        obj, "pandas.api.extensions", "ExtensionArray"
    )


def from_pandas(obj: Any, *, copy: bool = True) -> DataFrame | Column:
    """A frame for a pandas DataFrame; a column for a Series, an Index or an array.

    Missing values become nulls. A frame's index becomes its labels, unless it is a RangeIndex.
    With `copy=False` memory may be shared, and `obj` must then be left as it is.
    """
    if is_frame(obj):
        return frame(obj, copy)
    if is_column(obj):
        return column(obj, copy)
    raise TypeError(f"from_pandas needs a pandas DataFrame or Series, not {type(obj).__name__}")


def frame(obj: Any, copy: bool, dtype: DType | None = None) -> DataFrame:
    import pandas as pd

    columns = _columns(obj, copy, dtype)
    if isinstance(obj.index, pd.RangeIndex):
        return _core.frame_from_parts(columns, len(obj))
    try:
        index = column(obj.index, copy)
    except (TypeError, ValueError, OverflowError) as error:
        error.add_note("in the index; reset_index(drop=True) leaves it behind")
        raise
    name = None if obj.index.name is None else str(obj.index.name)
    return _core.frame_from_parts(columns, len(obj), index, name)


def column(obj: Any, copy: bool, asked: DType | None = None) -> Column:
    import pandas as pd

    if isinstance(obj, pd.MultiIndex):
        return _levels(obj, copy)
    if isinstance(obj.dtype, np.dtype):
        return _plain(np.asarray(obj), copy, asked)
    array, dtype = getattr(obj, "array", obj), obj.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = numpy_in.column(array.codes, False, array.codes < 0)
        return _core.decode_dictionary(codes, column(dtype.categories, False))
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _zoned(array, copy)
    if isinstance(dtype, pd.StringDtype):
        return _strings(array)
    if isinstance(dtype, pd.ArrowDtype):
        shared = arrow.column(array.__arrow_array__())
        return pickling.copy_column(shared) if copy else shared
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        values = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return numpy_in.column(values, copy, array.isna())
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        raise TypeError(f"a column cannot hold pandas' {dtype}; convert it with astype first")
    return _plain(np.asarray(array), copy, asked)


def _columns(obj: Any, copy: bool, dtype: DType | None) -> dict[str, Column]:
    is_wide = copy and obj.shape[1] >= _LEAST_COLUMNS and len(obj) <= _MOST_ROWS
    done = _numbers_together(obj) if is_wide else {}
    if done:
        rest = obj.take([k for k in range(obj.shape[1]) if k not in done], axis=1).items()
        named = _by_name(
            (label, done[k] if k in done else next(rest)[1]) for k, label in enumerate(obj.columns)
        )
    else:
        named = _by_name(obj.items())
    asked = field_dtypes(dtype, named)

    def convert(name: str) -> Column:
        values = named[name]
        return values if type(values) is Column else column(values, copy, asked[name])

    return each_column(convert, {name: name for name in named})


def _numbers_together(obj: Any) -> dict[int, Column]:
    """By position, the columns of each type of number that is common, read as one matrix."""
    by_dtype: dict[object, list[int]] = {}
    for position, dtype in enumerate(obj.dtypes):
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and dtype.itemsize <= 8:
            by_dtype.setdefault(dtype, []).append(position)
    done: dict[int, Column] = {}
    for positions in by_dtype.values():
        if len(positions) >= _LEAST_COLUMNS:
            part = obj if len(positions) == obj.shape[1] else obj.take(positions, axis=1)
            matrix = part.to_numpy()
            columns = list(_core.frame_parts(numpy_in.frame(matrix, True))[0].values())
            if matrix.dtype.kind == "f":
                columns = list(map(_core.sentinels_to_nulls, columns))
            done.update(zip(positions, columns, strict=True))
    return done


def _by_name(items: Any) -> dict[str, Any]:
    named = {}
    for label, values in items:
        name = str(label)
        if name in named:
            raise ValueError(f"duplicate name {name!r}: names must be distinct")
        named[name] = values
    return named


def _plain(values: Array, copy: bool, asked: DType | None) -> Column:
    import pandas as pd

    if values.dtype.kind == "f":
        return _core.sentinels_to_nulls(numpy_in.column(values, copy))
    missing = pd.isna(values) if values.dtype.kind == "O" else None
    return numpy_in.column(values, copy, missing, asked)


def _levels(index: Any, copy: bool) -> Column:
    """A MultiIndex, as structs. A level without a name is called by its position."""
    levels = _by_name(
        (k if name is None else name, index.get_level_values(k))
        for k, name in enumerate(index.names)
    )
    fields = each_column(lambda level: column(level, copy), levels)
    return _core.column_from_parts("+s", len(index), None, None, None, fields)


def _zoned(array: Any, copy: bool) -> Column:
    zone = _zones.name_of(array.tz)
    counts = array.tz_convert(None).to_numpy().view(np.int64)
    return _core.sentinels_to_nulls(numpy_in.fixed_width(f"ts{array.unit[0]}:{zone}", counts, copy))


def _strings(array: Any) -> Column:
    """Not copied: pandas replaces Arrow strings rather than write to them."""
    import pyarrow

    return arrow.column(pyarrow.array(array, pyarrow.large_string()))
