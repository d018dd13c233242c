"""The registry of what operations mean. A rule takes the graph and the operation's arguments.

It is called once for each combination of its arguments' types, so none of them is a Choice. It
gives the result for the rows of the graph's mask, or raises `Raises` or `Unsupported`. Arguments
that do not fit its signature, positional-only markers included, are refused for it.
"""

from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Any, TypeVar

from torchframe._compiler.values import Value, is_sequence
from torchframe._first_use import import_part, unfinished, wait_for_imports

__all__ = [
    "TAKE_CHOICES",
    "Rule",
    "attribute",
    "find",
    "find_operator",
    "function",
    "method",
    "operator",
    "takes_choices",
]

Rule = Callable[..., Value]
_Rule = TypeVar("_Rule", bound=Rule)

_RULES: dict[tuple[Any, ...], Rule] = {}
TAKE_CHOICES: set[Rule] = set()

# These register their rules when first needed, so that `import torchframe` need not wait for them.
_LATE_FAMILIES = [
    "reductions",
    "containers",
    "strings",
    "formats",
    "number_methods",
    "dates",
    "patterns",
]
# One family has all the rules for the classes of these modules, so they need not wait for the rest.
_OWN_FAMILIES = {"datetime": "dates", "re": "patterns"}


def _register(keys: list[tuple[Any, ...]]) -> Callable[[_Rule], _Rule]:
    def add(rule: _Rule) -> _Rule:
        _RULES.update(dict.fromkeys(keys, rule))
        return rule

    return add


def function(*callables: Any) -> Callable[[_Rule], _Rule]:
    """For calls of these: builtins, classes, class methods such as `date.fromisoformat`, or Python
    functions, which are then not inlined.
    """
    return _register([("call", getattr(each, "__code__", each)) for each in callables])


def method(owner: type, *names: str) -> Callable[[_Rule], _Rule]:
    """For `x.name(...)` and `owner.name(x, ...)`. The rule's first argument is x."""
    return _register([("method", owner, name) for name in names])


def attribute(owner: type, *names: str) -> Callable[[_Rule], _Rule]:
    return _register([("attribute", owner, name) for name in names])


def operator(symbol: str, *operands: type | tuple[type, ...]) -> Callable[[_Rule], _Rule]:
    """For an operation on exactly these types, where `object` stands for any last operand.

    Unary: "+", "-", "~", "abs", "len", "bool", "int", "float".
    Binary: arithmetic, comparisons, "[]", and "in", for which the container comes first.
    """
    keys: list[tuple[Any, ...]] = [(symbol,)]
    for kinds in operands:
        keys = [(*key, k) for key in keys for k in (kinds if type(kinds) is tuple else [kinds])]
    return _register(keys)


def takes_choices(rule: _Rule) -> _Rule:
    """For a function or a method that splits its arguments itself, if it needs to at all."""
    TAKE_CHOICES.add(rule)
    return rule


def _package(subject: Any) -> str:
    """That of a class, or of a class's own function such as `date.fromisoformat`."""
    owner = subject.__self__ if type(subject) is BuiltinFunctionType else subject
    return str(owner.__module__).partition(".")[0] if issubclass(type(owner), type) else ""


def _families(_: str, *subjects: Any) -> list[str]:
    """Those that may have the rule under a key, and may not have been imported yet."""
    packages = [_package(subject) for subject in subjects]
    if "pandas" in packages:
        return [*_LATE_FAMILIES, "pandas_times"]
    own = _OWN_FAMILIES.get(packages[0]) if packages else None
    return [own] if own in _LATE_FAMILIES else _LATE_FAMILIES


def _find_late(*keys: tuple[Any, ...]) -> Rule | None:
    """For keys of which none has a rule yet."""
    families = _families(*keys[0])
    for family in families.copy():
        import_part(f"_compiler.{family}")
        if rule := _registered(*keys):
            return rule
    families.clear()  # if they were the late ones, none is left to import
    return _registered(*keys)  # another thread may have emptied the list


def _registered(*keys: tuple[Any, ...]) -> Rule | None:
    for key in keys:
        if key in _RULES:
            if unfinished:  # the rule may use what its module has yet to define
                wait_for_imports()
            return _RULES[key]
    return None


def find(*key: Any) -> Rule | None:
    """The rule under ("call", callable), ("method", type, name), (symbol, type, ...) and so on."""
    return _registered(key) or _find_late(key)


def find_operator(symbol: str, *operands: Value) -> Rule | None:
    kinds = [
        tuple if issubclass(each.type, tuple) and is_sequence(each) else each.type
        for each in operands
    ]
    if len(kinds) == 1:
        return find(symbol, *kinds)
    exact, general = (symbol, *kinds), (symbol, *kinds[:-1], object)
    return _registered(exact, general) or _find_late(exact, general)
