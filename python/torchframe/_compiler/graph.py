"""Builds the graph of csrc/vm/graph.h. A node is known by its position."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from torchframe._compiler.formulas import AND, AND_NOT, FALSE, OR, TRUE, XOR, Formulas
from torchframe._compiler.values import Raises, TooComplex, Unsupported, Value

if TYPE_CHECKING:
    from torchframe._compiler.guards import Guards
    from torchframe._compiler.inputs import Inputs
    from torchframe._compiler.slots import Slot, Turn
    from torchframe._compiler.tables import Tables

__all__ = ["ALL", "EMPTY", "Graph", "Node", "Paths", "disassemble"]

Node = tuple[str, int, tuple[int, ...], Any]  # opcode, mask, arguments, immediate

# Rows that have jumped ahead, by where they are going: their masks, with their operand stacks.
Paths = dict[Hashable, list[tuple[int, list[Value]]]]

ALL = 0  # the mask of every row; also the bit true
EMPTY = 1  # of no row; also false

_MOST_NODES = 50_000
_MOST_STEPS = 300_000


class _FormulaOfBit(dict[int, int]):
    """A bit that is not made of others is a new variable."""

    __slots__ = ("_bit_of", "_formulas")

    def __init__(self, formulas: Formulas, bit_of: dict[int, int]) -> None:
        super().__init__({ALL: TRUE, EMPTY: FALSE})
        self._formulas, self._bit_of = formulas, bit_of

    def __missing__(self, bit: int) -> int:
        formula = self[bit] = self._formulas.variable()
        self._bit_of[formula] = bit
        return formula


class Graph:
    """Nodes are added for the rows of `mask`, and remember `line`.

    A node is shared with an equal one that was computed for those rows, or for more.
    """

    # A Tracer sets these, and overrides `catching`, `throw` and `call`.
    guards: "Guards"
    inputs: "Inputs"
    tables: "Tables"
    most_unrolled: int
    items_copied: "Slot"  # so far, by changes to lists within loops

    def __init__(self) -> None:
        self.could_unroll = False  # whether a loop was made that has a known, modest length
        self.nodes: list[Node] = [("CONST_BIT", ALL, (), 1), ("CONST_BIT", ALL, (), 0)]
        self.lines = [0, 0]
        self.mask = ALL
        self.line = 0
        self.steps = 0
        self.refusals: list[Unsupported] = []  # that no line has been blamed for yet
        self.interpreted_lines: dict[int, Unsupported] = {}
        self.waiting: Paths = {}
        self.turns: list[Turn] = []  # of the loops around the next node, the innermost last
        self.formulas = Formulas()
        self._positions: dict[Hashable, int] = {}
        self._keys: list[Hashable] = [None, None]
        self._bit_of = {TRUE: ALL, FALSE: EMPTY}
        self.formula_of = _FormulaOfBit(self.formulas, self._bit_of)

    @property
    def in_loop(self) -> bool:
        return bool(self.turns)

    def step(self) -> None:
        """Counts a look at a value. Lists that share their items take many, and add no node."""
        self.steps += 1
        if self.steps > _MOST_STEPS:
            raise TooComplex(f"more than {_MOST_STEPS:,} steps of the compiler")

    def add(self, node: Node, key: Hashable = None) -> int:
        """Without a key, the node is never shared."""
        position = self._positions[key] = len(self.nodes)
        if position > _MOST_NODES:
            raise TooComplex(f"more than {_MOST_NODES:,} operations")
        self.nodes.append(node)
        self.lines.append(self.line)
        self._keys.append(key)
        return position

    def emit(self, op: str, *arguments: int, immediate: Any = 0, mask: int | None = None) -> int:
        mask = self.mask if mask is None else mask
        key = (op, arguments, immediate)
        position = self._positions.get(key)
        if position is not None and self.covers(self.nodes[position][1], mask):
            return position
        return self.add((op, mask, arguments, immediate), key)

    def has(self, op: str, *arguments: int) -> bool:
        return (op, arguments, 0) in self._positions

    def forget(self, start: int, remove: bool) -> None:
        """Stops sharing the nodes from `start` on, which is where a loop began."""
        for position in range(start, len(self.nodes)):
            self._positions.pop(self._keys[position], None)
            self._bit_of.pop(self.formula_of.pop(position, -1), None)
        if remove:
            del self.nodes[start:], self.lines[start:], self._keys[start:]

    # ---- Rows that leave the current path ----

    def depart(self, target: Hashable, rows: int, stack: list[Value]) -> None:
        """`rows`, which are among the current ones, go to wait at `target`."""
        if rows != EMPTY:
            self.waiting.setdefault(target, []).append((rows, stack))
            self.mask = self.without(self.mask, rows)

    @property
    def catching(self) -> bool:
        """Whether an exception raised here would meet a handler."""
        return False

    def throw(self, kind: type[BaseException] | None, where: int = ALL) -> None:
        """The current rows for which `where` holds raise, and so leave the mask."""
        self.hand_back(where)
        self.mask = self.without(self.mask, where)

    def call(
        self, callee: Value, given: list[Value], keywords: dict[str, Value] | None = None
    ) -> Value:
        raise NotImplementedError

    def hand_back(self, where: int = ALL) -> None:
        """Leaves the current rows for which `where` holds to the interpreter."""
        rows = self.both(self.mask, where)
        if rows != EMPTY:
            self.emit("HAND_BACK", mask=rows)

    def give_up(self, failure: Raises | Unsupported) -> None:
        """Ends the path of all the current rows."""
        if isinstance(failure, Unsupported) and self.mask != EMPTY:
            self.refusals.append(failure.with_traceback(None))
        self.throw(failure.kind if isinstance(failure, Raises) else None)

    # ---- Constants ----

    def integer(self, value: int) -> int:
        if not -(2**63) <= value < 2**63:
            raise Unsupported("an integer beyond 64 bits")
        return self.emit("CONST_INT", immediate=value, mask=ALL)

    def real(self, value: float) -> int:
        key = value.hex()  # as floats, 0.0 would equal -0.0
        return self._positions.get(key) or self.add(("CONST_FLOAT", ALL, (), value), key)

    def text(self, value: str) -> int:
        try:
            return self.emit("CONST_TEXT", immediate=value.encode(), mask=ALL)
        except UnicodeEncodeError:
            raise Unsupported("text with a lone surrogate") from None

    def zero(self, register: str) -> int:
        """False, 0, 0.0, "" or an empty list, for a class of registers."""
        if register == "BIT":
            return EMPTY
        if register == "FLOAT":
            return self.real(0.0)
        return self.text("") if register == "TEXT" else self.emit(f"CONST_{register}", mask=ALL)

    # ---- Masks ----

    def both(self, a: int, b: int) -> int:
        return b if a == ALL else a if b in (ALL, a) else self._logic("BIT_AND", AND, a, b)

    def either(self, a: int, b: int) -> int:
        return b if a == EMPTY else a if b == EMPTY else self._logic("BIT_OR", OR, a, b)

    def without(self, a: int, b: int) -> int:
        return EMPTY if a == b else a if b == EMPTY else self._logic("BIT_AND_NOT", AND_NOT, a, b)

    def differ(self, a: int, b: int) -> int:
        return self._logic("BIT_XOR", XOR, a, b)

    def negate(self, a: int) -> int:
        return self.without(ALL, a)

    def covers(self, a: int, b: int) -> bool:
        """Whether every row of `b` is one of `a`."""
        if a in (b, ALL):
            return True
        return self.formulas.combine(AND_NOT, self.formula_of[b], self.formula_of[a]) == FALSE

    def overlap(self, a: int, b: int) -> bool:
        return self.formulas.combine(AND, self.formula_of[a], self.formula_of[b]) != FALSE

    def assume_within(self, bit: int, rows: int) -> None:
        """Says of a new bit that it is false outside `rows`."""
        formula = self.formulas.combine(AND, self.formula_of[rows], self.formulas.variable())
        self.formula_of[bit], self._bit_of[formula] = formula, bit

    def _logic(self, op: str, table: int, a: int, b: int) -> int:
        formula = self.formulas.combine(table, self.formula_of[a], self.formula_of[b])
        bit = self._bit_of.get(formula)
        if bit is None:
            bit = self._bit_of[formula] = self.add((op, ALL, (a, b), 0))
            self.formula_of[bit] = formula
        return bit


def disassemble(nodes: list[Node], lines: list[int]) -> str:
    """A node a line, dead ones included: `line 3  %7 = INT_ADD %4 %6  if %5`."""
    listing = []
    for position, (op, mask, arguments, immediate) in enumerate(nodes):
        words = [op, *(f"%{argument}" for argument in arguments)]
        if immediate or op.startswith(("CONST", "LOAD", "STORE", "ROOT")):
            words.append(repr(immediate))
        guard = "" if mask == ALL else f"  if %{mask}"
        listing.append(f"line {lines[position]:<4} %{position} = {' '.join(words)}{guard}")
    return "\n".join(listing)
