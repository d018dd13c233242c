"""The memory of PyTorch's tensors."""

import platform
import subprocess
import sys

import pytest

from support.profiles import both_modes, by_text
from torchframe.prof import Profiler, load

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"),
    reason="elsewhere PyTorch may have an allocator of its own",
)


def large(profile, measure):
    sizes = {text: round(size / 10**6) for text, size in by_text(profile, measure).items()}
    return {text: size for text, size in sizes.items() if size and "torch" in text}


@both_modes
def test_tensors_are_charged_to_their_lines(mode):
    with Profiler(mode=mode) as p:
        kept = torch.empty(10**7)
        view = torch.narrow(kept, 0, 0, 10**6)
        torch.empty(10**6, dtype=torch.int64)
    del kept, view  # once nothing watches
    passing = {"torch.empty(10**6, dtype=torch.int64)": 8}
    assert large(p.profile, "alloc") == {"kept = torch.empty(10**7)": 40, **passing}
    assert large(p.profile, "release") == passing


def test_when_the_script_imports_torch(tmp_path):
    script, saved = tmp_path / "hog.py", tmp_path / "hog.json"
    script.write_text("import os, torch\nkept = torch.empty(10**7)\nos._exit(0)\n")
    command = [sys.executable, "-m", "torchframe.prof", "-o", saved, script]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    assert large(load(saved), "alloc")["kept = torch.empty(10**7)"] == 40
