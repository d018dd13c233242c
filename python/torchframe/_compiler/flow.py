"""Abstract interpretation: runs a function's blocks on descriptions of values.

Rows that jump wait at the target, with their operand stack, and join the others that arrive there.
An exception is a jump to its handler. A call is inlined by running the callee in the same way, and
a generator by running its consumer at each `yield`.
"""

from collections.abc import Callable
from types import CodeType
from typing import TYPE_CHECKING

from torchframe._compiler.advice import KEEP_OUTSIDE
from torchframe._compiler.blame import is_librarys
from torchframe._compiler.bytecode import ITERATOR_SLOTS, exhausted
from torchframe._compiler.choices import arrive, each
from torchframe._compiler.coercions import truth
from torchframe._compiler.graph import EMPTY
from torchframe._compiler.instructions import Instructions
from torchframe._compiler.iteration import Visit, iterate
from torchframe._compiler.loops import repeat
from torchframe._compiler.slots import Slot
from torchframe._compiler.structure import Block, Handler, Loop, Region
from torchframe._compiler.values import (
    NONE,
    OURS,
    UNBOUND,
    Collection,
    Constant,
    Known,
    Raises,
    Unsupported,
    Value,
)

if TYPE_CHECKING:
    from torchframe._compiler.tracer import Tracer

__all__ = ["Accept", "Frame"]

Accept = Callable[[Value], Value]

_MOST_DEPTH = 16
_LIBRARY_PATIENCE = 3000  # instructions
_RETURN = -1  # in place of a block


class Frame(Instructions):
    """One call. `accept` checks each returned value while its line is known; `visit` takes each
    yielded one. `written` is what the caller called, if that was a wrapper of `function`.
    """

    def __init__(
        self,
        graph: "Tracer",
        function: Known,
        code: CodeType,
        variables: list[Value],
        written: Value | None = None,
        accept: Accept | None = None,
        visit: Visit | None = None,
    ) -> None:
        super().__init__(graph, function, variables)
        self.code = code
        self.written = written
        self.accept = accept
        self.visit = visit
        self.caller = graph.frame
        self.handler: Handler | None = None
        self.block: Block | None = None
        self.line = 0
        callers = list(graph.frames())
        if any(frame.code is code for frame in callers):
            raise Unsupported("recursion", "use a loop")
        if len(callers) == _MOST_DEPTH:
            raise Unsupported(f"calls that are nested more than {_MOST_DEPTH} deep")
        # A lambda or a comprehension is part of the function that it is written in.
        self.has_lines = function is graph.function
        is_inlined = not self.has_lines and function.guard != OURS
        self.is_librarys = is_inlined and is_librarys(code, graph.code)
        self.is_helper = is_inlined and not self.is_librarys
        # The user's call into a library: all that it leads to there shares that frame's patience.
        self.entrance: Frame = self
        if self.is_librarys and self.caller and self.caller.is_librarys:
            self.entrance = self.caller.entrance
        self.patience = _LIBRARY_PATIENCE

    def run(self) -> Value:
        graph, line = self.graph, self.graph.line
        region = graph.outline(self.code)
        graph.frame = self
        graph.depart((self, 0), graph.mask, [])
        self.run_region(region)
        graph.frame = self.caller
        if self.caller:
            graph.line = line
        return (arrive(graph, (self, _RETURN)) or [UNBOUND])[0]

    def run_region(self, region: Region) -> None:
        for part in region:
            if isinstance(part, Block):
                self.run_block(part)
            elif (stack := arrive(self.graph, (self, part.header.start))) is not None:
                self.run_loop(part, stack)

    def enter(self, block: Block, stack: list[Value]) -> None:
        self.block, self.handler, self.stack = block, block.handler, stack
        self.line = block.instructions[0][1]
        if self.has_lines:
            self.graph.line = self.line

    def run_block(self, block: Block) -> None:
        graph = self.graph
        stack = arrive(graph, (self, block.start))
        if stack is None:
            return
        self.enter(block, stack)
        graph.follow(len(block.instructions))
        if self.is_librarys:
            self.entrance.patience -= len(block.instructions)
            if self.entrance.patience < 0:
                graph.give_up(Unsupported("a library's long function"))
                graph.blame()
                return
        for _, self.line, name, argument in block.instructions:
            if self.has_lines:
                graph.line = self.line
            try:
                getattr(self, name)(argument)
            except (Raises, Unsupported) as failure:
                graph.give_up(failure)
            if graph.refusals:
                graph.blame()
            if graph.mask == EMPTY:
                return
        graph.depart((self, block.next), graph.mask, stack)

    def run_loop(self, loop: Loop, stack: list[Value]) -> None:
        graph, header = self.graph, loop.header
        was_private = [slot.private for slot in self.slots]
        for index in (*loop.carried, *loop.private):
            self.slots[index].private = index in loop.private
        carried: list[Slot] = [self.slots[index] for index in loop.carried]

        def turn(start: int, region: Region, *pushed: Value) -> None:
            if graph.refusals:
                graph.blame()
            producer, graph.frame = graph.frame, self
            graph.depart((self, start), graph.mask, [*stack, *pushed])
            self.run_region(region)
            arrive(graph, (self, header.start))
            self.enter(header, stack)
            graph.frame = producer

        self.enter(header, stack)
        if header.iterates:
            # No instruction looks at it again, so a `break` need not carry it out.
            iterable, stack[-ITERATOR_SLOTS] = stack[-ITERATOR_SLOTS], NONE
            iterate(graph, iterable, lambda item: turn(header.next, loop.body, item), carried)
            graph.depart((self, header.target), graph.mask, exhausted(stack))
        else:
            repeat(graph, lambda: turn(header.start, [header, *loop.body]), carried)
        if graph.refusals:
            graph.blame()
        for slot, private in zip(self.slots, was_private, strict=True):
            slot.private = private

    def is_about_to_raise(self) -> bool:
        assert self.block
        _, line, name, _ = self.block.instructions[-1]
        return name == "throw" and line <= self.line  # a statement ends on the line where it began

    # ---- The instructions that transfer control ----

    def branch(self, rows: int) -> None:
        assert self.block
        self.graph.depart((self, self.block.target), rows, self.stack.copy())

    def jump(self, _: int) -> None:
        self.branch(self.graph.mask)

    def jump_if(self, _: int) -> None:
        condition = truth(self.graph, self.stack.pop())
        self.branch(self.graph.both(condition, self.graph.mask))

    def jump_unless(self, _: int) -> None:
        condition = truth(self.graph, self.stack.pop())
        self.branch(self.graph.without(self.graph.mask, condition))

    def leave(self, _: None) -> None:
        if self.accept:
            self.handler = None
            self.apply(self.accept, 1)
        self.graph.depart((self, _RETURN), self.graph.mask, self.stack[-1:])

    def give(self, _: None) -> None:
        assert self.visit
        if self.handler:  # closing the generator early would run it
            raise Unsupported("a yield within a try statement")
        self.graph.frame = self.caller
        self.visit(self.stack.pop())
        self.graph.frame = self
        self.stack.append(NONE)

    def throw(self, count: int) -> None:
        if count != 1:
            raise Raises
        self.rethrow(None)

    def rethrow(self, _: None) -> None:
        def raised(value: Value) -> Value:
            if isinstance(value, Known) and value.fixed:
                return each(self.graph, raised, self.graph.call(value, []))
            is_exception = type(value) is Value and issubclass(value.type, Exception)
            raise Raises(value.type if is_exception else None)

        self.apply(raised, 1)

    def catch(self, _: None) -> None:
        self.stack.insert(-1, NONE)  # where CPython keeps the exception that was being handled

    def match_exception(self, _: None) -> None:
        def is_caught(exception: Value, wanted: Value) -> Value:
            options = wanted.items if isinstance(wanted, Collection) else [wanted]
            classes = [each.value for each in options if isinstance(each, Known) and each.fixed]
            are_exceptions = [type(c) is type and issubclass(c, BaseException) for c in classes]
            if wanted.type not in (type, tuple) or sum(are_exceptions) < len(options):
                raise Raises
            return Constant(issubclass(exception.type, tuple(classes)))

        self.stack.insert(-1, self.stack[-2])
        self.apply(is_caught, 2)

    def refuse(self, reason: str) -> None:
        raise Unsupported(reason)

    def refuse_store(self, target: str) -> None:
        raise Unsupported(f"a side effect on {target}", KEEP_OUTSIDE)
