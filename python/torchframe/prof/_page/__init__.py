"""A profile as one self-contained web page."""

from torchframe.prof._page.document import render
from torchframe.prof._page.show import shine

__all__ = ["render", "shine"]
