"""concat and append."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from torchframe import dtypes as dt
from torchframe._arguments import as_flag, misfit
from torchframe._core import (
    Column,
    DataFrame,
    Row,
    concat_alike,
    concat_columns,
    frame_from_parts,
    frame_parts,
)
from torchframe._methods import method
from torchframe._parts import nulls, with_columns
from torchframe._tables.promotion import common_type, conversion_advice
from torchframe._types import NUMBERS, Data

__all__ = ["concat"]

_Join = Literal["inner", "outer"] | None


def concat(
    parts: Iterable[Data],
    *,
    axis: Literal[0, 1] = 0,
    join: _Join = None,
    ignore_index: bool = False,
) -> Data:
    """Frames, or columns, end to end; with `axis=1`, frames side by side.

    Frames must have the same names, in any order, unless `join` is "outer" (a missing column is
    null) or "inner" (it is dropped). Types widen to hold every part. `ignore_index` drops labels.
    """
    if isinstance(parts, DataFrame | Column | Mapping) or not isinstance(parts, Iterable):
        raise misfit("parts", "a list of frames or of columns", parts)
    if axis not in (0, 1):
        raise ValueError(f"axis must be 0 or 1, not {axis!r}")
    if join not in ((None,) if axis else (None, "inner", "outer")):
        raise ValueError(f"join must be None or, with axis=0, 'inner' or 'outer', not {join!r}")
    ignore_index = as_flag("ignore_index", ignore_index)
    listed: list[Any] = list(parts)
    if not listed:
        raise ValueError("concat() needs at least one frame or column")
    kind = Column if isinstance(listed[0], Column) and not axis else DataFrame
    for number, part in enumerate(listed):
        if not isinstance(part, kind):
            given = f"{type(part).__module__.partition('.')[0]}.{type(part).__name__}"
            raise TypeError(
                f"part {number} must be a torchframe.{kind.__name__}, "
                f"not {given.removeprefix('builtins.')}"
            )

    result: Any
    if kind is Column:
        result = _stack(listed, _type_of_all(listed, "the columns"), "the columns")
    else:
        frames = [frame.reset_index(drop=True) if ignore_index else frame for frame in listed]
        result = _side_by_side(frames) if axis else _stack_frames(frames, join)
    return result  # type: ignore[no-any-return]


@method(DataFrame)
def append(self: DataFrame, values: Any, *, ignore_index: bool = False) -> DataFrame:
    """A new frame with more rows: those of a frame, or of anything that `DataFrame` takes."""
    if values is None or isinstance(values, Row):
        raise misfit("values", "a frame or a list of rows", values)
    if isinstance(values, list | tuple | Iterator) and self.columns:
        values = _as_rows(list(values), self.dtypes)
    return concat([self, DataFrame(values)], ignore_index=ignore_index)


def _as_rows(rows: list[Any], types: dict[str, dt.DType]) -> DataFrame:
    first = rows[0] if rows else ()
    names = getattr(first, "_fields", list(types))  # a namedtuple has an order of its own
    with suppress(KeyError, TypeError, OverflowError):  # wider types may hold them
        return DataFrame(rows, dt.Struct((name, types[name]) for name in names))
    if not hasattr(first, "keys"):
        return DataFrame(rows, columns=names)
    frame = DataFrame(rows)
    return with_columns(frame, dict.fromkeys(types, nulls(len(frame))) | frame_parts(frame)[0])


@method(Column, name="append")
def append_values(self: Column, values: Any) -> Column:
    """A new column with more values: those of a column, or of anything that `Column` takes."""
    if isinstance(values, list | tuple | range | Iterator):
        values = list(values)
        with suppress(TypeError, OverflowError):  # a wider type may hold them
            values = Column(values, self.dtype)
    return concat([self, Column(values)])


# ---- Columns ----


def _type_of_all(columns: Sequence[Column], called: str) -> dt.DType:
    types, so_far = [column.dtype for column in columns], dt.null
    for dtype in dict.fromkeys(types):
        common = common_type(so_far, dtype)
        if common is None:
            raise TypeError(
                f"cannot concatenate {called}: part {types.index(dtype)} is {dtype}, "
                f"but the parts before it are {so_far}; {conversion_advice(dtype, so_far)}"
            )
        so_far = common
    return so_far


def _widen(column: Column, dtype: dt.DType) -> Column:
    if column.dtype in NUMBERS:
        with suppress(OverflowError, ValueError):  # cast is faster, but rounds no integer
            return column.cast(dtype)
    return Column(column, dtype)


def _stack(columns: Sequence[Column], dtype: dt.DType, called: str) -> Column:
    converted = list(columns)
    for number, column in enumerate(columns):
        try:
            if column.dtype is not dtype and column.dtype != dtype:
                converted[number] = _widen(column, dtype)
        except OverflowError as error:
            raise OverflowError(f"cannot concatenate {called}: part {number}, {error}") from None
    return concat_columns(*converted)


# ---- Frames ----


def _stack_frames(frames: list[DataFrame], join: _Join) -> DataFrame:
    if (joined := concat_alike(*frames)) is not None:
        return joined
    tables = [frame_parts(frame)[0] for frame in frames]
    lengths = [len(frame) for frame in frames]
    # DataFrame() is where a loop starts from, and fits any names.
    shaped = {number: table for number, table in enumerate(tables) if table or lengths[number]}
    stacks = {
        name: [
            table[name] if name in table else nulls(length)
            for table, length in zip(tables, lengths, strict=True)
        ]
        for name in _names(shaped, join)
    }
    types = {name: _type_of_all(parts, f"column {name!r}") for name, parts in stacks.items()}
    labels = _stack_labels(frames)
    columns = {name: _stack(stacks[name], types[name], f"column {name!r}") for name in stacks}
    return frame_from_parts(columns, sum(lengths), *labels)


def _names(tables: dict[int, dict[str, Column]], join: _Join) -> list[str]:
    every = {name: number for number, table in tables.items() for name in table}
    if join is None:
        for number, table in tables.items():
            if len(table) < len(every):
                name = next(name for name in every if name not in table)
                raise ValueError(
                    f"part {number} has no column {name!r}, which part {every[name]} has; "
                    "concat(..., join='outer') fills it with nulls, and join='inner' drops it"
                )
    if join == "inner":
        return [name for name in every if all(name in table for table in tables.values())]
    return list(every)


def _stack_labels(frames: list[DataFrame]) -> tuple[Column | None, str | None]:
    labelled = [frame for frame in frames if frame.index is not None]
    if not labelled:
        return None, None
    bare = [number for number, frame in enumerate(frames) if len(frame) and frame.index is None]
    if bare and any(map(len, labelled)):
        raise ValueError(
            f"part {bare[0]} has no row labels, but others have; "
            "give it some, or drop them all with ignore_index=True"
        )
    if bare:
        return None, None
    parts = [nulls(0) if frame.index is None else frame.index for frame in frames]
    labels = _stack(parts, _type_of_all(parts, "the row labels"), "the row labels")
    name, *other_names = {frame._index_name for frame in labelled}
    return labels, None if other_names else name


def _side_by_side(frames: list[DataFrame]) -> DataFrame:
    shaped = {number: frame for number, frame in enumerate(frames) if any(frame.shape)}
    first = next(iter(shaped.values()), frames[0])
    columns: dict[str, Column] = {}
    for number, frame in shaped.items():
        if len(frame) != len(first):
            raise ValueError(
                f"part {number} has {len(frame)} rows, but the parts before it have {len(first)}"
            )
        if repeated := [name for name in frame.columns if name in columns]:
            raise ValueError(f"part {number} repeats column {repeated[0]!r}; rename or drop it")
        columns |= frame_parts(frame)[0]
    labelled = (frame for frame in shaped.values() if frame.index is not None)
    return with_columns(next(labelled, first), columns)
