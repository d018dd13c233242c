"""The first rows of a file, cell by cell, from which its layout is guessed."""

import re
from dataclasses import dataclass

from torchframe._cached import cached_property
from torchframe._files.csv.masking import Dialect

__all__ = ["MOST_ROWS", "Row", "is_figure", "split_rows"]

MOST_ROWS = 100
_FEWEST_ROWS = 10  # however wide they are
_MOST_CELLS = 2000

_FIGURE = re.compile(r"[-+−]?[.,]?\d(?:[\d.,:/' \xa0\u202fTZ+-]|[eE][-+]?\d)*")


def is_figure(cell: str) -> bool:
    """Whether it looks like a number, a date or a time, and so unlike a name."""
    return bool(_FIGURE.fullmatch(cell))


@dataclass(frozen=True)
class Row:
    cells: list[str]
    quoted: list[bool]
    text: str
    line: int
    after_gap: bool  # an empty row comes before it

    @cached_property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @cached_property
    def extent(self) -> int:
        """The cells up to the last that is filled."""
        return max((at for at, cell in enumerate(self.cells, 1) if cell), default=0)

    @cached_property
    def figures(self) -> list[bool]:
        return [is_figure(cell) for cell in self.cells]

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    def fits(self, width: int) -> bool:
        """Whether it has so many cells, with or without the empty ones at its end."""
        return len(self.cells) == width or (len(self.cells) > 1 and self.extent == width)

    def cells_that_are(self, *, quoted: bool) -> list[str]:
        return [cell for cell, mark in zip(self.cells, self.quoted, strict=True) if mark == quoted]


def split_rows(text: str, line: int, dialect: Dialect) -> list[Row]:
    """The first rows that are not empty. `text` is that of a block, which starts at `line`."""
    quoted = r'"([^"]*+(?:""[^"]*+)*+)"_*+' if dialect.quote else "(?!)()"
    cell = re.compile(dialect.spell(rf"_*+(?:{quoted}|([^,\r\n]*+))(,|\r*\n|\r)"))
    quote = dialect.quote or ""
    rows: list[Row] = []
    cells: list[str] = []
    marks: list[bool] = []
    start, gap, n_cells = 1, False, 0
    for found in cell.finditer(text, 1):
        inside, bare, end = found.groups()
        cells.append(
            inside.replace(quote * 2, quote) if bare is None else bare.rstrip(dialect.spaces)
        )
        marks.append(bare is None)
        if end == dialect.sep:
            continue
        if kept := any(cells) or any(marks):
            rows.append(Row(cells, marks, text[start : found.start(3)], line, gap))
            n_cells += len(cells)
            if len(rows) >= (_FEWEST_ROWS if n_cells > _MOST_CELLS else MOST_ROWS):
                break
        line += text.count("\n", start, found.end())
        cells, marks, start, gap = [], [], found.end(), not kept
    return rows
