"""Values whose type depends on the row.

An operation runs once for each combination of its operands' types, under that combination's mask,
and results of one type are merged again. Ten nullable variables cost ten splits, not 2**10 paths.
"""

from collections.abc import Callable, Hashable
from typing import Any

from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.values import (
    BOOLS,
    FLOATS,
    NUMBERS,
    UNBOUND,
    Choice,
    Collection,
    Constant,
    Raises,
    Scalar,
    TooComplex,
    Unsupported,
    Value,
)

__all__ = ["Cases", "cases_of", "each", "fork", "merge", "node_of", "select"]

Cases = list[tuple[int, Value]]

_MOST_CASES = 256


def node_of(graph: Graph, value: Value) -> int:
    """The node that holds a number or a str, in the register class of its type."""
    if isinstance(value, Scalar):
        return value.node
    assert isinstance(value, Constant)
    if value.type in BOOLS:
        return ALL if value.value else EMPTY
    if value.type in FLOATS:
        return graph.real(float(value.value))
    return graph.text(value.value) if value.type is str else graph.integer(int(value.value))


def cases_of(graph: Graph, value: Value, mask: int) -> Cases:
    """The cases of `value` that rows of `mask` can have."""
    if not isinstance(value, Choice):
        return [] if mask == EMPTY else [(mask, value)]
    narrowed = [(graph.both(mask, where), case) for where, case in value.cases]
    return [(where, case) for where, case in narrowed if where != EMPTY]


def each(graph: Graph, operation: Callable[..., Value], *operands: Value) -> Value:
    """Applies `operation` case by case. Rows where it fails are handed back and leave the mask."""
    if graph.mask != EMPTY and Choice not in map(type, operands):
        return _attempt(graph, operation, operands)

    combinations: list[tuple[int, tuple[Value, ...]]] = [(graph.mask, ())]
    for operand in operands:
        combinations = [
            (where, (*chosen, case))
            for mask, chosen in combinations
            for where, case in cases_of(graph, operand, mask)
        ]
        if len(combinations) > _MOST_CASES:
            raise TooComplex

    results: Cases = []
    survivors = EMPTY
    for graph.mask, chosen in combinations:
        result = _attempt(graph, operation, chosen)
        if graph.mask != EMPTY:
            results.append((graph.mask, result))
            survivors = graph.either(survivors, graph.mask)
    graph.mask = survivors
    return merge(graph, results)


def _attempt(graph: Graph, operation: Callable[..., Value], operands: tuple[Value, ...]) -> Value:
    try:
        return operation(*operands)
    except (Raises, Unsupported) as failure:
        graph.give_up(failure)
        return UNBOUND


def fork(
    graph: Graph, bit: int, if_true: Callable[[], Value], if_false: Callable[[], Value]
) -> Value:
    """`if_true() if bit else if_false()`, each computed only for its own rows."""
    sides = Choice([(bit, Constant(True)), (graph.negate(bit), Constant(False))])
    return each(graph, lambda side: if_true() if side.value else if_false(), sides)


def merge(graph: Graph, cases: Cases) -> Value:
    """One value from values on disjoint rows."""
    if not cases:
        return UNBOUND
    first = cases[0][1]
    if len(cases) == 1 or all(value is first for _, value in cases):
        return first

    groups: dict[Hashable, Cases] = {}
    for mask, value in cases:
        for where, case in cases_of(graph, value, mask):
            groups.setdefault(_group_of(case), []).append((where, case))
    merged = [_merge_group(graph, group) for group in groups.values()]
    return merged[0][1] if len(merged) == 1 else Choice(merged)


def select(graph: Graph, kind: type, cases: list[tuple[int, int]]) -> tuple[int, int]:
    """The joint mask and the node for (mask, node) pairs, all of one register class."""
    # In the order of computing, which lets the machine write each case onto those before it.
    (rows, node), *rest = sorted(cases, key=lambda case: case[1])
    for where, other in rest:
        rows = graph.either(rows, where)
        if other == node:
            continue
        if kind in BOOLS:
            node = graph.either(graph.both(where, other), graph.without(node, where))
        else:
            op = "SELECT_FLOAT" if kind in FLOATS else "SELECT_INT"
            node = graph.emit(op, other, node, where, mask=rows)
    return rows, node


def _group_of(value: Value) -> Hashable:
    if isinstance(value, Constant) and (value.type is str or _is_huge(value.value)):
        return value.type, value.value
    if isinstance(value, Constant) or (isinstance(value, Scalar) and value.type in NUMBERS):
        return value.type
    if isinstance(value, Collection):
        return value.type, len(value.items), value.keys
    return value


def _is_huge(value: Any) -> bool:
    return type(value) is int and not -(2**63) <= value < 2**63


def _merge_group(graph: Graph, group: Cases) -> tuple[int, Value]:
    rows, first = EMPTY, group[0][1]
    for where, _ in group:
        rows = graph.either(rows, where)

    if isinstance(first, Collection) and len(group) > 1:
        members = [(where, value) for where, value in group if isinstance(value, Collection)]
        items = [
            merge(graph, [(where, member.items[i]) for where, member in members])
            for i in range(len(first.items))
        ]
        return rows, Collection(first.type, items, first.keys)
    if _group_of(first) in NUMBERS and any(value is not first for _, value in group):
        nodes = [(where, node_of(graph, value)) for where, value in group]
        return rows, Scalar(first.type, select(graph, first.type, nodes)[1])
    return rows, first
