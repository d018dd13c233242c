"""How many Python threads a reader may use."""

import threading

from torchframe._core import get_num_threads

__all__ = ["can_start_threads", "reader_threads"]


def can_start_threads() -> bool:
    """Once the main thread has ended, as in an exit handler, an executor takes no work."""
    return threading.main_thread().is_alive()


def reader_threads() -> int:
    return get_num_threads() if can_start_threads() else 1
