"""Abstract interpretation: runs a function's instructions once, on descriptions of values.

Jumps only go forwards. The rows that take one wait at its target, with their variables, and
join the rows that arrive there in order. Helpers are inlined by running them the same way.

A `try` needs nothing: a row that would raise is handed back, and meets its handler there.
"""

from collections.abc import Callable
from functools import partial
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType, FunctionType, ModuleType
from typing import Any

from torchframe._compiler import containers, operators
from torchframe._compiler.bytecode import Instruction, decode, local_count
from torchframe._compiler.calls import bind, call_builtin
from torchframe._compiler.choices import Cases, each, merge, node_of
from torchframe._compiler.coercions import truth
from torchframe._compiler.graph import EMPTY, Graph
from torchframe._compiler.guards import ATTRIBUTE, CELL, GLOBAL, Guards
from torchframe._compiler.inputs import Inputs
from torchframe._compiler.values import (
    NULL,
    ROW,
    UNBOUND,
    Choice,
    Collection,
    Constant,
    Known,
    Raises,
    Scalar,
    TooComplex,
    Unsupported,
    Value,
    constant,
    describe,
)

__all__ = ["Tracer"]

_MOST_INSTRUCTIONS = 50_000
_MOST_DEPTH = 16
_BRANCHES = frozenset({"jump", "jump_if", "jump_unless", "leave"})


class Tracer:
    """What the frames of one compilation share."""

    def __init__(self, graph: Graph, inputs: Inputs, guards: Guards) -> None:
        self.graph = graph
        self.inputs = inputs
        self.guards = guards
        self.frames: list[Frame] = []
        self.interpreted_lines: dict[int, str] = {}
        self.budget = _MOST_INSTRUCTIONS

    def call(
        self,
        callee: Value,
        given: list[Value],
        keywords: dict[str, Value],
        accept: Callable[[Value], Value] | None = None,
    ) -> Value:
        """`accept` checks or converts each returned value, while its line is known."""
        if not isinstance(callee, Known) or callee.type is not FunctionType:
            result = call_builtin(self.graph, self.inputs, callee, given, keywords)
            return each(self.graph, accept, result) if accept else result

        code = self.guards.code(callee)
        if code.co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR):
            raise Unsupported("a generator or coroutine")
        if len(self.frames) == _MOST_DEPTH or any(frame.code is code for frame in self.frames):
            raise Unsupported("recursion")
        frame = Frame(self, callee, code, bind(self.guards, callee, code, given, keywords), accept)
        self.frames.append(frame)
        result = frame.run()
        self.frames.pop()
        return result

    def blame(self) -> None:
        """Puts the latest refusals down to the line being compiled, unless it only raises."""
        reason = self.graph.refusals[0]
        self.graph.refusals.clear()
        if any(frame.is_about_to_raise() for frame in self.frames):
            return
        if len(self.frames) > 1:
            reason += f", in {self.frames[1].code.co_name}()"
        self.interpreted_lines.setdefault(self.graph.line, reason)


class Frame:
    """One call. The methods from `pop` on are the instructions that bytecode.py decodes to."""

    def __init__(
        self,
        tracer: Tracer,
        function: Known,
        code: CodeType,
        parameters: list[Value],
        accept: Callable[[Value], Value] | None,
    ) -> None:
        self.tracer = tracer
        self.graph = tracer.graph
        self.inputs = tracer.inputs
        self.function = function
        self.code = code
        self.accept = accept
        self.instructions: list[Instruction] = decode(code)
        self.position = 0
        # The variables, then the operand stack.
        self.stack = parameters + [UNBOUND] * (local_count(code) - len(parameters))
        self.waiting: dict[int, list[tuple[int, list[Value]]]] = {}
        self.returned: Cases = []

    def run(self) -> Value:
        graph, tracer = self.graph, self.tracer
        tracer.budget -= len(self.instructions)
        if tracer.budget < 0:
            raise TooComplex
        outermost = len(tracer.frames) == 1
        for position, (offset, line, name, argument) in enumerate(self.instructions):
            self.position = position
            if self.waiting:
                self.join(offset)
            if graph.mask == EMPTY:
                continue
            if outermost:
                graph.line = line
            try:
                getattr(self, name)(argument)
            except (Raises, Unsupported) as failure:
                graph.give_up(failure)
            if graph.refusals:
                tracer.blame()
        assert graph.mask == EMPTY and not self.waiting
        for rows, _ in self.returned:
            graph.mask = graph.either(graph.mask, rows)
        return merge(graph, self.returned)

    def join(self, offset: int) -> None:
        # A target may be an opcode that decodes to nothing, so earlier ones are due as well.
        due = [target for target in self.waiting if target <= offset]
        paths = [path for target in due for path in self.waiting.pop(target)]
        if not paths:
            return
        graph = self.graph
        if graph.mask != EMPTY:
            paths.append((graph.mask, self.stack))
        masks, stacks = zip(*paths, strict=True)
        for rows in masks:
            graph.mask = graph.either(graph.mask, rows)
        self.stack = [
            merge(graph, list(zip(masks, values, strict=True)))
            for values in zip(*stacks, strict=True)
        ]

    def is_about_to_raise(self) -> bool:
        line = self.instructions[self.position][1]
        for _, later_line, name, argument in self.instructions[self.position :]:
            if name == "throw":
                return later_line <= line  # a statement ends on the line where it began
            if name in _BRANCHES or (name == "refuse" and argument == "a loop"):
                break
        return False

    def take(self, count: int) -> list[Value]:
        first = len(self.stack) - count
        values = self.stack[first:]
        del self.stack[first:]
        return values

    def apply(self, operation: Callable[..., Value], count: int) -> None:
        operands = self.take(count)
        self.stack.append(each(self.graph, operation, *operands))

    def push_bound(self, value: Value) -> None:
        def bound(case: Value) -> Value:
            if case is UNBOUND:
                raise Raises
            return case

        cases = value.cases if isinstance(value, Choice) else ()
        if any(case is UNBOUND for _, case in cases):
            value = each(self.graph, bound, value)
        self.stack.append(bound(value))

    # ---- The stack and the variables ----

    def pop(self, _: None) -> None:
        self.stack.pop()

    def push_null(self, _: None) -> None:
        self.stack.append(NULL)

    def copy(self, depth: int) -> None:
        self.stack.append(self.stack[-depth])

    def swap(self, depth: int) -> None:
        self.stack[-1], self.stack[-depth] = self.stack[-depth], self.stack[-1]

    def load_constant(self, value: Any) -> None:
        self.stack.append(constant(value) or Value(type(value)))

    def load_local(self, index: int) -> None:
        self.push_bound(self.stack[index])

    def store_local(self, index: int) -> None:
        self.stack[index] = self.stack.pop()

    def load_cell(self, index: int) -> None:
        self.push_bound(self.tracer.guards.read(CELL, self.function, index))

    def load_global(self, name: str) -> None:
        value = self.tracer.guards.read(GLOBAL, self.function, name)
        if value is UNBOUND:
            raise Unsupported(f"the undefined name {name}")
        self.stack.append(value)

    def load_attribute(self, name: str) -> None:
        def attribute(owner: Value) -> Value:
            if owner is ROW:
                return self.inputs.attribute(name)
            if isinstance(owner, Known) and owner.type is ModuleType:
                value = self.tracer.guards.read(ATTRIBUTE, owner, name)
                if value is not UNBOUND and not name.startswith("__"):
                    return value
            if owner.type is type(None) and not hasattr(None, name):
                raise Raises
            raise Unsupported(f"{describe(owner)}.{name}")

        self.apply(attribute, 1)

    # ---- Operators ----

    def unary(self, symbol: str) -> None:
        self.apply(partial(operators.unary, self.graph, symbol), 1)

    def binary(self, symbol: str) -> None:
        self.apply(partial(operators.binary, self.graph, symbol), 2)

    def compare(self, symbol: str) -> None:
        self.apply(partial(operators.compare, self.graph, symbol), 2)

    def identical(self, _: None) -> None:
        self.apply(partial(operators.identical, self.graph), 2)

    def contains(self, _: None) -> None:
        def search(item: Value, container: Value) -> Value:
            if container is ROW:
                return Constant(self.inputs.has(item))
            return operators.contains(self.graph, item, container)

        self.apply(search, 2)

    def to_bool(self, _: None) -> None:
        self.apply(lambda value: Scalar(bool, truth(self.graph, value)), 1)

    def negate(self, _: None) -> None:
        self.apply(lambda value: Scalar(bool, self.graph.negate(truth(self.graph, value))), 1)

    # ---- Collections ----

    def build(self, shape: tuple[type, int]) -> None:
        kind, count = shape
        self.stack.append(Collection(kind, self.take(count)))

    def build_dict(self, count: int) -> None:
        values = self.take(2 * count)
        self.stack.append(containers.make_dict(values[::2], values[1::2]))

    def build_dict_from_keys(self, count: int) -> None:
        keys = containers.items(self.inputs, self.stack.pop())
        self.stack.append(containers.make_dict(keys, self.take(count)))

    def extend(self, depth: int) -> None:
        """Only ever part of a display, so nothing else refers to the container yet."""
        more = self.stack.pop()
        joined = partial(containers.joined, self.inputs)
        self.stack[-depth] = each(self.graph, joined, self.stack[-depth], more)

    def to_tuple(self, _: None) -> None:
        self.apply(lambda value: Collection(tuple, containers.items(self.inputs, value)), 1)

    def unpack(self, count: int) -> None:
        self.apply(partial(containers.unpacked, self.inputs, count), 1)
        if self.graph.mask != EMPTY:
            self.stack.extend(reversed(containers.items(self.inputs, self.stack.pop())))

    def subscript(self, _: None) -> None:
        self.apply(partial(containers.item, self.inputs), 2)

    # ---- Control ----

    def call_with_keywords(self, count: int) -> None:
        names = containers.items(self.inputs, self.stack.pop())
        self.call(count, [name.value for name in names if isinstance(name, Constant)])

    def call(self, count: int, names: list[str] | None = None) -> None:
        callee, *given = [value for value in self.take(count + 2) if value is not NULL]
        keywords = {name: given.pop() for name in reversed(names or ())}
        self.stack.append(callee)
        self.apply(lambda function: self.tracer.call(function, given, keywords), 1)

    def jump(self, target: int) -> None:
        self.depart(target, self.graph.mask)

    def jump_if(self, target: int) -> None:
        self.depart(target, self.graph.both(self.condition(), self.graph.mask))

    def jump_unless(self, target: int) -> None:
        condition = self.condition()
        self.depart(target, self.graph.without(self.graph.mask, condition))

    def condition(self) -> int:
        self.to_bool(None)
        value = self.stack.pop()
        return EMPTY if self.graph.mask == EMPTY else node_of(self.graph, value)

    def depart(self, target: int, rows: int) -> None:
        if rows != EMPTY:
            self.waiting.setdefault(target, []).append((rows, self.stack.copy()))
            self.graph.mask = self.graph.without(self.graph.mask, rows)

    def leave(self, _: None) -> None:
        if self.accept:
            self.apply(self.accept, 1)
        if self.graph.mask != EMPTY:
            self.returned.append((self.graph.mask, self.stack.pop()))
        self.graph.mask = EMPTY

    def throw(self, _: None) -> None:
        raise Raises

    def refuse(self, reason: str) -> None:
        raise Unsupported(reason)
