"""Where the table starts in a file, what its columns are called, and what its quotes mean."""

import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

from torchframe._files.csv.blocks import drop_lines
from torchframe._files.csv.cutting import read_blocks
from torchframe._files.csv.formulas import is_escaped, unescape
from torchframe._files.csv.headers import report_doubts
from torchframe._files.csv.masking import Dialect
from torchframe._files.csv.options import Options
from torchframe._files.csv.sample import MOST_ROWS, Row, is_figure
from torchframe._files.csv.separators import best_cut
from torchframe._files.sources import Source

__all__ = ["NEEDS_QUOTES", "Layout", "find_layout", "quoted_by_choice"]

_SAMPLE_BYTES = 1 << 17
_EXCELS_HINT = re.compile(r'\n"?sep=([^\w\r\n])"?[,;]*\r?(?=\n)')

NEEDS_QUOTES = re.compile(r'[,;|"\t\r\n\ufeff]|^\s|\s$|^$')


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    lines_above: int  # the first row of data
    names: list[str]  # one for each cell of a row
    margins: list[str]  # those of the names that stand for no header and no values
    unnamed_first: bool  # as pandas, R and we write row labels
    quotes_text: bool  # and nothing else, so that a quoted 12 or NA is text


def find_layout(source: Source, options: Options) -> tuple[Layout, list[Row]]:
    """With the first rows of data that have the table's width."""
    sep, above = options.sep, options.skiprows or 0
    text = _first_lines(source, options)
    if hint := _EXCELS_HINT.match(text):
        if not sep and (not hint[1].isascii() or hint[1] in ("\0", options.quotechar)):
            raise ValueError(
                f"{source.name}, line {above + 1}: cells cannot be separated by {hint[1]!r}; "
                "a separator is an ASCII character other than NUL and quotechar="
            )
        sep, text, above = sep or hint[1], text[hint.end() :], above + 1
    cut = best_cut(source.name, text, above + 1, sep, options)
    rows, header = cut.rows[cut.start :], None
    end = above + text.rstrip(f"\r\n {cut.dialect.sep}").count("\n")  # the sample's last line
    if not rows and not options.names:
        raise ValueError(f"{source.name} has no header and no rows; names= would make it a table")
    if rows and options.header is not None:
        header = rows.pop(0)
        above = header.last_line
        if options.header == "infer":
            report_doubts(source.name, cut.rows, cut.start)

    width = len(options.names) if options.names else _width(header, rows)
    if options.skipfooter:  # or its cells would have a say in the columns' types
        rows = [row for row in rows if row.line <= end - options.skipfooter]
    rows = [row for row in rows if len(row.cells) == width][: options.nrows]
    quotes_text = _quotes_text(header, rows) if options.quoted_text is None else options.quoted_text
    if options.names or not header:
        names = options.names or [str(at) for at in range(width)]
        return Layout(cut.dialect, above, names, [], False, quotes_text), rows

    titles = [*header.cells, *[""] * width][:width]
    if quotes_text and options.escape_formulas:
        titles = [unescape(title) for title in titles]
    names = _distinct(titles)
    unnamed_first = not titles[0] and (
        any(row.cells[0] for row in rows) or (quotes_text and header.quoted[0])
    )
    margins = [
        names[at]
        for at in range(unnamed_first, width)
        if not titles[at] and not any(row.cells[at] for row in rows)
    ]
    return Layout(cut.dialect, above, names, margins, unnamed_first, quotes_text), rows


def _first_lines(source: Source, options: Options) -> str:
    """At least a few, however long they are; and a full sample besides any footer."""
    parts, wanted = ["\n"], options.skipfooter + MOST_ROWS if options.skipfooter else 0
    with closing(read_blocks(source, options, _SAMPLE_BYTES)) as blocks:
        for block in drop_lines(blocks, options.skiprows or 0):
            parts.append(block.decode("utf-8")[1:])
            wanted -= parts[-1].count("\n")
            if wanted < 0 and "".join(parts).strip().count("\n") > 4:
                break
    return "".join(parts)


def _width(header: Row | None, rows: list[Row]) -> int:
    """The header's, unless it and the rows differ by empty cells at their ends alone."""
    if not header or not rows:
        return len((header or rows[0]).cells)
    named, usual = len(header.cells), Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if named < usual:
        return usual if all(row.extent <= named < len(row.cells) for row in rows[:10]) else named
    return usual if header.extent <= usual else named


def _distinct(titles: list[str]) -> list[str]:
    """As in pandas: "Unnamed: 2" for an empty one, and "a.1" for a second "a"."""
    names, taken, repeats = [], set(titles), Counter[str]()
    for at, title in enumerate(titles):
        stem = title or f"Unnamed: {at}"
        name = f"{stem}.{repeats[stem]}" if repeats[stem] else stem
        while name in taken and name != title:
            repeats[stem] += 1
            name = f"{stem}.{repeats[stem]}"
        repeats[stem] += 1
        taken.add(name)
        names.append(name)
    return names


def _quotes_text(header: Row | None, rows: list[Row]) -> bool:
    """Whether the writer quoted more than it had to, and yet not everything."""
    quoted = [cell for row in rows for cell in row.cells_that_are(quoted=True)]
    bare = {cell for row in rows for cell in row.cells_that_are(quoted=False)} - {"", "NULL", r"\N"}
    shown = any(map(quoted_by_choice, quoted))
    if header is None:
        return shown and bool(bare)
    chosen = any(map(quoted_by_choice, header.cells_that_are(quoted=True)))
    shown = shown or any(map(is_escaped, header.cells))
    if all(header.quoted) and (bare or not quoted):
        return True
    if all(header.quoted) and not all(map(NEEDS_QUOTES.search, header.cells)):
        return False
    # Whoever quotes all text quotes the header too, except `to_csv` above a row of text alone.
    if rows and not any(header.quoted) and any(rows[0].cells_that_are(quoted=False)):
        return False
    # One column has "" for an empty row, and "1,234" for a number.
    if bare - {"NA"}:
        return shown or chosen or ("" in quoted and len(header.cells) > 1)
    return shown or chosen or not all(map(is_figure, quoted))


def quoted_by_choice(cell: str) -> bool:
    return not NEEDS_QUOTES.search(cell) or is_escaped(cell)
