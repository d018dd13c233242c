"""A plan on dask.distributed: one task for each part, whose results are taken in order.

Dask places the tasks, and runs one again if its worker dies. So no task depends on data that only a
worker holds, and running one twice changes nothing.
"""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar

from torchframe._arguments import misfit
from torchframe._core import DataFrame
from torchframe._exchange.common import is_instance
from torchframe._streams.batches import Frames
from torchframe._streams.pickling import dumps, loads
from torchframe._streams.plan import Plan, Report, run_steps
from torchframe._streams.reads import Columns
from torchframe._streams.sources import FrameSource, IterableSource, Source
from torchframe._streams.steps import Step

__all__ = ["each_part", "run"]

_Result = TypeVar("_Result")
_End = Callable[[int, Frames], _Result]  # given a part's number and its frames

_TASKS_A_THREAD = 2  # in flight


class _Job:
    """What all the tasks share. A worker unpickles it once, and so compiles each function once."""

    def __init__(self, steps: Sequence[Step], columns: Columns, end: _End[Any]) -> None:
        self.steps, self.columns, self.end = steps, columns, end

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_job, dumps((self.steps, self.columns, self.end))

    def run(self, number: int, source: Source) -> Any:
        chunks = source.read(self.columns)
        try:
            with closing(chunks):
                return self.end(number, run_steps(self.steps, (frame for frame, _ in chunks)))
        except Exception as error:
            error.add_note(f"In part {number} of the stream, {source}; rows count from its start.")
            raise


def _load_job(*pickled: Any) -> _Job:
    return _Job(*loads(*pickled))


def _share(job: _Job) -> _Job:
    return job


def _sources(plan: Plan) -> Iterator[tuple[Source, float | None]]:
    if isinstance(plan.source, IterableSource):
        for frame in Plan(plan.source, plan.steps[:2]).run():  # conformed, and cut into batches
            yield FrameSource.of(frame, len(frame) or 1), None
    else:
        count = len(plan.source.parts())
        for number in range(count):
            yield plan.source.only([number]), (number + 1) / count


def _submit(client: Any, *call: Any) -> Any:
    with warnings.catch_warnings():
        # The advice is to scatter, but scattered data is lost with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(*call, pure=False)


def _results(
    plan: Plan, job: _Job, client: Any, report: Report | None
) -> Generator[Any, None, None]:
    shared = _submit(client, _share, job)
    pending: deque[tuple[Any, float | None]] = deque()
    sources = enumerate(_sources(plan))
    try:
        while True:
            room = _TASKS_A_THREAD * max(1, sum(client.nthreads().values())) - len(pending)
            for _, (number, (source, done)) in zip(range(room), sources, strict=False):
                pending.append((_submit(client, _Job.run, shared, number, source), done))
            if not pending:
                return
            result, done = pending[0][0].result(), pending.popleft()[1]
            yield result
            if report:
                report(done)
    finally:
        if client.status == "running":
            client.cancel([shared, *(future for future, _ in pending)])


def _listed(_: int, frames: Frames) -> list[DataFrame]:
    return list(frames)


def _divide(plan: Plan, client: Any) -> tuple[Plan, Sequence[Step], Sequence[Step], Columns]:
    """From the first step that needs all rows in their order, the steps are this process's."""
    if not is_instance(client, "distributed", "Client"):
        raise misfit("client", "a dask.distributed Client", client)
    plan = plan.settled()
    steps, columns = plan.narrowed()
    cut = next((k for k, step in enumerate(steps) if step.reach != "batch"), len(steps))
    return plan, steps[:cut], steps[cut:], columns


def run(plan: Plan, client: Any, report: Report | None) -> Generator[DataFrame, None, None]:
    plan, theirs, ours, columns = _divide(plan, client)
    with closing(_results(plan, _Job(theirs, columns, _listed), client, report)) as parts:
        yield from run_steps(ours, (frame for part in parts for frame in part))


def each_part(
    plan: Plan, end: _End[_Result], client: Any, report: Report | None
) -> Generator[_Result, None, None]:
    """`end` of each part, on the workers; or here, of all rows, if some steps must run here."""
    plan, theirs, ours, columns = _divide(plan, client)
    if not ours:
        yield from _results(plan, _Job(theirs, columns, end), client, report)
        return
    with closing(run(plan, client, report)) as frames:
        yield end(0, frames)
