"""A CSV file for a stream, in which the first values of a column fix its type."""

from contextlib import closing
from typing import Any

from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame, concat_columns
from torchframe._files.csv.cells import Cells
from torchframe._files.csv.notations import Ambiguous, Notation
from torchframe._files.csv.options import Options
from torchframe._files.csv.table import Table
from torchframe._files.fields import Fields
from torchframe._files.scans import Batches, Scan
from torchframe._files.sources import PathName
from torchframe._files.threads import reader_threads

__all__ = ["CsvScan"]

_MOST_THREADS = 4  # each of which holds two blocks and their columns


class CsvScan(Scan):
    def __init__(self, path: PathName, **options: Any) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"read_csv() has no option {min(unknown)!r}")
        super().__init__(path)
        self.pieces = (None,)
        self._table = Table(self._source, Options(**options))
        self._fields = self._table.fields
        self._notations: dict[str, Notation] = {}

    def _empty(self, fields: Fields) -> DataFrame:
        notations = self._settle(fields.stored)
        return fields.frame({name: Column([], one.dtype) for name, one in notations.items()}, 0)

    def _read(self, pieces: range, fields: Fields, batch_rows: int) -> Batches:
        notations, threads = self._settle(fields.stored), min(reader_threads(), _MOST_THREADS)
        blocks = self._table.read(fields.stored, notations, threads=threads, reports=True)
        with closing(blocks):
            before = 0.0
            for cells in blocks:
                columns = {name: self._convert(cells, name) for name in notations}
                frame, after = fields.frame(columns, cells.n_rows), cells.block.done
                for start in range(0, len(frame), batch_rows):
                    left = max(0, 1 - (start + batch_rows) / len(frame))
                    yield frame[start : start + batch_rows], after - (after - before) * left
                before = after

    def _convert(self, cells: Cells, name: str) -> Column:
        notation, column = self._notations[name], cells.columns[name]
        converted = (
            self._table.columns.convert(notation, column) if column.dtype == dt.string else column
        )
        if converted is None:
            row, fault = self._table.columns.find_misfit(notation, column)
            raise ValueError(
                f"{self._table.place_in(cells, row)}, column {name!r}: {fault}, which a stream "
                f"must keep to; give the column a type that holds it, as in dtype={{{name!r}: ...}}"
            )
        return converted

    def _settle(self, names: list[str]) -> dict[str, Notation]:
        """Done when a column is first asked for, as one that is all empty takes the whole file."""
        if unsettled := [name for name in names if name not in self._notations]:
            for name, notation in _look_ahead(self._table, unsettled).items():
                self._table.report_centuries(name, notation)
                self._notations[name] = notation.fixed()
        return {name: self._notations[name] for name in names}


def _look_ahead(table: Table, names: list[str]) -> dict[str, Notation]:
    """Reads on until each column has had values that leave no doubt."""
    settled: dict[str, Notation] = {}
    seen = dict.fromkeys(names, Column([], dt.string))  # what must be kept of each open column
    doubts: dict[str, tuple[Ambiguous, int]] = {}
    n_rows = 0
    with closing(table.read(names, {}, threads=1)) as blocks:
        for cells in blocks:
            for name in list(seen):
                text = concat_columns(cells.columns[name], seen[name])
                try:
                    if reading := table.columns.settle(name, text, final=False):
                        settled[name] = reading[0]
                        del seen[name]
                    else:
                        seen[name] = text.drop_null().unique()  # blanks, which are few
                except Ambiguous as doubt:
                    if name not in doubts or (doubts[name][0].harmless and not doubt.harmless):
                        seen[name] = text.drop_null().unique()
                        doubts[name] = doubt, n_rows + doubt.row
            if not seen:
                break
            n_rows += cells.n_rows
    for name, text in seen.items():
        if name in doubts and not doubts[name][0].harmless:
            question, row = doubts[name]
            raise ValueError(f"{table.place(row)}, column {name!r}: {question}")
        reading = table.columns.settle(name, text, final=True)
        assert reading is not None
        settled[name] = reading[0]
    return settled
