"""Python's operators. Where an operand is a NumPy scalar, numpy_scalars.py has the rules."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from torchframe._compiler import numpy_scalars
from torchframe._compiler.choices import each, fork, node_of
from torchframe._compiler.coercions import (
    as_float,
    as_int,
    fold,
    is_nan,
    require_numbers,
    sample,
    truth,
)
from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.values import (
    BOOLS,
    FLOATS,
    NUMBERS,
    NUMPY,
    Collection,
    Constant,
    Raises,
    Scalar,
    Unsupported,
    Value,
    describe,
)

__all__ = ["binary", "compare", "contains", "identical", "unary"]

# Each symbol's function, and its opcodes for ints and for floats.
_BINARY: dict[str, tuple[Callable[[Any, Any], Any], str | None, str | None]] = {
    "+": (operator.add, "INT_ADD", "FLOAT_ADD"),
    "-": (operator.sub, "INT_SUB", "FLOAT_SUB"),
    "*": (operator.mul, "INT_MUL", "FLOAT_MUL"),
    "/": (operator.truediv, "INT_DIVIDE", "FLOAT_DIVIDE"),
    "//": (operator.floordiv, "INT_FLOOR_DIVIDE", "FLOAT_FLOOR_DIVIDE"),
    "%": (operator.mod, "INT_MOD", "FLOAT_MOD"),
    "**": (operator.pow, "INT_POW", "FLOAT_POW"),
    "&": (operator.and_, "INT_AND", None),
    "|": (operator.or_, "INT_OR", None),
    "^": (operator.xor, "INT_XOR", None),
    "<<": (operator.lshift, "INT_SHIFT_LEFT", None),
    ">>": (operator.rshift, "INT_SHIFT_RIGHT", None),
    "@": (operator.matmul, None, None),
}
_LOGIC = {"&": Graph.both, "|": Graph.either, "^": Graph.differ}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "abs": abs,
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
_COMPARABLE = NUMBERS | {str, type(None)}


def binary(graph: Graph, symbol: str, a: Value, b: Value) -> Value:
    require_numbers(f"'{symbol}'", a, b)
    function, int_op, float_op = _BINARY[symbol]
    if isinstance(a, Constant) and isinstance(b, Constant) and not _explodes(symbol, a, b):
        return fold(function, a, b)
    if symbol in _LOGIC and a.type in BOOLS and b.type in BOOLS:
        bit = _LOGIC[symbol](graph, node_of(graph, a), node_of(graph, b))
        return Scalar(a.type if a.type in NUMPY else b.type, bit)
    if a.type in NUMPY or b.type in NUMPY:
        kind = fold(function, sample(a), sample(b)).type
        if symbol == "**" and {a.type, b.type} == {np.int64, float}:
            return numpy_scalars.call_ufunc(graph, np.power, a, b)  # no scalar type holds both
        return numpy_scalars.arithmetic(graph, kind, int_op, float_op, a, b)

    if isinstance(b, Constant) and (reduced := _by_power_of_two(graph, symbol, a, b)):
        return reduced
    is_float = a.type is float or b.type is float
    op = float_op if is_float else int_op
    if op is None:
        raise Raises
    if is_float:
        return Scalar(float, graph.emit(op, as_float(graph, a), as_float(graph, b)))
    if symbol == "**":
        return _int_power(graph, a, b)
    node = graph.emit(op, as_int(graph, a), as_int(graph, b))
    return Scalar(float if symbol == "/" else int, node)


def _explodes(symbol: str, a: Constant, b: Constant) -> bool:
    """Whether folding could take long, on a path that perhaps no row takes."""
    if symbol not in ("**", "<<", "*") or not {a.type, b.type} <= {int, bool}:
        return False
    size = a.value.bit_length()
    return bool((size * b.value if symbol == "**" else size + b.value * (symbol == "<<")) > 4096)


def _by_power_of_two(graph: Graph, symbol: str, a: Value, b: Constant) -> Value | None:
    """Division by a power of two without dividing. Scaling commutes with rounding."""
    if symbol not in ("/", "//", "%") or not 2**-62 <= b.value <= 2**62:
        return None
    mantissa, exponent = math.frexp(b.value)
    if mantissa != 0.5 or b.value != 2.0 ** (exponent - 1):
        return None
    if symbol == "/":
        return Scalar(float, graph.emit("FLOAT_MUL", as_float(graph, a), graph.real(1 / b.value)))
    if a.type is float or b.type is float:
        return None
    op, operand = ("INT_SHIFT_RIGHT", exponent - 1) if symbol == "//" else ("INT_AND", b.value - 1)
    return Scalar(int, graph.emit(op, as_int(graph, a), graph.integer(operand)))


def _int_power(graph: Graph, a: Value, b: Value) -> Value:
    if isinstance(b, Constant) and b.value == 2:
        return binary(graph, "*", a, a)
    return fork(
        graph,
        truth(graph, compare(graph, "<", b, Constant(0))),
        lambda: Scalar(float, graph.emit("FLOAT_POW", as_float(graph, a), as_float(graph, b))),
        lambda: Scalar(int, graph.emit("INT_POW", as_int(graph, a), as_int(graph, b))),
    )


def unary(graph: Graph, symbol: str, a: Value) -> Value:
    """`symbol` may also be "abs"."""
    require_numbers(f"'{symbol}'", a)
    if symbol == "~" and a.type is bool:
        raise Unsupported("'~' of bool, which is deprecated and does not mean `not`")
    if isinstance(a, Constant):
        return fold(_UNARY[symbol], a)
    kind = fold(_UNARY[symbol], sample(a)).type
    if kind in BOOLS:
        return Scalar(kind, graph.negate(node_of(graph, a))) if symbol == "~" else a
    node = node_of(graph, a) if kind in FLOATS else as_int(graph, a)
    if symbol == "+":
        return Scalar(kind, node)
    if kind in FLOATS:
        return Scalar(kind, graph.emit("FLOAT_NEGATE" if symbol == "-" else "FLOAT_ABS", node))
    if symbol == "abs":
        return Scalar(kind, graph.emit("INT_ABS", node))
    return Scalar(kind, graph.emit("INT_SUB", graph.integer(-(symbol == "~")), node))


def compare(graph: Graph, symbol: str, a: Value, b: Value) -> Value:
    if a.type not in _COMPARABLE or b.type not in _COMPARABLE:
        raise Unsupported(f"'{symbol}' of {describe(a)} and {describe(b)}")
    function = _COMPARISONS[symbol]
    if isinstance(a, Constant) and isinstance(b, Constant):
        return fold(function, a, b)
    if a.type is str and b.type is str:
        return Scalar(bool, _order(graph, symbol, "TEXT", node_of(graph, a), node_of(graph, b)))
    if a.type not in NUMBERS or b.type not in NUMBERS:
        return fold(function, sample(a), sample(b))  # unlike things: the values do not matter

    kind: type = bool
    if a.type in NUMPY or b.type in NUMPY:
        kind = fold(function, sample(a), sample(b)).type
        common = fold(operator.mul, sample(a), sample(b)).type
        if common in FLOATS:
            x, y = (numpy_scalars.cast(graph, value, common) for value in (a, b))
            return Scalar(kind, _order(graph, symbol, "FLOAT", x, y))
    if a.type is not float and b.type is not float:
        return Scalar(kind, _order(graph, symbol, "INT", as_int(graph, a), as_int(graph, b)))
    if _converts_exactly(a) and _converts_exactly(b):
        return Scalar(kind, _order(graph, symbol, "FLOAT", as_float(graph, a), as_float(graph, b)))
    integer, real = (a, b) if b.type is float else (b, a)
    x = graph.emit("INT_MINUS_FLOAT", as_int(graph, integer), as_float(graph, real))
    y = graph.real(0.0)
    return Scalar(kind, _order(graph, symbol, "FLOAT", *((x, y) if integer is a else (y, x))))


def _converts_exactly(value: Value) -> bool:
    if value.type is not int:
        return True
    if not isinstance(value, Constant):
        return False
    return abs(value.value) < 2**1000 and bool(float(value.value) == value.value)


def _order(graph: Graph, symbol: str, family: str, a: int, b: int) -> int:
    if symbol in ("==", "!="):
        equal = graph.emit(f"{family}_EQUAL", a, b)
        return equal if symbol == "==" else graph.negate(equal)
    if symbol in (">", ">="):
        a, b = b, a
    if symbol in ("<", ">"):
        return graph.emit(f"{family}_LESS", a, b)
    if family == "FLOAT":  # where NaN keeps `a <= b` from being `not b < a`
        return graph.emit("FLOAT_LESS_EQUAL", a, b)
    return graph.negate(graph.emit(f"{family}_LESS", b, a))


def identical(graph: Graph, a: Value, b: Value) -> Value:
    """`a is b`, where one is None, True or False. Other objects have no identity here."""
    for singleton, other in ((b, a), (a, b)):
        if isinstance(singleton, Constant) and singleton.type in (type(None), bool):
            if other.type is not singleton.type:
                return Constant(False)
            return compare(graph, "==", other, singleton)
    raise Unsupported("'is' with anything but None, True or False")


def contains(graph: Graph, item: Value, container: Value) -> Value:
    if not isinstance(container, Collection) or container.type not in (tuple, list, frozenset):
        raise Unsupported(f"a search in a {describe(container)}")
    if item.type not in _COMPARABLE:
        raise Unsupported(f"a search for a {describe(item)}")

    def matches(member: Value) -> Value:
        if container.type is frozenset and (item.type in NUMPY or member.type in NUMPY):
            raise Unsupported("a NumPy scalar in a set")  # hashes differ where == rounds
        if item.type in FLOATS and member.type is item.type and _may_be_nan(member):
            graph.hand_back(is_nan(graph, node_of(graph, item)))  # `in` tries identity first
        return Scalar(bool, truth(graph, compare(graph, "==", item, member)))

    found = EMPTY
    for member in container.items:
        match = each(graph, matches, member)
        if graph.mask != EMPTY:
            found = graph.either(found, node_of(graph, match))
    return Constant(found == ALL) if found in (ALL, EMPTY) else Scalar(bool, found)


def _may_be_nan(value: Value) -> bool:
    return not isinstance(value, Constant) or math.isnan(value.value)
