"""What the compiler knows of a value. All are immutable, so paths can share them.

What a function can change, its variables and its own lists, is kept in slots (slots.py).
"""

import builtins
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import count
from operator import attrgetter
from re import Pattern, RegexFlag
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from torchframe._core import Row, TooComplex

if TYPE_CHECKING:
    from torchframe._compiler.shapes import Leaves, Shape
    from torchframe._compiler.slots import Slot

__all__ = [
    "ANY",
    "BOOLS",
    "CLASSES",
    "FLOATS",
    "INTS",
    "NONE",
    "NULL",
    "NUMBERS",
    "NUMPY",
    "OURS",
    "PLAIN",
    "ROW",
    "STALE",
    "TIMES",
    "UNBOUND",
    "Bound",
    "Box",
    "Cell",
    "Choice",
    "Closure",
    "Collection",
    "Constant",
    "Handle",
    "Known",
    "Lazy",
    "Made",
    "Raises",
    "RawList",
    "Scalar",
    "TooComplex",
    "Unsupported",
    "Value",
    "Vector",
    "constant",
    "describe",
    "is_sequence",
    "next_serial",
    "opaque",
    "ours",
    "thaw",
]


class RawList:
    """The type of a Scalar that is one of the machine's lists, and no Python value."""


BOOLS = frozenset({bool, np.bool_})
INTS = frozenset({int, np.int64})
FLOATS = frozenset({float, np.float64, np.float32})
NUMBERS = BOOLS | INTS | FLOATS
NUMPY = NUMBERS - {bool, int, float}
TIMES = frozenset({date, datetime, timedelta})

# The types that a Scalar can have, each with its register class as opcodes spell it.
CLASSES: dict[type, str] = {
    **dict.fromkeys(BOOLS, "BIT"),
    **dict.fromkeys(INTS | TIMES, "INT"),
    **dict.fromkeys(FLOATS, "FLOAT"),
    str: "TEXT",
    RawList: "LIST",
}

# Types with no subclass's surprises: what they refuse, they refuse by their type alone.
PLAIN = frozenset({*CLASSES, type(None), tuple, list, set, frozenset, dict, range}) - {RawList}

OURS = -1  # in place of a guard, for an object that the user cannot change

_UNCHANGING = {*CLASSES, type(None), Pattern, RegexFlag}
_MOST_ITEMS = 256
_MOST_WEIGHT = 50_000

_weight_of = attrgetter("weight")
next_serial = count().__next__  # tells a loop what was made before it began


class Unsupported(Exception):
    """The rows on this path need the interpreter. `reason` is a noun phrase: "an import"."""

    def __init__(self, reason: str, advice: str = "") -> None:
        self.reason = reason
        self.advice = advice


class Raises(Exception):
    """The rows on this path raise or warn. Compiled code can catch it if its `kind` is sure."""

    def __init__(self, kind: type[Exception] | None = None) -> None:
        self.kind = kind


class Value:
    """An object of which only the type is known."""

    __slots__ = ("type",)
    weight = 1  # how many values a walk over it meets: one that is shared counts each time

    def __init__(self, kind: type) -> None:
        self.type = kind


class Scalar(Value):
    """A number, a str or a time that differs from row to row: the result of a node."""

    __slots__ = ("node",)

    def __init__(self, kind: type, node: int) -> None:
        self.type = kind
        self.node = node


class Constant(Value):
    """An object that cannot change and is the same for all rows."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.type = builtins.type(value)
        self.value = value


class Known(Value):
    """An object from the function's surroundings. `guard` is the read that found it.

    A later call has the same object only if it is `fixed`, as a module, a class or a builtin is.
    Of any other it has the same type, and whatever else is read through guards. `name` is how
    the code spells it, such as "np.mean", or "".
    """

    __slots__ = ("fixed", "guard", "name", "value")

    def __init__(self, value: Any, guard: int, fixed: bool, name: str = "") -> None:
        self.type = builtins.type(value)
        self.value = value
        self.guard = guard
        self.fixed = fixed
        self.name = name


class Collection(Value):
    """A container of known length, with `keys` if it is a dict or a named tuple.

    Any other object that is just its parts is one too: a slice or a range is three items.
    """

    __slots__ = ("items", "keys", "weight")

    def __init__(self, kind: type, items: list[Value], keys: tuple[Any, ...] = ()) -> None:
        self.type = kind
        self.items = items
        self.keys = keys
        self.weight = _weigh(sum(map(_weight_of, items)))


class Vector(Value):
    """A list, a tuple or a set of varying length: one of the machine's lists for each leaf."""

    __slots__ = ("leaves", "shape", "weight")

    def __init__(self, kind: type, shape: "Shape", leaves: "Leaves") -> None:
        self.type = kind
        self.shape = shape
        self.leaves = leaves
        self.weight = _weigh(len(leaves))


class Handle(Value):
    """A container within one of the user's. `node` is its object; see tables.py for `sample`."""

    __slots__ = ("node", "sample")

    def __init__(self, kind: type, node: int, sample: Any) -> None:
        self.type = kind
        self.node = node
        self.sample = sample


class Made(Value):
    """An object with an identity, made by the function itself."""

    __slots__ = ("serial",)

    def __init__(self, kind: type) -> None:
        self.type = kind
        self.serial = next_serial()


class Box(Made):
    """A list, a set or a dict that can be changed. Its slot holds a Collection or a Vector.

    It is `sealed` once its contents have been copied into a Vector, which a change would not reach.
    `trends` has the loops, by serial, in which it grows (1) or shrinks (-1).
    """

    __slots__ = ("sealed", "slot", "trends")

    def __init__(self, kind: type, slot: "Slot") -> None:
        super().__init__(kind)
        self.slot = slot
        self.sealed = False
        self.trends: set[tuple[int, int]] = set()


class Cell(Made):
    """A variable that functions share: in a slot, or else in the closure of a Known function."""

    __slots__ = ("place",)

    def __init__(self, place: "Slot | tuple[Known, int]") -> None:
        super().__init__(Cell)
        self.place = place


class Closure(Made):
    """A lambda, a nested function or a comprehension. It has the globals of `outer`."""

    __slots__ = ("code", "outer", "parts")

    def __init__(self, code: CodeType, outer: Known, parts: dict[str, Value]) -> None:
        super().__init__(FunctionType)
        self.code = code
        self.outer = outer
        self.parts = parts  # any of "cells", "defaults" and "keyword_defaults"


class Bound(Made):
    """A method with its object, or a partial: a callable value or a rule, and first arguments."""

    __slots__ = ("function", "given", "keywords", "name")

    def __init__(
        self,
        function: Value | Callable[..., Value],
        given: list[Value],
        keywords: dict[str, Value] | None = None,
        name: str = "",
    ) -> None:
        super().__init__(Bound)
        self.name = name
        self.function = function
        self.given = given
        self.keywords = keywords or {}


class Lazy(Made):
    """An iterator, such as a generator. `run` passes each item to the function that it is given."""

    __slots__ = ("run", "unused")

    def __init__(
        self, kind: type, run: Callable[[Callable[[Value], object]], object], unused: "Slot"
    ) -> None:
        super().__init__(kind)
        self.run = run
        self.unused = unused


class Choice(Value):
    """A value whose type depends on the row: cases with disjoint masks, none itself a Choice."""

    __slots__ = ("cases", "weight")

    def __init__(self, cases: list[tuple[int, Value]]) -> None:
        self.type = object
        self.cases = cases
        self.weight = sum([case.weight for _, case in cases])


def _weigh(n_items: int) -> int:
    if n_items > _MOST_WEIGHT:
        raise TooComplex(f"more than {_MOST_WEIGHT:,} items in one container")
    return 1 + n_items


_opaque = lru_cache(64)(Value)  # a class of exception may be made anew at each call

NONE = Constant(None)
ROW = Value(Row)
STALE = Value(type("value", (), {}))  # one that could not be carried out of a turn of a loop
ANY = Value(type("value", (), {}))  # for rows that will never read it
UNBOUND = Value(type("unbound variable", (), {}))
NULL = Value(type("empty slot", (), {}))  # what CPython pushes beside a callable that has no self


def constant(value: Any, depth: int = 4) -> Value | None:
    """The description of an object that can never change, or None for any other."""
    kind = type(value)
    if kind in _UNCHANGING:
        return None if kind is datetime and (value.tzinfo or value.fold) else Constant(value)
    if kind is slice or kind is range:
        parts = constant((value.start, value.stop, value.step), depth)
        return Collection(kind, parts.items) if isinstance(parts, Collection) else None
    if (kind is tuple or kind is frozenset) and depth and len(value) <= _MOST_ITEMS:
        items, weight = [], 0
        for item in value:
            known = constant(item, depth - 1)
            if not known or (weight := weight + known.weight) > _MOST_WEIGHT:
                return None
            items.append(known)
        return Collection(kind, items)
    return None


def thaw(value: Value) -> Any:
    """The object that a Constant, or a tuple of them, stands for. Else UNBOUND."""
    if isinstance(value, Collection) and value.type is tuple:
        items = tuple(map(thaw, value.items))
        return UNBOUND if any(item is UNBOUND for item in items) else items
    return value.value if isinstance(value, Constant) else UNBOUND


def is_sequence(value: Value) -> bool:
    """Whether it is a list or a tuple, or a named tuple that the function made."""
    return value.type in (list, tuple) or (
        isinstance(value, Collection) and issubclass(value.type, tuple)
    )


def ours(value: Any) -> Value:
    """A constant of the code, or an object of ours or of CPython's: it needs no guard."""
    return constant(value) or Known(value, OURS, True)


def opaque(kind: type) -> Value:
    """The one Value for objects of a builtin type, such as an exception."""
    return _opaque(kind)


def describe(value: Value) -> str:
    """Names a value in a reason."""
    named = isinstance(value, Known) and (value.fixed or value.type is FunctionType)
    name = named and (value.name or getattr(value.value, "__name__", None))  # type: ignore[attr-defined]
    if isinstance(name, str):
        return name
    if value.type is Bound or value is ROW:
        return "row" if value is ROW else "method"
    return f"np.{value.type.__name__}" if value.type in NUMPY else value.type.__name__
