"""A stream's steps give what the frame's own methods give, however the rows are cut."""

import pickle

import numpy as np
import pytest

import torchframe as ta
from support.pipelines import CITIES, USERS, assert_same, run_both, table
from torchframe import functional, me
from torchframe._streams import reads

FRAME = table(1000)


@pytest.fixture(scope="module")
def parquet(tmp_path_factory):
    path = tmp_path_factory.mktemp("streams") / "table.parquet"
    FRAME.to_parquet(path, row_group_size=170)
    return path


@pytest.mark.parametrize("seed", range(120))
def test_generated_pipelines(seed, parquet):
    source = [FRAME, parquet, list(FRAME.batch(333))][seed % 3]
    expected, stream = run_both(FRAME, ta.stream(source, batch_size=[64, 999][seed % 5 == 0]), seed)
    assert_same(stream.collect(), expected)
    assert stream.columns == expected.columns
    assert all(len(batch) and batch.dtypes == stream.dtypes for batch in stream)
    assert_same(pickle.loads(pickle.dumps(stream)).collect(), expected)

    settled = stream._settled()
    sizes = settled._partitions()
    parts = [settled._only([number]).collect() for number in range(len(sizes))]
    assert all(size in (None, len(part)) for size, part in zip(sizes, parts, strict=True))
    assert_same(ta.concat([*parts, settled._only([]).collect()]), expected)


def test_labels_stay_with_their_rows():
    frame = FRAME.set_index("row")

    def steps(data):
        return data.where(me["x"] > 0).join(USERS, "user").select("age")

    assert_same(steps(ta.stream(frame, batch_size=50)).collect(), steps(frame))


def test_nothing_runs_before_an_end_and_no_more_than_is_asked_for():
    seen = []
    stream = ta.stream(FRAME, batch_size=10).filter(lambda row: not seen.append(row.row))
    assert stream.columns == FRAME.columns
    assert not seen
    assert len(next(iter(stream))) == 10
    assert seen == list(range(10))


def test_frames_count_as_they_were_and_batches_are_the_readers_own():
    frame, right = FRAME.copy(), CITIES.copy()
    stream = ta.stream(frame).join(right, "city")
    del frame["x"], right["w"]
    for batch in stream:
        del batch["row"]
    assert_same(stream.collect(), FRAME.join(CITIES, "city"))


def test_a_join_that_waits_for_rows_keeps_the_batches():
    joined = ta.stream(FRAME).batch(30).join(USERS, "user", how="left")
    assert [len(batch) for batch in joined] == [30] * 33 + [10]


@pytest.mark.parametrize("rows", [0, 1, 6, 7, 8, 100])
@pytest.mark.parametrize("size", [1, 7, 200])
def test_batch_and_unbatch(rows, size):
    frame = FRAME[:rows]
    expected = [min(size, rows - start) for start in range(0, rows, size)]
    for batches in frame.batch(size), ta.stream(frame, batch_size=3).batch(size):
        batches = list(batches)
        assert [len(batch) for batch in batches] == expected
        assert ta.unbatch(batches).to_pylist() == frame.to_pylist()
    assert_same(ta.unbatch(ta.stream(frame, batch_size=size)), frame)
    assert ta.unbatch(FRAME["x"].batch(size)).to_pylist() == FRAME["x"].to_pylist()


@pytest.mark.parametrize("buffer_rows", [1, 2, 101, 1000, 5000])
def test_shuffle(buffer_rows):
    def order(stream):
        return stream.collect()["row"].to_pylist()

    stream = ta.stream(FRAME, batch_size=64).shuffle(buffer_rows, seed=1)
    rows = order(stream)
    assert sorted(rows) == list(range(1000))
    assert all(row < place + buffer_rows + 1 for place, row in enumerate(rows))
    assert rows == order(stream) == order(ta.stream(FRAME).shuffle(buffer_rows, seed=1))
    assert [len(batch) for batch in stream] == [64] * 15 + [40]
    if buffer_rows > 1:
        unseeded = ta.stream(FRAME).shuffle(buffer_rows)
        others = [ta.stream(FRAME).shuffle(buffer_rows, seed=2), unseeded, unseeded]
        others += [stream._reseeded(0), stream._reseeded(1)]
        assert len({tuple(rows), *(tuple(order(other)) for other in others)}) == 6


def test_map_batches_takes_other_libraries_tables():
    stream = ta.stream(FRAME[["row"]], batch_size=100)
    for convert in ta.DataFrame.to_pandas, ta.DataFrame.to_arrow, lambda f: {"row": f["row"]}:
        assert_same(stream.map_batches(convert).collect(), FRAME[["row"]])
    with pytest.raises(TypeError, match=r"must be a frame.*not NoneType"):
        stream.map_batches(lambda frame: None).collect()


def test_map_batches_sees_an_empty_batch_only_to_learn_the_columns():
    sizes = []

    def note(frame):
        sizes.append(len(frame))
        return frame.rename({"row": "n"})

    stream = ta.stream(FRAME[["row"]], batch_size=100)
    stream.where(me["row"] == 555).map_batches(note).collect()
    assert stream.where(me["row"] < 0).map_batches(note).collect().columns == ["n"]
    assert sizes == [1, 0]


@pytest.mark.parametrize(
    "build",
    [
        lambda s: s.where(me["X"] > 0),
        lambda s: s.assign(a=1).assign(b=ta.rowwise(abs, columns=["X"])),
        lambda s: s.select("X"),
        lambda s: s.select("*", "-X"),
        lambda s: s.drop("X"),
        lambda s: s.filter(abs, columns=["X"]),
        lambda s: s.fill_null({"X": 0}),
        lambda s: s.drop_null("X"),
        lambda s: s.join(CITIES, "X"),
        lambda s: s.groupby("X"),
        lambda s: s.groupby("city").agg(n=("X", "sum")),
    ],
)
def test_unknown_names(build):
    with pytest.raises(KeyError, match="no column 'X'; did you mean 'x'"):
        build(ta.stream(FRAME))
    with pytest.raises(KeyError, match="no column 'X'"):
        _finish(build(ta.stream([FRAME])))


def _finish(built):
    return built.collect() if isinstance(built, ta.Stream) else built.size()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (me["y"] - me["y"].mean(), r"me\['y'\].mean\(\) needs all rows"),
        (me["x"].cumsum(), "needs all rows"),
        (me["x"][::-1], "needs all rows"),
        (me["x"].isin(me["user"]), "needs all rows"),
        (functional.standardize(me["y"]), "pass mean= and std="),
        (functional.scale_to_0_1(me["y"], min=0), "pass min= and max="),
        (functional.encode(me["city"]), "pass vocabulary="),
        (functional.one_hot(me["city"]), "pass vocabulary="),
        (me["x"] + FRAME["x"], "needs all rows"),
        (me["x"] + [1] * 1000, "needs all rows"),
        (FRAME["x"], "not a Column"),
        (np.arange(1000), "not a ndarray"),
        (lambda row: 1, "ta.rowwise"),
    ],
    ids=range(13),
)
def test_what_a_batch_cannot_answer_is_refused(value, message):
    with pytest.raises(TypeError, match=message):
        ta.stream(FRAME).assign(new=value)


def test_steps_with_their_statistics_given():
    new = {
        "a": functional.standardize(me["y"], mean=1, std=2),
        "b": functional.scale_to_0_1(me["x"], min=0, max=9),
        "c": functional.encode(me["city"], ["b", "a"]),
        "h": functional.one_hot(me["city"], ["b", "a"]),
        "d": np.log1p(me["row"]),
        "e": me["city"].isin(["a"]),
        "f": me["city"].map(lambda city: city and [city]).fill_null([]),
    }
    assert_same(ta.stream(FRAME, batch_size=9).assign(**new).collect(), FRAME.assign(**new))


def test_an_error_says_where_its_batch_starts():
    stream = ta.stream(FRAME, batch_size=100).filter(lambda row: 1 / (row.row - 712))
    with pytest.raises(ZeroDivisionError) as caught:
        stream.collect()
    assert "In row 12," in caught.value.__notes__[0]
    assert "after 700 earlier" in caught.value.__notes__[-1]


def _rebinds(row):
    row = {"b": 1}
    return row["b"]


def _catches(row):
    try:
        return row.a
    except AttributeError:
        return row["b c"]


@pytest.mark.parametrize(
    ("function", "columns"),
    [
        (lambda row: row.a.lower() + row["b"][0], {"a", "b"}),
        (lambda row, k=1: k, set()),
        (_catches, {"a", "b c"}),
        (_rebinds, None),
        (lambda row: row[0], None),
        (lambda row: row.get("a"), None),
        (lambda row: str(row), None),
        (lambda row: row["a" if row.c else "b"], None),
        (lambda row: (lambda: row.a)(), None),
        (lambda row: eval("row.a"), None),
        (lambda *row: row[0].a, None),
        (len, None),
    ],
)
def test_the_columns_that_a_function_reads(function, columns):
    assert reads.of_function(function) == columns


def test_a_wide_assign():
    columns = {
        "c0": me["x"],
        **{f"c{n + 1}": me[f"c{n}"] + 1 for n in range(1200)},
        "x": me["x"] * 2,
    }
    assert_same(
        ta.stream(FRAME).assign(**columns).select("c1200", "x").collect(),
        FRAME.assign(**columns)[["c1200", "x"]],
    )


def test_an_iterator_among_the_arguments_serves_every_batch():
    stream = ta.stream({"a": [1, 5, 1, 5]}, batch_size=2)
    result = stream.select(
        bucket=functional.bucketize(me["a"], iter([3])),
        code=functional.encode(me["a"], vocabulary=iter([5, 1])),
        known=me["a"].isin(value for value in [5]),
    )
    assert result.collect().to_pylist() == [(0, 1, False), (1, 0, True)] * 2
    assert stream.groupby(iter(["a"])).size().to_pydict() == {"a": [1, 5], "size": [2, 2]}
