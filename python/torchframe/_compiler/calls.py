"""Calls: arguments are bound, Python functions inlined, and known builtins replaced by rules."""

from collections.abc import Callable
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from torchframe._compiler.choices import each
from torchframe._compiler.containers import length
from torchframe._compiler.graph import Graph
from torchframe._compiler.guards import DEFAULT, KEYWORD_DEFAULT, Guards
from torchframe._compiler.inputs import Inputs
from torchframe._compiler.library import RULES, TAKE_CHOICES
from torchframe._compiler.numpy_scalars import call_ufunc
from torchframe._compiler.values import (
    ROW_GET,
    UNBOUND,
    Collection,
    Known,
    Raises,
    Unsupported,
    Value,
    describe,
)

__all__ = ["bind", "call_builtin"]


def bind(
    guards: Guards, function: Known, code: CodeType, given: list[Value], keywords: dict[str, Value]
) -> list[Value]:
    """The values of a Python function's parameters, in the order of its variables."""
    if code.co_flags & CO_VARKEYWORDS:
        raise Unsupported("a function with **keywords")
    n_positional = code.co_argcount
    bound, extra, keywords = given[:n_positional], given[n_positional:], dict(keywords)
    for i in range(len(bound), n_positional + code.co_kwonlyargcount):
        name = code.co_varnames[i]
        if i >= code.co_posonlyargcount and name in keywords:
            bound.append(keywords.pop(name))
        elif i < n_positional:
            bound.append(guards.read(DEFAULT, function, i - n_positional))
        else:
            bound.append(guards.read(KEYWORD_DEFAULT, function, name))
    takes_extra = code.co_flags & CO_VARARGS
    if keywords or UNBOUND in bound or (extra and not takes_extra):
        raise Raises
    return [*bound, Collection(tuple, extra)] if takes_extra else bound


def call_builtin(
    graph: Graph, inputs: Inputs, callee: Value, given: list[Value], keywords: dict[str, Value]
) -> Value:
    """Calls anything but a Python function."""
    function = callee.value if isinstance(callee, Known) else None
    name = describe(callee)
    if callee is ROW_GET and len(given) in (1, 2) and not keywords:
        return each(graph, lambda key: inputs.get(key, *given[1:]), given[0])
    if function is len and len(given) == 1 and not keywords:
        return each(graph, lambda value: length(inputs, value), given[0])
    if isinstance(function, np.ufunc) and not keywords:
        return each(graph, lambda *values: call_ufunc(graph, function, *values), *given)
    if _is_named_tuple(function):
        return _named_tuple(function, given, keywords)
    if function not in RULES:
        raise Unsupported(f"a call of {name}" if function else f"a call of a {name}")

    rule = RULES[function]
    if not _accepts(rule, len(given) + 1, keywords):
        raise Unsupported(f"{name}() with these arguments")
    if function in TAKE_CHOICES:
        return rule(graph, *given)

    def apply(*values: Value) -> Value:
        named = dict(zip(keywords, values[len(given) :], strict=True))
        return rule(graph, *values[: len(given)], **named)

    return each(graph, apply, *given, *keywords.values())


def _accepts(rule: Callable[..., Value], n_given: int, keywords: dict[str, Value]) -> bool:
    """Whether the arguments fit the rule's signature. As inspect's bind, in a tenth of the time."""
    n_given += len(getattr(rule, "args", ()))
    function = getattr(rule, "func", rule)
    code = function.__code__
    n_required = code.co_argcount - len(function.__defaults__ or ())
    first_named = max(n_given, code.co_posonlyargcount)
    nameable = code.co_varnames[first_named : code.co_argcount + code.co_kwonlyargcount]
    return bool(
        (n_given <= code.co_argcount or code.co_flags & CO_VARARGS)
        and all(name in keywords for name in code.co_varnames[n_given:n_required])
        and (code.co_flags & CO_VARKEYWORDS or all(name in nameable for name in keywords))
        and not any(name in code.co_varnames[:n_given] for name in keywords)
    )


def _is_named_tuple(cls: Any) -> bool:
    """Whether `cls` was made by namedtuple, so that calling it only gathers its arguments."""
    if type(cls) is not type or cls.__base__ is not tuple or "__init__" in vars(cls):
        return False
    new = cls.__new__
    return type(new) is FunctionType and new.__module__ == f"namedtuple_{cls.__name__}"


def _named_tuple(cls: Any, given: list[Value], keywords: dict[str, Value]) -> Value:
    rest = cls._fields[len(given) :]
    if len(given) > len(cls._fields) or set(rest) != set(keywords):
        raise Unsupported(f"{cls.__name__}() without one argument for each field")
    return Collection(cls, [*given, *(keywords[name] for name in rest)], cls._fields)
