"""Frames of 10,000 columns through the public interface, beside NumPy, pandas and pyarrow."""

import pickle

import numpy as np
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from torchframe import dtypes as dt
from torchframe import me

WIDTH = 10_000
NAMES = [f"c{k}" for k in range(WIDTH)]
MATRIX = np.random.default_rng(0).integers(0, 100, (5, WIDTH)).astype(float)
MATRIX[:, 0] = [1, 0, 1, 0, 0]
MATRIX[3] = MATRIX[1]
MATRIX[4, :-1] = MATRIX[1, :-1]  # so that only the last column tells these apart
MATRIX[4, -1] = -1
DISTINCT = [0, 1, 2, 4]


@pytest.fixture(scope="module")
def frame():
    return ta.DataFrame(MATRIX, columns=NAMES)


def check(frame, matrix=MATRIX, names=NAMES):
    assert frame.columns == names
    assert frame.to_pylist() == list(map(tuple, np.asarray(matrix).tolist()))


def test_construction(frame):
    rows = MATRIX.tolist()
    check(frame)
    check(ta.DataFrame(dict(zip(NAMES, MATRIX.T, strict=True))))
    check(ta.DataFrame(rows, frame.dtype))
    check(ta.DataFrame([dict(zip(NAMES, row, strict=True)) for row in rows]))


def test_display(frame):
    for text in repr(frame), frame._repr_html_():
        assert "c0" in text and "c9999" in text and "c5000" not in text
    with pytest.raises(KeyError, match="no column 'c10000'"):
        frame["c10000"]


def test_names(frame):
    check(frame.select(*NAMES[::-1]), MATRIX[:, ::-1], NAMES[::-1])
    check(frame.reorder(NAMES[::-1]), MATRIX[:, ::-1], NAMES[::-1])
    check(frame.drop(NAMES[::2]), MATRIX[:, 1::2], NAMES[1::2])
    check(frame.rename(str.upper), MATRIX, [name.upper() for name in NAMES])


def test_one_column_at_a_time(frame):
    built = ta.DataFrame()
    for name in NAMES:
        built[name] = frame[name]
    earlier, row = built.copy(), built[0]
    for k in range(0, WIDTH, 4):
        del built[f"c{k}"]
        assert f"c{k}" not in built and built[f"c{k + 1}"][0] == MATRIX[0, k + 1]
    kept = [k for k in range(WIDTH) if k % 4]
    check(built, MATRIX[:, kept], [NAMES[k] for k in kept])
    check(earlier)
    assert list(row) == MATRIX[0].tolist()


def test_deleting_releases_every_column():
    def delete():
        frame = ta.DataFrame({name: [1] for name in NAMES[:5]})
        for name in "c2", "c0", "c4":
            del frame[name]

    survives_failed_allocations(delete)


def test_expressions(frame):
    check(frame.assign(**{name: me[name] + 1 for name in NAMES}), MATRIX + 1)
    total = frame.select(total=sum(me[name] for name in NAMES))
    check(total, MATRIX.sum(axis=1, keepdims=True), ["total"])
    check(frame.where(*[me[name] >= 0 for name in NAMES]), MATRIX[:4])


def test_row_functions(frame):
    assert frame.map(lambda *x: max(x), columns=NAMES).to_pylist() == MATRIX.max(axis=1).tolist()
    check(frame.map(lambda row: dict(row)))
    check(frame.map(lambda *x: x, columns=NAMES), MATRIX, [str(k) for k in range(WIDTH)])
    check(frame.filter(lambda row: row.c9999 < 0, compile="always"), MATRIX[4:])
    assert frame.map(lambda row: sum(row)).to_pylist() == MATRIX.sum(axis=1).tolist()
    integers = ta.DataFrame(MATRIX.astype(int))  # from Python 3.12 a sum of floats is longer
    for mode in "always", "never":
        sums = integers.map(lambda row: sum(row), compile=mode)
        assert sums.to_pylist() == MATRIX.sum(axis=1).tolist()


def test_reductions(frame):
    check(frame.sum(), [MATRIX.sum(axis=0)])
    described = frame.describe()
    assert [*described.loc["max"]] == MATRIX.max(axis=0).tolist()


@pytest.mark.parametrize("lazy", [False, True])
def test_groups(frame, lazy):
    rows = ta.stream(frame, batch_size=3) if lazy else frame
    sums = rows.groupby("c0").agg(**{name: (name, "sum") for name in NAMES[1:]})
    check(sums, [[key, *MATRIX[MATRIX[:, 0] == key, 1:].sum(axis=0)] for key in (1, 0)])
    check(rows.groupby(NAMES).size(), np.c_[MATRIX[DISTINCT], [1, 2, 1, 1]], [*NAMES, "size"])


def test_every_column_as_a_key(frame):
    check(frame.sort(NAMES), sorted(MATRIX.tolist()))
    check(frame.drop_duplicates(), MATRIX[DISTINCT])
    joined = frame.join(frame[2:4].assign(n=[7, 8]), NAMES)
    check(joined, np.c_[MATRIX[1:4], [8, 7, 8]], [*NAMES, "n"])


def test_stacking_and_nulls(frame):
    check(ta.concat([frame, frame[NAMES[::-1]]]), np.r_[MATRIX, MATRIX])
    holed = frame.append([(None,) * WIDTH])
    check(holed.drop_null())
    check(holed.fill_null(7.0), np.r_[MATRIX, np.full((1, WIDTH), 7)])
    assert frame.cast(dt.int8).to_numpy().tobytes() == MATRIX.astype(np.int8).tobytes()


def test_pickles_and_arrow(frame):
    check(pickle.loads(pickle.dumps(frame)))
    pytest.importorskip("pyarrow")
    table = frame.to_arrow()
    assert [column.to_pylist() for column in table.columns] == MATRIX.T.tolist()
    check(ta.from_arrow(table))


def test_pandas(frame):
    pd = pytest.importorskip("pandas")
    expected = pd.DataFrame(MATRIX, columns=NAMES)
    check(ta.from_pandas(expected))
    assert ta.apply(expected, lambda row: row["c9999"] * 2).tolist() == (MATRIX[:, -1] * 2).tolist()
    converted = frame.to_pandas()
    assert converted.equals(expected)
    converted["more"] = 1  # which warns of a fragmented frame
    converted.iloc[0, 1] = -5
    check(frame)


def test_pandas_of_mixed_types():
    pd = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    kinds = [
        np.array([1.5, np.nan]),
        np.array([1, 2], np.int8),
        np.array([1, 2**63], np.uint64),
        np.array([True, False]),
        pd.array([1, None], "Int64"),
        ["a", None],
        np.array(["2020-01-01", "NaT"], "M8[us]"),
    ]
    expected = pd.DataFrame({f"c{k}": kinds[k % 7] for k in range(7 * 40)}, index=["x", "y"])
    converted = ta.from_pandas(expected)
    for name, series in expected.items():
        alone = ta.from_pandas(series)
        assert (converted[name].dtype, list(converted[name])) == (alone.dtype, list(alone))
    pd.testing.assert_frame_equal(converted.to_pandas(), expected)
    expected.iloc[0, 0] = 9.0
    assert converted["c0"][0] == 1.5
    with pytest.raises(ValueError, match="duplicate name '1'"):
        ta.from_pandas(pd.DataFrame(MATRIX[:, :40], columns=["1", *range(1, 40)]))


@pytest.mark.parametrize("format", ["csv", "parquet", "ipc"])
def test_files(frame, format, tmp_path):
    pytest.importorskip("pyarrow")
    path = tmp_path / f"wide.{format}"
    getattr(frame, f"to_{format}")(path)
    chosen = NAMES[::-100]
    check(getattr(ta, f"read_{format}")(path, columns=chosen), MATRIX[:, ::-100], chosen)


def test_streams(frame):
    stream = ta.stream(frame).assign(**{name: me["c1"] for name in NAMES[2:]})
    expected = np.tile(MATRIX[:, 1:2], WIDTH - 1)
    check(stream.select(*NAMES[::-1]).drop("c0").collect(), expected, NAMES[:0:-1])


def test_tensors(frame):
    torch = pytest.importorskip("torch")
    from torchframe.pytorch import Dataset

    check(ta.DataFrame(frame.to_tensor(), columns=NAMES))
    for source in frame, ta.stream(frame):
        batches = Dataset(source, fields={"x": NAMES}, batch_size=2)
        assert torch.cat([batch["x"] for batch in batches]).tolist() == MATRIX.tolist()


def test_screening(frame):
    centred = np.abs(MATRIX[:, None] - MATRIX[None])
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    variances = (centred**2).sum(axis=(0, 1))
    covariances = (centred * centred[:, :, 1:2]).sum(axis=(0, 1))
    expected = np.sqrt(covariances / np.sqrt(variances * variances[1]).clip(1e-300))
    found = dict(frame.dcor(target="c1").to_pylist())
    np.testing.assert_allclose([found[name] for name in NAMES[2:]], expected[2:], atol=1e-6)
