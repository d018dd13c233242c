"""The page of a profile, as headless Chromium shows it."""

import os
import random
import subprocess
import sys
from collections import Counter

import pytest

from support.notebook import run_notebook
from torchframe.prof import lineprof, pause, shine
from torchframe.prof._model import Fallback, Function, Node, Reason, Recording, Thread
from torchframe.prof._page import render

SOURCE = """\
def f():
    a = ones(10**7)
    g()
    h()

def g():
    b = a.copy()
    h()

def h():
    del a  # "done"
"""
LIBRARY = "import math\n" * 99 + "def ones(n):\n    return fill(n)\n" + "x = 1\n" * 99
F, G, H, ONES = range(4)
FUNCTIONS = [
    Function("f", "/home/a.py", 1, library=False),
    Function("g", "/home/a.py", 6, library=False),
    Function("h", "/home/a.py", 10, library=False),
    Function("ones", "/lib/arrays.py", 100, library=True),
]
NODES = [
    Node(-1, 0, F, 2, time=0.1),
    Node(-1, 0, F, 3),
    Node(-1, 0, F, 4),
    Node(1, 0, G, 7, time=0.25, cpu_time=0.2, alloc=5_000_000, dups=5_000_000),
    Node(0, 0, ONES, 101, time=0.4, alloc=80_000_000),
    Node(1, 0, G, 8),
    Node(2, 0, H, 11, time=0.15, release=80_000_000),
    Node(5, 0, H, 11, time=0.1),
]
MAIN = Thread(10, 10, "MainThread")
HOSTILE = [
    "</script><script>window.hacked = 1</script>",
    "<!--<script>",
    '"><img src=x onerror="window.hacked = 1">',
    "{data} &amp; $x$ \\u003c \u2028 \U0001f600",
    "lone \udc80 surrogate",
    "__proto__",
]


def recorded(**fields):
    sources = {"/home/a.py": SOURCE, "/lib/arrays.py": LIBRARY}
    usual = {"functions": FUNCTIONS, "threads": [MAIN], "nodes": NODES, "sources": sources}
    return Recording(**usual | fields)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a recording. Whatever a test then does, the page must stay quiet and load nothing."""
    path = tmp_path / "profile.html"

    def show(**fields):
        path.write_text(render(recorded(**fields)), encoding="ascii")
        browser.open(path)
        return browser

    yield show
    assert browser.complaints() == []
    assert browser.requests() == [path.as_uri()]


def figures(page, measure="time"):
    """By line number, for the lines that have one."""
    numbers = page.texts(".row .line-number")
    cells = page.each(f".row .cell.{measure}", "e.querySelector('.figure')?.textContent")
    return {int(number or 0): cell for number, cell in zip(numbers, cells, strict=True) if cell}


def cursor(page):
    [number] = page.texts(".row[aria-selected=true] .line-number")
    return int(number)


def trail(page):
    return page.texts("#trail .name")


def flame(page):
    """Name, depth, and left edge and width in percent, as laid out."""
    page.settle()
    share = "Math.round(100 * e.offset{} / e.parentNode.offsetWidth)".format
    boxes = f"[e.firstChild.textContent, e.offsetTop / 22, {share('Left')}, {share('Width')}]"
    return [tuple(box) for box in page.each(".block", boxes)]


def test_lines_include_what_they_called(show):
    page = show()
    assert figures(page) == {
        2: "500 ms",
        3: "350 ms",
        4: "150 ms",
        7: "250 ms",
        8: "100 ms",
        11: "250 ms",
    }
    assert figures(page, "alloc") == {2: "80.0 MB", 3: "5.00 MB", 7: "5.00 MB"}
    assert figures(page, "release") == {4: "80.0 MB", 11: "80.0 MB"}
    assert figures(page, "dups") == {3: "5.00 MB", 7: "5.00 MB"}
    widths = page.each(".row .time .bar", "Math.round(parseFloat(e.style.width))")
    assert widths[:4] == [50, 50, 35, 0]  # the total and the line's own, for lines 2 and 3


def test_source_is_highlighted(show):
    page = show()
    assert page.texts(".row code") == SOURCE.splitlines()
    assert page.texts(".row .keyword") == ["def", "def", "def", "del"]
    assert page.texts(".row .comment") == ['# "done"']
    assert len(set(page.each("code, .keyword, .comment", "getComputedStyle(e).color"))) == 3


def test_click_into_a_line_and_back(show):
    page = show()
    page.click(".row.caller", "g()")
    assert trail(page) == ["MainThread", "g"]
    assert figures(page) == {7: "250 ms", 8: "100 ms", 11: "100 ms"}
    page.click(".row.caller", "h()")
    assert page.texts("#trail .place") == ["", "a.py:3", "a.py:8"]
    assert figures(page) == {11: "100 ms"}
    page.click(".row.ran", "del a")  # it called nothing
    assert trail(page) == ["MainThread", "g", "h"]
    page.click("#back")
    assert (trail(page), cursor(page)) == (["MainThread", "g"], 8)
    page.click("#trail button", "MainThread")
    assert (trail(page), cursor(page)) == (["MainThread"], 3)
    assert page.each("#back", "e.disabled") == [True]


def test_keyboard(show):
    page = show()
    page.press("ArrowDown", "Enter")
    assert (trail(page), cursor(page)) == (["MainThread", "g"], 7)
    page.press("End", "ArrowDown")
    assert cursor(page) == 11
    page.press("Escape", "Escape")
    assert (trail(page), cursor(page)) == (["MainThread"], 3)
    page.press("m")
    assert figures(page, "cpu_time") == {3: "200 ms", 7: "200 ms"}
    page.click("#measures button", "time")
    page.press("ArrowDown")  # though a button has the focus
    assert cursor(page) == 3
    page.run("document.getElementById('flame').focus()")
    page.press("ArrowUp", "ArrowDown", "ArrowRight", "ArrowRight", "Enter")
    assert figures(page) == {11: "150 ms"}


def test_flame_graph(show):
    page = show()
    assert flame(page) == [("f", 0, 0, 100), ("g", 1, 0, 35), ("h", 1, 35, 15), ("h", 2, 0, 10)]
    page.point(".block", "g")
    assert page.texts("#tip strong, #tip .place") == ["g", "a.py:6"]
    assert page.texts(".row.marked .line-number") == ["7", "8"]
    page.click(".block", "g")
    assert flame(page) == [("g", 0, 0, 100), ("h", 1, 0, 29)]
    assert figures(page) == {7: "250 ms", 8: "100 ms", 11: "100 ms"}
    page.click(".block", "g")
    assert trail(page) == ["MainThread", "g"]
    page.click("#measures button", "release")
    assert flame(page) == []
    page.click("#back")
    assert flame(page) == [("f", 0, 0, 100), ("h", 1, 0, 100)]


def test_libraries_are_folded_until_asked_for(show):
    page = show()
    assert page.texts("#hottest .place")[0] == "a.py:2"
    assert page.texts("#file option") == ["a.py · 1.00 s"]
    page.click("#fold")
    assert page.texts("#hottest .place")[0] == "arrays.py:101"
    assert ("ones", 1, 0, 40) in flame(page)
    page.choose("#file", "arrays.py")
    assert figures(page) == {101: "400 ms"}
    page.click("#fold")
    page.click(".row.caller", "ones(")
    assert figures(page) == {101: "400 ms"}


def test_code_that_a_library_calls_back_is_not_folded(show):
    nodes = [Node(-1, 0, F, 2), Node(0, 0, ONES, 101, time=0.25), Node(1, 0, H, 11, time=0.75)]
    page = show(nodes=nodes)
    assert flame(page) == [("f", 0, 0, 100), ("h", 1, 0, 75)]
    assert page.texts("#hottest .figure") == ["750 ms", "250 ms"]
    page.click(".row.caller")
    assert cursor(page) == 11


def test_it_opens_on_the_hottest_line(show):
    nodes = [Node(-1, 0, F, line, time=1 + (line == 700)) for line in range(2, 900, 2)]
    page = show(nodes=nodes, sources={"/home/a.py": "x = 1\n" * 1000})
    assert cursor(page) == 700
    in_sight = "document.elementFromPoint(500, e.getBoundingClientRect().y + 9)?.closest('.row')"
    assert page.each(".row[aria-selected=true]", f"{in_sight} === e") == [True]
    page.click(".gap", "Show 100 more lines")
    assert page.texts(".row .line-number") == [str(line) for line in range(1, 1001)]


def test_the_head_of_a_long_function_stays_in_sight(show):
    source = "@cache\n@njit\ndef f():\n" + "    pass\n" * 50
    page = show(nodes=[Node(-1, 0, F, 53, time=1)], sources={"/home/a.py": source})
    assert page.texts(".row .line-number") == ["1", "2", "3", "51", "52", "53"]


@pytest.mark.parametrize("seed", range(3))
def test_a_recursive_line_counts_once_a_stack(show, seed):
    rng = random.Random(seed)
    nodes, stacks, expected = [], {-1: ()}, Counter()
    while len(nodes) < 200:
        parent, line, size = rng.choice([*stacks]), rng.choice([2, 3, 4, 7, 8]), rng.randrange(5)
        if (stack := (*stacks[parent], line)) not in stacks.values():
            stacks[len(nodes)] = stack
            nodes.append(Node(parent, 0, F if line < 6 else G, line, alloc=size))
            expected.update(dict.fromkeys(stack, size))
    page = show(nodes=nodes)
    assert figures(page, "alloc") == {line: f"{size} B" for line, size in expected.items()}


def test_threads_and_processes(show):
    threads = [MAIN, Thread(10, 11, "idle"), Thread(10, 12, "busy"), Thread(20, 20, "loader")]
    nodes = [
        Node(-1, 0, F, 2, time=1, cpu_time=0.1),
        Node(-1, 1, ONES, 101, time=9),
        Node(-1, 2, H, 11, time=2, cpu_time=2),
        Node(-1, 3, H, 11, time=4, cpu_time=3),
    ]
    page = show(threads=threads, nodes=nodes)
    assert [text.partition(" · ")[0] for text in page.texts("#thread option")] == [
        "MainThread",
        "loader in process 20",
        "busy",
        "idle",
        "Process 20",
        "Main process",
        "All threads",
    ]
    assert figures(page) == {2: "1.00 s"}
    page.choose("#thread", "idle")  # which ran no line of the user's
    assert figures(page) == {101: "9.00 s"}
    page.choose("#thread", "Process 20")
    assert figures(page) == {11: "4.00 s"}
    page.choose("#thread", "All threads")  # where waiting must not come before work
    assert figures(page) == {2: "1.00 s", 11: "6.00 s"}


def test_without_memory(show):
    page = show(memory="off")
    assert page.texts("#columns .cell") == ["time"]
    assert page.texts("#measures button") == page.texts("#totals dt") == ["time", "cpu"]


def test_calls_mode(show):
    functions = [*FUNCTIONS, Function("len", "", 0, True), Function("sorted", "", 0, True)]
    nodes = [
        Node(-1, 0, F, 1, calls=1),
        Node(-1, 0, F, 3),
        Node(1, 0, G, 6, time=0.1, calls=1200),
        Node(1, 0, 4, 0, time=0.2, calls=7),
        Node(1, 0, 5, 0, time=0.3, calls=8),
    ]
    page = show(functions=functions, nodes=nodes, mode="calls", notes=["A child was lost."])
    approximate, note = page.texts("#notes li")
    assert (approximate[:21], note) == ("Lines are approximate", "A child was lost.")
    assert figures(page, "calls") == {1: "1", 6: "1,200"}
    page.click(".row.caller")
    assert page.texts(".row code, .row .calls") == ["8", "sorted", "7", "len"]


@pytest.mark.parametrize("threads", [[], [MAIN]])
def test_nothing_recorded(show, threads):
    page = show(nodes=[], threads=threads)
    page.press("m", "f", "Enter", "Escape")
    assert "Nothing was recorded" in page.run("document.body.innerText")


@pytest.mark.parametrize("sources", [{}, {"/home/a.py": "\n"}])
def test_lines_without_source_keep_their_figures(show, sources):
    page = show(sources=sources)
    assert figures(page)[3] == "350 ms"
    assert page.texts(".row.ran code") == [*"fffggh"]


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_text_stays_text(show, text):
    page = show(
        functions=[Function(text, text, 1, library=False)],
        threads=[Thread(1, 1, text), MAIN],
        nodes=[Node(-1, 0, 0, 1), Node(0, 0, 0, 1, time=1)],
        sources={text: text},
        title=text,
        notes=[text],
    )
    page.point(".block")
    places = "h1, #notes li, #trail .name, #path, code, .callees, .block .name, #tip strong"
    assert page.texts(places) == [text] * 10
    assert page.texts("#thread option")[0].startswith(text)
    assert page.run("[window.hacked, document.images.length, document.scripts.length]") == [
        None,
        0,
        2,
    ]


def test_interpreted_calls_are_marked_in_their_threads(show):
    why = (Reason("/home/a.py", 7, "a call of print", "remove it"),)
    page = show(
        threads=[MAIN, Thread(10, 11, "other")],
        nodes=[*NODES, Node(-1, 1, F, 2, time=0.1)],
        fallbacks=[Fallback(0, F, 2, "map", 2, 9000, 4500, why)],
    )
    summary = "map interpreted 4,500 of 9,000 rows, in 2 calls"
    assert page.texts(".row.interpreted .line-number") == ["2"]
    assert page.texts(".fallback :is(strong, span)") == [summary, "a.py:7", *why[0][2:]]
    assert page.texts("#notes li") == [f"a.py:2: {summary}, for a call of print"]
    page.choose("#thread", "other")
    assert page.texts(".fallback") == []


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_reasons_stay_text(show, text):
    page = show(fallbacks=[Fallback(0, F, 2, text, 1, 1, 1, (Reason("", 0, text, text),))])
    assert page.texts(".fallback :is(.reason, .advice)") == [text] * 2
    assert page.run("[window.hacked, document.images.length]") == [None, 0]


def test_the_policy_forbids_loading_and_markup(browser, tmp_path):
    path = tmp_path / "profile.html"
    path.write_text(render(recorded()))
    browser.open(path)
    refusal = """new Promise(done => {
        document.onsecuritypolicyviolation = event => done(event.effectiveDirective);
        try { %s } catch {}
    })"""
    assert browser.run(refusal % "new Image().src = 'beside.png'") == "img-src"
    assert browser.run(refusal % "fetch('data:,').catch(() => {})") == "connect-src"
    assert browser.run(refusal % "document.body.innerHTML = '<b>'") == "require-trusted-types-for"


def test_light_and_dark(show):
    page = show()
    white, black = ["rgb(255, 255, 255)"], ["rgb(20, 23, 28)"]
    for scheme, first, second in [("dark", black, white), ("light", white, black)]:
        page.run("delete document.documentElement.dataset.theme")
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.send("Emulation.setEmulatedMedia", features=features)
        assert page.each("body", "getComputedStyle(e).backgroundColor") == first
        page.click("#theme")
        assert page.each("body", "getComputedStyle(e).backgroundColor") == second


def test_a_deep_stack(show):
    nodes = [Node(i - 1, 0, G, 8) for i in range(4000)] + [Node(3999, 0, H, 11, time=1)]
    page = show(nodes=nodes)
    assert figures(page) == {8: "1.00 s", 11: "1.00 s"}
    page.run("document.getElementById('flame').scrollTop = 1e9")
    assert flame(page)[-1] == ("h", 4000, 0, 100)


def test_many_nodes_and_threads(show):
    threads = [Thread(1, i, f"worker {i}") for i in range(1000)]
    nodes = [Node(-1, i // 150, F, 1 + i % 150, time=0.001) for i in range(150_000)]
    nodes += [Node(i, node.thread, H, 11, time=0.001) for i, node in enumerate(nodes)]
    page = show(threads=threads, nodes=nodes)
    page.choose("#thread", "All threads")
    assert flame(page) == [("f", 0, 0, 100), ("h", 1, 0, 50)]
    page.click(".block", "h")
    assert figures(page) == {11: "150 s"}


def test_a_saved_run_agrees_with_its_frame(browser, tmp_path):
    def inner():
        pause(0.1)

    def outer():
        inner()
        pause(0.05)

    profile = lineprof(outer)
    profile.save(tmp_path / "run.html")
    browser.open(tmp_path / "run.html")
    shown = {line: text.split() for line, text in figures(browser).items()}
    seconds = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}
    lines = profile.lines()
    rows = zip(lines["file"], lines["line"], lines["time"], strict=True)
    expected = {line: time for file, line, time in rows if file == __file__ and time}
    assert len(expected) >= 3
    assert {line: float(n) * seconds[unit] for line, (n, unit) in shown.items()} == pytest.approx(
        expected, rel=0.006
    )
    assert browser.complaints() == []


def test_files_of_one_name_are_told_apart(show):
    paths = ["/a/util.py", "/b/util.py", "/b/__init__.py", "/b/main.py"]
    functions = [Function("f", path, 1, library=False) for path in paths]
    page = show(functions=functions, nodes=[Node(-1, 0, i, 1, time=1) for i in range(4)])
    labels = ["a/util.py:1", "b/util.py:1", "b/__init__.py:1", "main.py:1"]
    assert page.texts("#hottest .place") == labels


SHINE = f"""
from torchframe.prof import shine
from torchframe.prof._model import *
from torchframe.prof._profile import Profile
shine(Profile({recorded(title=HOSTILE[2])!r}))
"""


def test_shine_in_a_notebook(browser, tmp_path):
    [[output]] = run_notebook([SHINE], tmp_path)
    path = tmp_path / "notebook.html"
    path.write_text('<body style="margin: 0">' + output["data"]["text/html"])
    browser.open(path)
    assert browser.each("body *", "e.tagName") == ["IFRAME"]
    browser.enter_frame()
    assert browser.run("origin") == "null"  # so it cannot reach the notebook
    assert browser.texts("h1") == [HOSTILE[2]]
    browser.click(".row.caller", "g()")
    assert trail(browser) == ["MainThread", "g"]
    assert browser.complaints() == []


@pytest.mark.parametrize("has_browser", [False, True])
def test_shine_elsewhere_writes_a_file(tmp_path, has_browser):
    if sys.platform == "darwin" and not has_browser:
        pytest.skip("macOS always has one")
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    env = {name: value for name, value in os.environ.items() if name not in signs}
    env |= {"TMPDIR": str(tmp_path)} | ({"BROWSER": "echo %s"} if has_browser else {})
    done = subprocess.run([sys.executable, "-c", SHINE], env=env, capture_output=True, text=True)
    [path] = tmp_path.iterdir()
    assert done.stderr == f"The profile is in {path}\n"
    assert done.stdout.split() == [path.as_uri()] * has_browser
    assert path.read_text() == render(recorded(title=HOSTILE[2]))


def test_shine_takes_only_a_profile():
    with pytest.raises(TypeError, match=r"shine takes a Profile.* not str"):
        shine("profile.json")


def test_pygments_is_imported_only_to_render():
    script = "import sys, torchframe.prof._page; sys.exit('pygments' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
