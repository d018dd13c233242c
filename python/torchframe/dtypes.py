"""The types of columns. Every type can hold nulls. The usual alias of this module is `dt`."""

import typing as _typing
from collections.abc import Iterable as _Iterable

from torchframe import _core, _zones
from torchframe._core import (
    DType,
    binary,
    boolean,
    date,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    null,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
)

__all__ = [
    "Carried",
    "DType",
    "Duration",
    "Field",
    "List",
    "Map",
    "Struct",
    "Timestamp",
    "binary",
    "boolean",
    "date",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "null",
    "string",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]


class _Parametric(DType):
    """A type that prints and pickles as the call that makes it."""

    __slots__ = ()

    def _arguments(self) -> tuple[object, ...]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._arguments()))})"

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), self._arguments()


@_typing.final
class Timestamp(_Parametric):
    """Instants in "s", "ms", "us" or "ns". `tz` is like "Asia/Tokyo" or "+09:00"."""

    __slots__ = ()

    def __new__(cls, unit: str, tz: str | None = None) -> "Timestamp":
        if tz is not None:
            _zones.find(tz)
        return _core.make_timestamp(unit, tz)

    @property
    def unit(self) -> str:
        """One of "s", "ms", "us" or "ns"."""
        return self._unit

    @property
    def tz(self) -> str | None:
        """The name of the zone, or None."""
        return self._zone

    def _arguments(self) -> tuple[object, ...]:
        return (self.unit,) if self.tz is None else (self.unit, self.tz)


@_typing.final
class Duration(_Parametric):
    """Lengths of time in "s", "ms", "us" or "ns"."""

    __slots__ = ()

    def __new__(cls, unit: str) -> "Duration":
        return _core.make_duration(unit)

    @property
    def unit(self) -> str:
        """One of "s", "ms", "us" or "ns"."""
        return self._unit

    def _arguments(self) -> tuple[object, ...]:
        return (self.unit,)


@_typing.final
class Carried(_Parametric):
    """An Arrow decimal ("d:10,2") or time of day ("ttu"), named by its Arrow format string."""

    __slots__ = ()

    def __new__(cls, format: str) -> "Carried":
        return _core.make_carried(format)

    @property
    def format(self) -> str:
        """The Arrow format string."""
        return self._format

    def _arguments(self) -> tuple[object, ...]:
        return (self.format,)


@_typing.final
class List(_Parametric):
    """Lists of any length, with items of one type."""

    __slots__ = ()

    def __new__(cls, item: DType) -> "List":
        return _core.make_list(item)

    @property
    def item(self) -> DType:
        """The type of the items."""
        return self._fields[0][1]

    def _arguments(self) -> tuple[object, ...]:
        return (self.item,)


@_typing.final
class Map(_Parametric):
    """Dicts of any size, with keys of one type and values of one type."""

    __slots__ = ()

    def __new__(cls, key: DType, value: DType) -> "Map":
        return _core.make_map(key, value)

    @property
    def key(self) -> DType:
        """The type of the keys."""
        return self._arguments()[0]

    @property
    def value(self) -> DType:
        """The type of the values."""
        return self._arguments()[1]

    def _arguments(self) -> tuple[DType, ...]:
        ((_, entry),) = self._fields
        return tuple(dtype for _, dtype in entry._fields)


class Field(_typing.NamedTuple):
    """A named part of a `Struct`."""

    name: str
    dtype: DType

    def __repr__(self) -> str:
        return f"Field({self.name!r}, {self.dtype!r})"


@_typing.final
class Struct(_Parametric):
    """Records whose fields have distinct names. It is also the type of a frame."""

    __slots__ = ()

    def __new__(cls, fields: _Iterable[tuple[str, DType]]) -> "Struct":
        return _core.make_struct(tuple(fields))

    @property
    def fields(self) -> list[Field]:
        """The fields in order, as a new list."""
        return [Field(*field) for field in self._fields]

    def _arguments(self) -> tuple[object, ...]:
        return (self.fields,)
