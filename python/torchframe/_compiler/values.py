"""What the compiler knows of a value. All are immutable, so paths can share them."""

import builtins
from typing import Any

import numpy as np

__all__ = [
    "BOOLS",
    "FLOATS",
    "INTS",
    "NONE",
    "NULL",
    "NUMBERS",
    "NUMPY",
    "ROW",
    "ROW_GET",
    "UNBOUND",
    "Choice",
    "Collection",
    "Constant",
    "Known",
    "Raises",
    "Scalar",
    "TooComplex",
    "Unsupported",
    "Value",
    "constant",
    "describe",
]

BOOLS = frozenset({bool, np.bool_})
INTS = frozenset({int, np.int64})
FLOATS = frozenset({float, np.float64, np.float32})
NUMBERS = BOOLS | INTS | FLOATS
NUMPY = NUMBERS - {bool, int, float}
_ATOMS = NUMBERS | {str, type(None)}
_MOST_ITEMS = 256


class Unsupported(Exception):
    """The rows on this path need the interpreter. The message is a noun phrase: "a loop"."""


class Raises(Exception):
    """The rows on this path raise or warn, which the interpreter must do for them."""


class TooComplex(Exception):
    """The function exceeds a limit of the compiler, so none of it is compiled."""


class Value:
    """An object of which only the type is known."""

    __slots__ = ("type",)

    def __init__(self, kind: type) -> None:
        self.type = kind


class Scalar(Value):
    """A number or a str that differs from row to row: the result of a node."""

    __slots__ = ("node",)

    def __init__(self, kind: type, node: int) -> None:
        self.type = kind
        self.node = node


class Constant(Value):
    """A number, a str or None that is the same for all rows."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.type = builtins.type(value)
        self.value = value


class Known(Value):
    """A function, a class or a module. `guard` is the read that found it."""

    __slots__ = ("guard", "value")

    def __init__(self, value: Any, guard: int) -> None:
        self.type = builtins.type(value)
        self.value = value
        self.guard = guard


class Collection(Value):
    """A tuple, list, frozenset, dict or named tuple of known length. The last two have keys."""

    __slots__ = ("items", "keys")

    def __init__(self, kind: type, items: list[Value], keys: tuple[str, ...] = ()) -> None:
        self.type = kind
        self.items = items
        self.keys = keys


class Choice(Value):
    """A value whose type depends on the row: cases with disjoint masks, none itself a Choice."""

    __slots__ = ("cases",)

    def __init__(self, cases: list[tuple[int, Value]]) -> None:
        self.type = object
        self.cases = cases


NONE = Constant(None)
ROW = Value(type("row", (), {}))
ROW_GET = Value(type("row.get", (), {}))
UNBOUND = Value(type("unbound variable", (), {}))
NULL = Value(type("empty slot", (), {}))  # what CPython pushes beside a callable that has no self


def constant(value: Any, depth: int = 4) -> Value | None:
    """The description of an object that can never change, or None for any other."""
    kind = type(value)
    if kind in _ATOMS:
        return Constant(value)
    if (kind is tuple or kind is frozenset) and depth and len(value) <= _MOST_ITEMS:
        items = [known for item in value if (known := constant(item, depth - 1))]
        if len(items) == len(value):
            return Collection(kind, items)
    return None


def describe(value: Value) -> str:
    """Names a value in a reason."""
    name = getattr(value.value, "__name__", None) if isinstance(value, Known) else None
    if isinstance(name, str):
        return name
    return f"np.{value.type.__name__}" if value.type in NUMPY else value.type.__name__
