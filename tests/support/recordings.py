"""Recordings made from lists of stacks, and the stacks of a recording."""

import random
from collections import Counter

from torchframe.prof._model import MEASURES, Function, Node, Recording, Thread

THREADS = [Thread(100, 100, "MainThread"), Thread(100, 101, "worker"), Thread(200, 200, "child")]

NESTED = """\
def f():
    pause(0.5)
    g()
    h()
def g():
    pause(0.25)
    h()
def h():
    pause(0.1)
f()
"""


def record(stacks, threads=THREADS[:1], sources=None, **options):
    """`stacks` has pairs such as ("f:2 lib.pause:9", {"time": 0.5, "thread": 0}).

    A frame is in /app/main.py, but for those that start with "lib.".
    """
    functions, places, nodes = {}, {}, []
    for stack, measures in stacks:
        measures = dict(measures)
        thread, node = measures.pop("thread", 0), -1
        for frame in stack.split():
            name, line = frame.split(":")
            library = name.startswith("lib.")
            file = "/usr/lib/lib.py" if library else "/app/main.py"
            function = Function(name.removeprefix("lib."), file, 1, library)
            key = (node, thread, functions.setdefault(function, len(functions)), int(line))
            if (node := places.setdefault(key, len(nodes))) == len(nodes):
                nodes.append(Node(*key))
        sums = {name: getattr(nodes[node], name) + value for name, value in measures.items()}
        nodes[node] = nodes[node]._replace(**sums)
    return Recording(list(functions), list(threads), nodes, sources or {}, **options)


def nested(**options):
    """What running NESTED gives."""
    stacks = [
        ("<module>:10 f:2 lib.pause:7", {"time": 0.5}),
        ("<module>:10 f:3 g:6 lib.pause:7", {"time": 0.25}),
        ("<module>:10 f:3 g:7 h:9 lib.pause:7", {"time": 0.1}),
        ("<module>:10 f:4 h:9 lib.pause:7", {"time": 0.1}),
    ]
    options = {"title": "main.py", "duration": 0.95, **options}
    return record(stacks, sources={"/app/main.py": NESTED}, **options)


def random_recording(seed, **options):
    """Full of recursion. Times are in 64ths of a second, so sums are exact in any order."""
    rng = random.Random(seed)
    frames = [f"{name}:{line}" for name in ("f", "g", "A.run", "lib.sort") for line in (1, 2)]
    stacks = [
        (
            " ".join(rng.choices(frames[: rng.randint(1, 8)], k=rng.randint(1, 11))),
            {
                "thread": rng.randrange(3),
                **{name: rng.randrange(9) / 64 for name in MEASURES[:2]},
                **{name: rng.randrange(10**7) for name in MEASURES[2:]},
            },
        )
        for _ in range(150)
    ]
    return record(stacks, THREADS, **options)


def stacks_of(recording):
    """Each node, with its stack as a tuple of (function's name, line)."""
    stacks = []
    for node in recording.nodes:
        above = stacks[node.parent] if node.parent >= 0 else ()
        stacks.append((*above, (recording.functions[node.function].name, node.line)))
    return list(zip(stacks, recording.nodes, strict=True))


def tally(recording, cut=lambda stack: stack):
    """Every measure by thread and stack, after `cut`. A stack that is cut to nothing is dropped."""
    sums = Counter()
    for stack, node in stacks_of(recording):
        if stack := cut(stack):
            sums.update({(node.thread, stack, name): getattr(node, name) for name in MEASURES})
    return +sums
