"""What a function can change: its variables, and the contents of the containers that it makes.

A slot is shared by all paths. A write holds for the rows of the current mask, so paths need no
copies of their variables, and two names for one list see each other's changes.
"""

from torchframe._compiler.choices import merge
from torchframe._compiler.formulas import AND_NOT, FALSE, OR
from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.registers import cases_of
from torchframe._compiler.values import STALE, UNBOUND, Box, Choice, Unsupported, Value, next_serial

__all__ = ["Slot", "Turn", "boxed", "contents"]

_Log = tuple[tuple[int, Value], ...]  # the writes, oldest first, each with its rows


class Turn:
    """What one trace of a loop's body does to the slots that are older than the loop."""

    def __init__(self, serial: int, rows: int, start: int) -> None:
        self.serial = serial
        self.rows = rows
        self.start = start  # the loop's first node
        self.before: dict[Slot, _Log] = {}
        self.written: dict[Slot, int] = {}  # for which rows, as a formula
        self.read_first: set[Slot] = set()  # by rows that have not written them in this turn
        self.unsettled = False  # whether the body must be traced again for some other reason


class Slot:
    """`private` says that the innermost loop's value of it is of no use after that loop."""

    __slots__ = ("log", "private", "serial", "writes")

    def __init__(self, value: Value = UNBOUND) -> None:
        self.log: _Log = ((ALL, value),)
        self.serial = next_serial()
        self.private = False
        self.writes = 0

    def write(self, graph: Graph, value: Value) -> None:
        if graph.mask == EMPTY:
            return
        self.writes += 1
        for turn in graph.turns:
            if self.serial < turn.serial:
                rows = graph.formula_of[graph.mask]
                turn.written[self] = graph.formulas.combine(OR, turn.written.get(self, FALSE), rows)
        self._record(graph, graph.mask, value)

    def read(self, graph: Graph) -> Value:
        mask = graph.mask
        for turn in graph.turns:
            if self.serial < turn.serial and self not in turn.read_first:
                written = turn.written.get(self, FALSE)
                if graph.formulas.combine(AND_NOT, graph.formula_of[mask], written) != FALSE:
                    turn.read_first.add(self)
        for rows, value in reversed(self.log):
            if rows == mask or graph.covers(rows, mask):
                break
            if graph.overlap(rows, mask):
                value = self._gather(graph)
                break
        if isinstance(value, Choice) and len(cases := cases_of(graph, value, mask)) == 1:
            return cases[0][1]
        return value

    def _record(self, graph: Graph, rows: int, value: Value) -> None:
        for turn in graph.turns:
            if self.serial < turn.serial:
                turn.before.setdefault(self, self.log)
        kept = () if rows == ALL else self.log[: -1 if self.log[-1][0] == rows else None]
        self.log = (*kept, (rows, value))

    def _gather(self, graph: Graph) -> Value:
        """Merges the writes that the current rows see. It does so for all the rows of those
        writes, or a run of `if c: n += 1` would merge each earlier one again.
        """
        everyone = rest = graph.turns[-1].rows if graph.turns else ALL
        cases = []
        for rows, value in reversed(self.log):
            cases.append((graph.both(rest, rows), value))
            rest = graph.without(rest, rows)
            if not graph.overlap(rest, graph.mask):
                break
        merged = merge(graph, [case for case in cases if case[0] != EMPTY])
        self._record(graph, graph.without(everyone, rest), merged)
        return merged


def boxed(held: Value) -> Value:
    """A new list, set or dict. Anything else is given back."""
    return Box(held.type, Slot(held)) if held.type in (list, set, dict) else held


def contents(graph: Graph, value: Value) -> Value:
    """What a Box holds now, which may be a Choice. Anything else is given back."""
    if not isinstance(value, Box):
        return value
    held = value.slot.read(graph)
    if any(case is STALE for _, case in cases_of(graph, held, graph.mask)):
        raise Unsupported(f"a {value.type.__name__} that gains functions or shared lists in a loop")
    return held
