"""The data that the calls of `support.calls` share, and how one of them is run."""

import ast
import copy
import io
import math
import os
import pickle
import re
import threading
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from types import FunctionType
from zoneinfo import ZoneInfo

import numpy as np

import torchframe as ta
from support import calls
from support.results import plain
from torchframe import dtypes as dt

SMALL = 40
LARGE = 140_000  # a column of 8-byte values is then mapped
ROUNDS = int(os.environ.get("TORCHFRAME_TEST_SEEDS", "1"))
SUBJECTS = [name for name in calls.SUBJECTS if name != "tensors" or find_spec("torch")]

_UNSET = ContextVar("unset")


def opaque(value):
    """The value, by a way that no compiler follows."""
    return _UNSET.get(value)


def annotated(value) -> float:
    return value


def scaled(value, by=2):
    return value * by


def collatz(value):
    steps = 0
    while value > 1:
        value = 3 * value + 1 if value % 2 else value // 2
        steps += 1
    return steps


class Settings:
    def __init__(self):
        self.offset = 1000

    def shift(self, value):
        return value + self.offset


def _frame(n_rows):
    words = ["pear", "a papaya", "Éclair à la crème", "", "佐藤", "long " * 20, "12"]
    start = datetime(2024, 3, 30, tzinfo=ZoneInfo("Europe/Paris"))
    makers = {
        "i": lambda n: n * 7 % 11 - 3,
        "x": lambda n: n / 8 - 1,
        "b": lambda n: n % 3 == 0,
        "s": lambda n: words[n % 7],
        "items_": lambda n: [None if m == 2 else m for m in range(n % 11)],
        "point": lambda n: {"a": n, "b": words[n % 5]},
        "d": lambda n: date(2024, 1, 1) + timedelta(n),
        "t": lambda n: start + timedelta(hours=n % 9 * 7),
        "span": lambda n: timedelta(n, n, n),
    }
    frame = ta.DataFrame(
        {
            name: [None if (n + place) % 6 == 5 else make(n) for n in range(SMALL)]
            for place, (name, make) in enumerate(makers.items())
        },
        index=[f"row {n}" for n in range(SMALL)],
    )
    frame["full"] = [[n] * (n % 4) for n in range(SMALL)]
    random = np.random.default_rng(0)
    if n_rows != SMALL:
        frame = frame.take(np.arange(n_rows) % SMALL)
    frame["k"] = random.permutation(n_rows) % (n_rows // 8)
    frame["y"] = random.uniform(0.1, 3, n_rows)
    return frame


_MODULES = {
    "pa": "pyarrow",
    "pd": "pandas",
    "functional": "torchframe.functional",
    "prof": "torchframe.prof",
    "pytorch": "torchframe.pytorch",
}
# Made only for the calls that name them, since they import things.
_LATE = {
    "me": "ta.me",
    "kept_expression": "(me['i'] + 1) * me['x']",
    "grouped": "df.groupby('k')",
    "lazy": "ta.stream(flat, batch_size=32)",
    "table": "pa.table(df)",
    "csv_text": "flat.to_csv()",
    "profile": "prof.lineprof(lambda: k.map(collatz, compile='never'), mode='calls')",
    "fields": """{"matrix": ["k", "y"], "padded": pytorch.Padded("full", 3), "packed": "full",
        "present": pytorch.WithPresence("x")}""",
}


@contextmanager
def naming(source):
    """Has a failure say which call it was."""
    try:
        yield
    except BaseException as error:
        error.add_note(f"in the call: {source}")
        raise


def parse(source):
    """A module that defines `call`, which returns the last expression of `source`."""
    module = ast.parse(f"def call():\n {source}")
    body = module.body[0].body
    if isinstance(body[-1], ast.Expr):
        body[-1] = ast.copy_location(ast.Return(body[-1].value), body[-1])
    return module


@cache
def _code(source):
    names = {}
    exec(compile(parse(source), "<call>", "exec"), names)
    return names["call"].__code__


@cache
def _names(source):
    return [node.id for node in ast.walk(parse(source)) if isinstance(node, ast.Name)]


class Scene:
    """The same frames for every call. Files go in `folder`, each thread's under its own name."""

    def __init__(self, n_rows=SMALL, folder=None):
        df = _frame(n_rows)
        words = df["s"][:SMALL].to_pylist()
        self.inputs = {
            **{name: df[name] for name in "i x b s d t span k y".split()},
            "df": df,
            "items": df["items_"],
            "nums": df[["k", "i", "x", "y"]],
            "flat": df[["k", "i", "x", "y", "b", "s", "t"]],
            "longer": df[["k", "y", "s"]].take(np.arange(400) % SMALL),  # so that apply compiles
            "wide": ta.DataFrame({f"c{n}": [n] for n in range(30)}),
            "other": ta.DataFrame({"i": [1, 1, 99, None], "s": words[:4], "z": [[1]] * 4}),
            "row": df[8],
            "numbers": [None if n == 9 else 1000 + n for n in range(SMALL)],
            "words": words,
            "nested": [[["one", None], []], None, [["two"]]],
            "records": [{"a": 1000, "b": ["one"]}, {"a": 2.5, "b": None}],
            "mixed": [1, "two", [3], None, 4.5] * 80,
            "moments": df["t"][:SMALL].to_pylist(),
            "array": np.arange(n_rows) / 3,
            "matrix": np.random.default_rng(1).normal(size=(n_rows, 2)),
            "lookup": {"pear": 1.5, "佐藤": 2.5},
            "long_lookup": {f"key {n}": f"value {n}" for n in range(200)} | {"pear": "fruit"},
            "members": {1, 3, 1000},
            "factor": 2.5,
            "settings": Settings(),
        }
        tools = [copy, io, math, pickle, re, date, time, timedelta, Decimal, partial]
        tools += [opaque, annotated, scaled, collatz]
        self.names = {tool.__name__: tool for tool in tools} | self.inputs
        self.names |= {"np": np, "ta": ta, "dt": dt, "__builtins__": __builtins__}
        self.names["path"] = lambda suffix: f"{folder}/{threading.get_native_id()}{suffix}"

    def provide(self, source):
        for name in _names(source):
            if name in _MODULES and name not in self.names:
                self.names[name] = import_module(_MODULES[name])
            elif name in _LATE and name not in self.names:
                self.provide(_LATE[name])
                self.names[name] = eval(_LATE[name], self.names)

    def function(self, source):
        self.provide(source)
        return FunctionType(_code(source), self.names)

    def call(self, source):
        """A function that makes the call. It returns the error that the catalogue expects."""
        function = self.function(source)
        if source not in calls.RAISES:
            return function

        def raising():
            try:
                function()
            except Exception as error:
                if type(error).__name__ != calls.RAISES[source]:
                    raise
                return error.with_traceback(None)
            raise AssertionError(f"{source} raised no {calls.RAISES[source]}")

        return raising

    def state(self):
        """What no call may change."""
        return plain(self.inputs)
