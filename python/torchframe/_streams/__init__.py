"""Lazy sequences of frames, for data larger than memory. Importing this adds `batch`."""

from torchframe._streams.grouping import StreamGroupBy
from torchframe._streams.lazy import Stream, stream, unbatch

__all__ = ["Stream", "StreamGroupBy", "stream", "unbatch"]
