"""Real workers and real ranks."""

import gc
import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import torchframe as ta
from pytorch import jobs
from pytorch.jobs import FIELDS, Several, Weighed, flat, ids_of, load, numbered, sources
from torchframe.pytorch import Dataset

pytestmark = [
    pytest.mark.filterwarnings("ignore:This DataLoader will create:UserWarning"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning"),
]

METHODS = ["fork", "spawn", "forkserver"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.mark.parametrize("method", METHODS)
def test_persistent_workers_give_each_row_once_an_epoch(method, parquet):
    several = Several(parquet)
    loader = load(several, method, persistent_workers=True)
    first, second, again = (several.read(loader, epoch) for epoch in (5, 6, 5))
    assert first == again
    for name, (_, ids) in sources(parquet).items():
        assert sorted(flat(first[name])) == sorted(flat(second[name])) == ids, name
        assert first[name] != second[name], name
    assert second["frame"] == several.read(load(several, None), 6)["frame"]


def test_new_workers_begin_in_the_epoch_that_they_were_started_in():
    dataset = Dataset(numbered(), fields=FIELDS, batch_size=16, shuffle=True)
    changed = multiprocessing.get_context("fork").Event()
    loader = load(dataset, "fork", worker_init_fn=lambda _: changed.wait())
    for epoch in range(2):
        expected, batches = list(map(ids_of, dataset)), iter(loader)
        dataset.set_epoch(epoch + 1)
        changed.set()
        assert list(map(ids_of, batches)) == expected
        changed.clear()
    assert len(loader) == len(expected)


def test_processes_that_inherit_a_dataset_keep_their_own_epochs():
    dataset = Dataset(numbered(), fields=FIELDS, batch_size=16, shuffle=True)
    loader = load(dataset, "fork", persistent_workers=True)
    before = list(map(ids_of, loader))

    def train():
        own = load(dataset, "fork", persistent_workers=True)
        assert list(map(ids_of, own)) == before
        dataset.set_epoch(1)
        assert list(map(ids_of, own)) == list(map(ids_of, dataset)) != before

    child = multiprocessing.get_context("fork").Process(target=train)
    child.start()
    child.join()
    assert child.exitcode == 0
    assert list(map(ids_of, loader)) == before


def test_two_ranks(parquet):
    paths = os.pathsep.join([str(Path(jobs.__file__).parents[1]), *sys.path])
    command, env = [sys.executable, "-m", jobs.__name__], os.environ | {"PYTHONPATH": paths}
    ranks = [
        subprocess.Popen([*command, str(rank), parquet.parent], env=env, stdout=subprocess.PIPE)
        for rank in range(2)
    ]
    try:
        found = [json.loads(rank.communicate(timeout=300)[0].splitlines()[-1]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
            rank.communicate()
    for method in "None", *METHODS:
        for name, (_, ids) in sources(parquet).items():
            epochs = [[rank[method][epoch][name] for rank in found] for epoch in range(2)]
            for one, other in epochs:
                assert sorted(flat(one + other)) == ids, (method, name)
                assert len(one) == len(other) == -(-len(ids) // 32), (method, name)
            assert epochs[0] != epochs[1]


def shared_files():
    gc.collect()
    maps = Path("/proc/self/maps").read_text().splitlines()
    links = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    # A Python without memfd_create gets a temporary file, which Linux names by its inode.
    return {name for name in maps + links if "memfd:torchframe" in name or "/#" in name}


@on_linux
@pytest.mark.parametrize("method", METHODS)
def test_workers_share_the_data_and_leave_nothing(method):
    rows, size, others = 1 << 24, 1 << 27, shared_files()
    frame = ta.DataFrame({"a": np.arange(rows)}, copy=False)
    datasets = [
        Dataset(source, fields={"x": "a"}, batch_size=1 << 16, shuffle=True, buffer_rows=1 << 16)
        for source in (frame, ta.stream(frame))
    ]
    reports = list(load(Weighed(*datasets), method))
    assert [report[0] for report in reports] == [rows // 2] * 4
    assert max(gained for _, gained in reports) < size / 3  # less than half a permutation
    assert bool(shared_files() - others) == (method != "fork")
    del datasets
    assert not shared_files() - others
