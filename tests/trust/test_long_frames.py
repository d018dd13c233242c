"""Columns and frames of more rows than 32 bits can count with a sign.

The column is zeros, whose pages the system never has to find, but for a few marked rows on both
sides of 2**31.
"""

import pickle

import numpy as np
import pyarrow as pa
import pytest

import torchframe as ta
from torchframe import _core

EDGE = 2**31
ROWS = EDGE + 70_003
MARKS = {5: 1, EDGE - 1: 2, EDGE: 3, EDGE + 66_000: 4, ROWS - 1: 5}
PLACES, VALUES = list(MARKS), list(MARKS.values())


pytestmark = [
    pytest.mark.large,
    pytest.mark.skipif(_core.free_memory() < 10e9, reason="needs 10 GB of memory"),
]


@pytest.fixture(scope="module")
def array():
    values = np.zeros(ROWS, np.int8)
    values[PLACES] = VALUES
    return values


@pytest.fixture(scope="module")
def column(array):
    return ta.Column(array, copy=False)


@pytest.fixture(scope="module")
def marked(column):
    return column > 0


@pytest.fixture
def frame(column, marked):
    return ta.DataFrame({"a": column, "marked": marked})


def at_marks(column):
    assert len(column) == ROWS
    return column.take(PLACES).to_pylist()


def test_construction(array):
    assert at_marks(ta.Column(array)) == VALUES
    assert ta.Column(array[::-1]).take([-1 - place for place in PLACES]).to_pylist() == VALUES


def test_indexing_and_slicing(frame, column):
    assert frame.shape == (ROWS, 2)
    assert [column[place] for place in PLACES] == VALUES
    assert tuple(frame[EDGE]) == (3, True)
    assert tuple(frame[5 - ROWS]) == (1, True)
    assert tuple(frame.loc[ROWS - 1]) == (5, True)
    assert frame[EDGE - 1 : EDGE + 2].to_pylist() == [(2, True), (3, True), (0, False)]
    assert column[EDGE::66_000].to_pylist() == [3, 4]
    assert column[:: 1 - ROWS].to_pylist() == [5, 0]
    assert frame.tail(1).to_pylist() == [(5, True)]
    assert frame.take([EDGE, -1, 5 - ROWS])["a"].to_pylist() == [3, 5, 1]
    assert iter(frame).__length_hint__() == ROWS
    assert str(ROWS - 1) in repr(frame)
    with pytest.raises(IndexError, match=f"position {ROWS} is out of range for {ROWS} rows"):
        column.take([ROWS])


def test_masks(frame, column, marked):
    assert frame[marked]["a"].to_pylist() == VALUES
    kept = frame[column != 1]
    assert len(kept) == ROWS - 1
    assert kept.take([place - 1 for place in PLACES[1:]]).to_pylist() == [
        (value, True) for value in VALUES[1:]
    ]


def test_a_scalar_in_every_row(frame):
    frame["flag"] = True
    assert at_marks(frame["flag"]) == [True] * 5


def test_nulls(column, marked):
    sparse = ta.if_else(marked, column, None)
    assert sparse.null_count == ROWS - len(MARKS)
    assert sparse[EDGE:].null_count == ROWS - EDGE - 3
    assert sparse.drop_null().to_pylist() == VALUES
    assert sparse.count() == len(MARKS)


def test_row_functions(frame, column):
    assert at_marks(column.map(lambda a: a > 2)) == [False, False, True, True, True]
    # The shifted number is too large for the machine, so the interpreter is handed those rows.
    kept = frame.filter(lambda row: row["a"] > 0 and (row["a"] << 70) % 7 != 1)
    assert kept["a"].to_pylist() == [value for value in VALUES if (value << 70) % 7 != 1]


def test_errors_name_the_row(column):
    with pytest.raises(OverflowError, match=f"at row {EDGE + 66_000}"):
        column * 32
    with pytest.raises(ZeroDivisionError) as caught:
        column.map(lambda a: a == 5 and 1 // (a - 5) > 0)
    assert str(ROWS - 1) in "".join(caught.value.__notes__)


def test_reductions(frame, column, marked):
    assert (~marked).sum() == ROWS - len(MARKS)
    assert column.mean() == 15 / ROWS
    assert column.quantile(1) == 5


def test_groups(frame):
    groups = frame.groupby("a").agg(size=("a", "size"), last=("marked", "last"))
    assert groups.to_pylist() == [(0, ROWS - len(MARKS), False), *((v, 1, True) for v in VALUES)]


def test_value_counts(marked):
    assert marked.value_counts().to_pylist() == [(False, ROWS - len(MARKS)), (True, len(MARKS))]


def test_concat(frame, marked):
    turned = ta.concat([frame[3:], frame[:3]])
    assert turned.take([place - 3 for place in PLACES]).to_pylist() == [(v, True) for v in VALUES]
    twice = ta.concat([marked] * 2)  # more than 2**32
    assert twice[twice].to_pylist() == [True] * 10
    assert twice.take([ROWS + place for place in PLACES]).all()


def test_one_list_holds_them_all(array):
    lists = ta.Column(pa.LargeListArray.from_arrays([0, 2, ROWS], pa.array(array)))
    assert lists.list.len().to_pylist() == [2, ROWS - 2]
    assert lists.list.get(EDGE - 2).to_pylist() == [None, 3]
    assert at_marks(lists.explode()) == VALUES


def test_samples(frame):
    assert len(frame.sample(1000, seed=0)) == 1000
    places = _core.shuffled_rows(2 * ROWS, 0, EDGE, EDGE + 1000)
    assert len(set(places)) == 1000
    assert EDGE < places.max() < 2 * ROWS
    assert places.min() >= 0


def test_arrow_and_pickle(frame):
    table = frame.to_arrow()
    assert table["a"].take(PLACES).to_pylist() == VALUES
    assert at_marks(ta.from_arrow(table)["marked"]) == [True] * 5
    buffers = []
    pickled = pickle.dumps(frame[["marked"]], 5, buffer_callback=buffers.append)
    assert at_marks(pickle.loads(pickled, buffers=buffers)["marked"]) == [True] * 5


def test_numpy(column, marked):
    assert column.to_numpy()[PLACES].tolist() == VALUES
    flags = marked.to_numpy()
    assert np.flatnonzero(flags).tolist() == PLACES
    assert at_marks(ta.Column(flags)) == [True] * 5


def test_tensors(frame):
    pytest.importorskip("torch")
    assert frame["a"].to_tensor()[PLACES].tolist() == VALUES


def test_a_sort_that_cannot_fit_is_refused(marked):
    if _core.free_memory() > 16 * ROWS:
        pytest.skip("it may fit")
    with pytest.raises(MemoryError, match=f"68.7 GB for sorting {ROWS} rows"):
        marked.sort()


def test_a_shuffle_or_a_join_that_cannot_fit_is_refused():
    frame = ta.DataFrame({"a": _core.column_from_parts("n", 2**45, None, None)})
    with pytest.raises(MemoryError, match=f"for shuffling {2**45} rows"):
        frame.shuffle()
    with pytest.raises(MemoryError, match=f"for matching {2**45} rows"):
        frame.join(frame.head(1), "a")
