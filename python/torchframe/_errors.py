"""Error messages that take some work to word."""

from functools import lru_cache

__all__ = ["no_column"]

_MOST_LISTED = 8


class _Verbatim(str):
    """KeyError prints the repr of its argument, which would put a sentence in quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def no_column(name: object, names: tuple[str, ...]) -> str:
    """Say that `name` is none of `names`, and what may have been meant."""
    if not isinstance(name, str):
        return _Verbatim(f"no column {name!r}; a column's name is a str")
    return _suggest(str.__str__(name), names)


@lru_cache(maxsize=32)  # a row function may catch the same error on every row
def _suggest(name: str, names: tuple[str, ...]) -> str:
    import difflib

    folded = {known.casefold(): known for known in reversed(names)}
    if near := difflib.get_close_matches(name.casefold(), folded, n=1):
        return _Verbatim(f"no column {name!r}; did you mean {folded[near[0]]!r}?")
    if not names:
        return _Verbatim(f"no column {name!r}; there are no columns")
    listed = ", ".join(map(repr, names[:_MOST_LISTED]))
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return _Verbatim(f"no column {name!r}; the columns are {listed}{more}")
