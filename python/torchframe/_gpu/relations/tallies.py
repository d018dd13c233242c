"""Totals of a column's values, for each group. csrc/gpu/tallies.cu tells how."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from torchframe._gpu import runtime
from torchframe._gpu.cells import Cells
from torchframe._gpu.runtime import LANES, Kernels, Vector, blocks_for

__all__ = ["Kind", "Segments", "extremes", "stretches", "tally", "tally_rows"]

_KERNELS = Kernels.of("tallies.cu")
_SPAN = 1024  # items in a warp's stretch
_TOTAL_WORDS = 3  # in a tf_total


class Kind(IntEnum):
    """As tf_tally_kind."""

    INTEGERS = 0
    REALS = 1
    SQUARES = 2
    EXTREMES = 3
    ROWS = 4


class Segments(NamedTuple):
    """At least one row, laid out so that each group's lie side by side. By default, one group."""

    n_rows: int
    n_groups: int = 1
    rows: Vector | None = None  # at each place
    ids: Vector | None = None  # the group at each place


def stretches(n_items: int) -> tuple[int, int, int]:
    """For TF_FOR_EACH_STRETCH: the blocks, the stretches, and the items in each."""
    n_stretches = -(-n_items // _SPAN)
    return blocks_for(n_stretches * LANES), n_stretches, _SPAN


def tally(
    kind: Kind,
    cells: Cells,
    segments: Segments,
    centres: Vector | None = None,
    n_faults: Vector | None = None,
) -> Vector:
    """A tf_total for each group. SQUARES needs `centres`, and REALS needs `n_faults`."""
    source = cells.values, cells.layout, cells.valid, segments.rows, centres, n_faults
    return _fold(kind, segments, *source)


def tally_rows(valid: Vector | None, segments: Segments) -> Vector:
    """The totals of ROWS, which need no values."""
    return _fold(Kind.ROWS, segments, None, 0, valid, segments.rows, None, None)


def _fold(kind: Kind, segments: Segments, *source: Vector | int | None) -> Vector:
    totals = runtime.zeros(segments.n_groups * _TOTAL_WORDS, np.uint64)
    kernel, count, ids = "tally_values", segments.n_rows, segments.ids
    while True:
        n_blocks, n_stretches, span = stretches(count)
        carries = runtime.empty(n_stretches * _TOTAL_WORDS, np.uint64)
        carried_ids = None if ids is None else runtime.empty(n_stretches, np.int64)
        level = ids, count, span, totals, carries, carried_ids
        _KERNELS.launch(kernel, n_blocks, kind, *level, *source)
        if n_stretches == 1:
            return totals
        kernel, count, ids, source = "tally_carries", n_stretches, carried_ids, (carries,)


def extremes(cells: Cells) -> tuple[int, int]:
    """The least and the greatest ordinal of cells that are not all null."""
    flipped, most, _ = runtime.download(tally(Kind.EXTREMES, cells, Segments(cells.length)))
    return int(~flipped), int(most)
