"""Cutting frames into batches, joining them again, and shuffling them through a buffer."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from torchframe._arguments import as_whole
from torchframe._core import Column, DataFrame
from torchframe._methods import method
from torchframe._tables import concat
from torchframe._types import Data

__all__ = ["Frames", "gather", "joined", "recut", "shuffled"]

# Frames of one schema. There is at least one, even if it has no rows, so the schema always arrives.
Frames = Iterator[DataFrame]


@method(DataFrame, Column)
def batch(self: Data, n: int) -> Iterator[Data]:
    """The rows, `n` at a time; the last batch may have fewer. The batches share this memory."""
    size, whole = as_whole("n", n, least=1), self[:]
    return (whole[start : start + size] for start in range(0, len(whole), size))


def joined(frames: list[DataFrame]) -> DataFrame:
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    return filled[0] if len(filled) == 1 else concat(filled)


def gather(frames: Frames, rows: int) -> Iterator[list[DataFrame]]:
    """Runs of frames, each but the last of at least so many rows."""
    run, total = [], 0
    for frame in frames:
        run.append(frame)
        total += len(frame)
        if total >= rows:
            yield run
            run, total = [], 0
    if run:
        yield run


def recut(frames: Frames, rows: int) -> Frames:
    """Only a batch that spans frames is copied."""
    begun: list[DataFrame] = []
    missing, gave = rows, False
    for frame in frames:
        start = 0
        while len(frame) - start >= missing:
            yield joined([*begun, frame[start : start + missing]])
            begun, start, missing, gave = [], start + missing, rows, True
        if start < len(frame) or not (begun or gave):
            begun.append(frame[start:])
            missing -= len(frame) - start
    if begun:
        yield joined(begun)


def shuffled(frames: Frames, buffer_rows: int, entropy: tuple[int, ...]) -> Frames:
    """Each time the buffer is full it is shuffled, and half of it leaves."""
    seeds = (
        int(np.random.SeedSequence(entropy, spawn_key=[turn]).generate_state(1, np.uint64)[0])
        for turn in count()
    )
    leaving = (buffer_rows + 1) // 2
    held: list[DataFrame] = []
    for frame in recut(frames, leaving):
        held.append(frame)
        if sum(map(len, held)) >= buffer_rows:
            mixed = joined(held).shuffle(seed=next(seeds))
            held = [mixed[leaving:]]
            yield mixed[:leaving]
    yield joined(held).shuffle(seed=next(seeds))
