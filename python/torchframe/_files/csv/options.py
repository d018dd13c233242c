"""The options of reading, checked before the file is opened."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from torchframe._arguments import as_flag, as_text, as_whole, misfit
from torchframe._core import DType
from torchframe._types import Names

__all__ = ["Options", "as_encoding", "as_mark"]


@dataclass(kw_only=True)
class Options:
    """Those of `read_csv`, which describes them."""

    columns: Names | None = None
    dtype: Any = None
    index_col: str | int | None = None
    sep: str | None = None
    quotechar: str | None = '"'
    encoding: str | None = None
    header: int | Literal["infer"] | None = "infer"
    names: Any = None
    skiprows: int | None = None
    skipfooter: int | None = None
    nrows: int | None = None
    skip_blank_lines: bool = True
    on_bad_lines: Literal["error", "warn", "skip", "pad"] = "error"
    strip: bool = True
    quoted_text: bool | None = None
    escape_formulas: bool = True
    na_values: Any = None
    keep_default_na: bool = True
    true_values: Any = None
    false_values: Any = None
    decimal: str | None = None
    thousands: str | None = None
    dayfirst: bool | None = None
    date_format: Any = None

    def __post_init__(self) -> None:
        self._check_marks()
        self._check_rows()
        self._check_values()
        for name in "skip_blank_lines", "strip", "escape_formulas", "keep_default_na":
            as_flag(name, getattr(self, name))
        for name in "quoted_text", "dayfirst":
            if getattr(self, name) is not None:
                setattr(self, name, as_flag(name, getattr(self, name)))

    def _check_marks(self) -> None:
        for name in "sep", "quotechar":
            if getattr(self, name) is not None:
                as_mark(name, getattr(self, name))
        if self.sep is not None and self.sep == self.quotechar:
            raise ValueError("sep and quotechar must differ")
        if self.encoding is not None:
            self.encoding = as_encoding(self.encoding)
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.thousands is not None:
            mark = as_text("thousands", self.thousands)
            if len(mark) > 1 or mark.isalnum() or mark in ("+", "-", self.decimal):
                raise ValueError(f"thousands cannot be {mark!r}; '' means that there is none")
            self.decimal = self.decimal or {",": ".", ".": ","}.get(mark)

    def _check_rows(self) -> None:
        for name in "skiprows", "skipfooter", "nrows":
            if getattr(self, name) is not None:
                setattr(self, name, as_whole(name, getattr(self, name)))
        if self.header not in ("infer", None):
            self.header = as_whole("header", self.header)
        if self.names is not None:
            if isinstance(self.names, str) or not isinstance(self.names, Iterable):
                raise misfit("names", "a list of names", self.names)
            self.names = [as_text("a name", name) for name in self.names]
            if not self.names or len(set(self.names)) < len(self.names):
                raise ValueError(f"names must be one or more distinct names, not {self.names}")
            self.header = None if self.header == "infer" else self.header
        if not isinstance(self.index_col, str | int | None) or self.index_col is True:
            raise misfit("index_col", "a name, a position or False", self.index_col)
        if self.on_bad_lines not in ("error", "warn", "skip", "pad"):
            raise ValueError(
                f"on_bad_lines must be 'error', 'warn', 'skip' or 'pad', not {self.on_bad_lines!r}"
            )
        if isinstance(self.columns, Iterable) and not isinstance(self.columns, str):
            self.columns = list(self.columns)

    def _check_values(self) -> None:
        if isinstance(self.dtype, Mapping):
            self.dtype = dict(self.dtype)
        for dtype in self.dtype.values() if isinstance(self.dtype, dict) else [self.dtype]:
            if not isinstance(dtype, DType | None):
                raise TypeError(f"dtype takes types of torchframe.dtypes, not {dtype!r}")
        if isinstance(self.na_values, Mapping):
            self.na_values = {name: _spellings(some) for name, some in self.na_values.items()}
        else:
            self.na_values = _spellings(self.na_values)
        self.true_values = _spellings(self.true_values)
        self.false_values = _spellings(self.false_values)
        if isinstance(self.date_format, Mapping):
            formats = self.date_format.items()
            self.date_format = {name: as_text("a date_format", one) for name, one in formats}
        elif self.date_format is not None:
            as_text("date_format", self.date_format)


def as_mark(name: str, value: object) -> str:
    mark = as_text(name, value)
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in "\0\r\n":
        raise ValueError(f"{name} must be one ASCII character, and no letter or digit: {mark!r}")
    return mark


def as_encoding(value: object) -> str:
    "".encode(as_text("encoding", value))  # which refuses codecs that are not for text
    return codecs.lookup(str(value)).name


def _spellings(values: object) -> frozenset[str]:
    if values is None:
        return frozenset()
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return frozenset(map(str, values if several else [values]))  # type: ignore[call-overload]
