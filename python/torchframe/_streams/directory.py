"""A directory of Parquet files, one from each task, that appears only when all are written."""

import os
import re
import shutil
import uuid
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from torchframe._files import write_parquet
from torchframe._streams import cluster
from torchframe._streams.batches import Frames
from torchframe._streams.plan import Plan, Report

__all__ = ["write_directory"]

_PART = re.compile(r"part-\d{8}\.parquet")


def _write_part(folder: Path, options: Mapping[str, Any], number: int, frames: Frames) -> str:
    """A second attempt replaces the first's file."""
    if not folder.is_dir():
        raise FileNotFoundError(
            f"a worker cannot see {folder.parent}; write to a shared file system"
        )
    name = f"part-{number:08}.parquet"
    write_parquet(frames, folder / name, **options)
    return name


def _check_replaceable(target: Path) -> None:
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {target}: there is no directory {target.parent}")
    if target.exists() and not target.is_dir():
        raise FileExistsError(
            f"a cluster writes a directory, and {target} is not one; remove it first"
        )
    for entry in target.iterdir() if target.is_dir() else ():
        if not (_PART.fullmatch(entry.name) and entry.is_file()):
            raise FileExistsError(
                f"{target} would be replaced, but it holds {entry.name!r}, which no stream wrote; "
                "choose another path, or remove it"
            )


def write_directory(
    plan: Plan,
    path: "str | os.PathLike[str]",
    options: Mapping[str, Any],
    client: Any,
    report: Report | None,
) -> None:
    target = Path(path).expanduser().resolve()
    _check_replaceable(target)
    stage = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex}")
    attempts, new, old = stage / "attempts", stage / "new", stage / "old"
    stage.mkdir()
    try:
        attempts.mkdir()
        new.mkdir()
        write = partial(_write_part, attempts, options)
        with closing(cluster.each_part(plan, write, client, report)) as names:
            for name in names:  # what a killed worker left half written stays behind
                (attempts / name).rename(new / name)
        _check_replaceable(target)
        if target.is_dir():
            shutil.copymode(target, new)
        if target.exists():
            target.rename(old)
        new.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        with suppress(OSError):  # a task that is still running can then add no file
            attempts.rename(stage / "abandoned")
        shutil.rmtree(stage, ignore_errors=True)
