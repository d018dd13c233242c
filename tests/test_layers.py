"""csrc keeps to the layers that docs/architecture.md lists."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CSRC = ROOT / "csrc"
LAYERS = re.findall(
    r"^\| `csrc/(\w+)` \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE
)
PYTHONS_HEADER = re.compile(r"Python\.h|(numpy|internal|cpython)/.*")


def includes_of(layer):
    """Each (file, header) of a folder, whether the header is in quotes or in brackets."""
    return [
        (path.relative_to(CSRC).as_posix(), header)
        for path in sorted((CSRC / layer).rglob("*"))
        if path.suffix in (".c", ".h", ".cu", ".cuh")
        for header in re.findall(
            r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text("utf-8"), re.MULTILINE
        )
    ]


def test_the_table_lists_every_folder_once():
    assert sorted(LAYERS) == sorted(path.name for path in CSRC.iterdir() if path.is_dir())


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_includes_only_from_those_above_it(layer):
    forbidden = {"..", *LAYERS[LAYERS.index(layer) + 1 :]}
    includes = includes_of(layer)
    assert includes
    assert [pair for pair in includes if forbidden & set(pair[1].split("/")[:-1])] == []


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer not in ("python", "prof")])
def test_kernels_cannot_reach_python(layer):
    """Nor through the profiler's headers, which lie above those of the GPU."""
    assert [
        (file, header)
        for file, header in includes_of(layer)
        if PYTHONS_HEADER.fullmatch(header) or header.startswith("prof/")
    ] == []
