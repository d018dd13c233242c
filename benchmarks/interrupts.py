"""How long Ctrl-C may have to wait: the longest gap between two chances to handle a signal."""

import gc
import pickle
import signal
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import torchframe as ta
from harness import Contender, Report
from torchframe import dtypes as dt
from torchframe import functional, me

MOST_SECONDS = 1.0
Cases = Iterator[tuple[str, Contender]]


def interrupts(report: Report) -> None:
    for cases in (_numbers, _relations, _lopsided, _long_cells, _texts, _objects, _files):
        for name, work in cases():
            gap, whole = _longest_gap(work)
            report.line(
                f"{'Ctrl-C: ' + name:<44}{gap:>9.2f} s  at most, in a run of {whole:.2f} s",
                (f"{MOST_SECONDS:g} s", gap <= MOST_SECONDS),
            )


def _longest_gap(work: Contender) -> tuple[float, float]:
    """A signal is always waiting, so its handler runs at every chance. Also the whole time."""
    gc.collect()
    times = [time.perf_counter()]
    before = signal.signal(signal.SIGALRM, lambda number, frame: times.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        result = work()
        times.append(time.perf_counter())
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    del result
    return max(b - a for a, b in pairwise(times)), times[-1] - times[0]


def _scattered(rows: int) -> Any:
    """Each number below `rows`, which the multiplier must not divide, once."""
    numbers = np.arange(rows)
    numbers *= 1_000_003
    numbers %= rows
    return numbers


def _lists(items: Any, size: int) -> ta.Column:
    return ta.Column(pa.LargeListArray.from_arrays(np.arange(0, len(items) + 1, size), items))


def _numbers() -> Cases:
    rows = 150_000_000
    small = ta.Column(np.tile(np.arange(100, dtype=np.int8), rows // 100), copy=False)
    frame = ta.DataFrame({"a": small})
    yield "expression", lambda: frame.select(b=(me["a"] + 1.5).log() ** 1.1 > 2)
    yield "map", lambda: small.map(lambda a: (a + 1.5) ** 1.1 > 2)
    yield "cast", lambda: small.cast(dt.float64)
    yield "cumsum", small.cumsum
    yield "standardize", lambda: functional.standardize(small)
    yield "hash_bucket", lambda: functional.hash_bucket(small, 1000)
    yield "describe", small.describe
    yield "value_counts", small.value_counts
    yield "isin", lambda: small.isin([1, 5, 9])
    yield "slice with a step", lambda: small[::-1]
    yield "take", lambda: small.take(small)
    yield "shuffle", lambda: small.shuffle(seed=0)
    yield "sample", lambda: small.sample(rows // 20, seed=0)
    yield "concat", lambda: ta.concat([small] * 10)
    wide = ta.DataFrame({str(i): small for i in range(10)})
    yield "mask", lambda: wide[small > 5]
    yield "to_numpy", frame.assign(b=small, c=small).to_numpy
    yield "assign a scalar", lambda: frame.assign(b=True)
    yield "loc", lambda: frame.assign(b=small == 100).append(_last()).set_index("b").loc[True]
    yield "another dtype", lambda: ta.Column(small, dtype=dt.int16)
    yield "from NumPy", lambda: ta.DataFrame(np.broadcast_to(small.to_numpy(), (10, rows)).T)
    # In band, pickle copies each column's bytes itself, with no chance to stop within one.
    yield "pickle", lambda: pickle.loads(pickle.dumps(frame, 5))


def _last() -> ta.DataFrame:
    return ta.DataFrame({"a": np.zeros(1, np.int8), "b": [True]})


def _relations() -> Cases:
    numbers = _scattered(30_000_000)
    frame = ta.DataFrame({"key": numbers * 1_000_000_007, "half": numbers // 2}, copy=False)
    yield "sort", lambda: frame.sort("key")
    yield "join", lambda: frame.join(frame, "key")
    yield "drop_duplicates", lambda: frame.drop_duplicates("key")
    groups = frame.groupby("half")
    yield "many groups", lambda: groups.agg(a=("key", "std"), b=("key", "median"))
    yield "dcor of lines", lambda: ta.dcor(frame["key"][:25_000_000], frame["half"][:25_000_000])
    points = np.random.default_rng(0).random((30_000, 8))
    yield "dcor of spaces", lambda: ta.dcor(points, points[::-1])


def _lopsided() -> Cases:
    """Most of the work falls to one row, one group or one task."""
    same = ta.DataFrame({"key": np.zeros(14_000, np.int8)})
    yield "cross join", lambda: same.join(same, "key")
    numbers = _scattered(150_000_000)
    frame = ta.DataFrame({"key": numbers > 9, "x": numbers}, copy=False)
    yield "median of one huge group", lambda: frame.groupby("key").agg(a=("x", "median"))
    nested = _lists(numbers[:3_000_000], 2)
    yield "sort of lists", nested.sort


def _long_cells() -> Cases:
    long = ta.DataFrame({"a": _lists(np.ones(300_000_000, np.int8), 100_000), "b": [True] * 3000})
    yield "take of long lists", lambda: long[::-1]
    yield "explode of long lists", lambda: long.explode("a")
    blob = ta.Column([bytes(1_000_000)])
    yield "take of long texts", lambda: blob.take([0] * 3000)


def _texts() -> Cases:
    texts = ta.Column(_scattered(12_000_000)).map(lambda n: f"naïve text number {n}")
    yield "str.upper", texts.str.upper
    yield "sort of texts", texts.sort
    yield "nunique of texts", texts.nunique
    yield "to_pylist", texts.to_pylist
    yield "to_numpy of texts", texts.to_numpy
    array = texts.to_arrow()
    yield "Arrow stream", lambda: ta.Column(pa.chunked_array([array] * 3))
    codes = pa.DictionaryArray.from_arrays(np.zeros(70_000_000, np.int8), ["some text"])
    yield "Arrow dictionary", lambda: ta.Column(codes)
    batch = pa.record_batch({"a": [1]})
    batches = pa.RecordBatchReader.from_batches(batch.schema, [batch] * 300_000)
    yield "Arrow stream of small batches", lambda: ta.DataFrame(batches)


def _objects() -> Cases:
    numbers = ta.Column(np.arange(100_000_000, dtype=np.int32))
    yield "iteration in C", lambda: deque(numbers, 0)
    frame = ta.DataFrame({"a": numbers, "b": numbers}).head(15_000_000)
    yield "to_pylist of rows", frame.to_pylist
    records = [{"a": 1, "b": ["x", None]}] * 20_000_000
    yield "from a list", lambda: ta.Column(records)
    series = pd.Series(["text", 1.5, None] * 15_000_000, dtype=object)
    yield "ta.apply", lambda: ta.apply(series, lambda value: value is None)


def _files() -> Cases:
    numbers = ta.Column(_scattered(10_000_000))
    frame = ta.DataFrame({"a": numbers, "b": numbers / 7, "c": numbers.cast(dt.string)})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        yield "to_csv", lambda: frame.to_csv(path)
        yield "read_csv", lambda: ta.read_csv(path)
        yield "to_parquet", lambda: frame.to_parquet(path)
        yield "read_parquet", lambda: ta.read_parquet(path)
        yield "to_ipc", lambda: frame.to_ipc(path, compression="zstd")
        yield "read_ipc", lambda: ta.read_ipc(path)
