"""Frames, columns and rows as text and as HTML. Only the cells that are shown are read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame, Row
from torchframe._methods import method

__all__ = ["ends", "fit", "html_text"]

_MOST_ROWS = 20
_MOST_COLUMNS = 30
_WIDEST_CELL = 40
_WIDEST_DTYPE = 200
_LINE_WIDTH = 120  # where there is no terminal to ask
_GAP = "  "
_CUT = "..."
_JOINERS = "\u200c\u200d"  # invisible, but part of how some scripts and emoji are written
_UNBOXABLE = (OverflowError, TypeError, ValueError)


class _Strip(NamedTuple):
    """A column as it is shown."""

    header: str
    cells: list[str]
    numeric: bool


def _width(text: str) -> int:
    if text.isascii():
        return len(text)

    from wcwidth import wcswidth

    return max(0, int(wcswidth(text)))


def _escape(character: str) -> str:
    """Spell out what would move the cursor, restyle the terminal or reorder the line."""
    import unicodedata

    hidden = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")
    return ascii(character)[1:-1] if hidden and character not in _JOINERS else character


def fit(text: str, room: int = _WIDEST_CELL) -> str:
    """`text`, made safe to print and cut to `room` cells of a terminal."""
    most = 4 * room  # characters: some take no room
    whole = len(text) <= most
    text = text[:most]
    if not text.isprintable():
        text = "".join(map(_escape, text))
    if whole and _width(text) <= room:
        return text
    while _width(text) > room - len(_CUT):
        text = text[:-1]
    return text + _CUT


def _cell(column: Column, position: int) -> str:
    try:
        value = column[position]
    except _UNBOXABLE as error:
        return f"<{type(error).__name__}>"
    if value is not None and column.dtype == dt.float32:
        value = numpy.float32(value)  # prints 0.1, not the 17 digits of the nearest double
    return fit(str(value))


def _is_numeric(dtype: dt.DType) -> bool:
    if isinstance(dtype, dt.Carried):
        return dtype.format.startswith("d")
    return repr(dtype).startswith(("int", "uint", "float"))


def ends(count: int, most: int) -> Sequence[int | None]:
    """At most `most` positions, from both ends, with None for those left out between."""
    if count <= most:
        return range(count)
    return [*range((most + 1) // 2), None, *range(count - most // 2, count)]


def _strip(header: str, column: Column | None, n_rows: int) -> _Strip:
    """Without a column, the positions are shown."""
    cells = [
        _CUT if row is None else str(row) if column is None else _cell(column, row)
        for row in ends(n_rows, _MOST_ROWS)
    ]
    return _Strip(fit(header), cells, column is None or _is_numeric(column.dtype))


def _strip_width(strip: _Strip) -> int:
    return max([_width(strip.header) + 2, *map(_width, strip.cells)])


def _line_width(strips: list[_Strip]) -> int:
    return sum(map(_strip_width, strips)) + len(_GAP) * (len(strips) - 1)


def _lay_out_frame(frame: DataFrame, room: int | None) -> tuple[list[_Strip], str]:
    names, n_rows = frame.columns, len(frame)
    index_name = frame._index_name
    labels = _strip("index" if index_name is None else index_name, frame.index, n_rows)
    gap = _Strip(_CUT, [_CUT] * len(labels.cells), numeric=False)
    shown = ends(len(names), _MOST_COLUMNS)
    by_position = {i: _strip(names[i], frame[names[i]], n_rows) for i in shown if i is not None}
    for most in range(len(by_position), -1, -1):
        shown = ends(len(names), most)
        strips = [labels, *(gap if i is None else by_position[i] for i in shown)]
        if room is None or most <= 1 or _line_width(strips) <= room:
            break
    fields = ", ".join(
        _CUT if i is None else fit(repr(dt.Field(names[i], frame[names[i]].dtype)), _WIDEST_DTYPE)
        for i in shown
    )
    return strips, f"Struct([{fields}])"


def _lay_out(data: DataFrame | Column, room: int | None) -> tuple[list[_Strip], str]:
    """The strips that fit in `room` cells of a terminal, and the line that goes under them."""
    if isinstance(data, DataFrame):
        data = data.copy()  # another thread may rebind a column between two reads
        strips, dtype = _lay_out_frame(data, room)
    else:
        strips = [_strip("index", None, len(data)), _strip("value", data, len(data))]
        dtype = fit(repr(data.dtype), _WIDEST_DTYPE)
    return strips, f"dtype: {dtype}, count: {len(data)}, null_count: {data.null_count}"


def _pad(strip: _Strip) -> list[str]:
    width = _strip_width(strip)
    lines = []
    for text in (strip.header, "-" * width, *strip.cells):
        padding = " " * (width - _width(text))
        lines.append(padding + text if strip.numeric else text + padding)
    return lines


@method(DataFrame, Column, name="__repr__")
def _as_text(self: DataFrame | Column) -> str:
    import shutil

    strips, footer = _lay_out(self, shutil.get_terminal_size((_LINE_WIDTH, 0)).columns)
    lines = [_GAP.join(parts).rstrip(" ") for parts in zip(*map(_pad, strips), strict=True)]
    return "\n".join([*lines, footer])


def html_text(text: str) -> str:
    import html

    # A notebook typesets whatever lies between two dollar signs in one run of text.
    return html.escape(text).replace("$", "<span>$</span>")


def _html_cell(tag: str, text: str, numeric: bool) -> str:
    style = f"text-align: {'right' if numeric else 'left'}; white-space: pre"
    return f'<{tag} style="{style}">{html_text(text)}</{tag}>'


@method(DataFrame, Column)
def _repr_html_(self: DataFrame | Column) -> str:
    from torchframe import _heat_map

    if isinstance(self, DataFrame) and (drawn := _heat_map.draw(self)) is not None:
        return drawn
    strips, footer = _lay_out(self, None)
    head = "".join(_html_cell("th", strip.header, strip.numeric) for strip in strips)
    columns = [
        [_html_cell("td" if i else "th", text, strip.numeric) for text in strip.cells]
        for i, strip in enumerate(strips)
    ]
    body = "".join(f"<tr>{''.join(cells)}</tr>\n" for cells in zip(*columns, strict=True))
    return (
        '<div class="tex2jax_ignore mathjax_ignore">\n'
        f'<table class="dataframe">\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n'
        f"</table>\n<p>{html_text(footer)}</p>\n</div>"
    )


@method(Row, name="__repr__")
def _row_as_text(self: Row) -> str:
    parts = []
    for name in Row.keys(self):  # self.keys may be a column
        try:
            parts.append(f"{name!r}: {self[name]!r}")
        except _UNBOXABLE as error:
            parts.append(f"{name!r}: <{type(error).__name__}>")
    return f"Row({{{', '.join(parts)}}})"
