"""The manual's examples run and print what they show. support/pages.py has the rules."""

import subprocess
import sys

import pytest

from gpu.conftest import real_device, simulated_device
from support import pages, simulator
from torchframe._gpu import runtime


@pytest.mark.parametrize("page", [*filter(pages.examples, pages.PAGES)], ids=lambda page: page.name)
def test_a_page(page, monkeypatch, usual_patience):
    wants_gpu = any(pages.GPU in pages.needs(block) for block in pages.examples(page))
    if wants_gpu and not real_device() and simulator.COMPILER:
        monkeypatch.setattr(runtime, "_device", simulated_device())
        monkeypatch.setattr(runtime, "_MOST_BLOCKS", 5)
    monkeypatch.setenv("TORCHFRAME_CACHE_DIR", "")
    if skipped := pages.run(page).skipped:
        lacks = ", ".join(f"line {block.line} needs {need}" for block, need in skipped)
        pytest.skip(f"the other examples passed, but {lacks}")


def test_the_readme_needs_nothing_optional_but_for_one_block():
    hidden = [need for need in pages.NEEDS if need != pages.GPU] + ["pytest", "cupy"]
    script = f"""
import runpy, sys
class Hide:
    def find_spec(self, name, *_):
        if name.partition(".")[0] in {hidden}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)
sys.meta_path.insert(0, Hide())
sys.argv[1:] = ["README.md"]
runpy.run_path({pages.__file__!r}, run_name="__main__")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=pages.ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    skipped, total = done.stdout.splitlines()
    assert skipped.endswith("skipped, as it needs torch")
    assert total == f"README.md: {len(pages.examples(pages.PAGES[0])) - 1} ran, 1 skipped"


@pytest.mark.parametrize(
    "block",
    [block for page in pages.PAGES for block in pages.blocks(page) if block.quotes],
    ids=lambda block: block.quotes,
)
def test_quoted_source_still_stands(block):
    def flush(text):
        return "\n".join(line.strip() for line in text.splitlines())

    source = (pages.ROOT / block.quotes).read_text(encoding="utf-8")
    assert flush(block.code.partition("\n")[2]) in flush(source)


# ---- The runner itself ----


def write(folder, *blocks):
    text = "".join(f"```{language}\n{code}\n```\n\n" for language, code in blocks)
    (page := folder / "page.md").write_text(text)
    return page


@pytest.mark.parametrize(
    ("code", "shown", "complaint"),
    [
        ("print(1)", "2", "but the example printed"),
        ("print(1)", "ValueError: ...", "but the example printed"),
        ("print(undefined)", "...", "the example raised"),
        ("import no_such_package", "...", "the example raised"),
        ("int('a')", "ValueError: other words", "but the example printed"),
    ],
)
def test_a_wrong_example_fails(tmp_path, code, shown, complaint):
    with pytest.raises(AssertionError, match=complaint):
        pages.run(write(tmp_path, ("python", code), ("text", shown)))


def test_a_missing_package_skips_its_blocks_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "is_there", lambda need: False)
    codes = "import ray", "x = ray.init()", "print(x)", "y = 1  # not ray", "x = y", "print(x)"
    ran, skipped = pages.run(write(tmp_path, *[("python", code) for code in codes]))
    assert [need for _, need in skipped] == ["ray"] * 3
    assert [block.code.strip() for block in ran] == list(codes[3:])
