"""Which columns a function or an expression reads, and whether it can go a batch at a time."""

from collections.abc import Iterable
from types import FunctionType

from torchframe._compiler.bytecode import decode
from torchframe._compiler.values import Unsupported
from torchframe._core import Column, DataFrame, Row
from torchframe._expressions.tree import Expression, bottom_up
from torchframe._operators import is_sequence

__all__ = ["Columns", "calls_function", "check_by_row", "of_function", "of_values", "union"]

Columns = frozenset[str] | None  # None is all of them

_SEE_LOCALS = {"_getframe", "breakpoint", "currentframe", "eval", "exec", "locals", "vars"}
_USES_OF_A_LOCAL = {"clear_local", "load_local", "save_local", "store_local"}

# These go by rows once they are given what they would otherwise learn from the whole column.
_STATISTICS = {
    "encode": ["vocabulary"],
    "one_hot": ["vocabulary"],
    "scale_to_0_1": ["min", "max"],
    "standardize": ["mean", "std"],
}


def union(*sets: Columns) -> Columns:
    known = [names for names in sets if names is not None]
    return frozenset().union(*known) if len(known) == len(sets) else None


def of_function(function: object, columns: Iterable[str] | None = None) -> Columns:
    """Without `columns`, it is known only if the row occurs as `row.a` or `row["a"]` throughout."""
    if columns is not None:
        return frozenset(columns)
    if type(function) is not FunctionType:
        return None
    code = function.__code__
    if code.co_argcount == 0 or _SEE_LOCALS & {*code.co_names}:
        return None
    try:
        steps = [(name, argument) for _, _, name, argument in decode(code)]
    except Unsupported:
        return None
    names = set()
    for at, (name, argument) in enumerate(steps):
        if name == "refuse" and "the bytecode" in argument:
            return None
        if name not in _USES_OF_A_LOCAL or argument != 0:
            continue
        match steps[at : at + 3]:
            case [("load_local", _), ("load_attribute", key), *_] if not hasattr(Row, key):
                names.add(key)
            case [("load_local", _), ("load_constant", str(key)), ("binary", "[]")]:
                names.add(key)
            case _:
                return None
    return frozenset(names)


def _is_frame(value: object) -> bool:
    return isinstance(value, Expression) and value._verb.style == "frame"


def _options(node: Expression) -> dict[str, object]:
    keywords = node._verb.keywords
    return dict(zip(keywords, node._arguments[len(node._arguments) - len(keywords) :], strict=True))


def _chosen(node: Expression) -> list[str] | None:
    """The names in `me[["a", "b"]]`."""
    if node._verb.style == "item" and _is_frame(node._arguments[0]):
        key = node._arguments[1]
        if isinstance(key, list) and all(isinstance(name, str) for name in key):
            return key
    return None


def _of_node(node: Expression) -> Columns:
    if node._verb.style == "column":
        return frozenset([node._verb.name])
    if not any(map(_is_frame, node._arguments)):
        return frozenset()
    if node._verb.name == "map" and len(node._arguments) - len(node._verb.keywords) == 2:
        return of_function(node._arguments[1], _options(node).get("columns"))  # type: ignore[arg-type]
    chosen = _chosen(node)
    return None if chosen is None else frozenset(chosen)


def _nodes(values: Iterable[object]) -> list[Expression]:
    return [node for value in values if isinstance(value, Expression) for node in bottom_up(value)]


def of_values(values: Iterable[object], *, surely: bool = False) -> Columns:
    """`surely` keeps only the names that must exist: a function may catch a KeyError."""
    nodes = _nodes(values)
    if surely:
        named = [node._verb.name for node in nodes if node._verb.style == "column"]
        return frozenset(named).union(*(_chosen(node) or () for node in nodes))
    return union(*map(_of_node, nodes))


def calls_function(values: Iterable[object]) -> bool:
    """If so, the values that the function returns decide the type."""
    return any(node._verb.name == "map" for node in _nodes(values))


def _goes_by_row(node: Expression) -> bool:
    verb, arguments = node._verb, node._arguments
    if verb.style in ("frame", "column") or _chosen(node) is not None:
        return True
    if verb.fuses:
        chooses = verb.name in ("fill_null", "if_else")  # for which a list may be one value
        return not any(is_sequence(x) and not (chooses and isinstance(x, list)) for x in arguments)
    by_row = verb.by_row
    if verb.style == "function" and verb.name in _STATISTICS:
        given = _options(node)
        if len(arguments) - len(given) > 1:
            given["vocabulary"] = arguments[1]
        by_row = all(given.get(name) is not None for name in _STATISTICS[verb.name])
    if any(isinstance(x, Column | DataFrame) for x in arguments[:by_row]):
        return False
    return by_row > 0 and not any(isinstance(x, Expression) for x in arguments[by_row:])


def check_by_row(values: Iterable[object]) -> None:
    """A mean or a rank of each batch would be a wrong answer that looks right."""
    for value in values:
        if isinstance(value, Column) or (is_sequence(value) and not isinstance(value, Expression)):
            raise TypeError(
                f"a stream's steps take expressions and scalars, not a {type(value).__name__}, "
                "whose rows belong to no batch; join() a frame instead"
            )
        for node in _nodes([value]):
            if _goes_by_row(node):
                continue
            wanted = " and ".join(f"{name}=" for name in _STATISTICS.get(node._verb.name, ()))
            remedy = f"pass {wanted}" if wanted else "compute it first and use the value"
            raise TypeError(
                f"{node!r} needs all rows at once, and a stream has one batch at a time; "
                f"{remedy}, or use map_batches() if each batch on its own is what you mean"
            )
