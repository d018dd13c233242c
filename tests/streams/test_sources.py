"""What a stream reads, how much of it, and the types that its batches keep."""

import gc
import itertools
import pickle
import subprocess
import sys
import threading

import polars as pl
import pyarrow as pa
import pytest

import torchframe as ta
from support.pipelines import CITIES, assert_same, table
from torchframe import dtypes as dt
from torchframe import me
from torchframe._files import Scan
from torchframe._streams import drift

FRAME = table(1000)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "ipc"])
def test_paths_globs_and_lists(tmp_path, suffix):
    paths = [tmp_path / f"[{number}].{suffix}" for number in range(4)]
    for path, part in zip(
        paths, [FRAME[:450], FRAME[450:451], FRAME[:0], FRAME[451:]], strict=True
    ):
        getattr(part, f"to_{suffix}")(path)
    assert_same(ta.stream(paths[0], dtype={"user": dt.int32}).collect(), FRAME[:450])
    for source in paths, str(tmp_path / f"*.{suffix}"):
        stream = ta.stream(source, batch_size=300, dtype={"user": dt.int32})
        assert [len(batch) for batch in stream] == [300, 300, 300, 100]
        assert_same(stream.collect(), FRAME)


def test_options_reach_the_reader(tmp_path):
    (tmp_path / "data").write_text("a|b|c\n1|2|3\n")
    stream = ta.stream(tmp_path / "data", sep="|", columns=["c", "a"], dtype={"a": dt.string})
    assert stream.collect().to_arrow().to_pydict() == {"c": [3], "a": ["1"]}
    with pytest.raises(TypeError, match="sep= is an option for files"):
        ta.stream(FRAME, sep="|")


def test_missing_files_and_other_sources(tmp_path):
    for name in "none.csv", "*.csv":
        with pytest.raises(FileNotFoundError):
            ta.stream(tmp_path / name)
    with pytest.raises(TypeError, match="source must be a path"):
        ta.stream(5)
    with pytest.raises(TypeError, match="each batch of a source must be a frame"):
        ta.stream([1, 2]).collect()
    assert ta.stream([]).collect().shape == (0, 0)


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda s: s, FRAME.columns),
        (lambda s: s.where(me["x"] > 0).select("y"), ["x", "y"]),
        (lambda s: s.filter(lambda row: row.city == "a").select(n=me["row"] + 1), ["row", "city"]),
        (lambda s: s.assign(x=ta.rowwise(lambda row: row["user"])).select("x"), ["user"]),
        (lambda s: s.drop(["x", "y"]).drop_null(), ["row", "user", "city", "spare"]),
        (lambda s: s.join(CITIES, "city").select("w"), ["city"]),
        (lambda s: s.join(CITIES, "city").select("x_right"), ["city", "x"]),
        (lambda s: s.map_batches(lambda frame: frame).select("x"), FRAME.columns),
        (lambda s: s.select(one=1), []),
        (lambda s: s.fill_null(0).groupby("user").agg(n=("x", "sum")), ["user", "x"]),
    ],
)
def test_only_the_needed_columns_are_read(tmp_path, monkeypatch, build, expected):
    FRAME.to_parquet(tmp_path / "t.parquet")
    asked, read = [], Scan.read
    monkeypatch.setattr(Scan, "read", lambda *args: asked.append(args[2]) or read(*args))
    built = build(ta.stream(tmp_path / "t.parquet"))
    assert len(built.collect() if isinstance(built, ta.Stream) else built) > 0
    assert asked == [expected]


def test_a_file_is_read_ahead_but_not_far_and_is_let_go(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "t.parquet")
    made, third = [], threading.Event()

    def endless(*_):
        for number in itertools.count():
            made.append(threading.current_thread())
            if number == 2:
                third.set()
            yield FRAME, 0.0

    monkeypatch.setattr(Scan, "read", endless)
    batches = iter(ta.stream(tmp_path / "t.parquet", batch_size=1000))
    next(batches)
    assert third.wait(30)
    del batches
    gc.collect()
    assert len(made) == 3
    assert not made[0].is_alive()


def test_tables_of_other_libraries_can_be_read_again():
    for source in FRAME.to_arrow(), pl.DataFrame(FRAME), FRAME.to_arrow().to_batches(99):
        stream = ta.stream(source, batch_size=400)
        assert [len(batch) for batch in stream] == [400, 400, 200]
        assert_same(stream.collect(), FRAME)


@pytest.mark.parametrize("make", [lambda: FRAME.batch(7), lambda: FRAME.to_arrow().to_reader(7)])
def test_a_source_that_can_be_read_once(make):
    stream = ta.stream(make(), batch_size=10)
    assert stream.dtypes == FRAME.dtypes
    assert stream.columns == FRAME.columns
    with pytest.raises(TypeError, match="only once"):
        pickle.dumps(stream)
    assert_same(stream.collect(), FRAME)
    with pytest.raises(RuntimeError, match="has been read already"):
        stream.collect()


def test_a_stream_is_an_arrow_stream_and_a_source():
    stream = ta.stream(FRAME, batch_size=300)
    assert [len(batch) for batch in pa.RecordBatchReader.from_stream(stream)] == [
        300,
        300,
        300,
        100,
    ]
    assert_same(ta.DataFrame(stream), FRAME)
    assert_same(ta.stream(stream, dtype={"x": dt.int8}).collect(), FRAME.cast({"x": dt.int8}))


def test_a_misspelt_name_in_a_function():
    for stream in (
        ta.stream(FRAME).filter(lambda row: row.City).select("x"),
        ta.stream(FRAME).select(a=ta.rowwise(lambda row: row.City)),
    ):
        with pytest.raises(AttributeError, match="did you mean 'city'"):
            stream.collect()


def test_an_empty_arrow_stream_keeps_its_types():
    reader = pa.RecordBatchReader.from_batches(FRAME.to_arrow().schema, [])
    assert ta.stream(reader).collect().dtypes == FRAME.dtypes


def drifting(columns, route, tmp_path, **options):
    frames = [ta.DataFrame({"v": column}) for column in columns]
    if route == "files":
        for number, frame in enumerate(frames):
            frame.to_parquet(tmp_path / f"{number}.parquet")
        return ta.stream(tmp_path, batch_size=1, **options)
    if route == "iterable":
        return ta.stream(iter(frames), batch_size=1, **options)
    numbers = ta.stream(ta.DataFrame({"n": range(len(frames))}), batch_size=1)
    if route == "map_batches":
        return numbers.map_batches(lambda batch: frames[batch["n"][0]], **options)
    dtype = options.get("dtype", {}).get("v")
    return numbers.select(v=ta.rowwise(lambda row: frames[row.n]["v"][0], dtype=dtype))


every_route = pytest.mark.parametrize("route", ["files", "iterable", "map_batches", "rowwise"])


@every_route
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([1, 2.0, None], dt.int64),
        ([0.5, 2], dt.float64),
        ([None, None, "a", None], dt.string),
        ([[], [None], None, [1], [2.0]], dt.List(dt.int64)),
        ([None, None], dt.null),
    ],
)
def test_the_first_values_fix_the_type(values, dtype, route, tmp_path):
    batches = list(drifting([[value] for value in values], route, tmp_path))
    assert [batch.dtypes for batch in batches] == [{"v": dtype}] * len(values)
    assert [batch["v"][0] for batch in batches] == values


@every_route
@pytest.mark.parametrize("values", [[1, 2.5], [1, "2"], ["1", 2], [0.5, 2**53 + 1], [[1], [0.5]]])
def test_a_later_value_that_does_not_fit(values, route, tmp_path):
    with pytest.raises(TypeError, match=r"column 'v' was .* in its first batch.*pass dtype="):
        drifting([[value] for value in values], route, tmp_path).collect()


@every_route
def test_dtype_settles_it(route, tmp_path):
    stream = drifting([[1], [2.5]], route, tmp_path, dtype={"v": dt.float32})
    assert_same(stream.collect(), ta.DataFrame({"v": ta.Column([1, 2.5], dt.float32)}))


def test_floats_are_not_rounded_to_fit(tmp_path):
    first = ta.Column([1], dt.float32)
    kept = drifting([first, [0.5, float("nan"), None]], "iterable", tmp_path).collect()
    assert kept.dtypes == {"v": dt.float32}
    with pytest.raises(TypeError, match="would be rounded"):
        drifting([first, [0.1]], "iterable", tmp_path).collect()


def test_text_that_looks_like_numbers_in_a_later_csv(tmp_path):
    (tmp_path / "1.csv").write_text("code,n\nA1,1\n")
    (tmp_path / "2.csv").write_text("code,n\n1.50,2\n")
    assert ta.stream(tmp_path / "*.csv").collect()["code"].to_pylist() == ["A1", "1.50"]


@pytest.mark.parametrize("route", ["files", "iterable"])
def test_other_names(route, tmp_path):
    frames = [
        ta.DataFrame(data) for data in ({"a": [1], "b": [2]}, {"b": [4], "a": [3]}, {"a": [5]})
    ]
    paths = [tmp_path / f"{number}.parquet" for number in range(3)]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_parquet(path)
    source = paths if route == "files" else frames
    assert ta.stream(source[:2]).collect().to_arrow().to_pydict() == {"a": [1, 3], "b": [2, 4]}
    with pytest.raises(ValueError, match="lacks the column 'b'"):
        ta.stream(source).collect()


def test_batches_wait_on_disk_for_a_late_type(monkeypatch):
    monkeypatch.setattr(drift, "_HELD_BYTES", 1000)
    late = ta.rowwise(lambda row: "last" if row.row == 998 else None)
    stream = ta.stream(FRAME.set_index("user"), batch_size=10).assign(late=late)
    assert {batch["late"].dtype for batch in stream} == {dt.string}
    assert_same(stream.collect(), FRAME.set_index("user").assign(late=late))


def test_progress(tmp_path, capsys):
    FRAME.to_parquet(tmp_path / "t.parquet")
    for source in FRAME, [tmp_path / "t.parquet"] * 3, [FRAME]:
        stream = ta.stream(source, batch_size=100)
        for end in (
            stream.collect,
            stream.groupby("city").size,
            lambda progress, stream=stream: list(stream.batches(progress=progress)),
            lambda progress, stream=stream: stream.to_parquet(tmp_path / "out", progress=progress),
        ):
            seen = []
            end(progress=seen.append)
            assert seen == sorted(seen)
            assert len(seen) > 1
            assert seen[-1] == 1
    stream.collect()
    assert capsys.readouterr().err == ""
    stream.collect(progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_failed_write_leaves_the_old_file(tmp_path):
    ta.stream(FRAME, batch_size=9).to_parquet(tmp_path / "out.parquet")
    failing = ta.stream(FRAME, batch_size=9).filter(lambda row: 1 / (row.row - 900))
    with pytest.raises(ZeroDivisionError):
        failing.to_parquet(tmp_path / "out.parquet")
    assert [path.name for path in tmp_path.iterdir()] == ["out.parquet"]
    assert_same(ta.read_parquet(tmp_path / "out.parquet"), FRAME)


MEMORY = """
import re, sys
import numpy as np
import torchframe as ta
batch = ta.DataFrame({"k": np.arange(65536) % 5000, "v": np.random.default_rng(0).random(65536)})
for count in 20, 400:
    ta.stream([batch] * count).to_parquet(sys.argv[1])
    stream = ta.stream(sys.argv[1]).filter(lambda row: row.v > 0.1).assign(w=ta.me["v"] * 2)
    assert len(stream.shuffle(100_000).groupby("k").std()) == 5000
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_rows(tmp_path):
    output = subprocess.check_output([sys.executable, "-c", MEMORY, tmp_path / "t.parquet"])
    few, many = (int(kilobytes) / 1000 for kilobytes in output.split())
    assert many < few + 100  # of 400 MB more


@pytest.mark.parametrize("later", ["1.125", "007"])
def test_a_later_csv_is_not_bent_to_fit(tmp_path, later):
    (tmp_path / "1.csv").write_text("code,n\na,1\n")
    (tmp_path / "2.csv").write_text(f"code,n\nb,{later}\n")
    with pytest.raises(TypeError, match="column 'n' was int64"):
        ta.stream(tmp_path / "*.csv").collect()


def test_an_iterator_that_failed_while_its_columns_were_asked_for():
    def frames():
        yield FRAME
        raise OSError

    stream = ta.stream(frames())
    with pytest.raises(OSError):
        _ = stream.columns
    with pytest.raises(RuntimeError, match="has failed"):
        stream.collect()


def test_dicts_that_later_lack_a_key():
    records = ta.rowwise(lambda row: {"p": 1, "q": 2} if row.row < 5 else {"p": 3})
    streamed = ta.stream(FRAME[:10], batch_size=5).select(r=records)
    assert_same(streamed.collect(), FRAME[:10].select(r=records))


def test_urls_and_options_of_other_formats(tmp_path):
    with pytest.raises(ValueError, match="is a URL"):
        ta.stream("s3://bucket/table.parquet")
    FRAME.to_parquet(tmp_path / "t.parquet")
    with pytest.raises(TypeError, match="takes no option sep="):
        ta.stream(tmp_path / "t.parquet", sep=";")


@pytest.mark.parametrize("by_column", [False, True])
def test_an_iterator_among_the_options_serves_every_file(tmp_path, by_column):
    for name in "pq":
        (tmp_path / f"{name}.csv").write_text("a,b\n1,2\n-9,3\n")
    missing = {"a": iter([-9])} if by_column else iter([-9])
    stream = ta.stream(tmp_path / "*.csv", na_values=missing, columns=iter(["a"]))
    assert stream.collect().to_pydict() == {"a": [1, None, 1, None]}
