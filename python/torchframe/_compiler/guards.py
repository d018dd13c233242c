"""Reads from the function's surroundings, each recorded so that it can be checked before a run.

A guard names where its value was found, starting from the function itself, so a new closure over
the same code and values reuses the program. csrc/python/rows/guards.c does the checking.
"""

from functools import partial
from operator import attrgetter, itemgetter, methodcaller
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    ModuleType,
    UnionType,
    WrapperDescriptorType,
)
from typing import Any

import numpy as np

from torchframe._compiler.formulas import AND, FALSE, OR, TRUE
from torchframe._compiler.graph import Graph
from torchframe._compiler.values import OURS, UNBOUND, Bound, Known, Value, constant, ours
from torchframe._core import guard_read

__all__ = [
    "ATTRIBUTE",
    "CELL",
    "CLASS",
    "CONTEXT",
    "DEFAULT",
    "GLOBAL",
    "ITEM",
    "KEYWORD_DEFAULT",
    "MEMBER",
    "MODULE",
    "Guard",
    "Guards",
]

# As in csrc/python/rows/places.h and guards.h: where a value is read; what must stay true.
GLOBAL, CELL, _CODE, DEFAULT, KEYWORD_DEFAULT, ATTRIBUTE, MEMBER, ITEM = range(8)
_FIRST, _RECEIVER, CLASS, _ITSELF, MODULE, CONTEXT = range(8, 14)
_SAME_VALUE, _SAME_TYPE, _ABSENT, _SAME_LENGTH, _SAME_KEYS, _SAME_METHOD = range(6)

# The place, the guard that read the object holding it, the key there, the check, the expectation,
# and whether any compiled result depends on it.
Guard = tuple[int, int, Any, int, Any, bool]

_DEFINITIONS = frozenset(
    {ModuleType, CodeType, MethodDescriptorType, WrapperDescriptorType, UnionType}
    | {np.ufunc, type(np.clip), attrgetter, itemgetter, methodcaller}
)


def _is_definition(value: Any) -> bool:
    """Whether `value` is part of a program rather than its data, and so harmless to keep alive."""
    kind = type(value)
    if kind is BuiltinFunctionType:
        return value.__self__ is None or issubclass(type(value.__self__), ModuleType | type)
    return kind in _DEFINITIONS or issubclass(kind, type)


def _method_of(value: Any) -> Any:
    """For a builtin method with its object, such as `table.get`, the method of the class."""
    if not issubclass(type(value), BuiltinFunctionType):
        return None
    method = getattr(type(value.__self__), value.__name__, None)
    return method if type(method) is MethodDescriptorType else None


def _spelling(place: int, owner: Known, key: Any) -> str:
    """What code that reads this place calls its contents, if anything."""
    if place in (GLOBAL, MODULE, KEYWORD_DEFAULT):
        return str(key)
    if place == CELL:
        return str(owner.value.__code__.co_freevars[key])
    if place in (ATTRIBUTE, MEMBER) and not key.startswith("__") and owner.type is not partial:
        return f"{owner.name}.{key}" if owner.name else str(key)
    return ""


class Guards:
    """Guard 0 stands for the function, and has no entry: guard i is `entries()[i - 1]`."""

    def __init__(self, graph: Graph, function: Any) -> None:
        self._graph = graph
        self._entries: list[tuple[int, int, Any, int, Any]] = []
        self._readers: list[int] = []  # the rows that make each read, as a formula
        self._reads: dict[tuple[Any, ...], tuple[int, Value]] = {}
        itself = Known(function, 0, False)
        self.function = itself if itself.type is FunctionType else self.read(_ITSELF, itself, None)

    def _add(self, place: int, owner: Known, key: Any, check: int, expected: Any) -> int:
        self._entries.append((place, owner.guard, key, check, expected))
        self._readers.append(FALSE)
        return len(self._entries)

    def _note_reader(self, guard: int) -> None:
        graph = self._graph
        rows = graph.formula_of[graph.mask]
        self._readers[guard - 1] = graph.formulas.combine(OR, self._readers[guard - 1], rows)

    def read(self, place: int, owner: Known, key: Any) -> Value:
        """What `owner` holds at `place`, or UNBOUND."""
        if owner.guard == OURS:
            found = guard_read(place, owner.value, key)
            return ours(found[0]) if found else UNBOUND
        read = (place, owner.guard, key)
        if read not in self._reads:
            self._reads[read] = self._read_first(place, owner, key)
        guard, value = self._reads[read]
        self._note_reader(guard)
        return value

    def _read_first(self, place: int, owner: Known, key: Any) -> tuple[int, Value]:
        found = guard_read(place, owner.value, key)
        if not found:
            return self._add(place, owner, key, _ABSENT, None), UNBOUND
        value = found[0]
        known = constant(value)
        name = "" if known else _spelling(place, owner, key)
        if known or _is_definition(value):
            guard = self._add(place, owner, key, _SAME_VALUE, value)
            return guard, known or Known(value, guard, True, name)
        if method := _method_of(value):
            guard = self._add(place, owner, key, _SAME_METHOD, method)
            receiver = self.read(_RECEIVER, Known(value, guard, False), None)
            self.bind(guard + 1)
            return guard, Bound(ours(method), [receiver], name=name)
        guard = self._add(place, owner, key, _SAME_TYPE, type(value))
        return guard, Known(value, guard, False, name)

    def _expect(self, place: int, owner: Known, check: int, expected: Any) -> None:
        if owner.guard != OURS:
            read = (place, owner.guard, None, check)
            if read not in self._reads:
                self._reads[read] = self._add(place, owner, None, check, expected), UNBOUND
            self._note_reader(self._reads[read][0])

    def pin(self, known: Known) -> Any:
        """The object itself, which a later call must then have too."""
        self._expect(_ITSELF, known, _SAME_VALUE, known.value)
        return known.value

    def length(self, container: Known) -> int:
        self._expect(_ITSELF, container, _SAME_LENGTH, len(container.value))
        return len(container.value)

    def keys(self, mapping: Known) -> tuple[Any, ...]:
        keys = tuple(mapping.value)
        self._expect(_ITSELF, mapping, _SAME_KEYS, keys)
        return keys

    def watch_first(self, container: Known) -> None:
        """Has the function compiled afresh when a container gets values of another type."""
        found = guard_read(_FIRST, container.value, None)
        self._expect(
            _FIRST, container, *((_SAME_TYPE, type(found[0])) if found else (_ABSENT, None))
        )

    def code(self, function: Known) -> CodeType:
        code = self.read(_CODE, function, None)
        assert isinstance(code, Known) and isinstance(code.value, CodeType)
        return code.value

    def bind(self, guard: int) -> None:
        """Says that the program needs this guard, whichever rows reach it."""
        self._readers[guard - 1] = TRUE

    def entries(self, finished: int | None) -> list[Guard]:
        """`finished` masks the rows that are not handed back whatever their values."""
        if finished is None:
            return [(*entry, True) for entry in self._entries]
        formulas, rows = self._graph.formulas, self._graph.formula_of[finished]
        binding = [formulas.combine(AND, readers, rows) != FALSE for readers in self._readers]
        for i in reversed(range(len(binding))):
            if binding[i] and self._entries[i][1]:
                binding[self._entries[i][1] - 1] = True
        return [(*entry, binds) for entry, binds in zip(self._entries, binding, strict=True)]
