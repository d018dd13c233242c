"""sorted(), list.sort() and bisect."""

import bisect
from functools import partial
from typing import Any

from torchframe._compiler.choices import each
from torchframe._compiler.coercions import as_exact_float, truth
from torchframe._compiler.containers.changes import change
from torchframe._compiler.containers.sequences import remade
from torchframe._compiler.containers.sets import LETTERS, members
from torchframe._compiler.graph import Graph
from torchframe._compiler.iteration import collect, watch
from torchframe._compiler.lists import as_vector
from torchframe._compiler.rules import function, method
from torchframe._compiler.shapes import NULL_KEY, VALUE, Shape
from torchframe._compiler.values import (
    CLASSES,
    NONE,
    Collection,
    Constant,
    Raises,
    Scalar,
    Unsupported,
    Value,
    Vector,
    describe,
    is_sequence,
    ours,
)

__all__: list[str] = []

_FALSE = Constant(False)


def _fields(shape: Shape, path: tuple[Any, ...] = ()) -> list[tuple[Any, ...]] | None:
    """The leaves that decide the order, the most significant first. None if the types vary."""
    if len(shape) != 1:
        return None
    ((key, parts),) = shape.items()
    if key[0] == "atom":
        return [(*path, key, VALUE)]
    if key[0] != "record" or not issubclass(key[1], tuple):
        return None
    inner = [_fields(part, (*path, key, i)) for i, part in enumerate(parts)]
    return None if None in inner else [field for fields in inner for field in fields or ()]


def _uniform(graph: Graph, shape: Shape, rank: Value) -> Value:
    """A rank without None, and with floats for numbers whose type varies."""
    if rank.type is NONE.type:
        raise Raises
    kinds = {key[1] for key in shape if key != NULL_KEY}
    if len(kinds) > 1 and kinds <= {bool, int, float}:
        return Scalar(float, as_exact_float(graph, rank))
    if not isinstance(rank, Collection) or not is_sequence(rank) or rank.type is list:
        return rank
    parts = shape["record", rank.type, len(rank.items), rank.keys]
    items = [
        each(graph, partial(_uniform, graph, part), x)
        for part, x in zip(parts, rank.items, strict=True)
    ]
    return Collection(tuple, items)


def _sort(graph: Graph, key: Value, reverse: int, held: Value) -> Value:
    items = as_vector(graph, held)
    if not items.shape:
        return items

    def by(ranks: Value, is_uniform: bool = False) -> Value:
        ranks = as_vector(graph, ranks)
        fields = _fields(ranks.shape) if ranks.shape else []
        if fields is None and not is_uniform:
            even = collect(
                graph, ranks, partial(each, graph, partial(_uniform, graph, ranks.shape))
            )
            return each(graph, partial(by, is_uniform=True), even)
        if fields is None:
            raise Unsupported("sorting by values of these types")
        order = None
        for field in reversed(fields):  # the sort is stable
            column = ranks.leaves[field]
            column = column if order is None else graph.emit("LIST_TAKE", column, order)
            letter = ord(LETTERS[CLASSES[field[-2][1]]])
            step = graph.emit("LIST_ORDER", column, reverse, immediate=letter)
            order = step if order is None else graph.emit("LIST_TAKE", order, step)
        if order is None:
            return items
        leaves = {path: graph.emit("LIST_TAKE", leaf, order) for path, leaf in items.leaves.items()}
        return Vector(list, items.shape, leaves)

    if key.type is NONE.type:
        return by(items)
    return each(graph, by, collect(graph, items, lambda item: graph.call(key, [item])))


def _direction(graph: Graph, reverse: Value) -> int:
    if reverse.type is not bool and not (
        isinstance(reverse, Constant) and reverse.value in (0, 1) and reverse.type is int
    ):
        raise Unsupported(f"sorting with a {describe(reverse)} for reverse")
    return truth(graph, reverse)


@function(sorted)
def _sorted(
    graph: Graph, iterable: Value, /, *, key: Value = NONE, reverse: Value = _FALSE
) -> Value:
    if iterable.type in (set, frozenset) and key.type is NONE.type:
        iterable = members(graph, iterable)
    sort = partial(_sort, graph, key, _direction(graph, reverse))
    return remade(graph, list, each(graph, sort, collect(graph, iterable)))


@method(list, "sort")
def _sort_in_place(
    graph: Graph, box: Value, /, *, key: Value = NONE, reverse: Value = _FALSE
) -> Value:
    direction = _direction(graph, reverse)

    def sort(held: Value) -> Value:
        change(graph, box, lambda _: Collection(list, []))  # as `key` would find it
        check = watch(graph, box)
        if key.type is not NONE.type and graph.catching:
            raise Unsupported("sorting in place by a key, within a try statement", "sorted()")
        result = _sort(graph, key, direction, held)
        check()
        return result

    return change(graph, box, sort)


def _bisect_right(items: Any, x: Any) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if x < items[middle]:
            high = middle
        else:
            low = middle + 1
    return low


def _bisect_left(items: Any, x: Any) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if items[middle] < x:
            low = middle + 1
        else:
            high = middle
    return low


function(bisect.bisect_right)(lambda graph, a, x: graph.call(ours(_bisect_right), [a, x]))
function(bisect.bisect_left)(lambda graph, a, x: graph.call(ours(_bisect_left), [a, x]))
