"""Joins the files in assets/ and a recording into one HTML document.

The recording enters as JSON and nowhere else, and the scripts make only text nodes of it. The
page's policy holds them to that: it lets this script and this style sheet run, and nothing load.
"""

from torchframe.prof._model import Recording
from torchframe.prof._page.payload import payload

__all__ = ["render"]

_SCRIPTS = ("basics.js", "scope.js", "source.js", "flame.js", "main.js")  # they share one scope


def _asset(name: str) -> str:
    from importlib.resources import files

    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    import base64
    import hashlib

    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def render(recording: Recording) -> str:
    """The page, which any file can hold: the recording's text is escaped to ASCII."""
    import json

    style = _asset("page.css")
    script = "\n".join(map(_asset, _SCRIPTS))
    data = json.dumps(payload(recording), separators=(",", ":"), allow_nan=False)
    return _asset("page.html").format(
        style=style,
        style_digest=_digest(style),
        script=script,
        script_digest=_digest(script),
        data=data.replace("<", "\\u003c"),  # so that "</script>" and "<!--" mean nothing
    )
