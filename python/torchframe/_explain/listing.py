"""A row function's name and source, with what is to be said of each line."""

import linecache
import re
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

from torchframe._compiler import Compilation
from torchframe._compiler.blame import defined_name

__all__ = ["Line", "Listing", "of"]


class Line(NamedTuple):
    number: int  # 0 for the callable as a whole
    source: str | None
    reason: str = ""
    advice: str = ""


class Listing(NamedTuple):
    name: str
    lines: list[Line]  # of the whole source, or without that, only those with a reason

    def needs(self, marking: str) -> str:
        """The start of a sentence on a function that does not compile."""
        count = sum(1 for line in self.lines if line.reason and line.number)
        where = f" on the line{'s' * (count > 1)} {marking}" if count else ""
        return f"{self.name} needs the interpreter{where}"


def of(function: Any, compilation: Compilation) -> Listing:
    source = _source(compilation.code, function) if compilation.code else {}
    refusals = compilation.interpreted_lines
    lines = [
        Line(number, source.get(number), *refusals.get(number, ()))
        for number in sorted({*source, *refusals})
    ]
    return Listing(_name(function), lines)


def _name(function: Any) -> str:
    if type(function) is partial:
        return f"partial({_name(function.func)})"
    if type(function) is MethodType:
        return _name(function.__func__)
    return defined_name(function) or f"{type(function).__name__}(...)"


def _last_line(code: CodeType) -> int:
    """From the instructions, as the indentation says nothing of where a lambda ends."""
    ends = (end or 0 for _, end, _, _ in code.co_positions())
    inner = (_last_line(each) for each in code.co_consts if isinstance(each, CodeType))
    return max(code.co_firstlineno, *ends, *inner)


def _source(code: CodeType, function: Any) -> dict[int, str]:
    """By line, without the margin. It is empty if the file is gone, or plainly not what ran."""
    linecache.checkcache(code.co_filename)
    home = function.__globals__ if type(function) is FunctionType else {}
    has_loader = getattr(home.get("__spec__"), "loader", None)  # which can read a zipped module
    file = linecache.getlines(code.co_filename, home if has_loader else None)
    first, last = code.co_firstlineno, _last_line(code)
    texts = [text.rstrip().expandtabs(4) for text in file[first - 1 : last]]
    name = re.escape(code.co_name)
    start = r".*\blambda\b" if code.co_name == "<lambda>" else rf"\s*(@|(async\s+)?def\s+{name}\b)"
    if not 0 < first <= last <= len(file) or not re.match(start, texts[0]):
        return {}
    margin = min(len(text) - len(text.lstrip(" ")) for text in texts if text)
    return {number: text[margin:] for number, text in enumerate(texts, first)}
