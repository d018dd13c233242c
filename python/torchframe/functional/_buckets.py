"""bucketize and hash_bucket."""

from collections.abc import Iterable
from typing import Any

from torchframe import _core
from torchframe import dtypes as dt
from torchframe._arguments import as_flag, as_whole
from torchframe._core import Column
from torchframe._expressions import deferrable
from torchframe._expressions.evaluation import KERNELS
from torchframe._types import INTEGERS, NUMBERS, is_time
from torchframe.functional._borders import restate
from torchframe.functional._lists import item_type, on_items

__all__ = ["bucketize", "hash_bucket"]

_HASHED = INTEGERS | {dt.boolean, dt.string, dt.binary, dt.null}


@deferrable(by_row=True)
def bucketize(column: Column, borders: Iterable[Any], *, right: bool = False) -> Column:
    """How many of the ascending `borders` lie below each value, as int32. NaN is above them all.

    With `right`, a value that equals a border goes to the bucket on its right.
    """
    dtype = item_type(column)
    if not (dtype in NUMBERS or dtype == dt.null or is_time(dtype)):
        raise TypeError(f"bucketize() needs numbers or times, not {column.dtype}")
    limits, passed = restate([] if dtype == dt.null else borders, dtype, as_flag("right", right))
    return on_items(column, lambda items: _core.bucketize(items, limits, passed))


@deferrable(by_row=True)
def hash_bucket(column: Column, num_buckets: int, *, seed: int = 0) -> Column:
    """`XXH64(bytes, seed) % num_buckets` of each value, as int64. It will never change.

    Text is hashed as UTF-8, and an integer of any width as eight little-endian bytes.
    """
    if item_type(column) not in _HASHED:
        raise TypeError(
            f"hash_bucket() needs integers, strings or bytes, not {column.dtype}; cast it first"
        )
    count, key = as_whole("num_buckets", num_buckets, least=1), as_whole("seed", seed, bits=64)
    return on_items(column, lambda items: _core.hash_bucket(items, count, key))


def _hash_step(column: Column, num_buckets: int, *, seed: int = 0) -> tuple[Any, ...] | None:
    is_plain = column.dtype in _HASHED and type(num_buckets) is int and type(seed) is int
    return (_core.hash_bucket, num_buckets, seed) if is_plain else None


KERNELS[hash_bucket] = _hash_step
