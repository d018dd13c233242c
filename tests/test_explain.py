"""What explain and CompileError show, as text and in a notebook."""

import functools
import hashlib
import html
import json
import re
import runpy
import subprocess
import sys

import pytest

import torchframe as ta
from support.notebook import run_notebook

NUMBERS = ta.Column(list(range(100)))
TEXTS = ta.Column(["1"])
PRINTING = "Try: remove the print, or put it under a condition that few rows meet"


def defined(folder, source, name="f"):
    path = folder / "module.py"
    path.write_text(source, encoding="utf-8")
    return runpy.run_path(str(path))[name]


def logged(x, end=""):
    if x > 96:
        print(x, end=end)
    return 1 / x


def test_the_source_is_marked_and_nothing_is_called(capsys):
    explained = NUMBERS.explain(logged)
    first = logged.__code__.co_firstlineno
    listing = [
        f'  {first:>4}  def logged(x, end=""):',
        f"  {first + 1:>4}      if x > 96:",
        f"> {first + 2:>4}          print(x, end=end)",
        "                ^ a call of print",
        f"                  {PRINTING}",
        f"  {first + 3:>4}      return 1 / x",
    ]
    assert str(explained).splitlines() == [
        "logged needs the interpreter on the line marked >; 4 of 100 rows would be interpreted.",
        *listing,
    ]
    assert explained.interpreted_lines == {first + 2: "a call of print"}
    assert "INT_DIVIDE" in explained._disassemble()
    with pytest.raises(ta.CompileError) as caught:
        NUMBERS.map(logged, compile="always")
    assert str(caught.value).splitlines()[1:] == listing
    assert capsys.readouterr().out == ""


class Logger:
    def __call__(self, x):
        return print(x)

    def log(self, x):
        return print(x)


@pytest.mark.parametrize(
    ("function", "name", "marked"),
    [
        (functools.partial(logged, end="!"), "partial(logged)", "print(x, end=end)"),
        (Logger().log, "Logger.log", "return print(x)"),
        (Logger(), "Logger(...)", "return print(x)"),
        (functools.partial(Logger()), "partial(Logger(...))", "return print(x)"),
    ],
    ids=["partial", "method", "object", "both"],
)
def test_wrapped_functions_show_their_source(function, name, marked):
    explained = NUMBERS.explain(function)
    heading, *lines = str(explained).splitlines()
    assert heading.startswith(f"{name} needs the interpreter on the line marked >")
    assert [line[8:].strip() for line in lines if line[0] == ">"] == [marked]
    assert marked in html.unescape(re.sub("<.*?>", "", explained._repr_html_()))


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (id, "id"),
        (json.loads, "json.loads"),
        (hashlib.md5, "hashlib.md5"),
        (functools.cache(logged), "logged"),
        (sys.__stdout__.write, "TextIOWrapper.write"),
    ],
)
def test_what_is_not_the_users_has_no_lines(function, name):
    explained = TEXTS.explain(function)
    assert explained.interpreted_lines == {0: f"a call of {name}"}
    assert str(explained).splitlines()[:2] == [
        f"{name} needs the interpreter; 1 of 1 row would be interpreted.",
        f"  a call of {name}",
    ]
    assert f"a call of {name}" in explained._repr_html_()


def test_what_compiles():
    assert str(TEXTS.explain(str.lower)) == "str.lower compiles; 0 of 1 row would be interpreted."
    assert "1 of 100 rows would be interpreted, for their values" in str(
        NUMBERS.explain(lambda x: 1 / x)
    )


def test_a_lambda_is_shown_to_its_end(tmp_path):
    function = defined(tmp_path, "f = (\n  lambda x: x\n  + id(\n    x)\n)\ng = 1\n")
    assert str(NUMBERS.explain(function)).splitlines()[1:] == [
        "     2  lambda x: x",
        ">    3  + id(",
        "        ^ a call of id",
        "     4    x)",
    ]


@pytest.mark.parametrize("now", [None, "", "x = 1\ny = 2\nz = 3\n", "def f(x):\n", "\0\xff"])
def test_source_that_is_gone_or_changed_is_not_shown(tmp_path, now):
    function = defined(tmp_path, "def f(x):\n    return print(x)\n")
    path = tmp_path / "module.py"
    if now is None:
        path.unlink()
    else:
        path.write_text(now, encoding="latin-1")
    explained = NUMBERS.explain(function)
    assert str(explained).splitlines()[1:] == [">    2  a call of print", f"        {PRINTING}"]
    assert "a call of print" in explained._repr_html_()


def test_nothing_that_shows_it_is_imported_early():
    script = "import sys, torchframe; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "torchframe._explain" in done.stdout.split()
    assert not re.search(r"pygments|_explain\.|_highlight", done.stdout)


def test_in_a_notebook(tmp_path):
    cell = "import torchframe as ta\ndef f(x):\n    return print(x)"
    _, [output] = run_notebook([cell, "ta.Column([1]).explain(f)"], tmp_path)
    assert ">    3      return print(x)" in output["data"]["text/plain"]
    assert "return print(x)" in re.sub("<.*?>", "", output["data"]["text/html"])


ROWS = "body > div > div + div > div"


def show(browser, folder, explained, theme=""):
    path = folder / "page.html"
    page = f'<meta charset="utf-8"><body style="{theme}">{explained._repr_html_()}'
    path.write_text(page, encoding="utf-8")
    browser.open(path)
    assert browser.complaints() == []
    assert browser.requests() == [path.as_uri()]


# The contrast that WCAG defines, of an element's text with all that is painted behind it.
CONTRAST = """{
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const paint = (colour) => {
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
            .map((c) => c / 255)
            .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const layers = [];
    for (let at = e; at; at = at.parentElement) layers.unshift(getComputedStyle(at));
    const behind = layers.map((style) => paint(style.backgroundColor)).at(-1);
    canvas.globalAlpha = layers.reduce((alpha, style) => alpha * style.opacity, 1);
    const text = paint(layers.at(-1).color);
    return Math.max(text / behind, behind / text);
}"""


@pytest.mark.parametrize(
    "theme", ["color: #000; background: #fff", "color: #ddd; background: #111"]
)
def test_slow_lines_are_yellow_and_all_is_legible(browser, tmp_path, theme):
    source = 'def f(x):\n    # why\n    if x: print("a", 1)  # so\n    return x\n'
    show(browser, tmp_path, NUMBERS.explain(defined(tmp_path, source)), theme)
    backgrounds = browser.each(ROWS, "getComputedStyle(e).backgroundColor")
    assert [colour.startswith("rgba(255, 213, 0") for colour in backgrounds] == [0, 0, 1, 0]
    assert browser.texts(ROWS)[2].endswith(f"a call of print{PRINTING}")
    assert len(set(browser.each("span", "getComputedStyle(e).color"))) >= 5
    assert min(browser.each("span, div:not(:has(*))", CONTRAST)) >= 4.5


@pytest.mark.parametrize(
    "text",
    ["</div><script>window.hacked = 1</script>", "<img src=x onerror=hacked=1>", "&lt; $a$ `b` 語"],
)
def test_text_stays_text(browser, tmp_path, text):
    function = defined(tmp_path, f"def f(x):\n    return nowhere('{text}')  # {text}\n")
    function.__qualname__ = text
    function.__code__ = function.__code__.replace(co_names=(text,))
    show(browser, tmp_path, NUMBERS.explain(function))
    assert browser.texts("body")[0].count(text) == 4
    assert browser.each("body :not(div, span)", "e.tagName") == []
    assert browser.run("window.hacked") is None


def test_control_characters_are_spelled_out(tmp_path):
    explained = NUMBERS.explain(defined(tmp_path, "def f(x):\n    return x  # \x1b[2J \u202e.\n"))
    for shown in (str(explained), explained._repr_html_()):
        assert r"\x1b[2J \u202e." in shown
