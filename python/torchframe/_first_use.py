"""Imports the late parts, safely among threads and across a fork.

CPython locks each module as it imports it, and a submodule before its package. Two threads that
reach one package by different doors can then deadlock, which raises in one of them or shows it a
module half made. So our imports take turns. A forked child would wait for ever for the lock of a
module that another thread was importing, so a fork waits for that import.
"""

import os
import sys
import time
from _thread import RLock, get_ident
from importlib import import_module
from types import FrameType, ModuleType

__all__ = ["import_part", "unfinished", "wait_for_imports"]

# In seconds. The thread whose turn it is may need a module that the waiting one is importing.
_PATIENCE = 20

_turn = RLock()
_held_for_fork: dict[int, bool] = {}
unfinished: list[str] = []


def import_part(name: str) -> ModuleType:
    """The module `torchframe.name`."""
    name = f"torchframe.{name}"
    module = sys.modules.get(name)
    if module and not getattr(module.__spec__, "_initializing", False):
        return module
    turn = _turn  # a child has a new one
    is_held = turn.acquire(timeout=_PATIENCE)
    try:
        unfinished.append(name)
        return import_module(name)
    finally:
        if name in unfinished:
            unfinished.remove(name)
        if is_held:
            turn.release()


def wait_for_imports() -> None:
    """For whoever uses what a module registers, which may be before that module's end."""
    if _turn.acquire(timeout=_PATIENCE):
        _turn.release()


def _is_importing_for_us(frame: FrameType | None) -> bool:
    is_import = False
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if is_import and package == "torchframe":
            return True
        is_import, frame = package == "importlib", frame.f_back
    return False


def _before_fork() -> None:
    """Libraries such as pandas are imported where they are needed, and take no turn."""
    me, deadline = get_ident(), time.monotonic() + _PATIENCE
    _held_for_fork[me] = _turn.acquire(timeout=_PATIENCE)
    while time.monotonic() < deadline and any(
        thread != me and _is_importing_for_us(frame)
        for thread, frame in sys._current_frames().items()
    ):
        time.sleep(0.005)


def _after_fork_in_parent() -> None:
    if _held_for_fork.pop(get_ident(), False):
        _turn.release()


def _after_fork_in_child() -> None:
    global _turn
    _turn = RLock()
    _held_for_fork.clear()
    unfinished.clear()


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)
