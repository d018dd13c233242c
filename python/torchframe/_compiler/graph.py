"""Builds the graph of csrc/vm/graph.h. A node is known by its position."""

from typing import Any

from torchframe._compiler.formulas import AND, AND_NOT, FALSE, OR, TRUE, XOR, Formulas
from torchframe._compiler.values import TooComplex, Unsupported

__all__ = ["ALL", "EMPTY", "Graph", "Node", "disassemble"]

Node = tuple[str, int, tuple[int, ...], Any]  # opcode, mask, arguments, immediate

ALL, EMPTY = 0, 1  # the masks of every row and of none; also the bits true and false

_MOST_NODES = 20_000


class Graph:
    """Nodes are added for the rows of `mask`, and remember `line`. Equal nodes are shared."""

    def __init__(self) -> None:
        self.nodes: list[Node] = [("CONST_BIT", ALL, (), 1), ("CONST_BIT", ALL, (), 0)]
        self.lines = [0, 0]
        self.mask = ALL
        self.line = 0
        self.refusals: list[str] = []  # reasons that no line has been blamed for yet
        self._positions: dict[Any, int] = {}
        self._formulas = Formulas()
        self._formula_of = {ALL: TRUE, EMPTY: FALSE}
        self._bit_of = {TRUE: ALL, FALSE: EMPTY}

    def _add(self, node: Node, key: Any) -> int:
        position = self._positions.setdefault(key, len(self.nodes))
        if position == len(self.nodes):
            if position > _MOST_NODES:
                raise TooComplex
            self.nodes.append(node)
            self.lines.append(self.line)
        return position

    def emit(self, op: str, *arguments: int, immediate: Any = 0, mask: int | None = None) -> int:
        node = (op, self.mask if mask is None else mask, arguments, immediate)
        return self._add(node, node)

    def hand_back(self, where: int = ALL) -> None:
        """Leaves the current rows for which `where` holds to the interpreter."""
        rows = self.both(self.mask, where)
        if rows != EMPTY:
            self.emit("HAND_BACK", mask=rows)

    def give_up(self, failure: Exception) -> None:
        """Hands back all the current rows, which ends their path."""
        if isinstance(failure, Unsupported) and self.mask != EMPTY:
            self.refusals.append(str(failure))
        self.hand_back()
        self.mask = EMPTY

    def integer(self, value: int) -> int:
        if not -(2**63) <= value < 2**63:
            raise Unsupported("an integer beyond 64 bits")
        return self.emit("CONST_INT", immediate=value, mask=ALL)

    def real(self, value: float) -> int:
        return self._add(("CONST_FLOAT", ALL, (), value), value.hex())  # 0.0 == -0.0 as keys

    def text(self, value: str) -> int:
        try:
            return self.emit("CONST_TEXT", immediate=value.encode(), mask=ALL)
        except UnicodeEncodeError:
            raise Unsupported("text with a lone surrogate") from None

    def both(self, a: int, b: int) -> int:
        return b if a == ALL else a if b == ALL else self._logic("BIT_AND", AND, a, b)

    def either(self, a: int, b: int) -> int:
        return b if a == EMPTY else a if b == EMPTY else self._logic("BIT_OR", OR, a, b)

    def without(self, a: int, b: int) -> int:
        return self._logic("BIT_AND_NOT", AND_NOT, a, b)

    def differ(self, a: int, b: int) -> int:
        return self._logic("BIT_XOR", XOR, a, b)

    def negate(self, a: int) -> int:
        return self.without(ALL, a)

    def _logic(self, op: str, table: int, a: int, b: int) -> int:
        formula = self._formulas.combine(table, self._formula(a), self._formula(b))
        if formula not in self._bit_of:
            self._name(self.emit(op, a, b, mask=ALL), formula)
        return self._bit_of[formula]

    def _formula(self, bit: int) -> int:
        if bit not in self._formula_of:
            self._name(bit, self._formulas.variable(bit))
        return self._formula_of[bit]

    def _name(self, bit: int, formula: int) -> None:
        self._formula_of[bit] = formula
        self._bit_of[formula] = bit


def disassemble(nodes: list[Node], lines: list[int]) -> str:
    """A node a line, dead ones included: `line 3  %7 = INT_ADD %4 %6  if %5`."""
    listing = []
    for position, (op, mask, arguments, immediate) in enumerate(nodes):
        words = [op, *(f"%{argument}" for argument in arguments)]
        if op.startswith(("CONST", "LOAD", "STORE", "HOST")):
            words.append(repr(immediate))
        guard = "" if mask == ALL else f"  if %{mask}"
        listing.append(f"line {lines[position]:<4} %{position} = {' '.join(words)}{guard}")
    return "\n".join(listing)
