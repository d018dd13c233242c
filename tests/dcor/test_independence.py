"""dcor_test, against exact arithmetic on the same permutations, and against its own promise."""

import math
import sys

import mpmath
import numpy as np
import pytest
from scipy import stats

import torchframe as ta
from support import exact_dcor as exact


def splitmix(state):
    while True:
        state = bits = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


def permutation(seed, number, n):
    """What a seed means. Users' p-values change if this does."""
    stream = splitmix(next(splitmix(next(splitmix(seed)) + number)))
    order, bits = list(range(n)), 0
    for i in range(n):
        other, bits = divmod((bits if i % 2 else next(stream)) * (i + 1), 2**64)
        order[i], order[other] = order[other], i
    return order


def pvalue(a, b, permutations, seed):
    """For centred matrices."""
    orders = (permutation(seed, number, len(a)) for number in range(permutations))
    observed = (a * b).sum()
    bar = observed - abs(observed) // 10**20 if a.dtype == object else observed
    return (1 + sum((a * b[np.ix_(order, order)]).sum() >= bar for order in orders)) / (
        permutations + 1
    )


def independent(n, widths, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=(n, width)) for width in widths]


@pytest.mark.parametrize("permutations", [9, 70])
@pytest.mark.parametrize("widths", [(1, 1), (1, 3), (3, 1), (4, 2), (2, 60)])
@pytest.mark.parametrize("kind", ["plain", "ties", "outliers"])
def test_permutations_are_counted_exactly(kind, widths, permutations, simd):
    x, y = independent(37, widths)
    if kind == "ties":  # many permutations then give exactly the observed statistic
        x, y = (np.tile(0.1 * (s[:, :1] > 0), s.shape[1]) for s in (x, y))
    if kind == "outliers":
        x[3], y[35], y[4] = 1e6, -1e5, 1e7
    a, b = (exact.double_centred(exact.distances(s)[0]) for s in (x, y))
    result = ta.dcor_test(x, y, permutations=permutations, seed=5)
    assert result == (ta.dcor(x, y), pvalue(a, b, permutations, 5))
    given = ta.distance_matrix(x), ta.distance_matrix(y)
    assert (
        ta.dcor_test(*given, permutations=permutations, seed=5, precomputed=True).pvalue
        == result.pvalue
    )


@pytest.mark.parametrize("permutations", [9, 70])
@pytest.mark.parametrize("widths", [(1, 1, 1), (1, 1, 2), (2, 3, 1), (3, 2, 4)])
def test_partial_permutations_are_counted_exactly(widths, permutations):
    x, y, z = independent(34, widths)
    x, y = x + z[:, :1], y + z[:, :1]
    a, b, c = (exact.u_centred(exact.distances(s)[0]) for s in (x, y, z))
    expected = pvalue(exact.without(a, c), exact.without(b, c), permutations, 2**64 - 1)
    result = ta.dcor_test(x, y, z=z, permutations=permutations, seed=2**64 - 1)
    assert result == (ta.pdcor(x, y, z), expected)


@pytest.mark.parametrize(
    ("n", "d", "permutations", "exponent"),
    [
        (300, 1, 99, 1),
        (300, 2, 99, 0.5),
        pytest.param(1100, 5, 260, 1, marks=pytest.mark.large),
        (2900, 2, 35, 1),
        (6, 2, 9000, 1),
    ],
)
def test_many_batches(n, d, permutations, exponent, threads):
    x, y = independent(n, (d, d))
    if n > 1000:
        permuted = (ta.dcor(x, y[permutation(1, k, n)]) for k in range(permutations))
        observed = ta.dcor(x, y)
        expected = (1 + sum(r >= observed for r in permuted)) / (permutations + 1)
    else:
        a, b = (exact.double_centred(ta.distance_matrix(s) ** exponent) for s in (x, y))
        expected = pvalue(a, b, permutations, 1)
    assert (
        ta.dcor_test(x, y, permutations=permutations, seed=1, exponent=exponent).pvalue == expected
    )


@pytest.mark.parametrize("permutations", [15, 999])
def test_rounding_in_a_given_matrix_breaks_no_ties(permutations):
    x = np.array([0, 0, 0, 1, 1, 1])
    groups, a = ta.distance_matrix(x), ta.distance_matrix(x + independent(6, [1])[0][:, 0] / 9)
    askew = (a + np.triu(a) * 1e-6).astype(np.float32)
    options = {"seed": 0, "precomputed": True, "permutations": permutations}
    expected = ta.dcor_test(groups, a, **options).pvalue
    assert [ta.dcor_test(groups, b, **options).pvalue for b in (askew, askew.T.copy())] == [
        expected
    ] * 2


def test_omitted_rows_take_no_part():
    x, y = independent(50, (2, 2))
    expected = ta.dcor_test(x[2:], y[2:], seed=3)
    a, b = ta.distance_matrix(x), ta.distance_matrix(y)
    x[0, 1] = y[1, 0] = a[0] = a[:, 0] = b[1] = b[:, 1] = np.nan
    assert ta.dcor_test(x, y, seed=3, nan_policy="omit") == expected
    assert ta.dcor_test(a, b, seed=3, nan_policy="omit", precomputed=True) == pytest.approx(
        expected
    )


def test_every_permutation_is_as_likely():
    """Only the identity and the reversal, 2 of 120, keep a perfect correlation."""
    x = np.arange(5)
    assert ta.dcor_test(x, x, permutations=600_000, seed=0).pvalue == pytest.approx(
        2 / 120, rel=0.04
    )


def test_without_a_seed_pvalues_vary():
    x, y = independent(30, (1, 1))
    assert len({ta.dcor_test(x, y).pvalue for _ in range(20)}) > 1


@pytest.mark.parametrize(
    ("method", "widths"),
    [
        ("permutation", (1, 1)),
        ("permutation", (3, 2)),
        ("permutation", (1, 1, 1)),
        ("t", (100, 100)),
    ],
)
def test_pvalues_are_uniform_under_independence(method, widths):
    pvalues = []
    for seed in range(1000):
        x, y, *z = independent(30, widths, seed)
        pvalues.append(ta.dcor_test(x, y, method, 199, seed, *z).pvalue)
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01


@pytest.mark.parametrize("widths", [(1, 1), (5, 5), (2, 2, 2)])
def test_chi_square_keeps_its_level(widths):
    samples = (independent(60, widths, seed) for seed in range(2000))
    pvalues = np.array(
        [ta.dcor_test(x, y, "chi2", z=z[0] if z else None).pvalue for x, y, *z in samples]
    )
    assert 0.005 < (pvalues < 0.05).mean() < 0.065  # three standard errors above the level


@pytest.mark.parametrize("noise", [100, 3, 1])
def test_tails_keep_their_digits(noise):
    n = 60
    x, y = independent(n, (4, 4))
    y = x + noise * y
    r = mpmath.mpf(exact.statistics(x, y)["bcdcor"])
    freedom = n * (n - 3) // 2 - 1
    tail = mpmath.betainc(freedom / 2, 0.5, 0, 1 - r * r, regularized=True) / 2
    expected = float(r * mpmath.sqrt(freedom / (1 - r * r))), float(tail if r > 0 else 1 - tail)
    assert ta.dcor_test(x, y, "t") == pytest.approx(expected, rel=1e-10, abs=0)
    assert noise > 1 or 0 < expected[1] < 1e-50
    expected = float(r), stats.chi2.sf(n * float(r) + 1, 1)
    assert ta.dcor_test(x, y, "chi2") == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("method", ["permutation", "t", "chi2"])
def test_a_constant_is_no_evidence(method):
    assert ta.dcor_test([1.2] * 9, range(9), method) == (0, 1)


def test_a_perfect_relation():
    x = np.arange(50)
    assert ta.dcor_test(x, 2 * x, "t") == (math.inf, 0)
    result = ta.dcor_test(x, 2 * x)
    assert (result.statistic, result.pvalue) == (1, 0.001)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "z"}, ValueError, "'permutation', 't' or 'chi2', not 'z'"),
        ({"method": "t", "z": range(9)}, ValueError, "no partial t-test"),
        ({"permutations": 0}, ValueError, "permutations must be at least 1"),
        ({"permutations": 99.5}, TypeError, "permutations must be an int"),
        ({"seed": -1}, ValueError, "seed must be at least 0"),
        ({"seed": "a"}, TypeError, "seed must be an int"),
        ({"z": range(8)}, ValueError, "x has 9 rows but z has 8"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        ta.dcor_test(range(9), range(9), **options)


def test_only_the_t_test_needs_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    assert ta.dcor_test(range(9), range(9), "chi2").pvalue < 0.01
    with pytest.raises(ImportError, match="pip install scipy"):
        ta.dcor_test(range(9), range(9), "t")
