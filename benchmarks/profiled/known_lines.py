"""A script to profile, whose lines have known costs. A comment names each line that is judged."""

import hashlib
import json
import time
from collections.abc import Callable
from itertools import repeat

from torchframe.prof import pause

LOOP_SECONDS = 3  # at 250 samples a second, a share's standard error is under 2 points


def f() -> None:
    pause(0.5)  # line: f pauses
    g()  # line: f calls g
    h()  # line: f calls h


def g() -> None:
    pause(0.25)
    h()


def h() -> None:
    pause(0.1)


def no_calls(count: int, x: float = 0.5) -> float:
    y = x
    for _ in repeat(None, count):
        y = x * x + x * x + x  # line: light
        y = x * x + x * x + x * x + x * x + x * x + x * x + x  # line: heavy
    return y


def tiny(x: float) -> float:
    return x + x


def tiny_calls(count: int, x: float = 0.5) -> float:
    y = x
    for _ in repeat(None, count):
        y = tiny(x)  # line: calling
        y = x * x + x * x + x * x + x * x + x * x + x * x + x  # line: inline
    return y


def keep_running(loop: Callable[[int], float]) -> None:
    end = time.perf_counter() + LOOP_SECONDS
    while time.perf_counter() < end:
        loop(100_000)


def long_calls() -> dict[str, float]:
    first = time.perf_counter()
    sum(range(30_000_000))  # line: with the GIL
    second = time.perf_counter()
    hashlib.pbkdf2_hmac("sha256", b"word", b"salt", 1_000_000)  # line: without the GIL
    third = time.perf_counter()
    time.sleep(0.5)  # line: asleep
    last = time.perf_counter()
    return {
        "with the GIL": second - first,
        "without the GIL": third - second,
        "asleep": last - third,
    }


def main() -> None:
    start = time.perf_counter()
    f()
    keep_running(no_calls)
    clocked = long_calls()
    keep_running(tiny_calls)
    print("answer", json.dumps(clocked | {"all": time.perf_counter() - start}), flush=True)


if __name__ == "__main__":
    main()
