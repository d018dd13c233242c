"""Which fields of a file are columns and which are row labels, and the frame that they make."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from torchframe._arguments import misfit
from torchframe._core import Column, DataFrame, column_from_parts, frame_from_parts
from torchframe._errors import no_column
from torchframe._exchange.common import each_column
from torchframe._types import Names

__all__ = ["Fields", "choose"]


def choose(columns: Names | None, names: Sequence[str], option: str = "columns") -> list[str]:
    """The names asked for, each of which must be one of `names`. None asks for all."""
    if columns is None:
        return list(names)
    if not isinstance(columns, Iterable):
        raise misfit(option, "a name or a list of names", columns)
    chosen, known = [columns] if isinstance(columns, str) else list(columns), set(names)
    for name in chosen:
        if not isinstance(name, str) or name not in known:
            raise KeyError(no_column(name, tuple(names)))
    if repeated := _repeated(chosen):
        raise ValueError(f"{option} names {repeated[0]!r} twice")
    return chosen


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


@dataclass(frozen=True)
class Fields:
    names: list[str]  # of the columns
    levels: dict[str, str | None] = field(default_factory=dict)  # fields of labels, to their names

    @classmethod
    def of(cls, schema: Any, file: str) -> "Fields":
        """By the marks that we, or pandas, leave in an Arrow schema."""
        if repeated := _repeated(schema.names):
            raise ValueError(f"{file} has several columns called {repeated[0]!r}")
        levels = _our_levels(schema) or _pandas_levels(schema)
        return cls([name for name in schema.names if name not in levels], levels)

    def select(self, columns: Names | None) -> "Fields":
        return Fields(choose(columns, self.names), self.levels)

    @property
    def stored(self) -> list[str]:
        """All that must be read."""
        return [*self.levels, *self.names]

    def from_arrow(self, table: Any) -> DataFrame:
        """For a pyarrow Table or RecordBatch."""
        arrays = {name: table.column(name) for name in self.stored}
        return self.frame(each_column(Column, arrays), table.num_rows)

    def frame(self, stored: Mapping[str, Column], n_rows: int) -> DataFrame:
        columns = {name: stored[name] for name in self.names}
        if not self.levels:
            return frame_from_parts(columns, n_rows)
        if len(self.levels) == 1:
            ((key, name),) = self.levels.items()
            return frame_from_parts(columns, n_rows, stored[key], name)
        levels = {  # as from_pandas has a MultiIndex
            str(number) if name is None else name: stored[key]
            for number, (key, name) in enumerate(self.levels.items())
        }
        if len(levels) < len(self.levels):
            levels = {key: stored[key] for key in self.levels}
        labels = column_from_parts("+s", n_rows, None, None, None, levels)
        return frame_from_parts(columns, n_rows, labels)


def _our_levels(schema: Any) -> dict[str, str | None]:
    for entry in schema:
        if mark := (entry.metadata or {}).get(b"torchframe:index"):
            return {entry.name: entry.name if mark == b"named" else None}
    return {}


def _pandas_levels(schema: Any) -> dict[str, str | None]:
    """A RangeIndex is described there but not stored, and from_pandas would drop it too."""
    try:
        notes = json.loads(schema.metadata[b"pandas"])
        names = {entry.get("field_name"): entry["name"] for entry in notes["columns"]}
        keys = [key for key in notes["index_columns"] if key in schema.names]
    except (AttributeError, KeyError, TypeError, ValueError):
        return {}  # without a legible note, every field is a column
    levels = {key: names.get(key, key) for key in keys}
    return {
        key: None if name is None or re.fullmatch(r"__index_level_\d+__", str(name)) else str(name)
        for key, name in levels.items()
    }
