"""vocabulary, encode and one_hot."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from torchframe import _core
from torchframe import dtypes as dt
from torchframe._arguments import as_integer, as_text, as_whole
from torchframe._core import Column, DataFrame
from torchframe._expressions import deferrable
from torchframe._types import NUMBERS
from torchframe.functional._lists import item_type, items_of, on_items

__all__ = ["encode", "one_hot", "vocabulary"]


@deferrable(by_row=False)
def vocabulary(column: Column, *, min_count: int = 1, max_size: int | None = None) -> Column:
    """The distinct values that occur at least `min_count` times, in ascending order, without null.

    `max_size` keeps only the most frequent; of equally frequent ones, the lowest.
    """
    item_type(column)
    least = as_whole("min_count", min_count, least=1)
    most = None if max_size is None else as_whole("max_size", max_size)
    if least == 1 and most is None:
        return _distinct(items_of(column))
    counts = items_of(column).value_counts(drop_null=True)
    counts = counts[counts["count"] >= least]
    if most is not None and len(counts) > most:
        counts = counts.sort(["count", "value"], ascending=[False, True])[:most]
    return counts["value"].sort()


@deferrable(by_row=False)
def encode(column: Column, vocabulary: Any = None, *, unknown: int | None = None) -> Column:
    """Each value's position in `vocabulary`, as int64. The default is the column's own.

    A value that is not in it gives `unknown`, which by default is null.
    """
    dtype = item_type(column)
    fallback = None if unknown is None else as_integer("unknown", unknown)
    known = _distinct(items_of(column)) if vocabulary is None else _read(vocabulary, dtype)

    def codes_of(items: Column) -> Column:
        codes = _core.locate(items, known)
        return codes if fallback is None else _core.fill_codes(codes, items, fallback)

    return on_items(column, codes_of)


@deferrable(by_row=False)
def one_hot(column: Column, vocabulary: Any = None, *, prefix: str | None = None) -> DataFrame:
    """A boolean column for each entry of `vocabulary`, named `prefix_entry` or after it alone.

    The default is the column's own vocabulary. A null, or a value outside it, is false in all.
    """
    dtype = item_type(column)
    if dtype != column.dtype:
        raise TypeError(f"one_hot() takes one value a row, not {column.dtype}; explode() it first")
    start = "" if prefix is None else as_text("prefix", prefix) + "_"
    if vocabulary is None:
        vocabulary = _distinct(column)
    elif isinstance(vocabulary, Iterator):
        vocabulary = list(vocabulary)
    codes = encode(column, vocabulary).fill_null(-1)
    names = [f"{start}{entry}" for entry in _as_column(vocabulary, dtype)]
    if len(set(names)) < len(names):
        raise ValueError("two entries of the vocabulary print alike, so they cannot name columns")
    if not names:
        return DataFrame({"": codes}).drop("")
    return DataFrame({name: codes == k for k, name in enumerate(names)}, device=column.device)


def _distinct(items: Column) -> Column:
    return items.unique().drop_null().sort()


def _read(vocabulary: Any, dtype: dt.DType) -> Column:
    """As `dtype`, with null for an entry that no value of that type equals."""
    if isinstance(vocabulary, Iterator):
        vocabulary = list(vocabulary)
    given = _as_column(vocabulary, dtype)
    if given.null_count:
        raise ValueError("a vocabulary cannot hold null, which has no code; use drop_null()")
    if given.nunique() < len(given):
        raise ValueError(f"the vocabulary repeats {given.value_counts()['value'][0]!r}")
    known = _core.convert_keys(given, Column([], dtype))
    if known is None:
        raise TypeError(f"the vocabulary is {given.dtype}, which cannot equal values of {dtype}")
    return known


def _as_column(vocabulary: Any, dtype: dt.DType) -> Column:
    """Python's floats are read as `dtype`, as `==` reads them. No other number is rounded."""
    if dtype in NUMBERS:
        with suppress(OverflowError):
            inferred = _as_inferred(vocabulary)
            if inferred.dtype != dt.float64 or hasattr(vocabulary, "__array__"):
                return inferred
    try:
        return Column(vocabulary, dtype)
    except (TypeError, OverflowError):  # a wider type may hold it
        return _as_inferred(vocabulary)


def _as_inferred(vocabulary: Any) -> Column:
    try:
        return Column(vocabulary)
    except (TypeError, OverflowError) as error:
        error.add_note("while reading the vocabulary")
        raise error from None
