"""Every way to hold the same numbers gives the same result, and anything else a clear error."""

import array
import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import torchframe as ta
from support.arrays import Tensor, unaligned

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.integers(0, 100, (70, 3)).astype(np.float64)
VECTOR = POINTS[:, 0].copy()
Y = (VECTOR - 50) ** 2 + RANDOM.normal(size=70)
ALL = [ta.dcor, ta.dcov, ta.bcdcor, ta.bcdcov, ta.dcor_test]


class Wrapper:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


ARRAYS = {
    **{
        kind: lambda x, kind=kind: x.astype(kind)
        for kind in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 >f8 >f4 >i8 >u2 O m8[ns] M8[s] M8[D]".split()
    },
    "strided": lambda x: np.repeat(x, 3, axis=0)[::3],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "unaligned": unaligned,
    "masked": np.ma.array,
    "tensor": Tensor,
    "wrapper": Wrapper,
    "list": lambda x: x.tolist(),
    "rows": list,
    "column": ta.Column,
    "sliced column": lambda x: ta.Column(np.concatenate([x[:5], x]))[5:],
    "arrow": lambda x: pa.array(x.tolist()),
    "polars series": pl.Series,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "frame": lambda x: ta.DataFrame(x.reshape(70, -1), index=[str(i) for i in range(70)]),
}
VECTORS = {
    "series": lambda x: pd.Series(x, index=x[::-1]),
    "nullable": lambda x: pd.array(x, "Int16"),
    "array.array": lambda x: array.array("d", x),
    "generator": lambda x: (value for value in x),
    "dates": lambda x: [datetime.date(2020, 1, 1) + datetime.timedelta(days) for days in x],
    "one axis": lambda x: x[:, None],
}
MATRICES = {
    "mixed frame": lambda x: ta.DataFrame(
        {"a": x[:, 0].astype("u1"), "b": x[:, 1], "c": x[:, 2].astype(int) + 2**62}
    ),
    "dict": lambda x: dict(zip("abc", x.T, strict=True)),
    "structured": lambda x: x.view("f8,f8,f8")[:, 0],
    "table": lambda x: pa.table(dict(zip("abc", x.T, strict=True))),
    "series of arrays": lambda x: pd.Series(list(x)),
    "repeated names": lambda x: pd.DataFrame(x, columns=["a", "a", "b"]),
}


@pytest.mark.parametrize("kind", ARRAYS | VECTORS)
def test_vectors(kind):
    hold = (ARRAYS | VECTORS)[kind]
    assert ta.bcdcov(hold(VECTOR), Y) == ta.bcdcov(VECTOR, Y)
    assert ta.dcov(POINTS, hold(VECTOR)) == pytest.approx(ta.dcov(POINTS, VECTOR), rel=1e-14)


@pytest.mark.parametrize("kind", ARRAYS | MATRICES)
def test_matrices(kind):
    hold = (ARRAYS | MATRICES)[kind]
    assert ta.bcdcov(hold(POINTS), Y) == pytest.approx(ta.bcdcov(POINTS, Y), rel=1e-14)
    np.testing.assert_array_equal(ta.distance_matrix(hold(POINTS)), ta.distance_matrix(POINTS))


@pytest.mark.parametrize("kind", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_integers_do_not_wrap(kind):
    limits = np.iinfo(kind)
    x = np.array([limits.min, limits.max], kind)[(VECTOR > 50) * 1]
    expected = pytest.approx(ta.dcov(VECTOR > 50, Y) * (limits.max - limits.min) ** 0.5, rel=1e-13)
    assert ta.dcov(x, Y) == expected
    assert ta.dcov(ta.Column(x), np.column_stack([Y, 0 * Y])) == expected


def test_booleans():
    flags = VECTOR > 50
    expected = ta.dcov(flags * 1.0, Y)
    sliced = ta.Column([True] * 3 + flags.tolist())[3:]
    odd_bytes = (flags * VECTOR).astype("u1").view(bool)
    assert [ta.dcov(x, Y) for x in (flags, flags.tolist(), sliced, odd_bytes)] == [expected] * 4


def with_gap(x, row, gap=None):
    return [gap if i == row else value for i, value in enumerate(x.tolist())]


@pytest.mark.parametrize(
    "x",
    [
        np.array(with_gap(VECTOR, 7, np.nan)),
        with_gap(VECTOR.astype(int), 7),
        np.ma.array(VECTOR, mask=np.arange(70) == 7),
        pd.array(with_gap(VECTOR, 7), "Int8"),
        np.array(with_gap(VECTOR.astype(int), 7, "NaT"), "m8[s]"),
        ta.Column(with_gap(VECTOR[:, None], 7)),
        with_gap(VECTOR[:, None], 7, [None]),
        with_gap(VECTOR[:, None], 7),
    ],
)
def test_missing_values(x):
    with pytest.raises(ValueError, match=r'y has (NaN|a null) in row 7.*nan_policy="omit"'):
        ta.dcor(Y, x)
    y, kept = with_gap(Y, 0, np.nan), np.delete(np.arange(70), [0, 7])
    assert ta.bcdcov(x, y, nan_policy="omit") == ta.bcdcov(VECTOR[kept], Y[kept])
    expected = ta.pdcor(POINTS[kept], Y[kept], VECTOR[kept])
    assert ta.pdcor(POINTS, y, x, nan_policy="omit") == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    "hold", [list, iter, lambda x: np.array(x, object), lambda x: [[v, 0] for v in x]]
)
def test_a_nan_does_not_round_long_integers(hold):
    times = [17 * 10**17 + i for i in (1, 5, 2, 9, 4)]
    assert ta.dcor(hold([*times, np.nan]), [1, 5, 2, 9, 4, 0], nan_policy="omit") == 1


@pytest.mark.parametrize("function", ALL)
@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        (VECTOR[1:], {}, ValueError, "x has 69 rows but y has 70"),
        (with_gap(VECTOR, 69, np.inf), {}, ValueError, "x has inf in row 69"),
        (
            with_gap(POINTS, 2, [0, -np.inf, np.nan]),
            {"nan_policy": "omit"},
            ValueError,
            "x has -inf in row 2, column '1'",
        ),
        ([None] * 70, {"nan_policy": "omit"}, ValueError, "only 0 of 70 have no missing"),
        (VECTOR.astype(str), {}, TypeError, "x holds text"),
        (["1"] * 70, {}, TypeError, "x holds text"),
        ("1" * 70, {}, TypeError, "x is text"),
        ([1] * 69 + ["a"], {}, TypeError, "cannot read x as numbers: row 69"),
        (pd.DataFrame({"a": VECTOR, "b": "t"}), {}, TypeError, "column 'b' of x holds text"),
        ([decimal.Decimal(1)] * 70, {}, TypeError, "x"),
        (VECTOR + 1j, {}, TypeError, "complex"),
        (POINTS[:, :, None], {}, ValueError, r"not \(70, 3, 1\)"),
        (POINTS[:, :0], {}, ValueError, "x has no columns"),
        (np.float64(1), {}, ValueError, "shape"),
        (None, {}, TypeError, "cannot read x"),
        (with_gap(POINTS, 3, [1]), {}, (TypeError, ValueError), "cannot read x"),
        (ta.Column(with_gap(POINTS, 3, [1])), {}, ValueError, "lists must have one length"),
        *(
            (VECTOR, {"exponent": e}, ValueError, r"exponent .* \(0, 2\]")
            for e in (0, -1, 2.01, np.nan)
        ),
        (VECTOR, {"exponent": "1"}, TypeError, "exponent must be a number"),
        (VECTOR, {"exponent": 1j}, TypeError, "exponent must be a number"),
        (VECTOR, {"nan_policy": "drop"}, ValueError, "'raise' or 'omit', not 'drop'"),
        (VECTOR, {"device": "gpu"}, ta.DeviceError, "GPU"),
        (VECTOR, {"progress": "yes"}, TypeError, "progress must be"),
        (POINTS, {"precomputed": True}, ValueError, "x must be a square .* 70 by 3"),
    ],
)
def test_bad_input(function, x, options, error, message):
    with pytest.raises(error, match=message):
        function(x, Y, **options)


@pytest.mark.parametrize(("function", "least"), [(ta.dcor, 2), (ta.dcor_test, 2), (ta.bcdcor, 4)])
def test_too_few_rows(function, least):
    for n in range(least):
        with pytest.raises(ValueError, match=f"at least {least} rows, but x has {n}"):
            function([1.0, 2.0, 3.0][:n], np.arange(n))


GIVEN = ta.distance_matrix(POINTS), ta.distance_matrix(Y)


@pytest.mark.parametrize("hold", [np.asfortranarray, ta.DataFrame, pd.DataFrame, np.ndarray.tolist])
def test_precomputed(hold):
    found = ta.pdcor(
        hold(GIVEN[0]), GIVEN[1], abs(VECTOR[:, None] - VECTOR).astype("u1"), precomputed=True
    )
    assert found == pytest.approx(ta.pdcor(POINTS, Y, VECTOR), abs=1e-14)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_rounding_is_not_asymmetry(kind):
    a = GIVEN[0].astype(kind)
    a[3, 50], a[8, 8] = np.nextafter(a[3, 50], 0), -4e-16
    assert ta.dcor(a, GIVEN[1], precomputed=True) == pytest.approx(ta.dcor(POINTS, Y))


@pytest.mark.parametrize("nan_policy", ["raise", "omit"])
@pytest.mark.parametrize(
    ("entries", "value", "message"),
    [
        ((69, 2), 1, "y is not symmetric: between points 2 and 69"),
        ((2, 3), GIVEN[0][2, 3] + 1e-6, "y is not symmetric"),
        ((40, 40), 1, "y has 1 on its diagonal, in row 40"),
        (([1, 50], [50, 1]), -1, "y has -1 between points 1 and 50"),
        (([1, 50], [50, 1]), np.inf, "y has inf between points 1 and 50"),
        (([1, 50], [50, 1]), np.nan, "y has NaN or a null between points 1 and 50"),
    ],
)
def test_matrices_that_are_not_distances(entries, value, message, nan_policy):
    b = GIVEN[0].copy()
    b[entries] = value
    with pytest.raises(ValueError, match=message):
        ta.dcor(GIVEN[1], b, precomputed=True, nan_policy=nan_policy)
