"""Distinct values: finding, counting and testing for them."""

import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from numbers import Integral
from typing import Any, Literal

from torchframe import dtypes as dt
from torchframe._arguments import misfit
from torchframe._core import (
    Column,
    DataFrame,
    Groups,
    concat_columns,
    contains,
    convert_keys,
    frame_from_parts,
)
from torchframe._methods import method
from torchframe._parts import row_numbers, side_by_side
from torchframe._relations.grouping import groupby
from torchframe._relations.keys import keys_of
from torchframe._types import Names

__all__: list[str] = []

_Keep = Literal["first", "last", False]


@method(DataFrame)
def drop_duplicates(
    self: DataFrame, subset: Names | None = None, *, keep: _Keep = "first"
) -> DataFrame:
    """Without the rows that repeat another, in all columns or in those of `subset`.

    `keep` says which of equal rows stays; False keeps none. The rows keep their order.
    """
    if keep not in ("first", "last") and keep is not False:
        raise ValueError(f"keep must be 'first', 'last' or False, not {keep!r}")
    frame = self.copy()
    if subset is None and not frame.columns:
        return frame
    groups = Groups(frame if subset is None else keys_of(frame, subset, "subset"))
    if keep == "first" or len(groups) == len(frame):
        return groups.firsts(frame)
    rows = row_numbers(len(frame))
    lasts, sizes = groups.reduce(("last", rows, 0, ""), ("size", rows, 0, ""))
    return frame.take(lasts.sort() if keep else lasts[sizes == 1])


@method(Column, name="drop_duplicates")
def drop_duplicate_values(self: Column, *, keep: _Keep = "first") -> Column:
    """Without the values that repeat another. `keep` says which stays; False keeps none."""
    return drop_duplicates(side_by_side(self), keep=keep)["0"]


@method(Column)
def unique(self: Column) -> Column:
    """Each distinct value, null included, in the order of first appearance."""
    return drop_duplicate_values(self)


@method(DataFrame)
def value_counts(
    self: DataFrame, subset: Names | None = None, *, drop_null: bool = False, name: str = "count"
) -> DataFrame:
    """Each distinct row and its count, the most frequent first, and then the first seen."""
    self = self.copy()
    keys = keys_of(self, self.columns if subset is None else subset, "subset")
    counts = groupby(keys, keys.columns, drop_null=drop_null).size(name=name)
    return counts.sort(name, ascending=False)


@method(Column, name="value_counts")
def count_values(self: Column, *, drop_null: bool = False) -> DataFrame:
    """A frame of `value` and `count`, the most frequent first, and then the first seen."""
    return value_counts(frame_from_parts({"value": self}, len(self)), drop_null=drop_null)


def _exact_columns(values: list[Any]) -> list[Column]:
    """Numbers that no one type may hold, parted among the types that do."""
    whole = [int(value) for value in values if isinstance(value, Integral)]
    reals = [value for value in values if not isinstance(value, Integral)]
    for value in whole:
        with suppress(OverflowError):
            if not -(2**63) <= value < 2**64 and float(value) == value:
                reals.append(float(value))
    return [
        Column([value for value in whole if -(2**63) <= value < 0], dt.int64),
        Column([value for value in whole if 0 <= value < 2**64], dt.uint64),
        Column(reals),
    ]


def _those_that_fit(values: list[Any], dtype: dt.DType) -> Column:
    """A value of the right kind that the type cannot hold equals none of the column's."""
    try:
        return Column(values, dtype)
    except (OverflowError, TypeError) as error:
        if len(values) == 1:
            if isinstance(error, TypeError) and not isinstance(values[0], Decimal):
                raise
            return Column([], dtype)
    half = len(values) // 2
    return concat_columns(
        *(_those_that_fit(part, dtype) for part in (values[:half], values[half:]))
    )


def _as_columns(values: Any, dtype: dt.DType) -> list[Column]:
    if isinstance(values, str | bytes | Mapping | DataFrame) or not isinstance(values, Iterable):
        raise misfit("values", "a list, a set or a column", values)
    if hasattr(values, "__array__") and str(getattr(values, "dtype", "")) != "object":
        return [Column(values)]
    listed = list(values)
    if isinstance(dtype, dt.List | dt.Map | dt.Struct | dt.Carried):
        return [_those_that_fit(listed, dtype)]
    with suppress(OverflowError):
        column = Column(listed)
        if column.dtype != dt.float64:
            return [column]
    return _exact_columns(listed)


@method(Column)
def isin(self: Column, values: Iterable[Any]) -> Column:
    """Whether each value equals one of `values`. A null does if None is among them."""
    masks: list[Column] = []
    for part in _as_columns(values, self.dtype):
        among = convert_keys(part, self)
        if among is None:
            raise TypeError(
                f"this column is {self.dtype}, which cannot equal values of {part.dtype}"
            )
        if len(part) or not masks:
            masks.append(contains(side_by_side(self), side_by_side(among), part.null_count > 0))
    return reduce(operator.or_, masks)
