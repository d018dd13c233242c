"""Numbers, with either decimal mark and with or without groups of thousands."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa

from torchframe import dtypes as dt
from torchframe._cached import cached_property
from torchframe._core import Column
from torchframe._files.csv.notations import (
    Ambiguous,
    Notation,
    Reading,
    first_true,
    map_text,
    text_contains,
)
from torchframe._files.csv.options import Options
from torchframe._types import FLOATS, INTEGERS

__all__ = ["NumberHabits"]

_GROUP_MARKS = {decimal: other + "'’ \xa0\u202f" for decimal, other in (".,", ",.")}
_TELEPHONE = r"\+[0-9]{8}"
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，＋－", "0123456789.,+-")


def _respell(cell: str) -> str:
    """Full-width digits, and an accountant's (7.75) or 7.75-. A bare (1) may be a footnote."""
    cell = cell.translate(_FULL_WIDTH)
    if "." in cell or "," in cell:
        if cell.startswith("(") and cell.endswith(")"):
            return "-" + cell[1:-1]
        if cell.endswith("-"):
            return "-" + cell[:-1]
    return cell


def _would_round(numeral: str) -> bool:
    """Whether it is an integer that no float equals."""
    is_long = len(numeral) > 15 and numeral.lstrip("+-").isdigit()
    return is_long and int(float(numeral)) != int(numeral)


@dataclass(frozen=True)
class Numbers(Notation):
    decimal: str
    group_marks: str
    identifiers: bool = False  # whether 007 and +4930123456 are numbers
    fractions: bool = False  # whether 3.0 is an integer

    @cached_property
    def form(self) -> re.Pattern[str]:
        point, whole = re.escape(self.decimal), "[0-9]++"
        for mark in map(re.escape, self.group_marks):
            whole += f"|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+"
        if "," in self.group_marks:
            whole += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
        start = "[-+−]?" if self.identifiers else r"(?!0[0-9]|\+.* )[-+−]?"
        if self.dtype in INTEGERS:
            start = start if self.identifiers else f"(?!{_TELEPHONE})" + start
            # Until the mark of thousands is known, 1.000 could be a thousand.
            zeros = "0*" if set(self.group_marks) & set(".,") else "(?!000$)0*"
            return re.compile(f"{start}(?:{whole})" + f"(?:{point}{zeros})?" * self.fractions)
        number = f"(?:(?:{whole})(?:{point}[0-9]*+)?|{point}[0-9]++)(?:[eE][-+]?[0-9]++)?"
        return re.compile(f"{start}(?:{number}|(?i:inf|infinity|nan))")

    def in_python(self, text: Column) -> Column:
        """As numerals that `cast` takes."""
        form, decimal, marks = self.form, self.decimal, tuple(self.group_marks)
        is_whole = self.dtype in INTEGERS

        def rewrite(cell: str) -> str:
            if cell.isascii() and cell.isdigit() and cell[0] != "0":
                return cell
            if not form.fullmatch(cell):
                cell = _respell(cell)
                if not form.fullmatch(cell):
                    raise ValueError
            for mark in marks:
                cell = cell.replace(mark, "")
            cell = cell.replace("−", "-").replace(decimal, ".")
            return cell.partition(".")[0] if is_whole else cell

        return map_text(text, rewrite)

    def cast(self, numerals: Column) -> Column:
        if isinstance(self.dtype, dt.Carried):
            return Column(numerals.to_arrow().cast(pa.field(Column([], self.dtype)).type))
        guessed_float = self.dtype in FLOATS and not self.identifiers
        if guessed_float and map_text(numerals, _would_round, dt.boolean).any():
            raise ValueError
        return numerals.cast(self.dtype)

    def convert(self, text: Column) -> Column:
        return self.cast(self.in_python(text))

    def pyarrow_agrees(self, decimal: str) -> bool:
        return self.dtype in INTEGERS or (self.dtype in FLOATS and decimal == self.decimal)

    def fixed(self) -> Self:
        return replace(self, fractions=True)


@dataclass(frozen=True)
class NumberHabits:
    """What is known of how a file writes its numbers."""

    decimals: str  # the marks to try, the likelier first
    doubted: str  # those that make a column ambiguous, if both kinds of decimal mark fit it
    thousands: str | None

    @classmethod
    def of(cls, options: Options, sep: str, samples: list[list[str]]) -> Self:
        """A file has one locale, so a column that shows it speaks for those that do not."""
        shown = {mark for cells in samples if (mark := _decimal_shown(cells))}
        if options.decimal:
            decimals, doubted = options.decimal, ""
        elif sep == "," and shown == {","}:  # but "1,2" may be a list, and prove nothing
            decimals, doubted = ",.", "."
        elif sep == ",":
            decimals, doubted = "." if shown else ".,", ""
        elif len(shown) == 1:
            decimals, doubted = ".," if "." in shown else ",.", ""
        else:  # a point is a point, except among semicolons, which go with decimal commas
            decimals, doubted = ".,", ".," if sep == ";" else ","
        return cls(decimals, doubted, options.thousands)

    def guess(self, values: Column, first: str) -> Reading | None:
        readings = []
        for decimal in self.decimals:
            fits = self._notation(dt.float64, decimal).form.fullmatch(_respell(first))
            if fits and (reading := self._narrowest(values, decimal)):
                readings.append(reading)
                if not any(text_contains(values, mark) for mark in self.doubted):
                    notation, column = reading
                    if notation.dtype in INTEGERS and decimal == "," != self.decimals[0]:
                        return None  # 192.168.100.200
                    return self._wary(notation), column
        if len(readings) == 2:
            raise self._ambiguity(values)
        return readings[0] if readings else None

    def notation_for(self, dtype: dt.DType, values: Column) -> Notation:
        """The marks follow from the text alone: 1.500 is not 1500 for being asked as an int."""
        ways = [
            replace(self._notation(dt.float64, decimal), identifiers=True, fractions=True)
            for decimal in self.decimals
        ]
        fitting = [way for way in ways if way.read(values) is not None]
        if len(fitting) < 2:
            best = fitting[0] if fitting else max(ways, key=lambda way: way.first_misfit(values))
            return replace(best, dtype=dtype)
        if any(text_contains(values, mark) for mark in self.doubted):
            raise self._ambiguity(values)
        return replace(self._wary(fitting[0]), dtype=dtype)

    def _notation(self, dtype: dt.DType, decimal: str) -> Numbers:
        marks = _GROUP_MARKS[decimal] if self.thousands is None else self.thousands
        return Numbers(dtype, decimal, marks)

    def _narrowest(self, values: Column, decimal: str) -> tuple[Numbers, Column] | None:
        widest = self._notation(dt.float64, decimal)
        try:
            numerals = widest.in_python(values)
        except ValueError:
            return None
        dtypes = [dt.int64, dt.uint64]  # integers that are too long for these are identifiers
        if any(text_contains(numerals, mark) for mark in ".eEnN"):
            dtypes = [dt.float64]
        elif text_contains(values, "+") and values.str.match(_TELEPHONE).any():
            return None
        for notation in (replace(widest, dtype=dtype) for dtype in dtypes):
            with suppress(ValueError, OverflowError):
                return notation, notation.cast(numerals)
        return None

    def _wary(self, notation: Numbers) -> Numbers:
        """For values that show no mark of thousands: it refuses a later one that is doubted."""
        marks = [mark for mark in notation.group_marks if mark not in self.doubted]
        return replace(notation, group_marks="".join(marks))

    def _ambiguity(self, values: Column) -> Ambiguous:
        row = first_true(values.str.contains(f"[{self.doubted}]"))
        question = "may have a decimal mark or one of thousands; pass decimal='.' or decimal=','"
        return Ambiguous(row, values[row], question)


_FORMS = {mark: Numbers(dt.float64, mark, _GROUP_MARKS[mark]).form for mark in ".,"}


def _decimal_shown(cells: list[str]) -> str | None:
    """The decimal mark that these cells of a column must have, if they are numbers."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    fitting = [mark for mark, form in _FORMS.items() if all(map(form.fullmatch, marked))]
    if fitting == [","] and "," not in "".join(marked):
        return None  # 192.168.100.200
    return fitting[0] if len(fitting) == 1 else None
