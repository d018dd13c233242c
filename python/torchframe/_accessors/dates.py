"""`column.dt`. Each member is a small row function, under the name that pandas has for it."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from torchframe import dtypes as dt
from torchframe._arguments import NotOfThisType
from torchframe._core import Column, DataFrame
from torchframe._methods import with_hints

__all__ = ["DateMethods"]

_DATES, _TIMESTAMPS, _DURATIONS = ("dates",), ("timestamps",), ("durations",)
_CALENDAR = _DATES + _TIMESTAMPS

_EPOCH = datetime(1970, 1, 1)
_UNITS = {
    "D": timedelta(days=1),
    "h": timedelta(hours=1),
    "min": timedelta(minutes=1),
    "s": timedelta(seconds=1),
    "ms": timedelta(milliseconds=1),
    "us": timedelta(microseconds=1),
}
_ISO_DATE = dt.Struct([(name, dt.int32) for name in ("year", "week", "day")])


@with_hints
class DateMethods:
    """Operations on a column of dates, timestamps or durations. Null gives null.

    A timestamp is read on the clocks of its zone, and nanoseconds are cut off.
    """

    __slots__ = ("_column", "_kind")

    def __init__(self, column: Column) -> None:
        dtype = column.dtype
        if isinstance(dtype, dt.Timestamp | dt.Duration):
            (self._kind,) = _TIMESTAMPS if isinstance(dtype, dt.Timestamp) else _DURATIONS
        elif dtype in (dt.date, dt.null):
            self._kind = "dates" if dtype == dt.date else "nulls"
        else:
            advice = "; parse them with map(datetime.fromisoformat)" * (dtype == dt.string)
            raise NotOfThisType(
                f".dt needs a column of dates, timestamps or durations, not of {dtype}{advice}"
            )
        self._column = column

    def _require(self, name: str, kinds: tuple[str, ...]) -> None:
        if self._kind not in (*kinds, "nulls"):
            raise NotOfThisType(
                f".dt.{name} needs a column of {' or '.join(kinds)}, not of {self._column.dtype}"
            )

    def _map(
        self,
        name: str,
        kinds: tuple[str, ...],
        function: Callable[[Any], object],
        dtype: dt.DType = dt.int32,
    ) -> Column:
        self._require(name, kinds)
        result: Column = self._column.map(function, dtype=dtype, na_action="ignore")
        return result

    # ---- The calendar ----

    @property
    def year(self) -> Column:
        """From 1 to 9999."""
        return self._map("year", _CALENDAR, lambda t: t.year)

    @property
    def quarter(self) -> Column:
        """From 1 to 4."""
        return self._map("quarter", _CALENDAR, lambda t: (t.month + 2) // 3)

    @property
    def month(self) -> Column:
        """From 1 to 12."""
        return self._map("month", _CALENDAR, lambda t: t.month)

    @property
    def day(self) -> Column:
        """The day of the month, from 1."""
        return self._map("day", _CALENDAR, lambda t: t.day)

    @property
    def day_of_week(self) -> Column:
        """Monday is 0 and Sunday is 6."""
        return self._map("day_of_week", _CALENDAR, lambda t: t.weekday())

    @property
    def day_of_year(self) -> Column:
        """From 1 to 366."""
        return self._map("day_of_year", _CALENDAR, lambda t: t.timetuple().tm_yday)

    weekday = dayofweek = day_of_week
    dayofyear = day_of_year

    @property
    def date(self) -> Column:
        """The dates, without the time of day."""
        if self._kind == "dates":
            return self._column
        return self._map("date", _CALENDAR, lambda t: t.date(), dt.date)

    def isocalendar(self) -> DataFrame:
        """A frame of the ISO 8601 `year`, `week` and `day`, of which Monday is 1."""
        self._require("isocalendar", _CALENDAR)
        frame: DataFrame = self._column.map(_iso_date, dtype=_ISO_DATE, na_action="ignore")
        return frame

    def strftime(self, date_format: str) -> Column:
        """Each value as text, by Python's `strftime`."""
        if not isinstance(date_format, str):
            raise TypeError(f"date_format must be a str such as '%Y-%m-%d', not {date_format!r}")
        return self._map("strftime", _CALENDAR, lambda t: t.strftime(date_format), dt.string)

    # ---- The clock ----

    @property
    def hour(self) -> Column:
        """From 0 to 23."""
        return self._map("hour", _TIMESTAMPS, lambda t: t.hour)

    @property
    def minute(self) -> Column:
        """From 0 to 59."""
        return self._map("minute", _TIMESTAMPS, lambda t: t.minute)

    @property
    def second(self) -> Column:
        """From 0 to 59."""
        return self._map("second", _TIMESTAMPS, lambda t: t.second)

    @property
    def microsecond(self) -> Column:
        """From 0 to 999,999."""
        return self._map("microsecond", _TIMESTAMPS, lambda t: t.microsecond)

    def floor(self, freq: str | timedelta) -> Column:
        """Rounds down to a multiple of `freq`, such as "D" or "15min"; timestamps count from 1970.

        Where clocks go back, a result is on its value's side of the change. A result that they
        skip raises ValueError.
        """
        self._require("floor", _TIMESTAMPS + _DURATIONS)
        step, dtype = _step(freq), self._column.dtype
        if not isinstance(dtype, dt.Timestamp | dt.Duration):
            return self._column
        tick = _UNITS.get(dtype.unit, _UNITS["us"])
        if step % tick and tick % step:
            raise ValueError(f"freq {freq!r} is not a whole number of the unit of {dtype}")
        if isinstance(dtype, dt.Duration):
            floored = self._map("floor", _DURATIONS, lambda d: d - d % step, dt.Duration("us"))
        else:
            function = _floor_in_zone(step) if dtype.tz else lambda t: t - (t - _EPOCH) % step
            floored = self._map("floor", _TIMESTAMPS, function, dt.Timestamp("us"))
        if floored.dtype == dtype:
            return floored
        try:
            return Column(floored.to_arrow().cast(self._column.to_arrow().type))
        except ValueError:
            raise OverflowError(f"a value rounds down to less than {dtype} can hold") from None

    # ---- Durations ----

    @property
    def days(self) -> Column:
        """The whole days, rounded down: an hour ago is -1."""
        return self._map("days", _DURATIONS, lambda d: d.days, dt.int64)

    @property
    def seconds(self) -> Column:
        """The whole seconds beyond `days`, from 0 to 86,399."""
        return self._map("seconds", _DURATIONS, lambda d: d.seconds)

    @property
    def microseconds(self) -> Column:
        """The microseconds beyond `days` and `seconds`."""
        return self._map("microseconds", _DURATIONS, lambda d: d.microseconds)

    def total_seconds(self) -> Column:
        """The whole length, in seconds."""
        return self._map("total_seconds", _DURATIONS, lambda d: d.total_seconds(), dt.float64)


def _iso_date(value: datetime) -> tuple[int, int, int]:
    year, week, day = value.isocalendar()
    return year, week, day


def _step(freq: object) -> timedelta:
    if isinstance(freq, timedelta):
        step = timedelta(freq.days, freq.seconds, freq.microseconds)
        if step != freq:
            raise ValueError(f"freq must be a whole number of microseconds, not {freq!r}")
    elif not isinstance(freq, str):
        raise TypeError(f"freq must be a str such as '15min', or a timedelta, not {freq!r}")
    elif (match := re.fullmatch(r"([0-9]{0,9})(\w+)", freq)) and match[2] in _UNITS:
        step = int(match[1] or 1) * _UNITS[match[2]]
    else:
        raise ValueError(
            f"unknown freq {freq!r}; use one of {', '.join(_UNITS)}, or a multiple such as '15min'"
        )
    if step <= timedelta(0):
        raise ValueError(f"freq must be positive, not {freq!r}")
    return step


def _floor_in_zone(step: timedelta) -> Callable[[Any], datetime]:
    """The function gives a naive time in UTC, since compiled code returns none with a zone."""

    def floor(value: Any) -> datetime:
        first = value - (value.replace(tzinfo=None, fold=0) - _EPOCH) % step
        second = first.replace(fold=1)
        if first.utcoffset() < second.utcoffset():
            raise ValueError(f"{value} rounds down to a time that the clocks of its zone skip")
        in_utc: datetime = (second if value.fold else first).astimezone(UTC)
        return in_utc.replace(tzinfo=None)

    return floor
