"""Rows that pyarrow cannot take as they are, or cannot be trusted with.

Once each quoted cell is replaced by one byte, a line is a row and a separator is a separator, so
that plain patterns can check and tidy a whole block.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from torchframe._cached import cached_property
from torchframe._files.csv.blocks import Block, Fault
from torchframe._files.csv.messages import excerpt

__all__ = ["Dialect", "Masked", "OpenQuote", "has_regular_quotes"]

_MASK = b"\xff"  # which UTF-8 never has


class OpenQuote(Fault):
    """A block ends inside a quoted cell. It is an error only if the file does."""


@dataclass(frozen=True)
class Dialect:
    sep: str
    quote: str | None
    strip: bool

    @cached_property
    def spaces(self) -> str:
        """Those that are not part of the cell which they surround."""
        return " \t".replace(self.sep, "") if self.strip else ""

    def spell(self, pattern: str) -> str:
        """Fills in a pattern: a comma is the separator, " the quote, and _ a space to strip."""
        meanings = {
            ",": re.escape(self.sep),
            '"': re.escape(self.quote or "\0"),
            "_": f"[{self.spaces}]" if self.spaces else "(?:(?!))",
        }
        return pattern.translate(str.maketrans(meanings))

    def pattern(self, pattern: str) -> re.Pattern[bytes]:
        return re.compile(self.spell(pattern).encode())


def has_regular_quotes(block: Block, dialect: Dialect) -> bool:
    """Whether they alternately open a cell and close it, a doubled one doing both."""
    codes, quote = block.codes, ord(dialect.quote or "\0")
    places = np.flatnonzero(codes == quote)
    borders = np.zeros(256, bool)
    borders[[quote, *f"{dialect.sep}\r\n".encode()]] = True
    outer = codes.take(places[::2] - 1), codes.take(places[1::2] + 1)
    return len(places) % 2 == 0 and all(borders.take(side).all() for side in outer)


class Masked:
    """A block's text with \\n for every line ending, and apart from it the quoted cells."""

    def __init__(self, block: Block, dialect: Dialect) -> None:
        self._block, self._dialect = block, dialect
        if _MASK in (content := bytes(block)):
            block.decode("utf-8")  # which raises
        quoted = r'([,\r\n]_*+)("(?!"(?!"))[^"]*+(?:""[^"]*+)*+(?:"|\Z))'  # but not an empty one
        parts = dialect.pattern(quoted).split(content) if dialect.quote else [content]
        self._quoted = parts[2::3]
        parts[2::3] = [_MASK] * len(self._quoted)
        self.text = b"".join(parts)
        if b"\r" in self.text:
            self.text = re.sub(rb"\r*\n|\r", b"\n", self.text)

    def restore(self, start: int = 0, end: int | None = None) -> bytes:
        between = self.text[start:end].split(_MASK)
        first = self.text.count(_MASK, 0, start)
        parts = [b""] * (2 * len(between) - 1)
        parts[::2], parts[1::2] = between, self._quoted[first : first + len(between) - 1]
        return b"".join(parts)

    def lines_before(self, position: int) -> int:
        return self.restore(0, position).count(b"\n") - 1

    def fault(self, position: int, words: str, kind: type[Fault] = Fault) -> Fault:
        """Of the row that has this position."""
        start, end = self.text.rfind(b"\n", 0, position) + 1, self.text.find(b"\n", position)
        row = self.restore(start, None if end < 0 else end)
        return kind(self._block, self.lines_before(start), f"{excerpt(row)} {words}")

    def check_quotes(self) -> None:
        """pyarrow would read on to the next quote, or the end, and make one cell of many rows."""
        remedy = "mend the file, or pass quotechar=None if quotes are ordinary characters in it"
        if found := self._dialect.pattern(r"\xff_*+[^,\n]").search(self.text):
            words = "has a quoted cell that goes on after its closing quote, or lacks one"
            raise self.fault(found.start(), f"{words}; {remedy}")
        if self.text.endswith(_MASK):
            words = "opens a quote that is never closed"
            raise self.fault(len(self.text) - 1, f"{words}; {remedy}", OpenQuote)

    def strip_cells(self) -> None:
        spaces = [bytes([space]) for space in self._dialect.spaces.encode() if space in self.text]
        borders = self._dialect.sep.encode(), b"\n"
        paddings = [(pair, b) for s in spaces for b in borders for pair in (s + b, b + s)]
        for padding, border in paddings:  # one space is the most usual, and this is far faster
            self.text = self.text.replace(padding, border)
        if any(padding in self.text for padding, _ in paddings):
            runs = self._dialect.pattern(r"_(?:(?<![^,\n].)_*+|(?<!__)_*+(?=[,\n]))")
            self.text = runs.sub(b"", self.text)

    def clear_rows(self, pattern: str) -> None:
        """Leaves empty lines in place of the rows that match, none of which has a masked cell."""
        self.text = self._dialect.pattern(rf"\n(?:{pattern})(?=\n)").sub(b"\n", self.text)

    def ragged_rows(self, width: int) -> Iterator[re.Match[bytes]]:
        regular = rf"(?:[^,\n]*+,){{{width - 1}}}[^,\n]*+\n"
        return self._dialect.pattern(rf"(?m)^(?!{regular}).+").finditer(self.text)

    def pad_rows(self, width: int) -> None:
        """Adds empty cells to the rows that are short of them."""
        sep = self._dialect.sep.encode()
        counts = {row[0].count(sep) + 1 for row in self.ragged_rows(width)}
        for cells in filter(lambda cells: cells < width, counts):
            rows = self._dialect.pattern(rf"\n(?=.)(?:[^,\n]*+,){{{cells - 1}}}[^,\n]*+(?=\n)")
            filling = sep.replace(b"\\", b"\\\\") * (width - cells)
            self.text = rows.sub(rb"\g<0>" + filling, self.text)

    def find_row(self, number: int, width: int | None, blanks: bool) -> re.Match[bytes] | None:
        """Counts only the rows of this width, if one is given, and empty lines if `blanks`."""
        row = rf"(?:[^,\n]*+,){{{width - 1}}}[^,\n]*+" if width else ".*"
        pattern = rf"(?m)^(?:{row}|)(?=\n)" if blanks else rf"(?m)^(?=.){row}(?=\n)"
        return next(
            islice(self._dialect.pattern(pattern).finditer(self.text, 1), number, None), None
        )

    def first_is_quoted(self, position: int, missing: frozenset[str]) -> bool:
        """Whether a column's first value is."""
        nothing = b"|".join(re.escape(spelling.encode()) for spelling in {"", *missing})
        before = self._dialect.spell(rf'\n(?:[^,\n]*+,){{{position}}}_*+(?!""|(?:').encode()
        found = re.search(
            before + nothing + self._dialect.spell(r")_*+[,\n])(.)").encode(), self.text
        )
        return bool(found and found[1] == _MASK)
