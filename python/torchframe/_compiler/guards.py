"""Reads from the function's surroundings, each recorded so that it can be checked before a run.

A guard names where its value was found, starting from the function itself, so a new closure over
the same code and values reuses the program. csrc/python/rows/guards.c does the checking.
"""

from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from torchframe._compiler.values import UNBOUND, Known, Value, constant
from torchframe._core import guard_read

__all__ = ["ATTRIBUTE", "CELL", "DEFAULT", "GLOBAL", "KEYWORD_DEFAULT", "Guard", "Guards"]

# As in csrc/python/rows/guards.h: where a value is read, and what must stay true of it.
GLOBAL, CELL, _CODE, DEFAULT, KEYWORD_DEFAULT, ATTRIBUTE = range(6)
_SAME_VALUE, _SAME_TYPE, _ABSENT = range(3)

# The place, the guard that read the object holding it, the key there, the check, the expectation.
Guard = tuple[int, int, Any, int, Any]

_NUMPY_FUNCTION = type(np.clip)


def _is_definition(value: Any) -> bool:
    """Whether `value` is part of a program rather than its data, and so harmless to keep alive."""
    kind = type(value)
    if kind is BuiltinFunctionType:
        return type(value.__self__) is ModuleType
    return kind is ModuleType or kind is type or kind is np.ufunc or kind is _NUMPY_FUNCTION


class Guards:
    """Guard 0 stands for the function, and has no entry: guard i is `entries[i - 1]`."""

    def __init__(self, function: Any) -> None:
        self.entries: list[Guard] = []
        self._seen: dict[tuple[int, int, Any], Value] = {}
        known = type(function) is FunctionType or _is_definition(function)
        self.function = Known(function, 0) if known else Value(type(function))

    def read(self, place: int, owner: Known, key: Any) -> Value:
        """What `owner` holds at `place`, or UNBOUND."""
        result = self._seen.get((place, owner.guard, key))
        if result is not None:
            return result
        found = guard_read(place, owner.value, key)
        value = found[0] if found else None
        check, expected, guard = _SAME_VALUE, value, len(self.entries) + 1
        if not found:
            result, check = UNBOUND, _ABSENT
        elif type(value) is FunctionType:
            # Calling it reads its code, globals and cells, which get guards of their own.
            result, check, expected = Known(value, guard), _SAME_TYPE, FunctionType
        elif type(value) is CodeType or _is_definition(value):
            result = Known(value, guard)
        elif (result := constant(value)) is None:
            result, check, expected = Value(type(value)), _SAME_TYPE, type(value)
        self.entries.append((place, owner.guard, key, check, expected))
        self._seen[place, owner.guard, key] = result
        return result

    def code(self, function: Known) -> CodeType:
        code = self.read(_CODE, function, None)
        assert isinstance(code, Known) and isinstance(code.value, CodeType)
        return code.value
