"""From returned values to the program's outputs. csrc/python/rows/outputs.h reads them back."""

import sys
from typing import Any

from torchframe._compiler.choices import cases_of, each, node_of, select
from torchframe._compiler.coercions import as_exact_float, as_float, as_int, truth
from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.values import (
    BOOLS,
    FLOATS,
    INTS,
    NONE,
    NUMBERS,
    Collection,
    Raises,
    Scalar,
    Unsupported,
    Value,
    describe,
)
from torchframe._core import TYPE_NAMES

__all__ = ["Item", "Results", "Target"]

# The result type that was asked for: a type's name, or a struct's fields with theirs, or None.
Target = str | tuple[tuple[str, str], ...] | None

# These hold positions among the outputs, with -1 for none.
Leaf = tuple[int, int, int]  # the values; the rows that were bools, and ints, if others were wider
# A record's type or None; its names; the rows that have the item; those with a record; the leaves.
Item = tuple[type | None, tuple[str, ...], int, int, list[Leaf]]

_KINDS: list[tuple[type, frozenset[type], str, str]] = [
    (bool, BOOLS, "boolean", "STORE_BIT"),
    (int, INTS, "int64", "STORE_INT"),
    (float, FLOATS, "float64", "STORE_FLOAT"),
]
_RANK_OF_TYPE = {kind: rank for rank, (_, kinds, _, _) in enumerate(_KINDS) for kind in kinds}
_RANK_OF_NAME = {
    name: rank
    for name in TYPE_NAMES
    for rank, prefix in enumerate([("boolean",), ("int", "uint"), ("float",)])
    if name.startswith(prefix)
}


def _is_record(value: Collection) -> bool:
    return bool(value.items) and value.type not in (list, frozenset)


class Results:
    """Checks each returned value, then stores their merger.

    `typed` says whether the outputs already have the target's types. If not, they keep enough to
    give back each row's exact Python value, and the column builder converts those.
    """

    def __init__(self, graph: Graph, mode: str, target: Target) -> None:
        self._graph = graph
        self._mode = mode
        self._target = target
        self._shape: Any = None
        self.outputs: list[int] = []
        self.items: list[Item] = []
        self.typed = False

    def accept(self, value: Value) -> Value:
        if self._mode == "filter":
            return Scalar(bool, truth(self._graph, value))
        if self._mode == "map":
            return self._accept_item(value)
        if not isinstance(value, Collection) or value.type not in (tuple, list):
            raise Unsupported(f"a {describe(value)} as the rows of a flatmap")
        return Collection(list, [each(self._graph, self._accept_item, v) for v in value.items])

    def _accept_item(self, value: Value) -> Value:
        if value.type is NONE.type:
            return value
        shape: Any = "number"
        if isinstance(value, Collection) and _is_record(value):
            shape = (value.type, len(value.items), value.keys)
            leaves = [each(self._graph, self._accept_leaf, item) for item in value.items]
            value = Collection(value.type, leaves, value.keys)
        else:
            self._accept_leaf(value)
        self._shape = self._shape or shape
        if shape != self._shape:
            raise Unsupported("a result of another shape than on an earlier line")
        return value

    def _accept_leaf(self, value: Value) -> Value:
        if value.type in NUMBERS:
            node_of(self._graph, value)
        elif value.type is not NONE.type:
            raise Unsupported(f"a result of type {describe(value)}")
        return value

    def store(self, value: Value, complete: bool) -> None:
        """`complete`: every row that is not handed back has a result."""
        graph, rows = self._graph, self._graph.mask
        if self._mode == "filter":
            self.items.append((None, (), -1, -1, [(self._flags(node_of(graph, value)), -1, -1)]))
            self.typed = True
        elif self._mode == "map":
            self._store_item([(rows, value)], -1, self._target, rows if complete else ALL)
        else:
            lists = [(w, v.items) for w, v in cases_of(graph, value, rows) if type(v) is Collection]
            for k in range(max(1, *(len(items) for _, items in lists))):
                cases = [(where, items[k]) for where, items in lists if k < len(items)]
                present = self._union([where for where, _ in cases])
                self._store_item(cases, self._flags(present, ALL), None, present)

    def _union(self, masks: list[int]) -> int:
        rows = EMPTY
        for mask in masks:
            rows = self._graph.either(rows, mask)
        return rows

    def _output(self, type_name: str) -> int:
        self.outputs.append(TYPE_NAMES.index(type_name))
        return len(self.outputs) - 1

    def _flags(self, bit: int, mask: int | None = None) -> int:
        output = self._output("boolean")
        self._graph.emit("STORE_BIT", bit, immediate=output, mask=mask)
        return output

    def _store_item(
        self, values: list[tuple[int, Value]], present: int, target: Target, expected: int
    ) -> None:
        cases = [case for rows, value in values for case in cases_of(self._graph, value, rows)]
        records = [(rows, value) for rows, value in cases if isinstance(value, Collection)]
        if not records:
            self.typed = target in _RANK_OF_NAME
            leaf = self._store_leaf(cases, str(target) if self.typed else None, expected)
            self.items.append((None, (), present, -1, [leaf]))
            return

        first = records[0][1]
        names = first.keys or tuple(map(str, range(len(first.items))))
        types: list[str | None] = [None] * len(names)
        if isinstance(target, tuple) and len(target) == len(names):
            in_order = not first.keys or names == tuple(name for name, _ in target)
            self.typed = in_order and all(kind in _RANK_OF_NAME for _, kind in target)
            if self.typed:
                names, types = tuple(name for name, _ in target), [kind for _, kind in target]
        leaves = [
            self._store_leaf([(rows, record.items[i]) for rows, record in records], kind, expected)
            for i, kind in enumerate(types)
        ]
        has_record = self._flags(self._union([rows for rows, _ in records]), ALL)
        self.items.append((first.type, tuple(map(sys.intern, names)), present, has_record, leaves))

    def _store_leaf(
        self, values: list[tuple[int, Value]], type_name: str | None, expected: int
    ) -> Leaf:
        """Stores numbers as the widest kind among them, unless `type_name` says otherwise."""
        graph = self._graph
        cases = [case for rows, value in values for case in cases_of(graph, value, rows)]
        ranked = [(w, v, _RANK_OF_TYPE[v.type]) for w, v in cases if v.type in _RANK_OF_TYPE]
        widest = max([rank for _, _, rank in ranked], default=0)
        if type_name:
            widest = _RANK_OF_NAME[type_name]
        kind, _, default_name, op = _KINDS[widest]

        nodes = []
        for graph.mask, value, rank in ranked:
            if rank > widest:
                graph.give_up(Raises())
            else:
                nodes.append((graph.mask, self._widen(value, kind, type_name)))
        nothing = graph.real(0.0) if kind is float else graph.integer(0) if kind is int else EMPTY
        valid, node = select(graph, kind, nodes) if nodes else (EMPTY, nothing)
        output = self._output(type_name or default_name)
        graph.emit(op, node, immediate=output, mask=valid)
        if graph.without(expected, valid) != EMPTY:
            graph.emit("STORE_VALID", immediate=output, mask=valid)

        narrower = [-1, -1]
        for rank in range(0 if type_name else widest):
            rows = self._union([where for where, _, its_rank in ranked if its_rank == rank])
            if rows != EMPTY:
                narrower[rank] = self._flags(rows, ALL)
        return output, narrower[0], narrower[1]

    def _widen(self, value: Value, kind: type, type_name: str | None) -> int:
        graph = self._graph
        if kind is bool:
            return node_of(graph, value)
        if kind is float:
            # Rounding an int here would round it twice for float32, and lose it if inferring.
            return (as_float if type_name == "float64" else as_exact_float)(graph, value)
        node = as_int(graph, value)
        if type_name == "uint64":
            graph.hand_back(graph.emit("INT_LESS", node, graph.integer(0)))
        return node
