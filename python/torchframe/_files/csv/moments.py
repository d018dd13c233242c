"""Dates and timestamps. Most are rewritten in ISO 8601, and then cast."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from torchframe import dtypes as dt
from torchframe._core import Column
from torchframe._files.csv.notations import (
    FIRST_FEW,
    Ambiguous,
    Notation,
    Reading,
    first_reading,
    first_true,
    map_text,
)

__all__ = ["DateHabits", "Formatted", "Moments", "looks_like_date"]

# From the narrowest.
_TYPES = [dt.date, *(dt.Timestamp(u, zone) for zone in (None, "UTC") for u in ("us", "ns"))]

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}

_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d(?::\d\d(?::\d\d(?:\.\d+)?)?)?(?:Z|[-+]\d\d:\d\d)?)?", re.A
)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]|年)(\d\d?)(?:\2|月)(\d\d?)日?(.*)", re.A)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(.*)", re.A)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_DAY_MONTH = re.compile(
    _WEEKDAY + r"(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([A-Za-z]{3,9})\.?,?[-/ ]?(\d{4}|\d\d)(.*)", re.A
)
_MONTH_DAY = re.compile(
    _WEEKDAY + r"([A-Za-z]{3,9})\.?[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{4})(.*)", re.A
)
_CLOCK = re.compile(
    r"(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?"
    r"[ \u202f]?([AaPp][Mm])? ?(?:(Z|UTC|GMT)|([-+]\d\d):?(\d\d)?)?",
    re.A,
)


def looks_like_date(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in (_YEAR_FIRST, _YEAR_LAST, _DAY_MONTH, _MONTH_DAY))


def _clock_in_iso(text: str) -> str:
    if not text:
        return ""
    found = _CLOCK.fullmatch(text)
    if not found:
        raise ValueError
    hours, minutes, seconds, fraction, half, utc, offset, offset_minutes = found.groups("")
    hour = int(hours)
    if half:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + (12 if half[0] in "Pp" else 0)
    zone = "Z" if utc else f"{offset}:{offset_minutes or '00'}" if offset else ""
    return f" {hour:02}:{minutes}:{seconds or '00'}.{fraction or '0'}{zone}"


@dataclass(frozen=True)
class Moments(Notation):
    """With `dayfirst` None, 03/04/2021 is not read, but 03.04.2021 is: points follow days."""

    dayfirst: bool | None
    short_years: bool = False  # whether 21 is 2021, and 69 is 1969
    is_fixed: bool = False  # so the type cannot widen, and a midnight counts as a date

    def in_iso(self, text: Column) -> Column:
        dayfirst, short_years = self.dayfirst, self.short_years

        def rewrite(cell: str) -> str:
            if _ISO.fullmatch(cell):
                return cell
            if found := _YEAR_FIRST.fullmatch(cell):
                year, month, day, rest = found[1], int(found[3]), int(found[4]), found[5]
            elif found := _YEAR_LAST.fullmatch(cell):
                year, month, day, rest = found[4], int(found[3]), int(found[1]), found[5]
                if found[2] != "/" and len(found[1] + found[3] + year) < 6:
                    raise ValueError  # 1.2.10 is a version
                if dayfirst is None and found[2] != ".":
                    raise ValueError
                if dayfirst is False:
                    month, day = day, month
            elif found := _DAY_MONTH.fullmatch(cell):
                year, day, rest = found[3], int(found[1]), found[4]
                month = _MONTHS.get(found[2].lower(), 0)
            elif found := _MONTH_DAY.fullmatch(cell):
                year, day, rest = found[3], int(found[2]), found[4]
                month = _MONTHS.get(found[1].lower(), 0)
            else:
                raise ValueError
            if len(year) == 2:
                if not short_years:
                    raise ValueError
                year = ("20" if year < "69" else "19") + year
            return f"{year}-{month:02}-{day:02}{_clock_in_iso(rest)}"

        return map_text(text, rewrite)

    def convert(self, text: Column) -> Column:
        iso = self.in_iso(text)
        if self.is_fixed and self.dtype == dt.date:
            iso = iso.cast(dt.Timestamp("s"))
        return iso.cast(self.dtype)

    def pyarrow_agrees(self, decimal: str) -> bool:
        return True

    def fixed(self) -> Self:
        return replace(self, is_fixed=True)


@dataclass(frozen=True)
class Formatted(Notation):
    """As `strptime` reads them."""

    format: str

    @classmethod
    def of(cls, format: str, dtype: dt.DType | None = None) -> "Formatted":
        fields = set(re.findall("%(.)", format))
        clock = dt.Timestamp("us", "UTC" if "z" in fields else None)
        return cls(dtype or (clock if fields & set("HIMSfcXz") else dt.date), format)

    def convert(self, text: Column) -> Column:
        format = self.format

        def in_utc(cell: str) -> datetime:
            return datetime.strptime(cell, format).astimezone(UTC).replace(tzinfo=None)

        if "%z" in format:
            naive = map_text(text, in_utc, dt.Timestamp("us"))
            read = naive.cast(dt.int64).cast(dt.Timestamp("us", "UTC"))
        else:
            read = map_text(text, lambda cell: datetime.strptime(cell, format), dt.Timestamp("us"))
        try:
            return read.cast(self.dtype)
        except TypeError as error:
            raise TypeError(f"date_format {format!r} does not give {self.dtype}: {error}") from None


@dataclass(frozen=True)
class DateHabits:
    """What is known of whether a file writes the day before the month."""

    told: bool | None
    shown: bool | None  # by some column, which speaks for those that do not

    @classmethod
    def of(cls, dayfirst: bool | None, samples: list[list[str]]) -> Self:
        dates = (_YEAR_LAST.fullmatch(cell) for cells in samples for cell in cells)
        pairs = [
            (int(one[1]), int(one[3]))
            for one in dates
            if one and len(one[4]) == 4 and one[2] != "."
        ]
        orders = {a > 12 for a, b in pairs if min(a, b) <= 12 < max(a, b) <= 31}
        return cls(dayfirst, orders.pop() if len(orders) == 1 else None)

    def guess(self, values: Column, final: bool, dtype: dt.DType | None = None) -> Reading | None:
        for short_years in False, True:
            way = Moments(dtype or dt.date, self.told, short_years, is_fixed=dtype is not None)
            reading = _narrowest(way, values)
            if not reading and self.told is None:
                reading = self._either_order(way, values, final)
            if reading:
                return reading
        return None

    def notation_for(self, dtype: dt.DType, values: Column, final: bool) -> Notation:
        """If none reads them all, the one that gets furthest."""
        if reading := self.guess(values, final, dtype):
            return reading[0]
        orders = (True, False) if self.told is None else (self.told,)
        ways = [Moments(dtype, order, is_fixed=True) for order in orders]
        return max(ways, key=lambda way: way.first_misfit(values))

    def _either_order(self, way: Moments, values: Column, final: bool) -> Reading | None:
        days, months = (_narrowest(replace(way, dayfirst=order), values) for order in (True, False))
        if not days or not months:
            return days or months
        if self.shown is not None:
            return days if self.shown else months
        differing = days[1] != months[1]
        harmless = not differing.any()  # as on 01/01/2021
        if final and harmless:
            return days
        row = first_true(~values.is_null() if harmless else differing)
        question = "may have the day or the month first; pass dayfirst=True or dayfirst=False"
        raise Ambiguous(row, values[row], question, harmless)


def _narrowest(way: Moments, values: Column) -> Reading | None:
    """It widens the type unless that is fixed, and rewrites the values only once."""
    if way.is_fixed:
        return first_reading([way], values)
    with suppress(ValueError):
        way.in_iso(values.head(FIRST_FEW))
        iso = way.in_iso(values)
        for dtype in _TYPES:
            with suppress(ValueError, OverflowError):
                return replace(way, dtype=dtype), iso.cast(dtype)
    return None
