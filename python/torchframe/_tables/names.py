"""drop, rename and reorder, which share the columns and touch no row."""

from collections.abc import Callable, Iterable, Mapping

from torchframe._arguments import misfit
from torchframe._core import DataFrame, frame_parts
from torchframe._errors import no_column
from torchframe._methods import method
from torchframe._parts import with_columns

__all__ = ["as_names"]


def as_names(frame: DataFrame, names: str | Iterable[str]) -> list[str]:
    """One name or several, all of which `frame` has."""
    if not isinstance(names, Iterable):
        raise misfit("columns", "a name or a list of names", names)
    listed = [names] if isinstance(names, str) else list(names)
    for name in listed:
        if name not in frame:
            raise KeyError(no_column(name, tuple(frame.columns)))
    return listed


@method(DataFrame)
def drop(self: DataFrame, columns: str | Iterable[str]) -> DataFrame:
    """A frame without this column, or these."""
    dropped = set(as_names(self, columns))
    kept = {name: column for name, column in frame_parts(self)[0].items() if name not in dropped}
    return with_columns(self, kept)


@method(DataFrame)
def rename(
    self: DataFrame,
    mapper: Mapping[str, str] | Callable[[str], str] | None = None,
    *,
    columns: Mapping[str, str] | Callable[[str], str] | None = None,
) -> DataFrame:
    """A frame with other names: `mapper` is a dict from old to new, or a function of each name.

    `columns=` is pandas' spelling of the same argument.
    """
    if (mapper is None) == (columns is None):
        raise TypeError("rename() takes one dict or function, by position or as columns=")
    mapper = columns if mapper is None else mapper
    frame = self.copy()  # which a function cannot change
    if isinstance(mapper, Mapping):
        as_names(frame, mapper)
        new_names = [mapper.get(name, name) for name in frame.columns]
    elif callable(mapper):
        new_names = [mapper(name) for name in frame.columns]
    else:
        raise misfit("mapper", "a dict or a function", mapper)

    sources: dict[str, str] = {}
    for old, new in zip(frame.columns, new_names, strict=True):
        if not isinstance(new, str):
            raise misfit(f"the new name of {old!r}", "a str", new)
        if sources.setdefault(new, old) != old:
            raise ValueError(f"columns {sources[new]!r} and {old!r} would both be called {new!r}")
    return with_columns(frame, {new: frame[old] for new, old in sources.items()})


@method(DataFrame)
def reorder(self: DataFrame, columns: str | Iterable[str]) -> DataFrame:
    """A frame with these columns first, in this order. Any others follow as they were."""
    self = self.copy()
    first = as_names(self, columns)
    named = set(first)
    return self[first + [name for name in self.columns if name not in named]]
