"""The cells of one block, by pyarrow: as values where it can be trusted, and otherwise as text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame, column_parts, frame_parts, survey_csv
from torchframe._files.csv.blocks import Block, Fault, contains
from torchframe._files.csv.layout import Layout
from torchframe._files.csv.masking import Masked, has_regular_quotes
from torchframe._files.csv.notations import BOOLEAN_WORDS, map_text, text_contains
from torchframe._files.csv.options import Options
from torchframe._types import FLOATS, INTEGERS

__all__ = ["CellReader", "Cells"]

_CASES = str.lower, str.title, str.upper
_FIRST_DAY = -719_162  # of the year 1


@dataclass
class Cells:
    block: Block
    columns: dict[str, Column]
    n_rows: int
    may_have_zeros: bool  # at the start of a cell
    may_be_padded: bool
    may_have_quotes: bool
    n_skipped: int = 0  # ragged rows
    first_skipped: Fault | None = None


@dataclass
class CellReader:
    """Any number of threads may call `read`."""

    layout: Layout
    options: Options
    names: list[str]  # to read, at least one
    missing: frozenset[str]
    decimal: str
    # The columns that pyarrow is to convert. One that it fails on is taken out, to fail only once.
    types: dict[str, dt.DType]
    _settings: dict[object, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        dialect = self.layout.dialect
        self._parsing = {
            "delimiter": dialect.sep,
            "quote_char": dialect.quote or False,
            "ignore_empty_lines": self.options.skip_blank_lines,
        }
        # What pyarrow takes for a number, and we for an identifier: 007 and 0x1F.
        body = rf"0[0-9xX][0-9a-fA-F.{self.decimal}]*+(?:[-+][0-9]++)?"
        before, after = dialect.spell(r'[,\n\r"][ \t]*+'), dialect.spell(r'(?=[ \t]*+[,\r\n"])')
        self._identifier, self._identifiers = re.compile(body), re.compile(before + body + after)
        self._marks = dialect.sep.encode(), (dialect.quote or "\n").encode()
        keeps_quoted = self.layout.quotes_text or len(self.layout.names) == 1 or not dialect.quote
        self._empty_row = ",*+" if keeps_quoted else '(?:""|,)*'
        self._empty_row_hint = re.compile(dialect.spell(r'[\r\n][," \t]++[\r\n]'))

    def read(self, block: Block, most_rows: int | None = None) -> Cells:
        try:
            return self._read(block, most_rows)
        except ValueError:
            block.decode("utf-8")  # which says where, if that was the cause
            raise

    def _read(self, block: Block, most_rows: int | None) -> Cells:
        if most_rows is None or block.count_lines() <= most_rows:
            cells = self._parse(block)
            if cells and self._is_tidy(cells):
                return cells
        masked = self.tidy(block)
        skips = self.options.on_bad_lines in ("warn", "skip")
        if most_rows is not None and (last := self.find_row(masked, most_rows - 1, skips)):
            masked.text = masked.text[: last.end() + 1]
        masked.check_quotes()
        ragged = masked.ragged_rows(len(self.layout.names))
        first = next(ragged, None)
        if first and not skips:
            raise self._fault(masked, first, self._remedy(first))
        cells = self._parse(block.holding(masked.restore()), skips=bool(first))
        if cells is None:
            raise block.fault(1, "or a line after it cannot be parsed as CSV")
        cells.block = block
        if first:
            cells.n_skipped = 1 + sum(1 for _ in ragged)
            cells.first_skipped = self._fault(masked, first, "such rows were left out")
        return cells

    def tidy(self, block: Block) -> Masked:
        masked = Masked(block, self.layout.dialect)
        masked.strip_cells()
        if self.options.skip_blank_lines:
            masked.clear_rows(self._empty_row)
        if self.options.on_bad_lines == "pad":
            masked.pad_rows(len(self.layout.names))
        return masked

    def find_row(self, masked: Masked, number: int, regular: bool = True) -> re.Match[bytes] | None:
        width = len(self.layout.names) if regular else None
        return masked.find_row(number, width, blanks=not self.options.skip_blank_lines)

    # ---- Parsing ----

    def _parse(self, block: Block, skips: bool = False) -> Cells | None:
        """None if a row is ragged."""
        types = dict(self.types)
        while True:
            try:
                cells = self._run_pyarrow(block, types, skips)
            except pa.ArrowInvalid as error:
                blamed = re.match(r"In CSV column #(\d+)", str(error))
                name = blamed and self.layout.names[int(blamed[1])]
                if name in types:
                    del types[name]
                    self.types.pop(name, None)
                elif types and "conversion" in str(error):
                    types = {}
                else:
                    return None
                continue
            doubtful = self._doubtful(cells, types)
            if not doubtful:
                return cells
            types = {name: dtype for name, dtype in types.items() if name not in doubtful}

    def _run_pyarrow(self, block: Block, types: Mapping[str, dt.DType], skips: bool) -> Cells:
        reading = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=block.data.size + 1,
            skip_rows=1,
            column_names=self._keys,
        )
        handler = (lambda row: "skip") if skips else None
        parsing = pyarrow.csv.ParseOptions(**self._parsing, invalid_row_handler=handler)
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.data), reading, parsing, self._converting(types)
        )
        columns = frame_parts(DataFrame(table))[0].values()
        hints = survey_csv(block.data, *self._marks)
        return Cells(block, dict(zip(self.names, columns, strict=True)), table.num_rows, *hints)

    @property
    def _keys(self) -> list[str]:
        """What pyarrow calls the columns. A real name may have a NUL, which Arrow cannot carry."""
        return [str(at) for at in range(len(self.layout.names))]

    def _converting(self, types: Mapping[str, dt.DType]) -> Any:
        if (key := frozenset(types)) not in self._settings:
            keys = dict(zip(self.layout.names, self._keys, strict=True))
            arrow = {t: pa.field(Column([], t)).type for t in {dt.string, *types.values()}}
            words = {case(word): means for word, means in BOOLEAN_WORDS.items() for case in _CASES}
            self._settings[key] = pyarrow.csv.ConvertOptions(
                include_columns=[keys[name] for name in self.names],
                column_types={keys[name]: arrow[types.get(name, dt.string)] for name in self.names},
                null_values=list(self.missing),
                strings_can_be_null=True,
                quoted_strings_can_be_null=not self.layout.quotes_text,
                true_values=[word for word in words if words[word]],
                false_values=[word for word in words if not words[word]],
                decimal_point=self.decimal,
                check_utf8=False,
            )
        return self._settings[key]

    # ---- What pyarrow lets pass ----

    def _doubtful(self, cells: Cells, types: Mapping[str, dt.DType]) -> list[str]:
        numbers = [name for name, dtype in types.items() if dtype in INTEGERS or dtype in FLOATS]
        if numbers and self._has_identifiers(cells):
            return numbers
        return [name for name in types if not _is_modest(cells.columns[name])]

    def _has_identifiers(self, cells: Cells) -> bool:
        """Whether the block has more of them than its columns of text account for."""
        block, identifier = cells.block, self._identifier
        count = cells.may_have_zeros and block.count_matches(self._identifiers)
        for text in cells.columns.values():
            if count and text.dtype == dt.string:
                marks = map_text(text, lambda cell: bool(identifier.fullmatch(cell)), dt.boolean)
                count -= marks.sum() or 0
        return bool(count)

    def _is_tidy(self, cells: Cells) -> bool:
        """Whether it is certain that tidying would change nothing, and find no fault."""
        block, dialect, columns = cells.block, self.layout.dialect, cells.columns.values()
        texts = [column for column in columns if column.dtype == dt.string]
        if cells.may_be_padded and any(_has_padding(text, dialect.spaces) for text in texts):
            return False
        if not self.options.skip_blank_lines and contains(block.data, "\r"):
            return False  # to pyarrow, \r\r\n ends two rows
        may_be_empty = self.options.skip_blank_lines and all(one.null_count for one in columns)
        if may_be_empty and block.has_match(self._empty_row_hint):
            return False
        if not dialect.quote or not cells.may_have_quotes:
            return True
        # A program that quotes all text goes wrong only on text with quotes or line breaks.
        sees_all = self.layout.quotes_text and len(self.names) == len(self.layout.names)
        troubles = (text_contains(text, mark) for text in texts for mark in (dialect.quote, "\n"))
        return (sees_all and not any(troubles)) or has_regular_quotes(block, dialect)

    # ---- Ragged rows ----

    def _count_cells(self, row: re.Match[bytes]) -> int:
        return row[0].count(self.layout.dialect.sep.encode()) + 1

    def _fault(self, masked: Masked, row: re.Match[bytes], sequel: str) -> Fault:
        count, width = self._count_cells(row), len(self.layout.names)
        cells = "1 cell" if count == 1 else f"{count} cells"
        return masked.fault(row.start(), f"has {cells}, but the table has {width}; {sequel}")

    def _remedy(self, row: re.Match[bytes]) -> str:
        if self._count_cells(row) < len(self.layout.names):
            ways = "on_bad_lines='pad' fills such rows with nulls, and 'warn' leaves them out"
        else:
            ways = "on_bad_lines='warn' leaves such rows out"
        return f"{ways}; or set sep= (now {self.layout.dialect.sep!r}), skiprows= or skipfooter="


def _is_modest(column: Column) -> bool:
    """Whether no value is NaN, a float that may be a rounded integer, or before the year 1."""
    dtype = column.dtype
    if dtype in FLOATS:
        kind, least = str(dtype), -(2**53) + 1
    elif dtype == dt.date:
        kind, least = "int32", _FIRST_DAY
    elif isinstance(dtype, dt.Timestamp) and dtype.unit != "ns":
        kind, least = "int64", _FIRST_DAY * 86_400 * 1000 ** ["s", "ms", "us"].index(dtype.unit)
    else:
        return True
    values = np.frombuffer(column_parts(column)[3] or b"", kind, len(column))
    return bool(
        values.min(initial=0) >= least and (dtype not in FLOATS or values.max(initial=0) < 2**53)
    )


def _has_padding(text: Column, spaces: str) -> bool:
    """Whether a value starts or ends with one of these."""
    present = [space for space in spaces if text_contains(text, space)]
    if not present:
        return False
    _, length, _, offsets, data, _ = column_parts(text)
    codes, ends = np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int64, length + 1)
    # An empty value shows its neighbours' ends, which changes nothing.
    edges = codes.take(ends, mode="clip"), codes.take(ends - 1, mode="clip")
    return any(contains(edge, space) for edge in edges for space in present)
