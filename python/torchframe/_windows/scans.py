"""Operations that give a value for each row from the other rows of its group."""

from typing import Literal, get_args

from torchframe import dtypes as dt
from torchframe._arguments import as_flag, as_integer, as_whole
from torchframe._core import Column, concat_columns, pick_in_runs, rank_in_runs, sum_in_runs
from torchframe._parts import nulls
from torchframe._types import FLOATS, NUMBERS, is_time
from torchframe._windows.partition import Partition

__all__ = [
    "Ties",
    "cumsum",
    "diff",
    "extreme",
    "fill",
    "rank",
    "require_ordered",
    "shift",
    "widened",
]

Ties = Literal["average", "min", "max", "first", "dense"]  # in the order of tf_ties

_PICKERS = ["shift", "ffill", "bfill", "cummin", "cummax"]  # in the order of tf_picker
_UNSIGNED = {dt.uint8, dt.uint16, dt.uint32, dt.uint64}


def widened(name: str, column: Column) -> Column:
    """In the type of its sum."""
    dtype = column.dtype
    if isinstance(dtype, dt.Duration):
        return column
    if dtype not in NUMBERS and dtype != dt.null:
        raise TypeError(f"{name}() needs numbers or durations, but this column is {dtype}")
    wide = dt.float64 if dtype in FLOATS else dt.uint64 if dtype in _UNSIGNED else dt.int64
    return column.cast(wide)


def require_ordered(name: str, column: Column) -> None:
    if not (column.dtype in NUMBERS or column.dtype == dt.null or is_time(column.dtype)):
        raise TypeError(f"{name}() needs numbers or times, but this column is {column.dtype}")


def _pick(name: str, partition: Partition, column: Column, distance: int = 0) -> Column:
    if column.dtype == dt.null:
        return column
    return partition.run(lambda runs: pick_in_runs(runs, _PICKERS.index(name), distance), column)


def shift(partition: Partition, column: Column, periods: int) -> Column:
    distance = as_integer("periods", periods)
    if partition.is_whole and column.device == "cpu":
        gap = min(abs(distance), len(column))
        blanks = Column(nulls(gap), column.dtype)
        parts = (blanks, column[: len(column) - gap]) if distance > 0 else (column[gap:], blanks)
        return concat_columns(*parts)
    return _pick("shift", partition, column, distance)


def diff(partition: Partition, column: Column, periods: int) -> Column:
    require_ordered("diff", column)
    if column.dtype == dt.uint64 and (column.max() or 0) >= 2**63:
        # Taking 2**63 from every value makes it fit int64, and changes no difference.
        column = ((column >> 1).cast(dt.int64) - 2**62) * 2 + (column & 1).cast(dt.int64)
    elif column.dtype in NUMBERS - FLOATS:  # a fall must fit, in an unsigned or a narrow type too
        column = column.cast(dt.int64)
    earlier = shift(partition, column, periods)
    return earlier if column.dtype == dt.null else column - earlier


def fill(name: str, partition: Partition, column: Column, limit: int | None) -> Column:
    distance = len(column) if limit is None else as_whole("limit", limit, 1)
    if not column.null_count and not partition.drops_rows:
        return column
    return _pick(name, partition, column, distance)


def extreme(name: str, partition: Partition, column: Column) -> Column:
    require_ordered(name, column)
    return _pick(name, partition, column)


def cumsum(partition: Partition, column: Column) -> Column:
    if column.dtype == dt.null:
        return column
    sums = partition.run(sum_in_runs, widened("cumsum", column))
    return sums.cast(dt.float32) if column.dtype == dt.float32 else sums


def rank(partition: Partition, column: Column, method: Ties, ascending: bool, pct: bool) -> Column:
    methods = get_args(Ties)
    if not isinstance(method, str) or method not in methods:
        raise ValueError(f"method must be one of {', '.join(map(repr, methods))}, not {method!r}")
    ties, relative = methods.index(method), as_flag("pct", pct)
    return partition.run_sorted(
        lambda runs: rank_in_runs(runs, ties, relative), column, as_flag("ascending", ascending)
    )
