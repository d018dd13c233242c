"""What a row function must give, worked out by CPython alone."""

import math
import re
import struct
import sys

import numpy as np

from torchframe import dtypes as dt

_DTYPES = {float: dt.float64, int: dt.int64, bool: dt.boolean}
_PLAIN = {int, str, bool, type(None)}


def bits(value):
    """A key that tells 1 from 1.0 from True, and 0.0 from -0.0. All NaNs are alike."""
    if type(value) in _PLAIN:
        return type(value), value
    if isinstance(value, (list, tuple)):
        return [bits(item) for item in value]
    if isinstance(value, dict):
        return [(key, bits(item)) for key, item in value.items()]
    if isinstance(value, float):
        return "nan" if math.isnan(value) else (value, struct.pack("d", value))
    return type(value), value


def plain(value):
    return value.item() if isinstance(value, np.generic) else value


def as_column(values):
    """The type and the values that a list of numbers and Nones must become."""
    kinds = {type(value) for value in values}
    kind = next((kind for kind in _DTYPES if kind in kinds), None)
    return _DTYPES.get(kind, dt.null), [None if v is None else kind(v) for v in values]


def outcome(function, *arguments):
    try:
        return plain(function(*arguments))
    except Exception as error:  # warnings too: the tests make them errors
        return error


def kind_of(value):
    if type(value) is int and not -(2**63) <= value < 2**63:
        return OverflowError
    return type(value)


def check_map(frame, function, *, columns=None, tiers=("always", "never"), context=""):
    """Compares map and filter with CPython, for the results and the exceptions.

    Rows are also run grouped by the type of their result, so that promotion cannot hide an int
    that should have been a float, nor the first exception the later ones.
    """
    rows = [(row,) for row in frame] if columns is None else frame[columns].to_pylist()
    expected = [outcome(function, *row) for row in rows]
    groups = {}
    for position, value in enumerate(expected):
        groups.setdefault(kind_of(value), []).append(position)
    good = [groups.pop(kind) for kind in (type(None), bool, int, float) if kind in groups]
    together = sorted(position for group in good for position in group)

    for tier in tiers:
        for positions in (*good, together):
            part = frame if len(positions) == len(frame) else frame.take(positions)
            result = part.map(function, columns=columns, compile=tier)
            dtype, values = as_column([expected[i] for i in positions])
            for i, got, wanted in zip(positions, result.to_pylist(), values, strict=True):
                assert bits(got) == bits(wanted), f"{context}\n{tier}, for {frame[i]}"
            assert result.dtype == dtype, context
        kept = part.filter(function, columns=columns, compile=tier)
        wanted = frame.take([i for i in together if expected[i]])
        assert bits(kept.to_pylist()) == bits(wanted.to_pylist()), context

    failing = [i for group in groups.values() for i in group if isinstance(expected[i], Exception)]
    if failing:
        explained = frame.take(failing * 8).explain(function, columns)
        assert explained.handed_back == 8 * len(failing), f"{context}\n{expected[failing[0]]!r}"
        first = min(failing)
        part = frame.take(sorted(together + failing))
        for tier in tiers:
            error = outcome(lambda tier=tier: part.map(function, columns=columns, compile=tier))
            assert repr(error) == repr(expected[first]), context
            position = sum(i < first for i in together)
            assert error.__notes__[-1].startswith(f"In row {position}"), context


def signature(value):
    """The types within a result, which a column would promote or refuse to mix."""
    if isinstance(value, list):
        return list, frozenset(map(signature, value))
    if isinstance(value, tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return type(value), *map(signature, items), *(value if isinstance(value, dict) else ())
    return kind_of(plain(value))


def mapped(source, function, method="map", **options):
    """The type and the bits of a result, or else the exception with the row that it names."""
    try:
        result = getattr(source, method)(function, **options)
    except Exception as error:
        return repr(error), [
            re.match(r"In row \d+", note)[0] for note in getattr(error, "__notes__", ())
        ]
    return result.dtype, bits(result.to_pylist())


def check(source, function, most_handed_back=0.0, *, compiles=True, context=""):
    """Compares compiled code with CPython, for a frame or a column and results of any type.

    Of the rows on which Python succeeds, only the share `most_handed_back` may need it. With
    `compiles=None`, lines that need the interpreter are let pass. Gives the explanation.
    """
    groups = {}
    for position, row in enumerate(source):
        groups.setdefault(signature(outcome(function, row)), []).append(position)
    errors = [kind for kind in groups if isinstance(kind, type) and issubclass(kind, Exception)]
    failing = sorted(position for kind in errors for position in groups.pop(kind))
    good = sorted(position for group in groups.values() for position in group)

    explained = source.take(good).explain(function) if good else source.explain(function)
    context = f"{context}\n{explained}"
    assert "a fault in the compiler" not in str(explained), context
    assert compiles is None or explained.compiled == compiles, context
    assert not good or explained.handed_back <= most_handed_back * len(good), context
    if failing:
        assert source.take(failing).explain(function).handed_back == len(failing), context

    for positions in (*list(groups.values())[:8], good, sorted(good + failing)):
        part = source.take(positions)
        wanted = mapped(part, function, compile="never")
        got = compiled(part, function)
        if got != wanted and len(got[1]) == len(wanted[1]) == len(part):
            for row, *pair in zip(part, got[1], wanted[1], strict=True):
                assert pair[0] == pair[1], f"{context}\nfor {row!r}"
        assert got == wanted, context
    return explained


def compiled(source, function, **options):
    """As `mapped`, from compiled code even if some lines need the interpreter."""
    got = mapped(source, function, compile="always", **options)  # this caches the program
    return mapped(source, function, **options) if "CompileError" in str(got[0]) else got


def python_calls(operation):
    """The names of the Python functions that `operation` calls, and its result."""
    calls = []

    def record(frame, event, argument):
        if event == "call":
            calls.append(frame.f_code.co_name)

    sys.setprofile(record)
    try:
        result = operation()
    finally:
        sys.setprofile(None)
    return calls[1:], result
