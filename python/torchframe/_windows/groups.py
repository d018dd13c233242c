"""The methods of GroupBy that keep every row."""

from torchframe._cached import cached_property
from torchframe._core import Column, DataFrame
from torchframe._windows import scans
from torchframe._windows.partition import Partition
from torchframe._windows.rolling import Rolling

__all__ = ["GroupWindows"]


class GroupWindows:
    """Each method gives a column in the order of the frame's rows, ready to be assigned to it."""

    _frame: DataFrame
    _names: list[str]
    _values: list[str]
    _drop_null: bool

    @cached_property
    def _partition(self) -> Partition:
        return Partition(self._frame[self._names].reset_index(drop=True), self._drop_null)

    def _chosen(self, name: str) -> Column:
        if len(self._values) != 1:
            example = self._values[0] if self._values else "v"
            raise TypeError(
                f"{name}() works on one column, not {len(self._values)}; choose it first, as in "
                f"groupby(...)[{example!r}].{name}(...)"
            )
        return self._frame[self._values[0]]

    def cumcount(self) -> Column:
        """Each row's position within its group, from 0."""
        return self._partition.count_earlier().to(self._frame.device)

    def shift(self, periods: int = 1) -> Column:
        """`Column.shift` within each group."""
        return scans.shift(self._partition, self._chosen("shift"), periods)

    def diff(self, periods: int = 1) -> Column:
        """`Column.diff` within each group."""
        return scans.diff(self._partition, self._chosen("diff"), periods)

    def ffill(self, *, limit: int | None = None) -> Column:
        """`Column.ffill` within each group."""
        return scans.fill("ffill", self._partition, self._chosen("ffill"), limit)

    def bfill(self, *, limit: int | None = None) -> Column:
        """`Column.bfill` within each group."""
        return scans.fill("bfill", self._partition, self._chosen("bfill"), limit)

    def cumsum(self) -> Column:
        """`Column.cumsum` within each group."""
        return scans.cumsum(self._partition, self._chosen("cumsum"))

    def cummin(self) -> Column:
        """`Column.cummin` within each group."""
        return scans.extreme("cummin", self._partition, self._chosen("cummin"))

    def cummax(self) -> Column:
        """`Column.cummax` within each group."""
        return scans.extreme("cummax", self._partition, self._chosen("cummax"))

    def rank(
        self, *, method: scans.Ties = "average", ascending: bool = True, pct: bool = False
    ) -> Column:
        """`Column.rank` within each group."""
        return scans.rank(self._partition, self._chosen("rank"), method, ascending, pct)

    def rolling(self, window: int, *, min_periods: int | None = None) -> Rolling:
        """`Column.rolling` within each group."""
        return Rolling(self._partition, self._chosen("rolling"), window, min_periods)
