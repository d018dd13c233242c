"""Cells as Python values, against pyarrow and the datetime module."""

import decimal
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

import torchframe as ta


def column_of(counts, kind):
    return ta.Column(pa.array(counts, f"int{kind.bit_width}").view(kind))


def test_the_calendar():
    ordinals = [*range(1, 3652059, 37), *range(693000, 732000), 3652059]
    dates = [date.fromordinal(n) for n in ordinals]
    days = [n - date(1970, 1, 1).toordinal() for n in ordinals]
    assert column_of(days, pa.date32()).to_pylist() == dates
    assert pa.array(ta.Column(dates)).view(pa.int32()).to_pylist() == days


def test_nanoseconds_are_floored():
    counts = [-1001, -1, 0, 1999, 2**63 - 1, -(2**63)]
    deltas = [timedelta(microseconds=count // 1000) for count in counts]
    assert column_of(counts, pa.duration("ns")).to_pylist() == deltas
    assert list(column_of(counts, pa.timestamp("ns"))) == [datetime(1970, 1, 1) + d for d in deltas]
    assert column_of([1999], pa.time64("ns"))[0] == time(microsecond=1)


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("UTC", UTC),
        ("-09:30", timezone(-timedelta(hours=9.5))),
        ("America/New_York", ZoneInfo("America/New_York")),
    ],
)
def test_timestamps_come_in_their_zone(name, zone):
    counts = range(1604203200, 1604221200, 1800)  # New York's clocks go back
    expected = [datetime.fromtimestamp(count, zone) for count in counts]
    assert repr(column_of(counts, pa.timestamp("s", name)).to_pylist()) == repr(expected)
    assert pa.array(ta.Column(expected)).cast("int64").to_pylist() == [c * 10**6 for c in counts]


def test_decimals_ignore_the_context():
    values = [decimal.Decimal(text) for text in ("-12345678901234567890.123", "0.000", "-0.001")]
    with decimal.localcontext(prec=2):
        assert repr(ta.Column(pa.array(values)).to_pylist()) == repr(values)


@pytest.mark.parametrize(
    ("count", "kind"),
    [
        (2932897, pa.date32()),
        (-719163, pa.date32()),
        (2**62, pa.timestamp("s")),
        (253402300799, pa.timestamp("s", "+09:00")),
        (-(2**63), pa.duration("s")),
    ],
)
def test_times_that_python_cannot_hold(count, kind):
    column = column_of([count], kind)
    with pytest.raises(OverflowError, match=f"{count} .* is beyond what Python's"):
        column[0]
    assert "<OverflowError>" in repr(column)
    assert repr(ta.DataFrame({"a": column})[0]) == "Row({'a': <OverflowError>})"


def test_an_unknown_zone():
    with pytest.raises(ValueError, match="unknown time zone 'Mars/Olympus'"):
        column_of([0], pa.timestamp("s", "Mars/Olympus"))[0]


def test_maps_that_a_dict_cannot_hold():
    with pytest.raises(ValueError, match="repeats a key"):
        ta.Column(pa.array([[(1, 2), (1, 3)]], pa.map_(pa.int8(), pa.int8())))[0]
    with pytest.raises(TypeError, match="keys are of type List"):
        ta.Column(pa.array([[([1], 2)]], pa.map_(pa.list_(pa.int8()), pa.int8())))[0]


def test_containers_are_fresh():
    column = ta.Column([{"a": [1]}])
    column[0]["a"].append(2)
    assert column[0] == {"a": [1]}
