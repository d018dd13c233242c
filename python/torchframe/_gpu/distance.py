"""The jobs that the distance statistics give the GPU: see csrc/dcor/offload.h and gpu/distance.cu.

Each is a generator, which csrc/python/dcor_gpu.c drives. It yields the share of the job that was
done since it last did, which is when progress is reported and Ctrl-C heard, and returns the sums.
"""

from collections.abc import Generator, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from torchframe._gpu import runtime
from torchframe._gpu.runtime import Kernels, Vector, blocks_for
from torchframe._types import Array

__all__ = ["permute", "sweep", "thresholds"]

_KERNELS = Kernels.of("distance.cu")
_SIDE, _STRIP_AXES = 64, 2  # as in distance_tile.cuh

# Fewer rows fill too little of a tile, and less work (n² times the axes) costs less than sending.
_LEAST_ROWS, _LEAST_WORK = 128, 1 << 24

# A launch keeps within these, unless one round, or one permuted copy, is larger by itself.
_MOST_OPERATIONS = 1 << 36
_MOST_SUMS = 1 << 24  # doubles
_MOST_COPIED = 1 << 23  # doubles
_BLOCKS_WANTED = 1 << 12  # enough that few multiprocessors stand idle at its end

_Job = Generator[float, None, Array]


def thresholds() -> tuple[int, float]:
    """The least rows and the least work that are worth a job; or a DeviceError."""
    runtime.current()
    return _LEAST_ROWS, _LEAST_WORK


class _Parcel(NamedTuple):
    width: int
    blocks: Any  # these three are buffers
    far_points: Any
    far_entries: Any


class _Spaces:
    """Spaces of n points in bands, end to end: each parcel's, and the last so many times over."""

    def __init__(self, parcels: Sequence[Any], n: int, exponent: float, n_copies: int = 1) -> None:
        self.parcels = [_Parcel(*parcel) for parcel in parcels]
        self.n, self.exponent, self.n_bands = n, exponent, _bands_for(n)
        far = [np.frombuffer(parcel.far_entries) for parcel in self.parcels]
        far_starts = accumulate(map(len, far[:-1]), initial=0)
        layouts = np.array(
            [
                (parcel.width, 0, start if len(entries) else -1)
                for parcel, entries, start in zip(self.parcels, far, far_starts, strict=True)
            ],
            np.int64,
        ).repeat([1] * (len(parcels) - 1) + [n_copies], axis=0)
        sizes = _size_of(n, layouts[:, 0])
        layouts[:, 1] = self.starts = sizes.cumsum() - sizes
        self.strips = runtime.empty(int(sizes.sum()), np.float64)
        far_entries = runtime.upload(np.concatenate(far))
        self.arguments = (runtime.upload(layouts), self.strips, far_entries, n, exponent)

    def send(self, space: int) -> tuple[Vector | int, ...]:
        """A parcel on the device, for `arrange`."""
        width, blocks, far_points, _ = self.parcels[space]
        far = np.frombuffer(far_points, np.int64)
        return runtime.upload(np.frombuffer(blocks)), width, runtime.upload(far), len(far)

    def arrange(self, space: int, sent: tuple[Any, ...], orders: Array | None = None) -> None:
        """Fills one space; or, from it on, one for each order."""
        n_copies = 1 if orders is None else len(orders)
        _KERNELS.launch(
            "arrange",
            blocks_for(n_copies * self.n_bands * _SIDE),
            *sent,
            None if orders is None else runtime.upload(orders),
            n_copies,
            self.n,
            self.n_bands,
            self.strips[int(self.starts[space]) :],
        )

    def operations(self, space: int) -> int:
        """Roughly, in one round."""
        root = 12 if self.exponent in (1, 2) else 160
        return self.n_bands * _SIDE**2 * (2 * self.parcels[space].width + root)


def _bands_for(n: int) -> int:
    return -(-n // _SIDE) | 1


def _size_of(n: int, width: Any) -> Any:
    return _bands_for(n) * _SIDE * (_STRIP_AXES + width)


class _Rounds:
    """The rounds of a tournament, in launches of about equal length."""

    def __init__(self, n_bands: int, operations: int, n_sums: int) -> None:
        self.count = n_bands // 2 + 1
        most = max(1, min(_MOST_OPERATIONS // operations, _MOST_SUMS // n_sums))
        self.at_once = -(-self.count // -(-self.count // most))

    def __iter__(self) -> Iterator[tuple[int, int]]:
        for first in range(0, self.count, self.at_once):
            yield first, min(self.at_once, self.count - first)


class _Totals:
    """So many compensated sums, with room for a launch to leave the next terms of each."""

    def __init__(self, length: int, most_terms: int) -> None:
        self.length = length
        self.terms = runtime.empty(most_terms * length, np.float64)
        self.sums = runtime.zeros(2 * length, np.float64)  # each is a tf_sum

    def add(self, n_terms: int) -> None:
        _add_up(self.terms, n_terms, self.length, self.sums)

    def values(self) -> Array:
        return _values(self.sums)

    def values_over(self, n_bands: int) -> Array:
        """With the first axis, which is the bands', summed away."""
        halves = 2 * self.length // n_bands
        sums = runtime.zeros(2 * halves, np.float64)
        _add_up(self.sums, n_bands, halves, sums)
        values = _values(sums)
        return values[::2] + values[1::2]


def _add_up(terms: Vector, n_terms: int, length: int, sums: Vector) -> None:
    _KERNELS.launch("add_up", blocks_for(length), terms, n_terms, length, sums)


def _values(sums: Vector) -> Array:
    halves = runtime.download(sums)
    return halves[::2] + halves[1::2]


def sweep(parcels: Sequence[Any], n: int, exponent: float, kept: int) -> _Job:
    """The moments and the row sums of each space."""
    spaces, count = _Spaces(parcels, n, exponent), len(parcels)
    for space in range(count):
        spaces.arrange(space, spaces.send(space))
    n_bands = spaces.n_bands
    n_margins = count * n_bands * _SIDE
    rounds = _Rounds(n_bands, sum(map(spaces.operations, range(count))), 2 * n_margins)
    moments = _Totals(n_bands * count * (1 + kept), rounds.at_once)
    margins = _Totals(n_margins, 2 * rounds.at_once)
    for first, n_rounds in rounds:
        _KERNELS.launch(
            f"sweep_keeping_{kept}",
            n_rounds * n_bands,
            *spaces.arguments,
            *(count, n_bands, first, n_rounds),
            *(moments.terms, margins.terms),
        )
        moments.add(n_rounds)
        margins.add(2 * n_rounds)
        runtime.synchronize()
        yield n_rounds / rounds.count
    rows = margins.values().reshape(count, -1)[:, :n]
    return np.hstack([moments.values_over(n_bands).reshape(count, -1), rows])


def permute(parcels: Sequence[Any], n: int, exponent: float, drawn: Any) -> _Job:
    """The product of the first space with the second, in each of the orders drawn."""
    orders = np.frombuffer(drawn, np.int32).reshape(-1, n)
    size = min(len(orders), max(1, _MOST_COPIED // _size_of(n, _Parcel(*parcels[1]).width)))
    spaces = _Spaces(parcels, n, exponent, size)
    spaces.arrange(0, spaces.send(0))
    moving, products = spaces.send(1), []
    for batch in np.split(orders, range(size, len(orders), size)):
        spaces.arrange(1, moving, batch)
        products.append((yield from _cross(spaces, len(batch), len(batch) / len(orders))))
    return np.concatenate(products)


def _cross(spaces: _Spaces, n_copies: int, share: float) -> _Job:
    n_bands = spaces.n_bands
    operations = spaces.operations(0) + n_copies * spaces.operations(1)
    rounds = _Rounds(n_bands, operations, n_bands * n_copies)
    # Each group makes the still tile again, so there are no more than it takes to fill the device.
    n_groups = -(-_BLOCKS_WANTED // (rounds.at_once * n_bands))
    group_size = -(-n_copies // max(1, min(n_groups, operations // (2 * spaces.operations(0)))))
    products = _Totals(n_bands * n_copies, rounds.at_once)
    for first, n_rounds in rounds:
        _KERNELS.launch(
            "cross",
            -(-n_copies // group_size) * n_rounds * n_bands,
            *spaces.arguments,
            *(n_copies, group_size, n_bands, first, n_rounds),
            products.terms,
        )
        products.add(n_rounds)
        runtime.synchronize()
        yield share * n_rounds / rounds.count
    return products.values_over(n_bands)
