"""Random Python values of every column type."""

import datetime
import random
from decimal import Decimal
from zoneinfo import ZoneInfo

from torchframe import dtypes as dt


def _integers(low, high):
    return lambda r: r.choice([low, high, r.randint(low, high), r.randint(low, high)])


def _text(r):
    return "".join(r.choices("ab \0é語🙂", k=r.choice([0, 1, 3, 9, 40])))


def _naive(r):
    return datetime.datetime(1700, 1, 1) + datetime.timedelta(microseconds=r.randrange(10**16))


def _or_none(r, make):
    return None if r.random() < 0.2 else make(r)


MAKERS = {
    dt.null: lambda r: None,
    dt.boolean: lambda r: r.random() < 0.5,
    **{getattr(dt, f"int{n}"): _integers(-(2**n) // 2, 2**n // 2 - 1) for n in (8, 16, 32, 64)},
    **{getattr(dt, f"uint{n}"): _integers(0, 2**n - 1) for n in (8, 16, 32, 64)},
    dt.float32: lambda r: r.randint(-(2**23), 2**23) / 64,
    dt.float64: lambda r: r.gauss(0, 1e9),
    dt.string: _text,
    dt.binary: lambda r: r.randbytes(r.choice([0, 2, 31, 33])),
    dt.date: lambda r: datetime.date.fromordinal(r.randint(1, 3652059)),
    dt.Timestamp("ns"): _naive,
    dt.Timestamp("us", "Asia/Tokyo"): lambda r: _naive(r).replace(tzinfo=ZoneInfo("Asia/Tokyo")),
    dt.Duration("ms"): lambda r: datetime.timedelta(milliseconds=r.randint(-(10**15), 10**15)),
    dt.Carried("tts"): lambda r: _naive(r).time().replace(microsecond=0),
    dt.Carried("d:38,3"): lambda r: Decimal(f"{r.randrange(1 - 10**38, 10**38)}E-3"),
    dt.Carried("d:76,0,256"): lambda r: Decimal(r.randrange(1 - 10**76, 10**76)),
    dt.List(dt.string): lambda r: [_or_none(r, _text) for _ in range(r.randrange(4))],
    dt.Map(dt.int8, dt.boolean): lambda r: dict.fromkeys(r.sample(range(9), r.randrange(3)), True),
    dt.Struct([("a", dt.int16), ("語", dt.List(dt.Struct([("b", dt.string)])))]): lambda r: {
        "a": _or_none(r, _integers(-9, 9)),
        "語": _or_none(r, lambda r: [_or_none(r, lambda r: {"b": _text(r)})] * r.randrange(3)),
    },
}

DTYPES = list(MAKERS)


def sample(dtype, count, *, nulls=True, seed=0):
    r, make = random.Random(seed), MAKERS[dtype]
    return [_or_none(r, make) if nulls else make(r) for _ in range(count)]
