"""Tells what a signal's handler raised, as a timeout does, from what the work itself did."""

import signal
import traceback

__all__ = ["is_from_handler"]


def is_from_handler(error: BaseException) -> bool:
    """Code that catches an error in order to try another way must let such a one pass."""
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    codes = [getattr(getattr(handler, "func", handler), "__code__", None) for handler in handlers]
    return any(frame.f_code in codes for frame, _ in traceback.walk_tb(error.__traceback__))
