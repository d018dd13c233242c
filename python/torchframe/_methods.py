"""Lets adapters written in Python be methods of the types written in C."""

from collections.abc import Callable
from typing import TypeVar

__all__ = ["method"]

_Function = TypeVar("_Function", bound=Callable[..., object])


def method(*owners: type, name: str | None = None) -> Callable[[_Function], _Function]:
    """Add the decorated function to each of `owners`, under its own name or under `name`."""

    def add(function: _Function) -> _Function:
        for owner in owners:
            setattr(owner, name or function.__name__, function)
        return function

    return add
