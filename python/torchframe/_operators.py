"""A column's operators, and NumPy's ufuncs on columns. csrc/vm/operators.c does the computing."""

import math
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import Column, operate
from torchframe._methods import method

__all__: list[str] = []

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
_NUMBER_OF = {ufunc: number for number, (_, ufunc) in enumerate(_OPERATIONS)}
_COMPARISONS = range(_NUMBER_OF[np.less], _NUMBER_OF[np.negative])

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
    if other.dtype in (dt.float32, dt.float64) or operation == _NUMBER_OF[np.divide]:
        return Column([float(value)])
    if 0 <= value < 2**64:
        return Column([value], dt.uint64)
    if operation in _COMPARISONS:
        return Column([math.inf if value > 0 else -math.inf])
    raise OverflowError(f"an integer of {value.bit_length()} bits does not fit {other.dtype}")


def _apply(operation: int, a: Any, b: Any) -> Any:
    left, right = _operand(operation, a, b), _operand(operation, b, a)
    if left and right:
        return operate(operation, left, right)
    if operation in _COMPARISONS:  # for == Python would otherwise answer False
        raise TypeError(f"cannot compare a Column with a {type(b if left else a).__name__}")
    return NotImplemented


def _define(number: int, name: str) -> None:
    def unary(self: Column) -> Any:
        return _apply(number, self, self)

    def forward(self: Column, other: Any, /) -> Any:
        return _apply(number, self, other)

    def reflected(self: Column, other: Any, /) -> Any:
        return _apply(number, other, self)

    operator: Callable[..., Any] = unary if number >= _COMPARISONS.stop else forward
    method(Column, name=f"__{name}__")(operator)
    if number < _COMPARISONS.start:
        method(Column, name=f"__r{name}__")(reflected)


for _number, (_name, _) in enumerate(_OPERATIONS):
    _define(_number, _name)


@method(Column)
def __divmod__(self: Column, other: Any, /) -> Any:
    return self // other, self % other


@method(Column)
def __rdivmod__(self: Column, other: Any, /) -> Any:
    return other // self, other % self


def _present(column: Column) -> Any:
    """A NumPy mask of the rows that are not null."""
    same = column == column
    return (same | ~same).to_numpy(fill=False)


@method(Column)
def __array_ufunc__(self: Column, ufunc: np.ufunc, how: str, *inputs: Any, **options: Any) -> Any:
    """Elementwise calls give a Column and propagate nulls. Reductions skip nulls."""
    if any(isinstance(x, Column) for x in (*options.get("out", ()), *inputs[: how == "at"])):
        raise TypeError("a Column cannot be written to")
    if how == "__call__" and ufunc in _NUMBER_OF and not options:
        return _apply(_NUMBER_OF[ufunc], inputs[0], inputs[-1])
    if isinstance(options.get("where"), Column):
        options["where"] = options["where"].to_numpy(fill=False)
    if how == "reduce" and isinstance(inputs[0], Column) and "where" not in options:
        inputs = (inputs[0][_present(inputs[0])] if inputs[0].null_count else inputs[0],)
    if how != "__call__" or ufunc.signature or "out" in options or "where" in options:
        arrays = [x.to_numpy() if isinstance(x, Column) else x for x in inputs]
        return getattr(ufunc, how)(*arrays, **options)
    return _elementwise(ufunc, inputs, options, len(self))


def _elementwise(
    ufunc: np.ufunc, inputs: tuple[Any, ...], options: dict[str, Any], length: int
) -> Any:
    for x in inputs:
        if (shape := np.shape(x)) not in ((), (length,)):
            raise ValueError(f"np.{ufunc.__name__} got a column of {length} rows and shape {shape}")
    masks = [_present(x) for x in inputs if isinstance(x, Column) and x.null_count]
    rows = np.logical_and.reduce(masks) if masks else slice(None)

    def values(x: Any) -> Any:
        if isinstance(x, Column):
            return x[rows].to_numpy()
        return np.asanyarray(x)[rows] if np.ndim(x) else x

    def column(result: Any) -> Column:
        if not masks:
            return Column(result, copy=False)
        spread = np.ma.array(np.zeros(length, result.dtype), mask=True)
        spread[rows] = result
        return Column(spread, copy=False)

    results = ufunc(*map(values, inputs), **options)
    return tuple(map(column, results)) if ufunc.nout > 1 else column(results)
