"""pandas objects to columns and frames. Whatever pandas calls missing becomes null."""

from typing import Any

import numpy as np

from torchframe import _core, _zones
from torchframe._core import Column, DataFrame, DType
from torchframe._exchange import arrow, numpy_in, pickling
from torchframe._exchange.common import Array, each_column, field_dtypes, is_instance

__all__ = ["column", "frame", "from_pandas", "is_column", "is_frame"]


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

    named = _by_name(obj.items())
    asked = field_dtypes(dtype, named)
    columns = each_column(
        lambda name: column(named[name], copy, asked[name]), {n: n for n in named}
    )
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
