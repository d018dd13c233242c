"""What pandas' apply passes to a function, and what it makes of the results.

Where its versions differ, pandas is asked: for the type of a row, and for the dtype of results.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd

from torchframe import _core
from torchframe._apply.cells import Cells, array_of
from torchframe._apply.reads import NAME, reads_of
from torchframe._compiler.for_pandas.row import INDEX, Parts
from torchframe._types import Array

__all__ = ["Interpreter", "Source", "source_of"]

# From some rows, or None for all, to their results. They end early once the check, if any, fails.
Interpreter = Callable[[Array | None, Callable[[], bool] | None], list[Any]]

_IS_PANDAS_2 = pd.__version__.startswith("2.")

# The dtypes of the labels among which a key is only a label. In pandas 2 an int may be a position.
_LABEL_KINDS: dict[type, str] = {str: "Oiu", int: "iu"}


def source_of(obj: Any) -> "Source | None":
    """None for an object whose apply is left to pandas."""
    if not obj.size:
        return None
    if type(obj) is pd.Series:
        return _Values(obj) if isinstance(obj.dtype, np.dtype | pd.StringDtype) else None
    if type(obj) is not pd.DataFrame or type(obj.columns) not in (pd.Index, pd.RangeIndex):
        return None
    first = _first_row(obj)
    return None if first is None else _Rows(obj, first)


def _first_row(frame: Any) -> Any:
    """None unless a row's values are its columns' own as objects, or cast to a NumPy number."""
    dtypes = set(frame.dtypes)
    is_numeric = all(isinstance(each, np.dtype) and each.kind in "biuf" for each in dtypes)
    plain = [each.categories.dtype if each.name == "category" else each for each in dtypes]
    if not is_numeric and all(each.kind in "biufc" for each in plain):
        return None  # making a row of pandas' own kinds of number may draw a warning
    row = frame.iloc[0]
    if row.dtype == np.dtype(object):
        return row
    if is_numeric:
        return row if type(row.iloc[0]) is row.dtype.type else None
    is_time = isinstance(row.dtype, np.dtype) and row.dtype.kind in "mM"
    is_kept = is_time or isinstance(row.dtype, pd.StringDtype)
    return row if is_kept and dtypes == {row.dtype} else None


def _replaying(results: list[Any]) -> Callable[[Any], Any]:
    return partial(next, iter(results))


class Source(ABC):
    by_row: bool
    is_numeric = False
    n_columns = 1

    def __init__(self, obj: Any) -> None:
        self.obj = obj
        self.n_rows = len(obj)
        self._index = obj.index
        self._cells: dict[int, Cells] = {}

    def parts(self, position: int) -> Parts | None:
        cells = self._cells_at(position)
        return cells.parts if cells else None

    def find(self, label: object) -> int | None:
        return None

    def find_attribute(self, name: str) -> int | None:
        return None

    @property
    def is_exposed(self) -> bool:
        """Whether a side effect could change what pandas passes for a later row."""
        return self._is_live or any(cells.has_lists for cells in self._cells.values())

    @abstractmethod
    def interpreter(self, fn: Any) -> Interpreter | None:
        """None if only pandas can call the function. It copies the values that pandas would."""

    @abstractmethod
    def infer(self, results: list[Any]) -> Any:
        """What pandas makes of these results, if they were those of the first rows."""

    def finish(self, array: Any) -> Any:
        """The result that holds these values."""
        series = pd.Series(array, index=self._index, dtype=array.dtype, copy=False)
        return series.__finalize__(self.obj, method="apply")

    @property
    @abstractmethod
    def _is_live(self) -> bool:
        """Whether pandas reads each row from the object itself, rather than from a copy."""

    @abstractmethod
    def _cells_at(self, position: int) -> Cells | None: ...


class _Values(Source):
    """Of a Series."""

    by_row = False

    def __init__(self, obj: Any) -> None:
        super().__init__(obj)
        self._cells[0] = Cells(array_of(obj))

    def interpreter(self, fn: Any) -> Interpreter | None:
        cells = self._cells[0]
        cells.freeze()

        def interpret(rows: Array | None, check: Callable[[], bool] | None) -> list[Any]:
            values = cells.vector(rows)
            return _core.call_on_each(fn, values, len(values), check)

        return interpret

    def infer(self, results: list[Any]) -> Any:
        return self.obj.iloc[: len(results)].apply(_replaying(results))

    @property
    def _is_live(self) -> bool:
        return bool(self.obj.dtype == object or getattr(self.obj.dtype, "storage", "") == "python")

    def _cells_at(self, position: int) -> Cells:
        return self._cells[position]


class _Rows(Source):
    """Of a frame. `first` is its first row."""

    by_row = True

    def __init__(self, obj: Any, first: Any) -> None:
        super().__init__(obj)
        self._first = first  # pandas keeps it too, which makes a write to the frame copy first
        self._labels = obj.columns
        self.n_columns = len(obj.columns)
        self.is_numeric = first.dtype.kind in "biuf"

    def find(self, label: object) -> int | None:
        dtype = self._labels.dtype
        is_plain = isinstance(dtype, np.dtype | pd.StringDtype)
        if not (is_plain and dtype.kind in _LABEL_KINDS.get(type(label), "")):
            return None
        position = self._labels.get_loc(label)
        return int(position) if isinstance(position, int | np.integer) else None

    def find_attribute(self, name: str) -> int | None:
        if name.startswith("_") or any(name in vars(base) for base in pd.Series.__mro__):
            return None
        try:
            return self.find(name)
        except KeyError:
            return None

    def interpreter(self, fn: Any) -> Interpreter | None:
        reads = reads_of(fn) if self._first.dtype == object or self.is_numeric else None
        if reads is None:
            return None
        try:
            items = {label: self._cells_at(self.find(label)) for label in reads.labels}
        except KeyError:
            return None
        attributes = {
            name: self._cells_at(INDEX if name == NAME else self.find_attribute(name))
            for name in reads.attributes
        }
        needed = [*items.values(), *attributes.values()]
        if not all(needed):
            return None
        for cells in [] if self._is_live else needed:
            cells.freeze()  # type: ignore[union-attr]
        return partial(self._interpret, fn, items, attributes)

    def infer(self, results: list[Any]) -> Any:
        index = self._index[: len(results)] if len(results) < self.n_rows else self._index
        if isinstance(results[0], pd.Series):
            made = pd.DataFrame({0: 0}, index=index).apply(_replaying(results), axis=1)
        else:
            made = pd.Series(results)
            made.index = index
        return made.__finalize__(self.obj, method="apply")

    def _interpret(
        self,
        fn: Any,
        items: dict[Any, Any],
        attributes: dict[str, Any],
        rows: Array | None,
        check: Callable[[], bool] | None,
    ) -> list[Any]:
        row = _core.row_stand_in(
            {label: cells.vector(rows) for label, cells in items.items()},
            {name: cells.vector(rows) for name, cells in attributes.items()},
            lambda position: self._real_row(position if rows is None else rows[position]),
        )
        count = self.n_rows if rows is None else len(rows)
        with pd.option_context("mode.chained_assignment", None) if _IS_PANDAS_2 else nullcontext():
            copy = methodcaller("copy", deep=False)
            return _core.call_on_each(fn, row, count, check, pd.Series, copy)

    def _real_row(self, position: int) -> Any:
        kept: list[Any] = []
        self.obj.iloc[[position]].apply(kept.append, axis=1)
        return kept[0]

    @property
    def _is_live(self) -> bool:
        """The values of a frame that is one block are a view of it."""
        if not isinstance(self._first.dtype, np.dtype):
            return True
        column = self.obj.iloc[:, 0]
        return column.dtype == self._first.dtype and np.may_share_memory(
            self.obj.iloc[:1].values, column.to_numpy()
        )

    def _cells_at(self, position: int | None) -> Cells | None:
        if position is None or (position == INDEX and not self._has_plain_names()):
            return None
        if position == INDEX and position not in self._cells:
            self._cells[position] = Cells(array_of(self._index))
        elif position not in self._cells:
            dtype = self._first.dtype if self.is_numeric else None
            self._cells[position] = Cells(array_of(self.obj.iloc[:, position]), dtype)
        return self._cells[position]

    def _has_plain_names(self) -> bool:
        """Whether each row's name is the index's value as an object, like a cell."""
        if type(self._index) is pd.RangeIndex:
            return True
        is_plain = isinstance(self._index.dtype, np.dtype | pd.StringDtype)
        is_iterated = isinstance(self._first.dtype, np.dtype)  # if not, they are NumPy's scalars
        return is_plain and is_iterated and not isinstance(self._index, pd.MultiIndex)
