"""A line-level sampling profiler: time, memory and copies. See docs/profiler.md."""

from torchframe._core import pause
from torchframe.prof._page import shine
from torchframe.prof._profile import Profile, load
from torchframe.prof._profiler import Profiler, lineprof

__all__ = ["Profile", "Profiler", "lineprof", "load", "load_ipython_extension", "pause", "shine"]


def load_ipython_extension(ipython: object) -> None:
    """`%load_ext torchframe.prof` calls this, which adds `%lineprof` and `%%lineprof`."""
    from torchframe.prof import _magics

    _magics.load_ipython_extension(ipython)
