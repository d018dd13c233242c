"""The instructions that only work on the stack and the variables. bytecode.py names them."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from torchframe._compiler import operators
from torchframe._compiler.advice import KEEP_OUTSIDE
from torchframe._compiler.attributes import attribute
from torchframe._compiler.choices import each
from torchframe._compiler.coercions import truth
from torchframe._compiler.guards import CELL, GLOBAL, MODULE
from torchframe._compiler.iteration import check_iterable, unpacked
from torchframe._compiler.lists import static_items
from torchframe._compiler.rules import Rule, find
from torchframe._compiler.slots import Slot, boxed, contents
from torchframe._compiler.values import (
    NONE,
    NULL,
    ROW,
    STALE,
    UNBOUND,
    Bound,
    Box,
    Cell,
    Choice,
    Closure,
    Collection,
    Known,
    Raises,
    Scalar,
    Unsupported,
    Value,
    describe,
    ours,
    thaw,
)

if TYPE_CHECKING:
    from torchframe._compiler.tracer import Tracer

__all__ = ["Instructions"]


def _rule(*key: Any) -> Rule:
    rule = find(*key)
    assert rule
    return rule


def _bound(value: Value) -> Value:
    if value is UNBOUND:
        raise Raises
    if value is STALE:
        raise Unsupported("a function, an iterator or a shared list kept from one turn of a loop")
    return value


def _refused_change(container: Value) -> Unsupported:
    if container is ROW:
        return Unsupported("a change to the row", "return a dict of the new values")
    name = container.name if isinstance(container, Known) else ""
    counting = "; to count, `Counter(df.map(key))`" * issubclass(container.type, dict)
    target = name or f"a {describe(container)}"
    return Unsupported(f"a side effect on {target}", KEEP_OUTSIDE + counting)


class Instructions:
    """`function` has the globals."""

    def __init__(self, graph: "Tracer", function: Known, variables: list[Value]) -> None:
        self.graph = graph
        self.function = function
        self.slots = [Slot(value) for value in variables]
        self.stack: list[Value] = []

    def take(self, count: int) -> list[Value]:
        first = len(self.stack) - count
        values = self.stack[first:]
        del self.stack[first:]
        return values

    def apply(self, operation: Callable[..., Value], count: int) -> None:
        self.stack.append(each(self.graph, operation, *self.take(count)))

    def push_bound(self, value: Value) -> None:
        if isinstance(value, Choice) and any(case in (UNBOUND, STALE) for _, case in value.cases):
            value = each(self.graph, _bound, value)
        self.stack.append(_bound(value))

    # ---- The stack ----

    def pop(self, _: None) -> None:
        self.stack.pop()

    def push_null(self, _: None) -> None:
        self.stack.append(NULL)

    def copy(self, depth: int) -> None:
        self.stack.append(self.stack[-depth])

    def swap(self, depth: int) -> None:
        self.stack[-1], self.stack[-depth] = self.stack[-depth], self.stack[-1]

    # ---- Names ----

    def load_constant(self, value: Any) -> None:
        self.stack.append(ours(value))

    def load_local(self, index: int) -> None:
        self.push_bound(self.slots[index].read(self.graph))

    def save_local(self, index: int) -> None:
        self.stack.append(self.slots[index].read(self.graph))

    def store_local(self, index: int) -> None:
        self.slots[index].write(self.graph, self.stack.pop())

    def clear_local(self, index: int) -> None:
        self.slots[index].write(self.graph, UNBOUND)

    def make_cell(self, _: None) -> None:
        self.stack.append(Cell(Slot(self.stack.pop())))

    def load_cell(self, _: None) -> None:
        def read(cell: Cell) -> Value:
            if isinstance(cell.place, Slot):
                return cell.place.read(self.graph)
            return self.graph.guards.read(CELL, *cell.place)

        self.push_bound(each(self.graph, read, self.stack.pop()))

    def store_cell(self, _: None) -> None:
        value, cells = self.take(2)

        def write(cell: Cell) -> Value:
            if not isinstance(cell.place, Slot):
                function, index = cell.place
                name = function.value.__code__.co_freevars[index]
                raise Unsupported(f"a side effect on the nonlocal {name}", KEEP_OUTSIDE)
            cell.place.write(self.graph, value)
            return NONE

        each(self.graph, write, cells)

    def load_global(self, name: str) -> None:
        value = self.graph.guards.read(GLOBAL, self.function, name)
        if value is UNBOUND:
            raise Unsupported(f"the undefined name {name}")
        self.stack.append(value)

    def load_attribute(self, name: str) -> None:
        self.apply(lambda owner: attribute(self.graph, owner, name), 1)

    def import_module(self, name: str) -> None:
        """Importing a module that is loaded already only looks it up."""
        level, names = map(thaw, self.take(2))
        read = partial(self.graph.guards.read, MODULE, self.function)
        if level or read(name).type is not ModuleType:
            raise Unsupported("an import", f"import {name} once before the map")
        self.push_bound(read(name if names else name.partition(".")[0]))

    # ---- Operators ----

    def unary(self, symbol: str) -> None:
        self.apply(partial(operators.unary, self.graph, symbol), 1)

    def binary(self, symbol: str) -> None:
        self.apply(partial(operators.binary, self.graph, symbol), 2)

    def in_place(self, symbol: str) -> None:
        self.apply(partial(operators.in_place, self.graph, symbol), 2)

    def compare(self, symbol: str) -> None:
        self.apply(partial(operators.compare, self.graph, symbol), 2)

    def identical(self, _: None) -> None:
        self.apply(partial(operators.identical, self.graph), 2)

    def contains(self, _: None) -> None:
        self.apply(partial(operators.contains, self.graph), 2)

    def to_bool(self, _: None) -> None:
        self.stack.append(Scalar(bool, truth(self.graph, self.stack.pop())))

    def negate(self, _: None) -> None:
        self.stack.append(Scalar(bool, self.graph.negate(truth(self.graph, self.stack.pop()))))

    # ---- Containers ----

    def build(self, shape: tuple[type, int]) -> None:
        kind, count = shape
        self.stack.append(boxed(Collection(kind, self.take(count))))

    def build_set(self, count: int) -> None:
        self.build((tuple, count))
        self.builtin((set, 1))

    def build_dict(self, count: int) -> None:
        values = self.take(2 * count)
        self.stack.append(_rule("dict")(self.graph, values[::2], values[1::2]))

    def build_dict_from_keys(self, count: int) -> None:
        keys = static_items(self.graph, self.stack.pop())
        self.stack.append(_rule("dict")(self.graph, keys, self.take(count)))

    def build_slice(self, count: int) -> None:
        self.stack.append(Collection(slice, [*self.take(count), NONE][:3]))

    def build_string(self, count: int) -> None:
        self.stack.append(_rule("concatenate")(self.graph, *self.take(count)))

    def add_to(self, how: tuple[str, int, int]) -> None:
        name, count, depth = how
        given = self.take(count)
        self.change(self.stack[-depth], name, given)

    def store_item(self, _: None) -> None:
        value, container, key = self.take(3)
        self.change(container, "__setitem__", [key, value])

    def delete_item(self, _: None) -> None:
        container, key = self.take(2)
        self.change(container, "__delitem__", [key])

    def change(self, containers: Value, name: str, given: list[Value]) -> None:
        def change_one(container: Value) -> Value:
            if not isinstance(container, Box) or not (rule := find("method", container.type, name)):
                raise _refused_change(container)
            return self.graph.call(Bound(rule, [container]), given)

        each(self.graph, change_one, containers)

    def unpack(self, counts: tuple[int, int | None]) -> None:
        self.apply(partial(unpacked, self.graph, *counts), 1)
        targets = self.stack.pop()
        if isinstance(targets, Collection):
            self.stack += reversed(targets.items)

    def check_iterable(self, _: None) -> None:
        check_iterable(self.graph, self.stack[-1])

    # ---- Functions ----

    def make_function(self, _: None) -> None:
        code = self.stack.pop()
        assert isinstance(code, Known)
        self.stack.append(Closure(code.value, self.function, {}))

    def attach(self, part: str) -> None:
        value, function = self.take(2)
        assert isinstance(function, Closure)
        function.parts[part] = value
        self.stack.append(function)

    def builtin(self, call: tuple[Any, int]) -> None:
        function, count = call
        self.stack.append(self.graph.call(ours(function), self.take(count)))

    def call_with_keywords(self, count: int) -> None:
        self.call(count, thaw(self.stack.pop()))

    def call(self, count: int, names: tuple[str, ...] = ()) -> None:
        callee, *given = [value for value in self.take(count + 2) if value is not NULL]
        keywords = {}
        if names:
            keywords = dict(zip(names, given[-len(names) :], strict=True))
            del given[-len(names) :]
        self.stack.append(self.graph.call(callee, given, keywords))

    def call_unpacked(self, _: None) -> None:
        graph = self.graph

        def call(callee: Value, arguments: Value, named: Value = NONE) -> Value:
            given = static_items(graph, arguments)
            if given is None:
                raise Unsupported(f"* of a {describe(arguments)} of varying length")
            if not isinstance(named, Collection):
                return graph.call(callee, given)
            return graph.call(callee, given, dict(zip(named.keys, named.items, strict=True)))

        callee, *rest = [value for value in self.take(4) if value is not NULL]
        self.stack.append(each(graph, call, callee, *[contents(graph, each) for each in rest]))
