"""The statistics against exact arithmetic, on the kinds of data that break floating point."""

import math
import os
from fractions import Fraction

import numpy as np
import pytest

import torchframe as ta
from support import exact_dcor as exact
from support.exact_dcor import TOLERANCE
from support.hard_samples import HARD, dependent, put

SEEDS = int(os.environ.get("TORCHFRAME_TEST_SEEDS", 3))


def check(x, y, **options):
    expected = exact.statistics(x, y, **options)
    assert abs(ta.dcor(x, y, **options) ** 2 - expected["dcor"]) <= TOLERANCE
    assert abs(ta.bcdcor(x, y, **options) - expected["bcdcor"]) <= TOLERANCE
    # A covariance is as accurate, as a share of the largest that it could be.
    for name, function, power in [("dcov", ta.dcov, 2), ("bcdcov", ta.bcdcov, 1)]:
        correlation = expected[name.replace("cov", "cor")]
        if correlation and Fraction(1, 10**300) ** power < abs(expected[name]) < 10 ** (
            300 * power
        ):
            share = Fraction(function(x, y, **options)) ** power / expected[name]
            assert abs((share - 1) * Fraction(correlation)) <= TOLERANCE


@pytest.mark.parametrize("exponent", [1, 0.3, 1.5, 2])
@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("kind", HARD)
def test_hard_data(kind, d, exponent):
    x, y = dependent(38, d)
    check(HARD[kind](x), y, exponent=exponent)


@pytest.mark.parametrize("seed", range(SEEDS * 20))
def test_hard_data_on_both_sides(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(37, 70))
    x, y = (
        HARD[random.choice(list(HARD))](s[:, : random.integers(1, 5)])
        for s in dependent(n, 4, seed)
    )
    check(x, y, exponent=float(random.choice([1, 1, 1, 0.5, 1.9, 2])))


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("outlier", [1e100, 1e300, -1.7976931348623157e308])
def test_the_most_extreme_outliers(outlier, d):
    x, y = dependent(12, d)
    check(put(x, {4: outlier}), y)
    check(put(x, {4: outlier, 5: outlier / 3}), y)


def test_a_range_that_floats_cannot_hold_is_refused():
    x, y = dependent(12, 2)
    with pytest.raises(OverflowError, match="outliers of x"):
        ta.bcdcor(put(x, {0: (1e300, 0), 1: (-1e300, 0)}), y)


@pytest.mark.parametrize("n", [4, 5, 31, 32, 33, 64, 65, 130])
@pytest.mark.parametrize("d", [1, 2])
def test_sizes_around_a_block(n, d, simd):
    check(*dependent(n, d, seed=n))


@pytest.mark.parametrize("d", [47, 48, 49, 96, 97, 700])
def test_many_dimensions(d, simd):
    check(*dependent(35 if d < 100 else 12, d))


@pytest.mark.parametrize("exponent", [0.01, 0.5, 0.999, 1.0001, 4 / 3, 2])
def test_exponents(exponent, simd):
    x, y = dependent(20, 2)
    check(np.round(x, 1), y * 1e-30, exponent=exponent)


@pytest.mark.parametrize("d", [1, 3])
def test_bcdcor_is_the_double_sum(d):
    x, y = dependent(25, d)
    assert abs(ta.bcdcor(x, y) - exact.double_sum(x, y)) <= 1e-14


def test_values_from_energy():
    """R's energy 1.7-12."""
    x, y = [1, 2, 3, 4, 5], [1, 2, 9, 4, 4]
    found = [f(x, y) for f in (ta.dcov, ta.dcor, ta.bcdcov, ta.bcdcor)]
    energy = [1.1593101396951553, 0.7626762424168667, 1.0666666666666662, 0.8164965809277256]
    assert found == pytest.approx(energy, abs=1e-14)
    assert ta.dcor_test(x, y, "t") == pytest.approx(
        (2.8284271247461925, 0.023710327792159758), rel=1e-13
    )


def test_two_and_three_rows():
    assert ta.dcor([1, 2], [5, -7]) == ta.dcor([[1, 1], [2, 0]], [5, -7]) == 1
    assert ta.dcov([0, 2], [0, 8]) == 2
    a, b = (exact.double_centred(exact.distances(s)[0]) for s in ([1, 2, 4], [3, 1, 2]))
    assert ta.dcor([1, 2, 4], [3, 1, 2]) ** 2 == pytest.approx(exact.correlation(a, b), abs=1e-14)


@pytest.mark.parametrize("function", [ta.dcor, ta.bcdcor])
def test_linear_relations_give_exactly_one(function):
    i = np.arange(100)
    assert function(1e9 + i, 1e9 + 3 * i) == 1
    assert function(10**18 + i, 10**18 - 3 * i) == 1
    x = dependent(200, 3)[0]
    assert function(x, x) == function(x, -4 * x[:, ::-1]) == 1


@pytest.mark.parametrize("function", [ta.dcor, ta.dcov, ta.bcdcor, ta.bcdcov])
@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("exponent", [1, 0.7])
def test_a_constant_gives_zero(function, d, exponent):
    constant, y = np.full((50, d), 1.2), dependent(50, 1)[1]
    assert function(constant, y, exponent=exponent) == function(y, constant, exponent=exponent) == 0
    assert function(constant, constant, exponent=exponent) == 0


def test_exact_independence_gives_zero():
    x, y = np.meshgrid([0.1, 0.2, 0.7, 1.3, 9.1], [0.3, 0.4, 1.1, 1.7, 2.3, 5.9])
    assert ta.dcor(x.ravel(), y.ravel()) == ta.dcov(x.ravel(), y.ravel()) == 0


def rotated(x):
    return x @ np.linalg.qr(np.random.default_rng(0).normal(size=(x.shape[1],) * 2))[0]


@pytest.mark.parametrize(
    "x",
    [
        put(np.full((40, 1), 1.2), {3: 7.7, 9: -0.1}),
        put(np.full((40, 3), 1.2), {3: (0.1, 0.7, 5)}),
        put(np.zeros((40, 2)), {3: (1, 2), 4: (-3e9, -6e9)}),
        np.eye(40) * 0.3,
        rotated(np.eye(40)),
    ],
)
def test_distances_that_centring_removes_give_zero(x):
    assert ta.bcdcor(x, dependent(40, 1)[1]) == ta.bcdcov(x, x) == 0


def test_distances_that_centring_nearly_removes():
    x, y = dependent(40, 2)
    check(np.hstack([np.eye(40), 0.03 * x]), y)
    arms = np.random.default_rng(0).integers(10**6, 10**7, 40)
    star = (arms[:, None] + arms) * (1 - np.eye(40)) + np.round(10 * ta.distance_matrix(x))
    check(star, ta.distance_matrix(y), precomputed=True)


@pytest.mark.parametrize("exponent", [1, 0.5, 2])
@pytest.mark.parametrize(
    "kind", ["plain", "tiny", "huge", "outlier", "nested outliers", "ties", "heavier tails"]
)
def test_precomputed(kind, exponent):
    x, y = dependent(36, 2)
    check(
        ta.distance_matrix(HARD[kind](x)),
        ta.distance_matrix(y),
        exponent=exponent,
        precomputed=True,
    )


@pytest.mark.parametrize("exponent", [1, 1.5])
@pytest.mark.parametrize("widths", [(1, 1, 1), (1, 1, 2), (3, 2, 1)])
@pytest.mark.parametrize("kind", ["plain", "offset", "outlier", "ties"])
def test_partial(kind, widths, exponent):
    z, x = dependent(40, 3)
    y = x + z + dependent(40, 3, seed=1)[0]
    x, y, z = (s[:, :width] for s, width in zip((x, y, HARD[kind](z)), widths, strict=True))
    assert abs(ta.pdcor(x, y, z, exponent=exponent) - exact.partial(x, y, z, exponent)) <= TOLERANCE


@pytest.mark.parametrize("d", [1, 2])
def test_partial_when_z_is_all_or_nothing(d):
    x, y = dependent(60, d)
    assert ta.pdcor(x, y, x) == ta.pdcor(x, y, 0.3 * y + 1) == 0
    assert ta.pdcor(x, y, np.ones(60)) == pytest.approx(ta.bcdcor(x, y), abs=1e-15)
    assert ta.pdcor(x, x, y) == 1


LONG = {
    "independent": lambda x, noise: (x, noise),
    "sorted": lambda x, noise: (np.sort(x), np.sort(noise)[::-1]),
    "ties": lambda x, noise: ((x > 0.1) * 0.1, np.round(x + noise / 4) * 0.7),
    "heavy tails": lambda x, noise: (1 / x, np.exp(4 * (x + noise))),
    "clusters": lambda x, noise: (
        put(1e9 + x, {0: -1e300}),
        (noise * 1e3).astype(np.int64) + 2**60 * (x > 1),
    ),
}


@pytest.mark.parametrize(
    ("kind", "n"),
    [("independent", n) for n in (256, 257, 259, 2049, 32_768, 32_771, 70_000)]
    + [(kind, 70_001) for kind in list(LONG)[1:]]
    + [pytest.param("ties", 600_000, marks=pytest.mark.large)],
)
def test_long_vectors(kind, n):
    x, y = LONG[kind](*np.random.default_rng(n).normal(size=(2, n)))
    squared, corrected = exact.on_lines(x, y)
    assert abs(ta.dcor(x, y) ** 2 - squared) <= 1e-14
    assert abs(ta.bcdcor(x, y) - corrected) <= 1e-14


def test_the_references_agree():
    x, y = (np.round(sample[:, 0], 1) for sample in dependent(50, 1))
    expected = exact.statistics(x, y)
    assert exact.on_lines(x, y) == (expected["dcor"], expected["bcdcor"])


@pytest.mark.parametrize(
    ("kind", "n"),
    [
        pytest.param("independent", 70_000, marks=pytest.mark.large),
        ("ties", 9000),
        ("heavy tails", 9000),
    ],
)
def test_long_samples_in_space(kind, n):
    """Points on a diagonal are a line, stretched."""
    x, y = LONG[kind](*np.random.default_rng(n).normal(size=(2, n)))
    diagonal = np.column_stack([x, -x])
    assert abs(ta.bcdcor(diagonal, y) - ta.bcdcor(x, y)) <= 1e-13
    assert ta.dcov(diagonal[:9000], y[:9000]) == pytest.approx(
        2**0.25 * ta.dcov(x[:9000], y[:9000]), rel=1e-10
    )


@pytest.mark.parametrize(("n", "d"), [(700, 1), (300_000, 1), (1500, 3)])
def test_threads_change_no_bit_and_variants_few(n, d, simd):
    x, y = dependent(n, d)
    before = ta.get_num_threads()
    results = set()
    for threads in (1, 2, 7, before):
        ta.set_num_threads(threads)
        results.add((ta.dcor(x, y), ta.bcdcov(x, y)))
    assert len(results) == 1
    ta._core.set_simd("baseline")
    assert results.pop() == pytest.approx((ta.dcor(x, y), ta.bcdcov(x, y)), abs=1e-14)


def test_a_covariance_beyond_floats_is_refused():
    x, y = dependent(10, 1)
    assert math.isclose(ta.dcov(x * 1e200, y * 1e200), 1e200 * ta.dcov(x, y))
    with pytest.raises(OverflowError, match="too large for a float"):
        ta.bcdcov(x * 1e200, y * 1e200)
