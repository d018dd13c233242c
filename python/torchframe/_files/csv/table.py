"""A CSV file whose layout is known, and the passes over it that readers and scans make."""

from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import islice

from torchframe import dtypes as dt
from torchframe._core import Column
from torchframe._files.csv.blocks import Block, Fault, drop_lines
from torchframe._files.csv.cells import CellReader, Cells
from torchframe._files.csv.columns import Columns
from torchframe._files.csv.cutting import read_blocks
from torchframe._files.csv.footers import drop_footer
from torchframe._files.csv.layout import find_layout
from torchframe._files.csv.masking import OpenQuote
from torchframe._files.csv.messages import excerpt, warn
from torchframe._files.csv.moments import Moments
from torchframe._files.csv.notations import Notation, first_true
from torchframe._files.csv.options import Options
from torchframe._files.fields import Fields, choose
from torchframe._files.sources import Source
from torchframe._files.threads import reader_threads

__all__ = ["Table"]

_BLOCK_BYTES = 1 << 20
_BYTES_A_COLUMN = 1 << 14  # in a block of a wide table, to repay the calls made for each
_LONGEST_CELL = 1 << 26


class Table:
    """It holds nothing open, and pickles."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._layout, rows = find_layout(source, options)
        self.columns = Columns(self._layout, options, rows)
        fields = self._find_fields()
        chosen = choose(options.columns, fields.stored)  # which, as in pandas, may name the labels
        self.fields = fields.select(name for name in chosen if name not in fields.levels)

    def _find_fields(self) -> Fields:
        layout, key = self._layout, self._options.index_col
        names = [name for name in layout.names if name not in layout.margins]
        if key is False or (key is None and not layout.unnamed_first):
            return Fields(names)
        if isinstance(key, int) and not -len(names) <= key < len(names):
            raise IndexError(f"index_col is {key}, but there are {len(names)} columns")
        label = choose(key, names)[0] if isinstance(key, str) else names[key or 0]
        unnamed = layout.unnamed_first and label == names[0]
        names.remove(label)
        return Fields(names, {label: None if unnamed else label})

    def read(
        self,
        names: list[str],
        notations: Mapping[str, Notation],
        *,
        threads: int | None = None,
        reports: bool = False,
    ) -> Generator[Cells, None, None]:
        """Each block's cells: text, or if pyarrow can make them, the values of `notations`."""
        layout, options = self._layout, self._options
        reader, doubts = self._reader(names, notations), list[str]()
        n_rows, n_skipped, first_skipped = 0, 0, None
        size = min(16 * _BLOCK_BYTES, max(_BLOCK_BYTES, _BYTES_A_COLUMN * len(layout.names)))
        most = 4 * _BLOCK_BYTES if threads is None else 0  # a limit on threads is one on memory
        with closing(read_blocks(self._source, options, size, most)) as everything:
            blocks = drop_lines(everything, layout.lines_above)
            if options.skipfooter != 0:
                blocks = drop_footer(blocks, layout, options.skipfooter, doubts)
            with closing(_parse(reader, blocks, threads or reader_threads())) as parsed:
                for cells in parsed:
                    self._check_margins(cells)
                    self._note_quotes(reader, cells)
                    for name, column in cells.columns.items():
                        if column.dtype == dt.string:
                            cells.columns[name] = self.columns.without_missing(name, column)
                    n_rows, n_skipped = n_rows + cells.n_rows, n_skipped + cells.n_skipped
                    first_skipped = first_skipped or cells.first_skipped
                    yield cells
        if n_rows == options.nrows:
            doubts.clear()  # they are about the end of the file
        if first_skipped and options.on_bad_lines == "warn":
            doubts.append(f"{first_skipped.describe()}, {n_skipped:,} in all")
        for doubt in doubts if reports else ():
            warn(doubt)

    def _reader(self, names: list[str], notations: Mapping[str, Notation]) -> CellReader:
        layout, columns = self._layout, self.columns
        types = {
            name: notation.dtype
            for name, notation in notations.items()
            if columns.pyarrow_may_convert(name, notation)
        }
        names = [*names, *layout.margins] or layout.names[:1]
        return CellReader(layout, self._options, names, columns.missing, columns.decimal, types)

    def _check_margins(self, cells: Cells) -> None:
        for name in self._layout.margins:
            column = cells.columns.pop(name)
            if _has_values(column):
                row = first_true(column != "")
                raise ValueError(
                    f"{self.place_in(cells, row)}: {excerpt(column[row])} is in a column that has "
                    "no header and began empty; name all the columns with names= and header=0"
                )

    def _note_quotes(self, reader: CellReader, cells: Cells) -> None:
        """For the columns whose first values these are."""
        quoted, missing = self.columns.quoted, self.columns.missing
        new = [
            name for name, one in cells.columns.items() if name not in quoted and _has_values(one)
        ]
        if new:
            masked = reader.tidy(cells.block)
            for name in new:
                quoted[name] = masked.first_is_quoted(self._layout.names.index(name), missing)

    # ---- Messages ----

    def place_in(self, cells: Cells, row: int) -> str:
        reader = self._reader([], {})
        masked = reader.tidy(cells.block)
        found = reader.find_row(masked, row)
        return cells.block.place(masked.lines_before(found.start()) if found else 0)

    def place(self, row: int) -> str:
        """It reads the file again, as no line numbers are kept."""
        with closing(self.read([], {})) as blocks:
            for cells in blocks:
                if row < cells.n_rows:
                    return self.place_in(cells, row)
                row -= cells.n_rows
        return self._source.name

    def report_centuries(self, name: str, notation: Notation) -> None:
        if isinstance(notation, Moments) and notation.short_years:
            warn(
                f"{self._source.name}, column {name!r}: the last two digits of a date were taken "
                "for a year from 1969 to 2068; date_format= says how to read them"
            )


def _has_values(column: Column) -> bool:
    return column.null_count < len(column) and (column.dtype != dt.string or (column != "").any())


def _parse(
    reader: CellReader, blocks: Iterator[Block], threads: int
) -> Generator[Cells, None, None]:
    """In order. Threads work ahead, trusting that no block starts inside a quoted cell."""
    left = reader.options.nrows
    depth = 2 * threads if threads > 1 and left is None else 0
    ahead: deque[tuple[Block, Future[Cells]]] = deque()
    pool = ThreadPoolExecutor(threads, "torchframe-csv")
    try:
        while left != 0:
            for block in islice(blocks, depth - len(ahead)):
                ahead.append((block, pool.submit(reader.read, block)))
            current, work = ahead.popleft() if ahead else (next(blocks, None), None)
            if current is None:
                return
            while True:
                try:
                    cells = work.result() if work else reader.read(current, left)
                    break
                except OpenQuote:
                    later = ahead.popleft()[0] if ahead else next(blocks, None)
                    if later is None or current.data.size > _LONGEST_CELL:
                        raise
                    current, work = current.followed_by(later), None
            left = None if left is None else left - cells.n_rows
            yield cells
    except Fault as fault:
        raise ValueError(fault.describe()) from None
    finally:
        pool.shutdown(cancel_futures=True)
