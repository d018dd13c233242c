"""What the frames of one compilation share."""

from collections.abc import Iterator
from types import CodeType
from typing import Any

from torchframe._compiler import calls
from torchframe._compiler.blame import is_librarys, reworded
from torchframe._compiler.flow import Frame
from torchframe._compiler.graph import ALL, Graph
from torchframe._compiler.guards import Guards
from torchframe._compiler.inputs import Description, Inputs
from torchframe._compiler.slots import Slot
from torchframe._compiler.structure import Region, outline
from torchframe._compiler.tables import Tables
from torchframe._compiler.values import NONE, OURS, Constant, Known, TooComplex, Value, opaque

__all__ = ["Tracer"]

_MOST_INSTRUCTIONS = 50_000
_PATIENCE_AFTER_REFUSAL = 100  # instructions: enough for a library's quick way out


class Tracer(Graph):
    """A graph that knows the function's surroundings, its columns, and the calls in progress."""

    def __init__(
        self,
        function: Any,
        names: tuple[str, ...],
        schema: list[Description],
        n_rows: int,
        most_unrolled: int,
    ) -> None:
        super().__init__()
        self.guards = Guards(self, function)
        self.inputs = Inputs(self, names, schema)
        self.tables = Tables(self, self.guards, n_rows)
        self.most_unrolled = most_unrolled
        self.items_copied = Slot(Constant(0))
        self.frame: Frame | None = None
        self.function: Known | None = None  # the user's outermost, which `line` is of
        self.code: CodeType | None = None
        self._followed = 0
        self._outlines: dict[int, tuple[CodeType, Region]] = {}

    def outline(self, code: CodeType) -> Region:
        if id(code) not in self._outlines:
            self._outlines[id(code)] = code, outline(code)
        return self._outlines[id(code)][1]

    def follow(self, n_instructions: int) -> None:
        self._followed += n_instructions
        if self._followed > _MOST_INSTRUCTIONS:
            raise TooComplex(f"more than {_MOST_INSTRUCTIONS:,} bytecode instructions")

    def meet(self, function: Known, code: CodeType) -> None:
        """Before any Python function is inlined."""
        if not (self.frame or self.code or function.guard == OURS or is_librarys(code, None)):
            self.function, self.code, self.line = function, code, code.co_firstlineno

    def frames(self) -> Iterator[Frame]:
        """The innermost first. The caller of a generator is whoever iterates over it."""
        frame = self.frame
        while frame:
            yield frame
            frame = frame.caller

    def call(
        self, callee: Value, given: list[Value], keywords: dict[str, Value] | None = None
    ) -> Value:
        return calls.call(self, callee, given, keywords or {})

    def has_rule(self, callee: Known) -> bool:
        return calls.has_rule(self, callee)

    @property
    def catching(self) -> bool:
        return any(frame.handler for frame in self.frames())

    def throw(self, kind: type[BaseException] | None, where: int = ALL) -> None:
        for frame in self.frames():
            if kind and frame.handler:
                target, depth, added = frame.handler
                stack = [*frame.stack[:depth], *[NONE] * added, opaque(kind)]
                self.depart((frame, target), self.both(self.mask, where), stack)
                return
        super().throw(kind, where)

    def blame(self) -> None:
        """Puts the latest refusals down to the line being compiled, unless it only raises."""
        refusal = self.refusals[0]
        self.refusals.clear()
        if any(frame.is_about_to_raise() for frame in self.frames()) and not self.catching:
            return
        if self.frame and self.frame.is_librarys:
            entrance = self.frame.entrance
            entrance.patience = min(entrance.patience, _PATIENCE_AFTER_REFUSAL)
        if self.line not in self.interpreted_lines:
            self.interpreted_lines[self.line] = reworded(refusal, list(self.frames()))
