"""Any result as a plain value, which equals another only if the results are the same to the bit."""

import sys

import numpy as np

import torchframe as ta
from torchframe import dtypes as dt

_LONG = 1000


def _column(column):
    if len(column) < _LONG:
        return repr(column.dtype), repr(column.to_pylist())
    if column.dtype in (dt.float32, dt.float64):  # to Arrow, no NaN equals another
        return column.to_numpy(fill=0).tobytes(), column.is_null().to_arrow()
    return column.to_arrow()


def plain(value):
    if isinstance(value, ta.Column):
        return _column(value)
    if isinstance(value, ta.DataFrame):
        return plain(value.index), [(name, _column(value[name])) for name in value.columns]
    if isinstance(value, list | tuple | ta.Row):
        return type(value), [plain(item) for item in value]
    if isinstance(value, dict):
        return type(value), [(key, plain(item)) for key, item in value.items()]
    if isinstance(value, BaseException):
        return type(value), str(value)
    if isinstance(value, np.ndarray):
        cells = repr(value.tolist()) if value.dtype == object else value.tobytes()
        return value.dtype, value.shape, cells
    library = type(value).__module__.partition(".")[0]
    if library == "torch":
        return plain(value.numpy())
    if library == "pyarrow":
        return value
    if library == "pandas":
        parts = [value] if isinstance(value, sys.modules["pandas"].Series) else value.items()
        parts = [part if value.ndim == 1 else part[1] for part in parts]
        return value.index.tolist(), [(p.name, p.dtype, repr(p.tolist())) for p in parts]
    return repr(value)
