"""Values whose type depends on the row.

An operation runs once for each combination of its operands' types, under that combination's mask,
and results of one type are merged again. Ten nullable variables cost ten splits, not 2**10 paths.
"""

from collections.abc import Callable, Hashable

from torchframe._compiler.graph import EMPTY, Graph
from torchframe._compiler.registers import Cases, cases_of, fits_register, node_of, select, union
from torchframe._compiler.shapes import Unpackable, merge_vectors
from torchframe._compiler.values import (
    CLASSES,
    UNBOUND,
    Choice,
    Collection,
    Constant,
    Handle,
    Raises,
    Scalar,
    TooComplex,
    Unsupported,
    Value,
    Vector,
)

__all__ = ["Cases", "arrive", "cases_of", "each", "fork", "merge", "node_of", "select"]

_MOST_CASES = 256
_MOST_TEXTS = 8  # so many constant strs are kept apart: they may name columns
_TRUE, _FALSE = Constant(True), Constant(False)


def each(graph: Graph, operation: Callable[..., Value], *operands: Value) -> Value:
    """Applies `operation` case by case. Rows where it fails leave the mask."""
    for operand in operands:
        if type(operand) is Choice:
            return _by_cases(graph, operation, operands)
    if graph.mask == EMPTY:
        return UNBOUND
    graph.step()
    try:
        return operation(*operands)
    except (Raises, Unsupported) as failure:
        graph.give_up(failure)
        return UNBOUND


def _by_cases(graph: Graph, operation: Callable[..., Value], operands: tuple[Value, ...]) -> Value:
    combinations: list[tuple[int, tuple[Value, ...]]] = [(graph.mask, ())]
    for operand in operands:
        combinations = [
            (where, (*chosen, case))
            for mask, chosen in combinations
            for where, case in cases_of(graph, operand, mask)
        ]
        if len(combinations) > _MOST_CASES:
            raise TooComplex(f"more than {_MOST_CASES} combinations of types in one operation")

    results: Cases = []
    survivors = EMPTY
    for graph.mask, chosen in combinations:
        result = each(graph, operation, *chosen)
        if graph.mask != EMPTY:
            results.append((graph.mask, result))
            survivors = graph.either(survivors, graph.mask)
    graph.mask = survivors
    return merge(graph, results)


def fork(
    graph: Graph, bit: int, if_true: Callable[[], Value], if_false: Callable[[], Value]
) -> Value:
    """`if_true() if bit else if_false()`, each computed only for its own rows."""
    sides = Choice([(bit, _TRUE), (graph.negate(bit), _FALSE)])
    return each(graph, lambda side: if_true() if side.value else if_false(), sides)


def merge(graph: Graph, cases: Cases) -> Value:
    """One value from values on disjoint rows."""
    if not cases:
        return UNBOUND
    if _are_one(cases):
        return cases[0][1]

    groups: dict[Hashable, Cases] = {}
    for mask, value in cases:
        for where, case in cases_of(graph, value, mask):
            groups.setdefault(_group_of(case), []).append((where, case))
    merged = [case for group in groups.values() for case in _merge_group(graph, group)]
    if not merged:
        return UNBOUND
    return merged[0][1] if len(merged) == 1 else Choice(merged)


def arrive(graph: Graph, target: Hashable) -> list[Value] | None:
    """Makes the rows that wait at `target` the current ones, and gives their merged stack."""
    paths = graph.waiting.pop(target, None)
    if not paths:
        graph.mask = EMPTY
        return None
    graph.mask, stack = paths[0]
    if len(paths) == 1:
        return stack
    masks, stacks = zip(*paths, strict=True)
    graph.mask = union(graph, masks)
    return [
        merge(graph, list(zip(masks, values, strict=True))) for values in zip(*stacks, strict=True)
    ]


def _are_one(cases: Cases) -> bool:
    first = cases[0][1]
    for _, value in cases:  # noqa: SIM110 (a generator takes several times as long)
        if value is not first:
            return False
    return True


def _group_of(value: Value) -> Hashable:
    if isinstance(value, Constant):
        return value.type if fits_register(value) else (value.type, value.value)
    if isinstance(value, Scalar | Vector):
        return value.type
    if isinstance(value, Collection):
        return (
            value.type if value.type in (list, set) else (value.type, len(value.items), value.keys)
        )
    return value.sample if isinstance(value, Handle) else value


def _merge_group(graph: Graph, group: Cases) -> Cases:
    rows, first = union(graph, [where for where, _ in group]), group[0][1]
    if _are_one(group):
        return [(rows, first)]
    if first.type is str and (texts := _distinct_texts(graph, group)):
        return texts
    if isinstance(first, Collection | Vector):
        return _merge_containers(graph, group, rows)
    if isinstance(first, Handle):
        handles = [(where, value.node) for where, value in group if isinstance(value, Handle)]
        return [(rows, Handle(first.type, select(graph, "INT", handles), first.sample))]
    if isinstance(first, Constant) and not fits_register(first):
        return [(rows, first)]
    nodes = [(where, node_of(graph, value)) for where, value in group]
    return [(rows, Scalar(first.type, select(graph, CLASSES[first.type], nodes)))]


def _distinct_texts(graph: Graph, group: Cases) -> Cases:
    texts: dict[str, tuple[int, Value]] = {}
    for where, value in group:
        if not isinstance(value, Constant):
            return []
        texts[value.value] = graph.either(texts.get(value.value, (EMPTY,))[0], where), value
    return list(texts.values()) if len(texts) <= _MOST_TEXTS else []


def _merge_containers(graph: Graph, group: Cases, rows: int) -> Cases:
    members = [(where, value) for where, value in group if isinstance(value, Collection)]
    if len(members) == len(group) and len({len(member.items) for _, member in members}) == 1:
        first = members[0][1]
        if first.type not in (set, frozenset):  # whose items must stay constants
            items = [
                merge(graph, [(where, member.items[i]) for where, member in members])
                for i in range(len(first.items))
            ]
            return [(rows, Collection(first.type, items, first.keys))]
    try:
        return group if group[0][1].type is frozenset else [(rows, merge_vectors(graph, group))]
    except Unpackable:
        return group
