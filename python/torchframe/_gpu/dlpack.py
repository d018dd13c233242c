"""Other libraries' tensors on the GPU, which come in through DLPack and are always copied."""

from typing import Any

import numpy as np

from torchframe._core import Column, DeviceError
from torchframe._exchange.common import NUMBER_DTYPES
from torchframe._exchange.dlpack import is_on_gpu
from torchframe._gpu import runtime, subsets
from torchframe._gpu.cells import Cells
from torchframe._gpu.data import GpuColumn, column_of, is_stand_in
from torchframe._types import Array

__all__ = ["as_column", "as_columns", "to_host"]


def as_column(value: Any) -> GpuColumn | None:
    """A column on the GPU as it is, or a copy of a vector there; None for anything else."""
    if type(value) is GpuColumn:
        return value
    array = _numbers(value, 1)
    return None if array is None else _copy([array])[0]


def as_columns(value: Any) -> list[GpuColumn] | None:
    """Copies of the columns of a matrix on the GPU; None for anything else."""
    array = _numbers(value, 2)
    if array is None or array.shape[1] == 0:
        return None
    return _copy([array[:, k] for k in range(array.shape[1])])


def to_host(tensor: Any) -> Array:
    array = _borrow(tensor)
    return runtime.download(subsets.compact(array) if array.ndim in (1, 2) else array)


def _borrow(tensor: Any) -> Any:
    ours, theirs = runtime.current().handle.id, tensor.__dlpack_device__()[1]
    if theirs != ours:
        raise DeviceError(
            f"this {type(tensor).__name__} is on GPU {theirs}, but torchframe uses GPU {ours}; "
            "move it there, or to the CPU"
        )
    try:
        return runtime.borrow(tensor)
    except DeviceError:
        raise
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeError(
            f"cannot read this {type(tensor).__name__} through DLPack: {error}. A tensor must be "
            "detached, and of a type that NumPy has"
        ) from error


def _numbers(value: Any, n_dimensions: int) -> Any:
    if is_stand_in(value) or not is_on_gpu(value):
        return None
    array = _borrow(value)
    return array if array.ndim == n_dimensions and array.dtype in NUMBER_DTYPES.values() else None


def _copy(vectors: list[Any]) -> list[GpuColumn]:
    dtype = Column(np.empty(0, vectors[0].dtype)).dtype
    copies = [subsets.spaced(x, x.strides[0] // x.itemsize, len(x)) for x in vectors]
    runtime.synchronize()  # after which their owner may write to them, on any stream
    return [column_of(Cells(dtype, values)) for values in copies]
