"""Columns out to other libraries on the GPU, as tensors and through DLPack. Both are copies."""

from typing import Any

import numpy as np

from torchframe import _core
from torchframe import dtypes as dt
from torchframe._core import DeviceError
from torchframe._exchange.dlpack import as_numbers
from torchframe._gpu import cells, runtime
from torchframe._gpu.data import GpuColumn, GpuFrame, cells_of, fetch, is_long, parts_of
from torchframe._gpu.diversion import instead_of
from torchframe._gpu.runtime import Kernels, blocks_for
from torchframe._methods import method
from torchframe._tensors import ZERO, import_torch
from torchframe._types import NUMBERS

__all__ = ["torch_device"]

_KERNELS = Kernels.of("tensors.cu")
_CPU, _CUDA = 1, 2  # DLDeviceType


def _columns_of(data: GpuColumn | GpuFrame) -> tuple[list[GpuColumn], tuple[int, ...]]:
    """With the shape that they make."""
    if isinstance(data, GpuColumn):
        return [data], (len(data),)
    columns = list(parts_of(data).columns.values())
    return columns, (len(data), len(columns))


def _suits_kernel(columns: list[GpuColumn]) -> bool:
    """However short, what is on the device is not fetched only to be sent back."""
    return any(is_long(len(x)) or (x._cells and len(x)) for x in columns)


def _write(columns: list[GpuColumn], filler: bytes, matrix: Any) -> bool:
    """False if a value is too large for float32."""
    held = [None if x.dtype == dt.null else cells_of(x) for x in columns]
    address = runtime.address_of
    table = [(address(x.values), address(x.valid), x.layout) if x else (0, 0, 0) for x in held]
    fill = np.frombuffer(filler, matrix.dtype, 1)
    bits = fill.astype(np.float64).view(np.int64) if fill.dtype.kind == "f" else fill
    n_too_large = runtime.zeros(1, np.int64)
    _KERNELS.launch(
        "stack",
        blocks_for(matrix.size),
        runtime.upload(np.array(table, np.uint64)),
        len(columns),
        len(matrix),
        cells.layout_of(matrix.dtype),
        int(bits[0]),
        matrix,
        n_too_large,
    )
    return not runtime.download(n_too_large)[0]  # and now any stream may read the matrix


# ---- torch ----


def torch_device() -> str:
    name = runtime.current().torch_name
    if name != "cpu" and not import_torch().cuda.is_available():
        raise DeviceError(
            "this PyTorch cannot use the GPU; install a CUDA build of it, or call .to('cpu') first"
        )
    return name


@instead_of(_core.stack_columns)
def _stack_columns(data: GpuColumn | GpuFrame, dtype: dt.DType, filler: bytes) -> Any:
    """A tensor, for the CPU's array. Its memory is torch's, which knows when that may be reused."""
    torch, device = import_torch(), torch_device()
    columns, shape = _columns_of(data)
    try:
        if _suits_kernel(columns):
            torch_dtype = getattr(torch, str(cells.storage_of(dtype)))
            tensor = torch.empty(shape, dtype=torch_dtype, device=device)
            if _write(columns, filler, runtime.borrow(tensor)):
                return tensor
        return torch.from_numpy(_core.stack_columns(fetch(data), dtype, filler)).to(device)
    except torch.cuda.OutOfMemoryError as error:
        raise DeviceError(f"the GPU's memory is used up: {error}") from None


# ---- DLPack ----


@method(GpuColumn, GpuFrame)
def __dlpack_device__(self: GpuColumn | GpuFrame) -> tuple[int, int]:
    """The DLPack device of the data: a CUDA device."""
    return _CUDA, runtime.current().handle.id


@method(GpuColumn, GpuFrame)
def __dlpack__(
    self: GpuColumn | GpuFrame,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
    fill: object = ...,
) -> object:
    """A DLPack capsule with a copy of `to_numpy(fill=fill)`, ready for use on `stream`."""
    if copy is False or (dl_device is not None and dl_device[0] == _CPU):
        return fetch(self).__dlpack__(
            max_version=max_version, dl_device=dl_device, copy=copy, fill=fill
        )
    if dl_device is not None and tuple(dl_device) != __dlpack_device__(self):
        raise BufferError(f"cannot export to DLPack device {dl_device}: the data is on another")
    array = _as_array(self, fill)
    return runtime.lend(lambda x: x.__dlpack__(stream=stream, max_version=max_version), array)


def _as_array(data: Any, fill: object) -> Any:
    columns, shape = _columns_of(data)
    types = {column.dtype for column in columns}
    is_plain = len(types) == 1 and types <= NUMBERS and fill is ... and not data.null_count
    if is_plain and _suits_kernel(columns):
        storage = cells_of(columns[0]).values.dtype
        array = runtime.empty(len(data) * len(columns), storage).reshape(shape)
        _write(columns, ZERO, array)
        return array
    on_host = as_numbers(fetch(data), fill)
    return runtime.upload(on_host).reshape(on_host.shape)
