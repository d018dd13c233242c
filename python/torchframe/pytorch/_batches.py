"""What a dataset yields. They are dicts and named tuples, which torch knows how to walk."""

from typing import Any, NamedTuple

import torch

__all__ = ["Batch", "PackedList", "WithPresence"]


class PackedList(NamedTuple):
    """Lists laid end to end: list `i` is `values[offsets[i] : offsets[i + 1]]`."""

    offsets: torch.Tensor
    values: torch.Tensor

    def to(self, device: Any, *, non_blocking: bool = False) -> "PackedList":
        """The same on another device."""
        return PackedList(*(_move(part, device, non_blocking) for part in self))


class WithPresence(NamedTuple):
    """A field that may have nulls. `WithPresence("age")` asks for one, and a batch answers in kind.

    Its `values` have zero for null, and its `presence` is a boolean tensor that is false there.
    """

    values: Any
    presence: Any = None

    def to(self, device: Any, *, non_blocking: bool = False) -> "WithPresence":
        """The same on another device."""
        return WithPresence(*(_move(part, device, non_blocking) for part in self))


class Batch(dict[str, Any]):
    """A dict of tensors that can move to a device as one."""

    __slots__ = ()

    def to(self, device: Any, *, non_blocking: bool = False) -> "Batch":
        """The same on another device."""
        return Batch({key: _move(value, device, non_blocking) for key, value in self.items()})

    def copy(self) -> "Batch":
        """A batch of the same tensors."""
        return Batch(self)

    __copy__ = copy  # a DataLoader copies every batch, and the default way is slow


def _move(value: Any, device: Any, non_blocking: bool) -> Any:
    if not isinstance(value, torch.Tensor | PackedList | WithPresence | Batch):
        return value
    return value.to(device=device, non_blocking=non_blocking)
