"""From tables to tensors: a shuffled epoch, a small batch of clicks, and a Parquet file."""

import itertools
import math
import tempfile
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch.utils.data import DataLoader, IterableDataset, TensorDataset

import torchframe as ta
from harness import Report, take_turns
from torchframe import functional, me
from torchframe.pytorch import Dataset

ROWS = 1_000_000
BATCH = 256

Epoch = Callable[[], Iterable[Any]]


def _time_epochs(epochs: dict[str, Epoch], rounds: int) -> dict[str, float]:
    calls = {name: lambda epoch=epoch: deque(epoch(), 0) for name, epoch in epochs.items()}
    return take_turns(calls, rounds=rounds)


def _tensor(matrix: Any) -> torch.Tensor:
    return torch.from_numpy(np.require(matrix, requirements=["C", "W"]))


# ---- A shuffled epoch ----


class _Ready(IterableDataset[Any]):
    def __init__(self, batches: list[Any]) -> None:
        self.batches = batches

    def __iter__(self) -> Iterator[Any]:
        return iter(self.batches)


def shuffled_epoch(report: Report) -> None:
    values = np.random.default_rng(0).random((ROWS, 20), np.float32)
    values[:, 0] = np.arange(ROWS)
    frame, ready = ta.DataFrame(values), torch.from_numpy(values)

    def make() -> Dataset:
        return Dataset(frame, fields={"x": frame.columns}, batch_size=BATCH, shuffle=True)

    dataset = make()
    loader = DataLoader(dataset, batch_size=None)
    usual = DataLoader(TensorDataset(ready), batch_size=BATCH, shuffle=True)
    quick: dict[str, Epoch] = {
        "ours": lambda: (batch["x"] for batch in dataset),
        "made": lambda: (batch["x"] for batch in make()),
        "loaded": lambda: (batch["x"] for batch in loader),
        "indexing": lambda: (ready[rows] for rows in torch.randperm(ROWS).split(BATCH)),
        "index_select": lambda: (
            ready.index_select(0, rows) for rows in torch.randperm(ROWS).split(BATCH)
        ),
    }
    slow = {"loaded": quick["loaded"], "usual": lambda: (x for (x,) in usual)}
    for name, epoch in (quick | slow).items():
        rows = torch.cat(list(epoch()))
        assert not rows.equal(ready), f"{name} does not shuffle"
        assert rows[rows[:, 0].argsort()].equal(ready), f"{name} disagrees"

    work, times = "shuffled epoch, in a DataLoader", _time_epochs(slow, rounds=3)
    report.ratio(work, times["loaded"], "with TensorDataset", times["usual"], 15)
    # What the DataLoader itself takes, given batches that are ready.
    idle = DataLoader(_Ready(list(dataset)), batch_size=None)
    times = _time_epochs(quick | {"idle": lambda: (batch["x"] for batch in idle)}, rounds=7)
    hand = min("indexing", "index_select", key=times.__getitem__)
    peer = f"{hand} by hand", times[hand]
    report.ratio(work, times["loaded"], *peer, 1 / 1.5)
    report.ratio("shuffled epoch, iterating the Dataset", times["ours"], *peer, 1 / 1.5)
    report.ratio("shuffled epoch, making the Dataset too", times["made"], *peer, None)
    report.ratio("a DataLoader of batches that are ready", times["idle"], *peer, None)


# ---- A batch of clicks ----

DENSE = [f"count{i}" for i in range(13)]
SPARSE = [f"id{i}" for i in range(26)]
BUCKETS = 1_000_003


def _clicks() -> pa.Table:
    """Shaped like Criteo's log: a label, 13 counts and 26 hexadecimal ids, with gaps."""
    random = np.random.default_rng(0)

    def holed(values: Any) -> pa.Array:
        return pa.array(values, mask=random.random(BATCH) < 0.2)

    ids = np.array([f"{n:08x}" for n in random.integers(2**32, size=100)])
    columns = {"label": random.integers(2, size=BATCH, dtype=np.int8)}
    columns |= {name: holed(random.geometric(0.02, BATCH).astype(np.int32) - 3) for name in DENSE}
    return pa.table(columns | {name: holed(random.choice(ids, BATCH)) for name in SPARSE})


def criteo_batch(report: Report) -> None:
    """The counts are filled, shifted and logged; the ids are filled and hashed into buckets."""
    table = _clicks()
    ours, polars, pandas = ta.DataFrame(table), pl.DataFrame(table), table.to_pandas()

    counts = {name: (me[name].fill_null(0) + 3).log() for name in DENSE}
    ids = {name: functional.hash_bucket(me[name].fill_null(""), BUCKETS) for name in SPARSE}
    queries = [
        polars.lazy().select_seq((pl.col(DENSE).fill_null(0) + 3).log().cast(pl.Float32)),
        polars.lazy().select_seq((pl.col(SPARSE).fill_null("").hash() % BUCKETS).cast(pl.Int64)),
    ]
    # For so few rows Polars is fastest without its threads, its optimiser and its streaming engine.
    plainly: dict[str, Any] = {"engine": "in-memory", "optimizations": pl.QueryOptFlags.none()}

    def by_us() -> list[torch.Tensor]:
        dense = ours.select(**counts).to_tensor(dtype=torch.float32)
        return [dense, ours.select(**ids).to_tensor(), ours["label"].to_tensor()]

    def by_polars() -> list[torch.Tensor]:
        parts = (query.collect(**plainly).to_numpy(order="c") for query in queries)
        return [*map(_tensor, parts), _tensor(polars["label"].to_numpy())]

    def by_pandas() -> list[torch.Tensor]:
        dense = np.log(pandas[DENSE].fillna(0) + 3).to_numpy(np.float32)
        hashes = pd.util.hash_array(pandas[SPARSE].to_numpy(object, na_value="").ravel())
        sparse = (hashes % BUCKETS).astype(np.int64).reshape(BATCH, -1)
        return [_tensor(dense), _tensor(sparse), _tensor(pandas["label"].to_numpy())]

    contenders = {"ours": by_us, "Polars": by_polars, "pandas": by_pandas}
    texts = pandas[SPARSE].fillna("").to_numpy().ravel()
    for name, contender in contenders.items():
        (dense, sparse, label), expected = contender(), by_us()
        assert dense.equal(expected[0]) and label.equal(expected[2]), f"{name} disagrees"
        # Each has its own hash, so the buckets agree in which ids they tell apart.
        groups = pd.factorize(sparse.numpy().ravel())[0]
        assert (groups == pd.factorize(texts)[0]).all(), f"{name} disagrees"
    times = take_turns(contenders, rounds=15)
    fastest = min("Polars", "pandas", key=times.__getitem__)
    report.ratio("256 rows of clicks, to tensors", times["ours"], fastest, times[fastest], 10)


# ---- From Parquet, through row functions ----


def log_price(price: float) -> Any:
    return math.log1p(price)


def unit_price(price: float, quantity: int) -> Any:
    return price / quantity if quantity > 0 else 0.0


def age_band(age: int) -> Any:
    if age < 18:
        return 0
    return 1 if age < 40 else 2 if age < 65 else 3


def is_webmail(email: str) -> Any:
    return email.split("@")[-1] in ("gmail.com", "yahoo.com")


def shipping(country: str, weight: float) -> Any:
    rate = 1.5 if country == "JP" else 4.0
    return min(rate * weight, 50.0)


# Each with the columns that it reads, and its type and its rewriting for Polars.
FEATURES: dict[Callable[..., Any], tuple[list[str], Any, pl.Expr]] = {
    log_price: (["price"], pl.Float64, pl.col("price").log1p()),
    unit_price: (
        ["price", "quantity"],
        pl.Float64,
        pl.when(pl.col("quantity") > 0).then(pl.col("price") / pl.col("quantity")).otherwise(0.0),
    ),
    age_band: (["age"], pl.Int64, sum(pl.col("age") >= limit for limit in (18, 40, 65))),
    is_webmail: (
        ["email"],
        pl.Boolean,
        pl.col("email").str.ends_with("@gmail.com") | pl.col("email").str.ends_with("@yahoo.com"),
    ),
    shipping: (
        ["country", "weight"],
        pl.Float64,
        (pl.when(pl.col("country") == "JP").then(1.5).otherwise(4.0) * pl.col("weight")).clip(
            upper_bound=50.0
        ),
    ),
}
READ = [*dict.fromkeys(name for names, _, _ in FEATURES.values() for name in names), "label"]
FILE_BATCH = 4096


def _write_orders(path: Path) -> None:
    random = np.random.default_rng(0)
    hosts = random.choice(["gmail.com", "yahoo.com", "example.org", "mail.example.co.jp"], 200_000)
    emails = pa.array([f"user{n}@{host}" for n, host in enumerate(hosts)])
    columns = {
        "order": np.arange(ROWS),
        "price": random.lognormal(3, 1, ROWS).round(2),
        "quantity": random.integers(0, 10, ROWS),
        "age": random.integers(12, 90, ROWS),
        "email": emails.take(random.integers(len(emails), size=ROWS)),
        "country": pa.array(["JP", "US", "DE", "BR"]).take(random.integers(4, size=ROWS)),
        "weight": random.exponential(5, ROWS),
        "label": random.integers(2, size=ROWS),
    }
    pq.write_table(pa.table(columns), path, row_group_size=1 << 17)


def _ours(table: Any) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    steps = {fn.__name__: ta.rowwise(fn, columns=names) for fn, (names, _, _) in FEATURES.items()}
    fields = {"x": list(steps), "y": "label"}
    dataset = Dataset(table.assign(**steps), fields=fields, batch_size=FILE_BATCH)
    return ((batch["x"], batch["y"]) for batch in dataset)


def _split(x: Any, y: Any) -> Iterator[tuple[torch.Tensor, ...]]:
    return zip(_tensor(x).split(FILE_BATCH), _tensor(y).split(FILE_BATCH), strict=True)


def _pandas(path: Path) -> Iterator[tuple[torch.Tensor, ...]]:
    """`combine` takes a function of two values, and is far faster than `apply` by rows."""
    df = pd.read_parquet(path, columns=READ)
    features = [
        df[first].combine(df[others[0]], fn) if others else df[first].map(fn)
        for fn, ((first, *others), _, _) in FEATURES.items()
    ]
    return _split(pd.concat(features, axis=1).to_numpy(np.float32), df["label"].to_numpy())


def _loops(path: Path) -> Iterator[tuple[torch.Tensor, ...]]:
    df = pl.read_parquet(path, columns=READ)
    lists, x = (
        df.drop("label").to_dict(as_series=False),
        np.empty((ROWS, len(FEATURES)), np.float32),
    )
    for k, (fn, (names, _, _)) in enumerate(FEATURES.items()):
        x[:, k] = np.fromiter(map(fn, *(lists[name] for name in names)), np.float32, ROWS)
    return _split(x, df["label"].to_numpy())


def _polars_call(fn: Callable[..., Any], names: list[str], dtype: Any) -> pl.Expr:
    if len(names) == 1:
        return pl.col(names[0]).map_elements(fn, dtype)
    return pl.struct(names).map_elements(lambda row: fn(**row), dtype)


def _polars(path: Path, features: list[pl.Expr]) -> Iterator[tuple[torch.Tensor, ...]]:
    named = [feature.cast(pl.Float32).alias(str(k)) for k, feature in enumerate(features)]
    df = pl.scan_parquet(path).select(*named, "label").collect()
    return _split(df.drop("label").to_numpy(order="c"), df["label"].to_numpy())


def parquet_to_tensors(report: Report) -> None:
    with warnings.catch_warnings(
        action="ignore", category=pl.exceptions.PolarsInefficientMapWarning
    ):
        calls = [_polars_call(fn, names, dtype) for fn, (names, dtype, _) in FEATURES.items()]
    with tempfile.TemporaryDirectory() as folder:
        _write_orders(path := Path(folder, "orders.parquet"))
        ways = "streamed", "read whole"
        quick: dict[str, Epoch] = {
            "streamed": lambda: _ours(ta.stream(path)),
            "read whole": lambda: _ours(ta.read_parquet(path, columns=READ)),
            "Polars, as expressions": lambda: _polars(path, [x for _, _, x in FEATURES.values()]),
        }
        slow: dict[str, Epoch] = {
            **{way: quick[way] for way in ways},
            "pandas": lambda: _pandas(path),
            "Polars": lambda: _polars(path, calls),
            "loops over lists": lambda: _loops(path),
        }
        expected = list(quick["streamed"]())
        for name, epoch in (quick | slow).items():
            torch.testing.assert_close(list(epoch()), expected, msg=f"{name} disagrees")

        times = _time_epochs(slow, rounds=3)
        targets = ("pandas", 20), ("Polars", 20), ("loops over lists", None)
        for way, (peer, target) in itertools.product(ways, targets):
            report.ratio(f"Parquet to tensors, {way}", times[way], peer, times[peer], target)
        peer, times = "Polars, as expressions", _time_epochs(quick, rounds=11)
        for way in ways:
            report.ratio(f"Parquet to tensors, {way}", times[way], peer, times[peer], 1)
