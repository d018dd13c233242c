"""Calls: arguments are bound, Python functions inlined, and known builtins replaced by rules."""

import functools
from collections.abc import Callable, Hashable
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from types import (
    CodeType,
    FunctionType,
    GeneratorType,
    MethodDescriptorType,
    MethodType,
    WrapperDescriptorType,
)
from typing import TYPE_CHECKING, Any

import numpy as np

from torchframe._compiler import library  # noqa: F401
from torchframe._compiler.blame import is_hopeless, name_of, refused_call
from torchframe._compiler.bytecode import local_count
from torchframe._compiler.choices import each
from torchframe._compiler.flow import Accept, Frame
from torchframe._compiler.guards import ATTRIBUTE, DEFAULT, KEYWORD_DEFAULT, MEMBER
from torchframe._compiler.iteration import check_iterable, lazy
from torchframe._compiler.lists import static_items
from torchframe._compiler.numpy_scalars import call_ufunc
from torchframe._compiler.rules import TAKE_CHOICES, Rule, find
from torchframe._compiler.slots import boxed, contents
from torchframe._compiler.values import (
    PLAIN,
    UNBOUND,
    Bound,
    Cell,
    Closure,
    Collection,
    Known,
    Raises,
    Unsupported,
    Value,
    opaque,
)
from torchframe._first_use import import_part

if TYPE_CHECKING:
    from torchframe._compiler.tracer import Tracer

__all__ = ["call", "has_rule"]

_Keywords = dict[str, Value]

# The packages whose Python functions and classes may have rules, and where those are.
_FAMILIES = {"re": "patterns", "pandas": "missing", "zoneinfo": "dates.transitions"}


def call(
    graph: "Tracer",
    callees: Value,
    given: list[Value],
    keywords: _Keywords,
    accept: Accept | None = None,
    written: Value | None = None,
) -> Value:
    """`accept` checks or converts the result; in a Python function, at each `return`.

    `written` is what the code called, if that was a wrapper of the callee.
    """

    def call_one(callee: Value) -> Value:
        if isinstance(callee, Known) and callee.type is not FunctionType and not callee.fixed:
            callee = _unwrap(graph, callee)
        if isinstance(callee, Bound):
            arguments, named = callee.given + given, callee.keywords | keywords
            if isinstance(callee.function, Value):
                return call(graph, callee.function, arguments, named, accept, written or callee)
            result = _apply(graph, callee.function, callee.name or "a method", arguments, named)
        elif rule := _rule_for(graph, callee):
            result = _apply(graph, rule, callee, given, keywords)
        elif isinstance(callee, Closure | Known) and callee.type is FunctionType:
            return _inline(graph, callee, given, keywords, accept, written)
        elif callee.type in PLAIN:
            raise Raises(TypeError)
        else:
            raise refused_call(callee, written)
        return each(graph, accept, result) if accept else result

    return each(graph, call_one, callees)


def _unwrap(graph: "Tracer", callee: Known) -> Value:
    """A method, a partial or an object with `__call__`, as a function and its first arguments."""
    read, name = graph.guards.read, callee.name
    if callee.type is MethodType:
        receiver = read(ATTRIBUTE, callee, "__self__")
        return Bound(read(ATTRIBUTE, callee, "__func__"), [receiver], name=name)
    if callee.type is functools.partial:
        given = static_items(graph, read(ATTRIBUTE, callee, "args"))
        named = graph.tables.entries(read(ATTRIBUTE, callee, "keywords"))
        if given is None or named is None or any("Placeholder" in x.type.__name__ for x in given):
            raise Unsupported("a partial with these arguments")
        return Bound(read(ATTRIBUTE, callee, "func"), given, named, name)
    method = read(MEMBER, callee, "__call__")
    return Bound(method, [callee], name=name) if method.type is FunctionType else callee


# ---- Python functions ----


def _inline(
    graph: "Tracer",
    callee: Closure | Known,
    given: list[Value],
    keywords: _Keywords,
    accept: Accept | None,
    written: Value | None,
) -> Value:
    if isinstance(callee, Closure):
        function, code = callee.outer, callee.code
        shared = callee.parts.get("cells")
        cells = shared.items if isinstance(shared, Collection) else []
    else:
        function, code = callee, graph.guards.code(callee)
        if is_hopeless(callee.value):
            raise refused_call(callee, written)
        cells = [Cell((callee, i)) for i in range(len(code.co_freevars))]
    graph.meet(function, code)
    if code.co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR):
        raise Unsupported("a coroutine")
    variables = _bind(code, given, keywords, functools.partial(_default, graph, callee))
    variables += [UNBOUND] * (local_count(code) - len(variables)) + cells
    if not code.co_flags & CO_GENERATOR:
        return Frame(graph, function, code, variables, written, accept).run()
    if code.co_name == "<genexpr>":
        check_iterable(graph, given[0])
    generator = lazy(
        GeneratorType,
        lambda visit: Frame(graph, function, code, variables, written, visit=visit).run(),
    )
    return each(graph, accept, generator) if accept else generator


def _default(graph: "Tracer", callee: Closure | Known, key: int | str) -> Value:
    """By position from the end, or by name."""
    if isinstance(callee, Known):
        return graph.guards.read(DEFAULT if isinstance(key, int) else KEYWORD_DEFAULT, callee, key)
    part = callee.parts.get("defaults" if isinstance(key, int) else "keyword_defaults", UNBOUND)
    defaults = contents(graph, part)
    if not isinstance(defaults, Collection):
        return UNBOUND
    keys = defaults.keys or range(-len(defaults.items), 0)
    return dict(zip(keys, defaults.items, strict=True)).get(key, UNBOUND)


def _bind(
    code: CodeType, given: list[Value], keywords: _Keywords, default: Callable[[int | str], Value]
) -> list[Value]:
    """The values of a Python function's parameters, in the order of its variables."""
    n_positional = code.co_argcount
    bound, extra, keywords = given[:n_positional], given[n_positional:], dict(keywords)
    if any(name in keywords for name in code.co_varnames[code.co_posonlyargcount : len(bound)]):
        raise Raises
    for i in range(len(bound), n_positional + code.co_kwonlyargcount):
        name = code.co_varnames[i]
        if i >= code.co_posonlyargcount and name in keywords:
            bound.append(keywords.pop(name))
        else:
            bound.append(default(i - n_positional if i < n_positional else name))
    if code.co_flags & CO_VARARGS:
        bound, extra = [*bound, Collection(tuple, extra)], []
    if code.co_flags & CO_VARKEYWORDS:
        bound.append(boxed(Collection(dict, list(keywords.values()), tuple(keywords))))
        keywords = {}
    if keywords or extra or UNBOUND in bound:
        raise Raises
    return bound


# ---- Rules ----


def has_rule(graph: "Tracer", callee: Known) -> bool:
    return _rule_for(graph, callee) is not None


def _rule_for(graph: "Tracer", callee: Value) -> Rule | None:
    if not isinstance(callee, Known):
        return None
    function = callee.value
    if callee.type is FunctionType:
        family = _FAMILIES.get(str(function.__globals__.get("__name__")).partition(".")[0])
        if family and import_part(f"_compiler.{family}"):
            return find("call", graph.guards.code(callee))
        return None
    if not callee.fixed:
        return None
    if callee.type is np.ufunc:
        return lambda graph, *values: call_ufunc(graph, function, *values)
    if callee.type in (MethodDescriptorType, WrapperDescriptorType):
        kind = function.__objclass__
        has_rules = kind in PLAIN or find("method", kind, function.__name__)
        return functools.partial(_call_method, function) if has_rules else None
    if callee.type is type and _is_named_tuple(function):
        return functools.partial(_named_tuple, callee)
    if callee.type is type and _is_plain_exception(function):
        return functools.partial(_exception, function)
    if callee.type is type and function.__module__ in _FAMILIES:
        import_part(f"_compiler.{_FAMILIES[function.__module__]}")
    if callee.type.__module__ == "operator" and (getter := find("getter")):
        return functools.partial(getter, function)
    return find("call", function) if isinstance(function, Hashable) else None


def _apply(
    graph: "Tracer", rule: Rule, callee: Value | str, given: list[Value], keywords: _Keywords
) -> Value:
    if not _accepts(rule, len(given) + 1, keywords):
        name = callee if isinstance(callee, str) else name_of(callee)
        raise Unsupported(f"{name}() with these arguments")
    if getattr(rule, "func", rule) in TAKE_CHOICES:
        return rule(graph, *given, **keywords)
    if not keywords:
        return each(graph, functools.partial(rule, graph), *given)

    def apply(*values: Value) -> Value:
        named = dict(zip(keywords, values[len(given) :], strict=True))
        return rule(graph, *values[: len(given)], **named)

    return each(graph, apply, *given, *keywords.values())


def _accepts(rule: Rule, n_given: int, keywords: _Keywords) -> bool:
    """Whether the arguments fit the rule's signature. As inspect's bind, in a tenth of the time."""
    n_given += len(getattr(rule, "args", ()))
    function = getattr(rule, "func", rule)
    code = function.__code__
    n_required = code.co_argcount - len(function.__defaults__ or ())
    if n_given > code.co_argcount and not code.co_flags & CO_VARARGS:
        return False
    if not keywords:
        return n_given >= n_required
    first_named = max(min(n_given, code.co_argcount), code.co_posonlyargcount)
    nameable = code.co_varnames[first_named : code.co_argcount + code.co_kwonlyargcount]
    taken = code.co_varnames[code.co_posonlyargcount : min(n_given, code.co_argcount)]
    return bool(
        all(name in keywords and name in nameable for name in code.co_varnames[n_given:n_required])
        and (code.co_flags & CO_VARKEYWORDS or all(name in nameable for name in keywords))
        and not any(name in taken for name in keywords)
    )


def _call_method(
    method: Any, graph: "Tracer", owner: Value, /, *given: Value, **keywords: Value
) -> Value:
    """`str.lower(owner)` and the like."""
    kind, name = method.__objclass__, method.__name__
    if owner.type in PLAIN and not issubclass(owner.type, kind):
        raise Raises(TypeError)
    inherited = getattr(owner.type, name, None) is method
    rule = find("method", owner.type, name) if inherited else None
    if not rule:
        raise Unsupported(f"{kind.__name__}.{name}")
    return _apply(graph, rule, f"{kind.__name__}.{name}", [owner, *given], keywords)


def _is_plain_exception(cls: type) -> bool:
    """Whether calling `cls` only keeps its arguments."""
    if not issubclass(cls, Exception) or issubclass(cls, _PARTICULAR_EXCEPTIONS):
        return False
    own = [base for base in cls.__mro__ if base.__module__ != "builtins"]
    return not any("__init__" in vars(base) or "__new__" in vars(base) for base in own)


_PARTICULAR_EXCEPTIONS = (OSError, SyntaxError, UnicodeError, ExceptionGroup, StopIteration)


def _exception(cls: type, graph: "Tracer", /, *given: Value) -> Value:
    return opaque(cls)


def _is_named_tuple(cls: Any) -> bool:
    """Whether `cls` was made by namedtuple, so that calling it only gathers its arguments."""
    if cls.__base__ is not tuple or "__init__" in vars(cls):
        return False
    new = cls.__new__
    return type(new) is FunctionType and new.__module__ == f"namedtuple_{cls.__name__}"


def _named_tuple(callee: Known, graph: "Tracer", /, *given: Value, **keywords: Value) -> Value:
    cls = callee.value
    rest = cls._fields[len(given) :]
    if len(given) > len(cls._fields) or set(rest) != set(keywords):
        raise Unsupported(f"{cls.__name__}() without one argument for each field")
    return Collection(cls, [*given, *(keywords[name] for name in rest)], cls._fields)


TAKE_CHOICES.update({_exception, _named_tuple})
