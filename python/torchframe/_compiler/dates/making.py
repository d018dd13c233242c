"""Dates, datetimes and times from their fields."""

from datetime import date, datetime, time
from functools import partial

import numpy as np

from torchframe._compiler.choices import node_of
from torchframe._compiler.coercions import as_int, fold, is_outside
from torchframe._compiler.dates.fields import CLOCK_FIELDS, DATE_FIELDS, field
from torchframe._compiler.dates.parts import (
    ORDINAL_OF_1970,
    clock_of,
    days_of,
    fail,
    is_missing,
    make_time,
    moment_of,
    require_year,
    zone_of,
)
from torchframe._compiler.dates.zones import at_wall
from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.rules import function, method
from torchframe._compiler.values import (
    NONE,
    NUMPY,
    PLAIN,
    Constant,
    Raises,
    Scalar,
    Unsupported,
    Value,
    describe,
    ours,
)

__all__: list[str] = []

_ZERO = Constant(0)
_EPOCH = [Constant(1970), Constant(1), Constant(1)]


def _require_ints(graph: Graph, fields: list[Value]) -> None:
    for position, value in enumerate(fields):
        if value.type in (int, bool, np.int64):
            continue
        if value.type not in PLAIN - NUMPY:
            raise Unsupported(f"a {describe(value)} as a field of a date")
        for earlier in fields[:position]:
            _require_small(graph, earlier)
        raise Raises(TypeError)


def _require_small(graph: Graph, value: Value) -> None:
    """Beyond a C int, Python raises OverflowError before it looks further."""
    graph.hand_back(is_outside(graph, as_int(graph, value), -(2**31), 2**31 - 1))


def _constants(fields: list[Value]) -> list[Constant] | None:
    constants = [value for value in fields if isinstance(value, Constant)]
    return constants if len(constants) == len(fields) else None


def _combine(graph: Graph, of_date: list[Value], of_clock: list[Value]) -> tuple[int, int]:
    """The day and the clock. Either list may be empty, and its node is then of no use."""
    _require_ints(graph, of_date + of_clock)
    nodes, invalid = [], EMPTY
    for op, kind, fields, before in (
        ("DATE_OF_FIELDS", date, of_date, []),
        ("TIME_OF_FIELDS", datetime, of_clock, _EPOCH),
    ):
        try:
            known = _constants(fields)
            node = node_of(graph, fold(kind, *before, *known)) if known else None
        except Raises:
            node = None
        if node is None and fields:
            node = graph.emit(op, *[as_int(graph, value) for value in fields])
            invalid = graph.either(invalid, is_missing(graph, node))
        nodes.append(node or graph.integer(0))
    fail(graph, ValueError, invalid)
    return nodes[0], nodes[1]


def _fold_bit(value: Value) -> int:
    if (
        not isinstance(value, Constant)
        or value.type not in (int, bool)
        or value.value not in (0, 1)
    ):
        raise Unsupported("a fold that is not the constant 0 or 1")
    return ALL if value.value else EMPTY


@function(date)
def _date(graph: Graph, year: Value, month: Value, day: Value) -> Value:
    if known := _constants([year, month, day]):
        return fold(date, *known)
    return Scalar(date, _combine(graph, [year, month, day], [])[0])


@function(time)
def _time(
    graph: Graph,
    hour: Value = _ZERO,
    minute: Value = _ZERO,
    second: Value = _ZERO,
    microsecond: Value = _ZERO,
) -> Value:
    return make_time(_combine(graph, [], [hour, minute, second, microsecond])[1])


@function(datetime)
def _datetime(
    graph: Graph,
    year: Value,
    month: Value,
    day: Value,
    hour: Value = _ZERO,
    minute: Value = _ZERO,
    second: Value = _ZERO,
    microsecond: Value = _ZERO,
    tzinfo: Value = NONE,
) -> Value:
    fields = [year, month, day, hour, minute, second, microsecond]
    zone, offset = zone_of(graph, tzinfo)
    if known := _constants(fields):
        naive = fold(datetime, *known)
    else:
        naive = Scalar(
            datetime, graph.emit("DAYS_TO_MICROS", *_combine(graph, fields[:3], fields[3:]))
        )
    return naive if zone is None else at_wall(graph, node_of(graph, naive), zone, offset).value()


@function(datetime.combine)
def _from_halves(graph: Graph, day: Value, clock: Value, /, tzinfo: Value = NONE) -> Value:
    if day.type not in (date, datetime) or clock.type is not time:
        if {day.type, clock.type} <= PLAIN | {time}:
            raise Raises(TypeError)
        raise Unsupported(f"combine() of {describe(day)} and {describe(clock)}")
    wall = graph.emit("DAYS_TO_MICROS", days_of(graph, day), clock_of(graph, clock))
    return at_wall(graph, wall, *zone_of(graph, tzinfo)).value()


def _fromordinal(kind: type[date], graph: Graph, ordinal: Value, /) -> Value:
    if isinstance(ordinal, Constant):
        return fold(kind.fromordinal, ordinal)
    _require_ints(graph, [ordinal])
    if graph.catching:
        _require_small(graph, ordinal)
    days = graph.emit("INT_SUB", as_int(graph, ordinal), graph.integer(ORDINAL_OF_1970))
    require_year(graph, date, days, ValueError)
    return Scalar(
        kind, days if kind is date else graph.emit("DAYS_TO_MICROS", days, graph.integer(0))
    )


def _iso_day(year: int, week: int, day: int) -> date:
    """Compiled in place of `date.fromisocalendar`. January 4 is always in the first week."""
    anchor = date(year, 1, 4)
    found = date.fromordinal(anchor.toordinal() - anchor.isoweekday() + 7 * (week - 1) + day)
    if not 1 <= day <= 7 or found.isocalendar().year != year:
        raise ValueError
    return found


@function(date.fromisocalendar)
def _fromisocalendar(graph: Graph, year: Value, week: Value, day: Value) -> Value:
    if any(value.type is not int for value in (year, week, day)):
        raise Raises
    graph.hand_back(is_outside(graph, as_int(graph, year), 1, 9999))  # the error varies by version
    _require_small(graph, week)
    _require_small(graph, day)
    return graph.call(ours(_iso_day), [year, week, day])


# ---- replace ----


def _replaced(
    graph: Graph, value: Value, names: dict[str, str], given: list[Value | None]
) -> list[Value]:
    """All the fields of this group, or none if none is given."""
    if not any(given):
        return []
    return [new or field(name, graph, value) for name, new in zip(names, given, strict=True)]


@method(date, "replace")
def _replace_date(
    graph: Graph,
    value: Value,
    /,
    year: Value | None = None,
    month: Value | None = None,
    day: Value | None = None,
) -> Value:
    fields = _replaced(graph, value, DATE_FIELDS, [year, month, day])
    return _date(graph, *fields) if fields else value


@method(datetime, "replace")
def _replace_datetime(
    graph: Graph,
    value: Value,
    /,
    year: Value | None = None,
    month: Value | None = None,
    day: Value | None = None,
    hour: Value | None = None,
    minute: Value | None = None,
    second: Value | None = None,
    microsecond: Value | None = None,
    tzinfo: Value | None = None,
    *,
    fold: Value | None = None,
) -> Value:
    moment = moment_of(graph, value)
    zone, offset = zone_of(graph, tzinfo) if tzinfo else (moment.zone, moment.offset)
    folded, wall = _fold_bit(fold) if fold else moment.fold, moment.wall
    of_date = _replaced(graph, value, DATE_FIELDS, [year, month, day])
    of_clock = _replaced(graph, value, CLOCK_FIELDS, [hour, minute, second, microsecond])
    if of_date or of_clock:
        days, clock = _combine(graph, of_date, of_clock)
        days = days if of_date else days_of(graph, value)
        wall = graph.emit("DAYS_TO_MICROS", days, clock if of_clock else clock_of(graph, value))
    return at_wall(graph, wall, zone, offset, folded).value()


for _kind in (date, datetime):
    function(_kind.fromordinal)(partial(_fromordinal, _kind))
