import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import torchframe as ta


@pytest.mark.parametrize(("n", "d"), [(1, 1), (2, 3), (33, 1), (64, 2), (100, 50), (500, 7)])
@pytest.mark.parametrize("exponent", [1, 0.5, 1.7, 2])
def test_distances(n, d, exponent, simd, threads):
    x = np.random.default_rng(n).normal(size=(n, d)) + 1e6
    found = ta.distance_matrix(x, exponent=exponent)
    np.testing.assert_allclose(found, cdist(x, x) ** exponent, rtol=2e-15)
    np.testing.assert_array_equal(found, found.T)
    assert found.flags.writeable and found.flags.c_contiguous


def test_roots_are_correctly_rounded(simd):
    x = np.random.default_rng(0).integers(-999, 999, (90, 3))
    np.testing.assert_array_equal(
        ta.distance_matrix(x), np.sqrt(((x[:, None] - x) ** 2).sum(axis=2))
    )


def test_squares_may_be_out_of_range():
    x = [(0, 0), (3e-200, 4e-200), (5e-324, 0), (3e200, -4e200), (1, 1)]
    expected = [[math.dist(p, q) for q in x] for p in x]
    np.testing.assert_allclose(ta.distance_matrix(x), expected, rtol=1e-15)
    with pytest.raises(OverflowError, match="too large for a float"):
        ta.distance_matrix([1e308, -1e308])


@pytest.mark.parametrize(
    "x", [[10**18, 10**18 + 1, 10**18 + 5], [-(2**63), 0, 1, 2**63 - 2, 2**63 - 1]]
)
def test_long_integers_are_subtracted_exactly(x):
    assert ta.distance_matrix(x).tolist() == [[float(abs(p - q)) for q in x] for p in x]


def test_missing_rows():
    assert ta.distance_matrix([1, None, 4], nan_policy="omit").tolist() == [[0, 3], [3, 0]]
    assert ta.distance_matrix([]).shape == (0, 0)
    with pytest.raises(ValueError, match="x has a null in row 1"):
        ta.distance_matrix([1, None, 4])


def test_a_matrix_beyond_memory_is_refused():
    with pytest.raises(MemoryError, match=r"3000000 points takes 72000\.0 GB"):
        ta.distance_matrix(np.zeros(3_000_000, np.int8))
