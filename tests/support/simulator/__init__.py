"""Stands for CuPy and a GPU, so that our kernels and all the code around them run on any machine.

Kernels are compiled for the host with device.hpp, and by NVRTC too if that is installed, though
only to see that it takes them. Fresh memory is rubbish, and writing outside it is an error. The
simulator has the host's libm and no concurrency, and knows nothing of speed.
"""

import atexit
import ctypes
import os
import re
import shutil
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from support.processes import without_sanitizers

COMPILER = shutil.which(os.environ.get("CXX", "c++"))

_HERE = Path(__file__).parent
_FLAGS = "-std=c++20 -shared -fPIC -w -fwrapv -ffp-contract=off -fno-strict-aliasing".split()
_MARGIN, _RUBBISH = 256, 0xA5
_ONE_GRID = threading.Lock()


class OutOfMemoryError(MemoryError):
    pass


class CUDARuntimeError(RuntimeError):
    pass


class NVRTCError(RuntimeError):
    pass


# ---- Memory ----


class ndarray:
    """Only what CuPy does without kernels of its own."""

    def __init__(self, gpu, array, block=None):
        self._gpu, self._array, self._block = gpu, array, block
        self.dtype, self.shape, self.strides = array.dtype, array.shape, array.strides
        self.size, self.ndim, self.itemsize = array.size, array.ndim, array.itemsize
        self.data = SimpleNamespace(ptr=array.ctypes.data)

    def __len__(self):
        return len(self._array)

    def __getitem__(self, key):
        return self._derive(self._array[key])

    def reshape(self, *shape):
        return self._derive(self._array.reshape(*shape))

    def _derive(self, array):
        assert isinstance(array, np.ndarray)
        assert array.size == 0 or np.may_share_memory(array, self._array)
        return ndarray(self._gpu, array, self._block)

    def get(self):
        assert self._array.flags.c_contiguous
        self._gpu.downloaded += self._array.nbytes
        return self._array.copy()

    def set(self, array):
        assert (array.dtype, array.shape) == (self.dtype, self.shape)
        self._gpu.uploaded += array.nbytes
        self._array[...] = array

    def __array__(self, dtype=None, copy=None):
        raise TypeError("device memory cannot be read from the host")

    def __dlpack__(self, *, stream=None, **options):
        return self._array.__dlpack__()

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()

    def check_margins(self):
        if self._block is not None:
            margins = self._block[:_MARGIN].tobytes() + self._block[-_MARGIN:].tobytes()
            assert margins.count(_RUBBISH) == len(margins), "a kernel wrote outside its memory"


class CudaTensor:
    """Another library's tensor on the device."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        raise BufferError("device memory cannot be read from the host")

    def __dlpack_device__(self):
        return 2, 0


# ---- Compiling ----


@cache
def _workshop():
    directory = tempfile.mkdtemp(prefix="torchframe-simulator-")
    owner = os.getpid()
    atexit.register(lambda: os.getpid() == owner and shutil.rmtree(directory))
    return directory


def _build(source, *flags):
    with tempfile.TemporaryDirectory() as directory:
        library = Path(directory, "library.so")
        command = [COMPILER, *_FLAGS, *flags, f"-I{_HERE}", "-xc++", "-", "-o", library]
        built = subprocess.run(
            command, input=source, capture_output=True, text=True, env=without_sanitizers()
        )
        assert built.returncode == 0, built.stderr
        return library.read_bytes()


def _open(binary, mode=ctypes.RTLD_LOCAL):
    with tempfile.NamedTemporaryFile(dir=_workshop(), delete=False) as file:
        file.write(binary)
    return ctypes.CDLL(file.name, mode)


@cache
def _scheduler():
    binary = _build('#include "scheduler.cpp"', "-O2", "-U_FORTIFY_SOURCE", "-fcf-protection=none")
    launch = _open(binary, ctypes.RTLD_GLOBAL).sim_launch
    launch.restype = ctypes.c_char_p
    return launch


@cache
def real_nvrtc():
    try:
        from cupy.cuda import nvrtc

        nvrtc.getVersion()
    except (ImportError, OSError, RuntimeError):
        return None
    return nvrtc


def _check_with_nvrtc(text, options):
    if nvrtc := real_nvrtc():
        program = nvrtc.createProgram(text, "checked.cu", [], [])
        try:
            nvrtc.compileProgram(program, options)
            assert nvrtc.getCUBIN(program).startswith(b"\x7fELF")
        except nvrtc.NVRTCError:
            raise AssertionError(nvrtc.getProgramLog(program)) from None
        finally:
            nvrtc.destroyProgram(program)


def _compile(program, options):
    names = re.findall(r"^TF_KERNEL\s+(\w+)", program.text, re.MULTILINE)
    entries = "".join(f"SIM_ENTRY({name})\n" for name in names)
    with ThreadPoolExecutor(1) as pool:
        built = pool.submit(_build, f'#include "device.hpp"\n{program.text}\n{entries}', "-O1")
        _check_with_nvrtc(program.text, options)
        program.binary = built.result()


# ---- Running ----


class _Module:
    def __init__(self, gpu):
        self._gpu = gpu

    def load(self, binary):
        _scheduler()
        self._library = _open(binary)

    def get_function(self, name):
        entry = getattr(self._library, f"sim_{name}")
        kinds = ctypes.create_string_buffer(512)
        entry(None, kinds)

        def launch(grid, block, arguments):
            assert block == (256,)
            assert 0 < grid[0] < 2**31
            assert len(arguments) <= 512, "a kernel takes at most 4 KB of parameters"
            pairs = zip(kinds.value.decode(), arguments, strict=True)
            words = b"".join(_as_word(kind, argument) for kind, argument in pairs)
            self._gpu.launched.append(name)
            with _ONE_GRID:
                fault = _scheduler()(entry, words, grid[0])
            assert not fault, f"{name}: {fault.decode()}"
            for argument in arguments:
                if isinstance(argument, ndarray):
                    argument.check_margins()

        return launch


def _as_word(kind, argument):
    if isinstance(argument, ndarray):
        assert kind == "p", "a vector was passed for a number"
        return np.uint64(argument._array.ctypes.data).tobytes()
    assert type(argument) is {"i": np.uint64, "p": np.uint64, "f": np.float64}[kind]
    assert kind != "p" or argument == 0, "a number was passed for a pointer"
    return argument.tobytes()


class _Device(nullcontext):
    id, compute_capability = 0, "90"


class Stream:
    """Work is done at once, so it only counts the waits for it."""

    def __init__(self, gpu):
        self._gpu, self.waits = gpu, 0

    def __enter__(self):
        self._gpu.streams.append(self)
        return self

    def __exit__(self, *error):
        self._gpu.streams.pop()

    def synchronize(self):
        self.waits += 1


class SimulatedCupy:
    """It counts what it is asked to do. After `allocations_left` more, memory is used up."""

    ndarray = ndarray

    def __init__(self):
        self.uploaded = self.downloaded = self.allocated = self.compiled = 0
        self.launched = []
        self.allocations_left = float("inf")
        self.streams = [Stream(self)]
        self.cuda = SimpleNamespace(
            Device=_Device,
            get_current_stream=lambda: self.streams[-1],
            Module=lambda: _Module(self),
            Stream=SimpleNamespace(null=self.streams[0]),
            memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
            driver=SimpleNamespace(CUDADriverError=CUDARuntimeError),
            runtime=SimpleNamespace(
                CUDARuntimeError=CUDARuntimeError,
                driverGetVersion=lambda: 13000,
                getDeviceCount=lambda: 1,
            ),
            nvrtc=SimpleNamespace(
                NVRTCError=NVRTCError,
                getVersion=lambda: "simulated",
                createProgram=lambda text, *_: SimpleNamespace(text=text),
                compileProgram=self._compile,
                getCUBIN=lambda program: program.binary,
                destroyProgram=lambda program: None,
            ),
        )

    def _compile(self, program, options):
        self.compiled += 1
        _compile(program, options)

    def empty(self, length, dtype):
        size = length * np.dtype(dtype).itemsize
        self.allocations_left -= 1
        if self.allocations_left < 0:
            raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes")
        self.allocated += size
        block = np.full(size + 2 * _MARGIN, _RUBBISH, np.uint8)
        return ndarray(self, block[_MARGIN:-_MARGIN].view(dtype), block)

    def zeros(self, length, dtype):
        vector = self.empty(length, dtype)
        vector._array[...] = 0
        return vector

    def from_dlpack(self, tensor):
        if isinstance(tensor, ndarray):
            return tensor
        is_foreign = isinstance(tensor, CudaTensor)
        return ndarray(self, tensor.array if is_foreign else np.from_dlpack(tensor))
