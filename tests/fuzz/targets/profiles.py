"""A saved profile, after a few edits: it gives a ValueError, or every view and format works."""

import json
import marshal
import tempfile
from pathlib import Path

from fuzz.inputs import Choices, edit, noise
from fuzz.usable import check_usable
from torchframe.prof import _files, load

SAMPLES = [
    json.loads(path.read_bytes())
    for path in sorted(Path(__file__).parents[2].glob("prof/version_*.json"))
]
VALUES = [
    *(0, 1, -1, 2**31, 2**53, 2**63 - 1, -(2**63) + 1, 10**400, 0.0, -0.0, 5e-324, 1e-9, 9e18),
    *(float("nan"), None, True, False, [], {}, "calls", "off", "exact", "<module>", "/app/main.py"),
    *("", " ", "\n", "\0", "\udcff", "</script>", "a;b c", "{0}%s", "\x1b[2J", "語" * 200),
]


def seeds():
    return noise(16, 48)


def check(data):
    choices = Choices(data)
    document = choices.pick(SAMPLES)
    for _ in range(1 + choices.below(4)):
        document = edit(document, choices, VALUES)
    content = json.dumps(document).encode()
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        file.write(edit(content, choices, [b""]) if choices.rarely() else content)
        file.flush()
        try:
            profile = load(file.name)
        except ValueError as error:
            assert file.name in str(error)
            return

    check_usable(profile.lines()[:3])
    for process, thread in profile.threads()[["process", "thread"]].to_pylist():
        assert profile.report(thread=thread, process=process, depth=1 + choices.below(4))
    if choices.rarely(2):
        profile = profile.reduce_depth(1 + choices.below(3))
    assert repr(profile) and repr(profile.summary())
    for suffix, write in _files._WRITERS.items():
        written = b"".join(write(profile._recording))
        if suffix == ".pstats":
            assert isinstance(marshal.loads(written), dict)
        elif suffix.endswith(".json"):
            json.loads(written, parse_constant=_refuse)
        elif suffix == ".folded":
            assert all(line.rpartition(b" ")[2].isdigit() for line in written.splitlines())


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")
