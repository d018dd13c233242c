"""bucketize against NumPy and exact comparisons, hash_bucket against xxHash, and firstx."""

import hashlib
import math
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrow_samples import INTEGERS, NATIVE, SLICES, assert_same
from torchframe import dtypes as dt
from torchframe import functional

# ---- bucketize ----


@pytest.mark.parametrize("name", ["bool", *INTEGERS, "float32", "float64"])
def test_bucketize_as_searchsorted(name, simd):
    random = np.random.default_rng(0)
    values, missing = random.integers(-120, 120, 1103).astype(name), random.random(1103) < 0.1
    column = ta.Column(pa.array(values, mask=missing))[3:]
    for count in 0, 1, 2, 7, 8, 9, 24, 25, 48, 49, 300:
        borders = np.sort(random.integers(-200, 200, count)) / 2
        for side in "left", "right":
            expected = pa.array(np.searchsorted(borders, values, side), pa.int32(), mask=missing)
            assert_same(functional.bucketize(column, borders, right=side == "right"), expected[3:])


@pytest.mark.parametrize("length", [0, 2**14, 2**14 + 1, 2**21 + 33])
def test_bucketize_at_length(length, threads):
    values = np.arange(length, dtype=np.float32) % 7
    buckets = functional.bucketize(ta.Column(values), range(7))
    assert np.array_equal(buckets.to_numpy(), values)


@pytest.mark.parametrize("dtype", [dt.int64, dt.uint64, dt.float64])
def test_bucketize_at_the_edges(dtype, simd):
    edges = [
        sign * 2**bits + near for sign in (-1, 1) for bits in (0, 53, 63, 64) for near in (-1, 0, 1)
    ]
    if dtype == dt.float64:
        values = borders = sorted([*map(float, edges), -math.inf, -0.0, 5e-324, math.inf])
    else:
        limits = np.iinfo(str(dtype))
        values = [edge for edge in edges if limits.min <= edge <= limits.max]
        borders = sorted([*edges, -math.inf, -0.5, 2.0**63, 10**400, math.inf])
    values = values * 32
    column = ta.Column(values, dtype)
    for some in borders, borders[::4]:
        left, right = (functional.bucketize(column, some, right=r) for r in (False, True))
        assert left.to_pylist() == [sum(b < value for b in some) for value in values]
        assert right.to_pylist() == [sum(b <= value for b in some) for value in values]


@pytest.mark.parametrize("count", [3, 100])
def test_nan_is_above_every_border(count, simd):
    borders = [-math.inf, *range(count - 2), math.inf]
    for right in False, True:
        assert set(functional.bucketize(ta.Column([math.nan] * 64), borders, right=right)) == {
            count
        }


def test_a_float32_meets_the_border_that_it_was_written_as():
    column = ta.Column([0.1, 0.7], dt.float32)
    assert functional.bucketize(column, [0.1, 0.7]).to_pylist() == [0, 1]
    assert functional.bucketize(column, [0.1, 0.7], right=True).to_pylist() == [1, 2]


@pytest.mark.parametrize("start", [date(1969, 12, 30), datetime(2020, 1, 1), timedelta(-1)])
def test_bucketize_times(start):
    times = [start + timedelta(days) for days in range(4)]
    column = ta.Column([*times, None])
    assert functional.bucketize(column, times[1:3]).to_pylist() == [0, 0, 1, 2, None]
    assert functional.bucketize(column, column[1:3], right=True).to_pylist() == [0, 1, 2, 2, None]
    assert functional.bucketize(column, []).to_pylist() == [0, 0, 0, 0, None]
    assert functional.bucketize(ta.Column([None]), times).to_pylist() == [None]


# ---- hash_bucket ----

# XXH64 with the seeds 0 and 2**64 - 1, computed by xxHash 0.8.4.
VECTORS = [
    ("", 0xEF46DB3751D8E999, 0x298F4C84B24F5380),
    ("a", 0xD24EC4F1A98C6E5B, 0x60C43759873ECE62),
    ("佐藤", 0xA17503145AD945F3, 0xC3546962B8751628),
    ("user_123456", 0xFA48FF6F8F01E0A7, 0x19E3B98861E75BB1),
    ("The quick brown fox jumps over the lazy dog", 0x0B242D361FDA71BC, 0x9F3D039CD26EEAFC),
    (0, 0x34C96ACDCADB1BBB, 0x60B899029D747159),
    (1, 0x9F29CB17A2A49995, 0x0CF2B890E8D9479F),
    (-1, 0x85D136ADB773C6C9, 0x1A158C94ABF6A8B1),
    (42, 0xB556806FB6D14353, 0xAC39E833C7854947),
    (2**63 - 1, 0xFF70CC60366E770C, 0x4F33F2058914EAA9),
]


@pytest.mark.parametrize("count", [1, 2, 3, 1000, 2**32, 2**32 + 1, 2**62, 2**63 - 1])
def test_the_hash_never_changes(count, simd):
    for value, first, last in VECTORS:
        column = ta.Column([value] * 21)
        assert set(functional.hash_bucket(column, count)) == {first % count}
        assert set(functional.hash_bucket(column, count, seed=2**64 - 1)) == {last % count}


def test_the_hash_of_every_length(simd):
    """The digest is of the same list, as xxHash 0.8.4 computes it."""
    data = bytes((i * 167 + 13) % 256 for i in range(400))
    column = ta.Column([data[n : 2 * n] for n in range(200)])
    hashes = [functional.hash_bucket(column[n:], 2**63 - 1, seed=n)[0] for n in range(200)]
    digest = hashlib.sha256(repr(hashes).encode()).hexdigest()
    assert digest == "56f643014ef1a897e0f8e7f7852a0b185e9d3eadb4b422d592bb577452f30232"


def test_the_hash_does_not_depend_on_the_sizes_beside_it(simd):
    texts = [bytes(range(7, 7 + size)) for size in range(40)]
    together = functional.hash_bucket(ta.Column(texts), 2**63 - 1).to_pylist()
    for text, expected in zip(texts, together, strict=True):
        assert set(functional.hash_bucket(ta.Column([text] * 9), 2**63 - 1)) == {expected}


@pytest.mark.parametrize("name", ["null", "bool", *INTEGERS, "string"])
def test_the_hash_is_that_of_the_bytes(name):
    def as_bytes(value):
        return value.encode() if name == "string" else (value % 2**64).to_bytes(8, "little")

    for cut in SLICES:
        column = ta.Column(NATIVE[name])[cut]
        raw = ta.Column([None if value is None else as_bytes(value) for value in column], dt.binary)
        buckets = functional.hash_bucket(column, 10**9)
        assert_same(buckets, functional.hash_bucket(raw, 10**9).to_arrow())
        assert [bucket is None for bucket in buckets] == [value is None for value in column]


def test_remainders_as_python(simd):
    """Of the whole hashes, which two coprime counts determine."""
    a, b, column = 2**32, 2**32 + 1, ta.Column(range(2000))
    pairs = zip(functional.hash_bucket(column, a), functional.hash_bucket(column, b), strict=True)
    hashes = [x + a * ((x - y) % b) for x, y in pairs]
    for bits in range(1, 64):
        for count in 2**bits - 1, 2**bits * 2 // 3:
            expected = [whole % count for whole in hashes]
            assert functional.hash_bucket(column, count).to_pylist() == expected


def test_the_hash_at_length(threads):
    few = ta.Column([str(n) for n in range(99)])
    rows = np.arange(2**20 + 5) % 99
    expected = functional.hash_bucket(few, 10**9).to_numpy()[rows]
    assert np.array_equal(functional.hash_bucket(few.take(rows), 10**9).to_numpy(), expected)


# ---- Lists ----


@pytest.mark.parametrize("count", [0, 1, 2, 10])
def test_firstx(count):
    column = ta.Column(NATIVE["list of structs"])[3:]
    assert functional.firstx(column, count).to_pylist() == [row and row[:count] for row in column]
    assert functional.firstx(ta.Column([None]), count).to_pylist() == [None]


def test_the_items_of_lists():
    column = ta.Column([[[7]], [[42, None], None], None, [[], [0]]])[1:]
    assert functional.bucketize(column, [1]).to_pylist() == [[[1, None], None], None, [[], [0]]]
    hashed = [[[587, None], None], None, [[], [579]]]
    assert functional.hash_bucket(column, 1000).to_pylist() == hashed


INTS, DATES = ta.Column([1, None, 3]), ta.Column([date.min])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: functional.bucketize([1], [1]), TypeError, "column must be a Column, not list"),
        (lambda: functional.bucketize(ta.Column(["a"]), [1]), TypeError, "times, not string"),
        (lambda: functional.bucketize(INTS, 3), TypeError, "borders must be a list, not int"),
        (lambda: functional.bucketize(INTS, [1, 3, 2]), ValueError, "border 2 is below"),
        (lambda: functional.bucketize(INTS, [math.nan]), ValueError, "cannot be NaN"),
        (lambda: functional.bucketize(INTS, INTS), TypeError, "a number, not NoneType"),
        (lambda: functional.bucketize(DATES, [None]), ValueError, "cannot be null"),
        (lambda: functional.bucketize(DATES, [1]), TypeError, "while reading the borders"),
        (lambda: functional.hash_bucket(ta.Column([[0.5]]), 9), TypeError, r"not List\(float64"),
        (lambda: functional.hash_bucket(INTS, 0), ValueError, "num_buckets must be at least 1"),
        (lambda: functional.hash_bucket(INTS, 1e6), TypeError, "must be an int, not float"),
        (lambda: functional.firstx(INTS, 1), TypeError, "needs lists, not int64"),
        (lambda: functional.firstx(ta.Column([[1]]), -1), ValueError, "must be at least 0"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_failed_allocations():
    column = ta.Column([[1], [None, 2], None])[1:]
    survives_failed_allocations(lambda: functional.bucketize(column, [1]))
    survives_failed_allocations(lambda: functional.hash_bucket(column, 9))
