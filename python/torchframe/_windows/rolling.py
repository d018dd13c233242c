"""rolling."""

from torchframe import dtypes as dt
from torchframe._arguments import as_whole
from torchframe._core import Column, roll_in_runs
from torchframe._types import NUMBERS
from torchframe._windows.partition import Partition
from torchframe._windows.scans import require_ordered, widened

__all__ = ["Rolling"]

_ROLLERS = ["sum", "mean", "var", "std", "min", "max"]  # in the order of tf_roller


class Rolling:
    """What `rolling` returns. Each reduction gives a column, with the window that ends at each row.

    Nulls are skipped. NaN is a value, so a window that holds one gives NaN.
    """

    __module__ = "torchframe"

    def __init__(
        self, partition: Partition, column: Column, window: int, min_periods: int | None
    ) -> None:
        if isinstance(window, str):
            raise TypeError(f"window is a number of rows, and cannot be a time such as {window!r}")
        self._partition, self._column = partition, column
        self._size = as_whole("window", window, 1)
        self._least = self._size if min_periods is None else as_whole("min_periods", min_periods, 1)
        if self._least > self._size:
            raise ValueError(f"min_periods is {min_periods}, but the window has only {window} rows")

    def __repr__(self) -> str:
        return f"<Rolling windows of {self._size} over {len(self._column)} rows>"

    def _roll(self, name: str, column: Column, ddof: int = 0) -> Column:
        options = _ROLLERS.index(name), self._size, max(self._least, ddof + 1), ddof
        return self._partition.run(lambda runs: roll_in_runs(runs, *options), column)

    def _spread(self, name: str, ddof: int) -> Column:
        dtype = self._column.dtype
        if dtype not in NUMBERS and dtype != dt.null:
            raise TypeError(f"{name}() needs numbers, but this column is {dtype}")
        if ddof not in (0, 1):
            raise ValueError(f"ddof must be 0 or 1, not {ddof!r}")
        return self._roll(name, widened(name, self._column), int(ddof))

    def _extreme(self, name: str) -> Column:
        require_ordered(name, self._column)
        return self._column if self._column.dtype == dt.null else self._roll(name, self._column)

    def sum(self) -> Column:
        """The sum. That of integers is exact, or raises."""
        return self._roll("sum", widened("sum", self._column))

    def mean(self) -> Column:
        """The mean, as float64 or a duration."""
        return self._roll("mean", widened("mean", self._column))

    def var(self, *, ddof: int = 1) -> Column:
        """The variance, with n - `ddof` as the divisor."""
        return self._spread("var", ddof)

    def std(self, *, ddof: int = 1) -> Column:
        """The standard deviation, with n - `ddof` as the variance's divisor."""
        return self._spread("std", ddof)

    def min(self) -> Column:
        """The least value."""
        return self._extreme("min")

    def max(self) -> Column:
        """The greatest value."""
        return self._extreme("max")
