"""The profiler of this process, and how it spreads to threads and child processes.

Each process records into a file of its own, in a folder that they share.
"""

import atexit
import contextlib
import gc
import os
import threading
import time
from types import ModuleType
from typing import Any, NamedTuple

from torchframe import _core
from torchframe.prof._imports import WhenImported
from torchframe.prof._origins import LibraryFiles

__all__ = ["Settings", "join", "start", "stop"]

# Run by a spawned child as it reads its instructions, which is before it has our sys.path.
_JOIN = """
import sys
sys.path.append(root)
try:
    from torchframe.prof import _session
    _session.join(_session.Settings(*settings))
except ImportError:
    pass
finally:
    sys.path.pop()
"""


class Settings(NamedTuple):
    folder: str
    interval: float  # 0 for the calls mode
    memory: bool
    torture: bool
    users_file: str  # wherever it lies


_running: Settings | None = None
_undo = contextlib.ExitStack()


def start(settings: Settings, *, child: bool = False) -> None:
    global _running
    if _running is not None:
        raise RuntimeError("a profiler is already running, and profilers cannot be nested")
    if not settings.interval and threading.getprofile() is not None:
        raise RuntimeError(
            "the calls mode needs the profile hook, which another tool has set for new threads; "
            "remove that, or use the sample mode"
        )
    _running = settings
    try:
        _prepare(settings)
        _core.prof_start(
            os.fsencode(f"{settings.folder}/{os.getpid()}-{time.monotonic_ns()}.spool"),
            round(settings.interval * 1e9),
            settings.memory,
            LibraryFiles(settings.users_file) if settings.torture else None,
            _older_objects(settings, child),
        )
    except BaseException:
        stop()
        raise
    _name_threads()


def stop() -> None:
    global _running
    if _running is not None:
        try:
            _name_threads()
        finally:
            _core.prof_stop()
            _running = None
            _undo.close()


def join(settings: Settings) -> None:
    """In a child process, which must run even if it cannot be profiled."""
    with contextlib.suppress(OSError, RuntimeError):
        stop()
        start(settings, child=True)


def _prepare(settings: Settings) -> None:
    leave = threading.Thread._delete  # type: ignore[attr-defined]

    def _delete(thread: threading.Thread) -> None:
        _name_thread(thread)
        _core.prof_leave()
        leave(thread)

    _replace(threading.Thread, "_delete", _delete)
    if not settings.interval:
        _replace(threading, "_profile_hook", _core.prof_join)
    if settings.memory:  # a small module, which torch imports once its libraries are loaded
        _undo.callback(WhenImported("torch.storage", lambda _: _core.prof_hook_tensors()).cancel)
    # Importing it here would put its exit function ahead of the script's.
    _undo.callback(WhenImported("multiprocessing.spawn", _invite_spawned).cancel)


def _invite_spawned(spawn: ModuleType) -> None:
    instruct = spawn.get_preparation_data

    def get_preparation_data(name: str) -> dict[str, Any]:
        return {**instruct(name), "torchframe.prof": _Invitation()}

    _replace(spawn, "get_preparation_data", get_preparation_data)


def _replace(owner: object, name: str, value: object) -> None:
    """Until the profiler stops. Whatever replaces ours in turn is left alone."""
    before = getattr(owner, name)

    def restore() -> None:
        if getattr(owner, name) is value:
            setattr(owner, name, before)

    setattr(owner, name, value)
    _undo.callback(restore)


def _older_objects(settings: Settings, child: bool) -> list[Any]:
    """Under torture they are also frozen, so that each collection visits only newer ones.

    A forked child must not touch them, or it would copy all of its parent's pages.
    """
    if settings.torture and gc.isenabled() and not child:
        gc.collect()
    older = gc.get_objects() if settings.memory and not child else []
    # Python 3.12 starts with a few hundred frozen. More are the script's, and must stay frozen.
    if settings.torture and gc.get_freeze_count() < 1000:
        gc.freeze()
        _undo.callback(gc.unfreeze)
    return older


class _Invitation:
    def __reduce__(self) -> tuple[Any, ...]:
        if _running is None:
            return bool, ()
        root = __file__.rsplit(os.sep, 3)[0]
        return exec, (_JOIN, {"root": root, "settings": tuple(_running)})


def _name_threads() -> None:
    for thread in threading.enumerate():
        _name_thread(thread)


def _name_thread(thread: threading.Thread) -> None:
    own = thread.ident == threading.get_ident()  # whose native_id may be from before a fork
    number = threading.get_native_id() if own else thread.native_id
    _core.prof_name_thread(number or 0, thread.name.encode(errors="replace"))


def _after_fork_in_child() -> None:
    if _running is not None:
        join(_running)


atexit.register(stop)
os.register_at_fork(
    before=_core.prof_rest, after_in_parent=_core.prof_resume, after_in_child=_after_fork_in_child
)
