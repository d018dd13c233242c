"""The columns that a function reads, and the row through which it reads them."""

from torchframe._compiler.graph import ALL, Graph
from torchframe._compiler.values import (
    NONE,
    ROW_GET,
    Choice,
    Constant,
    Raises,
    Scalar,
    Unsupported,
    Value,
)
from torchframe._core import TYPE_NAMES

__all__ = ["Inputs"]

_LOADS: dict[str, tuple[type, str]] = {
    "boolean": (bool, "LOAD_BIT"),
    "string": (str, "LOAD_TEXT"),
    **{name: (int, "LOAD_INT") for name in TYPE_NAMES if name.startswith(("int", "uint"))},
    **{name: (float, "LOAD_FLOAT") for name in TYPE_NAMES if name.startswith("float")},
}


class Inputs:
    """`schema` has a byte for each column: twice its type's number, plus 1 if it has nulls."""

    def __init__(self, graph: Graph, names: tuple[str, ...], schema: bytes) -> None:
        self._graph = graph
        self._schema = schema
        self.names = names
        self.positions: list[int] = []  # the column behind each input of the graph

    def _load(self, op: str, position: int) -> int:
        return self._graph.emit(op, immediate=self._input(position), mask=ALL)

    def _input(self, position: int) -> int:
        if position not in self.positions:
            self.positions.append(position)
        return self.positions.index(position)

    def valid(self, position: int) -> int:
        self._input(position)  # the program depends on the column's schema either way
        return self._load("LOAD_VALID", position) if self._schema[position] & 1 else ALL

    def cell(self, position: int) -> Value:
        graph, valid = self._graph, self.valid(position)
        type_name = TYPE_NAMES[self._schema[position] >> 1]
        if type_name == "null":
            return NONE
        if type_name not in _LOADS:
            raise Unsupported(f"a column of type {type_name}")
        kind, op = _LOADS[type_name]
        value = Scalar(kind, self._load(op, position))
        if type_name == "uint64":  # from 2**63 its bits read as negative
            graph.hand_back(graph.both(valid, graph.emit("INT_LESS", value.node, graph.integer(0))))
        if valid == ALL:
            return value
        return Choice([(valid, value), (graph.negate(valid), NONE)])

    def item(self, key: Value) -> Value:
        """row[key]"""
        if not isinstance(key, Constant) or key.type not in (str, int):
            raise Unsupported("a column chosen by a computed key")
        if key.type is str and key.value in self.names:
            return self.cell(self.names.index(key.value))
        if key.type is int and -len(self.names) <= key.value < len(self.names):
            return self.cell(key.value % len(self.names))
        raise Raises

    def attribute(self, name: str) -> Value:
        """row.name"""
        if name in self.names:
            return self.cell(self.names.index(name))
        if name == "get":
            return ROW_GET
        raise Unsupported(f"row.{name}, which is no column")

    def has(self, key: Value) -> bool:
        """key in row"""
        if not isinstance(key, Constant) or key.type is not str:
            raise Unsupported("a column chosen by a computed key")
        return key.value in self.names

    def get(self, key: Value, default: Value = NONE) -> Value:
        """row.get(key, default)"""
        return self.item(key) if self.has(key) else default
