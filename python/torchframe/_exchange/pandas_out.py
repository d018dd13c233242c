"""Columns and frames to pandas objects, which their new owner may write to."""

from typing import Any

import numpy as np

from torchframe import _core, _zones, dtypes
from torchframe._core import Column, DataFrame
from torchframe._exchange.common import each_column
from torchframe._exchange.numpy_out import objects, unpack, writable
from torchframe._methods import method
from torchframe._types import NUMBERS

__all__: list[str] = []

_MOST_BLOCKS = 100  # pandas calls a frame of more fragmented, and warns when it gains a column


@method(Column, name="to_pandas")
def _series(self: Column) -> Any:
    """A pandas Series. Integers and booleans with nulls take pandas' nullable types."""
    import pandas as pd

    if self.dtype == dtypes.string:
        return self.to_arrow().to_pandas()  # pyarrow picks this pandas' own type for text
    values, missing = (None, None) if self.dtype == dtypes.date else unpack(self)
    if values is None:
        return pd.Series(objects(self), dtype=object, copy=False)

    kind = values.dtype.kind
    if missing is not None and kind in "fmM":
        values = np.where(missing, np.array("nan" if kind == "f" else "NaT", values.dtype), values)
    values = writable(values)
    if missing is not None and kind in "biu":
        nullable = pd.arrays.BooleanArray if kind == "b" else pd.arrays.IntegerArray
        return pd.Series(nullable(values, missing), copy=False)
    series = pd.Series(values, copy=False)
    if isinstance(self.dtype, dtypes.Timestamp) and self.dtype.tz is not None:
        # A name is left to pandas, whose choice of zone library depends on its version.
        zone = self.dtype.tz
        return series.dt.tz_localize("UTC").dt.tz_convert(
            _zones.find(zone) if zone[0] in "+-" else zone
        )
    return series


@method(DataFrame, name="to_pandas")
def _frame(self: DataFrame) -> Any:
    """A pandas DataFrame, with any labels as its index. Struct labels give a MultiIndex."""
    import pandas as pd

    columns, n_rows, index, index_name = _core.frame_parts(self)
    is_wide = len(columns) > _MOST_BLOCKS  # pandas then copies columns of one type into one block
    arrays = each_column(_to_be_copied if is_wide else _series, columns)
    result = pd.DataFrame(arrays, index=pd.RangeIndex(n_rows), copy=is_wide)
    if index is not None:
        result.index = _index(index, index_name)
    return result


def _to_be_copied(column: Column) -> Any:
    """Plain numbers need no Series, which costs more than a short column's values do."""
    values, missing = unpack(column) if column.dtype in NUMBERS else (None, None)
    return _series(column) if values is None or missing is not None else values


def _index(labels: Column, name: str | None) -> Any:
    import pandas as pd

    fields = _core.frame_from_struct(labels)
    if fields is None or not fields.columns:
        series = _series(labels)
        return pd.Index(series, dtype=series.dtype, name=name, tupleize_cols=False)
    levels = each_column(_series, _core.frame_parts(fields)[0])
    names = [None if name == str(k) else name for k, name in enumerate(levels)]
    return pd.MultiIndex.from_arrays(list(levels.values()), names=names)
