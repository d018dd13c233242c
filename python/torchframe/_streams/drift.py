"""One schema for all batches: a column's type is fixed by its first batch with values."""

import pickle
import tempfile
from collections.abc import Mapping
from itertools import chain

from torchframe import dtypes as dt
from torchframe._core import (
    Column,
    DataFrame,
    column_from_parts,
    column_parts,
    contains,
    frame_from_parts,
    frame_parts,
)
from torchframe._parts import nulls, row_numbers, side_by_side, with_columns
from torchframe._streams.batches import Frames
from torchframe._tables.promotion import common_type

__all__ = ["FOR_SOURCES", "conform", "declare", "find_model", "is_open", "refined"]

FOR_SOURCES = "pass dtype= to ta.stream(), with a type that holds both"

_HELD_BYTES = 16 << 20  # of batches that wait for a type; the rest wait on disk


def _has_null(dtype: dt.DType) -> bool:
    return dtype == dt.null or any(_has_null(part) for _, part in dtype._fields)


def _filled(dtype: dt.DType, later: dt.DType) -> dt.DType:
    """With `later`'s types for the parts in which no value was seen."""
    match dtype, later:
        case dt.List(), dt.List():
            return dt.List(_filled(dtype.item, later.item))
        case dt.Map(), dt.Map():
            return dt.Map(_filled(dtype.key, later.key), _filled(dtype.value, later.value))
        case dt.Struct(), dt.Struct():
            others = dict(later.fields)
            return dt.Struct((n, _filled(part, others.get(n, part))) for n, part in dtype.fields)
    return later if dtype == dt.null else dtype


def is_open(model: DataFrame) -> bool:
    """A model is a frame without rows, which stands for a schema."""
    return _has_null(model.dtype)


def refined(model: DataFrame, later: DataFrame) -> DataFrame:
    types, later_types = model.dtypes, later.dtypes
    columns = {n: Column([], _filled(types[n], later_types.get(n, types[n]))) for n in types}
    return with_columns(model, columns)


def find_model(frames: Frames, names: list[str] | None, patient: bool) -> tuple[DataFrame, Frames]:
    """The model of these columns, or all; and the frames again, without any empty ones in front.

    If `patient`, it reads on until every column has had a value.
    """
    for first in frames:
        if len(first):
            break
    model = declare((first if names is None else first[names])[:0], {})
    if not (patient and is_open(model)):
        return model, chain([first], frames)
    store = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115 (the replay closes it)

    def replay() -> Frames:
        with store:
            yield first
            end = store.tell()
            store.seek(0)
            while store.tell() < end:
                yield pickle.load(store)
        yield from frames

    again = replay()
    first = next(again)
    for frame in frames:
        pickle.dump(frame, store, pickle.HIGHEST_PROTOCOL)
        model = refined(model, frame) if len(frame) else model
        if not is_open(model):
            break
    return model, chain([first], again)


def declare(frame: DataFrame, types: Mapping[str, dt.DType]) -> DataFrame:
    """Casts the columns for which the user gave `dtype=`. An empty result holds on to no memory."""
    if len(frame):
        return frame.cast(dict(types)) if types else frame
    for name in types if frame.columns else ():
        frame[name]  # a KeyError, if there is none
    columns = {name: Column([], types.get(name, dtype)) for name, dtype in frame.dtypes.items()}
    labels = None if frame.index is None else Column([], frame.index.dtype)
    return frame_from_parts(columns, 0, labels, frame._index_name)


def _with_fields(structs: Column, names: list[str]) -> Column:
    """Null for a key that none of this batch's dicts had."""
    parts = column_parts(structs)
    return column_from_parts(*parts[:5], dict.fromkeys(names, nulls(len(structs))) | parts[5])


def _exactly(column: Column, dtype: dt.DType) -> Column:
    if isinstance(dtype, dt.Struct) and isinstance(column.dtype, dt.Struct):
        column = _with_fields(column, [name for name, _ in dtype.fields])
    common = common_type(column.dtype, dtype)
    if common is None:
        raise ValueError("they are different kinds of value")
    converted = column.cast(dtype)
    if common != dtype:  # a cast loses nothing, except that it rounds floats
        rows = row_numbers(len(column))
        back = converted.cast(column.dtype)
        if not contains(side_by_side(rows, back), side_by_side(rows, column), True).all():
            raise ValueError("some values would be rounded")
    return converted


def _fit(column: Column, dtype: dt.DType, subject: str, remedy: str) -> Column:
    if column.dtype == dtype:
        return column
    if column.null_count == len(column):
        return Column(nulls(len(column)), dtype)
    try:
        return _exactly(column, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(
            f"{subject} was {dtype} in its first batch with values, but is now {column.dtype}, "
            f"and {dtype} cannot hold it ({error}); {remedy}"
        ) from None


def _check_shape(frame: DataFrame, model: DataFrame) -> None:
    if different := sorted({*frame.columns} ^ {*model.columns}):
        has = "has" if different[0] in frame else "lacks"
        raise ValueError(
            f"this batch {has} the column {different[0]!r}, unlike the first; "
            "all of a stream's batches must have the same columns"
        )
    if (frame.index is None) != (model.index is None):
        raise ValueError("some batches have row labels and some do not; use reset_index()")


def conform(frame: DataFrame, model: DataFrame, whole: bool, remedy: str) -> DataFrame:
    """Gives the model's columns its types. If `whole`, the frame may have no others."""
    if whole and not len(frame):
        return model
    columns, n_rows, labels, labels_name = frame_parts(frame)
    if whole:
        _check_shape(frame, model)
        columns, labels_name = {name: columns[name] for name in model.columns}, model._index_name
        if labels is not None and model.index is not None:
            labels = _fit(labels, model.index.dtype, "the index", "use reset_index()")
    for name, dtype in model.dtypes.items():
        if name in columns:
            columns[name] = _fit(columns[name], dtype, f"column {name!r}", remedy)
    return frame_from_parts(columns, n_rows, labels, labels_name)
