"""Which character separates the cells: the one that makes the most regular table."""

import re
from dataclasses import dataclass

from torchframe._cached import cached_property
from torchframe._files.csv.headers import find_header, is_certain
from torchframe._files.csv.masking import Dialect
from torchframe._files.csv.messages import excerpt
from torchframe._files.csv.options import Options
from torchframe._files.csv.sample import Row, split_rows

__all__ = ["Cut", "best_cut"]

_SEPARATORS = "\t;|,"  # a tie goes to the one that is rarer inside text


@dataclass(frozen=True)
class Cut:
    """The sample as one separator divides it."""

    dialect: Dialect
    rows: list[Row]
    start: int  # of the table, at its header if it has one

    @property
    def width(self) -> int:
        return len(self.rows[self.start].cells) if self.rows else 0

    @cached_property
    def regular(self) -> list[Row]:
        return [row for row in self.rows[self.start :] if row.fits(self.width)]

    @cached_property
    def merit(self) -> tuple[float, bool, int]:
        """How much of the sample it explains, a title by half; its quotes; and its figures."""
        explained = (len(self.regular) + self.start / 2) / len(self.rows)
        return explained, not self._parts_quotes, sum(sum(row.figures) for row in self.regular)

    @property
    def _parts_quotes(self) -> bool:
        """Whether it cuts between a quote and its mate. A pair within a cell is mere text."""
        quote = self.dialect.quote
        bare = (cell for row in self.regular for cell in row.cells_that_are(quoted=False))
        return quote is not None and any(cell.count(quote) % 2 for cell in bare)

    @property
    def is_strained(self) -> bool:
        """Whether it takes a doubtful title, and still leaves ragged rows."""
        ragged = len(self.regular) < len(self.rows) - self.start
        return ragged and not is_certain(self.rows, self.start)


def best_cut(file: str, text: str, line: int, sep: str | None, options: Options) -> Cut:
    """`text` is that of the first block, which starts at `line`."""

    def cut_at(sep: str) -> Cut:
        dialect = Dialect(sep, options.quotechar, options.strip)
        rows = split_rows(text, line, dialect)
        start = options.header if isinstance(options.header, int) else 0
        if options.header == "infer" and options.skiprows is None and rows:
            start = find_header(rows)
        if start >= len(rows) > 0:
            raise ValueError(f"header={start} is beyond the first rows of {file}; use skiprows=")
        return Cut(dialect, rows, start)

    if sep:
        return cut_at(sep)
    cuts = [cut_at(sep) for sep in _SEPARATORS if sep in text and sep != options.quotechar]
    cuts = [cut for cut in cuts if cut.width > 1 and not cut.is_strained]
    if options.names:
        cuts = [cut for cut in cuts if cut.width == len(options.names)] or cuts
    if len(cuts) < 2:
        return cuts[0] if cuts else cut_at(_lone_separator(text))
    best, second, *_ = sorted(cuts, key=lambda cut: cut.merit, reverse=True)
    first = second.rows[second.start]
    in_prose = best.dialect.sep == "\t" or f"{second.dialect.sep} " in first.text
    if second.merit == best.merit and not in_prose:
        raise ValueError(
            f"{file}, line {first.line}: {excerpt(first.text)} and the rows below could be "
            f"separated by {best.dialect.sep!r} or by {second.dialect.sep!r}; say which with sep="
        )
    return best


def _lone_separator(text: str) -> str:
    """For one column. Its commas are faults, unless most rows have one, and it is a decimal."""
    values = text.split("\n", 100)[2:-1]
    decimals = sum(bool(re.fullmatch(r"\s*-?[\d.]+,\d+\s*", value)) for value in values)
    return (
        ";" if decimals == sum("," in value for value in values) > max(1, len(values) / 2) else ","
    )
