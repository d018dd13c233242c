"""`column.str`. Each method is a small row function, so it means just what it does in Python."""

import builtins
import re
from collections.abc import Callable
from typing import SupportsIndex

from torchframe import dtypes as dt
from torchframe._arguments import NotOfThisType, as_flag, as_integer, as_slice, as_text, misfit
from torchframe._core import Column
from torchframe._methods import with_hints

__all__ = ["StringMethods"]

_Pattern = str | re.Pattern[str]

_STRINGS = dt.List(dt.string)


def _plain(name: str, dtype: dt.DType) -> Callable[["StringMethods"], Column]:
    function = getattr(str, name)

    def method(self: "StringMethods") -> Column:
        return self._map(function, dtype)

    method.__name__, method.__qualname__ = name, f"StringMethods.{name}"
    method.__doc__ = f"`str.{name}` of each value."
    return method


@with_hints
class StringMethods:
    """Operations on a column of strings. Null gives null, and patterns are those of `re`."""

    __slots__ = ("_column",)
    __iter__ = None  # or __getitem__ would make it an endless sequence

    def __init__(self, column: Column) -> None:
        if column.dtype not in (dt.string, dt.null):
            hint = "; lists have .list" if isinstance(column.dtype, dt.List) else ""
            raise NotOfThisType(f".str needs a column of strings, not of {column.dtype}{hint}")
        self._column = column

    def _map(self, function: Callable[[str], object], dtype: dt.DType = dt.string) -> Column:
        result: Column = self._column.map(function, dtype=dtype, na_action="ignore")
        return result

    isalnum = _plain("isalnum", dt.boolean)
    isalpha = _plain("isalpha", dt.boolean)
    isascii = _plain("isascii", dt.boolean)
    isdecimal = _plain("isdecimal", dt.boolean)
    isdigit = _plain("isdigit", dt.boolean)
    islower = _plain("islower", dt.boolean)
    isnumeric = _plain("isnumeric", dt.boolean)
    isspace = _plain("isspace", dt.boolean)
    istitle = _plain("istitle", dt.boolean)
    isupper = _plain("isupper", dt.boolean)

    capitalize = _plain("capitalize", dt.string)
    casefold = _plain("casefold", dt.string)
    lower = _plain("lower", dt.string)
    swapcase = _plain("swapcase", dt.string)
    title = _plain("title", dt.string)
    upper = _plain("upper", dt.string)

    # ---- Positions ----

    def length(self) -> Column:
        """The number of code points."""
        return self._map(builtins.len, dt.int64)

    len = length

    def get(self, i: SupportsIndex) -> Column:
        """The character at position `i`, or null if there is none."""
        at = as_integer("i", i)
        stop = None if at in (-1, 2**63 - 1) else at + 1
        return self._map(lambda s: s[at:stop] or None)

    def slice(
        self,
        start: SupportsIndex | None = None,
        stop: SupportsIndex | None = None,
        step: SupportsIndex | None = None,
    ) -> Column:
        """`s[start:stop:step]` of each value."""
        cut = as_slice(start, stop, step)
        first, last, stride = cut.start, cut.stop, cut.step
        return self._map(lambda s: s[first:last:stride])

    def __getitem__(self, key: SupportsIndex | builtins.slice) -> Column:
        return self.slice(key.start, key.stop, key.step) if type(key) is slice else self.get(key)

    # ---- Literal text ----

    def startswith(self, pat: str | tuple[str, ...]) -> Column:
        """Whether each value starts with this text, or with one of these."""
        prefixes = _texts("pat", pat)
        return self._map(lambda s: s.startswith(prefixes), dt.boolean)

    def endswith(self, pat: str | tuple[str, ...]) -> Column:
        """Whether each value ends with this text, or with one of these."""
        suffixes = _texts("pat", pat)
        return self._map(lambda s: s.endswith(suffixes), dt.boolean)

    def find(self, sub: str) -> Column:
        """The first position of this text, or -1."""
        sub = as_text("sub", sub)
        return self._map(lambda s: s.find(sub), dt.int64)

    def rfind(self, sub: str) -> Column:
        """The last position of this text, or -1."""
        sub = as_text("sub", sub)
        return self._map(lambda s: s.rfind(sub), dt.int64)

    def strip(self, to_strip: str | None = None) -> Column:
        """Removes whitespace, or any of these characters, from both ends."""
        characters = _text_or_none("to_strip", to_strip)
        return self._map(lambda s: s.strip(characters))

    def lstrip(self, to_strip: str | None = None) -> Column:
        """Removes whitespace, or any of these characters, from the start."""
        characters = _text_or_none("to_strip", to_strip)
        return self._map(lambda s: s.lstrip(characters))

    def rstrip(self, to_strip: str | None = None) -> Column:
        """Removes whitespace, or any of these characters, from the end."""
        characters = _text_or_none("to_strip", to_strip)
        return self._map(lambda s: s.rstrip(characters))

    def removeprefix(self, prefix: str) -> Column:
        """Removes this text from the start, where it is there."""
        prefix = as_text("prefix", prefix)
        return self._map(lambda s: s.removeprefix(prefix))

    def removesuffix(self, suffix: str) -> Column:
        """Removes this text from the end, where it is there."""
        suffix = as_text("suffix", suffix)
        return self._map(lambda s: s.removesuffix(suffix))

    def zfill(self, width: SupportsIndex) -> Column:
        """Pads with zeros, after any sign."""
        size = as_integer("width", width)
        return self._map(lambda s: s.zfill(size))

    def ljust(self, width: SupportsIndex, *, fillchar: str = " ") -> Column:
        """Pads at the end."""
        size, fill = as_integer("width", width), _character("fillchar", fillchar)
        return self._map(lambda s: s.ljust(size, fill))

    def rjust(self, width: SupportsIndex, *, fillchar: str = " ") -> Column:
        """Pads at the start."""
        size, fill = as_integer("width", width), _character("fillchar", fillchar)
        return self._map(lambda s: s.rjust(size, fill))

    def center(self, width: SupportsIndex, *, fillchar: str = " ") -> Column:
        """Pads at both ends."""
        size, fill = as_integer("width", width), _character("fillchar", fillchar)
        return self._map(lambda s: s.center(size, fill))

    def split(
        self, pat: _Pattern | None = None, *, n: SupportsIndex = -1, regex: bool = False
    ) -> Column:
        """Lists of the parts between whitespace, a text or a pattern; from at most `n` cuts."""
        most = _limit(n)
        if as_flag("regex", regex) or isinstance(pat, re.Pattern):
            pattern, most = _compile(pat, 0), _limit_for_re(most)
            return self._map(lambda s: pattern.split(s, most), _STRINGS)
        separator = _separator(pat)
        return self._map(lambda s: s.split(separator, most), _STRINGS)

    def rsplit(self, pat: str | None = None, *, n: SupportsIndex = -1) -> Column:
        """Like `split`, with the cuts counted from the end."""
        separator, most = _separator(pat), _limit(n)
        return self._map(lambda s: s.rsplit(separator, most), _STRINGS)

    # ---- Patterns ----

    def contains(
        self, pat: _Pattern, *, regex: bool = True, case: bool = True, flags: int = 0
    ) -> Column:
        """Whether the pattern matches anywhere. With `regex=False` it is literal text."""
        sought = _sought(pat, regex, case, flags)
        if isinstance(sought, str):
            return self._map(lambda s: sought in s, dt.boolean)
        return self._map(lambda s: sought.search(s) is not None, dt.boolean)

    def match(self, pat: _Pattern, *, case: bool = True, flags: int = 0) -> Column:
        """Whether the pattern matches at the start."""
        pattern = _compile(pat, flags, case)
        return self._map(lambda s: pattern.match(s) is not None, dt.boolean)

    def fullmatch(self, pat: _Pattern, *, case: bool = True, flags: int = 0) -> Column:
        """Whether the pattern matches the whole value."""
        pattern = _compile(pat, flags, case)
        return self._map(lambda s: pattern.fullmatch(s) is not None, dt.boolean)

    def count(self, pat: _Pattern, *, case: bool = True, flags: int = 0) -> Column:
        """The number of matches."""
        pattern = _compile(pat, flags, case)
        if pattern.groups > 1:  # findall would make tuples
            return self._map(lambda s: pattern.subn("", s)[1], dt.int64)
        return self._map(lambda s: len(pattern.findall(s)), dt.int64)

    def findall(self, pat: _Pattern, *, case: bool = True, flags: int = 0) -> Column:
        """Lists of all matches, or of the pattern's group if it has one."""
        pattern = _compile(pat, flags, case)
        if pattern.groups > 1:
            raise ValueError(
                f"pat has {pattern.groups} groups, and findall takes one at most; "
                "write the others as (?:...)"
            )
        return self._map(lambda s: pattern.findall(s), _STRINGS)

    def extract(
        self, pat: _Pattern, *, group: int | str | None = None, case: bool = True, flags: int = 0
    ) -> Column:
        """A group of the first match, or null. By default the only group, or else the match."""
        pattern = _compile(pat, flags, case)
        number = _group(pattern, group)
        return self._map(lambda s: found[number] if (found := pattern.search(s)) else None)

    def replace(
        self,
        pat: _Pattern,
        repl: str | Callable[[re.Match[str]], str],
        *,
        regex: bool = True,
        n: SupportsIndex = -1,
        case: bool = True,
        flags: int = 0,
    ) -> Column:
        """Replaces the first `n` matches, as `re.sub` does. With `regex=False` both are literal."""
        sought, most = _sought(pat, regex, case, flags), _limit(n)
        if isinstance(sought, str):
            text = as_text("repl", repl)
            return self._map(lambda s: s.replace(sought, text, most))
        if not regex:
            repl = as_text("repl", repl).replace("\\", r"\\")
        elif not callable(repl):
            repl = as_text("repl", repl)
            sought.sub(repl, "")  # raises for a bad template, even if there are no rows
        most = _limit_for_re(most)
        return self._map(lambda s: sought.sub(repl, s, most))


def _text_or_none(name: str, value: object) -> str | None:
    return None if value is None else as_text(name, value)


def _texts(name: str, value: object) -> str | tuple[str, ...]:
    if isinstance(value, tuple):
        return tuple(as_text(f"each item of {name}", item) for item in value)
    if not isinstance(value, str):
        raise misfit(name, "a str or a tuple of them", value)
    return as_text(name, value)


def _character(name: str, value: object) -> str:
    if len(text := as_text(name, value)) != 1:
        raise ValueError(f"{name} must be one character, not {text!r}")
    return text


def _separator(pat: object) -> str | None:
    if (separator := _text_or_none("pat", pat)) == "":
        raise ValueError("pat cannot be empty; None splits at whitespace")
    return separator


def _limit(n: object) -> int:
    return max(as_integer("n", n), -1)


def _limit_for_re(most: int) -> int:
    """For `re`, 0 means every match and -1 means none: the reverse of `str`."""
    return {-1: 0, 0: -1}.get(most, most)


def _compile(pat: object, flags: object, case: object = True) -> re.Pattern[str]:
    options = as_integer("flags", flags) | (0 if as_flag("case", case) else re.IGNORECASE)
    if not isinstance(pat, re.Pattern):
        return re.compile(as_text("pat", pat), options)
    if not isinstance(pat.pattern, str):
        raise TypeError("pat must be a pattern of str, not of bytes")
    if options:
        raise ValueError("case and flags cannot change a compiled pattern; give them to re.compile")
    return pat


def _sought(pat: object, regex: object, case: object, flags: object) -> _Pattern:
    """A pattern, or literal text where that will do."""
    if as_flag("regex", regex):
        return _compile(pat, flags, case)
    text = as_text("with regex=False, pat", pat)
    if as_flag("case", case) and not as_integer("flags", flags):
        return text
    return _compile(re.escape(text), flags, case)


def _group(pattern: re.Pattern[str], group: object) -> int:
    if group is None:
        if pattern.groups > 1:
            raise ValueError(f"pat has {pattern.groups} groups; choose one with group=")
        return pattern.groups
    named = isinstance(group, str)
    number = pattern.groupindex.get(str(group), -1) if named else as_integer("group", group)
    if not 0 <= number <= pattern.groups:
        raise ValueError(f"pat has no group {group!r}")
    return number
