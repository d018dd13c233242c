"""A pattern as an operand of the machine."""

from collections.abc import Iterable
from functools import cache
from re import Pattern
from typing import Any

from torchframe._compiler.graph import ALL, Graph
from torchframe._first_use import import_part

__all__ = ["Program", "all_groups", "translator"]


@cache
def translator() -> Any:
    return import_part("_compiler.regex")


def all_groups(pattern: Pattern[str]) -> range:
    return range(1, pattern.groups + 1)


class Program:
    """A pattern's code, which marks `groups`. Those that are `certain` are in every match."""

    def __init__(
        self,
        graph: Graph,
        pattern: Pattern[str],
        groups: Iterable[int] = (),
        how: str = "search",
        pieces: tuple[tuple[int, bytes], ...] = (),
    ) -> None:
        code, certain, literal = translator().translate(
            pattern, how, frozenset(groups) - {0}, pieces
        )
        self.node = graph.emit("CONST_TEXT", immediate=code, mask=ALL)
        self.certain: frozenset[int] = certain
        self.literal = graph.text(literal) if literal else None  # if it matches that text alone
