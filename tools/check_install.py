"""Checks the parts of an installed torchframe that are files other than Python's."""

import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from torchframe._gpu import sources

package = files("torchframe")
assert Path(str(package)).is_relative_to(sys.prefix), f"{package} is not in this environment"
assert (package / "py.typed").is_file()
assert (package / "_core.pyi").is_file()

kernels = [file for file in (package / "_gpu/csrc/gpu").iterdir() if file.name.endswith(".cu")]
assert kernels
for kernel in kernels:
    assert "#include" not in sources.expand(kernel.read_text())

Path("train.py").write_text("print(sum(i * i for i in range(3_000_000)))\n")
profile = [sys.executable, "-m", "torchframe.prof", "-o", "profile.html", "train.py"]
report = subprocess.run(profile, check=True, capture_output=True, text=True).stderr
assert "sum(i * i" in report
assert "train.py" in Path("profile.html").read_text()
