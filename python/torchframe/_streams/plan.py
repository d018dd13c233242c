"""A source and its steps: how they run, what they need to read, and how they divide."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from torchframe._core import DataFrame
from torchframe._streams.batches import Frames
from torchframe._streams.pickling import dumps, loads
from torchframe._streams.reads import Columns
from torchframe._streams.sources import Chunks, FrameSource, Source
from torchframe._streams.steps import Batch, Conform, MapBatches, Plain, Step, run_plain

__all__ = ["Plan", "Report", "run_steps"]

Report = Callable[[float | None], object]  # with the fraction done, if that is known

# Each is up to four generators within the next, and all must fit Python's usual recursion limit.
_MOST_STAGES = 200


def run_steps(steps: Sequence[Step], frames: Frames) -> Frames:
    plain: list[Plain] = []
    for step in steps:
        if isinstance(step, Plain):
            plain.append(step)
        else:
            frames, plain = step.run(run_plain(plain, frames) if plain else frames), []
    return run_plain(plain, frames) if plain else frames


def _count_stages(steps: Sequence[Step]) -> int:
    return sum(not isinstance(step, Plain) for step in steps)


def _reported(chunks: Chunks, report: Report | None) -> Frames:
    for frame, done in chunks:
        yield frame
        if report:
            report(done)


@dataclass(frozen=True, eq=False)
class Plan:
    source: Source
    steps: tuple[Step, ...]
    model: DataFrame | None = None  # of the result, once the types are settled

    def then(self, *steps: Step) -> "Plan":
        if _count_stages(steps) and _count_stages(self.steps + steps) > _MOST_STAGES:
            raise ValueError(
                f"a stream may have at most {_MOST_STAGES} stages (joins, shuffles, batch(), "
                "map_batches() and steps whose values decide a type); do several in one "
                "map_batches()"
            )
        return Plan(self.source, self.steps + steps)

    def unbatched(self) -> "Plan":
        """For an end to which the last batches' sizes mean nothing."""
        steps = self.steps
        while steps and isinstance(steps[-1], Batch) and not steps[-1].of_source:
            steps = steps[:-1]
        return replace(self, steps=steps)

    def narrowed(self) -> tuple[tuple[Step, ...], Columns]:
        """Steps that carry no more columns than the result needs, and those to read for them."""
        steps, wanted = [], None
        for step in reversed(self.steps):
            step, wanted = step.narrowed(wanted)
            steps.append(step)
        return tuple(reversed(steps)), wanted

    def run(
        self, report: Report | None = None, *, peeking: bool = False
    ) -> Generator[DataFrame, None, None]:
        steps, columns = self.narrowed()
        with closing(self.source.read(columns, peeking)) as chunks:
            yield from run_steps(steps, _reported(chunks, report))

    def settled(self) -> "Plan":
        """Runs as far as the first batch, so that parts agree on the types wherever they run."""
        if self.model is not None:
            return self
        asking = tuple(replace(x, found=[]) if isinstance(x, Conform) else x for x in self.steps)
        with closing(Plan(self.source, asking).run(peeking=True)) as frames:
            model = next(frames)[:0]
        return Plan(self.source, tuple(map(_settle, asking)), model)

    def parts(self) -> list[int | None]:
        if any(step.reach == "stream" for step in self.steps):
            return [None]
        counted = all(step.keeps_rows for step in self.steps)
        return [rows if counted else None for rows in self.source.parts()]

    def only(self, numbers: Sequence[int]) -> "Plan":
        if not numbers:
            model = self.settled().model
            assert model is not None
            return Plan(FrameSource.of(model, 1), (), model)
        if any(step.reach == "stream" for step in self.steps):
            return self
        return replace(self, source=self.source.only(numbers))

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_plan, dumps((self.source, self.steps, self.model))


def _load_plan(*pickled: Any) -> Plan:
    return Plan(*loads(*pickled))


def _settle(step: Step) -> Step:
    if isinstance(step, Conform) and step.found:
        return replace(step, model=step.found[0], found=None)
    return replace(step, settled=True) if isinstance(step, MapBatches) else step
