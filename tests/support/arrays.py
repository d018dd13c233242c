"""Awkward ways to hold an array."""

import numpy as np


class Tensor:
    """Speaks DLPack and nothing else."""

    def __init__(self, source, **options):
        self.source, self.options = source, options

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options, **self.options)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)
