"""What is missing is named, kernels are cached, and NVRTC takes them all."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import torchframe as ta
from support import simulator
from support.devices import device_only, summary, survive_each_allocation
from torchframe import me
from torchframe._core import OPCODES, TYPE_NAMES
from torchframe._gpu import printing, runtime, sources

FRAME = ta.DataFrame({"a": [1, None, 3], "b": [0.5, 2.0, 0.0]})


def failing(message):
    def fail():
        raise simulator.CUDARuntimeError(message)

    return fail


@pytest.mark.parametrize(
    ("function", "behaviour", "words"),
    [
        (None, None, r"needs CuPy; in a clone of torchframe, run: pip install '\.\[gpu\]'"),
        ("driverGetVersion", lambda: 0, "no NVIDIA driver"),
        ("getDeviceCount", failing("cudaErrorInsufficientDriver"), "driver is too old"),
        ("getDeviceCount", failing("cudaErrorNoDevice"), "finds no GPU"),
        ("getDeviceCount", lambda: 0, "finds no GPU"),
    ],
    ids=["CuPy", "driver", "old driver", "device", "none counted"],
)
def test_what_is_missing_is_named(monkeypatch, function, behaviour, words):
    cupy = simulator.SimulatedCupy() if function else None
    if cupy:
        setattr(cupy.cuda.runtime, function, behaviour)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(runtime, "_device", None)
    for ask in FRAME.to, FRAME["a"].to, lambda device: ta.DataFrame({}, device=device):
        with pytest.raises(ta.DeviceError, match=words):
            ask("gpu")


def test_the_real_cupy_finds_a_device_or_says_why_not(monkeypatch):
    pytest.importorskip("cupy")
    monkeypatch.setattr(runtime, "_device", None)
    try:
        outcome = FRAME.to("gpu").device
    except ta.DeviceError as error:
        outcome = str(error)
    assert outcome == "gpu" or "NVIDIA driver" in outcome


def test_a_forked_process_is_refused(device, monkeypatch):
    frame = FRAME.to("gpu")
    monkeypatch.setattr(device, "process", os.getpid() + 1)
    with pytest.raises(ta.DeviceError, match="forked"):
        frame["b"] + 1


@pytest.mark.parametrize(
    "operation",
    [
        lambda x: x.to("cpu").to("gpu"),
        lambda x: x.map(lambda r: r.b or float.fromhex("1")),
        lambda x: x.where(me["a"] > 1),
        lambda x: x.assign(c=1)[::-1],
    ],
    ids=["to", "map", "where", "assign"],
)
def test_memory_used_up_leaves_the_frame_intact(simulated, operation):
    expected, frame = summary(operation(FRAME)), device_only(FRAME)
    result = survive_each_allocation(simulated, lambda: operation(frame))
    assert (summary(result), summary(frame)) == (expected, summary(FRAME))


@pytest.mark.device
def test_real_memory_used_up(device):
    frame = ta.DataFrame({"a": np.arange(1 << 22)}, device="gpu")
    pool = device.cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.total_bytes() + 1)
    try:
        with pytest.raises(ta.DeviceError, match="memory is used up"):
            [frame["a"] + k for k in range(1000)]
    finally:
        pool.set_limit(0)
    assert (frame["a"] + 1)[-1] == 1 << 22


# ---- The cache ----


def test_kernels_are_cached_in_memory_and_on_disk(simulated, device, monkeypatch, tmp_path):
    monkeypatch.setenv("TORCHFRAME_CACHE_DIR", str(tmp_path))
    column = FRAME["b"].to("gpu")

    def in_new_process():
        monkeypatch.setattr(runtime, "_device", runtime.Device(simulated))
        assert (-column).to_pylist() == (-column).to_pylist() == [-0.5, -2.0, -0.0]
        return simulated.compiled

    assert in_new_process() == in_new_process() == 1
    (stored,) = tmp_path.iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])
    assert in_new_process() == in_new_process() == 2


def test_the_cache_is_bounded_and_may_fail(monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "_MOST_FILES", 4)
    monkeypatch.setenv("TORCHFRAME_CACHE_DIR", str(tmp_path))
    for key in "abcdefgh":
        assert sources.through_cache(key, key.encode) == key.encode()
    assert 0 < len(list(tmp_path.iterdir())) <= 4
    monkeypatch.setenv("TORCHFRAME_CACHE_DIR", str(next(tmp_path.iterdir()) / "below a file"))
    assert sources.through_cache("a", lambda: b"built") == b"built"


# ---- NVRTC ----


def compile_for_sm_90(source):
    if not (nvrtc := simulator.real_nvrtc()):
        pytest.skip("needs CuPy and NVRTC")
    return runtime._compile(nvrtc, sources.expand(source), (*runtime._OPTIONS, "-arch=sm_90"))


@pytest.mark.parametrize(
    "name", sorted(path.name for path in Path(sources._HOME, "gpu").glob("*.cu"))
)
def test_nvrtc_takes_every_file(name):
    assert compile_for_sm_90(f'#include "gpu/{name}"\n').startswith(b"\x7fELF")


def test_nvrtc_takes_every_operator():
    nodes = [("CONST_BIT", 0, (), 1), ("LOAD_INT", 0, (), 0), ("LOAD_FLOAT", 0, (), 1)]
    shapes = ("vector", "scalar", "quick", "libm", "test")
    for op, (_, signature, _, loop) in OPCODES.items():
        if loop.split(",")[0] in shapes:
            arguments, result = signature.split(":")
            nodes.append((op, 0, tuple(" if".index(x) for x in arguments), 0))
            store = {"b": "STORE_BIT", "i": "STORE_INT", "f": "STORE_FLOAT"}[result]
            nodes.append((store, 0, (len(nodes) - 1,), len(nodes) // 2 - 2))
    ports = [printing.Port(TYPE_NAMES.index(name), False) for name in ("int64", "float64")]
    outputs = [ports[0].layout] * (len(nodes) // 2 - 1)
    assert len(outputs) > 100
    assert compile_for_sm_90(printing.print_kernel(nodes, ports, outputs).source)


def test_a_kernel_that_nvrtc_refuses_is_a_device_error():
    with pytest.raises(ta.DeviceError, match="NVRTC cannot compile"):
        compile_for_sm_90("nonsense")
