"""Choosing rows on the device. Positions are vectors of int64 that are known to be in range."""

from functools import cache
from typing import Any

import numpy as np

from torchframe import dtypes as dt
from torchframe._gpu import cells, runtime
from torchframe._gpu.cells import Cells
from torchframe._gpu.data import (
    GpuColumn,
    GpuFrame,
    cells_of,
    column_of,
    fetch,
    frame_of,
    is_long,
    parts_of,
    suits_device,
)
from torchframe._gpu.runtime import LANES, Kernels, Vector, blocks_for

__all__ = [
    "check_positions",
    "compact",
    "count_flags",
    "count_up",
    "cut",
    "find_flags",
    "gather",
    "repeat",
    "scatter",
    "spaced",
    "take",
    "with_validity",
]

_KERNELS = Kernels.of("subsets.cu")
_LEAST_SPAN = 256  # rows for a warp
_MOST_BLOCKS = 1024  # whose counts one block must add up


# ---- Flags ----


def _survey(flags: Vector, valid: Vector | None) -> tuple[int, int, Vector, int]:
    """The blocks, the rows for each warp, the flags set before each warp's, and all those set."""
    n_blocks = min(blocks_for(len(flags) * LANES // _LEAST_SPAN + 1), _MOST_BLOCKS)
    n_warps = n_blocks * runtime.THREADS // LANES
    span = -(-len(flags) // (n_warps * LANES)) * LANES
    counts = runtime.zeros(n_warps + 1, np.int64)
    _KERNELS.launch("count_flags", n_blocks, flags, valid, len(flags), span, counts)
    _KERNELS.launch("accumulate", 1, counts, n_warps)
    return n_blocks, span, counts, int(runtime.download(counts[n_warps:])[0])


def count_flags(flags: Vector) -> int:
    return _survey(flags, None)[3]


def find_flags(flags: Vector, valid: Vector | None = None) -> Vector:
    """The positions at which both are true, in order."""
    n_blocks, span, starts, total = _survey(flags, valid)
    positions = runtime.empty(total, np.int64)
    _KERNELS.launch("find_flags", n_blocks, flags, valid, len(flags), span, starts, positions)
    return positions


def with_validity(dtype: dt.DType, values: Vector, valid: Vector | None) -> Cells:
    """Cells whose nulls are yet to be counted."""
    null_count = 0 if valid is None else len(valid) - count_flags(valid)
    return Cells(dtype, values, valid if null_count else None, null_count)


# ---- Positions ----


def count_up(rows: range) -> Vector:
    positions = runtime.empty(len(rows), np.int64)
    _KERNELS.launch("count_up", blocks_for(len(rows)), positions, len(rows), rows.start, rows.step)
    return positions


def check_positions(given: Cells, n_rows: int) -> Vector | None:
    """From a user's integers; None if one is out of range."""
    count = given.length
    positions, n_wrong = runtime.empty(count, np.int64), runtime.zeros(1, np.int64)
    arguments = given.values, given.layout, count, n_rows, positions, n_wrong
    _KERNELS.launch("check_positions", blocks_for(count), *arguments)
    return None if runtime.download(n_wrong)[0] else positions


# ---- Vectors ----


def gather(source: Vector, positions: Vector) -> Vector:
    return _gather(source, positions, 0, len(positions))


def spaced(source: Any, step: int, count: int) -> Vector:
    """A copy of `count` values that lie `step` apart, starting with the first of an array."""
    return _gather(source, None, step, count)


def _gather(source: Vector, positions: Vector | None, step: int, count: int) -> Vector:
    result = runtime.empty(count, source.dtype)
    arguments = source, source.itemsize, positions, step, count, result
    _KERNELS.launch("gather", blocks_for(count), *arguments)
    return result


def compact(array: Any) -> Any:
    """A row-major copy of a vector or a matrix with any strides."""
    width, across = (array.shape[1], array.strides[1]) if array.ndim == 2 else (1, 0)
    items = runtime.empty(array.size, array.dtype)
    arguments = array, array.itemsize, array.strides[0], across, width, array.size, items
    _KERNELS.launch("compact", blocks_for(array.size), *arguments)
    return items.reshape(array.shape)


def scatter(source: Vector, positions: Vector, target: Vector) -> None:
    count = len(positions)
    _KERNELS.launch("scatter", blocks_for(count), source, source.itemsize, positions, count, target)


def repeat(one: Cells, count: int) -> Cells:
    valid = runtime.zeros(count, bool) if one.null_count else None
    return Cells(one.dtype, spaced(one.values, 0, count), valid, count * one.null_count)


# ---- Columns and frames ----


def _take_cells(source: Cells, positions: Vector) -> Cells:
    valid = None if source.valid is None else gather(source.valid, positions)
    return with_validity(source.dtype, gather(source.values, positions), valid)


def take(data: GpuColumn | GpuFrame, positions: Vector) -> Any:
    """The positions are downloaded only if some column is better taken on the host."""
    on_host = cache(lambda: cells.download(Cells(dt.int64, positions)))

    def pick(column: GpuColumn) -> GpuColumn:
        if column._cells or (suits_device(column.dtype) and is_long(len(positions))):
            return column_of(_take_cells(cells_of(column), positions))
        return GpuColumn(fetch(column).take(on_host()))

    if isinstance(data, GpuColumn):
        return pick(data)
    return frame_of(parts_of(data).convert(pick, len(positions)))


def cut(data: GpuColumn | GpuFrame, start: int, stop: int) -> Any:
    """Shares the memory of both copies."""
    if isinstance(data, GpuFrame):
        return frame_of(parts_of(data).convert(lambda x: cut(x, start, stop), stop - start))
    if stop - start == len(data):
        return data
    host, whole = None if data._host is None else data._host[start:stop], data._cells
    if not whole:
        return GpuColumn(host)
    values = whole.values[start:stop]
    valid = None if whole.valid is None else whole.valid[start:stop]
    if host is None:
        return column_of(with_validity(whole.dtype, values, valid))
    valid = valid if host.null_count else None
    return GpuColumn(host, Cells(whole.dtype, values, valid, host.null_count))
