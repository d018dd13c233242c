"""The arguments of str's methods as nodes, refused as CPython would refuse them."""

from typing import NoReturn

import numpy as np

from torchframe._compiler.choices import node_of
from torchframe._compiler.coercions import as_int, is_outside
from torchframe._compiler.graph import Graph
from torchframe._compiler.values import (
    CLASSES,
    NONE,
    Constant,
    Raises,
    Unsupported,
    Value,
    describe,
)

__all__ = [
    "ABSENT",
    "FAR",
    "UNLIMITED",
    "bound",
    "integer",
    "is_empty",
    "refuse",
    "require_character",
    "text",
]

FAR = 2**63 - 1  # an index beyond the end of any text
UNLIMITED = Constant(-1)
ABSENT = NONE.type

_INTEGERS = {int, bool, np.int64}
_PLAIN = {*CLASSES, ABSENT, tuple, list, set, frozenset, dict} - {np.bool_}


def refuse(value: Value, wanted: str) -> NoReturn:
    """An object of any type but the plain ones may be a subclass of str, or have `__index__`."""
    if value.type in _PLAIN:
        raise Raises(TypeError)
    raise Unsupported(f"a {describe(value)} in place of {wanted}")


def text(graph: Graph, value: Value) -> int:
    if value.type is not str:
        refuse(value, "a str")
    return node_of(graph, value)


def integer(graph: Graph, value: Value) -> int:
    if value.type not in _INTEGERS:
        refuse(value, "an int")
    return as_int(graph, value)


def bound(graph: Graph, value: Value, default: int) -> int:
    """One end of a slice, which may be None, or an int of any size."""
    if value.type is ABSENT:
        return graph.integer(default)
    if isinstance(value, Constant) and value.type is int:
        return graph.integer(max(-FAR, min(value.value, FAR)))
    return integer(graph, value)


def is_empty(graph: Graph, value: Value) -> int:
    if isinstance(value, Constant):
        return node_of(graph, Constant(value.value == ""))
    return graph.emit("TEXT_EQUAL", node_of(graph, value), graph.text(""))


def require_character(graph: Graph, node: int) -> None:
    """For an instruction that faults on any other text, which only a handler needs to foresee."""
    if graph.catching:
        graph.throw(TypeError, is_outside(graph, graph.emit("TEXT_LENGTH", node), 1, 1))
