"""The fields that a user asks for, and what can be checked of them without any data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

from torchframe import dtypes as dt
from torchframe._arguments import misfit
from torchframe.pytorch._batches import WithPresence

__all__ = ["Field", "Matrix", "Padded", "Request", "convert_each", "read_fields"]

_In = TypeVar("_In")
_Out = TypeVar("_Out")


@dataclass(frozen=True)
class Matrix:
    """Asks for columns side by side, as a list of names does, but in any type."""

    columns: Sequence[str]
    _: KW_ONLY
    dtype: Any = dt.float32


@dataclass(frozen=True)
class Padded:
    """Asks for a column of lists as a matrix: the first `length` items of each, and then `fill`."""

    name: str
    length: int
    _: KW_ONLY
    fill: float = 0


Field: TypeAlias = str | Sequence[str] | Matrix | Padded | WithPresence


class Request(NamedTuple):
    field: str | Matrix | Padded
    names: list[str]  # of the columns that it reads
    with_presence: bool


def read_fields(fields: Mapping[str, Field]) -> dict[str, Request]:
    if not isinstance(fields, Mapping):
        raise misfit("fields", "a dict such as {'x': ['a', 'b'], 'y': 'label'}", fields)
    if not fields:
        raise ValueError("fields is empty, so a batch would hold nothing")
    return convert_each(_read, fields)


def convert_each(convert: Callable[[_In], _Out], fields: Mapping[str, _In]) -> dict[str, _Out]:
    """An error gains the key of the field that caused it."""
    converted = {}
    for key, field in fields.items():
        try:
            converted[key] = convert(field)
        except (KeyError, TypeError, ValueError) as error:
            error.add_note(f"In the field {key!r}.")
            raise
    return converted


def _read(field: Any) -> Request:
    if with_presence := isinstance(field, WithPresence):
        if field.presence is not None:
            raise TypeError("WithPresence takes one field; for a matrix, give it a list of names")
        field = field.values
    if isinstance(field, str):
        names = [field]
    elif isinstance(field, Padded):
        names = [field.name]
    elif isinstance(field, Matrix):
        names = _listed("columns", "a list of names", field.columns)
    else:
        names = _listed("a field", "a name, a list of names, a Matrix or a Padded", field)
        field = Matrix(names)
    for name in names:
        if not isinstance(name, str):
            raise misfit("a column's name", "a str", name)
    return Request(field, names, with_presence)


def _listed(called: str, wanted: str, names: Any) -> list[Any]:
    if not isinstance(names, Collection) or isinstance(names, str | set | frozenset | WithPresence):
        raise misfit(called, wanted, names)
    if len(names) == 0:
        raise ValueError("a matrix needs at least one column")
    return list(names)
