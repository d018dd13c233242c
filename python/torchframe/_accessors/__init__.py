"""`column.str`, `column.list` and `column.dt`. Each is imported when first used."""

from typing import Any

from torchframe._core import Column
from torchframe._first_use import import_part

__all__: list[str] = []


def _accessor(module: str, name: str, doc: str) -> property:
    def get(column: Column) -> Any:
        return getattr(import_part(f"_accessors.{module}"), name)(column)

    return property(get, doc=doc)


for _name, _property in {
    "str": _accessor("strings", "StringMethods", "Operations on a column of strings."),
    "list": _accessor("lists", "ListMethods", "Operations on a column of lists."),
    "dt": _accessor("dates", "DateMethods", "Operations on a column of dates, times or spans."),
}.items():
    setattr(Column, _name, _property)
