"""Moving between devices."""

from typing import Literal

from torchframe._core import Column, DataFrame
from torchframe._methods import method
from torchframe._types import Data

__all__: list[str] = []


@method(DataFrame, Column)
def to(self: Data, device: Literal["cpu", "gpu"]) -> Data:
    """The same data on that device, or a DeviceError that says why it cannot be."""
    return self.__class__(self, device=device)
