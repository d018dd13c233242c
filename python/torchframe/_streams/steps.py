"""What a stream does to its frames. A step is immutable, and turns frames into frames."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import DataFrame, frame_parts
from torchframe._parts import row_numbers, with_columns
from torchframe._streams import drift, reads
from torchframe._streams.batches import Frames, gather, joined, recut, shuffled
from torchframe._streams.reads import Columns
from torchframe._streams.sources import as_frame

__all__ = [
    "Batch",
    "Conform",
    "Each",
    "Join",
    "MapBatches",
    "Plain",
    "Select",
    "Shuffle",
    "Step",
    "run_plain",
]

_MOST_GATHERED = 1 << 20  # rows, for one join


class Step:
    keeps_rows = True  # whether as many leave as enter

    @property
    def reach(self) -> Literal["batch", "order", "stream"]:
        """What a result depends on. Run on parts, "order" still gives the right rows."""
        return "batch"

    def run(self, frames: Frames) -> Frames:
        raise NotImplementedError

    def narrowed(self, wanted: Columns) -> tuple[Self, Columns]:
        """A step that gives at least the `wanted` columns, and those that it may then read."""
        return self, wanted


@contextmanager
def _counting_from(start: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if start:
            error.add_note(f"Rows count from the start of a batch, after {start:,} earlier ones.")
        raise


def _apply(call: Callable[[DataFrame], DataFrame], frames: Frames) -> Frames:
    start = 0
    for frame in frames:
        with _counting_from(start):
            result = call(frame)
        start += len(frame)
        yield result


class Plain(Step):
    """It makes a frame of each frame, and remembers nothing."""

    def apply(self, frame: DataFrame) -> DataFrame:
        raise NotImplementedError


def run_plain(steps: Sequence[Plain], frames: Frames) -> Frames:
    """One generator for them all, so that their number costs no stack."""
    starts = [0] * len(steps)
    for frame in frames:
        for number, step in enumerate(steps):
            with _counting_from(starts[number]):
                result = step.apply(frame)
            starts[number] += len(frame)
            frame = result
        yield frame


@dataclass(frozen=True, eq=False)
class Each(Plain):
    """A frame's own method, on each batch."""

    call: Callable[[DataFrame], DataFrame]
    reads: Columns
    writes: frozenset[str] = frozenset()
    keeps_rows: bool = True

    def apply(self, frame: DataFrame) -> DataFrame:
        return self.call(frame)

    def narrowed(self, wanted: Columns) -> tuple[Self, Columns]:
        return self, None if wanted is None else reads.union(wanted - self.writes, self.reads)


@dataclass(frozen=True, eq=False)
class Select(Plain):
    names: list[str]
    new: dict[str, object] = field(default_factory=dict)
    reads: Columns = frozenset()  # for the new columns

    def apply(self, frame: DataFrame) -> DataFrame:
        columns = {name: frame[name] for name in self.names}
        if self.new:
            columns |= frame_parts(frame.select(**self.new))[0]
        return with_columns(frame, columns)

    def narrowed(self, wanted: Columns) -> tuple[Self, Columns]:
        names = [name for name in self.names if wanted is None or name in wanted]
        return replace(self, names=names), reads.union(frozenset(names), self.reads)


@dataclass(frozen=True, eq=False)
class Conform(Step):
    """Follows whatever lets the data decide a type."""

    remedy: str
    names: list[str] | None = None  # to watch; None is all that are there
    whole: bool = False  # whether the names and the labels may differ too
    patient: bool = True
    model: DataFrame | None = None  # once it is settled
    found: list[DataFrame] | None = None  # where to leave the model

    def narrowed(self, wanted: Columns) -> tuple[Self, Columns]:
        return self, None if self.whole else wanted

    def run(self, frames: Frames) -> Frames:
        model = self.model
        if model is None:
            model, frames = drift.find_model(frames, self.names, self.patient)
        if self.found is not None:
            self.found.append(model)
        yield from _apply(
            lambda frame: drift.conform(frame, model, self.whole, self.remedy), frames
        )


@dataclass(frozen=True, eq=False)
class MapBatches(Step):
    function: Callable[[DataFrame], Any]
    types: Mapping[str, dt.DType]
    settled: bool = False
    keeps_rows = False

    def _call(self, frame: DataFrame) -> DataFrame:
        result = as_frame(self.function(frame.copy()), "what map_batches' function returns")
        return drift.declare(result, self.types)

    def _filled(self, frames: Frames) -> Frames:
        """The function sees an empty batch only if that is the one way to learn its columns."""
        any_filled = False
        for frame in frames:
            if len(frame):
                any_filled = True
                yield frame
        if not any_filled and not self.settled:
            yield frame

    def run(self, frames: Frames) -> Frames:
        yield from _apply(self._call, self._filled(frames))
        if self.settled:
            yield DataFrame()  # the Conform that follows makes this its model

    def narrowed(self, wanted: Columns) -> tuple[Self, Columns]:
        return self, None


@dataclass(frozen=True, eq=False)
class Join(Step):
    other: DataFrame
    on: list[str]
    right_on: list[str]
    how: Literal["inner", "left", "outer", "semi", "anti"]
    suffix: str
    keeps_rows = False

    @property
    def reach(self) -> Literal["batch", "stream"]:
        return "stream" if self.how == "outer" else "batch"

    def narrowed(self, wanted: Columns) -> tuple[Self, Columns]:
        if wanted is None:
            return self, None
        keep = {*self.right_on, *wanted}
        names = [name for name in self.other.columns if {name, name + self.suffix} & keep]
        # A name that both sides have decides what the right one is called.
        return replace(self, other=self.other[names]), wanted.union(self.on, names)

    def join(self, left: DataFrame, right: DataFrame) -> DataFrame:
        return left.join(right, self.on, how=self.how, suffix=self.suffix, right_on=self.right_on)

    def _among(self, left: DataFrame, right: DataFrame, how: Literal["semi", "anti"]) -> DataFrame:
        return right.join(left, self.right_on, how=how, right_on=self.on)

    def _join_run(self, run: list[DataFrame], right: DataFrame) -> Frames:
        """Several batches at once, which are then parted again by their rows' numbers."""
        if len(run) == 1:
            yield self.join(run[0], right)
            return
        left = joined(run).copy()
        numbers = "#" * max(map(len, left.columns + right.columns)) + "#" * len(self.suffix) + "#"
        left[numbers] = row_numbers(len(left))
        result = self.join(left, right)
        cuts = result[numbers].to_numpy().searchsorted(np.cumsum([0, *map(len, run)]))
        del result[numbers]
        yield from (result[start:end] for start, end in pairwise(cuts.tolist()))

    def run(self, frames: Frames) -> Frames:
        """A join passes over the right rows, so it waits for about as many left ones."""
        unmatched = right = self.other
        for run in gather(frames, min(len(self.other) // 2, _MOST_GATHERED)):
            if self.how == "outer":
                keys = joined([frame[self.on] for frame in run])
                right = self._among(keys, self.other, "semi")
                unmatched = self._among(keys, unmatched, "anti")
            yield from self._join_run(run, right)
        if self.how == "outer":
            yield self.join(run[0][:0], unmatched)


@dataclass(frozen=True)
class Batch(Step):
    rows: int
    of_source: bool = False  # if so, a part may end in a short batch

    @property
    def reach(self) -> Literal["batch", "order"]:
        return "batch" if self.of_source else "order"

    def run(self, frames: Frames) -> Frames:
        return recut(frames, self.rows)


@dataclass(frozen=True)
class Shuffle(Step):
    buffer_rows: int
    batch_rows: int
    seed: int | None
    salt: tuple[int, ...] = ()
    reach = "order"

    def run(self, frames: Frames) -> Frames:
        seed: Any = np.random.SeedSequence().entropy if self.seed is None else self.seed
        return recut(shuffled(frames, self.buffer_rows, (seed, *self.salt)), self.batch_rows)
