"""read_csv, which sees the whole of each column before it settles on its type."""

from collections.abc import Iterable, Mapping
from typing import Literal

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame, concat_columns
from torchframe._files.csv.notations import Ambiguous, Notation
from torchframe._files.csv.options import Options
from torchframe._files.csv.table import Table
from torchframe._files.sources import Readable, as_source
from torchframe._types import Names

__all__ = ["read_csv"]

_Spellings = str | float | Iterable[str | float]


def read_csv(
    source: Readable,
    *,
    columns: Names | None = None,
    dtype: dt.DType | Mapping[str, dt.DType] | None = None,
    index_col: str | int | None = None,
    sep: str | None = None,
    quotechar: str | None = '"',
    encoding: str | None = None,
    header: int | Literal["infer"] | None = "infer",
    names: Iterable[str] | None = None,
    skiprows: int | None = None,
    skipfooter: int | None = None,
    nrows: int | None = None,
    skip_blank_lines: bool = True,
    on_bad_lines: Literal["error", "warn", "skip", "pad"] = "error",
    strip: bool = True,
    quoted_text: bool | None = None,
    escape_formulas: bool = True,
    na_values: _Spellings | Mapping[str, _Spellings] | None = None,
    keep_default_na: bool = True,
    true_values: _Spellings | None = None,
    false_values: _Spellings | None = None,
    decimal: Literal[".", ","] | None = None,
    thousands: str | None = None,
    dayfirst: bool | None = None,
    date_format: str | Mapping[str, str] | None = None,
) -> DataFrame:
    """The table in a CSV file, which may be compressed. What is not given is told from the file.

    columns: only these, in this order.
    dtype: a type for each column named, or one for all. The others get the narrowest that fits.
    index_col: the column of row labels; by default the first if it has no name, and False for none.
    sep, quotechar, encoding: `quotechar=None` makes quotes ordinary characters.
    header, names: the header's position among the rows, or None; and names in place of it.
    skiprows, skipfooter, nrows: lines to leave out above and below, and the most rows to read.
    skip_blank_lines: False keeps empty rows, as nulls.
    on_bad_lines: a ragged row raises, is left out with a warning or without, or is filled out.
    strip: False keeps the spaces round unquoted text.
    quoted_text: whether a quoted cell is always text, as in the files of `to_csv` and R.
    escape_formulas: False keeps the apostrophe that `to_csv` puts before a formula.
    na_values, keep_default_na, true_values, false_values: more spellings, or only these.
    decimal, thousands: the marks in numbers. `thousands=""` says that there is none.
    dayfirst, date_format: how to read 03/04/2021; or a `strptime` format, for all or by column.
    """
    options = Options(**{name: value for name, value in locals().items() if name != "source"})
    table = Table(as_source(source), options)
    stored = table.fields.stored
    likely = table.columns.likely_notations(stored)
    parts, n_rows = _gather(table, stored, likely, reports=True)

    done, outgrown = {}, []
    for name, notation in likely.items():
        if any(part.dtype != dt.string for part in parts[name]):
            column = _join(table, notation, parts.pop(name))
            if column is None:
                outgrown.append(name)
            else:
                done[name] = column
    if outgrown:  # their text is gone, and 1.50 is not 1.5 in a column of words
        parts |= _gather(table, outgrown, {})[0]
    for name in list(parts):
        done[name] = _read_text(
            table, name, concat_columns(Column([], dt.string), *parts.pop(name))
        )
    return table.fields.frame(done, n_rows)


def _gather(
    table: Table, names: list[str], notations: dict[str, Notation], reports: bool = False
) -> tuple[dict[str, list[Column]], int]:
    parts: dict[str, list[Column]] = {name: [] for name in names}
    n_rows = 0
    for cells in table.read(names, notations, reports=reports):
        n_rows += cells.n_rows
        for name in names:
            parts[name].append(cells.columns[name])
    return parts, n_rows


def _join(table: Table, notation: Notation, parts: list[Column]) -> Column | None:
    """Of parts that pyarrow converted, and any that it left. None if one of those does not fit."""
    for at, part in enumerate(parts):
        if part.dtype == dt.string:
            if (converted := table.columns.convert(notation, part)) is None:
                return None
            parts[at] = converted
    return concat_columns(*parts)


def _read_text(table: Table, name: str, text: Column) -> Column:
    try:
        settled = table.columns.settle(name, text, final=True)
    except Ambiguous as doubt:
        raise ValueError(f"{table.place(doubt.row)}, column {name!r}: {doubt}") from None
    assert settled is not None
    notation, column = settled
    table.report_centuries(name, notation)
    if column is None and (column := table.columns.convert(notation, text)) is None:
        row, fault = table.columns.find_misfit(notation, text)
        raise ValueError(
            f"{table.place(row)}, column {name!r}: {fault}; give it another dtype= or "
            "date_format=, or add the value to na_values="
        )
    return column
