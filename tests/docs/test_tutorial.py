"""The tutorial runs, and its model learns."""

import json
import re
from pathlib import Path

from support.notebook import run_notebook

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.ipynb"


def test_the_tutorial(tmp_path):
    cells = json.loads(TUTORIAL.read_text())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    outputs = [output for cell in run_notebook(code, tmp_path) for output in cell]
    assert not [x for x in outputs if x["output_type"] == "error" or x.get("name") == "stderr"]
    text = "".join(x.get("text") or x["data"]["text/plain"] for x in outputs)
    assert "weekday compiles; 0 of" in text
    model, constant = map(float, re.search(r"([\d.]+)% right.* ([\d.]+)%", text).groups())
    assert model > constant + 10
    assert "Profile of everything()" in text
