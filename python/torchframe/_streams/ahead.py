"""Reading ahead on other threads, by a bounded number of items."""

from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import Generic, TypeVar

__all__ = ["read_ahead"]

_Item = TypeVar("_Item")
_Part = Generator[_Item, None, None]

_AHEAD = 2  # items, for each thread


class _Lane(Generic[_Item]):
    """A thread that reads some parts in turn. None follows each."""

    def __init__(self, parts: Iterable[_Part[_Item]]) -> None:
        self._items = self._marked(parts)
        self._reader = ThreadPoolExecutor(1, "torchframe-reader")
        self._coming: deque[Future[_Item | None]] = deque()

    @staticmethod
    def _marked(parts: Iterable[_Part[_Item]]) -> _Part[_Item | None]:
        for part in parts:
            yield from part
            yield None

    def ask(self, count: int) -> None:
        self._coming.extend(self._reader.submit(next, self._items, None) for _ in range(count))

    def take(self) -> _Item | None:
        item = self._coming.popleft().result()
        self.ask(1)
        return item

    def close(self) -> None:
        with suppress(RuntimeError):  # the collector may run this on the reader's own thread
            self._reader.shutdown(cancel_futures=True)
            self._items.close()


def read_ahead(parts: Sequence[_Part[_Item]], threads: int = 1) -> _Part[_Item]:
    """The items of all the parts, in order. The threads take the parts in turn."""
    with ExitStack() as stack:
        lanes = [stack.enter_context(closing(_Lane(parts[k::threads]))) for k in range(threads)]
        for lane in lanes:
            lane.ask(_AHEAD + (threads > 1))  # and the end of a part, to get on with the next
        for number in range(len(parts)):
            while (item := lanes[number % threads].take()) is not None:
                yield item
