"""Holds docs/what-compiles.md to the compiler, both ways."""

import math
import re
import textwrap
from pathlib import Path

import pytest

import torchframe as ta
from support.oracle import check
from torchframe._compiler import pandas_times, rules  # noqa: F401
from torchframe._compiler.dates import transitions  # noqa: F401

PAGE = (Path(__file__).parents[2] / "docs" / "what-compiles.md").read_text(encoding="utf-8")
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])
SCOPE = {"ta": ta}
exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], SCOPE)


def table(section):
    """The last two cells of each row, as lists of what is in backticks."""
    rows = [line.split(" | ") for line in SECTIONS[section].splitlines() if "`" in line]
    return [[re.findall("`(.*?)`", cell) for cell in row[-2:]] for row in rows if len(row) > 1]


def define(lines):
    body = "\n".join(lines) if len(lines) > 1 else f"return {lines[0]}"
    exec(f"def f(row):\n{textwrap.indent(body, ' ')}", scope := dict(SCOPE))
    return scope["f"]


@pytest.mark.parametrize("lines", [example for _, example in table("Compiled")], ids=" ".join)
def test_what_is_said_to_compile_does(lines):
    function = define(lines)
    for row in SCOPE["df"]:
        function(row)
    check(SCOPE["df"], function)


@pytest.mark.parametrize("lines", [example for _, example in table("Interpreted")], ids=" ".join)
def test_what_is_said_not_to_does_not(lines):
    check(SCOPE["df"], define(lines), 1.0, compiles=False)


def test_the_names_are_those_that_have_rules():
    rules.find("every family")
    ruled, summed_up = set(), set()
    for kind, *key in rules._RULES:
        if kind == "call":
            name = getattr(key[0], "co_name", None) or key[0].__name__
            home = getattr(key[0], "__module__", None)
        elif kind in ("method", "attribute"):
            name, home = key[1], key[0].__module__ if key[0] is not str else "str"
        else:
            continue
        ruled.add(name)
        if str(home).startswith(("math", "_operator", "str", "time", "pandas", "torchframe._")):
            summed_up.add(name)
    listed = {name for names, _ in table("Compiled") for name in names}
    assert listed <= ruled | {"utcfromtimestamp"}  # which the page gives for 3.11 alone
    assert {name for name in ruled - summed_up if name[0].isalpha()} - {"prefixmatch"} <= listed


def test_the_summaries_hold():
    assert all(rules.find("method", str, name) for name in dir(str) if name[0] != "_")
    functions = {name: value for name, value in vars(math).items() if name[0] != "_"}
    lacking = {name for name, f in functions.items() if callable(f) and not rules.find("call", f)}
    assert lacking <= {"sumprod", "signbit"}
