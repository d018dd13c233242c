"""The type that holds the values of two others."""

import numpy as np

from torchframe import dtypes as dt
from torchframe._types import INTEGERS, NUMBERS

__all__ = ["common_type", "conversion_advice"]

_UNITS = ["s", "ms", "us", "ns"]


def common_type(a: dt.DType, b: dt.DType) -> dt.DType | None:
    """None if there is none. Numbers promote as in NumPy, but integers never become floats."""
    if a == b or dt.null in (a, b):
        return b if a == dt.null else a
    if a in NUMBERS and b in NUMBERS:
        return _common_number(a, b)
    match a, b:
        case dt.Timestamp(), dt.Timestamp() if (a.tz is None) == (b.tz is None):
            zone = a.tz if a.tz == b.tz else "UTC"
            return dt.Timestamp(max(a.unit, b.unit, key=_UNITS.index), zone)
        case dt.Duration(), dt.Duration():
            return dt.Duration(max(a.unit, b.unit, key=_UNITS.index))
        case dt.List(), dt.List():
            item = common_type(a.item, b.item)
            return item and dt.List(item)
        case dt.Map(), dt.Map():
            key, value = common_type(a.key, b.key), common_type(a.value, b.value)
            return key and value and dt.Map(key, value)
        case dt.Struct(), dt.Struct():
            return _common_struct(dict(a.fields), dict(b.fields))
    return None


def conversion_advice(a: dt.DType, b: dt.DType) -> str:
    if isinstance(a, dt.Carried) and isinstance(b, dt.Carried):
        return "convert one to the other's type with ta.Column(column, dtype)"
    return "cast one to the other's type"


def _common_number(a: dt.DType, b: dt.DType) -> dt.DType:
    if dt.boolean in (a, b):
        return b if a == dt.boolean else a
    promoted: dt.DType = getattr(dt, np.promote_types(str(a), str(b)).name)
    return dt.int64 if {a, b} <= INTEGERS and promoted not in INTEGERS else promoted


def _common_struct(a: dict[str, dt.DType], b: dict[str, dt.DType]) -> dt.DType | None:
    if a.keys() != b.keys():
        return None
    fields = [(name, common) for name in a if (common := common_type(a[name], b[name]))]
    return dt.Struct(fields) if len(fields) == len(a) else None
