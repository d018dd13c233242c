"""A value as an int, a float or a truth, the way Python's protocols would convert it."""

from collections.abc import Callable
from datetime import date, datetime
from types import FunctionType
from typing import Any

import numpy as np

from torchframe._compiler.choices import each, node_of
from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.rules import find_operator
from torchframe._compiler.values import (
    BOOLS,
    FLOATS,
    INTS,
    NUMBERS,
    NUMPY,
    Choice,
    Constant,
    Known,
    Made,
    Raises,
    Scalar,
    Unsupported,
    Value,
    constant,
    describe,
)

__all__ = [
    "as_exact_float",
    "as_float",
    "as_int",
    "fold",
    "is_nan",
    "is_outside",
    "require_numbers",
    "sample",
    "truth",
]


_SAMPLES: dict[type, Any] = {
    type(None): None,
    date: date(2000, 1, 1),
    datetime: datetime(2000, 1, 1),
    **{kind: kind() for kind in (tuple, list, set, frozenset, dict)},
}


def require_numbers(what: str, *values: Value) -> None:
    for value in values:
        if value.type not in NUMBERS:
            if all(other.type in NUMBERS or other.type is type(None) for other in values):
                raise Raises(TypeError)
            raise Unsupported(f"{what} of {' and '.join(map(describe, values))}")


def as_int(graph: Graph, value: Value) -> int:
    if value.type in FLOATS:
        raise Raises
    if isinstance(value, Constant):
        return graph.integer(int(value.value))
    node = node_of(graph, value)
    if value.type in BOOLS:
        return graph.emit("SELECT_INT", graph.integer(1), graph.integer(0), node)
    return node


def as_float(graph: Graph, value: Value) -> int:
    if isinstance(value, Constant):
        try:
            return graph.real(float(value.value))
        except OverflowError:
            raise Raises from None
    node = node_of(graph, value)
    if value.type in BOOLS:
        return graph.emit("SELECT_FLOAT", graph.real(1.0), graph.real(0.0), node)
    return graph.emit("INT_TO_FLOAT", node) if value.type in INTS else node


def as_exact_float(graph: Graph, value: Value) -> int:
    """Hands back the integers that would be rounded."""
    if value.type not in INTS or (isinstance(value, Constant) and abs(int(value.value)) <= 2**53):
        return as_float(graph, value)
    return graph.emit("INT_AS_FLOAT", node_of(graph, value))


def is_nan(graph: Graph, node: int) -> int:
    return graph.negate(graph.emit("FLOAT_EQUAL", node, node))


def is_outside(graph: Graph, node: int, least: int, most: int) -> int:
    below = graph.emit("INT_LESS", node, graph.integer(least))
    return graph.either(below, graph.emit("INT_LESS", graph.integer(most), node))


def truth(graph: Graph, value: Value) -> int:
    """The bit that `if value:` tests."""
    if graph.mask == EMPTY:
        return EMPTY
    if isinstance(value, Constant):
        return ALL if value.value else EMPTY
    if value.type in BOOLS:
        return node_of(graph, value)
    if value.type in INTS:
        return graph.negate(graph.emit("INT_EQUAL", node_of(graph, value), graph.integer(0)))
    if value.type in FLOATS:
        return graph.negate(graph.emit("FLOAT_EQUAL", node_of(graph, value), graph.real(0.0)))
    if value.type is str:
        return graph.negate(graph.emit("TEXT_EQUAL", node_of(graph, value), graph.text("")))
    if isinstance(value, Choice):
        return truth(graph, each(graph, lambda case: Scalar(bool, truth(graph, case)), value))
    if isinstance(value, Known | Made) and value.type is FunctionType:
        return ALL
    if rule := find_operator("bool", value) or find_operator("len", value):
        return truth(graph, rule(graph, value))
    raise Unsupported(f"the truth of a {describe(value)}")


def sample(value: Value) -> Constant:
    """A harmless value of the same type, to learn the type of a result by trying."""
    return Constant(_SAMPLES[value.type] if value.type in _SAMPLES else value.type(1))


def fold(function: Callable[..., Any], *arguments: Constant) -> Value:
    """Calls a pure function now. If it raises or would warn, so does every row."""
    values = [argument.value for argument in arguments]
    in_numpy = isinstance(function, np.ufunc) or any(type(value) in NUMPY for value in values)
    try:
        if in_numpy:
            with np.errstate(all="raise"):
                result = function(*values)
        else:
            result = function(*values)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise Raises(None if in_numpy else type(error)) from None
    known = constant(result)
    if known is None:
        raise Unsupported(f"a result of type {type(result).__name__}")
    return known
