"""The arguments of public functions, checked before any row is read."""

import math
import operator
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

from torchframe._core import DType

__all__ = [
    "NotOfThisType",
    "as_dtype",
    "as_flag",
    "as_integer",
    "as_real",
    "as_slice",
    "as_text",
    "as_whole",
    "misfit",
    "repeatable",
]


class NotOfThisType(TypeError, AttributeError):
    """A member that the column's type lacks. `hasattr` and `inspect` must take it for absent."""


def misfit(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def as_text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise misfit(name, "a str", value)
    return str.__str__(value)  # a subclass would not compile


def as_integer(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise misfit(name, "an int", value) from None
    if not -(2**63) <= number < 2**63:
        raise OverflowError(f"{name} must fit 64 bits, and {number} does not")
    return int(number)


def as_whole(name: str, value: Any, least: int = 0, bits: int = 63) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise misfit(name, "an int", value)
    number = operator.index(value)
    if not least <= number < 2**bits:
        raise ValueError(f"{name} must be at least {least} and below 2**{bits}, not {number}")
    return number


def as_real(name: str, value: Any) -> int | float:
    """A finite number. An int stays one, as a float may not hold it."""
    if not isinstance(value, Real):
        raise misfit(name, "a number", value)
    if isinstance(value, Integral):
        return int(value)
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    return float(value)


def as_flag(name: str, value: object) -> bool:
    if value not in (True, False):
        raise misfit(name, "True or False", value)
    return bool(value)


def as_slice(start: object, stop: object, step: object) -> slice:
    parts = {"start": start, "stop": stop, "step": step}
    cut = slice(*(None if part is None else as_integer(name, part) for name, part in parts.items()))
    if cut.step == 0:
        raise ValueError("step cannot be zero")
    return cut


def as_dtype(value: object) -> DType:
    if not isinstance(value, DType):
        raise misfit("dtype", "a type from torchframe.dtypes, such as dt.float32", value)
    return value


def repeatable(value: Any) -> Any:
    """For an argument that is kept and read many times: an iterator becomes a list."""
    return list(value) if isinstance(value, Iterator) and not callable(value) else value
