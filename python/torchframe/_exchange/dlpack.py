"""DLPack, both ways, through NumPy's implementation of it."""

from typing import Any

import numpy as np

from torchframe._core import Column, DataFrame
from torchframe._exchange.numpy_out import writable
from torchframe._first_use import import_part
from torchframe._methods import method
from torchframe._types import Array

__all__ = ["as_array", "as_numbers", "is_on_gpu", "is_tensor"]

_CPU = (1, 0)
_CUDA = (2, 13)  # kDLCUDA and kDLCUDAManaged


def is_tensor(obj: object) -> bool:
    return hasattr(obj, "__dlpack__")


def is_on_gpu(obj: Any) -> bool:
    try:
        return obj.__dlpack_device__()[0] in _CUDA
    except (AttributeError, BufferError, TypeError, ValueError):  # not one, or nowhere known
        return False


def as_array(tensor: Any) -> Array:
    """A view of a tensor's memory; or a copy, if that is on a GPU."""
    if is_on_gpu(tensor):
        import_part("_gpu")
        from torchframe._gpu import to_host

        return to_host(tensor)
    try:
        return np.from_dlpack(tensor)
    except (BufferError, RuntimeError) as error:
        raise TypeError(
            f"cannot read this {type(tensor).__name__} through DLPack: {error}. A tensor must be "
            "on the CPU or a CUDA device, detached, and of a type that NumPy has"
        ) from error


def as_numbers(data: DataFrame | Column, fill: object) -> Array:
    """The array that an export holds."""
    array = data.to_numpy(fill=fill)
    if array.dtype.kind not in "biuf":
        raise BufferError(f"DLPack carries only numbers and booleans, not {data.dtype}")
    return array


@method(DataFrame, Column)
def __dlpack__(
    self: DataFrame | Column,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
    fill: object = ...,
) -> object:
    """A DLPack capsule with a copy of `to_numpy(fill=fill)`, which its consumer may write to."""
    if copy is False:
        raise BufferError("DLPack export always copies, since its consumers may write")
    if dl_device is not None and tuple(dl_device) != _CPU:
        raise BufferError(f"cannot export to DLPack device {dl_device}: the data is on the CPU")
    array = writable(as_numbers(self, fill))
    if max_version is None or np.lib.NumpyVersion(np.__version__) < "2.1.0":
        return array.__dlpack__(stream=stream)
    return array.__dlpack__(stream=stream, max_version=max_version)


@method(DataFrame, Column)
def __dlpack_device__(self: DataFrame | Column) -> tuple[int, int]:
    """The DLPack device of the data: the CPU."""
    return _CPU
