"""Running a plan to its end, here or on a cluster, and saying how far it has come."""

import os
import sys
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from torchframe._core import DataFrame
from torchframe._first_use import import_part
from torchframe._progress import reporting
from torchframe._streams import cluster
from torchframe._streams.batches import joined
from torchframe._streams.plan import Plan, Report
from torchframe._streams.sources import IterableSource

__all__ = ["Progress", "batches", "collect", "export", "to_parquet", "watching"]

Progress = bool | Callable[[float], object] | None  # None is a bar, if the run turns out long

_PATIENCE = 2.0  # seconds
_REDRAW = 0.1


def _has_audience() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def watching(plan: Plan, progress: Progress, label: str) -> Iterator[Report | None]:
    if progress is False or (progress is None and not _has_audience()):
        yield None
        return
    with ExitStack() as stack:
        bar = reporting(
            True if progress is None else progress,
            label,
            known=not isinstance(plan.source, IterableSource),
        )
        show = None if progress is None else stack.enter_context(bar)
        due = time.monotonic() + (_PATIENCE if progress is None else 0)

        def report(fraction: float | None) -> None:
            nonlocal show, due
            if callable(progress) or time.monotonic() >= due:
                show = show or stack.enter_context(bar)
                show(fraction or 0.0)
                due = time.monotonic() + _REDRAW

        yield report
        if show:
            show(1.0)


@contextmanager
def _running(
    plan: Plan, progress: Progress, client: Any, label: str
) -> Iterator[Iterator[DataFrame]]:
    with watching(plan, progress, label) as report:
        frames = plan.run(report) if client is None else cluster.run(plan, client, report)
        with closing(frames):
            yield frames


def batches(plan: Plan, progress: Progress, client: Any) -> Generator[DataFrame, None, None]:
    with _running(plan, progress, client, "Streaming") as frames:
        yield from (frame.copy() for frame in frames if len(frame))


def collect(plan: Plan, progress: Progress, client: Any) -> DataFrame:
    with _running(plan.unbatched(), progress, client, "Collecting") as frames:
        return joined(list(frames)).copy()


def export(plan: Plan, requested_schema: object) -> object:
    import pyarrow

    plan = plan.settled()
    tables = (pyarrow.record_batch(frame) for frame in batches(plan, False, None))
    reader = pyarrow.RecordBatchReader.from_batches(pyarrow.schema(plan.model), tables)
    return reader.__arrow_c_stream__(requested_schema)


def to_parquet(
    plan: Plan,
    path: "str | os.PathLike[str]",
    options: Mapping[str, Any],
    progress: Progress,
    client: Any,
) -> None:
    import_part("_files")
    from torchframe._files import write_parquet
    from torchframe._streams.directory import write_directory

    with watching(plan, progress, "Writing") as report:
        if client is not None:
            write_directory(plan.unbatched(), path, options, client, report)
            return
        if isinstance(path, str | os.PathLike) and os.path.isdir(path):
            raise IsADirectoryError(
                f"{path} is a directory; without client=, a stream writes one file"
            )
        with closing(plan.unbatched().run(report)) as frames:
            write_parquet(frames, path, **options)
