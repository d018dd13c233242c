"""Memory, compiling and launches: all that is asked of CuPy, and so all that needs a device.

Everything runs in order on the null stream of one device, the current one at first use. Device
memory is held as contiguous CuPy vectors, which are sliced but never computed on.
"""

import os
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from torchframe._core import DeviceError
from torchframe._gpu.sources import expand, through_cache
from torchframe._types import Array

__all__ = [
    "LANES",
    "THREADS",
    "Kernels",
    "Vector",
    "address_of",
    "blocks_for",
    "borrow",
    "current",
    "download",
    "empty",
    "least_rows",
    "lend",
    "synchronize",
    "upload",
    "zeros",
]

Vector: TypeAlias = Any  # a cupy.ndarray

LANES = 32  # in a warp
THREADS = 256  # in a block: TF_THREADS
_MOST_BLOCKS = 1 << 14  # enough to fill any device several times over
_MOST_MODULES = 512
_INSTALL = "in a clone of torchframe, run: pip install '.[gpu]'"

# Shorter data is worked on in its host copy, as a launch and the wait for it would cost more.
# docs/gpu.md says where the number comes from.
least_rows = 1 << 18

# Python's arithmetic rounds after every operation and keeps subnormals. cupy.RawModule would
# flush those of float32 to zero, which is why NVRTC is called directly.
_OPTIONS = (
    "--std=c++20",
    "--fmad=false",
    "--ftz=false",
    "--device-int128",
    "-default-device",
    "-w",
)


class Device:
    """`with` gives CuPy, set to our device and stream. Its errors become DeviceErrors."""

    def __init__(self, cupy: Any) -> None:
        self.cupy, self.process = cupy, os.getpid()
        self.handle = _find_device(cupy)
        self.torch_name = f"cuda:{self.handle.id}"
        self.load = lru_cache(_MOST_MODULES)(self._load)

    def __enter__(self) -> Any:
        self.handle.__enter__()
        self.cupy.cuda.Stream.null.__enter__()
        return self.cupy

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # Raised from contextlib, the new error would be in a cycle, and hold on to device memory.
        cuda = self.cupy.cuda
        cuda.Stream.null.__exit__(kind, error, traceback)
        self.handle.__exit__(kind, error, traceback)
        if isinstance(error, cuda.memory.OutOfMemoryError):
            raise DeviceError(f"the GPU's memory is used up: {error}") from None
        if isinstance(error, cuda.runtime.CUDARuntimeError | cuda.driver.CUDADriverError):
            raise DeviceError(f"the GPU failed: {error}") from error

    def _load(self, source: str) -> Any:
        text, nvrtc = expand(source), self.cupy.cuda.nvrtc
        options = (*_OPTIONS, f"-arch=sm_{self.handle.compute_capability}")
        try:
            key = f"{nvrtc.getVersion()}{options}{text}"
        except (ImportError, OSError, RuntimeError) as error:
            raise DeviceError(
                f"NVRTC, which compiles for the GPU, cannot be loaded: {error}; {_INSTALL}"
            ) from error
        binary = through_cache(key, lambda: _compile(nvrtc, text, options))
        module = self.cupy.cuda.Module()
        module.load(binary)
        return module


def _find_device(cupy: Any) -> Any:
    runtime = cupy.cuda.runtime
    try:
        if runtime.driverGetVersion() == 0:
            raise DeviceError("there is no NVIDIA driver on this machine, so no GPU can be used")
        if runtime.getDeviceCount() > 0:
            return cupy.cuda.Device()
    except runtime.CUDARuntimeError as error:
        if "InsufficientDriver" in str(error):
            raise DeviceError(
                "the NVIDIA driver is too old for this CuPy, so no GPU can be used; update it, or "
                "install torchframe's extra [gpu-cuda12] in place of [gpu]"
            ) from error
        if "NoDevice" not in str(error):
            raise DeviceError(f"CUDA cannot start, so no GPU can be used: {error}") from error
    raise DeviceError("the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES")


def _compile(nvrtc: Any, text: str, options: tuple[str, ...]) -> bytes:
    program = nvrtc.createProgram(text, "torchframe.cu", [], [])
    try:
        nvrtc.compileProgram(program, options)
        return bytes(nvrtc.getCUBIN(program)) + b"\0"  # CuPy cuts off the last byte, as of a text
    except nvrtc.NVRTCError:
        log = nvrtc.getProgramLog(program)
        raise DeviceError(f"NVRTC cannot compile a kernel for this GPU:\n{log}") from None
    finally:
        nvrtc.destroyProgram(program)


def _import_cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        is_absent = isinstance(error, ModuleNotFoundError) and error.name == "cupy"
        raise DeviceError(
            f"the GPU needs CuPy; {_INSTALL}"
            if is_absent
            else f"the GPU needs CuPy, which cannot be imported: {error}"
        ) from error
    return cupy


_device: Device | None = None


def current() -> Device:
    """The device, or a DeviceError that says what is missing."""
    global _device
    if _device is None:
        _device = Device(_import_cupy())
    if _device.process != os.getpid():
        raise DeviceError(
            "the GPU cannot be used in a forked process; start it with 'spawn', or give it "
            "frames on the CPU"
        )
    return _device


# ---- Memory ----


def empty(length: int, dtype: DTypeLike) -> Vector:
    with current() as cupy:
        return cupy.empty(length, dtype)


def zeros(length: int, dtype: DTypeLike) -> Vector:
    with current() as cupy:
        return cupy.zeros(length, dtype)


def upload(array: Array) -> Vector:
    """The array may be changed or freed as soon as this returns."""
    with current() as cupy:
        vector = cupy.empty(array.size, array.dtype)
        if array.size:
            vector.set(np.ascontiguousarray(array).reshape(-1))
            cupy.cuda.Stream.null.synchronize()
        return vector


def download(vector: Vector) -> Array:
    """Waits for the kernels launched so far."""
    with current():
        array: Array = vector.get()
        return array


def address_of(vector: Vector | None) -> int:
    """For a table that a kernel reads. The vector must outlive that kernel's launch."""
    return 0 if vector is None else int(vector.data.ptr)


def synchronize() -> None:
    with current() as cupy:
        cupy.cuda.Stream.null.synchronize()


def borrow(tensor: object) -> Any:
    """A CuPy array, of any shape, over a DLPack tensor, once its producer's stream has made it.

    The tensor is asked for under the caller's stream, since CuPy takes that for the producer's.
    """
    device = current()
    with device.handle:
        array, stream = device.cupy.from_dlpack(tensor), device.cupy.cuda.get_current_stream()
    with device:
        stream.synchronize()
    return array


def lend(consume: Callable[[Any], Any], array: Any) -> Any:
    """Calls a consumer of DLPack, whose stream CuPy then makes wait for ours."""
    with current():
        return consume(array)


# ---- Kernels ----


def blocks_for(n_threads: int) -> int:
    """For a kernel that visits so many items with TF_FOR_EACH."""
    return min(-(-n_threads // THREADS), _MOST_BLOCKS)


class Kernels:
    """The kernels of some CUDA source, which is compiled when the first is launched."""

    def __init__(self, source: str) -> None:
        self.source = source

    @classmethod
    def of(cls, file: str) -> "Kernels":
        return cls(f'#include "gpu/{file}"\n')

    def launch(self, name: str, n_blocks: int, *arguments: Vector | float | None) -> None:
        """An int is passed as an int64_t, a float as a double, and None as a null pointer."""
        if n_blocks == 0:
            return
        device = current()
        with device:
            kernel = device.load(self.source).get_function(name)
            kernel((n_blocks,), (THREADS,), tuple(map(_as_parameter, arguments)))


def _as_parameter(argument: Any) -> Any:
    if isinstance(argument, float):
        return np.float64(argument)
    if argument is None or isinstance(argument, int | np.integer):
        return np.uint64(int(argument or 0) % 2**64)
    return argument
