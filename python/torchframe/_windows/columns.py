"""A column's methods, for which all its rows are one group."""

from torchframe._core import Column
from torchframe._methods import method as add_method
from torchframe._windows import scans
from torchframe._windows.partition import Partition
from torchframe._windows.rolling import Rolling

__all__: list[str] = []

_WHOLE = Partition()


@add_method(Column)
def shift(self: Column, periods: int = 1) -> Column:
    """The value `periods` rows before, or after if that is negative; null where there is none."""
    return scans.shift(_WHOLE, self, periods)


@add_method(Column)
def diff(self: Column, periods: int = 1) -> Column:
    """Each value less the one `periods` rows before. Integers and booleans give int64."""
    return scans.diff(_WHOLE, self, periods)


@add_method(Column)
def ffill(self: Column, *, limit: int | None = None) -> Column:
    """Fills each null with the last value before it, if that is at most `limit` rows away."""
    return scans.fill("ffill", _WHOLE, self, limit)


@add_method(Column)
def bfill(self: Column, *, limit: int | None = None) -> Column:
    """Fills each null with the next value after it, if that is at most `limit` rows away."""
    return scans.fill("bfill", _WHOLE, self, limit)


@add_method(Column)
def cummin(self: Column) -> Column:
    """The least value so far. A null stays null."""
    return scans.extreme("cummin", _WHOLE, self)


@add_method(Column)
def cummax(self: Column) -> Column:
    """The greatest value so far. A null stays null."""
    return scans.extreme("cummax", _WHOLE, self)


@add_method(Column)
def rank(
    self: Column, *, method: scans.Ties = "average", ascending: bool = True, pct: bool = False
) -> Column:
    """Each value's place in the order of `sort`, from 1. A null stays null.

    Equal values get the "average", "min" or "max" of their places, or keep them in the order of
    their rows with "first". "dense" counts distinct values. `pct` divides by the last place.
    """
    return scans.rank(_WHOLE, self, method, ascending, pct)


@add_method(Column)
def rolling(self: Column, window: int, *, min_periods: int | None = None) -> Rolling:
    """The `window` rows that end at each row, to be reduced.

    A window with fewer than `min_periods` values gives null. By default it must be full.
    """
    return Rolling(_WHOLE, self, window, min_periods)
