"""A column's operators. csrc/vm/operators.c does the computing."""

import math
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any, NoReturn

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame, operate
from torchframe._methods import method

__all__ = ["NUMBER_OF", "apply"]

# In the order of tf_operation.
_OPERATIONS: list[tuple[str, np.ufunc]] = [
    ("add", np.add),
    ("sub", np.subtract),
    ("mul", np.multiply),
    ("truediv", np.divide),
    ("floordiv", np.floor_divide),
    ("mod", np.remainder),
    ("pow", np.power),
    ("lshift", np.left_shift),
    ("rshift", np.right_shift),
    ("and", np.bitwise_and),
    ("or", np.bitwise_or),
    ("xor", np.bitwise_xor),
    ("lt", np.less),
    ("le", np.less_equal),
    ("eq", np.equal),
    ("ne", np.not_equal),
    ("gt", np.greater),
    ("ge", np.greater_equal),
    ("neg", np.negative),
    ("pos", np.positive),
    ("abs", np.absolute),
    ("invert", np.invert),
]
NUMBER_OF = {ufunc: number for number, (_, ufunc) in enumerate(_OPERATIONS)}
_COMPARISONS = range(NUMBER_OF[np.less], NUMBER_OF[np.negative])

_Operand = tuple[Column, bool, bool]  # the values; whether they are one scalar; whether it is weak


def _operand(operation: int, value: Any, other: Any) -> _Operand | None:
    if isinstance(value, Column):
        return value, False, False
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return Column(value.reshape(1)), True, False
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return _huge_integer(operation, value, other), True, True
    if value is None or isinstance(value, int | float | str | bytes | date | timedelta):
        return Column([value]), True, isinstance(value, int | float) and type(value) is not bool
    if isinstance(value, list | tuple | range) or hasattr(value, "__array__"):
        return Column(value, copy=False), False, False
    return None


def _huge_integer(operation: int, value: int, other: Column) -> Column:
    if other.dtype in (dt.float32, dt.float64) or operation == NUMBER_OF[np.divide]:
        return Column([float(value)])
    if 0 <= value < 2**64:
        return Column([value], dt.uint64)
    if operation in _COMPARISONS:
        return Column([math.inf if value > 0 else -math.inf])
    raise OverflowError(f"an integer of {value.bit_length()} bits does not fit {other.dtype}")


def apply(operation: int, a: Any, b: Any) -> Any:
    left, right = _operand(operation, a, b), _operand(operation, b, a)
    if left and right:
        return operate(operation, left, right)
    if operation in _COMPARISONS:  # for == Python would otherwise answer False
        raise TypeError(f"cannot compare a Column with a {type(b if left else a).__name__}")
    return NotImplemented


def _define(number: int, name: str) -> None:
    def unary(self: Column) -> Any:
        return apply(number, self, self)

    def forward(self: Column, other: Any, /) -> Any:
        return apply(number, self, other)

    def reflected(self: Column, other: Any, /) -> Any:
        return apply(number, other, self)

    operator: Callable[..., Any] = unary if number >= _COMPARISONS.stop else forward
    methods = [(name, operator), *[(f"r{name}", reflected)] * (number < _COMPARISONS.start)]
    for prefixed, function in methods:
        function.__name__, function.__qualname__ = f"__{prefixed}__", f"Column.__{prefixed}__"
        method(Column)(function)


for _number, (_name, _) in enumerate(_OPERATIONS):
    _define(_number, _name)


@method(Column)
def __divmod__(self: Column, other: Any, /) -> Any:
    return self // other, self % other


@method(Column)
def __rdivmod__(self: Column, other: Any, /) -> Any:
    return other // self, other % self


# So that `series + column` is left to the column, as `array + column` is.
Column.__pandas_priority__ = 5000  # type: ignore[attr-defined]


@method(DataFrame, name="__eq__")
@method(DataFrame, name="__ne__")
def _compare_frames(self: DataFrame, other: object, /) -> NoReturn:
    raise TypeError("frames have no operators; compare their columns, or their to_pydict()")
