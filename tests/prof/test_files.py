"""Our own format, and how any file is written."""

import copy
import json
import os
import stat
from pathlib import Path

import pytest

from support.recordings import nested, random_recording, record
from torchframe.prof import _files
from torchframe.prof._files import check_writable
from torchframe.prof._model import Fallback, Function, Node, Reason, Recording, Thread
from torchframe.prof._profile import Profile, load

VERSION_1 = Path(__file__).with_name("version_1.json")
SUFFIXES = [".json", ".speedscope.json", ".folded", ".pstats", ".html"]

ODD = 'a;b "語"\n\0\udcff</script>'
ODD_RECORDING = Recording(
    [Function(ODD, ODD, 1, False)],
    [Thread(1, 1, ODD)],
    [Node(-1, 0, 0, 1, time=0.1)],
    {ODD: ODD},
    title=ODD,
    notes=[ODD],
)
RECORDINGS = [record([]), ODD_RECORDING, random_recording(0, mode="calls", memory="exact")]

# No field has its default.
FULL = Recording(
    [
        Function("<module>", "/app/main.py", 1, False),
        Function("Model.fit", "/app/学習.py", 3, False),
        Function("sorted", "", 0, True),
    ],
    [Thread(100, 100, "MainThread"), Thread(100, 101, "worker"), Thread(200, 200, "child")],
    [
        Node(-1, 0, 0, 1, 0.5, 0.25, 4096, 1024, 512, 1),
        Node(0, 0, 1, 3, 1.5, 1.25, 2**33, 2**32, 2**31, 7),
        Node(1, 0, 2, 0, 0.125, 0.0625, 64, 32, 16, 21),
        Node(-1, 1, 1, 4, 0.75, 0.5, 8, 4, 2, 0),
        Node(-1, 2, 0, 2, 1.0, 0.875, 80, 40, 20, 0),
    ],
    {"/app/main.py": "fit(df.map(f))\nf = lambda row: print(row)\n"},
    mode="calls",
    memory="exact",
    interval=0.0,
    duration=2.125,
    title="main.py --epochs 7",
    notes=["A child process was still running."],
    fallbacks=[
        Fallback(0, 0, 1, "map", 2, 9000, 8000, (Reason("/app/main.py", 2, "print", "log later"),)),
        Fallback(1, 1, 4, "filter", 1, 10, 10, (Reason("", 0, "too few rows", ""),)),
    ],
)


@pytest.mark.parametrize("recording", RECORDINGS)
def test_round_trip(tmp_path, recording):
    Profile(recording).save(tmp_path / "p.json")
    assert load(tmp_path / "p.json")._recording == recording


@pytest.mark.parametrize("recording", RECORDINGS)
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_saving_leaves_one_file(tmp_path, recording, suffix):
    path = tmp_path / f"{'p' * 230}{suffix.upper()}"
    check_writable(path)
    assert os.listdir(tmp_path) == []
    Profile(recording).save(path)
    assert os.listdir(tmp_path) == [path.name]


def test_html_is_the_page(tmp_path):
    from torchframe.prof._page import render

    Profile(nested()).save(tmp_path / "p.html")
    assert (tmp_path / "p.html").read_bytes() == render(nested()).encode()


def test_version_1_still_opens():
    """Never regenerate these files. A new version of the format gets files of its own."""
    assert load(VERSION_1)._recording == nested()
    assert load(VERSION_1.with_stem("version_1_full"))._recording == FULL


def test_a_file_cut_short_anywhere(tmp_path):
    content = VERSION_1.read_bytes().rstrip()
    for length in range(0, len(content), 7):
        (tmp_path / "p.json").write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"p\.json' is (empty|damaged or cut short)"):
            load(tmp_path / "p.json")


@pytest.mark.parametrize("content", [b"[]", b"{}", b"null", b"\xff\0\x80", b"[" * 10**6], ids=len)
def test_foreign_content(tmp_path, content):
    (tmp_path / "p.json").write_bytes(content)
    with pytest.raises(ValueError, match="is not a profile that torchframe saved"):
        load(tmp_path / "p.json")


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_the_other_formats_do_not_load(tmp_path, suffix):
    Profile(nested()).save(path := tmp_path / f"p{suffix}")
    with pytest.raises(ValueError, match=r"only its \.json files can be loaded"):
        load(path)


def altered(folder, path, value):
    document = holder = json.loads(VERSION_1.read_bytes())
    for key in path[:-1]:
        holder = holder[key]
    if value is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = copy.deepcopy(value)
    (folder / "p.json").write_text(json.dumps(document))
    return folder / "p.json"


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "format version 2, .* upgrade torchframe"),
        (["version"], "1", "version is of type str, not int"),
        (["mode"], "guess", "mode must be one of sample, calls"),
        (["nodes", "dups"], ..., r"nodes\.dups is missing"),
        (["nodes", "time", 0], ..., "the columns of nodes differ in length"),
        (["nodes", "time", 0], float("nan"), r"nodes\.time is out of range"),
        (["nodes", "alloc"], [2**62] * len(nested().nodes), r"nodes\.alloc is out of range"),
        (["nodes", "line", 0], True, r"nodes\.line must hold whole numbers"),
        (["nodes", "parent", 3], 3, "node 3 has a parent that is not an earlier node"),
        (["nodes", "function", 2], 99, "node 2 is in a function that is not listed"),
        (["nodes", "line", 3], 2, "node 3 repeats an earlier node"),
        (["threads"], {"pid": [], "id": [], "name": []}, "it has no threads"),
    ],
)
def test_damage_is_named(tmp_path, path, value, message):
    with pytest.raises(ValueError, match=message):
        load(altered(tmp_path, path, value))


def test_a_parent_in_another_thread(tmp_path):
    recording = random_recording(0)
    recording.nodes.append(Node(0, (recording.nodes[0].thread + 1) % 3, 0, 99))
    Profile(recording).save(tmp_path / "p.json")
    with pytest.raises(ValueError, match="has a parent in another thread"):
        load(tmp_path / "p.json")


def paths_in(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value))[-1:]
    for key in keys:
        yield (*path, key)
        if isinstance(value[key], dict | list):
            yield from paths_in(value[key], (*path, key))


@pytest.mark.parametrize(
    "value",
    [..., None, -1, 0, 2**63 - 1, 10**400, 5e-324, 1e308, "", [], {}],
    ids=lambda v: repr(v)[:9],
)
def test_whatever_loads_can_be_used(tmp_path, value):
    for path in paths_in(json.loads(VERSION_1.read_bytes())):
        try:
            profile = load(altered(tmp_path, path, value))
        except ValueError as error:
            assert "p.json" in str(error)
            continue
        assert len(profile.lines()) and len(profile.threads())
        assert "0.500" in f"{profile.reduce_depth(2)}{profile.summary()}" or path[0] == "nodes"
        for write in _files._WRITERS.values():
            assert b"".join(write(profile._recording))


@pytest.mark.parametrize("write", [check_writable, Profile(nested()).save], ids=["check", "save"])
@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("p.txt", ValueError, r"its name must end in \.html, .* or \.pstats"),
        ("gone/p.json", FileNotFoundError, "there is no folder '.*gone'"),
        ("folder.json", IsADirectoryError, "it is a folder"),
        ("pipe.json", OSError, "it is not a regular file"),
        ("pipe.json/p.json", NotADirectoryError, "Not a directory"),
        ("p" * 300 + ".json", OSError, "File name too long"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_paths_that_cannot_be_written(tmp_path, write, name, error, message):
    (tmp_path / "folder.json").mkdir()
    os.mkfifo(tmp_path / "pipe.json")
    with pytest.raises(error, match=f"cannot write '.*{name}': {message}"):
        write(tmp_path / name)
    assert sorted(os.listdir(tmp_path)) == ["folder.json", "pipe.json"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_permissions_are_heeded(tmp_path):
    (tmp_path / "locked").mkdir(0o500)
    (tmp_path / "p.json").touch(0o400)
    for name in ("locked/p.json", "p.json"):
        with pytest.raises(PermissionError, match="cannot write"):
            check_writable(tmp_path / name)


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, error):
    def fail(recording):
        yield b"half"
        raise error

    monkeypatch.setitem(_files._WRITERS, ".json", fail)
    (tmp_path / "p.json").write_text("old")
    with pytest.raises(type(error)):
        Profile(nested()).save(tmp_path / "p.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("p.json", "old")]


def test_a_link_and_a_mode_are_kept(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "p.json").symlink_to("private")
    Profile(nested()).save(tmp_path / "p.json")
    assert (tmp_path / "p.json").is_symlink()
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600
    assert load(tmp_path / "private")._recording == nested()
