"""Lets adapters written in Python be methods of the types written in C."""

from collections.abc import Callable
from typing import Any, TypeVar

from torchframe._first_use import import_part

__all__ = ["defer", "method", "with_hints"]

_Function = TypeVar("_Function", bound=Callable[..., object])
_Owner = TypeVar("_Owner", bound=type)

_STAND_INS: "dict[tuple[type, str], _Deferred]" = {}


def method(*owners: type, name: str | None = None) -> Callable[[_Function], _Function]:
    """Add the decorated function to each of `owners`, under its own name or under `name`."""

    def add(function: _Function) -> _Function:
        if name and function.__qualname__ == function.__name__:
            function.__qualname__ = f"{owners[0].__name__}.{name}"  # a TypeError shows it
        for owner in owners:
            place = owner, name or function.__name__
            stand_in = _STAND_INS.get(place)
            if stand_in:
                stand_in.function = function
            if not stand_in or vars(owner).get(place[1]) is stand_in:  # else a test has patched it
                setattr(*place, function)
        return function

    return add


class _Deferred:
    """Stands for a method until its first use, which imports the module that replaces it."""

    function: Any

    def __init__(self, module: str) -> None:
        self.module = module

    def __get__(self, instance: object, owner: type) -> Any:
        import_part(self.module)
        return self.function.__get__(instance, owner)


def defer(module: str, owners: list[type], names: str) -> None:
    """Promise that `module` adds these methods, so that it need not be imported yet."""
    for owner in owners:
        for name in names.split():
            stand_in = _STAND_INS[owner, name] = _Deferred(module)
            setattr(owner, name, stand_in)


def with_hints(owner: _Owner) -> _Owner:
    """Make the error for an attribute that `owner` lacks say what to write instead."""

    def __getattr__(self: Any, name: str) -> Any:
        if not name.startswith("_"):
            import_part("_habits").raise_hint(self, name)
        return object.__getattribute__(self, name)  # for Python's own error, or a property's

    method(owner)(__getattr__)
    return owner
