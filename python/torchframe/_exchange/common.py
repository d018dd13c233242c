"""What the adapters share."""

import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import numpy as np

from torchframe._types import Array
from torchframe.dtypes import DType, Struct

__all__ = ["NUMBER_DTYPES", "UNITS", "each_column", "field_dtypes", "is_instance", "unpack_bits"]


# By Arrow format, which is how `_core.column_parts` names a type.
NUMBER_DTYPES: dict[str, np.dtype[Any]] = {
    "b": np.dtype(np.bool_),
    "c": np.dtype(np.int8),
    "s": np.dtype(np.int16),
    "i": np.dtype(np.int32),
    "l": np.dtype(np.int64),
    "C": np.dtype(np.uint8),
    "S": np.dtype(np.uint16),
    "I": np.dtype(np.uint32),
    "L": np.dtype(np.uint64),
    "f": np.dtype(np.float32),
    "g": np.dtype(np.float64),
}

# By the third letter of a timestamp's or a duration's format.
UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def is_instance(obj: object, library: str, *classes: str) -> bool:
    """Test for a library's classes without importing it: until it is, nothing can be one."""
    module = sys.modules.get(library)
    return module is not None and any(isinstance(obj, getattr(module, c, ())) for c in classes)


def field_dtypes(dtype: DType | None, names: Collection[str]) -> dict[str, DType | None]:
    """The type asked for each column: a struct's field of that name, or else `dtype` for all."""
    fields = dict(dtype.fields) if isinstance(dtype, Struct) else dict.fromkeys(names, dtype)
    return {name: fields.get(name) for name in names}


def each_column(convert: Callable[[_In], _Out], columns: Mapping[str, _In]) -> dict[str, _Out]:
    """Convert each column. An error gains the name of the column that caused it."""
    converted = {}
    for name, column in columns.items():
        try:
            converted[name] = convert(column)
        except (TypeError, ValueError, OverflowError) as error:
            if type(error) in (TypeError, ValueError, OverflowError):
                error.args = (f"column {name!r}: {error}",)
            else:  # a subclass may not take its message from its arguments
                error.add_note(f"in column {name!r}")
            raise
    return converted


def unpack_bits(bitmap: Any, length: int) -> Array:
    """An Arrow bitmap as booleans."""
    flags = np.unpackbits(np.frombuffer(bitmap, np.uint8), count=length, bitorder="little")
    return flags.view(bool)
