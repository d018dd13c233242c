"""The magics, in one real notebook."""

import json
import re

import pytest

from support.notebook import run_notebook
from torchframe.prof._profile import load

MISUSES = {
    "%lineprof": "needs a statement to profile",
    "%lineprof --tortoise ran = 1": "no option --tortoise; the options are --torture",
    "%lineprof --mode": "--mode needs a value",
    "%lineprof --mode guess ran = 1": "'guess'",
    "%lineprof --interval soon ran = 1": "--interval takes a number of seconds, not 'soon'",
    "%lineprof -o gone/p.json ran = 1": "there is no folder",
    "%%lineprof ran = 1\npass": "takes only options",
}
CELLS = {
    "load": (
        "%load_ext torchframe.prof\n"
        "import json, signal, time\n"
        "import numpy as np\n"
        "def slow():\n"
        "    time.sleep(0.1)\n"
        "    return 'done'"
    ),
    "line": "%lineprof --no-memory --interval=0.001 slow()",
    "assigned": "x = 5\np = %lineprof -- -x, '{x} $x -o'\nprint(json.dumps(p.result))",
    "cell": "%%lineprof --torture -o 'a b.json'\na = np.ones(10**7)\ntime.sleep(0.1)\nlen(a)",
    "kept": "print(json.dumps([_.result, a.size]))",
    "calls": "%lineprof --mode calls slow()",
    "raises": "%%lineprof -o raised.json\nslow()\n{}['missing']",
    "rescued": "print(json.dumps(_.summary().sampling_time))",
    "interrupted": "%%lineprof\nslow()\nsignal.raise_signal(signal.SIGINT)\nslow()",
    "syntax": "%%lineprof\nran = 1\n1 +",
    **{code: code for code in MISUSES},
    "never ran": "print(json.dumps('ran' in globals()))",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def outputs(folder):
    return dict(zip(CELLS, run_notebook(list(CELLS.values()), folder), strict=True))


def shown(output):
    assert output["output_type"] == "execute_result", output
    return output["data"]["text/plain"]


def printed(outputs):
    (output,) = outputs
    return json.loads(output["text"])


def test_a_statement(outputs):
    assert outputs["load"] == []
    (report,) = map(shown, outputs["line"])
    assert re.match(r"Profile of slow\(\): .* every 1 ms, memory off", report)
    assert "slow: time.sleep(0.1)" in report
    report = shown(*outputs["calls"])
    assert report.startswith("Lines are approximate")
    assert "slow: time.sleep(0.1)" in report


def test_a_statement_is_taken_as_written(outputs):
    assert printed(outputs["assigned"]) == [-5, "{x} $x -o"]


def test_a_cell(outputs, folder):
    report = shown(*outputs["cell"])
    assert re.search(r"80\.0 MB .*>:1 +a = np\.ones\(10\*\*7\)", report)
    assert re.search(r">:2 +time\.sleep\(0\.1\)", report)
    assert printed(outputs["kept"]) == [10**7, 10**7]
    assert "a = np.ones(10**7)" in load(folder / "a b.json").report()


@pytest.mark.parametrize(
    ("cell", "error", "source"),
    [("raises", "KeyError", "{}['missing']"), ("interrupted", "KeyboardInterrupt", "raise_signal")],
)
def test_a_cell_that_fails_gives_its_profile_and_its_traceback(outputs, cell, error, source):
    profile, failure = outputs[cell]
    assert "slow: time.sleep(0.1)" in shown(profile)
    assert failure["ename"] == error
    traceback = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(failure["traceback"]))
    assert source in traceback
    assert "_magics.py" not in traceback


def test_the_profile_of_a_cell_that_fails_is_kept(outputs, folder):
    assert printed(outputs["rescued"]) == load(folder / "raised.json").summary().sampling_time > 0


def test_misuse_is_found_before_the_code_runs(outputs):
    for code, message in MISUSES.items():
        assert re.fullmatch(f"UsageError: .*{message}.*\n", outputs[code][0]["text"]), code
    assert [output["ename"] for output in outputs["syntax"]] == ["SyntaxError"]
    assert printed(outputs["never ran"]) is False
