"""strptime and fromisoformat in row functions, and casts from text, against CPython's.

The input is a format on the first line, and then a text on each.
"""

import functools
import warnings
from datetime import date, datetime, timedelta, timezone

import torchframe as ta
from support.oracle import outcome
from torchframe import dtypes as dt

FORMATS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.%f%z",
    "%Y%m%d%H%M%S",
    "%d/%m/%y %I:%M %p",
    "%a, %d %b %Y %H:%M %z",
    "%A %B %d %Y",
    "%Y年%j %%",
    "%y%m%d",
    "%M%S%f",
]
ISO = """
2021-03-04
20210304
2021-W09-4
2021-03-04T05
2021-03-04 05:06Z
2021-03-04T05:06:07.123456789-09
2021-03-04T050607,5+0530
9999-12-31 23:59:59.999
0001-01-01T00:00:00+00:00:01"""


def seeds():
    moments = [
        datetime(2020, 2, 29, 23, 59, 59, 120000, timezone(timedelta(hours=-5, minutes=-30))),
        datetime(1968, 12, 31, 0, 1, 2, 3, timezone(timedelta(0))),
    ]
    texts = ["\n".join([format, *(at.strftime(format) for at in moments)]) for format in FORMATS]
    return [text.encode() for text in [*texts, ISO, ISO.replace("-", "")]]


def spelling(parse):
    """As text, which shows the offset and lets naive and aware results share a column."""

    def spell(text):
        try:
            return parse(text).isoformat()
        except ValueError:
            return None

    return spell


ISO_READERS = [spelling(date.fromisoformat), spelling(datetime.fromisoformat)]


@functools.lru_cache(64)
def reader_of(format):
    read = spelling(lambda text: datetime.strptime(text, format))
    read.__code__ = read.__code__.replace()  # plans are cached by code, and only a few for each
    return read


def check(data):
    format, *texts = data.decode(errors="ignore").split("\n")
    column = ta.Column(texts, dt.string)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for read in [reader_of(format)] if format else ISO_READERS:
            wanted = [outcome(read, text) for text in texts]
            got = outcome(lambda read=read: column.map(read, compile="always").to_pylist())
            if not isinstance(got, ta.CompileError):
                errors = [each for each in wanted if isinstance(each, Exception)]
                assert repr(got) == repr(errors[0] if errors else wanted)
    for row, text in enumerate([] if format else texts[:12]):
        for dtype, kind in [
            (dt.date, date),
            (dt.Timestamp("us"), datetime),
            (dt.Timestamp("ns", "UTC"), datetime),
        ]:
            try:
                got = column[row : row + 1].cast(dtype)
            except (ValueError, OverflowError):
                continue  # a cast reads only the common forms
            assert got[0] == kind.fromisoformat(text), (text, dtype)
