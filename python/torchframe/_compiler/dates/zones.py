"""Datetimes with a zone: from a column, to another zone, to and from a timestamp."""

import sys
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from torchframe._compiler.choices import node_of
from torchframe._compiler.coercions import as_int, is_outside
from torchframe._compiler.dates.parts import (
    DAY,
    FIXED,
    PARSED,
    SECOND,
    Moment,
    moment_of,
    require_year,
    shift,
    zone_of,
)
from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.rules import attribute, function, method, operator
from torchframe._compiler.values import (
    NONE,
    Collection,
    Constant,
    Raises,
    Scalar,
    Unsupported,
    Value,
    describe,
    ours,
)
from torchframe._core import Column
from torchframe.dtypes import Timestamp

__all__ = ["at_wall", "depends_on_fold", "without_fold"]

_LOCAL = "the system's time zone"


def _look_up(graph: Graph, zone: Any, node: int, fold: int | None) -> int:
    """The offset at a time in UTC, or at one on the zone's clocks that has this fold."""
    from torchframe._compiler.dates.transitions import table

    return graph.emit("ZONE_OFFSET", node, immediate=table(zone, fold))


def _at_utc(graph: Graph, utc: int, zone: Any, offset: int) -> Moment:
    varies = zone not in (FIXED, PARSED)
    offset = _look_up(graph, zone, utc, None) if varies else offset
    wall = require_year(graph, datetime, shift(graph, "INT_ADD", utc, offset))
    is_first = graph.emit("INT_EQUAL", offset, _look_up(graph, zone, wall, 0)) if varies else ALL
    return Moment(wall, zone, offset, graph.negate(is_first))


def at_wall(graph: Graph, wall: int, zone: Any, offset: int, fold: int = EMPTY) -> Moment:
    """The moment at which a zone's clocks show `wall`. `offset` is that of a fixed zone."""
    if zone is None:
        graph.hand_back(fold)  # which a Scalar cannot remember
        return Moment(wall)
    if zone not in (FIXED, PARSED):
        offset = _look_up(graph, zone, wall, int(fold == ALL))
        if fold not in (ALL, EMPTY):
            offset = graph.emit("SELECT_INT", _look_up(graph, zone, wall, 1), offset, fold)
    return Moment(wall, zone, offset, fold)


def without_fold(graph: Graph, moment: Moment) -> int:
    """What the clocks show, for a result that has no place for a fold."""
    return at_wall(graph, moment.wall, None, -1, moment.fold).wall


def depends_on_fold(graph: Graph, moment: Moment) -> int:
    """Whether the zone's clocks show this time twice, or never."""
    if moment.zone in (FIXED, PARSED):
        return EMPTY
    offsets = [_look_up(graph, moment.zone, moment.wall, fold) for fold in (0, 1)]
    return graph.negate(graph.emit("INT_EQUAL", *offsets))


@operator("load", datetime)
def _load(graph: Graph, utc: int, name: str) -> Value:
    # Python compares times by the identity of their zones, so take the one that cells get.
    cell = Column([datetime(2000, 1, 1, tzinfo=UTC)], Timestamp("us", name))[0]
    return _at_utc(graph, utc, *zone_of(graph, ours(cell.tzinfo))).value()


@operator("result", datetime)
def _result(graph: Graph, value: Collection) -> Value:
    if value.keys == (PARSED,):  # perhaps no text has an offset, so blame no line
        raise Raises
    raise Unsupported("a result with a time zone", "return its fields, or replace(tzinfo=None)")


@function(timezone)
def _timezone(graph: Graph, offset: Value, name: Value | None = None) -> Value:
    if offset.type is not timedelta or (name and name.type is not str):
        raise Raises(TypeError)
    node = node_of(graph, offset)
    fraction = graph.emit("CLOCK_TO_MICROS", graph.emit("MICROS_OF_DAY", node))
    graph.hand_back(
        graph.either(is_outside(graph, node, 1 - DAY, DAY - 1), is_outside(graph, fraction, 0, 0))
    )
    return Collection(timezone, [Scalar(timedelta, node)])


operator("bool", timezone)(lambda graph, zone: Constant(True))


@attribute(datetime, "tzinfo")
def _tzinfo(graph: Graph, value: Value) -> Value:
    moment = moment_of(graph, value)
    if moment.zone in (FIXED, PARSED):
        return Collection(timezone, [Scalar(timedelta, moment.offset)])
    return ours(moment.zone)


@attribute(datetime, "fold")
def _fold(graph: Graph, value: Value) -> Value:
    return Scalar(int, as_int(graph, Scalar(bool, moment_of(graph, value).fold)))


@method(datetime, "utcoffset")
def _utcoffset(graph: Graph, value: Value, /) -> Value:
    moment = moment_of(graph, value)
    return NONE if moment.zone is None else Scalar(timedelta, moment.offset)


@method(datetime, "astimezone")
def _astimezone(graph: Graph, value: Value, /, tz: Value = NONE) -> Value:
    moment, (zone, offset) = moment_of(graph, value), zone_of(graph, tz)
    if moment.zone is None or zone is None:
        raise Unsupported(_LOCAL, "give both the datetime and astimezone() a zone")
    if zone is moment.zone and zone is not FIXED:
        return value
    if zone is FIXED and moment.zone in (FIXED, PARSED):
        without_fold(graph, moment)  # it would be kept if the zones were one object
    return _at_utc(graph, require_year(graph, datetime, moment.utc(graph)), zone, offset).value()


# ---- Timestamps ----


@method(datetime, "timestamp")
def _timestamp(graph: Graph, value: Value, /) -> Value:
    moment = moment_of(graph, value)
    if moment.zone is None:
        raise Unsupported(_LOCAL, "replace(tzinfo=UTC) first")
    return Scalar(float, graph.emit("INT_DIVIDE", moment.utc(graph), graph.integer(SECOND)))


def _from_seconds(graph: Graph, seconds: Value, /) -> Value:
    if seconds.type in (int, bool):
        node = graph.emit("INT_MUL", as_int(graph, seconds), graph.integer(SECOND))
    elif seconds.type is float:
        real = node_of(graph, seconds)
        whole = graph.emit("FLOAT_TO_INT", real)
        fraction = graph.emit("FLOAT_SUB", real, graph.emit("INT_TO_FLOAT", whole))
        micros = graph.emit("FLOAT_RINT", graph.emit("FLOAT_MUL", fraction, graph.real(1e6)))
        node = graph.emit("INT_MUL", whole, graph.integer(SECOND))
        node = graph.emit("INT_ADD", node, graph.emit("FLOAT_TO_INT", micros))
    elif seconds.type in (str, type(None)):
        raise Raises(TypeError)
    else:
        raise Unsupported(f"a {describe(seconds)} as a timestamp")
    return Scalar(datetime, require_year(graph, datetime, node))


@function(datetime.fromtimestamp)
def _fromtimestamp(graph: Graph, timestamp: Value, tz: Value = NONE) -> Value:
    zone, offset = zone_of(graph, tz)
    if zone is None:
        raise Unsupported(_LOCAL, "pass tz=UTC, or a ZoneInfo")
    return _at_utc(graph, node_of(graph, _from_seconds(graph, timestamp)), zone, offset).value()


if sys.version_info < (3, 12):  # after which it warns
    function(datetime.utcfromtimestamp)(_from_seconds)
