"""The row, and tuples, lists and dicts of known length. They exist only while compiling."""

from torchframe._compiler.inputs import Inputs
from torchframe._compiler.values import (
    NONE,
    ROW,
    Collection,
    Constant,
    Raises,
    Unsupported,
    Value,
    describe,
)

__all__ = ["item", "items", "joined", "length", "make_dict", "unpacked"]


def make_dict(keys: list[Value], values: list[Value]) -> Value:
    names = [key.value for key in keys if isinstance(key, Constant) and key.type is str]
    if len(names) != len(keys):
        raise Unsupported("a dict whose keys are not all constant strings")
    if any("\ud800" <= character <= "\udfff" for name in names for character in name):
        raise Unsupported("text with a lone surrogate")
    entries = dict(zip(names, values, strict=True))
    return Collection(dict, list(entries.values()), tuple(entries))


def length(inputs: Inputs, value: Value) -> Value:
    if value is ROW:
        return Constant(len(inputs.names))
    if isinstance(value, Collection) and value.type in (tuple, list, dict, frozenset):
        return Constant(len(value.items))
    raise Unsupported(f"len() of a {describe(value)}")


def items(inputs: Inputs, value: Value) -> list[Value]:
    """What iterating gives."""
    if value is ROW:
        return [inputs.cell(position) for position in range(len(inputs.names))]
    if isinstance(value, Collection) and value.type in (tuple, list):
        return value.items
    raise Unsupported(f"unpacking a {describe(value)}")


def unpacked(inputs: Inputs, count: int, value: Value) -> Value:
    if value.type is NONE.type or len(values := items(inputs, value)) != count:
        raise Raises
    return Collection(tuple, values)


def joined(inputs: Inputs, start: Value, more: Value) -> Value:
    """[*start, *more] for a list, and {**start, **more} for a dict."""
    assert isinstance(start, Collection)
    if start.type is list:
        return Collection(list, start.items + items(inputs, more))
    if not isinstance(more, Collection) or more.type is not dict:
        raise Unsupported(f"unpacking a {describe(more)} with **")
    return make_dict([*map(Constant, start.keys + more.keys)], start.items + more.items)


def item(inputs: Inputs, owner: Value, key: Value) -> Value:
    """owner[key]"""
    if owner is ROW:
        return inputs.item(key)
    if owner.type is NONE.type:
        raise Raises
    if isinstance(owner, Collection) and isinstance(key, Constant):
        if owner.type is dict and key.type is str and key.value in owner.keys:
            return owner.items[owner.keys.index(key.value)]
        size = len(owner.items)
        if owner.type in (tuple, list) and key.type is int and -size <= key.value < size:
            return owner.items[int(key.value)]
    raise Unsupported(f"indexing a {describe(owner)}")
