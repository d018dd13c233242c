"""Sentences and tables for a terminal. Whatever text they are given stays text."""

import io
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from torchframe._display import fit

__all__ = ["Line", "Table", "lay_out", "left_out", "ref", "seconds", "size"]

_WIDTH = 120  # where there is no terminal to ask
_NARROWEST = 80  # any less would cut into the numbers
_LONGEST_FILE = 24
_WIDEST_LABEL = 32
_WIDEST_LINE = 500


class Line(NamedTuple):
    text: str = ""
    style: str = ""


class Table(NamedTuple):
    """The first `numbers` columns are numbers. The last column takes the room that is left."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: int


def left_out(count: int, noun: str) -> Iterator[Line]:
    """What goes under a table that lacks `count` rows."""
    if count:
        yield Line(f"and {count:,} {noun}{'' if count == 1 else 's'}", "dim")


def ref(file: str, line: int) -> str:
    name = os.path.basename(file)
    if len(name) > _LONGEST_FILE:
        name = f"...{name[3 - _LONGEST_FILE :]}"
    return f"{name}:{line}" if file else ""


def seconds(time: float) -> str:
    return f"{time:.3f}"


def size(count: float) -> str:
    """Bytes, in powers of 1,000."""
    if count < 1000:
        return f"{count:.0f} B" if count else "0"
    for prefix in "kMGTP":
        if (count := count / 1000) < 999.95:
            return f"{count:.1f} {prefix}B"
    return f"{count / 1000:.1f} EB"


def lay_out(parts: Iterable[Line | Table], *, colour: bool = False) -> str:
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    drawn = io.StringIO()
    width = max(shutil.get_terminal_size((_WIDTH, 0)).columns, _NARROWEST)
    console = Console(file=drawn, width=width, force_terminal=colour, force_jupyter=False)
    for part in parts:
        if isinstance(part, Line):
            console.print(Text(fit(part.text, _WIDEST_LINE), part.style), soft_wrap=True)
            continue
        grid = Grid(box=None, pad_edge=False, expand=True, header_style="dim")
        *labels, last = part.headers[part.numbers :]
        for header in part.headers[: part.numbers]:
            grid.add_column(header, justify="right", no_wrap=True)
        for header in labels:
            grid.add_column(header, style="cyan", no_wrap=True)
        grid.add_column(last, ratio=1, no_wrap=True)
        for *cells, rest in part.rows:
            grid.add_row(
                *(Text(fit(cell, _WIDEST_LABEL)) for cell in cells), Text(fit(rest, width))
            )
        console.print(grid)
    return "\n".join(line.rstrip(" ") for line in drawn.getvalue().splitlines())
