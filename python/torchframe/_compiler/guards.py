"""Reads from the function's surroundings, each recorded so that it can be checked before a run.

A guard names where its value was found, starting from the function itself, so a new closure over
the same code and values reuses the program. csrc/python/rows/guards.c does the checking.
"""

from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from torchframe._compiler.graph import EMPTY, Graph
from torchframe._compiler.values import UNBOUND, Known, Value, constant
from torchframe._core import guard_read

__all__ = ["ATTRIBUTE", "CELL", "DEFAULT", "GLOBAL", "KEYWORD_DEFAULT", "Guard", "Guards"]

# As in csrc/python/rows/guards.h: where a value is read, and what must stay true of it.
GLOBAL, CELL, _CODE, DEFAULT, KEYWORD_DEFAULT, ATTRIBUTE = range(6)
_SAME_VALUE, _SAME_TYPE, _ABSENT = range(3)

# The place, the guard that read the object holding it, the key there, the check, the expectation,
# and whether any compiled result depends on it.
Guard = tuple[int, int, Any, int, Any, bool]

_Read = tuple[int, int, Any]

_NUMPY_FUNCTION = type(np.clip)


def _is_definition(value: Any) -> bool:
    """Whether `value` is part of a program rather than its data, and so harmless to keep alive."""
    kind = type(value)
    if kind is BuiltinFunctionType:
        return type(value.__self__) is ModuleType
    return kind is ModuleType or kind is type or kind is np.ufunc or kind is _NUMPY_FUNCTION


class Guards:
    """Guard 0 stands for the function, and has no entry: guard i is `entries()[i - 1]`."""

    def __init__(self, graph: Graph, function: Any) -> None:
        self._graph = graph
        self._checks: dict[_Read, tuple[Value, int, Any]] = {}
        self._readers: dict[_Read, int] = {}  # the mask of the rows that make each read
        known = type(function) is FunctionType or _is_definition(function)
        self.function = Known(function, 0) if known else Value(type(function))

    def read(self, place: int, owner: Known, key: Any) -> Value:
        """What `owner` holds at `place`, or UNBOUND."""
        read = (place, owner.guard, key)
        self._readers[read] = self._graph.either(self._readers.get(read, EMPTY), self._graph.mask)
        if read in self._checks:
            return self._checks[read][0]
        result: Value | None
        found = guard_read(place, owner.value, key)
        value = found[0] if found else None
        check, expected, guard = _SAME_VALUE, value, len(self._checks) + 1
        if not found:
            result, check = UNBOUND, _ABSENT
        elif type(value) is FunctionType:
            # Calling it reads its code, globals and cells, which get guards of their own.
            result, check, expected = Known(value, guard), _SAME_TYPE, FunctionType
        elif type(value) is CodeType or _is_definition(value):
            result = Known(value, guard)
        elif (result := constant(value)) is None:
            result, check, expected = Value(type(value)), _SAME_TYPE, type(value)
        self._checks[read] = (result, check, expected)
        return result

    def entries(self, finished: int) -> list[Guard]:
        """`finished` masks the rows that are not handed back whatever their values."""
        return [
            (*read, check, expected, self._graph.both(self._readers[read], finished) != EMPTY)
            for read, (_, check, expected) in self._checks.items()
        ]

    def code(self, function: Known) -> CodeType:
        code = self.read(_CODE, function, None)
        assert isinstance(code, Known) and isinstance(code.value, CodeType)
        return code.value
