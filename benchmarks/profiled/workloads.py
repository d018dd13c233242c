"""A script to profile. For each line "workload repeats" of its input, it prints the seconds."""

import gc
import os
import sys
import time

import numpy as np


class Point:
    def __init__(self, x: float, y: float) -> None:
        self.x = x
        self.y = y

    def dot(self, other: "Point") -> float:
        return self.x * other.x + self.y * other.y

    def square(self) -> float:
        return self.dot(self)


def fibonacci(n: int) -> int:
    if n < 2:
        return n
    first = fibonacci(n - 1)
    return first + fibonacci(n - 2)


def recursion() -> object:
    """Two call sites on two lines, so nearly every sample is a stack not seen before."""
    return fibonacci(22)


def methods() -> object:
    p, q, total = Point(1.0, 2.0), Point(0.5, 0.25), 0.0
    for _ in range(15_000):
        total += p.dot(q)
        total -= q.square()
    return total


def integers() -> object:
    state = 1
    for i in range(40_000):
        state = (state * 31 + i) % 1_000_003
        if state & 1:
            state += 7
    return state


def floats() -> object:
    values, mean, spread = [0.5, 1.5, 2.5, 4.0] * 50, 0.0, 0.0
    for _ in range(200):
        for value in values:
            mean += (value - mean) * 0.01
            spread += (value - mean) * (value - mean)
    return spread


def objects() -> object:
    points = [Point(i * 0.5, i + 0.5) for i in range(8_000)]
    return [(point, [point.x, point.y]) for point in points]


def strings() -> object:
    rows = [{"name": f"row {i} of many", "code": str(i)} for i in range(5_000)]
    return {row["code"]: row["name"].upper().split() for row in rows}


def arrays() -> object:
    x = np.arange(100.0)
    for _ in range(1_000):
        x = (x + np.ones(100)) * 0.5
    return x


WORKLOADS = {
    workload.__name__: workload
    for workload in (recursion, methods, integers, floats, objects, strings, arrays)
}


def serve() -> None:
    # Virtual cores differ in speed from moment to moment, so all copies of the script share one.
    # This binds only the calling thread: a profiler's own threads stay free.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # Our command freezes what is loaded before the script. All copies do, lest that flatter us.
    gc.collect()
    gc.freeze()
    for request in sys.stdin:
        name, repeats = request.split()
        workload = WORKLOADS[name]
        start = time.perf_counter()
        for _ in range(int(repeats)):
            workload()
        print("answer", time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    serve()
