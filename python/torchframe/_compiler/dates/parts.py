"""The datetime module's objects as nodes.

A date is its days since 1970. A timedelta and a naive datetime are microseconds, the second since
1970. A time, a `timezone` and a datetime with a zone are Collections of their parts.
"""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, NamedTuple

from torchframe._compiler.choices import node_of
from torchframe._compiler.coercions import fold, is_outside
from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.values import (
    Collection,
    Constant,
    Known,
    Scalar,
    Unsupported,
    Value,
)

__all__ = [
    "DAY",
    "FIXED",
    "ORDINAL_OF_1970",
    "PARSED",
    "SECOND",
    "Moment",
    "clock_of",
    "days_of",
    "fail",
    "folding",
    "is_missing",
    "make_time",
    "moment_of",
    "require_year",
    "shift",
    "zone_of",
]

SECOND = 10**6
DAY = 86400 * SECOND
ORDINAL_OF_1970 = date(1970, 1, 1).toordinal()

# In place of a ZoneInfo, for a `timezone`; and for one that a text may or may not have named.
FIXED, PARSED = "fixed", "parsed"

_MISSING = -(2**63)  # from an instruction whose arguments name no moment


class Moment(NamedTuple):
    """A datetime. The bit `fold` is set for the second of two times that clocks show alike."""

    wall: int
    zone: Any = None
    offset: int = -1  # from UTC, if there is a zone
    fold: int = EMPTY

    def value(self) -> Value:
        wall = Scalar(datetime, self.wall)
        if self.zone is None:
            return wall
        items: list[Value] = [wall, Scalar(timedelta, self.offset), Scalar(bool, self.fold)]
        return Collection(datetime, items, (self.zone,))

    def utc(self, graph: Graph) -> int:
        return shift(graph, "INT_SUB", self.wall, self.offset)


def moment_of(graph: Graph, value: Value) -> Moment:
    if isinstance(value, Collection):
        wall, offset, folded = (node_of(graph, item) for item in value.items)
        return Moment(wall, value.keys[0], offset, folded)
    if not isinstance(value, Known):
        return Moment(node_of(graph, value))
    known = graph.guards.pin(value)
    if known.tzinfo is None:
        raise Unsupported("a datetime with a fold but no zone")
    zone = _identify(known.tzinfo)
    wall = node_of(graph, Constant(known.replace(tzinfo=None)))
    offset = node_of(graph, Constant(known.utcoffset()))
    return Moment(wall, zone, offset, ALL if known.fold else EMPTY)


def zone_of(graph: Graph, tzinfo: Value) -> tuple[Any, int]:
    """A Moment's zone, with its offset if that is fixed."""
    if tzinfo.type is type(None):
        return None, -1
    if isinstance(tzinfo, Collection) and tzinfo.type is timezone:
        return FIXED, node_of(graph, tzinfo.items[0])
    if not isinstance(tzinfo, Known):
        raise Unsupported(f"a {tzinfo.type.__name__} as a time zone")
    zone = _identify(tzinfo.value)
    known = graph.guards.pin(tzinfo)
    return zone, node_of(graph, Constant(known.utcoffset(None))) if zone is FIXED else -1


def _identify(tzinfo: Any) -> Any:
    kind = type(tzinfo)
    if kind is timezone and not tzinfo.utcoffset(None).microseconds:
        return FIXED
    if kind.__module__ == "zoneinfo" and "from_file" not in repr(tzinfo):
        return tzinfo
    raise Unsupported(f"a time zone of this {kind.__name__}", "use zoneinfo.ZoneInfo(name)")


def days_of(graph: Graph, value: Value) -> int:
    """The day of a date or a datetime."""
    if value.type is date:
        return node_of(graph, value)
    return graph.emit("MICROS_TO_DAYS", moment_of(graph, value).wall)


def clock_of(graph: Graph, value: Value) -> int:
    """The microseconds since midnight, of a date, a datetime or a time."""
    if value.type is date:
        return graph.integer(0)
    if value.type is datetime:
        return graph.emit("MICROS_OF_DAY", moment_of(graph, value).wall)
    if isinstance(value, Collection):
        return node_of(graph, value.items[0])
    assert isinstance(value, Known)
    known = graph.guards.pin(value)
    if known.tzinfo is not None or known.fold:
        raise Unsupported("a time of day with a zone or a fold")
    return node_of(graph, Constant(datetime.combine(date(1970, 1, 1), known)))


def make_time(clock: int) -> Value:
    return Collection(time, [Scalar(int, clock)])


def shift(graph: Graph, op: str, node: int, by: int) -> int:
    """INT_ADD or INT_SUB, unless there is nothing to add."""
    return node if by == graph.integer(0) else graph.emit(op, node, by)


def folding(function: Callable[..., Any], rule: Callable[..., Value]) -> Callable[..., Value]:
    """The rule of an operator or an attribute, which calls `function` now if it can."""

    def apply(graph: Graph, *operands: Value) -> Value:
        constants = [operand for operand in operands if isinstance(operand, Constant)]
        if len(constants) == len(operands):
            return fold(function, *constants)
        return rule(graph, *operands)

    return apply


# ---- Failures ----


def fail(graph: Graph, kind: type[Exception], where: int) -> None:
    """As `graph.throw`, but keeps the mask whole if no handler waits."""
    if graph.catching:
        graph.throw(kind, where)
    else:
        graph.hand_back(where)


def is_missing(graph: Graph, node: int) -> int:
    return graph.emit("INT_EQUAL", node, graph.integer(_MISSING))


def require_year(graph: Graph, kind: type, node: int, error: type[Exception] | None = None) -> int:
    """A date or a datetime beyond Python's years raises `error`, or is handed back."""
    if error and graph.catching:
        first, last = 1 - ORDINAL_OF_1970, date.max.toordinal() - ORDINAL_OF_1970
        unit = 1 if kind is date else DAY
        graph.throw(error, is_outside(graph, node, first * unit, (last + 1) * unit - 1))
    else:
        graph.emit(f"REQUIRE_{kind.__name__.upper()}", node)
    return node
