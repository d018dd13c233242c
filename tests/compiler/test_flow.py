"""Which constructs compile, and what explain says of those that do not."""

import colorsys
import dis
import importlib
import math
import textwrap
import types

import numpy as np
import pytest

import torchframe as ta
from support.oracle import check_map
from torchframe._compiler.bytecode import decode

FRAME = ta.DataFrame(
    {
        "a": list(range(-50, 50)),
        "b": [0.5, None, math.nan, -2.0] * 25,
        "s": ["x", "é", "", None] * 25,
    }
)


def define(body, prelude=""):
    scope = {"math": math, "np": np}
    exec(f"{prelude}\ndef f(row):\n{textwrap.indent(body, ' ')}", scope)
    return scope["f"]


@pytest.mark.parametrize(
    "body",
    [
        "x = y = row.a\nx, y = y + 1, x\nreturn x - y",
        "if row.a > 0: x = 1\nreturn x",
        "q, r = divmod(row.a, 7)\nreturn q * r",
        "return (x := row.a * 2) + x",
        "t = (1, row.a) if row.b else (2.5, 0)\nreturn t[0] + t[-1] + len(t)",
        "d = {'x': row.a, 'y': 1, 'x': 2}\nreturn d['x']",
        "return max([1, 2, 3]) + min((row.a, 0))",
        "return row.a in {1, 2, 3} or row.s in ('x', None)",
        "return row.b in (row.b, 1)",
        "x = math.nan if row.a else 0.0\nreturn x in (math.nan,)",
        "return 'a' <= row.s < 'z'",
        "band = 'low' if row.a < 0 else 'high'\nreturn band == 'low'",
        "try:\n return 1 / row.a\nexcept ZeroDivisionError:\n return -1.0",
        "try:\n x = row.b + 1\nexcept TypeError:\n x = 0.0\nfinally:\n y = 2\nreturn x * y",
        "if row.a < 0:\n raise ValueError(\n  f'bad {row.a}'\n )\nreturn row.a",
        "assert row.a % 2, 'even'\nreturn 1",
        "match row.a:\n case 1 | 2: return 0\n case -3: return None\n case x if x: return 1",
        "if False: print(row)\nreturn row.b is not None and row.b > 0",
        "if row.b is None: return 0\nif row.b is None: print(row)\nreturn row.b",
        "return 10**10**10 > 1 if row.a > 99 else float('inf')",
        "return row.nothing if len(row) > 3 else row['nothing']",
        "return pow(base=row.a, exp=2) + round(number=row.a / 3, ndigits=None)",
        "t = (*row, *(1, 2))\nreturn {**{'x': t[0]}, 'y': 1}['x'] + len(t)",
        "return float('-Inf') if row.a < 99 else (float('x') + (True << 10**18))",
        "pass",
    ],
)
def test_constructs_that_compile(body):
    function = define(body)
    assert FRAME.explain(function).compiled, FRAME.explain(function)
    check_map(FRAME, function, tiers=["always"])


def test_helpers_bind_as_python_does():
    prelude = "def g(a, /, b=2, *rest, c, d=4): return a + 10 * b + 100 * len(rest) + c * d"
    for (
        call
    ) in "g(row.a, c=1)|g(1, row.a, 3, 4, d=0, c=1)|g(1, c=2, b=row.a)|g(1)|g(a=1, c=1)".split("|"):
        check_map(FRAME, define(f"return {call}", prelude))
    check_map(
        FRAME, define("return (g if row.a else h)(row)", "g = lambda r: r.a\nh = lambda r: r.b")
    )


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("print(end='')", "a call of print"),
        ("for i in {row.a, 2}: pass", "the order of a set"),
        ("x = row.a.as_integer_ratio()", "int.as_integer_ratio"),
        ("TABLE[0] = 1", "a side effect"),
        ("TABLE.sort()", "a change to a list outside the function"),
        ("x = row.a * 2**64 > 0", "an integer beyond 64 bits"),
        ("x = g(3)", "recursion, in g()"),
        ("x = row.a is row.a", "'is' between"),
        ("x = int(1, 2, 3) if row.a > 99 else id(0)", "with these arguments"),
        ("x = row.s == '\\ud800' if row.s is not None else id(0)", "a lone surrogate"),
        ("x = {row.a: 1}", "a dict with computed keys"),
        ("with np.errstate(): pass", "a call of np.errstate"),
    ],
)
def test_an_unsupported_line_costs_only_its_rows(line, reason):
    prelude = "TABLE = [1]\ndef g(n): return n and g(n - 1)"
    function = define(f"if row.a >= 40:\n {line}\nreturn row.a", prelude)
    explained = FRAME.explain(function)
    assert (explained.compiled, explained.handed_back) == (False, 10)
    assert list(explained.interpreted_lines) == [5]
    assert reason in explained.interpreted_lines[5]
    with pytest.raises(ta.CompileError, match=r">    5"):
        FRAME.map(function, compile="always")
    check_map(FRAME.take(list(range(100)) * 30), function, tiers=["auto"])


def test_nullable_values_do_not_multiply_paths():
    frame = ta.DataFrame(
        {f"c{i}": [None if (j >> i % 7) & 1 else j / 2 for j in range(128)] for i in range(40)}
    )
    function = define("return " + " + ".join(f"(row.c{i} or 0)" for i in range(40)))
    assert frame.explain(function).handed_back == 0
    check_map(frame, function)


def test_long_functions_compile():
    function = define("".join(f"if row.a * 9 == {i}: return {i}.5\n" for i in range(300)))
    assert FRAME.explain(function).handed_back == 0
    check_map(FRAME, function)
    wide = define("return {" + "".join(f"'k{i}': row.a + {i}, " for i in range(40)) + "}")
    assert FRAME.map(wide, compile="always").to_pylist() == [tuple(wide(r).values()) for r in FRAME]


def test_a_function_too_large_is_interpreted():
    prelude = "def g0(x): return x + 1\n" + "".join(
        f"def g{i + 1}(x): return g{i}(g{i}(x))\n" for i in range(14)
    )
    function = define("return g14(row.a)", prelude)
    assert list(FRAME.explain(function).interpreted_lines.values()) == [
        "a function too large to compile: more than 50,000 bytecode instructions"
    ]
    assert FRAME[:2].map(function).to_pylist() == [2**14 - 50, 2**14 - 49]


def test_an_unknown_python_is_interpreted(monkeypatch):
    monkeypatch.setattr("torchframe._compiler.bytecode._KNOWN", False)
    explained = FRAME.explain(lambda row: row.a)
    assert list(explained.interpreted_lines.values()) == ["this version of Python"]


@pytest.mark.parametrize("module", [textwrap, dis, np.lib._function_base_impl])
def test_the_decoder_agrees_with_dis(module):
    checked = 0
    for code in [x.__code__ for x in vars(module).values() if hasattr(x, "__code__")]:
        theirs = {instruction.offset: instruction for instruction in dis.get_instructions(code)}
        for offset, line, name, argument in decode(code):
            reference = theirs[offset]
            assert line == (reference.positions.lineno or line)
            if name.startswith("jump") or name in ("for_each", "load_global", "load_attribute"):
                assert argument == reference.argval
            elif name in ("binary", "in_place") and argument != "[]":
                assert reference.argrepr == argument + "=" * (name == "in_place")
            elif name == "compare":
                assert reference.argrepr in (argument, f"bool({argument})")
            else:
                continue
            checked += 1
    assert checked > 10


@pytest.mark.parametrize("module", "calendar colorsys fractions pathlib random statistics".split())
@pytest.mark.parametrize("as_users", [False, True])
def test_any_real_function_can_be_explained(monkeypatch, module, as_users):
    if as_users:  # whose code is followed to its end
        monkeypatch.setattr("torchframe._compiler.blame._STANDARD_LIBRARY", ())
    members = list(vars(importlib.import_module(module)).values())
    members += [x for cls in members if isinstance(cls, type) for x in vars(cls).values()]
    functions = [x for x in members if isinstance(x, types.FunctionType)]
    assert functions
    for function in functions:
        explained = FRAME.explain(function, (["a", "b", "s"] * 9)[: function.__code__.co_argcount])
        assert 0 <= explained.handed_back <= len(FRAME)
        assert all(reason in str(explained) for reason in explained.interpreted_lines.values())


def test_functions_from_the_standard_library_compile():
    frame = ta.DataFrame(np.random.default_rng(0).random((500, 3)).round(1))
    for function in (colorsys.rgb_to_hsv, colorsys.hls_to_rgb, colorsys.yiq_to_rgb):
        result = frame.map(function, columns=frame.columns, compile="always")
        assert result.to_pylist() == [function(*row) for row in frame]
