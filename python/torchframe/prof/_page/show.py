"""Puts the page in front of the user, in a notebook or in a browser."""

import os
import sys
from typing import TYPE_CHECKING

from torchframe.prof._model import Recording
from torchframe.prof._page.document import render

if TYPE_CHECKING:
    from torchframe.prof._profile import Profile

__all__ = ["shine"]

# Without allow-same-origin, the page and the notebook cannot reach each other.
_FRAME = (
    '<iframe title="Profile" sandbox="allow-scripts" srcdoc="{}" style="box-sizing: border-box; '
    'width: 100%; height: 680px; border: 1px solid #8884; border-radius: 6px"></iframe>'
)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _show_inline(page: str) -> None:
    import html

    forms = {"text/html": _FRAME.format(html.escape(page)), "text/plain": "<profile page>"}
    sys.modules["IPython.display"].display(forms, raw=True)


def _has_desktop() -> bool:
    """Without one, webbrowser would hand the terminal to a browser that runs no scripts."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform == "darwin" or any(map(os.environ.get, signs))


def _show_in_browser(page: str) -> None:
    import tempfile
    import webbrowser
    from pathlib import Path

    descriptor, path = tempfile.mkstemp(prefix="profile-", suffix=".html")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(page)
    print(f"The profile is in {path}", file=sys.stderr)
    if _has_desktop():
        webbrowser.open(Path(path).as_uri())


def shine(profile: "Profile") -> None:
    """Explore a profile: inline in a notebook, and elsewhere from a temporary file in a browser."""
    recording = getattr(profile, "_recording", None)
    if not isinstance(recording, Recording):
        raise TypeError(
            "shine takes a Profile, as from lineprof(f), load(path) or a Profiler's .profile, "
            f"not {type(profile).__name__}"
        )
    show = _show_inline if _in_notebook() else _show_in_browser
    show(render(recording))
