"""Sorting, grouping and reducing on the device. Importing this diverts _core's kernels to them."""

from torchframe._gpu.relations import groups, sorting  # noqa: F401

__all__: list[str] = []
