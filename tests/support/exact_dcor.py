"""The distance statistics from their definitions, in integers and fractions."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np

TOLERANCE = 1e-12


def as_integers(sample):
    """The points, exactly, as a matrix of Python ints; and the power of two that divides them."""
    if isinstance(sample, np.ndarray):
        values = sample.ravel().tolist()
    else:
        values = [value for point in sample for value in np.ravel(point).tolist()]
    ratios = [value.as_integer_ratio() for value in values]
    scale = max(below for _, below in ratios)
    integers = np.array([above * (scale // below) for above, below in ratios], object)
    return integers.reshape(len(sample), -1), scale


def powers(values, exponent, scale):
    """(value / scale) ** exponent as ints, with 100 bits to spare, and what divides those."""
    spare = 100 + max(values.flat).bit_length()
    if exponent == 1:
        return values, Fraction(scale)
    if exponent == 0.5:
        roots = np.frompyfunc(math.isqrt, 1, 1)(values << 2 * spare)
        return roots, Fraction(math.isqrt(scale << 2 * spare))
    with mpmath.workprec(2 * spare):
        raised = {v: int(mpmath.ldexp(mpmath.mpf(v) ** exponent, spare)) for v in set(values.flat)}
        unit = mpmath.ldexp(mpmath.mpf(scale) ** exponent, spare)
    return np.frompyfunc(raised.get, 1, 1)(values), int(unit.man) * Fraction(2) ** int(unit.exp)


def distances(sample, exponent=1, precomputed=False):
    """A matrix of ints, and what divides it."""
    points, scale = as_integers(sample)
    if precomputed:
        return powers(points, exponent, scale)
    return powers(((points[:, None] - points) ** 2).sum(axis=2), exponent / 2, scale**2)


def double_centred(a):
    """Times n²."""
    n, rows = len(a), a.sum(axis=1)
    return n * n * a - n * (rows[:, None] + rows) + rows.sum()


def u_centred(a):
    """Times (n - 1) (n - 2)."""
    n, rows = len(a), a.sum(axis=1)
    centred = (n - 1) * (n - 2) * a - (n - 1) * (rows[:, None] + rows) + rows.sum()
    np.fill_diagonal(centred, 0)
    return centred


def root(fraction):
    bits = 200 + fraction.denominator.bit_length()
    return Fraction(math.isqrt(int(fraction * 4**bits)), 2**bits)


def cosine(product, first, second):
    return float(product / root(Fraction(first * second))) if first and second else 0.0


def correlation(a, b):
    return cosine((a * b).sum(), (a * a).sum(), (b * b).sum())


def statistics(x, y, exponent=1, precomputed=False):
    """dcor and dcov, both squared, and bcdcor and bcdcov. The covariances are fractions."""
    (a, a_unit), (b, b_unit) = (distances(s, exponent, precomputed) for s in (x, y))
    n, unit = len(a), a_unit * b_unit
    classic, corrected = (double_centred(a), double_centred(b)), (u_centred(a), u_centred(b))
    return {
        "dcor": correlation(*classic),
        "dcov": (classic[0] * classic[1]).sum() / unit / n**6,
        "bcdcor": correlation(*corrected),
        "bcdcov": (corrected[0] * corrected[1]).sum()
        / unit
        / ((n - 1) * (n - 2)) ** 2
        / (n * (n - 3)),
    }


def without(a, c):
    """What is left of `a` after its projection on `c`, up to a factor."""
    return a * (c * c).sum() - c * (a * c).sum() if c.any() else a


def partial(x, y, z, exponent=1):
    a, b, c = (u_centred(distances(sample, exponent)[0]) for sample in (x, y, z))
    return correlation(without(a, c), without(b, c))


def double_sum(x, y):
    """The bias-corrected correlation as the documentation writes it, term by term."""
    n = len(x)
    w = Fraction(n, n - 1)

    def centre(sample):
        a = distances(sample)[0]
        means = [Fraction(sum(row), n) for row in a]
        mean = sum(means) / n
        pairs = itertools.permutations(range(n), 2)
        return [a[i, j] + w * (mean - means[i] - means[j]) for i, j in pairs], [
            m - mean for m in means
        ]

    def v(first, second):
        entries, rows = (
            sum(p * q for p, q in zip(f, s, strict=True))
            for f, s in zip(first, second, strict=True)
        )
        return (entries - Fraction(2, n - 2) * w**2 * rows) / (n * (n - 3))

    a, b = centre(x), centre(y)
    return cosine(v(a, b), v(a, a), v(b, b))


def on_lines(x, y):
    """dcor squared and bcdcor of long vectors, by a Fenwick tree (Huo and Székely, 2016)."""
    x, y = (as_integers(sample)[0][:, 0].tolist() for sample in (x, y))
    n = len(x)

    def row_sums(values):
        sums, below, total = [0] * n, 0, sum(values)
        for rank, i in enumerate(sorted(range(n), key=values.__getitem__)):
            sums[i] = (2 * rank - n) * values[i] + total - 2 * below
            below += values[i]
        return sums

    def signed_products(u, v):
        return n * sum(p * q for p, q in zip(u, v, strict=True)) - sum(u) * sum(v)

    # Pairs that rise together add to Σ (x_i - x_j)(y_i - y_j) what the others take from it.
    ranks = {value: rank for rank, value in enumerate(sorted(set(y)), 1)}
    tree, rising = [(0, 0, 0, 0)] * (len(ranks) + 1), 0
    for p, q in sorted(zip(x, y, strict=True)):
        node = ranks[q]
        while node:
            count, xs, ys, xys = tree[node]
            rising += count * p * q - xs * q - p * ys + xys
            node &= node - 1
        node = ranks[q]
        while node < len(tree):
            count, xs, ys, xys = tree[node]
            tree[node] = (count + 1, xs + p, ys + q, xys + p * q)
            node += node & -node

    a, b = row_sums(x), row_sums(y)
    sums = [
        (2 * (2 * rising - signed_products(x, y)), a, b),
        (2 * signed_products(x, x), a, a),
        (2 * signed_products(y, y), b, b),
    ]

    def centred(row_divisor, total_divisor):
        return cosine(
            *(
                entries
                - Fraction(2 * sum(p * q for p, q in zip(u, v, strict=True)), row_divisor)
                + Fraction(sum(u) * sum(v), total_divisor)
                for entries, u, v in sums
            )
        )

    return centred(n, n * n), centred(n - 2, (n - 1) * (n - 2))
