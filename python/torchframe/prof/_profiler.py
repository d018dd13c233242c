"""Profiling a block, or a function."""

import os
import sys
from collections.abc import Callable
from typing import Literal, Self

from torchframe.prof import _session
from torchframe.prof._origins import is_profilers
from torchframe.prof._profile import Profile
from torchframe.prof._run import Run, check_options

__all__ = ["Profiler", "lineprof"]

_Mode = Literal["sample", "calls"]


class Profiler:
    """Profiles a `with` block: all threads, and the child processes that it starts.

    `interval` is the seconds between samples. `memory=False` measures time alone. `torture=True`
    counts every allocation and collects garbage after each line, at the cost of true times.
    `mode="calls"` counts calls, C functions' too, but slowly and with approximate lines.
    """

    def __init__(
        self,
        *,
        interval: float = 0.002,
        memory: bool = True,
        torture: bool = False,
        mode: _Mode = "sample",
    ) -> None:
        check_options(interval, memory, torture, mode)
        self._interval, self._memory, self._torture, self._mode = interval, memory, torture, mode
        self._subject: tuple[str, str] | None = None  # a title and a file, if not the caller's
        self._profile: Profile | None = None

    @property
    def profile(self) -> Profile:
        """What was measured. It is there after an exception too."""
        if self._profile is None:
            raise RuntimeError(
                "the profile is ready when the `with` block ends, in the process that began it"
            )
        return self._profile

    def __enter__(self) -> Self:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") == "contextlib":
            frame = frame.f_back
        file = frame.f_code.co_filename
        here = (
            ("", "") if is_profilers(file) else (f"{os.path.basename(file)}:{frame.f_lineno}", file)
        )
        run = Run.plan(
            frame,
            *(self._subject or here),
            interval=self._interval,
            memory=self._memory,
            torture=self._torture,
            mode=self._mode,
        )
        try:
            _session.start(run.settings)
        except BaseException:
            run.discard()
            raise
        self._run, self._profile = run, None
        return self

    def __exit__(self, *exception: object) -> None:
        if os.getpid() != self._run.pid:  # a forked child goes on recording for its parent
            return
        try:
            _session.stop()
            self._profile = Profile(self._run.read())
        finally:
            self._run.discard()


def lineprof(
    function: Callable[[], object],
    *,
    interval: float = 0.002,
    memory: bool = True,
    torture: bool = False,
    mode: _Mode = "sample",
) -> Profile:
    """Profile `function()`. Its value is the profile's `result`. The options are `Profiler`'s."""
    if not callable(function):
        raise TypeError(
            f"lineprof needs a function to call, not {type(function).__name__}: write lineprof(f) "
            "or lineprof(lambda: f(x)), not lineprof(f(x))"
        )
    profiler = Profiler(interval=interval, memory=memory, torture=torture, mode=mode)
    name = getattr(function, "__qualname__", type(function).__name__)
    profiler._subject = f"{name}()", getattr(getattr(function, "__code__", None), "co_filename", "")
    with profiler:
        result = function()
    return Profile(profiler.profile._recording, result)
