"""Take, filter and slices against Python's lists and NumPy."""

import random
from itertools import compress

import numpy as np
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.samples import DTYPES, sample
from torchframe import dtypes as dt

every_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=repr)


def check(column, expected, dtype):
    assert column.dtype == dtype
    assert column.to_pylist() == expected
    assert column.null_count == sum(value is None for value in expected)


@every_dtype
@pytest.mark.parametrize("nulls", [False, True])
def test_filter_of_sliced_columns_and_masks(dtype, nulls, simd):
    r = random.Random(1)
    values = sample(dtype, 2700, nulls=nulls)
    whole = ta.Column(values, dtype)
    for length in (0, 1, 4, 63, 64, 65, 128, 1025, 2600):
        for share in (0, 0.03, 0.5, 0.97, 1):
            start, mask_start = r.randrange(70), r.randrange(70)
            mask = [r.random() < share for _ in range(mask_start + length)]
            if nulls and share < 1:
                mask = [None if r.random() < 0.1 else keep for keep in mask]
            kept = whole[start : start + length][ta.Column(mask, dt.boolean)[mask_start:]]
            check(kept, list(compress(values[start:], mask[mask_start:])), dtype)


@every_dtype
def test_take_of_sliced_columns(dtype):
    r = random.Random(2)
    values = sample(dtype, 300)
    column, values = ta.Column(values, dtype)[13:280], values[13:280]
    for count in (0, 1, 64, 65, 700):
        positions = [r.randrange(-len(values), len(values)) for _ in range(count)]
        check(column.take(positions), [values[i] for i in positions], dtype)


@every_dtype
def test_slices(dtype):
    values = sample(dtype, 90)
    column = ta.Column(values, dtype)
    for key in np.s_[:, 5:, :-7, 70:3, 3:80:7, ::-1, -2::-9, 200:, -200:1, :: 2**70, 4:5:-1]:
        check(column[key], values[key], dtype)
        check(column[key][1:-1], values[key][1:-1], dtype)


@pytest.mark.parametrize("width", ["uint8", "int16", "float32", "int64"])
def test_filter_across_chunks(width, simd, threads):
    rng = np.random.default_rng(3)
    n = 4 * 65536 + 77
    values = rng.integers(0, 250, n).astype(width)
    # Chunks that are dense, empty, nearly empty and full lie side by side.
    mask = rng.random(n) < np.repeat([0.5, 0, 0.0002, 1, 0.5], 65536)[:n]
    assert np.array_equal(ta.Column(values)[3:][mask[3:]].to_numpy(), values[3:][mask[3:]])


def test_filter_of_a_result_too_large_for_the_cache(simd, threads):
    values = np.arange(1_500_001)
    mask = np.random.default_rng(4).random(len(values)) < 0.8
    assert np.array_equal(ta.Column(values)[mask].to_numpy(), values[mask])


@pytest.mark.parametrize("dtype", [dt.boolean, dt.binary, dt.Map(dt.int8, dt.boolean)], ids=repr)
def test_bits_and_spans_across_chunks(dtype, simd, threads):
    values = sample(dtype, 1009) * 135
    rng = np.random.default_rng(5)
    mask = rng.random(len(values)) < 0.3
    positions = rng.integers(0, len(values), 35_000)
    column = ta.Column(values, dtype)
    check(column[mask], list(compress(values, mask.tolist())), dtype)
    check(column.take(positions), [values[i] for i in positions.tolist()], dtype)


def test_a_mask_that_keeps_every_row_shares_the_values():
    column = ta.Column(range(1000))
    assert np.shares_memory(column[[True] * 1000].to_numpy(), column.to_numpy())


@every_dtype
def test_failed_allocations(dtype):
    frame = ta.DataFrame({"a": ta.Column(sample(dtype, 1200), dtype)}, index=range(1200))
    mask, none = ta.Column([True, False, None] * 400), ta.Column([False] * 1200)
    survives_failed_allocations(
        lambda: (frame[mask], frame[none], frame["a"][mask], frame.take([7, -1] * 9), frame[1::2])
    )


def test_failed_allocations_across_chunks():
    column = ta.Column(["a", None] * 20_000)
    survives_failed_allocations(lambda: column[::-1])
