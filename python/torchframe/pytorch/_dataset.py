"""The dataset: its options, and which rank, worker and epoch it is being read for."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch import distributed
from torch.utils.data import IterableDataset, get_worker_info

from torchframe._arguments import as_flag, as_whole
from torchframe._core import DataFrame
from torchframe._streams import Stream, stream
from torchframe._streams.sources import as_frame, is_table
from torchframe.pytorch._batches import Batch
from torchframe.pytorch._fields import Field, read_fields
from torchframe.pytorch._frames import FrameFeed
from torchframe.pytorch._on_gpu import GpuFeed
from torchframe.pytorch._shares import Reader
from torchframe.pytorch._sharing import Epoch, is_spawning
from torchframe.pytorch._streams import StreamFeed

__all__ = ["Dataset"]


class Dataset(IterableDataset[Batch]):  # type: ignore[misc]
    """Batches of tensors from a frame or a stream, for `DataLoader(ds, batch_size=None)`.

    `fields` gives each tensor a key: `{"x": ["a", "b"], "y": "label"}` is a float32 matrix, and a
    vector of the label's own type. Workers and `torch.distributed` ranks divide the rows, so that
    each comes once an epoch and every rank has as many batches. `rank` and `world_size` take the
    place of the process group's. A stream is shuffled about `buffer_rows` at a time.
    """

    def __init__(
        self,
        source: Any,
        *,
        fields: Mapping[str, Field],
        batch_size: int,
        shuffle: bool = False,
        seed: int = 0,
        drop_last: bool = False,
        buffer_rows: int = 262_144,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        self._options = (
            as_whole("batch_size", batch_size, least=1),
            as_flag("drop_last", drop_last),
            as_flag("shuffle", shuffle),
            as_whole("seed", seed, bits=64),
        )
        buffer_rows = as_whole("buffer_rows", buffer_rows, least=1)
        self._given_place = _as_place(rank, world_size)
        self._inherited_place = 0, 1
        self._epoch = Epoch()
        requests = read_fields(fields)
        self._feed: FrameFeed | GpuFeed | StreamFeed
        if isinstance(source, DataFrame) and source.device == "gpu":
            self._feed = GpuFeed(source, requests)
        elif is_table(source) or isinstance(source, Mapping):
            self._feed = FrameFeed(as_frame(source, "source"), requests)
        else:
            rows = source if isinstance(source, Stream) else stream(source)
            self._feed = StreamFeed(rows, requests, buffer_rows)
        self._count_batches()  # which raises now if the ranks cannot divide the rows

    def set_epoch(self, epoch: int) -> None:
        """Choose the order of the passes that begin from now on. It starts as epoch 0."""
        self._epoch.set(as_whole("epoch", epoch))

    def __iter__(self) -> Iterator[Batch]:
        info = get_worker_info()
        worker = (info.id, info.num_workers) if info else (0, 1)
        return self._feed.batches(
            Reader(*self._options, self._epoch.get(), *self._place(), *worker)
        )

    def __len__(self) -> int:
        """This rank's batches in an epoch."""
        count = self._count_batches()
        if count is None:
            raise TypeError("this Dataset has no len(): its stream's rows are not known until read")
        return count

    def __getstate__(self) -> dict[str, Any]:
        if not is_spawning():
            return dict(vars(self))
        self._count_batches()  # once, and not in every worker
        return dict(vars(self)) | {"_inherited_place": self._place()}

    def _place(self) -> tuple[int, int]:
        """The rank and the world size. A spawned worker has no process group to ask."""
        if self._given_place:
            return self._given_place
        if distributed.is_available() and distributed.is_initialized():
            return distributed.get_rank(), distributed.get_world_size()
        return self._inherited_place

    def _count_batches(self) -> int | None:
        reader = Reader(*self._options, 0, *self._place(), 0, 1)
        n_rows = self._feed.count_rows(reader.world_size)
        return None if n_rows is None else reader.share(n_rows).n_batches


def _as_place(rank: object, world_size: object) -> tuple[int, int] | None:
    if rank is None and world_size is None:
        return None
    if rank is None or world_size is None:
        raise TypeError("rank and world_size go together; pass both or neither")
    place = as_whole("rank", rank), as_whole("world_size", world_size, least=1)
    if place[0] >= place[1]:
        raise ValueError(f"rank must be below world_size, which is {world_size}, not {rank}")
    return place
