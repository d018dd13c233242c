"""The nodes that hold single values, and selecting among them."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from operator import itemgetter

from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.values import (
    BOOLS,
    CLASSES,
    FLOATS,
    Choice,
    Constant,
    Raises,
    Scalar,
    Value,
)

__all__ = ["Cases", "cases_of", "fits_register", "node_of", "select", "union"]

Cases = list[tuple[int, Value]]

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_node_of_case = itemgetter(1)


def _count(value: Constant) -> int:
    if value.type is date:
        return int(value.value.toordinal() - _EPOCH.toordinal())
    if value.type is datetime:
        return int((value.value - _EPOCH) // _MICROSECOND)
    return int(value.value // _MICROSECOND if value.type is timedelta else value.value)


def fits_register(value: Constant) -> bool:
    register = CLASSES.get(value.type)
    if register == "TEXT":
        try:
            value.value.encode()
        except UnicodeEncodeError:  # a lone surrogate
            return False
    return -(2**63) <= _count(value) < 2**63 if register == "INT" else register is not None


def node_of(graph: Graph, value: Value) -> int:
    """The node that holds a Scalar or a Constant, in the register class of its type."""
    if isinstance(value, Scalar):
        return value.node
    if not isinstance(value, Constant):
        raise Raises  # what is left of an operation that no row survived
    if value.type in BOOLS:
        return ALL if value.value else EMPTY
    if value.type in FLOATS:
        return graph.real(float(value.value))
    return graph.text(value.value) if value.type is str else graph.integer(_count(value))


def cases_of(graph: Graph, value: Value, mask: int) -> Cases:
    """The cases of `value` that rows of `mask` can have."""
    graph.step()
    if not isinstance(value, Choice):
        return [] if mask == EMPTY else [(mask, value)]
    return [
        (rows, case) for where, case in value.cases if (rows := graph.both(mask, where)) != EMPTY
    ]


def union(graph: Graph, masks: Iterable[int]) -> int:
    rows = EMPTY
    for mask in masks:
        rows = graph.either(rows, mask)
    return rows


def select(graph: Graph, register: str, cases: list[tuple[int, int]]) -> int:
    """One node from (mask, node) pairs on disjoint rows."""
    # In the order of computing, which lets the machine write each case onto those before it.
    (rows, node), *rest = sorted(cases, key=_node_of_case)
    for where, other in rest:
        rows = graph.either(rows, where)
        if other == node:
            continue
        if register == "BIT":
            node = graph.either(graph.both(where, other), graph.without(node, where))
        else:
            node = graph.emit(f"SELECT_{register}", other, node, where, mask=rows)
    return node
